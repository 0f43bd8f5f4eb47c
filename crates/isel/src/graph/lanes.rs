//! Nodes that look across the lanes of a wave.

use gcnc_target::Opcode;

use super::{Graph, Kind, Machine, Node, Nodes, Output, Ty};

impl Graph {
    /// `value` in SGPRs if it is uniform, so that the scalar unit does what follows from it.
    pub fn prefer_scalar(&mut self, value: Node) -> Node {
        if self.is_divergent(value) || self.is_scalar(value) {
            return value;
        }
        self.pure(Kind::ToScalar, self.ty(value), &[value])
    }

    /// The mask `new` in the active lanes, and `old` in the others.
    pub fn merge_lanes(&mut self, old: Node, new: Node) -> Node {
        if old == new || self.is_undef(new) {
            return old;
        }
        if self.is_undef(old) {
            return new;
        }
        let node = self.append(Kind::MergeLanes, Ty::Mask, &[old, new]);
        self.make_divergent(node);
        node
    }

    /// The first active lane's `value`, in SGPRs.
    pub fn first_lane(&mut self, value: Node) -> Node {
        // A PHI that looks scalar may turn out not to be, so emission is what drops a needless read.
        if self.as_const(value).is_some() {
            return value;
        }
        let read = |graph: &mut Self, word: Node| {
            graph.emit(Machine::new(Opcode::VReadfirstlaneB32).output(Output::scalar(1)).input(word))
        };
        let words: Nodes = self.words(value).into_iter().map(|word| read(self, word)).collect();
        self.tuple(&words)
    }

    /// `mask` as a number as wide as the wave, with zeros for inactive lanes.
    pub fn ballot(&mut self, mask: Node) -> Node {
        if self.as_const(mask) == Some(0) {
            return self.constant(self.wave_ty(), 0);
        }
        let node = self.append(Kind::Ballot, self.wave_ty(), &[mask]);
        self.nodes[node].divergent = false;
        node
    }

    /// The mask with the bits of the uniform `number`, which is as wide as the wave.
    pub fn inverse_ballot(&mut self, number: Node) -> Node {
        let node = self.append(Kind::InverseBallot, Ty::Mask, &[number]);
        self.make_divergent(node);
        node
    }
}
