//! Which scalar registers may still be read, on the wave's path.

use cranelift_entity::SecondaryMap;
use gcnc_mir::{Block, Convention, Function, Inst, Pseudo};
use gcnc_target::{Effects, Opcode};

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

/// Knows nothing of a function that is one block, after which nothing is live.
#[derive(Default)]
pub struct Liveness {
    summaries: SecondaryMap<Block, Transfer>,
    live_outs: SecondaryMap<Block, Scalars>,
}

impl Liveness {
    pub fn of(function: &Function) -> Self {
        let mut liveness = Self::default();
        if function.layout.len() == 1 {
            return liveness;
        }
        liveness.summaries.resize(function.blocks.len());
        liveness.live_outs.resize(function.blocks.len());
        for block in function.walk() {
            let summary = &mut liveness.summaries[block];
            for transfer in function.blocks[block].insts.iter().map(|inst| Transfer::of(function, inst)) {
                summary.reads |= transfer.reads - summary.writes;
                summary.writes |= transfer.writes;
            }
        }
        let cfg = function.cfg();
        // A block returns to the list only when its set grows, which it can do only as often as there are registers.
        let mut stale = cfg.reverse_post_order().to_vec();
        while let Some(block) = stale.pop() {
            let live_in = liveness.live_in(block);
            for &predecessor in cfg.predecessors(block) {
                if !(live_in - liveness.live_outs[predecessor]).is_empty() {
                    liveness.live_outs[predecessor] |= live_in;
                    stale.push(predecessor);
                }
            }
        }
        liveness
    }

    pub fn live_in(&self, block: Block) -> Scalars {
        self.summaries[block].live_before(self.live_outs[block])
    }

    pub fn live_out(&self, block: Block) -> Scalars {
        self.live_outs[block]
    }

    /// Anywhere in the function.
    pub fn written(&self) -> Scalars {
        self.summaries.values().fold(Scalars::NONE, |written, summary| written | summary.writes)
    }
}
