//! The hazards that came with gfx11.

use std::collections::VecDeque;

use gcnc_target::{Control, Effects, Features, Opcode, Role, Target, Unit, WaveSize, depctr};

use super::drains;
use crate::findings::Findings;
use crate::inst::Inst;
use crate::registers::Half;
use crate::regset::RegSet;
use crate::waits::Pending;

/// The most that the wait field of an LDS parameter load can count.
const VALU_HISTORY: usize = 15;
const MSG_DEALLOC_VGPRS: u16 = 3;

#[derive(Default)]
pub struct State {
    /// The VALU instructions that may still be in the pipeline, newest first.
    valus: VecDeque<Valu>,
    /// Whether the SALU has written EXEC since the last of them.
    exec_written: bool,
    /// SGPRs that the VALU has read as a mask, and those of them that have since been rewritten, by which unit.
    masks: RegSet,
    masks_from_salu: RegSet,
    masks_from_valu: RegSet,
    /// VGPRs that VMEM and DS instructions may not have read yet.
    vmem_operands: RegSet,
    matrix_result: RegSet,
    after_nop: bool,
}

struct Valu {
    reads: RegSet,
    writes: RegSet,
    half: Option<Half>,
    transcendental: bool,
    follows_exec_write: bool,
}

impl Valu {
    /// Whether `inst` reads its result from one of `registers`.
    #[inline]
    fn feeds(&self, inst: &Inst, registers: RegSet) -> bool {
        self.writes.meets(registers) && self.half.is_none_or(|half| inst.reads_of(half).meets(self.writes))
    }
}

impl State {
    #[inline]
    pub fn step(&mut self, inst: &Inst, pending: &Pending, target: &Target, findings: &mut Findings) {
        let wave64 = target.wave == WaveSize::Wave64;
        if inst.is_valu() {
            findings.fault_if(
                target.has(Features::TRANS_USE_HAZARD) && self.reads_fresh_transcendental(inst),
                "the VALU reads a transcendental's result too soon, with no wait on va_vdst",
            );
            findings.fault_if(
                wave64 && target.has(Features::PARTIAL_FORWARDING_HAZARD) && self.forwards_across_exec_write(inst),
                "the VALU reads fresh results from both sides of an EXEC write, with no wait on va_vdst",
            );
            self.matrix_then_matrix(inst, target, findings);
        }
        if wave64 && target.has(Features::MASK_WRITE_HAZARD) {
            self.rewritten_mask(inst, findings);
        }
        self.parameter_load(inst, target, findings);
        if inst.opcode == Opcode::SSendmsg && inst.simm16() == MSG_DEALLOC_VGPRS {
            findings.fault_if(!self.after_nop, "the message that frees VGPRs needs s_nop before it");
            findings.fault_if(pending.has_scratch_store(), "VGPRs are freed while a scratch store is pending");
        }
        self.after_nop = inst.opcode == Opcode::SNop;
        self.record(inst);
    }

    fn record(&mut self, inst: &Inst) {
        if inst.is_valu() {
            self.valus.truncate(VALU_HISTORY - 1);
            self.valus.push_front(Valu {
                reads: inst.reads,
                writes: inst.writes.vectors(),
                half: inst.written_half(),
                transcendental: inst.info.has(Effects::TRANSCENDENTAL),
                follows_exec_write: std::mem::take(&mut self.exec_written),
            });
        } else if inst.is_vmem_or_ds() || inst.unit == Unit::Export || drains(inst, depctr::VA_VDST) {
            self.valus.clear();
        } else {
            self.exec_written |= inst.writes.meets(RegSet::EXEC);
        }
    }

    fn reads_fresh_transcendental(&self, inst: &Inst) -> bool {
        self.valus.iter().take(6).filter(|valu| valu.transcendental).take(2).any(|valu| valu.feeds(inst, inst.reads))
    }

    fn forwards_across_exec_write(&self, inst: &Inst) -> bool {
        let Some(later) = self.valus.iter().take(5).position(|valu| valu.feeds(inst, inst.reads)) else { return false };
        let mut unseen = inst.reads;
        let mut crossed = false;
        self.valus.iter().skip(later).take(4).any(|valu| {
            let is_earlier = crossed && valu.feeds(inst, unseen);
            unseen -= valu.writes;
            crossed |= valu.follows_exec_write;
            is_earlier
        })
    }

    fn matrix_then_matrix(&mut self, inst: &Inst, target: &Target, findings: &mut Findings) {
        let previous = std::mem::take(&mut self.matrix_result);
        if inst.info.has(Effects::MATRIX) && target.has(Features::WMMA_HAZARD) {
            let is_sparse = inst.info.use_index(Role::Old).is_some();
            let factors: RegSet = inst.main.uses[..if is_sparse { 3 } else { 2 }].iter().copied().collect();
            findings.fault_if(factors.meets(previous), "WMMA multiplies the result of the WMMA just before it");
            self.matrix_result = inst.writes;
        }
    }

    fn rewritten_mask(&mut self, inst: &Inst, findings: &mut Findings) {
        if drains(inst, depctr::SA_SDST) {
            self.masks_from_salu = RegSet::EMPTY;
        }
        if drains(inst, depctr::VA_VCC) {
            self.masks_from_valu -= RegSet::VCC;
        }
        if drains(inst, depctr::VA_SDST) {
            self.masks_from_valu = self.masks_from_valu & RegSet::VCC;
        }
        if !inst.is_valu() && !inst.is_salu() {
            self.masks -= inst.writes;
            return;
        }
        let rewritten = self.masks_from_salu | self.masks_from_valu;
        findings
            .fault_if(inst.reads.meets(rewritten), "an SGPR that was a lane mask is rewritten and read with no wait");
        let written = inst.writes & self.masks;
        *if inst.is_valu() { &mut self.masks_from_valu } else { &mut self.masks_from_salu } |= written;
        self.masks = (self.masks - written) | (inst.mask_reads - RegSet::EXEC - RegSet::M0);
        if inst.is_call_or_return() {
            self.masks = RegSet::EMPTY;
        }
    }

    fn parameter_load(&mut self, inst: &Inst, target: &Target, findings: &mut Findings) {
        if let Control::LdsDirect { wait_vdst, skips_vsrc, .. } = inst.main.modifiers.control {
            if let Some(between) = self.valus.iter().position(|valu| (valu.reads | valu.writes).meets(inst.writes)) {
                // A transcendental runs beside the other instructions, so counting them proves nothing.
                let allowed =
                    if self.valus.iter().take(between + 1).any(|valu| valu.transcendental) { 0 } else { between };
                findings.fault_if(
                    usize::from(wait_vdst) > allowed,
                    "an LDS parameter load overwrites a VGPR that the VALU still uses",
                );
            }
            if wait_vdst == 0 {
                self.valus.clear();
            }
            if target.has(Features::LDS_DIRECT_WAITS_VSRC) && !skips_vsrc {
                self.vmem_operands = RegSet::EMPTY;
            }
            let rule = "an LDS parameter load overwrites a VGPR that VMEM or DS still uses";
            findings.fault_if(inst.writes.meets(self.vmem_operands), rule);
        } else if inst.is_vmem_or_ds() {
            self.vmem_operands |= inst.reads | inst.writes;
        } else if matches!(inst.unit, Unit::Valu | Unit::Export)
            || inst.opcode == Opcode::SWaitcnt && inst.simm16() == 0
            || drains(inst, depctr::VM_VSRC)
        {
            self.vmem_operands = RegSet::EMPTY;
        }
    }
}
