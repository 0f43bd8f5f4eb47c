//! Keeps apart the instructions that the hardware does not interlock.
//!
//! Each family of hazards is a state with a join, followed along every path; a processor's features say which
//! families run. Afterwards no trigger reaches its victim without the cure, across branches, loops and calls.
//!
//! ```text
//! v_readfirstlane_b32 s0, v0       v_readfirstlane_b32 s0, v0
//! s_load_dword s2, s[0:1], 0       s_nop 3
//!                                  s_load_dword s2, s[0:1], 0
//! ```
//!
//! Unless a family says otherwise, a caller cures what is pending before a call and assumes the worst after it, so
//! that a function that calls nothing pays nothing.

mod export_priority;
mod forwarding;
mod neighbours;
mod scalar_overwrites;
mod scalar_reads;
mod step;
mod wait_states;

use gcnc_mir::{Function, Inst, Op, Pseudo};
use gcnc_target::{BitField, Features, Opcode, Target, WaveSize, depctr};

use self::step::Step;
use crate::dataflow::{self, Edits, State};
use crate::insts::control;

pub fn avoid_hazards(function: &mut Function) {
    export_priority::lower_priority_after_exports(function);
    // The cures of the first family are vector instructions, which the later ones must see.
    avoid::<neighbours::Neighbours>(function);
    avoid::<wait_states::WaitStates>(function);
    avoid::<scalar_overwrites::ScalarOverwrites>(function);
    avoid::<forwarding::Forwarding>(function);
    avoid::<scalar_reads::ScalarReads>(function);
}

/// The triggers that one family of hazards has seen and that nothing has cured yet.
trait Hazards: Clone + Default + PartialEq {
    /// If not, its steps leave them out.
    const LOOKS_AT_VGPRS: bool = true;

    /// Whether the processor has the family, and the function anything that it could harm.
    fn concern(function: &Function) -> bool;

    fn at_entry(_function: &Function) -> Self {
        Self::default()
    }

    fn join(&mut self, other: &Self);

    /// Cures whatever `step` would be the victim of.
    fn protect(&mut self, step: &Step, cures: &mut Cures);

    /// Records what `step` triggers and what it cures.
    fn advance(&mut self, step: &Step);
}

/// What goes before one instruction.
struct Cures<'a> {
    edits: &'a mut Edits,
    dependency_wait: u16,
    replacement: Option<Inst>,
}

impl Cures<'_> {
    fn insert(&mut self, inst: Inst) {
        self.edits.insert(inst);
    }

    /// Waits for one field of `s_waitcnt_depctr`.
    fn wait_on(&mut self, field: BitField) {
        self.dependency_wait = field.set(self.dependency_wait, 0);
    }
}

fn avoid<H: Hazards>(function: &mut Function) {
    if H::concern(function) {
        dataflow::solve(function, Following(H::at_entry(function)));
    }
}

fn has_in_wave64(target: &Target, hazard: Features) -> bool {
    target.has(hazard) && target.wave == WaveSize::Wave64
}

#[derive(Clone)]
struct Following<H>(H);

impl<H: Hazards> State for Following<H> {
    fn join(&mut self, other: &Self) -> bool {
        let before = self.0.clone();
        self.0.join(&other.0);
        self.0 != before
    }

    fn step(&mut self, function: &Function, issue: &[Inst], edits: &mut Edits) {
        let mut cures = Cures { edits, dependency_wait: depctr::NO_WAIT, replacement: None };
        match issue[0].op {
            Op::Machine(opcode) => {
                let step = Step::new(function, opcode, issue, H::LOOKS_AT_VGPRS);
                self.0.protect(&step, &mut cures);
                self.0.advance(&step);
            }
            // Nothing can go inside the text, so hazards between its own lines are its author's concern.
            Op::Pseudo(Pseudo::InlineAsm(id)) => {
                let steps = Step::of_inline_asm(function, id, issue);
                steps.iter().for_each(|step| self.0.protect(step, &mut cures));
                steps.iter().for_each(|step| self.0.advance(step));
            }
            Op::Pseudo(_) => {}
        }
        if cures.dependency_wait != depctr::NO_WAIT {
            cures.edits.insert(control(Opcode::SWaitcntDepctr, cures.dependency_wait));
        }
        if let Some(replacement) = cures.replacement {
            edits.insert(replacement);
            edits.remove();
        }
    }
}
