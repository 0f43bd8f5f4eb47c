//! Mutation fuzzing of the whole compiler, on the project's own IR text, bitcode and MIR.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use gcnc_driver::unstable::run_ir_passes;
use gcnc_driver::{Diagnostic, Format, OptLevel, Options, Severity, compile};
use gcnc_fuzz::{damage_bitcode, damage_text, sample_files};

use crate::parallel::Threads;
use crate::seeds::Seeds;
use crate::{environment, findings};

const TARGETS: [(&str, &str); 8] = [
    ("gfx803", ""),
    ("gfx942", ""),
    ("gfx1010", ""),
    ("tahiti", ""),
    ("gfx1100", ""),
    ("gfx1201", ""),
    ("gfx1030", "+wavefrontsize64"),
    ("gfx1100", "+wavefrontsize64"),
];
/// The passes after which the compiler's own MIR joins the samples.
const STOPS: [&str; 2] = ["isel", "regalloc"];
/// Longer MIR takes more time and finds no more.
const LONGEST_MIR: usize = 12_000;
const PATIENCE: Duration = Duration::from_secs(20);
const MAX_RESIDENT_KIB: u64 = 1 << 20;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    seeds: Seeds,
    /// Only this kind of file
    #[arg(long, value_name = "KIND", value_parser = ["ll", "bc", "mir"])]
    only: Option<String>,
    /// More bitcode to damage
    #[arg(long, value_name = "FILE.bc", num_args = 1..)]
    with: Vec<PathBuf>,
    /// Read and verify all of each IR file and do not compile it, which is far quicker
    #[arg(long)]
    read_only: bool,
    #[command(flatten)]
    threads: Threads,
}

struct Sample {
    bytes: Vec<u8>,
    /// `-start-after` for MIR that the compiler wrote, with the target that it is for.
    resume: Option<(&'static str, usize)>,
    extension: &'static str,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let mut samples = bitcode_samples(&arguments.with)?;
    if arguments.only.as_deref() != Some("bc") {
        samples.extend(text_samples()?);
    }
    samples.retain(|sample| arguments.only.as_deref().is_none_or(|kind| kind == sample.extension));
    ensure!(!samples.is_empty(), "there is no file to damage");
    let folder = environment::root()?.join("target/mutate");
    std::fs::create_dir_all(&folder)?;
    // The compiler reports its panics as internal errors.
    std::panic::set_hook(Box::new(|_| {}));

    let seeds = arguments.seeds.all();
    let running = Mutex::new(Some(BTreeMap::new()));
    let update = |edit: &dyn Fn(&mut BTreeMap<u64, Instant>)| {
        running.lock().unwrap_or_else(PoisonError::into_inner).as_mut().map(edit)
    };
    let results = std::thread::scope(|scope| {
        scope.spawn(|| watch(&running, &samples, &folder));
        let results = arguments.threads.map(&seeds, |&seed| {
            update(&|running| _ = running.insert(seed, Instant::now()));
            let (source, options) = case(&samples, seed);
            let result = if arguments.read_only { read(&source) } else { compile(&source, &options).map(drop) };
            let result = result.map_err(|error| {
                std::hint::black_box(error.render("damaged", &source, false));
                (error.severity != Severity::Error).then_some(error.message)
            });
            update(&|running| _ = running.remove(&seed));
            result
        });
        *running.lock().unwrap_or_else(PoisonError::into_inner) = None;
        results
    });

    let mut failures = BTreeMap::<String, Vec<u64>>::new();
    for (&seed, result) in seeds.iter().zip(&results) {
        if let Err(Some(message)) = result {
            failures.entry(findings::kind(message)).or_default().push(seed);
        }
    }
    for (kind, seeds) in &failures {
        println!("{:6} {kind}\n       {}", seeds.len(), save(&samples, seeds[0], &folder));
    }
    let (compiled, refused) =
        (results.iter().flatten().count(), results.iter().filter(|result| **result == Err(None)).count());
    println!("{} inputs made from {} samples: {compiled} compiled, {refused} refused", seeds.len(), samples.len());
    ensure!(failures.is_empty(), "{} ended in an internal error", seeds.len() - compiled - refused);
    Ok(())
}

fn read(source: &[u8]) -> Result<(), Diagnostic> {
    run_ir_passes(source, &Options::default()).map(drop)
}

fn bitcode_samples(more: &[PathBuf]) -> Result<Vec<Sample>> {
    let stored = std::fs::read_dir(environment::root()?.join("tests/bitcode"))?;
    let mut files = stored.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "bc"));
    files.sort();
    files
        .iter()
        .chain(more)
        .map(|file| Ok(Sample { bytes: std::fs::read(file)?, resume: None, extension: "bc" }))
        .collect()
}

