//! Compiles generated kernels, runs them, and compares with the interpreter. Failures are shrunk and saved.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Mutex;

use anyhow::{Result, ensure};
use gcnc_fuzz::{Case, Features, Judgement, MAX_INCONCLUSIVE, Program, Recipe, Target, generate, shrink};
use gcnc_parser::Names;

use crate::compiler::{Choice, Compiler, HSA, Job};
use crate::parallel::Threads;
use crate::{environment, findings, process};

/// Kernels in one module. Starting a compiler costs more than a small kernel does.
const BATCH: usize = 10;
const MAX_STEPS: u64 = 500_000;

/// Each batch takes the next of these on each target.
const SETTINGS: [&str; 7] =
    ["-O2", "-O0", "-O2", "-O2 -max-vgprs=40 -max-sgprs=48", "-O1", "-O2", "-O1 -max-vgprs=64 -max-sgprs=42"];

#[derive(clap::Args)]
pub struct Arguments {
    /// How many kernels to generate; each runs on every target
    #[arg(long, value_name = "N", default_value_t = 200)]
    count: u64,
    /// The seed of the first kernel
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Processors with wave sizes
    #[arg(long, value_name = "CPU/WAVE", value_delimiter = ',', default_values = Target::ALL)]
    targets: Vec<Target>,
    /// Uses only these constructs, such as loops,i64
    #[arg(long, value_name = "LIST")]
    only: Option<Features>,
    /// Leaves these constructs out
    #[arg(long, value_name = "LIST")]
    without: Option<Features>,
    /// Compiles with these flags, not with each optimisation level and register limit in turn
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    flags: Option<String>,
    /// Tests llc-22, and so the interpreter and the simulator, in place of gcnc
    #[arg(long)]
    llc: bool,
    /// Rewrites each kernel with these passes of opt-22 first, such as 'default<O2>' or reg2mem
    #[arg(long, value_name = "PASSES")]
    through: Option<String>,
    /// Counts an inconclusive comparison as a failure
    #[arg(long)]
    strict: bool,
    /// Shrinks and saves this many failures of each kind
    #[arg(long, value_name = "N", default_value_t = 2)]
    keep: usize,
    /// Saves failures as they were generated
    #[arg(long)]
    no_shrink: bool,
    /// Where to save failures [default: target/fuzz]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    #[command(flatten)]
    gcnc: Choice,
    #[command(flatten)]
    threads: Threads,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    agreed: u64,
    inconclusive: u64,
    /// llc could not compile the kernel, or opt made one that cannot be interpreted.
    skipped: u64,
    failed: u64,
}

struct Failure {
    kind: String,
    message: String,
}

struct Fuzzer {
    arguments: Arguments,
    compiler: Compiler,
    out: PathBuf,
    tallies: Mutex<Vec<Tally>>,
    /// The seeds that failed in each way.
    kinds: Mutex<BTreeMap<String, Vec<u64>>>,
}

/// A generated program, with the interpreter's run at each wave size that has been needed.
struct Sample {
    program: Program,
    text: String,
    cases: BTreeMap<u32, Result<Case, String>>,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let compiler = if arguments.llc { Compiler::llc()? } else { arguments.gcnc.compiler()? };
    let out = arguments.out.clone().map_or_else(|| environment::root().map(|root| root.join("target/fuzz")), Ok)?;
    fs::create_dir_all(&out)?;
    if let Some(passes) = &arguments.through {
        rewrite("", passes)?;
    }
    let seeds: Vec<_> = (arguments.seed..arguments.seed + arguments.count).collect();
    let tallies = Mutex::new(vec![Tally::default(); arguments.targets.len()]);
    let fuzzer = Fuzzer { arguments, compiler, out, tallies, kinds: Mutex::default() };
    let batches: Vec<_> = seeds.chunks(BATCH).collect();
    fuzzer.arguments.threads.map(&batches, |seeds| fuzzer.batch(seeds)).into_iter().collect::<Result<()>>()?;

