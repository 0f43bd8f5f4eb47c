//! Runs the checks that need LLVM 22 or the conformance inputs, and no timing.

use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};

use crate::environment;

/// Names and commands. `$C` is the folder of conformance inputs, and `xtask` is this program.
const STEPS: &[(&str, &str)] = &[
    ("reference", "$C/run-reference"),
    ("clang/gfx1010", "$C/score $C/producers --only ^(opencl|hip)/ --mcpu gfx1010 --min-pass 1 --max-instructions 1.5"),
    (
        "clang/wave64",
        "$C/score $C/producers --only ^opencl/ --mcpu gfx1010 --wave64 --min-pass 1 --max-instructions 1.5",
    ),
    ("clang/tahiti", "$C/score $C/producers --only ^opencl/ --mcpu tahiti --min-pass 1 --max-instructions 1.5"),
    ("producers/gfx1010", "$C/score $C/producers --mcpu gfx1010 --min-pass 1"),
    ("producers/gfx1100", "$C/score $C/producers --mcpu gfx1100 --min-pass 1"),
    ("codegen/wave64", "$C/score $C/llvm-codegen --mcpu gfx1010 --wave64 --min-pass 0.97"),
    ("codegen/tahiti", "$C/score $C/llvm-codegen --mcpu tahiti --min-pass 0.9 --max-broken 5"),
    ("codegen/gfx1030", "$C/score $C/llvm-codegen --mcpu gfx1030 --min-pass 0.95"),
    ("codegen/gfx1100", "$C/score $C/llvm-codegen --mcpu gfx1100 --min-pass 0.95"),
    ("codegen/gfx1201", "$C/score $C/llvm-codegen --mcpu gfx1201 --min-pass 0.95"),
    ("recipes", "xtask transcript examples/README.md"),
    ("run/producers", "xtask differential producers --all-must-run"),
    ("run/producers-wave64", "xtask differential producers --target gfx1010/64 --only opencl --all-must-run"),
    // Under -ffast-math, one kernel compares values that contraction may change, so it has no one right answer.
    ("run/clang", "xtask differential clang --min-agreed 56"),
    ("run/codegen", "xtask differential llvm-codegen --min-agreed 2000"),
    ("run/libclc", "xtask differential libclc --min-agreed 5000"),
    ("fuzz/gcnc", "xtask fuzz --count 700"),
    ("fuzz/optimised", "xtask fuzz --count 200 --through default<O2> --targets gfx1010,gfx1100/64"),
    (
        "fuzz/llc",
        "xtask fuzz --count 60 --llc --targets gfx1010,gfx1100/64,gfx1201 --without irreducible,pixel_stores,packed_vectors,bfloat",
    ),
    (
        "fuzz/llc-tahiti",
        "xtask fuzz --count 60 --llc --targets tahiti --without irreducible,pixel_stores,packed_vectors,bfloat,half,maths,memory",
    ),
    ("matrices", "xtask matrices"),
    ("encodings/table", "xtask encodings table"),
    ("encodings/objects", "xtask encodings objects"),
    ("quality/producers", "$C/score $C/producers --min-pass 1 --max-instructions 1.0 --max-vgprs 1.05"),
    (
        "quality/codegen",
        "$C/score $C/llvm-codegen --mcpu gfx1010 --min-pass 0.97 --max-instructions 1.1 --max-vgprs 1.05",
    ),
    ("quality/cycles", "xtask cycles"),
    ("install/archive", "xtask dist --binaries target/release"),
    ("install/cargo", "xtask install"),
    ("install/package", "cargo package --workspace --locked --allow-dirty"),
];

#[derive(clap::Args)]
pub struct Arguments {
    /// The steps to run, by name or by the part before the slash [default: all]
    steps: Vec<String>,
    /// Leaves these steps out
    #[arg(long, value_name = "STEP")]
    skip: Vec<String>,
    /// Lists the steps and their commands
    #[arg(long)]
    list: bool,
    /// Uses the binaries in target/release as they are
    #[arg(long)]
    no_build: bool,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let steps = choose(&arguments)?;
    if arguments.list {
        steps.iter().for_each(|(name, command)| println!("{name:20} {command}"));
        return Ok(());
    }
    environment::require_tools(&["llc-22", "llvm-mc-22", "clang-22", "ld.lld-22"])?;
    environment::conformance_inputs()?;
    if !arguments.no_build {
        environment::build_commands()?;
    }
    let mut results = Vec::new();
    for (name, command) in steps {
        println!("\n== {name}: {command}");
        let start = Instant::now();
        results.push((name, succeeds(command)?, start.elapsed()));
    }
    println!();
    for (name, passed, time) in &results {
        println!("{name:20} {:6} {:4} s", if *passed { "ok" } else { "FAILED" }, time.as_secs());
    }
    let failures = results.iter().filter(|(_, passed, _)| !passed).count();
    ensure!(failures == 0, "{failures} of {} steps failed", results.len());
    Ok(())
}

fn choose(arguments: &Arguments) -> Result<Vec<(&'static str, &'static str)>> {
    let names = |choice: &String, step: &str| step == choice || step.split('/').next() == Some(choice);
    for choice in arguments.steps.iter().chain(&arguments.skip) {
        if !STEPS.iter().any(|(step, _)| names(choice, step)) {
            bail!("there is no step `{choice}`; --list shows them");
        }
    }
    let among = |choices: &[String], step| choices.iter().any(|choice| names(choice, step));
    let is_chosen =
        |step| (arguments.steps.is_empty() || among(&arguments.steps, step)) && !among(&arguments.skip, step);
    Ok(STEPS.iter().copied().filter(|(step, _)| is_chosen(step)).collect())
}

fn succeeds(command: &str) -> Result<bool> {
    let (inputs, this_program) = (environment::conformance_inputs()?, std::env::current_exe()?);
    let mut words = command.split(' ').map(|word| match word.strip_prefix("$C/") {
        Some(path) => inputs.join(path),
        None if word == "xtask" => this_program.clone(),
        None => word.into(),
    });
    let program = words.next().context("an empty command")?;
    let status = Command::new(&program).args(words).current_dir(environment::root()?).status();
    Ok(status.with_context(|| format!("cannot run {}", program.display()))?.success())
}
