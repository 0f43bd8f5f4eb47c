//! Reading and writing one of a list of parts, at an index that is not constant.
//!
//! A uniform index into a long list of VGPRs goes through M0, and costs one move for each dword. Any other takes a select
//! for each part.

use gcnc_mir::Pseudo;
use gcnc_target::{IndexMode, Opcode};

use super::Translator;
use crate::graph::{Input, IntCond, IntOp, Machine, Node, Nodes, Output, Ty};

/// Up to here, comparing with each index is no more work than testing its bits, or than relative addressing.
const LONGEST_COMPARE_CHAIN: usize = 4;
const MAX_RELATIVE_DWORDS: usize = 32;

impl Translator<'_> {
    /// The part at `index`, or any if there is none.
    pub(super) fn read_part(&mut self, parts: &[Node], index: Node) -> Node {
        if self.suits_relative_addressing(parts, index) {
            let (tuple, offsets) = (self.g.tuple(parts), self.word_offsets(parts, index, IndexMode::Source));
            let read = |offset: Node| {
                let machine = Machine::new(Pseudo::ReadRelative).output(Output::vector(1));
                self.g.emit(machine.inputs([Input::M0(offset), Input::Vector(tuple)]))
            };
            let words: Nodes = offsets.into_iter().map(read).collect();
            return self.g.tuple(&words);
        }
        if parts.len() > LONGEST_COMPARE_CHAIN {
            return self.pick_by_bits(parts, index);
        }
        parts.iter().zip(0..).skip(1).fold(parts[0], |picked, (&part, position)| {
            let is_chosen = self.g.compare_const(IntCond::Eq, index, position);
            self.g.select(is_chosen, part, picked)
        })
    }

    /// `parts`, with the one at `index` replaced by what `change` makes of it. If there is none, any may be changed.
    pub(super) fn change_part(
        &mut self,
        parts: &[Node],
        index: Node,
        mut change: impl FnMut(&mut Self, Node) -> Node,
    ) -> Nodes {
        if let &[only] = parts {
            return [change(self, only)][..].into();
        }
        if !self.suits_relative_addressing(parts, index) {
            let change_if_chosen = |(&part, position)| {
                let (new, is_chosen) = (change(self, part), self.g.compare_const(IntCond::Eq, index, position));
                self.g.select(is_chosen, new, part)
            };
            return parts.iter().zip(0..).map(change_if_chosen).collect();
        }
        let old = self.read_part(parts, index);
        let (new, mut tuple) = (change(self, old), self.g.tuple(parts));
        for (offset, word) in self.word_offsets(parts, index, IndexMode::Result).into_iter().zip(self.g.words(new)) {
            let machine = Machine::new(Pseudo::WriteRelative).output(Output::vector(self.g.dwords(tuple)));
            tuple = self.g.emit(machine.inputs([Input::M0(offset), Input::Vector(tuple), Input::Vector(word)]));
        }
        let dwords = self.g.dwords(parts[0]);
        (0..parts.len() as u8).map(|position| self.g.part(tuple, position * dwords, dwords)).collect()
    }

    fn suits_relative_addressing(&self, parts: &[Node], index: Node) -> bool {
        let Ty::Words(dwords @ ..=2) = self.g.ty(parts[0]) else { return false };
        // The tuple needs neighbouring registers, and so does a copy of it that is written while it is still needed.
        let room = MAX_RELATIVE_DWORDS.min(usize::from(self.function.budget.vgprs) / 3);
        parts.len() > LONGEST_COMPARE_CHAIN
            && parts.len() * usize::from(dwords) <= room
            && !self.g.is_divergent(index)
            && !parts.iter().all(|&part| self.g.is_scalar(part))
    }

    /// What M0 must be for each dword of the part at `index`. An index out of range is poison, but must not leave the
    /// tuple.
    fn word_offsets(&mut self, parts: &[Node], index: Node, mode: IndexMode) -> Nodes {
        let dwords = self.g.dwords(parts[0]);
        let inside = self.g.int_const(IntOp::MinU, index, parts.len() as u64 - 1);
        let first = self.g.int_const(IntOp::Mul, inside, dwords.into());
        // With the mode in M0 already, `s_set_gpr_idx_on` does not change it.
        let mode = if self.target.supports(Opcode::VMovrelsB32) { 0 } else { mode.in_m0() };
        (0..dwords).map(|word| self.g.add_const(first, mode + i64::from(word))).collect()
    }

    /// Halves the parts by each bit of the index. Depth first, few results are live at once.
    fn pick_by_bits(&mut self, parts: &[Node], index: Node) -> Node {
        if let &[only] = parts {
            return only;
        }
        let half = parts.len().next_power_of_two() / 2;
        let (lower, upper) = (self.pick_by_bits(&parts[..half], index), self.pick_by_bits(&parts[half..], index));
        let tested = self.g.and_const(index, half as u64);
        let is_upper = self.g.compare_const(IntCond::Ne, tested, 0);
        self.g.select(is_upper, upper, lower)
    }
}
