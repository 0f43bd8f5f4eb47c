//! Keeps the documentation's `console` blocks true: runs each `$` line, and compares what it prints.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::compiler::Choice;
use crate::environment;

#[derive(clap::Args)]
pub struct Arguments {
    /// A Markdown file. Its commands run in a scratch folder with a copy of examples/
    page: PathBuf,
    #[command(flatten)]
    gcnc: Choice,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let page = std::fs::read_to_string(&arguments.page)
        .with_context(|| format!("cannot read {}", arguments.page.display()))?;
    let compiler = arguments.gcnc.compiler()?;
    let binaries = compiler.program().parent().map(PathBuf::from);
    let path = std::env::join_paths(
        binaries.into_iter().chain(std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())),
    )?;
    let folder = tempfile::tempdir()?;
    std::fs::create_dir(folder.path().join("examples"))?;
    for entry in std::fs::read_dir(environment::root()?.join("examples"))? {
        let entry = entry?;
        std::fs::copy(entry.path(), folder.path().join("examples").join(entry.file_name()))?;
    }
    let blocks = page.split("```console").skip(1).filter_map(|rest| rest.split("```").next());
    let steps: Vec<_> = blocks.flat_map(|block| block.split("\n$ ").skip(1)).collect();
    ensure!(!steps.is_empty(), "{} shows no commands", arguments.page.display());
    for step in &steps {
        let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
        let output = Command::new("sh").args(["-c", command]).env("PATH", &path).current_dir(&folder).output()?;
        ensure!(output.status.success(), "`{command}` failed:\n{}", String::from_utf8_lossy(&output.stderr));
        let printed = String::from_utf8_lossy(&output.stdout);
        ensure!(printed.trim() == expected.trim(), "`{command}` printed\n{printed}but the page shows\n{expected}");
    }
    println!("{} commands print what {} shows", steps.len(), arguments.page.display());
    Ok(())
}
