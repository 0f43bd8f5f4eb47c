//! A branch that the whole wave takes one way, between a general sequence and a cheaper one.

use gcnc_mir::Block;

use super::{Graph, IntCond, Node, Terminator};

impl Graph {
    /// The results of `general` if `needs_general` holds in any active lane, and otherwise those of `special`.
    pub fn branch_on_any<const N: usize>(
        &mut self,
        needs_general: Node,
        general: impl FnOnce(&mut Self) -> [Node; N],
        special: impl FnOnce(&mut Self) -> [Node; N],
    ) -> [Node; N] {
        let mut condition = needs_general;
        if self.is_divergent(condition) {
            let lanes = self.ballot(condition);
            condition = self.compare_const(IntCond::Ne, lanes, 0);
        }
        let (before, [taken, otherwise, join]) = (self.current, [(); 3].map(|()| self.new_block()));
        let preheader = self.blocks[before].preheader;
        self.terminate(Terminator::Branch { condition, taken, otherwise });
        let end_side = |graph: &mut Self, results: [Node; N]| -> (Block, [Node; N]) {
            graph.terminate(Terminator::Jump(join));
            (graph.current, results)
        };
        self.start_block(taken, Some(before), preheader);
        let results = general(self);
        let first = end_side(self, results);
        self.start_block(otherwise, Some(before), preheader);
        let results = special(self);
        let second = end_side(self, results);

        self.start_block(join, Some(before), preheader);
        std::array::from_fn(|index| {
            let inputs = [first, second].map(|(block, results)| (block, results[index]));
            let (id, divergent) =
                (self.phis.push(inputs.into()), inputs.iter().any(|&(_, input)| self.is_divergent(input)));
            self.place_phi(id, self.ty(inputs[0].1), divergent, true)
        })
    }

    /// What `build` gave for these operands where that is still in scope, or else what it gives now.
    pub fn once_for(&mut self, operands: [Node; 2], build: impl FnOnce(&mut Self) -> [Node; 2]) -> [Node; 2] {
        if let Some(&(block, results)) = self.branching_results.get(&operands)
            && self.blocks[block].in_scope
        {
            return results;
        }
        let results = build(self);
        self.branching_results.insert(operands, (self.current, results));
        results
    }
}
