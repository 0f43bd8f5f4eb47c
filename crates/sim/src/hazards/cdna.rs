//! The hazards of CDNA: results of the matrix core and of dot products, and what the vector ALU does not forward.

use gcnc_target::{
    Control, Effects, Features, Format, MatrixPipe, NumberFormat, Opcode, Role, SdwaSelect, Target, Traits, Unit,
};

use super::gfx8::Earlier;
use crate::findings::Findings;
use crate::inst::Inst;
use crate::regset::RegSet;

pub fn addend(inst: &Inst) -> RegSet {
    inst.registers_of(if inst.info.use_index(Role::Old).is_some() { Role::Old } else { Role::Src2 })
}

/// What a product reads other than as its addend.
fn factors(inst: &Inst) -> RegSet {
    let addend = inst.info.use_index(Role::Old).or(inst.info.use_index(Role::Src2));
    inst.main.uses.iter().enumerate().filter(|(index, _)| Some(*index) != addend).map(|(_, source)| *source).collect()
}

/// Whether its result is one that the next instruction cannot be handed, as it is only a part of a register.
pub fn writes_part(inst: &Inst) -> bool {
    let (info, modifiers) = (inst.info, inst.main.modifiers);
    if let Control::Sdwa(sdwa) = modifiers.control {
        return sdwa.dst != SdwaSelect::Dword && !info.is(Traits::SOURCE_SELECT_ONLY);
    }
    match info.elements {
        _ if info.format != Format::Valu => false,
        Some([_, NumberFormat::Fp4]) if info.is(Traits::STOCHASTIC) => true,
        // A conversion names the byte of its result in two bits, and others its half in one.
        Some(_) => modifiers.op_sel >> 2 != 0,
        None => modifiers.op_sel >> 3 != 0,
    }
}

/// `passed` wait states lie between the two.
pub fn check(earlier: &Earlier, inst: &Inst, passed: u64, target: &Target, findings: &mut Findings) {
    if earlier.unit != Unit::Valu {
        return;
    }
    let mut require = |applies: bool, states: u8, rule| findings.fault_if(applies && passed < states.into(), rule);
    match earlier.passes {
        Some((pipe, passes)) => after_mfma(earlier, inst, &Waits::of(pipe, passes, target), target, &mut require),
        None => after_valu(earlier, inst, target, &mut require),
    }
}

