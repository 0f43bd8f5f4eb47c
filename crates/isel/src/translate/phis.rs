//! PHIs, and the merging of lane masks where lanes arrive by different edges.
//!
//! A VGPR keeps the lanes that a write leaves out, but a mask in SGPRs is replaced whole. So each edge of the wave's
//! path passes on the bits of the lanes that already wait at the join, merged with those of the lanes that it brings:
//!
//! ```text
//! a:  if c, join                  a:  if c, join
//! b:                        =>    b:  m = merge_lanes x, y
//! join:  p = phi [x, a], [y, b]   join:  p = phi [x, a], [m, b]
//! ```
//!
//! Lanes wait at a loop's exit from one iteration to the next, so there the merge feeds itself through the header.

use cranelift_entity::SecondaryMap;
use gcnc_graph::Groups;
use gcnc_ir::{Block, Body, Value};
use gcnc_mir as mir;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Translator;
use crate::graph::{Incoming, Node, Nodes, PhiId, Terminator, Ty};

pub(super) struct Phis {
    /// For each block, the PHIs of its successors and what it gives them.
    outgoing: Groups<Block, (Value, Value)>,
    /// The id of each PHI's first part. The others follow it.
    ids: SecondaryMap<Value, Option<PhiId>>,
    /// The blocks whose lanes skip to a join and wait there, in layout order.
    skipping_to: FxHashMap<Block, SmallVec<[Block; 2]>>,
    /// What such a block gave to a mask PHI.
    waiting: FxHashMap<(PhiId, Block), Node>,
    /// The predecessors of each block that have been translated.
    predecessors: SecondaryMap<mir::Block, SmallVec<[mir::Block; 2]>>,
}

impl Phis {
    pub fn new(body: &Body) -> Self {
        let phis = body.blocks().flat_map(|block| body.phis(block));
        let edges: Vec<_> =
            phis.flat_map(|phi| body.incoming(phi).map(move |(from, value)| (from, (phi, value)))).collect();
        Self {
            outgoing: Groups::new(body.block_count(), &edges),
            ids: SecondaryMap::new(),
            skipping_to: FxHashMap::default(),
            waiting: FxHashMap::default(),
            predecessors: SecondaryMap::new(),
        }
    }
}

impl Translator<'_> {
    pub(super) fn phi(&mut self, inst: Value) {
        let types = self.part_types(self.body.ty(inst));
        let (first, divergent) = (self.first_phi_id(inst, types.len()), self.uniformity.is_divergent(inst));
        let block = self.body.block_of(inst).expect("the instruction is in the layout");
        let has_all_inputs = self.phis.predecessors[self.blocks.first(block)].len() == self.body.operands(inst).len();
        let part = |(index, ty): (usize, Ty)| self.g.place_phi(first.offset(index), ty, divergent, has_all_inputs);
        let parts: Nodes = types.into_iter().enumerate().map(part).collect();
        self.define(inst, &parts);
    }

    /// A PHI gets inputs from its forward edges before it is itself translated.
    fn first_phi_id(&mut self, phi: Value, parts: usize) -> PhiId {
        *self.phis.ids[phi].get_or_insert_with(|| {
            let first = self.g.phis.next_key();
            for _ in 0..parts {
                self.g.phis.push(Incoming::new());
            }
            first
        })
    }

    /// Gives the PHIs of the successors their inputs from `block`, which is about to end with `terminator`.
    pub(super) fn feed_phis(&mut self, block: Block, terminator: Terminator) {
        let body = self.body;
        for index in 0..self.phis.outgoing[block].len() {
            let (phi, value) = self.phis.outgoing[block][index];
            let join = body.block_of(phi).expect("the PHI is in the layout");
            let parts = self.parts(value);
            let first = self.first_phi_id(phi, parts.len());
            for (index, mut part) in parts.into_iter().enumerate() {
                let id = first.offset(index);
                if self.g.ty(part) == Ty::Mask && self.uniformity.is_divergent(phi) {
                    part = self.merge_with_waiting(id, block, join, terminator, part);
                }
                self.g.phis[id].push((self.g.current, part));
            }
        }
        if let (Terminator::If { .. } | Terminator::Else { .. }, &[_, join]) = (terminator, body.successors(block)) {
            self.phis.skipping_to.entry(join).or_default().push(block);
        }
        for successor in terminator.successors() {
            self.phis.predecessors[successor].push(self.g.current);
        }
    }

    fn merge_with_waiting(&mut self, phi: PhiId, from: Block, join: Block, terminator: Terminator, mask: Node) -> Node {
        let skipping = self.phis.skipping_to.get(&join).map_or(&[][..], |blocks| blocks);
        let nearest = skipping.iter().rev().find(|&&skipped| self.blocks.dominates(skipped, from));
        let waiting = nearest.and_then(|&skipped| self.phis.waiting.get(&(phi, skipped)).copied());
        let waiting = waiting.unwrap_or_else(|| self.g.undef(Ty::Mask));
        let join = self.blocks.first(join);
        match terminator {
            Terminator::Loop { header, exit, .. } if exit == join && self.g.is_defined_since(mask, header) => {
                self.accumulate(header, waiting, mask)
            }
            // Lanes that left in earlier iterations have the same bit in this invariant mask, but are not active now.
            Terminator::Loop { header, exit, .. } if exit == join && !self.g.is_undef(waiting) => {
                self.accumulate(header, waiting, mask)
            }
            Terminator::If { join: skipped_to, .. } | Terminator::Else { join: skipped_to, .. }
                if skipped_to == join =>
            {
                let merged = self.g.merge_lanes(waiting, mask);
                self.phis.waiting.insert((phi, from), merged);
                merged
            }
            _ => self.g.merge_lanes(waiting, mask),
        }
    }

    /// Keeps each lane's bit of `mask` from its last iteration of the loop that the current block closes.
    fn accumulate(&mut self, header: mir::Block, initial: Node, mask: Node) -> Node {
        let latch = std::mem::replace(&mut self.g.current, header);
        let (earlier, id) = self.g.phi(Ty::Mask, true);
        self.g.current = latch;
        let merged = self.g.merge_lanes(earlier, mask);
        let entries = self.phis.predecessors[header].iter().map(|&entry| (entry, initial));
        self.g.phis[id].extend(entries.chain([(latch, merged)]));
        merged
    }
}
