//! How the blocks of allocated code end.
//!
//! A block ends with at most one conditional branch and then at most one jump. A pass that moves blocks spells out
//! every jump first, and at its end drops those that the layout makes needless.

use gcnc_target::Opcode;

use crate::allocated::insts::jump;
use crate::{Block, BlockData, Function, Inst, Operand};

/// Where a block goes when every jump is spelt out.
#[derive(Clone, Copy)]
pub struct Exits {
    /// The conditional branch and its target.
    pub taken: Option<(Opcode, Block)>,
    pub otherwise: Option<Block>,
}

impl Exits {
    pub fn of(block: &BlockData) -> Self {
        let mut branches =
            block.insts.iter().rev().map_while(|inst| inst.opcode().zip(inst.branch_target())).peekable();
        let otherwise = branches.next_if(|(opcode, _)| *opcode == Opcode::SBranch).map(|(_, target)| target);
        Self { taken: branches.next(), otherwise }
    }
}

/// Each block of `layout`, with the one after it.
pub fn with_next(layout: &[Block]) -> impl Iterator<Item = (Block, Option<Block>)> {
    layout.iter().zip(1..).map(|(&block, next)| (block, layout.get(next).copied()))
}

/// Ends `block` with a jump to `next`, if it falls into that successor.
pub fn spell_out_jump(block: &mut BlockData, next: Option<Block>) {
    if let Some(next) = next.filter(|next| block.successors.contains(next) && block.falls_through()) {
        block.insts.push(jump(next));
    }
}

/// Takes the successors of `block` from its branches, all of which must be spelt out.
pub fn recompute_successors(block: &mut BlockData) {
    let exits = Exits::of(block);
    block.successors = exits.taken.map(|(_, target)| target).into_iter().chain(exits.otherwise).collect();
    block.successors.dedup();
}

/// Drops a jump from `block` to `next`, reversing a condition where that makes one.
pub fn use_fall_through(block: &mut BlockData, next: Option<Block>) {
    let (Exits { taken, otherwise: Some(otherwise) }, Some(next)) = (Exits::of(block), next) else { return };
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

/// Finishes a block whose branches have changed, and are all spelt out.
pub fn settle_exits(block: &mut BlockData, next: Option<Block>) {
    recompute_successors(block);
    use_fall_through(block, next);
}

/// Starts a new block at each of `cuts`, which ascend. Each piece before one ends with `closing` and a jump to it.
pub fn split_block(function: &mut Function, block: Block, cuts: &[usize], closing: Option<&Inst>) -> Vec<Block> {
    let pieces: Vec<Block> = cuts.iter().map(|_| function.new_block()).collect();
    for (&cut, &piece) in cuts.iter().zip(&pieces).rev() {
        function.blocks[piece].insts = function.blocks[block].insts.split_off(cut);
        function.blocks[block].insts.extend(closing.cloned().into_iter().chain([jump(piece)]));
    }
    pieces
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