fn after_valu(earlier: &Earlier, inst: &Inst, target: &Target, require: &mut impl FnMut(bool, u8, &'static str)) {
    use Opcode::*;
    let (written, wrote_exec) = (earlier.writes.vectors(), earlier.writes.meets(RegSet::EXEC));
    let (is_read, is_mfma) = (written.meets(inst.named_reads), inst.info.is(Traits::MFMA));
    let is_split = target.has(Features::AGPR_MOVE_HAZARDS);
    if is_mfma || is_split && inst.opcode == VAccvgprWriteB32 {
        require(wrote_exec, 4, "the matrix core is used within 4 wait states of a VALU write of EXEC");
        require(
            is_read && !(is_split && written.meets(RegSet::AGPRS)),
            2,
            "the matrix core reads a register within 2 wait states of a VALU write",
        );
    }
    if is_split && earlier.opcode == VAccvgprWriteB32 {
        let is_only_addend = is_mfma && !written.meets(factors(inst));
        require(is_read, if is_only_addend { 1 } else { 3 }, "an AGPR is read too soon after v_accvgpr_write");
    }
    if is_split && earlier.opcode == VAccvgprReadB32 {
        require(is_read && inst.is_vmem_or_ds(), 2, "memory reads a VGPR within 2 wait states of v_accvgpr_read");
    }
    if earlier.opcode.info().is(Traits::DOT) && target.has(Features::DOT_HAZARD) && !is_mfma {
        let touched = if inst.opcode == earlier.opcode { factors(inst) } else { inst.named_reads | inst.writes };
        require(written.meets(touched), 3, "the result of a dot product is used within 3 wait states");
    }
    if !target.has(Features::VALU_FORWARDING_HAZARDS) || !inst.is_valu() {
        return;
    }
    require(
        earlier.writes.scalars().meets(inst.named_reads),
        2,
        "the VALU reads an SGPR within 2 wait states of writing it",
    );
    let reads_lane = matches!(inst.opcode, VReadlaneB32 | VReadfirstlaneB32);
    require(reads_lane && is_read, 1, "a lane is read directly after the VALU wrote its VGPR");
    let swaps_rows = matches!(inst.opcode, VPermlane16SwapB32 | VPermlane32SwapB32);
    require(swaps_rows && is_read, 2, "rows are swapped within 2 wait states of a VALU write");
    require(
        wrote_exec && (reads_lane || swaps_rows || inst.opcode == VWritelaneB32),
        4,
        "lanes are crossed within 4 wait states of a VALU write of EXEC",
    );
    let leaves_pipe = earlier.opcode.info().has(Effects::TRANSCENDENTAL) && !inst.info.has(Effects::TRANSCENDENTAL);
    require(leaves_pipe && is_read, 1, "a transcendental result is read directly");
    require(earlier.writes_part && is_read, 1, "a VGPR is read directly after a part of it was written");
}

/// The wait states after an MFMA, by what is then done with its result.
struct Waits {
    /// As exactly the addend of an MFMA.
    chained: u8,
    /// As a part of the addend of an MFMA in the pipe for doubles, that for singles, and the XDL pipe.
    overlapped: [u8; 3],
    factor: u8,
    valu_read: u8,
    memory_read: u8,
    overwritten: u8,
    /// Before its addend is overwritten.
    addend_overwritten: u8,
}

impl Waits {
    fn of(pipe: MatrixPipe, passes: u8, target: &Target) -> Self {
        let row = |chained, overlapped, [factor, valu_read, memory_read, overwritten]: [u8; 4], addend_overwritten| {
            Self { chained, overlapped, factor, valu_read, memory_read, overwritten, addend_overwritten }
        };
        let (has_xdl, is_late) = (target.has(Features::XDL_PIPE), target.has(Features::LATE_MATRIX_RESULTS));
        let chained = if has_xdl && passes == 2 { 2 } else { 0 };
        let from_doubles = |states: u8| [states, if has_xdl { states } else { 0 }, 0];
        match (pipe, passes) {
            (_, p) if target.has(Features::AGPR_MOVE_HAZARDS) => {
                row(0, [2; 3], [4, p + 2, p + 2, p - 1], p.saturating_sub(3))
            }
            (MatrixPipe::Double, 4) => row(4, from_doubles(4), [6, 6, 9, 6], 0),
            (MatrixPipe::Double, p) => row(0, from_doubles(p + 1), [p + 3, p + 3, 18, 11], 0),
            (MatrixPipe::Single, p) if has_xdl => row(chained, [p, p, 0], [p + 2; 4], 0),
            (MatrixPipe::Single, p) => row(0, [p + 1, p, p], [p + 3; 4], p - 1),
            (MatrixPipe::Xdl, 2) if is_late => row(chained, [3, 3, 4], [5; 4], 1),
            (MatrixPipe::Xdl, p) if is_late => row(chained, [p + 2; 3], [p + 4; 4], p - 1),
            (MatrixPipe::Xdl, p) => row(chained, [p + 1; 3], [p + 3; 4], p - 1),
        }
    }
}

fn after_mfma(
    earlier: &Earlier,
    inst: &Inst,
    waits: &Waits,
    target: &Target,
    require: &mut impl FnMut(bool, u8, &'static str),
) {
    const READ: &str = "the result of an MFMA is read too soon";
    let result = earlier.writes;
    let is_double = earlier.passes.is_some_and(|(pipe, _)| pipe == MatrixPipe::Double);
    if let Some((pipe, _)) = target.mfma_passes(inst.opcode, &inst.main.modifiers) {
        let addend = addend(inst);
        require(addend == result && (!is_double || inst.opcode == earlier.opcode), waits.chained, READ);
        require(addend != result && addend.meets(result), waits.overlapped[pipe as usize], READ);
        return require(factors(inst).meets(result), waits.factor, READ);
    }
    require(inst.named_reads.meets(result), if inst.is_valu() { waits.valu_read } else { waits.memory_read }, READ);
    require(inst.writes.meets(result), waits.overwritten, "the result of an MFMA is overwritten too soon");
    require(
        inst.writes.meets(earlier.late_reads),
        waits.addend_overwritten,
        "the addend of an MFMA is overwritten too soon",
    );
    let is_double_fma = matches!(inst.opcode, Opcode::VFmaF64 | Opcode::VFmacF64);
    require(
        is_double && is_double_fma,
        2,
        "a multiply-add of doubles comes within 2 wait states of a product of doubles",
    );
}
