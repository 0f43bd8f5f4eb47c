//! Which scalar registers may still be read, on the wave's path.

use cranelift_entity::SecondaryMap;
use gcnc_mir::{Block, Convention, Function, Inst, Pseudo};
use gcnc_target::{Effects, Opcode};

use crate::dataflow::control_flow;
use crate::regset::{ScalarAccess, Scalars};

/// What an instruction may read, and what it surely overwrites.
#[derive(Clone, Copy, Default)]
pub struct Transfer {
    pub reads: Scalars,
    pub writes: Scalars,
}

impl Transfer {
    #[inline]
    pub fn of(function: &Function, inst: &Inst) -> Self {
        let ScalarAccess { reads, writes } = ScalarAccess::of(function, inst);
        match inst.opcode() {
            Some(Opcode::SSetpcB64) => Self { reads: reads | Scalars::preserved_by(function.convention), writes },
            Some(Opcode::SMovrelsB32 | Opcode::SMovrelsB64) => Self { reads: reads | Scalars::GENERAL, writes },
            Some(Opcode::SMovreldB32 | Opcode::SMovreldB64) => Self { reads: reads | writes, writes },
            // A callee inherits the lanes and the stack.
            Some(_) if inst.has(Effects::CALL) => {
                Self { reads: reads | Scalars::preserved_by(Convention::Kernel), writes }
            }
            Some(_) => Self { reads, writes },
            None if inst.is(Pseudo::ReturnToEpilogue) => Self { reads: reads | Scalars::EXEC, writes },
            // The text of inline assembly may name any register.
            None if inst.has(Effects::LOAD) => Self { reads: Scalars::ALL - Scalars::SCC, writes },
            None => Self { reads, writes },
        }
    }

    pub fn live_before(self, live_after: Scalars) -> Scalars {
        (live_after - self.writes) | self.reads
    }
}

pub fn live_ins(function: &Function) -> SecondaryMap<Block, Scalars> {
    let mut live = live_outs(function);
    for &block in &function.layout {
        let transfers = function.blocks[block].insts.iter().rev().map(|inst| Transfer::of(function, inst));
        live[block] = transfers.fold(live[block], |live, transfer| transfer.live_before(live));
    }
    live
}

pub fn live_outs(function: &Function) -> SecondaryMap<Block, Scalars> {
    let mut live_outs = SecondaryMap::new();
    if function.layout.len() == 1 {
        return live_outs;
    }
    let cfg = control_flow(function);
    let mut summaries: SecondaryMap<Block, Transfer> = SecondaryMap::with_capacity(function.blocks.len());
    for &block in cfg.reverse_post_order() {
        let summary = &mut summaries[block];
        for transfer in function.blocks[block].insts.iter().map(|inst| Transfer::of(function, inst)) {
            summary.reads |= transfer.reads - summary.writes;
            summary.writes |= transfer.writes;
        }
    }
    // A block returns to the list only when its set grows, which it can do only as often as there are registers.
    let mut stale = cfg.reverse_post_order().to_vec();
    while let Some(block) = stale.pop() {
        let live_in = summaries[block].live_before(live_outs[block]);
        for &predecessor in cfg.predecessors(block) {
            if !(live_in - live_outs[predecessor]).is_empty() {
                live_outs[predecessor] |= live_in;
                stale.push(predecessor);
            }
        }
    }
    live_outs
}
