//! A seeded slice of what `cargo xtask fuzz` does.

use gcnc_driver::Format;
use gcnc_fuzz::{Case, Features, Judgement, MAX_INCONCLUSIVE, Program, generate, shrink};
use gcnc_parser::Names;

use crate::harness::Setting;

const KERNELS_PER_SETTING: u64 = 16;

fn interpret(program: &Program, wave_size: u32) -> Result<Case, gcnc_interp::Error> {
    let parsed = gcnc_parser::parse(program.to_string().as_bytes(), Names::Drop).unwrap();
    Case::new(&parsed, program.recipe.clone(), wave_size, 500_000)
}

#[test]
fn compiled_code_agrees_with_the_interpreter() {
    let (mut total, mut inconclusive) = (0, 0);
    for (first, setting) in (0..).step_by(KERNELS_PER_SETTING as usize).zip(Setting::all()) {
        for seed in first..first + KERNELS_PER_SETTING {
            let program = generate(seed, setting.target.features());
            let case =
                interpret(&program, setting.target.wave_size).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
            // A shader that spills has relocations that only its loader can resolve.
            let format = if program.is_shader { Format::Object } else { Format::CodeObject };
            let (judgement, _) = case.judge(&setting.compile_to(format, &program.to_string()), true);
            assert!(
                matches!(judgement, Judgement::Agrees | Judgement::Inconclusive(_)),
                "seed {seed}, {setting}: {judgement:?}"
            );
            total += 1;
            inconclusive += u32::from(judgement != Judgement::Agrees);
        }
    }
    assert!(
        f64::from(inconclusive) <= MAX_INCONCLUSIVE * f64::from(total),
        "{inconclusive} of {total} are inconclusive"
    );
}

#[test]
fn a_wrong_instruction_is_noticed_and_shrunk() {
    let setting = &Setting::all()[0];
    let is_noticed = |program: &Program| {
        let wrong = program.to_string().replace("= sub ", "= add ");
        let judge = |case: Case| case.judge(&setting.compile(&wrong), true).0;
        interpret(program, 32).is_ok_and(|case| matches!(judge(case), Judgement::Differs(_)))
    };
    let mut programs = (0..40).map(|seed| generate(seed, Features::BRANCHES | Features::LOOPS));
    let program = programs.find(|program| program.to_string().lines().count() > 60 && is_noticed(program)).unwrap();
    let small = shrink(program, is_noticed).to_string();
    assert!(small.contains("= sub ") && small.lines().count() < 25, "{small}");
}
