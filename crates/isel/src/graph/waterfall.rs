//! Loops that give an instruction a divergent value where it takes only SGPRs.
//!
//! ```text
//! header:  s = readfirstlane v;  if v == s
//! body:        result = instruction s
//! latch:   the lanes that ran it leave; repeat with the others
//! ```

use gcnc_mir::{Block, Pseudo};

use super::{Effect, Graph, Input, IntCond, Machine, Node, Output, PhiId, Terminator};

/// A loop that [`Graph::begin_waterfall`] opened.
#[must_use]
pub(crate) struct Waterfall {
    before: Block,
    header: Block,
    latch: Block,
    matches: Node,
    saved: Node,
    left: (Node, PhiId),
}

impl Graph {
    /// Replaces each divergent operand by one that is uniform until [`Graph::end_waterfall`]. If there is none, no loop
    /// is made.
    pub fn begin_waterfall(&mut self, operands: &mut [Node]) -> Option<Waterfall> {
        if !operands.iter().any(|&operand| self.is_divergent(operand)) {
            return None;
        }
        let (before, header, body, latch) = (self.current, self.new_block(), self.new_block(), self.new_block());
        self.terminate(Terminator::Jump(header));
        self.start_block(header, Some(before), Some(before));
        let left = self.phi(self.wave_ty(), false);
        let mut matches = self.boolean(true);
        for operand in operands.iter_mut() {
            if self.is_divergent(*operand) {
                let first = self.first_lane(*operand);
                let equal = self.compare(IntCond::Eq, *operand, first);
                matches = self.and(matches, equal);
                *operand = first;
            }
        }
        let saved = self.saved_mask();
        self.terminate(Terminator::If { condition: matches, saved, then: body, join: latch });
        self.start_block(body, Some(header), Some(before));
        Some(Waterfall { before, header, latch, matches, saved, left })
    }

    /// Closes the loop, and replaces each of `results`, none a mask, by what each lane got from its own turn.
    pub fn end_waterfall(&mut self, waterfall: Option<Waterfall>, results: &mut [Node]) {
        let Some(Waterfall { before, header, latch, matches, saved, left: (left, left_phi) }) = waterfall else {
            return;
        };
        let (body, exit) = (self.current, self.new_block());
        self.terminate(Terminator::Jump(latch));

        self.start_block(latch, Some(header), Some(before));
        for result in results.iter_mut() {
            let (skipped, (joined, phi)) = (self.undef(self.ty(*result)), self.phi(self.ty(*result), true));
            self.phis[phi].extend([(header, skipped), (body, *result)]);
            *result = joined;
        }
        self.end_divergence(saved);
        let (none, now_left) = (self.constant(self.wave_ty(), 0), self.if_break(matches, left));
        self.phis[left_phi].extend([(before, none), (latch, now_left)]);
        self.terminate(Terminator::Loop { left: now_left, header, exit });

        self.start_block(exit, Some(latch), self.blocks[before].preheader);
        for result in results {
            let (after, phi) = self.phi(self.ty(*result), true);
            self.phis[phi].push((latch, *result));
            *result = after;
        }
        self.end_divergence(now_left);
    }

    /// Adds the active lanes of `condition` to those that have `left` a loop.
    pub fn if_break(&mut self, condition: Node, left: Node) -> Node {
        let output = Output::scalar(self.target.wave.dwords());
        self.emit(Machine::new(Pseudo::IfBreak).output(output).input(condition).input(Input::Scalar(left)))
    }

    /// Brings the lanes of `saved` back.
    pub fn end_divergence(&mut self, saved: Node) {
        self.emit(Machine::new(Pseudo::EndCf).input(Input::Scalar(saved)).effect(Effect::Any));
    }
}
