//! Checks that ten times the input costs at most thirteen times the time and memory, on generated shapes.

mod crowds;
mod shapes;

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};

use self::shapes::{SHAPES, Shape};
use crate::compiler::Choice;
use crate::measure::{Cost, measure};

const GROWTH: u32 = 10;
const MAX_COST_GROWTH: f64 = 13.0;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    pub gcnc: Choice,
    #[arg(long, default_value = "gfx1010")]
    pub mcpu: String,
    /// The IR instructions of the larger input of each shape
    #[arg(long, default_value_t = 200_000)]
    pub instructions: u32,
    /// How often to run each input; the cheapest run counts
    #[arg(long, default_value_t = 3)]
    pub runs: u32,
    /// Only the shapes whose names contain this
    #[arg(long, default_value = "")]
    pub only: String,
    /// Keeps the generated inputs in this folder
    #[arg(long)]
    pub keep: Option<PathBuf>,
}

/// Prints one row for each shape, and fails if any breaks the rule.
pub fn run(arguments: Arguments) -> Result<()> {
    let gcnc = arguments.gcnc.release_compiler()?;
    let temporary = tempfile::tempdir()?;
    let folder = arguments.keep.as_deref().unwrap_or(temporary.path());
    std::fs::create_dir_all(folder)?;

    let sizes = |most: u32| [most / GROWTH, most];
    let [fewer, more] = sizes(arguments.instructions);
    println!("CPU time and peak memory for up to about {fewer} and {more} IR instructions on {}:", arguments.mcpu);
    let mut failures = Vec::new();
    for shape in SHAPES.iter().filter(|shape| shape.name.contains(&arguments.only)) {
        let [small, large] =
            sizes(shape.within_limits(arguments.instructions)).map(|size| generate(shape, size, folder));
        let holds = match compare(gcnc.program(), &small?, &large?, &arguments) {
            Ok([small, large]) => report(shape.name, small, large),
            Err(error) => {
                println!("{:<18} {error:#}", shape.name);
                false
            }
        };
        failures.extend((!holds).then_some(shape.name));
    }
    ensure!(failures.is_empty(), "not within {MAX_COST_GROWTH} times: {}", failures.join(", "));
    Ok(())
}

fn generate(shape: &Shape, instructions: u32, folder: &Path) -> Result<PathBuf> {
    let path = folder.join(format!("{}-{instructions}.ll", shape.name));
    let mut file = BufWriter::new(File::create(&path)?);
    shape.write(&mut file, instructions)?;
    file.flush()?;
    Ok(path)
}

/// The two take turns, and a turn of the small input is the mean of ten runs. The best of single runs would catch quiet
/// moments of the machine that no long run fits into.
fn compare(gcnc: &Path, small: &Path, large: &Path, arguments: &Arguments) -> Result<[Cost; 2]> {
    let compile = |input: &Path| {
        let mut command = Command::new(gcnc);
        command.arg(format!("-mcpu={}", arguments.mcpu)).args(["-j", "1", "-o", "-"]).arg(input);
        measure(command.stderr(Stdio::null()))
    };
    let turn = || -> Result<[Cost; 2]> {
        let costs: Vec<Cost> = (0..GROWTH).map(|_| compile(small)).collect::<Result<_>>()?;
        Ok([Cost::mean(&costs), compile(large)?])
    };
    (1..arguments.runs).try_fold(turn()?, |best, _| turn().map(|costs| [0, 1].map(|size| best[size].min(costs[size]))))
}

/// Returns whether the rule holds.
fn report(name: &str, small: Cost, large: Cost) -> bool {
    let milliseconds = [small, large].map(|cost| cost.cpu.as_secs_f64() * 1e3);
    let megabytes = [small, large].map(|cost| cost.peak_bytes as f64 / 1e6);
    let [time, memory] = [milliseconds, megabytes].map(|[small, large]| large / small);
    println!(
        "{name:<18} {:6.0} ms {:7.0} ms {time:6.1}x   {:6.1} MB {:7.1} MB {memory:6.1}x",
        milliseconds[0], milliseconds[1], megabytes[0], megabytes[1]
    );
    time.max(memory) <= MAX_COST_GROWTH
}
