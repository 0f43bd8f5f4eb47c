//! Which registers of a bank are taken at each point of a function.
//!
//! A segment tree of register sets, so that one walk of log n steps finds every register that is free over a range.

use std::ops::Range;

use crate::program::Point;
use crate::regset::RegSet;

#[derive(Clone, Copy, Default)]
struct Node {
    /// Taken at every point below this node.
    throughout: RegSet,
    /// Taken at some point below this node.
    somewhere: RegSet,
}

pub struct Occupancy {
    /// The children of node `n` are `2n` and `2n + 1`. The second half holds one leaf for each point.
    nodes: Vec<Node>,
}

impl Occupancy {
    pub fn new(points: usize) -> Self {
        Self { nodes: vec![Node::default(); 2 * points] }
    }

    pub fn take(&mut self, points: Range<Point>, registers: RegSet) {
        let leaves = self.leaves(points);
        for_each_cover(leaves.clone(), |node| {
            let node = &mut self.nodes[node];
            node.throughout |= registers;
            node.somewhere |= registers;
        });
        for_each_ancestor(leaves, |node| self.nodes[node].somewhere |= registers);
    }

    /// The registers that are taken at any of `points`.
    pub fn taken(&self, points: Range<Point>) -> RegSet {
        let leaves = self.leaves(points);
        let mut taken = RegSet::EMPTY;
        for_each_cover(leaves.clone(), |node| taken |= self.nodes[node].somewhere);
        for_each_ancestor(leaves, |node| taken |= self.nodes[node].throughout);
        taken
    }

    fn leaves(&self, points: Range<Point>) -> Range<usize> {
        let first_leaf = self.nodes.len() / 2;
        first_leaf + points.start as usize..first_leaf + points.end as usize
    }
}

/// Visits the fewest nodes that together cover exactly `leaves`.
#[inline(always)]
pub fn for_each_cover(leaves: Range<usize>, mut visit: impl FnMut(usize)) {
    let Range { mut start, mut end } = leaves;
    while start < end {
        if start & 1 == 1 {
            visit(start);
        }
        if end & 1 == 1 {
            visit(end - 1);
        }
        (start, end) = (start.div_ceil(2), end / 2);
    }
}

/// Visits each node above the first or the last of `leaves`, which are not empty.
#[inline(always)]
fn for_each_ancestor(leaves: Range<usize>, mut visit: impl FnMut(usize)) {
    let (mut left, mut right) = (leaves.start / 2, (leaves.end - 1) / 2);
    while left != right {
        visit(left.max(right));
        (left, right) = (left.min(right), left.max(right) / 2);
    }
    while left > 0 {
        visit(left);
        left /= 2;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_set_for_each_point() {
        let mut random = fastrand::Rng::with_seed(1);
        for points in 1..70 {
            let mut tree = Occupancy::new(points as usize);
            let mut plain = vec![RegSet::EMPTY; points as usize];
            for number in 0..200 {
                let start = random.u32(..points);
                let range = start..random.u32(start..points) + 1;
                let sets = &mut plain[range.start as usize..range.end as usize];
                assert_eq!(tree.taken(range.clone()), sets.iter().fold(RegSet::EMPTY, |all, &set| all | set));
                sets.iter_mut().for_each(|set| *set |= RegSet::one(number));
                tree.take(range, RegSet::one(number));
            }
        }
    }
}
