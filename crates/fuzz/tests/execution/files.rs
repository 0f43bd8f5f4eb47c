//! Each file of `tests/execution` once made the compiler go wrong. Its comments say how to launch it.

use gcnc_fuzz::{Case, Features, Judgement, Recipe};
use gcnc_parser::Names;

use crate::harness::{Setting, path};

#[test]
fn past_failures_stay_fixed() {
    for entry in std::fs::read_dir(path("tests/execution")).unwrap() {
        let file = entry.unwrap().path();
        let (source, name) = (std::fs::read_to_string(&file).unwrap(), file.display());
        let program = gcnc_parser::parse(source.as_bytes(), Names::Drop).unwrap();
        let needs = source.lines().find_map(|line| line.strip_prefix("; needs: "));
        let needs: Features = needs.unwrap_or_default().parse().unwrap();
        let recipes = Recipe::all_in(&source).unwrap();
        assert!(!recipes.is_empty(), "{name} has no launch");
        for setting in Setting::all().iter().filter(|setting| setting.target.features().contains(needs)) {
            let code = setting.compile(&source);
            for recipe in &recipes {
                let case = Case::new(&program, recipe.clone(), setting.target.wave_size, 500_000).unwrap();
                assert_eq!(case.judge(&code, true).0, Judgement::Agrees, "{name}, @{}, {setting}", recipe.entry);
            }
        }
    }
}
