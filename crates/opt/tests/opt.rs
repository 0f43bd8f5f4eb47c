//! The optimiser must keep what the interpreter computes, and must do what each file in `cases/` says.

use std::path::Path;

use gcnc_driver::Options;
use gcnc_driver::unstable::{ir_passes, run_ir_passes};
use gcnc_fuzz::{Case, Features, Recipe, generate};
use gcnc_interp::Verdict;
use gcnc_parser::{Names, parse};

const MAX_STEPS: u64 = 2_000_000;
const USUAL_PASSES: &[&str] = &["inline", "optimize"];

/// Runs `passes` on `source`, verifying after each, and checks that `recipe` gives what it gave before.
fn optimize_and_run(name: &str, source: &str, passes: &[&str], recipe: Recipe, wave_size: u32) -> String {
    let read = |text: &str| parse(text.as_bytes(), Names::Keep).unwrap_or_else(|error| panic!("{name}: {error:?}"));
    let case = Case::new(&read(source), recipe, wave_size, MAX_STEPS).unwrap_or_else(|error| panic!("{name}: {error}"));
    let mut options = Options::for_cpu("gfx1100");
    options.features = format!("+wavefrontsize{wave_size}");
    options.verify = true;
    options.debug.run_passes = passes.iter().map(|&pass| pass.to_owned()).collect();
    let output = run_ir_passes(source.as_bytes(), &options).unwrap_or_else(|error| panic!("{name}: {error}"));
    let text = String::from_utf8(output.bytes).unwrap();

    let after = gcnc_interp::run(
        &read(&text),
        &case.launch,
        &gcnc_interp::Options { wave_size, max_steps: 10 * MAX_STEPS, ..Default::default() },
    );
    match after.map(|run| case.expected.compare(&run.outcome)) {
        Ok(Verdict::Agrees | Verdict::Inconclusive(_)) => text,
        other => panic!("{name}: {other:?}\n{text}"),
    }
}

/// A case is a kernel `@test` with lines `; N: TEXT`: the optimised module has `TEXT` N times. `\n` ends a line.
#[test]
fn cases() {
    let files = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases")).unwrap();
    let mut failures = Vec::new();
    for file in files.map(|entry| entry.unwrap().path()) {
        let (name, source) = (file.display().to_string(), std::fs::read_to_string(&file).unwrap());
        let recipe = source.lines().find_map(|line| line.strip_prefix(Recipe::PREFIX));
        let recipe = recipe.map_or_else(|| Recipe::new("test"), |text| text.parse().unwrap());
        optimize_and_run(&name, &source, USUAL_PASSES, recipe.clone(), 64);
        let text = optimize_and_run(&name, &source, USUAL_PASSES, recipe, 32);
        let checks = source.lines().filter_map(|line| line.strip_prefix("; ")?.split_once(": "));
        let checks: Vec<(usize, &str)> =
            checks.filter_map(|(count, wanted)| Some((count.parse().ok()?, wanted))).collect();
        assert!(!checks.is_empty(), "{name} checks nothing");
        let missed: Vec<_> = checks
            .iter()
            .filter(|&&(count, wanted)| text.matches(&wanted.replace("\\n", "\n")).count() != count)
            .collect();
        failures.extend((!missed.is_empty()).then(|| format!("{name}: not met: {missed:?}\n{text}")));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn generated_kernels_keep_their_meaning() {
    (0..kernel_count(40)).for_each(|seed| check_generated(seed, USUAL_PASSES));
}

/// `gcnc-opt` takes the passes in any order, so none may rely on another having run.
#[test]
fn passes_keep_the_meaning_in_any_order() {
    let names = ir_passes().into_iter().map(|pass| pass.name);
    let names: Vec<&str> = names.take_while(|&name| name != "structurize").collect();
    for seed in 0..kernel_count(20) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let passes: Vec<&str> = (0..10).map(|_| names[rng.usize(..names.len())]).collect();
        check_generated(seed, &passes);
    }
}

fn kernel_count(default: u64) -> u64 {
    std::env::var("KERNELS").map_or(default, |count| count.parse().unwrap())
}

fn check_generated(seed: u64, passes: &[&str]) {
    let mut features = Features::all() - Features::PRESSURE - Features::DPP - Features::MFMA;
    // Legalised code takes addresses from the stack pointer, which the interpreter does not have.
    features.set(Features::DYNAMIC_STACK, !passes.contains(&"legalize"));
    let program = generate(seed, features);
    let name = format!("seed {seed}, -passes={}", passes.join(","));
    optimize_and_run(&name, &program.to_string(), passes, program.recipe.clone(), 32 << (seed % 2));
}
