//! Rebuilds a region from its end, so that few registers are live.
//!
//! An instruction moves down to its first reader if that makes no more registers live than it frees. Where none can,
//! the [`Fallback`] chooses.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::{EntityRef, SecondaryMap};
use gcnc_graph::Groups;
use gcnc_mir::ssa::{Cell, Pressure};

use crate::graph::{Graph, Region};
use crate::hints::Classes;
use crate::node::Node;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fallback {
    /// Keeps the author's order, so the vector pressure never rises.
    Latest,
    /// Takes what needs the fewest new registers. That finishes with one tile of a matrix before it starts the next.
    Cheapest,
    /// The same, but a matrix product goes before all else, so that its result is used up before the next is made.
    Products,
}

pub struct Sinker<'a> {
    graph: &'a Graph,
    scalar_room: i32,
    /// The nodes that read each cell last in its life, or in the same region as those.
    readers: Groups<Cell, Node>,
    is_live: SecondaryMap<Cell, bool>,
    states: SecondaryMap<Node, State>,
    /// Nodes whose readers are all placed, and whose cost has just fallen.
    candidates: Vec<Node>,
    fallback: Fallback,
    /// Every such node, by whether it is urgent and by its cost. It is listed again whenever that falls.
    by_cost: BinaryHeap<(bool, Reverse<i32>, Node)>,
    live: Pressure,
}

#[derive(Clone, Copy, Default)]
struct State {
    unplaced_successors: u32,
    /// How the pressure above the node would differ from that below it.
    cost: Pressure,
    is_placed: bool,
}

impl<'a> Sinker<'a> {
    pub fn new(graph: &'a Graph, scalar_room: i32) -> Self {
        let mut reads = Vec::new();
        for region in &graph.regions {
            for node in region.span().map(Node::new) {
                let dying = graph.reads(node).iter().filter(|&&cell| !graph.outlives(cell, region));
                reads.extend(dying.map(|&cell| (cell, node)));
            }
        }
        Self {
            graph,
            scalar_room,
            readers: Groups::new(graph.liveness.lives.len(), &reads),
            is_live: SecondaryMap::with_capacity(graph.liveness.lives.len()),
            states: SecondaryMap::with_capacity(graph.nodes.len()),
            candidates: Vec::new(),
            fallback: Fallback::Latest,
            by_cost: BinaryHeap::new(),
            live: Pressure::default(),
        }
    }

    pub fn sink(&mut self, region: &Region, order: &mut [Node], fallback: Fallback) {
        let graph = self.graph;
        (self.live, self.fallback) = (region.live_out, fallback);
        for node in region.span().map(Node::new) {
            let dying = graph.reads(node).iter().filter(|&&cell| !graph.outlives(cell, region));
            let sources = dying.fold(Pressure::default(), |sum, &cell| sum + graph.weight(cell));
            graph.reads(node).iter().for_each(|&cell| self.is_live[cell] = false);
            let unplaced_successors = graph.successors(node).len() as u32;
            let cost = sources - graph.nodes[node].results;
            self.states[node] = State { unplaced_successors, cost, is_placed: false };
            if unplaced_successors == 0 {
                self.candidates.push(node);
            }
        }
        let mut from_the_end = region.span().rev().map(Node::new);
        for place in order.iter_mut().rev() {
            let next = self.next_to_sink().or_else(|| from_the_end.find(|&node| !self.states[node].is_placed));
            *place = next.expect("there are as many nodes as places");
            self.place(*place, region);
        }
        self.candidates.clear();
        self.by_cost.clear();
    }

    fn next_to_sink(&mut self) -> Option<Node> {
        while let Some(node) = self.candidates.pop() {
            let State { cost, is_placed, .. } = self.states[node];
            // A VGPR is worth more than an SGPR, while SGPRs are plentiful.
            let has_scalar_room = 2 * (self.live.scalar + cost.scalar) <= self.scalar_room;
            let pays = cost.vector <= 0 && (cost.scalar <= 0 || cost.vector < 0 && has_scalar_room);
            if pays && !is_placed && self.graph.nodes[node].results != Pressure::default() {
                return Some(node);
            }
            if self.fallback != Fallback::Latest {
                let is_urgent =
                    self.fallback == Fallback::Products && self.graph.nodes[node].classes.contains(Classes::MATRIX);
                self.by_cost.push((is_urgent, Reverse(cost.vector + cost.scalar.max(0) / 2), node));
            }
        }
        std::iter::from_fn(|| self.by_cost.pop()).map(|(.., node)| node).find(|&node| !self.states[node].is_placed)
    }

    fn place(&mut self, node: Node, region: &Region) {
        let graph = self.graph;
        self.states[node].is_placed = true;
        self.live += self.states[node].cost;
        for &cell in graph.reads(node).iter().filter(|&&cell| !graph.outlives(cell, region)) {
            if std::mem::replace(&mut self.is_live[cell], true) {
                continue;
            }
            for &reader in self.readers[cell].iter().filter(|reader| region.nodes.contains(reader)) {
                let state = &mut self.states[reader];
                state.cost -= graph.weight(cell);
                if state.unplaced_successors == 0 && !state.is_placed {
                    self.candidates.push(reader);
                }
            }
        }
        let first_freed = self.candidates.len();
        for edge in graph.predecessors(node) {
            self.states[edge.node].unplaced_successors -= 1;
            if self.states[edge.node].unplaced_successors == 0 {
                self.candidates.push(edge.node);
            }
        }
        self.candidates[first_freed..].sort_unstable();
    }
}
