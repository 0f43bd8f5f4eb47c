//! The rules that one instruction can break by itself: operands that encode, but that the hardware mishandles.

use gcnc_target::{
    CachePolicy, Control, Effects, Features, Format, Implicit, MachineInst, Opcode, Operand, Reg, RegRange, Role,
    Target, Traits, Unit, ValueType, WaveSize,
};
use smallvec::SmallVec;

use crate::fault::{Cause, Checked};
use crate::findings::Findings;
use crate::inst::Inst;
use crate::regset::RegSet;

pub fn check_operands(main: &MachineInst, second: Option<&MachineInst>, target: &Target) -> Checked {
    let parts = || [main].into_iter().chain(second);
    let ranges = || parts().flat_map(|part| part.defs.iter().chain(&part.uses)).filter_map(|operand| operand.reg());
    let problem = if !ranges().all(|range| is_whole(range, target)) {
        "a register tuple is misaligned or runs past its file"
    } else if main.opcode.info().unit() == Unit::Valu && scalar_sources(parts(), target) > bus_limit(main, target) {
        "it reads more scalar values than the constant bus carries"
    } else if second.is_some() && target.wave == WaveSize::Wave64 {
        "VOPD needs wave32"
    } else if second.is_some_and(|second| banks_conflict(main, second, target)) {
        "the halves of a VOPD pair read one register bank"
    } else {
        return Ok(());
    };
    Err(Cause::Illegal(problem).into())
}

fn is_whole(RegRange { first, dwords }: RegRange, target: &Target) -> bool {
    let end = first.number() + u16::from(dwords);
    let aligned = target.is_aligned(RegRange { first, dwords });
    match first {
        _ if !first.is_scalar() => aligned && end <= Reg::VGPRS,
        _ if first.is_sgpr() => aligned && end <= Reg::SGPRS,
        _ if first.is_ttmp() => aligned && end <= Reg::TTMPS,
        Reg::NULL | Reg::SCC | Reg::VCCZ | Reg::EXECZ => true,
        _ => dwords == 1 || dwords == 2 && aligned && first != Reg::M0,
    }
}

fn bus_limit(inst: &MachineInst, target: &Target) -> usize {
    if inst.opcode.info().is(Traits::ONE_SCALAR) { 1 } else { target.processor.constant_bus_limit.into() }
}

fn scalar_sources<'a>(parts: impl Iterator<Item = &'a MachineInst>, target: &Target) -> usize {
    let mut registers: SmallVec<[Reg; 4]> = SmallVec::new();
    let mut has_literal = false;
    for part in parts {
        let info = part.opcode.info();
        registers.extend(info.reads.contains(Implicit::VCC).then_some(Reg::VCC_LO));
        for (operand, described) in part.uses.iter().zip(info.uses) {
            match *operand {
                Operand::Reg(RegRange { first: Reg::M0, .. }) if part.opcode == Opcode::VWritelaneB32 => {}
                Operand::Reg(RegRange { first, .. }) if first.is_scalar() && first != Reg::NULL => {
                    registers.push(first)
                }
                Operand::Const(value) | Operand::Literal(value) if info.format != Format::Vintrp => {
                    has_literal |= described.role == Role::Literal || !target.is_inline_constant(value, described.ty);
                }
                _ => {}
            }
        }
    }
    registers.sort_unstable();
    registers.dedup();
    registers.len() + usize::from(has_literal)
}

fn banks_conflict(x: &MachineInst, y: &MachineInst, target: &Target) -> bool {
    // The ports in order: the multiplicands, then the addend.
    let ports = |inst: &MachineInst| {
        let vgpr = |index: usize| inst.uses.get(index)?.reg().map(|range| range.first).filter(|reg| reg.is_vgpr());
        [0, 1, 2].map(|index| vgpr(index).map(Reg::number))
    };
    let two_moves = x.opcode == Opcode::VMovB32 && y.opcode == Opcode::VMovB32;
    // On gfx12 one read serves both halves. LLVM makes use of that after release 22.
    let shares_reads = target.has(Features::VOPD_MOV_ANY_BANK);
    let clashes = |((a, b), banks): ((Option<u16>, Option<u16>), u16)| {
        a.zip(b).is_some_and(|(a, b)| a % banks == b % banks && !(a == b && shares_reads))
    };
    !(two_moves && target.has(Features::VOPD_MOV_ANY_BANK))
        && ports(x).into_iter().zip(ports(y)).zip([4, 4, 2]).any(clashes)
}

