//! Compares and joins the lists of segments of two cells, in time that depends on the shorter list.

use std::collections::BTreeMap;

use cranelift_entity::PrimaryMap;
use gcnc_mir::ssa::{Cell, Point};
use rustc_hash::FxHashMap;

use crate::liveness::{Segment, Segments};

/// A list becomes a tree when an insertion would move more segments. One that grows at its end never does.
const MAX_MOVED: usize = 128;

/// Segments by their start.
type Tree = BTreeMap<Point, Segment>;

pub struct Joiner {
    lists: PrimaryMap<Cell, Segments>,
    /// The list of each of these cells is empty.
    trees: FxHashMap<Cell, Tree>,
}

impl Joiner {
    pub fn new(lists: PrimaryMap<Cell, Segments>) -> Self {
        Self { lists, trees: FxHashMap::default() }
    }

    pub fn finish(mut self) -> PrimaryMap<Cell, Segments> {
        for (cell, tree) in self.trees {
            self.lists[cell] = tree.into_values().collect();
        }
        self.lists
    }

    /// Whether the two cells hold different values at some point.
    pub fn interfere(&self, one: Cell, other: Cell) -> bool {
        let (short, long) = self.by_length(one, other);
        let (tree, list) = (self.tree(long), &self.lists[long][..]);
        let differs = |segment: &Segment| match tree {
            Some(tree) => {
                let earlier = tree.range(..segment.end).rev().map(|(_, it)| it);
                earlier.take_while(|it| it.end > segment.start).any(|it| it.value != segment.value)
            }
            None => {
                let later = &list[list.partition_point(|it| it.end <= segment.start)..];
                later.iter().take_while(|it| it.start < segment.end).any(|it| it.value != segment.value)
            }
        };
        self.lists[short].iter().chain(self.tree(short).into_iter().flat_map(Tree::values)).any(differs)
    }

    /// Moves the segments of `from`, which do not interfere, to `into`.
    pub fn unite(&mut self, into: Cell, from: Cell) {
        let (short, long) = self.by_length(into, from);
        let are_lists = self.tree(long).is_none() && self.tree(short).is_none();
        let (mut list, more) = (std::mem::take(&mut self.lists[long]), std::mem::take(&mut self.lists[short]));
        let unmoved = list.iter().nth_back(MAX_MOVED);
        if are_lists && unmoved.zip(more.first()).is_none_or(|(unmoved, first)| unmoved.end <= first.start) {
            more.into_iter().for_each(|segment| add_to_list(&mut list, segment));
            self.lists[into] = list;
            return;
        }
        let mut tree = self.trees.remove(&long).unwrap_or_else(|| list.iter().map(|it| (it.start, *it)).collect());
        let more = more.into_iter().chain(self.trees.remove(&short).into_iter().flat_map(Tree::into_values));
        more.for_each(|segment| add_to_tree(&mut tree, segment));
        self.trees.insert(into, tree);
    }

    fn tree(&self, cell: Cell) -> Option<&Tree> {
        if self.lists[cell].is_empty() { self.trees.get(&cell) } else { None }
    }

    fn by_length(&self, one: Cell, other: Cell) -> (Cell, Cell) {
        let length = |cell| self.tree(cell).map_or(self.lists[cell].len(), Tree::len);
        if length(one) <= length(other) { (one, other) } else { (other, one) }
    }
}

impl Segment {
    /// Grows to cover `other` too, if the two meet and hold one value.
    fn absorb(&mut self, other: Segment) -> bool {
        let joins = self.value == other.value && self.start <= other.end && other.start <= self.end;
        if joins {
            (self.start, self.end) = (self.start.min(other.start), self.end.max(other.end));
        }
        joins
    }
}

fn add_to_list(list: &mut Segments, mut segment: Segment) {
    let mut first = list.partition_point(|it| it.end < segment.start);
    // A neighbour with another value may touch it, but not overlap.
    first += usize::from(list.get(first).is_some_and(|it| it.end == segment.start && it.value != segment.value));
    let absorbed = list[first..].iter().take_while(|&&it| segment.absorb(it)).count();
    if absorbed == 0 {
        return list.insert(first, segment);
    }
    list[first] = segment;
    if absorbed > 1 {
        list.drain(first + 1..first + absorbed);
    }
}

fn add_to_tree(tree: &mut Tree, mut segment: Segment) {
    if let Some(&next) = tree.get(&segment.end) {
        segment.absorb(next);
    }
    while let Some((&start, &previous)) = tree.range(..segment.end).next_back()
        && segment.absorb(previous)
    {
        tree.remove(&start);
    }
    tree.insert(segment.start, segment);
}

#[cfg(test)]
mod tests {
    use cranelift_entity::EntityRef;

    use super::*;
    use crate::liveness::ValueNumber;

    #[test]
    fn agrees_with_a_value_for_each_point() {
        // In order, the segments stay a list. One that is far out of order makes a tree.
        [0, 1200, 1600].into_iter().for_each(join_random_segments);
    }

    fn join_random_segments(in_order: usize) {
        const POINTS: u32 = 2400;
        let mut random = fastrand::Rng::with_seed(2);
        let segment = |_| {
            let start = random.u32(..POINTS - 4);
            Segment { start, end: start + random.u32(1..5), value: ValueNumber::new(random.usize(1..3)) }
        };
        let mut segments: Vec<_> = (0..1600).map(segment).collect();
        segments[..in_order].sort_by_key(|it| it.start);
        let mut joiner = Joiner::new(segments.iter().map(|&it| Segments::from_slice(&[it])).collect());
        let mut values = vec![None; POINTS as usize];
        segments[0].points().for_each(|point| values[point as usize] = Some(segments[0].value));
        for (index, segment) in segments.iter().enumerate().skip(1) {
            let values = &mut values[segment.start as usize..segment.end as usize];
            let differs = values.iter().flatten().any(|&value| value != segment.value);
            assert_eq!(joiner.interfere(Cell::new(0), Cell::new(index)), differs);
            if !differs {
                joiner.unite(Cell::new(0), Cell::new(index));
                values.fill(Some(segment.value));
            }
        }
        assert_eq!(joiner.trees.is_empty(), in_order == segments.len());
        let joined = &joiner.finish()[Cell::new(0)];
        assert!(joined.len() > MAX_MOVED && joined.windows(2).all(|pair| pair[0].end <= pair[1].start));
        let value_at = |point| joined.iter().find(|it| it.points().contains(&point)).map(|it| it.value);
        assert!((0..POINTS).map(value_at).eq(values));
    }
}
