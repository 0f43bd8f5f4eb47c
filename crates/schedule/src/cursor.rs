//! Walks down a region in a given order, and lets later nodes go first while it keeps count of the registers.

use cranelift_entity::PrimaryMap;
use gcnc_mir::ssa::{Cell, Pressure};
use gcnc_target::RegFile;

use crate::graph::{Graph, Region};
use crate::node::Node;

pub struct Cursor<'a> {
    pub graph: &'a Graph,
    /// The order to improve on. A node's index in it is its rank.
    given: Vec<Node>,
    /// What will be live after each rank, if no more nodes are taken early.
    profile: Vec<Pressure>,
    /// One bit for each rank whose node is not taken, though all its predecessors are.
    ready: Vec<u64>,
    /// The cycles that it takes to issue all nodes before each rank.
    clock: Vec<u32>,
    /// The first rank that is not taken.
    head: usize,
    taken: Vec<Node>,
    live: Pressure,
    peak: Pressure,
    states: PrimaryMap<Node, State>,
    /// For a cell that dies in the region, how many nodes are still to read it.
    unread: PrimaryMap<Cell, u32>,
}

#[derive(Clone, Copy, Default)]
struct State {
    rank: u32,
    untaken_predecessors: u32,
    results: Pressure,
    is_taken: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        Self {
            graph,
            given: Vec::new(),
            profile: Vec::new(),
            ready: Vec::new(),
            clock: Vec::new(),
            head: 0,
            taken: Vec::new(),
            live: Pressure::default(),
            peak: Pressure::default(),
            states: vec![State::default(); graph.nodes.len()].into(),
            unread: vec![0; graph.liveness.lives.len()].into(),
        }
    }

    /// Returns the peak pressure of `order`.
    pub fn start(&mut self, region: &Region, order: &[Node]) -> Pressure {
        let graph = self.graph;
        order.clone_into(&mut self.given);
        order.iter().flat_map(|&node| graph.reads(node)).for_each(|&cell| self.unread[cell] = 0);
        self.profile.resize(order.len(), Pressure::default());
        self.ready.clear();
        self.ready.resize(order.len().div_ceil(64), 0);
        let (mut live, mut peak) = (region.live_out, region.live_out);
        for (rank, &node) in order.iter().enumerate().rev() {
            let (untaken_predecessors, results) = (graph.predecessors(node).len() as u32, graph.nodes[node].results);
            self.states[node] = State { rank: rank as u32, untaken_predecessors, results, is_taken: false };
            self.ready[rank / 64] |= u64::from(untaken_predecessors == 0) << (rank % 64);
            self.profile[rank] = live;
            peak = peak.max(live);
            live -= results;
            for &cell in graph.reads(node).iter().filter(|&&cell| !graph.outlives(cell, region)) {
                if self.unread[cell] == 0 {
                    live += graph.weight(cell);
                }
                self.unread[cell] += 1;
            }
        }
        let mut now = 0;
        self.clock.clear();
        self.clock.extend(order.iter().map(|&node| {
            let next = now + u32::from(graph.nodes[node].issue);
            std::mem::replace(&mut now, next)
        }));
        self.taken.clear();
        (self.head, self.live, self.peak) = (0, live, live);
        peak
    }

    /// Writes the new order, and returns its peak pressure.
    pub fn finish(&self, order: &mut [Node]) -> Pressure {
        order.copy_from_slice(&self.taken);
        self.peak
    }

    pub fn given(&self) -> &[Node] {
        &self.given
    }

    /// The next node of the given order.
    pub fn head(&self) -> Option<Node> {
        self.given.get(self.head).copied()
    }

    pub fn rank(&self, node: Node) -> usize {
        self.states[node].rank as usize
    }

    /// How many ranks an untaken node lies beyond the head.
    pub fn distance(&self, node: Node) -> usize {
        self.rank(node) - self.head
    }

    /// The same, in cycles of issue.
    pub fn delay(&self, node: Node) -> u32 {
        self.clock[self.rank(node)] - self.clock[self.head]
    }

    pub fn is_taken(&self, node: Node) -> bool {
        self.states[node].is_taken
    }

    /// The nodes that could be taken now, from the head to about `window` ranks beyond it.
    pub fn ready_within(&self, window: usize) -> impl Iterator<Item = Node> {
        let words = self.ready.iter().enumerate().skip(self.head / 64).take(1 + window / 64);
        words.flat_map(move |(index, &word)| {
            let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
            rests.take_while(|rest| *rest != 0).map(move |rest| self.given[64 * index + rest.trailing_zeros() as usize])
        })
    }

    /// How taking `node` now would change what is live.
    pub fn growth(&self, node: Node) -> Pressure {
        let dying = self.graph.reads(node).iter().filter(|&&cell| self.unread[cell] == 1);
        dying.fold(self.states[node].results, |growth, &cell| growth - self.graph.weight(cell))
    }

    /// Whether `growth` more registers, from now until the turn of `node`, stay within `limit`.
    pub fn has_room(&self, node: Node, growth: Pressure, limit: Pressure) -> bool {
        if growth.to_array().iter().all(|&dwords| dwords <= 0) {
            return true;
        }
        let passed = &self.profile[self.head..self.rank(node)];
        let peak = passed.iter().fold(self.live, |peak, live| peak.max(*live)) + growth;
        RegFile::ALL.into_iter().all(|file| growth[file] <= 0 || peak[file] <= limit[file])
    }

    /// All the predecessors of `node` must have been taken.
    pub fn take(&mut self, node: Node) {
        debug_assert!(self.states[node].untaken_predecessors == 0 && !self.is_taken(node));
        let (rank, growth) = (self.rank(node), self.growth(node));
        if growth != Pressure::default() {
            self.profile[self.head..rank].iter_mut().for_each(|live| *live += growth);
        }
        self.live += growth;
        self.peak = self.peak.max(self.live);
        for &cell in self.graph.reads(node) {
            self.unread[cell] = self.unread[cell].saturating_sub(1);
        }
        for edge in self.graph.successors(node) {
            let state = &mut self.states[edge.node];
            state.untaken_predecessors -= 1;
            self.ready[state.rank as usize / 64] |= u64::from(state.untaken_predecessors == 0) << (state.rank % 64);
        }
        self.ready[rank / 64] &= !(1 << (rank % 64));
        self.states[node].is_taken = true;
        self.taken.push(node);
        while self.head().is_some_and(|head| self.is_taken(head)) {
            self.head += 1;
        }
    }
}
