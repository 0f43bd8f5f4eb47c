//! Links release builds for Linux statically, at a fixed address, with the code that most compiles run side by side.
//!
//! A small kernel compiles in less time than it takes to load the C library and relocate the binary. `crt-static` would
//! do this too, but Cargo can set it only for all crates at once, and procedural macros cannot have it. Setting
//! `GCNC_LINK_DYNAMICALLY` keeps the usual linking, as does a system without a static C library.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

/// The shared libraries that Rust's standard library asks for.
const SHARED: [&str; 7] = ["c", "dl", "gcc_s", "m", "pthread", "rt", "util"];
/// A linker script that stands in for each of them.
const ARCHIVES: &str = "GROUP(-l:libc.a -l:libm.a -l:libgcc_eh.a -l:libgcc.a)";
/// The functions that ordinary compiles run, commonest first. `cargo xtask hot-functions` writes it.
const HOT_FUNCTIONS: &str = include_str!("hot-functions.txt");
/// Needs threads, unwinding and the maths library, as the commands do.
const PROBE: &str = "fn main() {
    let work = || std::panic::resume_unwind(Box::new(std::hint::black_box(2f64).ln()));
    assert!(std::thread::spawn(work).join().is_err());
}";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=GCNC_LINK_DYNAMICALLY");
    let variable = |name| env::var(name).unwrap_or_default();
    let is_wanted = variable("PROFILE") == "release"
        && variable("TARGET") == variable("HOST")
        && variable("TARGET").ends_with("-linux-gnu")
        && variable("CARGO_ENCODED_RUSTFLAGS").is_empty()
        && env::var_os("GCNC_LINK_DYNAMICALLY").is_none();
    if !is_wanted {
        return Ok(());
    }

    let directory = variable("OUT_DIR");
    for library in SHARED {
        fs::write(Path::new(&directory).join(format!("lib{library}.so")), ARCHIVES)?;
    }
    let arguments = ["-static".to_owned(), "-no-pie".to_owned(), format!("-L{directory}")];
    let links_with = |arguments: &[String]| probe_runs(&variable("RUSTC"), Path::new(&directory), arguments);
    if !links_with(&arguments)? {
        return Ok(());
    }
    arguments.iter().for_each(|argument| println!("cargo::rustc-link-arg-bins={argument}"));

    // A compile then maps few pages of the file. Not every linker takes both arguments.
    fs::write(Path::new(&directory).join("hot.txt"), HOT_FUNCTIONS)?;
    fs::write(Path::new(&directory).join("hot.ld"), gathering_script())?;
    let order = format!("-Wl,--no-warn-symbol-ordering,--symbol-ordering-file={directory}/hot.txt");
    for argument in [order, format!("-T{directory}/hot.ld")] {
        if links_with(&[&arguments[..], std::slice::from_ref(&argument)].concat())? {
            println!("cargo::rustc-link-arg-bin=gcnc={argument}");
        }
    }
    Ok(())
}

/// A linker script that gathers the hot functions and their jump tables, whatever hashes their names end in.
///
/// The hashes change with the toolchain and the crates' versions, and the exact order is then lost. A name that matches
/// nothing is harmless.
fn gathering_script() -> String {
    let names: BTreeSet<&str> = HOT_FUNCTIONS.lines().filter_map(|name| Some(name.rsplit_once("17h")?.0)).collect();
    let gather = |section| {
        let patterns: String = names.iter().map(|name| format!(".{section}.{name}17h*\n")).collect();
        format!("SECTIONS {{ .{section}.hot : {{ *({patterns}) }} }} INSERT BEFORE .{section};\n")
    };
    ["text", "rodata"].map(gather).concat()
}

fn probe_runs(rustc: &str, directory: &Path, arguments: &[String]) -> io::Result<bool> {
    let (source, program) = (directory.join("probe.rs"), directory.join("probe"));
    fs::write(&source, PROBE)?;
    let succeeds = |command: &mut Command| command.output().is_ok_and(|output| output.status.success());
    let flags = arguments.iter().map(|argument| format!("-Clink-arg={argument}"));
    Ok(succeeds(Command::new(rustc).arg(&source).arg("-o").arg(&program).args(flags))
        && succeeds(&mut Command::new(program)))
}
