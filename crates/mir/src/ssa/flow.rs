//! The control-flow graph as liveness needs it, with blocks named by their place in the layout.
//!
//! A loop here is not one of `LoopForest`, but the stretch of the layout that a backward branch spans: a live range is
//! an interval, so it must cover every block that lies between, in the loop or not.

use std::ops::Range;

use cranelift_entity::{EntityRef, SecondaryMap, entity_impl};
use gcnc_graph::Groups;

use crate::{Block, Function, InstFlags};

/// A block's place in the layout.
#[derive(Clone, Copy, Default, Hash, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position(u32);
entity_impl!(Position);

/// The block between the two sides of a divergent branch. Lanes that ran the first side pass on to `join`; only
/// those that skipped it, from `branch`, take the other edge.
#[derive(Clone, Copy)]
pub struct Else {
    pub branch: Position,
    pub join: Position,
}

/// The blocks from a loop's header to its last latch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct LoopSpan {
    pub header: Position,
    pub last: Position,
}

impl LoopSpan {
    pub fn contains(self, block: Position) -> bool {
        (self.header..=self.last).contains(&block)
    }
}

#[derive(Clone, Copy)]
struct Nesting {
    depth: u8,
    /// The headers of the innermost loop around a block, and of the innermost that it does not head itself.
    innermost: Option<Position>,
    outer: Option<Position>,
}

pub struct Flow {
    /// In layout order.
    pub predecessors: Groups<Position, Position>,
    positions: SecondaryMap<Block, Position>,
    pub elses: Vec<Option<Else>>,
    nestings: Vec<Nesting>,
    /// A segment tree of maxima. The leaf of a loop header holds its last latch.
    latches: Vec<Position>,
}

impl Flow {
    pub fn new(function: &Function) -> Self {
        let count = function.layout.len();
        let mut positions: SecondaryMap<Block, Position> = SecondaryMap::with_capacity(function.blocks.len());
        for (index, &block) in function.layout.iter().enumerate() {
            positions[block] = Position::new(index);
        }
        let mut edges = Vec::with_capacity(2 * count);
        let mut latches = vec![Position::default(); 2 * count];
        for &block in &function.layout {
            for &successor in &function.blocks[block].successors {
                let (from, to) = (positions[block], positions[successor]);
                edges.push((to, from));
                if to <= from {
                    latches[count + to.index()] = from;
                }
            }
        }
        for node in (1..count).rev() {
            latches[node] = latches[2 * node].max(latches[2 * node + 1]);
        }
        let predecessors = Groups::new(count, &edges);
        let elses =
            function.layout.iter().map(|&block| find_else(function, block, &positions, &predecessors)).collect();
        Self { predecessors, positions, elses, nestings: nestings(&latches[count..]), latches }
    }

    pub fn position(&self, block: Block) -> Position {
        self.positions[block]
    }

    pub fn loop_depth(&self, block: Position) -> u8 {
        self.nestings[block.index()].depth
    }

    /// How much more often than the entry block this one is taken to run.
    pub fn frequency(&self, block: Position) -> u32 {
        1 << (3 * self.loop_depth(block).min(5))
    }

    /// Innermost first.
    pub fn loops_around(&self, block: Position) -> impl Iterator<Item = LoopSpan> {
        let innermost = self.nestings[block.index()].innermost;
        let headers = std::iter::successors(innermost, |header| self.nestings[header.index()].outer);
        headers.map(|header| LoopSpan { header, last: self.latches[self.nestings.len() + header.index()] })
    }

    pub fn loop_headed_by(&self, block: Position) -> Option<LoopSpan> {
        self.loops_around(block).next().filter(|it| it.header == block)
    }

    /// Where the two sides meet, if `block` lies between them.
    pub fn join_of(&self, function: &Function, block: Block) -> Option<Block> {
        self.elses[self.positions[block].index()].map(|it| function.layout[it.join.index()])
    }

    /// The last block from which `user` can be reached without passing `definer`, or a later one.
    pub fn last_reaching(&self, definer: Position, user: Position) -> Position {
        let (mut searched, mut last) = (definer, user);
        while searched < last {
            let headers = searched.index() + 1..last.index() + 1;
            (searched, last) = (last, last.max(self.last_latch(headers)));
        }
        last
    }

    fn last_latch(&self, headers: Range<usize>) -> Position {
        let first_leaf = self.latches.len() / 2;
        let (mut start, mut end) = (first_leaf + headers.start, first_leaf + headers.end);
        let mut last = Position::default();
        while start < end {
            last = last.max(self.latches[start]).max(self.latches[end - 1]);
            (start, end) = (start.div_ceil(2), end / 2);
        }
        last
    }
}

fn find_else(
    function: &Function,
    block: Block,
    positions: &SecondaryMap<Block, Position>,
    predecessors: &Groups<Position, Position>,
) -> Option<Else> {
    let insts = &function.blocks[block].insts;
    let closing = || insts.iter().rev().take_while(|inst| inst.is_terminator());
    closing().find(|inst| inst.flags.contains(InstFlags::ENTERS_ELSE))?;
    let skip = closing().find(|inst| inst.is(gcnc_target::Opcode::SCbranchExecz))?;
    let join = skip.operands.iter().find_map(|operand| operand.block())?;
    let saved =
        insts.iter().find(|inst| inst.flags.contains(InstFlags::RESTORES_EXEC))?.uses().find_map(|reg| reg.vreg())?;
    let branch = *predecessors[positions[block]].first()?;
    let mut branch_insts = function.blocks[function.layout[branch.index()]].insts.iter().rev();
    let saves_the_mask = branch_insts.any(|inst| inst.defs().any(|def| def.vreg() == Some(saved)));
    saves_the_mask.then_some(Else { branch, join: positions[join] })
}

/// From the last latch of each header. The entry heads no loop.
fn nestings(latches: &[Position]) -> Vec<Nesting> {
    let mut open: Vec<Position> = Vec::new();
    let nesting_at = |(index, &latch): (usize, &Position)| {
        while open.pop_if(|header| latches[header.index()].index() < index).is_some() {}
        let outer = open.last().copied();
        if latch != Position::default() {
            open.push(Position::new(index));
        }
        Nesting { depth: u8::try_from(open.len()).unwrap_or(u8::MAX), innermost: open.last().copied(), outer }
    };
    latches.iter().enumerate().map(nesting_at).collect()
}
