//! Which nodes the function needs, and how often each is read.

use cranelift_entity::EntityRef;

use super::{Effect, Graph, Kind, Node};

const BOTH: u8 = 0b11;

/// Counts only reads by nodes that are themselves needed.
pub(crate) struct Usage {
    reads: Vec<u32>,
    /// For a pair, which of its two words are read.
    halves: Vec<u8>,
}

impl Usage {
    pub fn new(g: &Graph) -> Self {
        let (mut reads, mut halves) = (vec![0; g.node_count()], vec![0; g.node_count()]);
        let mut pending = Vec::new();
        for &block in &g.layout {
            pending.extend(g.blocks[block].terminator.operand().map(|node| (node, BOTH)));
            for &node in g.blocks[block].nodes.iter().filter(|&&node| has_effect(g, node)) {
                pending.extend(g.args(node).iter().map(|&arg| (arg, BOTH)));
            }
        }
        while let Some((node, read)) = pending.pop() {
            reads[node.index()] += 1;
            halves[node.index()] |= read;
            if reads[node.index()] == 1 && !has_effect(g, node) {
                let read = if let Kind::Part(offset @ 0..2) = g[node].kind { 1 << offset } else { BOTH };
                pending.extend(g.inputs(node).map(|input| (input, read)));
            }
        }
        Self { reads, halves }
    }

    pub fn reads(&self, node: Node) -> u32 {
        self.reads.get(node.index()).copied().unwrap_or(0)
    }

    pub fn reads_both_halves(&self, pair: Node) -> bool {
        self.halves[pair.index()] == BOTH
    }

    pub fn is_needed(&self, g: &Graph, node: Node) -> bool {
        self.reads(node) > 0 || has_effect(g, node)
    }
}

fn has_effect(g: &Graph, node: Node) -> bool {
    match g[node].kind {
        Kind::Machine(id) => g.machines[id].effect == Effect::Any,
        Kind::Access(id) => g.accesses[id].has_effect(),
        _ => false,
    }
}
