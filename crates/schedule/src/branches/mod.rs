//! The blocks of allocated code: their exits, which of them exist, and their order.
//!
//! A block ends with at most one conditional branch and then at most one jump. The passes here spell out every jump,
//! so that blocks can move freely, and at their end drop those that the layout makes needless.

mod place;
mod simplify;
mod skips;

use gcnc_mir::{Block, BlockData, Function, Inst, Operand};
use gcnc_target::Opcode;

use crate::insts::jump;

pub use place::place_blocks;
pub use simplify::simplify_branches;

/// Where a block goes when every jump is spelt out.
#[derive(Clone, Copy)]
struct Exits {
    /// The conditional branch and its target.
    taken: Option<(Opcode, Block)>,
    otherwise: Option<Block>,
}

impl Exits {
    fn of(block: &BlockData) -> Self {
        let mut branches =
            block.insts.iter().rev().map_while(|inst| inst.opcode().zip(inst.branch_target())).peekable();
        let otherwise = branches.next_if(|(opcode, _)| *opcode == Opcode::SBranch).map(|(_, target)| target);
        Self { taken: branches.next(), otherwise }
    }
}

/// Ends every block that falls into a successor with a jump to it.
pub fn spell_out_jumps(function: &mut Function) {
    for pair in function.layout.windows(2) {
        let block = &mut function.blocks[pair[0]];
        if block.falls_through() && block.successors.contains(&pair[1]) {
            block.insts.push(jump(pair[1]));
        }
    }
}

/// Takes each block's successors from its branches, all of which must be spelt out.
pub fn recompute_successors(function: &mut Function) {
    for &block in &function.layout {
        let block = &mut function.blocks[block];
        let exits = Exits::of(block);
        block.successors = exits.taken.map(|(_, target)| target).into_iter().chain(exits.otherwise).collect();
        block.successors.dedup();
    }
}

/// Drops the jumps to the next block, reversing a condition where that makes one.
pub fn use_fall_through(function: &mut Function) {
    for pair in function.layout.windows(2) {
        let (block, next) = (&mut function.blocks[pair[0]], pair[1]);
        let Exits { taken, otherwise: Some(otherwise) } = Exits::of(block) else { continue };
        if otherwise == next {
            block.insts.pop();
        } else if let Some(reversed) = taken.filter(|(_, target)| *target == next).and_then(|(test, _)| reverse(test)) {
            block.insts.pop();
            if let Some(branch) = block.insts.last_mut() {
                branch.op = reversed.into();
                retarget(branch, |_| otherwise);
            }
        }
    }
}

fn reverse(test: Opcode) -> Option<Opcode> {
    use Opcode::*;
    let pairs = [(SCbranchScc0, SCbranchScc1), (SCbranchVccz, SCbranchVccnz), (SCbranchExecz, SCbranchExecnz)];
    pairs.iter().flat_map(|&(a, b)| [(a, b), (b, a)]).find(|(from, _)| *from == test).map(|(_, to)| to)
}

pub fn retarget(branch: &mut Inst, mut new_target: impl FnMut(Block) -> Block) {
    for operand in &mut branch.operands {
        if let Operand::Block(target) = operand {
            *target = new_target(*target);
        }
    }
}
