//! A short slice of `cargo xtask mutate`: damaged text is compiled or refused, and never an internal error.

use std::path::Path;

use gcnc_driver::{Options, Severity, compile};
use gcnc_fuzz::{damage_text, sample_files};

const PROCESSORS: [&str; 4] = ["gfx1010", "tahiti", "gfx1100", "gfx1201"];

/// How many of `count` damaged copies of `texts` compile.
fn compile_damaged(texts: &[String], count: usize, options: impl Fn(usize) -> Options) -> usize {
    let compiles = |&seed: &usize| {
        let source = damage_text(&texts[seed % texts.len()], &texts[seed / 3 % texts.len()], seed as u64);
        let error = compile(&source, &options(seed)).err();
        let failure = error.as_ref().filter(|error| error.severity != Severity::Error);
        assert!(failure.is_none(), "{failure:?}\n{}", String::from_utf8_lossy(&source));
        error.is_none()
    };
    (0..count).filter(compiles).count()
}

fn examples() -> Vec<String> {
    let files = sample_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")).unwrap();
    let is_wanted = |folder: &Path| folder.ends_with("examples") || folder.ends_with("opt/tests/cases");
    let files = files.iter().filter(|file| file.parent().is_some_and(is_wanted));
    files.map(|file| std::fs::read_to_string(file).unwrap()).collect()
}

#[test]
fn damaged_ir() {
    let compiled = compile_damaged(&examples(), 400, |seed| Options::for_cpu(PROCESSORS[seed % PROCESSORS.len()]));
    assert!((40..360).contains(&compiled), "{compiled} compiled, so one of the two outcomes is hardly tested");
}

#[test]
fn damaged_mir() {
    let (mut first_half, mut second_half) = (Options::for_cpu(PROCESSORS[0]), Options::for_cpu(PROCESSORS[0]));
    first_half.debug.stop_after = Some("isel".into());
    (second_half.debug.source_is_mir, second_half.debug.start_after) = (true, Some("isel".into()));
    let selected = |text: &String| String::from_utf8(compile(text.as_bytes(), &first_half).unwrap().bytes).unwrap();
    let compiled = compile_damaged(&examples().iter().map(selected).collect::<Vec<_>>(), 200, |_| second_half.clone());
    assert!((10..190).contains(&compiled), "{compiled} compiled, so one of the two outcomes is hardly tested");
}
