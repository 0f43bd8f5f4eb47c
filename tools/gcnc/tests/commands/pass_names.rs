//! Whatever pass the commands show can be named to them.

use std::io::Write;
use std::process::{Command, Stdio};

/// Has something for every pass of the optimiser to look at.
const SOURCE: &str = r#"
define amdgpu_kernel void @test(ptr %data, ptr addrspace(1) %total, i32 %count) {
entry:
  %array = alloca [4 x i32], addrspace(5)
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %from = getelementptr i32, ptr %data, i32 %i
  %x = load i32, ptr %from
  %slot = and i32 %x, 3
  %to = getelementptr i32, ptr addrspace(5) %array, i32 %slot
  store i32 %i, ptr addrspace(5) %to
  %next = add i32 %i, 1
  %done = icmp sge i32 %next, %count
  br i1 %done, label %exit, label %loop
exit:
  %first = load i32, ptr addrspace(5) %array
  %old = atomicrmw add ptr addrspace(1) %total, i32 %first monotonic
  ret void
}
"#;

const GCNC: &str = env!("CARGO_BIN_EXE_gcnc");
const GCNC_OPT: &str = env!("CARGO_BIN_EXE_gcnc-opt");

/// The standard output and the standard error of a command that must succeed.
fn run(program: &str, flags: &[&str]) -> (String, String) {
    let mut command = Command::new(program);
    command.arg("-mcpu=gfx1100").args(flags).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(SOURCE.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let [printed, messages] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{flags:?}: {messages}");
    (printed, messages)
}

/// The name and the text of each dump.
fn dumps(messages: &str) -> Vec<(&str, &str)> {
    let dumps = messages.split("; *** After ").skip(1).map(|dump| dump.split_once(" ***\n").unwrap());
    dumps.map(|(name, text)| (name, text.trim())).collect()
}

/// The first dump of each pass.
fn first_dumps(messages: &str) -> Vec<(&str, &str)> {
    let mut seen = std::collections::HashSet::new();
    dumps(messages).into_iter().filter(|&(name, _)| seen.insert(name)).collect()
}

#[test]
fn every_pass_that_is_shown_can_be_printed_alone_and_is_timed() {
    let (_, all) = run(GCNC, &["-print-after-all"]);
    let (_, timings) = run(GCNC, &["-time-passes"]);
    let shown = first_dumps(&all);
    for expected in ["parse", "sroa", "licm", "combine-atomics", "build-graph", "lower-memory", "isel", "regalloc"] {
        assert!(shown.iter().any(|&(name, _)| name == expected), "`{expected}` is not shown");
    }
    for (name, text) in shown {
        let (_, alone) = run(GCNC, &[&format!("-print-after={name}")]);
        assert!(dumps(&alone).contains(&(name, text)), "`{name}` prints something else:\n{alone}");
        assert!(timings.split_whitespace().any(|word| word == name), "`{name}` is not timed");
    }
}

#[test]
fn gcnc_opt_replays_the_passes_on_ir() {
    let (_, all) = run(GCNC, &["-print-after-all", "-disable-block-placement"]);
    let on_ir: Vec<_> = dumps(&all).into_iter().filter(|(_, text)| text.contains("define ")).collect();
    let names: Vec<&str> = on_ir.iter().map(|&(name, _)| name).collect();
    assert!(names.contains(&"legalize") && names.ends_with(&["si-annotate-control-flow"]), "{names:?}");

    let (_, replayed) = run(GCNC_OPT, &[&format!("-passes={}", names.join(",")), "-print-after-all", "-verify-each"]);
    assert_eq!(dumps(&replayed).last(), on_ir.last());
    for (name, _) in first_dumps(&all).into_iter().filter(|(name, _)| names.contains(name)) {
        let (printed, _) = run(GCNC_OPT, &[&format!("-passes={name}"), "-verify-each"]);
        assert!(printed.contains("define amdgpu_kernel void @test"), "{name}");
    }
}

#[test]
fn a_pass_of_the_optimiser_runs_alone() {
    let (promoted, _) = run(GCNC_OPT, &["-passes=sroa,dce"]);
    assert!(!promoted.contains("alloca") && promoted.contains("load i32, ptr %"), "{promoted}");
    let (inferred, _) = run(GCNC_OPT, &["-infer-address-spaces"]);
    assert!(inferred.contains("alloca") && inferred.contains("load i32, ptr addrspace(1) %"), "{inferred}");
}

#[test]
fn sequences_can_be_named() {
    let names = ["optimize", "simplify", "structurize"];
    let (_, messages) = run(GCNC, &[&format!("-print-after={}", names.join(","))]);
    for name in names {
        assert!(dumps(&messages).iter().any(|&(shown, _)| shown == name), "`{name}` is not shown");
        run(GCNC_OPT, &[&format!("-passes={name}")]);
    }
}

#[test]
fn selection_has_llvms_names_too() {
    for name in ["amdgpu-isel", "finalize-isel"] {
        let (_, messages) = run(GCNC, &[&format!("-print-after={name}")]);
        assert!(dumps(&messages).iter().any(|&(shown, _)| shown == name), "`{name}` is not shown");
    }
}
