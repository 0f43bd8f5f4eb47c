//! Removes the branches and blocks that do no work.
//!
//! Afterwards every block is reachable, no branch leads to a mere jump, and no block is the only successor of its only
//! predecessor. Blocks keep their order.
//!
//! ```text
//!     s_cbranch_scc0 a             s_cbranch_scc1 c
//!     s_branch b               a:  ...
//! a:  ...
//! b:  s_branch c
//! ```

use cranelift_entity::SecondaryMap;
use gcnc_mir::{Block, Function, Pseudo};
use gcnc_target::Opcode;

use super::skips::drop_short_skips;
use super::{Exits, recompute_successors, retarget, spell_out_jumps, use_fall_through};
use crate::dataflow::control_flow;

pub fn simplify_branches(function: &mut Function) {
    if function.layout.len() == 1 {
        return;
    }
    spell_out_jumps(function);
    thread_jumps(function);
    drop_short_skips(function);
    drop_idle_conditions(function);
    recompute_successors(function);
    merge_blocks(function);
    use_fall_through(function);
}

/// Sends each branch to the end of the chain of jumps that it enters.
fn thread_jumps(function: &mut Function) {
    let mut ends: SecondaryMap<Block, Option<Block>> = SecondaryMap::with_capacity(function.blocks.len());
    let mut chain = Vec::new();
    for &start in &function.layout {
        let mut block = start;
        // A block is its own end while its chain is followed, which stops a cycle of jumps.
        while ends[block].is_none() {
            ends[block] = Some(block);
            chain.push(block);
            if let [only] = &function.blocks[block].insts[..]
                && let (Some(Opcode::SBranch), Some(next)) = (only.opcode(), only.branch_target())
            {
                block = next;
            }
        }
        let end = ends[block];
        chain.drain(..).for_each(|link| ends[link] = end);
    }
    for &block in &function.layout {
        let block = &mut function.blocks[block];
        let first = block.first_terminator();
        block.insts[first..].iter_mut().for_each(|inst| retarget(inst, |target| ends[target].unwrap_or(target)));
    }
}

/// Removes the conditional branches that go where the block goes anyway.
fn drop_idle_conditions(function: &mut Function) {
    for &block in &function.layout {
        let block = &mut function.blocks[block];
        if let Exits { taken: Some((_, taken)), otherwise: Some(otherwise) } = Exits::of(block)
            && taken == otherwise
        {
            block.insts.remove(block.insts.len() - 2);
        }
    }
}

/// Drops the unreachable blocks, and appends to each block those that only it can reach, and only by a jump.
fn merge_blocks(function: &mut Function) {
    let cfg = control_flow(function);
    let mut is_gone: SecondaryMap<Block, bool> = SecondaryMap::with_capacity(function.blocks.len());
    let last = function.layout.last().copied();
    for &block in cfg.reverse_post_order() {
        while !is_gone[block]
            && let Exits { taken: None, otherwise: Some(next) } = Exits::of(&function.blocks[block])
            && cfg.predecessors(next).iter().filter(|&&from| cfg.is_reachable(from)).nth(1).is_none()
            && next != block
            && !(Some(next) == last && ends_in_epilogue(function, next))
        {
            let absorbed = std::mem::take(&mut function.blocks[next]);
            let block = &mut function.blocks[block];
            block.insts.pop();
            block.insts.extend(absorbed.insts);
            block.successors = absorbed.successors;
            is_gone[next] = true;
        }
    }
    function.layout.retain(|&block| cfg.is_reachable(block) && !is_gone[block]);
}

/// Such a block runs off the end of the code, so it stays last.
pub(super) fn ends_in_epilogue(function: &Function, block: Block) -> bool {
    function.blocks[block].insts.last().is_some_and(|inst| inst.is(Pseudo::ReturnToEpilogue))
}