/// RDNA3 ISA guide 7.2.1 and RDNA4 ISA guide 7.7.2. The simulator reads such a constant as LLVM means it.
fn has_irregular_constant(inst: &MachineInst) -> bool {
    let is_doubtful = |source: &Operand| matches!(*source, Operand::Const(bits) if bits != 0 && bits != -1);
    inst.opcode.info().is(Traits::IRREGULAR_INLINE) && inst.uses[..2].iter().any(is_doubtful)
}

/// Checks the two instructions after one that always goes to the global data share. They are checked where they stand,
/// since the simulator does not run such an instruction.
pub fn check_after_gds(following: &[MachineInst], target: &Target) -> Checked {
    let waits_for_it = |inst: &MachineInst| {
        inst.opcode == Opcode::SWaitcnt && target.processor.waits.decode(inst.modifiers.simm16()).lgkm == 0
    };
    let rule = match following {
        [wait, next] if waits_for_it(wait) && next.opcode == Opcode::SEndpgm => {
            "s_endpgm directly follows the wait for a GDS operation"
        }
        [wait, ..] if waits_for_it(wait) => return Ok(()),
        _ => "s_waitcnt lgkmcnt(0) must directly follow an ordered count or a global wave sync",
    };
    Err(Cause::Hazard(rule).into())
}

pub fn errata(inst: &Inst, target: &Target) -> Findings {
    let (info, modifiers) = (inst.info, inst.main.modifiers);
    let mut findings = Findings::default();
    findings.fault_if(
        target.has(Features::BRANCH_OFFSET_3F_BUG) && info.has(Effects::BRANCH) && inst.simm16() == 0x3f,
        "a branch over exactly 0x3f dwords goes astray",
    );
    if target.has(Features::MAD_64_OVERLAP_BUG) && matches!(inst.opcode, Opcode::VMadU64U32 | Opcode::VMadI64I32) {
        let rule = "the result of a 64-bit multiply-add overlaps a source";
        // LLVM lets it overlap the high word of the addend where that is undefined.
        let low_words: RegSet = inst.main.uses.iter().filter_map(|source| Some(source.reg()?.first)).collect();
        findings.fault_if(inst.writes.vectors().meets(low_words), rule);
        findings.warn_if(inst.writes.vectors().meets(inst.reads), rule);
    }
    findings.fault_if(
        target.has(Features::NEGATIVE_UNALIGNED_SCRATCH_OFFSET_BUG)
            && info.format == Format::Scratch
            && inst.main.operand(Role::Address) != Operand::Off
            && modifiers.offset < 0
            && modifiers.offset % 4 != 0,
        "a negative scratch offset must be a multiple of 4",
    );
    findings.fault_if(
        info.format == Format::Image && inst.main.uses.len() + 1 - info.uses.len() > target.processor.nsa_limit.into(),
        "an image access has more separate addresses than the processor takes",
    );
    findings.fault_if(
        target.has(Features::NSA_CLAUSE_BUG) && inst.opcode == Opcode::SInstPrefetch,
        "s_inst_prefetch can hang this processor",
    );
    findings.warn_if(
        target.has(Features::FP_ATOMIC_TO_DENORM_MODE_HAZARD)
            && info.has(Effects::STORE)
            && modifiers.cache.contains(CachePolicy::DLC),
        "dlc on a store or atomic can hang this processor",
    );
    findings.warn_if(
        target.has(Features::CVT_FP8_VOP1_BUG)
            && info.is(Traits::SOURCE_SELECT_ONLY)
            && inst.main.defs[0].reg().is_some_and(|it| it.dwords == 1)
            && !matches!(modifiers.control, Control::Sdwa(_)),
        "the plain form of a conversion from an 8-bit float is unreliable",
    );
    // RDNA4 ISA guide 7.10.
    findings.warn_if(
        info.has(Effects::TRANSCENDENTAL) && inst.named_writes.meets(RegSet::VCC),
        "a scalar transcendental writes VCC",
    );
    findings.warn_if(
        has_irregular_constant(&inst.main)
            || inst.second.as_ref().is_some_and(|(second, _)| has_irregular_constant(second)),
        "a packed source is an inline constant that this instruction may copy to the high half",
    );
    if target.wave == WaveSize::Wave64 && target.has(Features::SIMD32) && inst.is_valu() {
        // The wave's halves run one after the other, and the second would read what the first wrote.
        let (defs, uses) = (inst.main.defs.iter().zip(info.defs), inst.main.uses.iter().zip(info.uses));
        let results: RegSet = defs.filter(|(_, def)| def.ty == ValueType::LaneMask).map(|(&reg, _)| reg).collect();
        let sources: RegSet =
            uses.filter(|(_, source)| source.ty != ValueType::LaneMask).map(|(&reg, _)| reg).collect();
        findings.warn_if(results.meets(sources), "in wave64 a mask result overlaps a scalar source");
    }
    findings
}
