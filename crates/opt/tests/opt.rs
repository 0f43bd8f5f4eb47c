//! The optimiser must keep what the interpreter computes, and must do what each file in `cases/` says.

use std::path::Path;

use gcnc_fuzz::{Case, Features, Recipe, generate};
use gcnc_interp::Verdict;
use gcnc_ir::{Program, print_function, print_program, verify};
use gcnc_opt::{Options, optimize_function, optimize_program};
use gcnc_parser::{Names, parse};

const MOST_STEPS: u64 = 2_000_000;

/// Optimises `source`, verifying after each pass, and checks that `recipe` gives what it gave before.
fn optimize_and_run(name: &str, source: &str, recipe: Recipe, wave_size: u32) -> Program {
    let mut program = parse(source.as_bytes(), Names::Keep).unwrap_or_else(|error| panic!("{name}: {error:?}"));
    let case = Case::new(&program, recipe, wave_size, MOST_STEPS).unwrap_or_else(|error| panic!("{name}: {error}"));
    let options = Options { wave_size, ..Options::default() };
    optimize_program(&mut program, &options);
    let module = &program.module;
    for body in program.bodies.values_mut().flatten() {
        optimize_function(module, body, &options, &mut |pass, body| {
            if let Err(error) = verify(module, body) {
                panic!("{name}: after {pass}: {error}\n{}", print_function(module, body));
            }
        });
    }
    let after =
        gcnc_interp::run(&program, &case.launch, &gcnc_interp::Options { wave_size, max_steps: 10 * MOST_STEPS });
    match after.map(|run| case.expected.compare(&run.outcome)) {
        Ok(Verdict::Agrees | Verdict::Inconclusive(_)) => program,
        other => panic!("{name}: {other:?}\n{}", print_program(&program)),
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
        optimize_and_run(&name, &source, recipe.clone(), 64);
        let text = print_program(&optimize_and_run(&name, &source, recipe, 32));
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
    let count = std::env::var("KERNELS").map_or(40, |count| count.parse().unwrap());
    for seed in 0..count {
        let program = generate(seed, Features::all() - Features::PRESSURE - Features::DPP);
        optimize_and_run(&format!("seed {seed}"), &program.to_string(), program.recipe.clone(), 32 << (seed % 2));
    }
}