fn text_samples() -> Result<Vec<Sample>> {
    let mut samples = Vec::new();
    for (index, file) in sample_files(&environment::root()?)?.iter().enumerate() {
        let (text, is_mir) = (std::fs::read_to_string(file)?, file.extension().is_some_and(|ending| ending == "mir"));
        let (stop, target) = (STOPS[index % STOPS.len()], index % TARGETS.len());
        let mut options = options_for(target);
        options.debug.stop_after = Some(stop.into());
        if let Some(output) = compile(text.as_bytes(), &options).ok().filter(|output| output.bytes.len() <= LONGEST_MIR)
        {
            samples.push(Sample { bytes: output.bytes, resume: Some((stop, target)), extension: "mir" });
        }
        samples.push(Sample { bytes: text.into(), resume: None, extension: if is_mir { "mir" } else { "ll" } });
    }
    Ok(samples)
}

fn options_for(target: usize) -> Options {
    let mut options = Options::for_cpu(TARGETS[target].0);
    (options.features, options.threads) = (TARGETS[target].1.into(), Some(NonZeroUsize::MIN));
    options
}

fn case(samples: &[Sample], seed: u64) -> (Vec<u8>, Options) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let sample = &samples[rng.usize(..samples.len())];
    let donor = std::iter::repeat_with(|| &samples[rng.usize(..samples.len())])
        .find(|donor| donor.extension == sample.extension);
    let mut options = options_for(sample.resume.map_or_else(|| rng.usize(..TARGETS.len()), |(_, target)| target));
    options.debug.source_is_mir = sample.extension == "mir";
    match sample.resume {
        Some((pass, _)) => options.debug.start_after = Some(pass.into()),
        None if options.debug.source_is_mir => options.debug.run_passes = vec!["si-lower-control-flow".into()],
        None => {
            options.opt_level = if rng.u8(..4) == 0 { OptLevel::O0 } else { OptLevel::O2 };
            options.format = if rng.bool() { Format::Object } else { Format::Assembly };
            options.verify = true;
        }
    }
    if sample.extension == "bc" {
        return (damage_bitcode(&sample.bytes, seed), options);
    }
    let [text, donor] = [sample, donor.unwrap_or(sample)].map(|sample| String::from_utf8_lossy(&sample.bytes));
    (damage_text(&text, &donor, seed), options)
}

/// Writes the input of `seed`, and gives the command that compiles it.
fn save(samples: &[Sample], seed: u64, folder: &Path) -> String {
    let (source, options) = case(samples, seed);
    let file = folder.join(format!("{seed}.{}", if options.debug.source_is_mir { "mir" } else { "ir" }));
    if let Err(error) = std::fs::write(&file, source) {
        return format!("cannot write {}: {error}", file.display());
    }
    let flags = [
        options.cpu.map(|cpu| format!("-mcpu={cpu}")),
        (!options.features.is_empty()).then(|| format!("-mattr={}", options.features)),
        (options.opt_level == OptLevel::O0).then(|| "-O0".into()),
        (options.format == Format::Object).then(|| "-filetype=obj".into()),
        options.verify.then(|| "-verify-machineinstrs".into()),
        options.debug.start_after.map(|pass| format!("-start-after={pass}")),
        options.debug.run_passes.first().map(|pass| format!("-run-pass={pass}")),
    ];
    format!("gcnc {} {} -o /dev/null", flags.into_iter().flatten().collect::<Vec<_>>().join(" "), file.display())
}

/// Ends the process if a compilation hangs or memory runs away, since a thread cannot be stopped.
fn watch(running: &Mutex<Option<BTreeMap<u64, Instant>>>, samples: &[Sample], folder: &Path) {
    loop {
        std::thread::sleep(Duration::from_millis(100));
        let Some(running) = running.lock().unwrap_or_else(PoisonError::into_inner).clone() else { return };
        let problem = match running.values().any(|start| start.elapsed() > PATIENCE) {
            true => "hangs",
            false if resident_kib().is_some_and(|kib| kib > MAX_RESIDENT_KIB) => "takes too much memory",
            false => continue,
        };
        running.keys().for_each(|&seed| eprintln!("one of these {problem}: {}", save(samples, seed, folder)));
        std::process::exit(1);
    }
}

/// Known only on Linux.
fn resident_kib() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?.split_whitespace().next()?.parse().ok()
}
