//! Finds the functions that ordinary compiles run, which `tools/gcnc/build.rs` has the linker keep together.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::corpus::{self, Input};
use crate::environment;
use crate::parallel::Threads;

const LIST: &str = "tools/gcnc/hot-functions.txt";
const HEADING: &str = "# Written by `cargo xtask hot-functions`; see build.rs.\n";
/// Functions are ranked only this finely. Within a rank they go by name, which keeps a pass together.
const RANKS: usize = 6;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    threads: Threads,
}

pub fn run(arguments: Arguments) -> Result<()> {
    Command::new("valgrind").arg("--version").output().context("cannot run valgrind; install it")?;
    let (root, folder) = (environment::root()?, tempfile::tempdir()?);
    let inputs = corpus::folder("producers")?;
    let gcnc = folder.path().join("gcnc");
    build_with_symbols(&root, &gcnc)?;

    let mut compiles_that_run: BTreeMap<String, usize> = BTreeMap::new();
    for functions in arguments.threads.map(&inputs, |input| functions_run(&gcnc, input)) {
        functions?.into_iter().for_each(|name| *compiles_that_run.entry(name).or_default() += 1);
    }
    ensure!(compiles_that_run.contains_key("main"), "the build has no symbols");
    let mut ranked: Vec<_> = compiles_that_run.into_iter().collect();
    ranked.sort_by_key(|&(_, compiles)| Reverse(compiles * RANKS / inputs.len()));
    let lines: String = ranked.iter().map(|(name, _)| format!("{name}\n")).collect();
    fs::write(root.join(LIST), HEADING.to_owned() + &lines)?;
    println!("{} functions in {LIST}", ranked.len());
    Ok(())
}

/// The flags go to the last crate alone, since a change of profile would change the hashes in all names.
fn build_with_symbols(root: &Path, program: &Path) -> Result<()> {
    let mut cargo = Command::new("cargo");
    cargo.args(["rustc", "--quiet", "--release", "--locked", "--package=gcnc", "--bin=gcnc", "--target-dir=target"]);
    ensure!(cargo.args(["--", "-Cstrip=none"]).current_dir(root).status()?.success(), "the build failed");
    fs::copy(root.join("target/release/gcnc"), program)?;
    Ok(())
}

/// The symbols of the functions that compiling `input` enters.
fn functions_run(gcnc: &Path, input: &Input) -> Result<BTreeSet<String>> {
    let folder = tempfile::tempdir()?;
    let mut valgrind = Command::new("valgrind");
    valgrind.args(["--tool=callgrind", "--demangle=no", "--compress-strings=no", "--callgrind-out-file=profile"]);
    valgrind.arg(gcnc).arg(input.path.canonicalize()?).args(["-o", "kernel.s", "-mtriple", &input.triple]);
    valgrind.args(input.cpu.iter().map(|cpu| format!("-mcpu={cpu}")));
    let output = valgrind.current_dir(&folder).output()?;
    ensure!(output.status.success(), "{}: {}", input.name, String::from_utf8_lossy(&output.stderr));

    let profile = fs::read_to_string(folder.path().join("profile"))?;
    let names = profile.lines().filter_map(|line| line.strip_prefix("fn="));
    // Callgrind marks a recursive call with a quote and its depth, and makes up names for code that has none.
    let names = names.filter_map(|name| name.split('\'').next());
    Ok(names.filter(|name| !name.starts_with("0x") && !name.starts_with('(')).map(String::from).collect())
}
