//! Stopping, resuming and running single passes on MIR text.

use gcnc_driver::{Diagnostic, Options, Severity, compile};

const SOURCES: [&str; 3] = [
    include_str!("../../../../tests/golden/loop_break.ll"),
    include_str!("../../../../tests/golden/skip-if-dead.ll"),
    include_str!("../../../../examples/sum.ll"),
];

fn run(source: &[u8], cpu: &str, choose: impl FnOnce(&mut Options)) -> Result<String, Diagnostic> {
    let mut options = Options::for_cpu(cpu);
    options.verify = true;
    choose(&mut options);
    compile(source, &options).map(|output| String::from_utf8(output.bytes).unwrap())
}

fn stop_after(source: &str, cpu: &str, pass: &str) -> String {
    run(source.as_bytes(), cpu, |options| options.debug.stop_after = Some(pass.to_owned())).unwrap()
}

fn start_after(mir: &str, cpu: &str, pass: &str) -> Result<String, Diagnostic> {
    run(mir.as_bytes(), cpu, |options| {
        options.debug.source_is_mir = true;
        options.debug.start_after = Some(pass.to_owned());
    })
}

fn run_passes(mir: &[u8], passes: &[&str]) -> Result<String, Diagnostic> {
    run(mir, "gfx1010", |options| {
        options.debug.source_is_mir = true;
        options.debug.run_passes = passes.iter().map(|&pass| pass.to_owned()).collect();
    })
}

#[test]
fn a_resumed_compilation_gives_the_same_assembly() {
    for (source, cpu) in SOURCES.into_iter().zip(["gfx1100", "gfx1010", "tahiti"]) {
        let whole = run(source.as_bytes(), cpu, |_| {}).unwrap();
        for pass in ["isel", "si-lower-control-flow", "regalloc", "insert-waits", "fix-distances"] {
            assert_eq!(start_after(&stop_after(source, cpu, pass), cpu, pass).unwrap(), whole, "{cpu}, {pass}");
        }
    }
}

#[test]
fn an_edit_of_the_mir_reaches_the_assembly_and_the_register_count() {
    let mir = stop_after(SOURCES[2], "gfx1010", "expand-pseudos");
    let edited = mir.replace("    S_ENDPGM", "    $vgpr99 = V_MOV_B32 77\n    S_ENDPGM");
    let assembly = start_after(&edited, "gfx1010", "expand-pseudos").unwrap();
    assert!(assembly.contains("v99, 0x4d") && assembly.contains(".amdhsa_next_free_vgpr 100"), "{assembly}");
}

#[test]
fn a_pass_refuses_mir_of_the_wrong_stage() {
    let mir = stop_after(SOURCES[0], "gfx1010", "isel");
    assert!(run_passes(mir.as_bytes(), &["insert-waits"]).unwrap_err().message.contains("needs allocated registers"));
    assert!(start_after(&mir, "gfx1010", "regalloc").unwrap_err().message.contains("is not in the form"));
}

/// Set `GCNC_TEST_CASES` for a longer run.
#[test]
fn damaged_mir_is_lowered_or_refused() {
    let mir = stop_after(SOURCES[1], "gfx1010", "isel");
    let functions: Vec<&str> = mir.split("\n---\n").skip(1).collect();
    let words: Vec<&str> = functions.iter().flat_map(|text| text.split_inclusive([' ', '\n'])).collect();
    let mut lowered = 0;
    let count = std::env::var("GCNC_TEST_CASES").map_or(1500, |count| count.parse().unwrap());
    for seed in 0..count {
        let mut rng = fastrand::Rng::with_seed(seed);
        let function = rng.choice(&functions).unwrap().replacen("isSSA", if rng.bool() { "isSSA" } else { "other" }, 1);
        let separators: &[char] = rng.choice([&[' ', '\n'][..], &['\n'], &[',', '%', '(']]).unwrap();
        let mut pieces: Vec<&str> = function.split_inclusive(separators).collect();
        let (one, other) = (rng.usize(..pieces.len()), rng.usize(..pieces.len()));
        match rng.u32(..4) {
            0 => pieces.swap(one, other),
            1 => pieces[one] = pieces[other],
            2 => pieces[one] = rng.choice(&words).unwrap(),
            _ => drop(pieces.remove(one)),
        }
        let text = pieces.concat();
        let passes = ["liveintervals", "require<machine-dom-tree>", "si-lower-control-flow", "print<machine-dom-tree>"];
        match run_passes(text.as_bytes(), &passes) {
            Ok(_) => lowered += 1,
            Err(error) => assert_eq!(error.severity, Severity::Error, "seed {seed}: {error}\n{text}"),
        }
    }
    assert!(lowered > count / 10, "only {lowered} inputs got past the parser and the verifier");
}
