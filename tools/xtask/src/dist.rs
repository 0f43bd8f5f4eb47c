//! Makes an archive of the commands with their manual pages and completions, and of the C libraries, and tries it out.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::environment::{self, Profile};
use crate::process::output;

const COMMANDS: [&str; 3] = ["gcnc", "gcnc-opt", "gcnsim"];

/// What `--generate` takes, and where under `share` the result belongs.
const GENERATED: [(&str, &str); 4] = [
    ("man", "man/man1/NAME.1"),
    ("bash", "bash-completion/completions/NAME"),
    ("zsh", "zsh/site-functions/_NAME"),
    ("fish", "fish/vendor_completions.d/NAME.fish"),
];

const DOCUMENTS: [&str; 5] = ["README.md", "CHANGELOG.md", "LICENSE", "docs", "examples"];

#[derive(clap::Args)]
pub struct Arguments {
    /// Takes the commands and libraries from this folder [default: builds target/release]
    #[arg(long, value_name = "FOLDER")]
    binaries: Option<PathBuf>,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let root = environment::root()?;
    let binaries = match arguments.binaries {
        Some(folder) => folder.canonicalize()?,
        None => environment::build(Profile::Release, &["gcnc", "gcnc-c"])?,
    };
    let name = format!("gcnc-{}-{}-{}", env!("CARGO_PKG_VERSION"), std::env::consts::ARCH, std::env::consts::OS);
    let staging = tempfile::tempdir()?;
    stage(&root, &binaries, &staging.path().join(&name))?;

    let archive = root.join(format!("target/dist/{name}.tar.gz"));
    create_parent(&archive)?;
    output(Command::new("tar").arg("-czf").arg(&archive).arg(&name).current_dir(staging.path()))?;
    try_out(&archive, &name).context("the archive does not work")?;
    println!("{}", archive.display());
    Ok(())
}

fn stage(root: &Path, binaries: &Path, prefix: &Path) -> Result<()> {
    for command in COMMANDS {
        let program = prefix.join("bin").join(command);
        copy(&binaries.join(command), &program)?;
        for (kind, place) in GENERATED {
            let path = prefix.join("share").join(place.replace("NAME", command));
            create_parent(&path)?;
            fs::write(path, output(Command::new(&program).args(["--generate", kind]))?)?;
        }
    }
    output(Command::new(root.join("bindings/c/install")).arg(binaries).arg(prefix))?;
    DOCUMENTS.iter().try_for_each(|document| copy(&root.join(document), &prefix.join("share/doc/gcnc").join(document)))
}

fn try_out(archive: &Path, name: &str) -> Result<()> {
    let folder = tempfile::tempdir()?;
    output(Command::new("tar").arg("-xzf").arg(archive).current_dir(folder.path()))?;
    let prefix = folder.path().join(name);
    let examples = prefix.join("share/doc/gcnc/examples");
    let script = "cc compile.c $(pkg-config --cflags --libs gcnc) -o compile && ./compile gfx1100 k.hsaco collatz.ll";
    let mut shell = Command::new("sh");
    shell.env("PKG_CONFIG_PATH", prefix.join("lib/pkgconfig")).env("LD_LIBRARY_PATH", prefix.join("lib"));
    output(shell.args(["-c", script]).current_dir(&examples))?;
    try_commands(&prefix, &examples)
}

/// Compiles and runs an example with the commands in `prefix/bin`, away from the checkout.
pub fn try_commands(prefix: &Path, examples: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let run = |command: &str, arguments: &str| {
        output(Command::new(prefix.join("bin").join(command)).args(arguments.split(' ')).current_dir(folder.path()))
    };
    fs::copy(examples.join("collatz.ll"), folder.path().join("collatz.ll"))?;
    fs::write(folder.path().join("steps"), [0; 12])?;
    run("gcnc-opt", "-S -structurizecfg collatz.ll")?;
    run("gcnc", "-mcpu=gfx1010 collatz.ll -o collatz.hsaco")?;
    run("gcnsim", "collatz.hsaco --kernel collatz --group-size 3 file:steps:steps")?;
    // The steps from 1, 2 and 3 to 1.
    ensure!(
        fs::read(folder.path().join("steps"))? == [0_u32, 1, 7].map(u32::to_le_bytes).concat(),
        "the result is wrong"
    );
    Ok(())
}

/// Copies a file, or a folder with all that it holds.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    if from.is_dir() {
        return fs::read_dir(from)?.try_for_each(|entry| {
            let name = entry?.file_name();
            copy(&from.join(&name), &to.join(&name))
        });
    }
    create_parent(to)?;
    fs::copy(from, to).map(drop).with_context(|| format!("cannot copy {}", from.display()))
}

fn create_parent(path: &Path) -> Result<()> {
    Ok(path.parent().map_or(Ok(()), fs::create_dir_all)?)
}
