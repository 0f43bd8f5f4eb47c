//! Keeps the documentation's `console` blocks true: runs each `$` line, and compares what it prints.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::compiler::Choice;
use crate::{dist, environment, process};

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
    dist::copy(&environment::root()?.join("examples"), &folder.path().join("examples"))?;

    let blocks = page.split("```console").skip(1).filter_map(|rest| rest.split("```").next());
    let steps: Vec<_> = blocks.flat_map(|block| block.split("\n$ ").skip(1)).collect();
    ensure!(!steps.is_empty(), "{} shows no commands", arguments.page.display());
    for step in &steps {
        let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
        let mut shell = Command::new("sh");
        let printed = process::output(shell.args(["-c", command]).env("PATH", &path).current_dir(&folder))?;
        let printed = String::from_utf8_lossy(&printed);
        ensure!(printed.trim() == expected.trim(), "`{command}` printed\n{printed}but the page shows\n{expected}");
    }
    println!("{} commands print what {} shows", steps.len(), arguments.page.display());
    Ok(())
}