    let (tallies, kinds) = (fuzzer.tallies.lock().unwrap(), fuzzer.kinds.lock().unwrap());
    for (kind, seeds) in kinds.iter() {
        println!("{:5} x {kind} (seeds {:?})", seeds.len(), &seeds[..seeds.len().min(6)]);
    }
    for (target, Tally { agreed, inconclusive, skipped, failed }) in fuzzer.arguments.targets.iter().zip(tallies.iter())
    {
        println!("{target:10} {agreed:6} agreed, {inconclusive} inconclusive, {skipped} skipped, {failed} failed");
    }
    ensure!(kinds.is_empty(), "some kernels failed; see {}", fuzzer.out.display());
    let inconclusive: u64 = tallies.iter().map(|tally| tally.inconclusive).sum();
    let judged = inconclusive + tallies.iter().map(|tally| tally.agreed).sum::<u64>();
    // One awkward kernel is inconclusive on every target, which a short run must be able to bear.
    let allowed = (MAX_INCONCLUSIVE * judged as f64).max(tallies.len() as f64);
    ensure!(
        inconclusive as f64 <= allowed,
        "{inconclusive} of {judged} verdicts are inconclusive; --strict saves them"
    );
    Ok(())
}

impl Fuzzer {
    fn batch(&self, seeds: &[u64]) -> Result<()> {
        let allowed =
            self.arguments.only.unwrap_or(Features::all()) - self.arguments.without.unwrap_or(Features::empty());
        let mut by_features: BTreeMap<u64, Vec<Sample>> = BTreeMap::new();
        for (index, target) in self.arguments.targets.iter().enumerate() {
            let features = allowed & target.features();
            let new_samples = || seeds.iter().map(|&seed| self.sample(generate(seed, features))).collect();
            let samples = by_features.entry(features.bits()).or_insert_with(new_samples);
            let turn = seeds[0] as usize / BATCH + index;
            for is_shader in [false, true] {
                let mut group: Vec<_> =
                    samples.iter_mut().filter(|sample| sample.program.is_shader == is_shader).collect();
                self.check_together(&mut group, index, &self.job(target, is_shader, turn))?;
            }
        }
        Ok(())
    }

    fn sample(&self, program: Program) -> Sample {
        let mut text = program.to_string();
        if let Some(rewritten) = self.arguments.through.as_ref().and_then(|passes| rewrite(&text, passes).ok()) {
            text = format!("{}{}\n{rewritten}", Recipe::PREFIX, program.recipe);
        }
        Sample { program, text, cases: BTreeMap::new() }
    }

    fn job(&self, target: &Target, is_shader: bool, turn: usize) -> Job {
        let in_turn = if self.compiler.is_llc() { "-O2" } else { SETTINGS[turn % SETTINGS.len()] };
        let flags = self.arguments.flags.as_deref().unwrap_or(in_turn).split_whitespace().map(String::from).collect();
        Job { flags, ..Job::new(target, if is_shader { "amdgcn--" } else { HSA }) }
    }

    fn check_together(&self, samples: &mut [&mut Sample], target: usize, job: &Job) -> Result<()> {
        if samples.is_empty() {
            return Ok(());
        }
        let module: String = samples.iter().map(|sample| sample.text.as_str()).collect();
        // Whole modules from opt cannot be joined.
        let together =
            self.arguments.through.is_none().then(|| self.compiler.load(module.as_bytes(), job).ok()).flatten();
        for sample in samples.iter_mut() {
            let result = self.check(sample, job, together.as_ref());
            let tally = |change: fn(&mut Tally) -> &mut u64| *change(&mut self.tallies.lock().unwrap()[target]) += 1;
            match result {
                Ok(Judgement::Agrees) => tally(|tally| &mut tally.agreed),
                Ok(Judgement::Inconclusive(_)) => tally(|tally| &mut tally.inconclusive),
                Ok(_) => tally(|tally| &mut tally.skipped),
                Err(failure) => {
                    tally(|tally| &mut tally.failed);
                    self.report(sample, job, &module, failure)?;
                }
            }
        }
        Ok(())
    }

