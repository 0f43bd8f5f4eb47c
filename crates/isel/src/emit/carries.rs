//! Additions and subtractions that take or give a carry. A sum and its carry are two nodes, but share their
//! instructions.

use gcnc_target::Opcode::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Emitter;
use super::value::{Value, Word};
use crate::graph::{IntOp, Kind, Node, Sum};

/// What one block does with carries.
#[derive(Default)]
pub(super) struct Carries {
    /// The sums whose carry the block needs.
    wanted: FxHashSet<Sum>,
    /// The result and the carry of each instruction so far, if any carry is wanted.
    links: FxHashMap<Link, (Value, Value)>,
}

/// One dword of a chain.
#[derive(PartialEq, Eq, Hash)]
struct Link {
    op: IntOp,
    words: [Word; 2],
    carry_in: Option<Value>,
}

impl Emitter<'_> {
    pub fn find_wanted_carries(&mut self) {
        let (g, usage) = (self.g, self.usage);
        let needed = g.blocks[self.block].nodes.iter().filter(|&&node| usage.reads(node) > 0);
        let carries = needed.filter(|&&node| matches!(g[node].kind, Kind::Carry(_)));
        self.carries = Carries { wanted: carries.filter_map(|&node| g.as_carry(node)).collect(), ..Carries::default() };
    }

    pub fn carry(&mut self, node: Node) -> Value {
        self.chain(self.g.as_carry(node).expect("it is a carry")).1
    }

    pub fn sum_with_wanted_carry(&mut self, node: Node) -> Option<Value> {
        if self.carries.wanted.is_empty() {
            return None;
        }
        let sum = self.g.as_sum(node).filter(|sum| self.carries.wanted.contains(sum))?;
        Some(self.chain(sum).0)
    }

    pub fn sum_with_carry_in(&mut self, node: Node) -> Option<Value> {
        let sum = self.g.as_sum(node).filter(|sum| sum.carry_in.is_some())?;
        Some(self.chain(sum).0)
    }

    pub fn wide_sum(&mut self, node: Node) -> Value {
        self.chain(self.g.as_sum(node).expect("it adds or subtracts")).0
    }

    /// A word plus or minus a mask that was made a number takes the mask as its carry.
    pub fn add_with_carry(&mut self, node: Node) -> Option<Value> {
        let sum = self.g.as_sum(node)?;
        let orders = [(sum.a, sum.b), (sum.b, sum.a)];
        let orders = if sum.op == IntOp::Add { &orders[..] } else { &orders[..1] };
        let (rest, mask, is_negated) = orders.iter().find_map(|&(rest, step)| {
            let [mask, set, clear] = self.g.as_ternary(step, Kind::Select)?;
            match (self.g.as_const(set)?, self.g.as_const(clear)?) {
                (1, 0) => Some((rest, mask, false)),
                (0xffff_ffff, 0) => Some((rest, mask, true)),
                _ => None,
            }
        })?;
        let op = if (sum.op == IntOp::Add) != is_negated { IntOp::Add } else { IntOp::Sub };
        let words = match self.fusable(rest, op) {
            Some((x, y)) => [self.value(x).0[0], self.value(y).0[0]],
            None => [self.value(rest).0[0], Word::Const(0)],
        };
        Some(self.link(Link { op, words, carry_in: Some(self.value(mask)) }).0)
    }

    /// The result and the last carry.
    fn chain(&mut self, sum: Sum) -> (Value, Value) {
        let (a, b) = (self.value(sum.a), self.value(sum.b));
        let (mut result, mut carry) = (Value::from_iter([]), sum.carry_in.map(|mask| self.value(mask)));
        for (&x, &y) in a.0.iter().zip(&b.0) {
            let (word, carry_out) = self.link(Link { op: sum.op, words: [x, y], carry_in: carry });
            (result, carry) = (result.join(word), Some(carry_out));
        }
        (result, carry.expect("a sum has a dword"))
    }

    fn link(&mut self, mut link: Link) -> (Value, Value) {
        let is_shared = !self.carries.wanted.is_empty();
        if is_shared && link.op == IntOp::Add {
            link.words.sort_unstable();
        }
        if let Some(results) = self.carries.links.get(&link) {
            return results.clone();
        }
        let [first, next] = if link.op == IntOp::Add { [VAddCoU32, VAddCoCiU32] } else { [VSubCoU32, VSubCoCiU32] };
        let [x, y] = link.words.map(Value::from);
        let results = match link.carry_in.clone() {
            Some(carry) => self.op_with_carry(next, [x, y, carry]),
            None => self.op_with_carry(first, [x, y]),
        };
        if is_shared {
            self.carries.links.insert(link, results.clone());
        }
        results
    }
}
