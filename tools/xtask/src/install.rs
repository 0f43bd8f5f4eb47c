//! Installs the commands as a user would, from the checkout and from its last commit, and tries them out.

use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::{dist, environment};

#[derive(clap::Args)]
pub struct Arguments {
    /// Builds with the release profile, as a user does, which takes several times as long
    #[arg(long)]
    release: bool,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let root = environment::root()?;
    let url = format!("file://{}", root.display());
    for source in [&["--path", "tools/gcnc"][..], &["--git", &url, "gcnc"]] {
        let prefix = tempfile::tempdir()?;
        let mut install = Command::new("cargo");
        install.args(["install", "--locked", "--target-dir", "target", "--root"]).arg(prefix.path()).args(source);
        install.args((!arguments.release).then_some("--debug")).current_dir(&root);
        ensure!(install.status()?.success(), "{install:?} failed");
        dist::try_commands(prefix.path(), &root.join("examples")).with_context(|| format!("after {install:?}"))?;
    }
    Ok(())
}