    /// Compiles the sample by itself, unless `code` has it.
    fn check(&self, sample: &mut Sample, job: &Job, code: Option<&gcnc_sim::Program>) -> Result<Judgement, Failure> {
        let fail = |stage: &str, message: &str| Failure {
            kind: format!("{stage}: {}", findings::kind(message)),
            message: message.into(),
        };
        let Sample { program, text, cases } = sample;
        let wave_size = if program.sees_waves { job.target.wave_size } else { 64 };
        let case = cases.entry(wave_size).or_insert_with(|| interpret(program, text, wave_size));
        let case = match case {
            Ok(case) => case,
            Err(message) if self.arguments.through.is_some() && message.contains("more than 128 bits") => {
                return Ok(Judgement::NotRun(message.clone()));
            }
            Err(message) => return Err(fail("generator", message)),
        };
        let pedantic = !self.compiler.is_llc();
        let (judgement, _) = match code {
            Some(code) => case.judge(code, pedantic),
            None => match self.compiler.load(text.as_bytes(), job) {
                Ok(code) => case.judge(&code, pedantic),
                Err(message) if self.compiler.is_llc() => return Ok(Judgement::NotRun(message)),
                Err(message) => return Err(fail("compiler", &message)),
            },
        };
        match judgement {
            Judgement::Differs(message) => Err(Failure { kind: "wrong result".into(), message }),
            Judgement::Inconclusive(message) if self.arguments.strict => {
                Err(Failure { kind: "inconclusive".into(), message })
            }
            Judgement::Faults(message) | Judgement::NotRun(message) => Err(fail("simulator", &message)),
            _ => Ok(judgement),
        }
    }

    fn report(&self, sample: &mut Sample, job: &Job, module: &str, mut failure: Failure) -> Result<()> {
        let seed = sample.program.recipe.seed;
        {
            let mut kinds = self.kinds.lock().unwrap();
            let seeds = kinds.entry(failure.kind.clone()).or_default();
            if seeds.contains(&seed) {
                return Ok(());
            }
            seeds.push(seed);
            if seeds.len() > self.arguments.keep {
                return Ok(());
            }
        }
        let mut text = sample.text.clone();
        if self.check(sample, job, None).is_ok() {
            failure.message += &format!("\nin k{seed}, and only beside the other kernels");
            text = module.into();
        } else if !self.arguments.no_shrink {
            let fails_alike = |candidate: &Program| match self.check(&mut self.sample(candidate.clone()), job, None) {
                Err(new) if new.kind == failure.kind => {
                    failure.message = new.message;
                    true
                }
                _ => false,
            };
            text = shrink(sample.program.clone(), fails_alike).to_string();
        }
        let path = self.out.join(format!("k{seed}.{}.ll", job.target.cpu));
        let comments: String = failure.message.lines().take(8).map(|line| format!("; {line}\n")).collect();
        fs::write(&path, format!("; flags: {}\n{comments}{text}", job.arguments().join(" ")))?;
        println!("{}: {}", path.display(), failure.kind);
        Ok(())
    }
}

fn rewrite(text: &str, passes: &str) -> Result<String> {
    let input = tempfile::NamedTempFile::new()?;
    fs::write(&input, text)?;
    let mut opt = Command::new("opt-22");
    opt.args(["-S", "-mtriple", HSA, "-passes", passes]).arg(input.path());
    Ok(String::from_utf8(process::output(&mut opt)?)?)
}

fn interpret(program: &Program, text: &str, wave_size: u32) -> Result<Case, String> {
    let line = |loc| text[gcnc_ir::Input::FIRST.offset(loc).unwrap_or(0)..].lines().next().unwrap_or_default();
    let parsed =
        gcnc_parser::parse(text.as_bytes(), Names::Drop).map_err(|error| format!("{error}\nat {}", line(error.loc)))?;
    Case::new(&parsed, program.recipe.clone(), wave_size, MAX_STEPS)
        .map_err(|error| format!("{error}\nat {}", line(error.loc)))
}
