//! Runs the functions of one file again, as IR and as compiled code.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use gcnc_fuzz::{Case, Judgement, Recipe, Target};
use gcnc_parser::Names;

use crate::compiler::{Choice, Compiler, HSA, Job};

#[derive(clap::Args)]
pub struct Arguments {
    /// Files with a `; launch:` comment and a `; flags:` comment, as the fuzzer saves them
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Replaces the file's launches
    #[arg(long, value_name = "RECIPE")]
    launch: Option<Recipe>,
    /// Replaces the file's flags
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    flags: Option<String>,
    /// Compiles with llc-22
    #[arg(long)]
    llc: bool,
    /// Prints each instruction that runs, with EXEC
    #[arg(long)]
    trace: bool,
    #[command(flatten)]
    gcnc: Choice,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let compiler = if arguments.llc { Compiler::llc()? } else { arguments.gcnc.compiler()? };
    let mut failures = 0;
    for file in &arguments.files {
        let source = std::fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?;
        match replay(&arguments, &compiler, &source) {
            Ok(verdicts) => println!("{}: {verdicts}", file.display()),
            Err(error) => {
                println!("{}: FAILED: {error}", file.display());
                failures += 1;
            }
        }
    }
    ensure!(failures == 0, "{failures} of {} files failed", arguments.files.len());
    Ok(())
}

fn replay(arguments: &Arguments, compiler: &Compiler, source: &str) -> Result<String> {
    let flags = arguments.flags.as_deref().or_else(|| source.lines().find_map(|line| line.strip_prefix("; flags: ")));
    let job = job(flags.unwrap_or_default(), compiler.is_llc())?;
    let recipes = match &arguments.launch {
        Some(recipe) => vec![recipe.clone()],
        None => Recipe::all_in(source).map_err(|message| anyhow!(message))?,
    };
    ensure!(!recipes.is_empty(), "there is no `{}` comment; give --launch", Recipe::PREFIX.trim());
    let program = gcnc_parser::parse(source.as_bytes(), Names::Drop)?;
    let code = compiler.load(source.as_bytes(), &job).map_err(|message| anyhow!(message))?;
    let mut verdicts = Vec::new();
    for recipe in recipes {
        let case = Case::new(&program, recipe, job.target.wave_size, 1 << 28)?;
        if arguments.trace {
            let print =
                |step: &gcnc_sim::Step| println!("wave {} exec {:016x} {}", step.wave, step.exec, step.location);
            let mut options = gcnc_sim::Options::default();
            options.trace = Some(&print);
            // A fault shows below.
            let _ = case.simulate(&code, options);
        }
        verdicts.push(match case.judge(&code, !compiler.is_llc()).0 {
            Judgement::Agrees => "agrees".into(),
            Judgement::Inconclusive(message) => format!("inconclusive: {message}"),
            Judgement::NotRun(message) | Judgement::Differs(message) | Judgement::Faults(message) => {
                anyhow::bail!("@{}: {message}", case.recipe.entry)
            }
        });
    }
    Ok(verdicts.join(", "))
}

fn job(flags: &str, is_llc: bool) -> Result<Job> {
    let value = |prefix| flags.split_whitespace().find_map(|flag| flag.strip_prefix(prefix));
    let wave_size = if flags.contains("+wavefrontsize64") { "/64" } else { "" };
    let target: Target = format!("{}{wave_size}", value("-mcpu=").unwrap_or("gfx1010"))
        .parse()
        .map_err(|message: String| anyhow!(message))?;
    let is_passed_on = |flag: &&str| !flag.starts_with("-m") || (flag.starts_with("-max-") && !is_llc);
    let flags = flags.split_whitespace().filter(is_passed_on).map(String::from).collect();
    Ok(Job { flags, ..Job::new(&target, value("-mtriple=").unwrap_or(HSA)) })
}
