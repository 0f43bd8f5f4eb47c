//! Checks what gcnc does in place of `llvm-dis`, `llvm-link` and `ld.lld`, with LLVM's own files and tools.

mod bitcode;
mod debug_lines;
pub mod device_libraries;
mod objects;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::compiler::Choice;
use crate::parallel::Threads;
use crate::process;

#[derive(clap::Args)]
pub struct Arguments {
    /// What to check [default: all but libclc]
    parts: Vec<Part>,
    /// Only the modules or cases whose names contain this
    #[arg(long, default_value = "")]
    only: String,
    #[command(flatten)]
    gcnc: Choice,
    #[command(flatten)]
    threads: Threads,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    /// Each conformance module gives the same bytes from bitcode as from the text of that
    Bitcode,
    /// So does libclc
    Libclc,
    /// OpenCL and HIP kernels that call ROCm's libraries compute the right values
    DeviceLibraries,
    /// Objects from gcnc and llc link and run
    Objects,
    /// LLVM's tools accept the debug information, and find the right lines
    DebugLines,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let gcnc = arguments.gcnc.compiler()?.program().to_owned();
    let usual = [Part::Objects, Part::DebugLines, Part::DeviceLibraries, Part::Bitcode];
    for part in if arguments.parts.is_empty() { &usual[..] } else { &arguments.parts } {
        match part {
            Part::Bitcode => bitcode::check_conformance(&gcnc, &arguments)?,
            Part::Libclc => bitcode::check_libclc(&gcnc)?,
            Part::DeviceLibraries => device_libraries::check(&gcnc, &arguments)?,
            Part::Objects => objects::check(&gcnc)?,
            Part::DebugLines => debug_lines::check(&gcnc)?,
        }
    }
    Ok(())
}

/// A scratch folder to run commands in.
struct Folder {
    directory: TempDir,
    gcnc: PathBuf,
}

impl Folder {
    fn new(gcnc: &Path) -> Result<Self> {
        Ok(Self { directory: tempfile::tempdir()?, gcnc: gcnc.to_owned() })
    }

    fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    /// Runs the words of `line` and then `paths`, and gives what was printed. `gcnc` is the build under test.
    fn run(&self, line: &str, paths: &[&Path]) -> Result<String> {
        let mut words = line.split_whitespace();
        let program = words.next().context("an empty command")?;
        let mut command = Command::new(if program == "gcnc" { &self.gcnc } else { Path::new(program) });
        let printed = process::output(command.args(words).args(paths).current_dir(&self.directory))?;
        Ok(String::from_utf8_lossy(&printed).into_owned())
    }

    fn read(&self, name: &str) -> Result<Vec<u8>> {
        Ok(std::fs::read(self.path(name))?)
    }
}

/// Prints each failure, and fails if there is any.
fn all_passed<T>(what: &str, outcomes: impl Iterator<Item = (String, Result<T>)>) -> Result<Vec<T>> {
    let (mut passed, mut failures) = (Vec::new(), 0);
    for (name, outcome) in outcomes {
        match outcome {
            Ok(value) => passed.push(value),
            Err(error) => {
                println!("{name}: {error:#}");
                failures += 1;
            }
        }
    }
    ensure!(failures == 0, "{failures} of {} {what} failed", failures + passed.len());
    ensure!(!passed.is_empty(), "there are no such {what}");
    Ok(passed)
}
