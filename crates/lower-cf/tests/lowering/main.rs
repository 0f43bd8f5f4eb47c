//! Lowers functions that are written as MIR text. What the result computes is tested by running whole kernels.

mod trees;

use gcnc_lower_cf::lower_control_flow;
use gcnc_mir::{Function, text, verify};
use gcnc_target::Target;

fn parse(header: &str, body: &str) -> Function {
    let target = Target::parse("amdgcn--", "gfx1010", "").unwrap();
    let source = format!("name: f\n{header}\nbody: |\n{body}");
    let mut document = text::parse(source.as_bytes(), target).unwrap_or_else(|error| panic!("{error}\n{source}"));
    let function = document.functions.remove(0).function;
    assert_eq!(verify(&function), Ok(()), "{source}");
    function
}

/// The lines of the body, without successors and the registers that the instruction table implies.
fn lines(function: &Function) -> Vec<String> {
    assert_eq!(verify(function), Ok(()));
    let body = text::print_body(function);
    let kept = body.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("successors"));
    kept.map(|line| line.split(", implicit").next().unwrap().to_owned()).collect()
}

#[test]
fn a_restore_whose_operand_is_defined_before_it_ends_its_block() {
    let mut function = parse(
        "tracksRegLiveness: true",
        "  bb.0:
             liveins: $sgpr0, $vgpr0, $vgpr1
             %0:sreg_32 = COPY $sgpr0
             $vgpr2 = V_MOV_B32 $vgpr1
             SI_END_CF %0
             $vgpr3 = V_ADD_F32 $vgpr0, $vgpr2
             S_ENDPGM 0, implicit $vgpr3",
    );
    lower_control_flow(&mut function);
    assert_eq!(lines(&function)[4..7], ["$exec_lo = S_OR_B32_term $exec_lo, %0", "bb.1:", "liveins: $vgpr0, $vgpr2"]);
}

#[test]
fn a_restore_otherwise_opens_its_block() {
    let mut function = parse(
        "",
        "  bb.0:
             %0:sreg_32 = S_MOV_B32 1
           bb.1:
             %1:vgpr_32 = V_MOV_B32 7
             SI_END_CF %0
             S_ENDPGM 0",
    );
    assert_eq!(lower_control_flow(&mut function), []);
    assert_eq!(lines(&function)[2..4], ["bb.1:", "$exec_lo = S_OR_B32 $exec_lo, %0"]);
}

/// An `If` around `inside`, and a store after it.
fn lowered_if(inside: &str) -> Vec<String> {
    let mut function = parse(
        "isSSA: true\nmachineFunctionInfo: { convention: pixel }",
        &format!(
            "  bb.0:
                 %0:sreg_32(in $sgpr0), %1:vgpr_32(in $vgpr0) = ENTRY
                 %2:sreg_32 = SI_IF %0, %bb.2
                 S_BRANCH %bb.1
               bb.1:
                 {inside}
                 S_BRANCH %bb.2
               bb.2:
                 SI_END_CF %2
                 DS_WRITE_B32 %1, %1
                 S_ENDPGM 0"
        ),
    );
    lower_control_flow(&mut function);
    gcnc_lower_cf::lower_lane_modes(&mut function);
    gcnc_lower_cf::fuse_exec_masks(&mut function);
    lines(&function)
}

#[test]
fn an_if_saves_all_of_exec_unless_a_kill_is_inside() {
    let saves_only_skipped_lanes = |lines: Vec<String>| lines.iter().any(|line| line.starts_with("%2:sreg_32 = S_XOR"));
    assert!(!saves_only_skipped_lanes(lowered_if("S_NOP 0")));
    assert!(saves_only_skipped_lanes(lowered_if("SI_KILL_I1_PSEUDO 0, 0")));
}

#[test]
fn a_kill_inside_an_if_ends_the_wave_by_the_live_mask_and_not_by_exec() {
    let lines = lowered_if("SI_KILL_I1_PSEUDO 0, 0");
    assert_eq!(lines.iter().filter(|line| line.starts_with("S_CBRANCH_SCC0")).count(), 1, "{lines:#?}");
}
