//! Visits the blocks of a function in the order of the layout, and has later ones fetched into the cache meanwhile.
//!
//! Each block's instructions lie in memory of their own, so the processor cannot foresee a walk. In a function that has
//! outgrown the cache, every pass would wait at the start of every block.

use std::slice;

use prefetch_index::prefetch_index;

use crate::{Block, Function, Inst};

/// A function with fewer blocks stays in the cache, or has blocks so long that their starts do not matter.
const MANY_BLOCKS: usize = 512;
/// How many blocks before its turn a block is asked for.
const LEAD: usize = 3;
/// The same, in a walk that spends little time on each.
const SKIMMING_LEAD: usize = 16;
/// The processor follows a longer block by itself.
const MOST_FETCHED_INSTS: usize = 32;

impl Function {
    pub fn walk(&self) -> impl Iterator<Item = Block> {
        (0..self.layout.len()).map(|position| self.step_forward(position))
    }

    /// For a walk that reads only how each block starts or ends.
    pub fn skim(&self) -> impl Iterator<Item = Block> {
        self.layout.iter().enumerate().map(|(position, &block)| {
            let insts = self.worth_fetching(self.layout.get(position + SKIMMING_LEAD));
            insts.first().into_iter().chain(insts.last()).for_each(prefetch);
            block
        })
    }

    /// `edit` must leave the layout alone.
    pub fn edit_blocks(&mut self, mut edit: impl FnMut(&mut Self, Block)) {
        for position in 0..self.layout.len() {
            edit(self, self.step_forward(position));
        }
    }

    /// `edit` must leave the layout alone.
    pub fn edit_blocks_backward(&mut self, mut edit: impl FnMut(&mut Self, Block)) {
        for position in (0..self.layout.len()).rev() {
            self.prefetch_block(self.layout[..=position].iter().nth_back(LEAD));
            edit(self, self.layout[position]);
        }
    }

    /// Empties the layout. `place` gets each block that it held, with the one after it, and appends what is to stay.
    pub fn rebuild_layout(&mut self, mut place: impl FnMut(&mut Self, Block, Option<Block>)) {
        let old = std::mem::take(&mut self.layout);
        for (position, &block) in old.iter().enumerate() {
            self.look_ahead(&old[position..]);
            place(self, block, old.get(position + 1).copied());
        }
    }

    /// For any other walk to call at each block. `remaining` starts with that block.
    #[inline]
    pub fn look_ahead(&self, remaining: &[Block]) {
        self.prefetch_block(remaining.get(LEAD));
    }

    #[inline]
    fn step_forward(&self, position: usize) -> Block {
        self.look_ahead(&self.layout[position..]);
        self.layout[position]
    }

    fn prefetch_block(&self, block: Option<&Block>) {
        self.worth_fetching(block).iter().take(MOST_FETCHED_INSTS).for_each(prefetch);
    }

    fn worth_fetching(&self, block: Option<&Block>) -> &[Inst] {
        block.filter(|_| self.blocks.len() >= MANY_BLOCKS).map_or(&[], |&block| &self.blocks[block].insts)
    }
}

/// An instruction spans two cache lines.
fn prefetch(inst: &Inst) {
    prefetch_index(slice::from_ref(&inst.op), 0);
    prefetch_index(slice::from_ref(&inst.operands), 0);
}

#[cfg(test)]
mod tests {
    use gcnc_target::Target;

    use super::*;
    use crate::{Convention, Pseudo, RegisterBudget};

    #[test]
    fn every_walk_follows_the_layout_to_its_end() {
        for count in [1, LEAD, MANY_BLOCKS + 1] {
            let target = Target::parse("amdgcn--", "gfx1010", "").unwrap();
            let budget = RegisterBudget { sgprs: 106, vgprs: 256, useful_waves: 20 };
            let mut function = Function::new(target, Convention::Kernel, budget);
            let layout: Vec<Block> = (0..count).map(|_| function.new_block()).collect();
            function.blocks[layout[count / 2]].insts.push(Inst::new(Pseudo::ImplicitDef, []));
            function.layout = layout.iter().rev().copied().collect();
            let layout = function.layout.clone();

            assert!(function.walk().eq(layout.clone()) && function.skim().eq(layout.clone()));
            let mut visited = Vec::new();
            function.edit_blocks(|_, block| visited.push(block));
            assert_eq!(visited, layout);
            function.edit_blocks_backward(|_, block| assert_eq!(visited.pop(), Some(block)));
            assert_eq!(visited, []);
            function.rebuild_layout(|function, _, next| function.layout.extend(next));
            assert_eq!(function.layout, layout[1..]);
        }
    }
}
