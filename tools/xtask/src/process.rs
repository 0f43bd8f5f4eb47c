//! Runs a program that must succeed.

use std::process::Command;

use anyhow::{Context, Result, ensure};

/// Gives its standard output. If it fails, the error has all that it printed.
pub fn output(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().with_context(|| format!("cannot run {}", command.get_program().display()))?;
    let [printed, messages] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    ensure!(output.status.success(), "{command:?} failed:\n{printed}{messages}");
    Ok(output.stdout)
}
