//! Forward data flow along the wave's path, for passes that edit the code as they follow it.
//!
//! A block is followed again whenever the state at its start grows, and only the edits of its last visit are applied.
//! An edit shrinks the state, so a visit can pass on less than an earlier one did; the states at block starts only ever
//! grow, which ends the iteration and errs on the safe side. Each outermost loop is finished before the code after it,
//! so that only the states at the edge of the finished part are held.

use cranelift_entity::SecondaryMap;
use gcnc_graph::Cfg;

use crate::allocated::exits::with_next;
use crate::{Block, Function, Inst, InstFlags, Pseudo};

/// What may be true of the hardware at one point.
pub trait State: Clone {
    /// Adds whatever may be true in `other`, and returns whether that was news.
    fn join(&mut self, other: &Self) -> bool;

    /// Moves past `issue`, which is one instruction or the halves of a VOPD pair, and inserts what it needs.
    fn step(&mut self, function: &Function, issue: &[Inst], edits: &mut Edits);

    /// Called in each block before its terminators.
    fn end_body(&mut self, _function: &Function, _block: Block, _edits: &mut Edits) {}
}

/// Changes to one block, in the order of their places.
#[derive(Clone, Default)]
pub struct Edits {
    place: usize,
    removed: Vec<usize>,
    /// Each with the number of old instructions that stay before it.
    inserted: Vec<(usize, Inst)>,
}

impl Edits {
    /// Makes the instruction at `place` the current one. Places never go down.
    pub fn move_to(&mut self, place: usize) {
        self.place = place;
    }

    /// Puts `inst` before the current instruction.
    pub fn insert(&mut self, inst: Inst) {
        self.inserted.push((self.place - self.removed.len(), inst));
    }

    /// Removes the current instruction, and makes the next one current.
    pub fn remove(&mut self) {
        self.removed.push(self.place);
        self.place += 1;
    }

    /// Works in the block's own memory, since fresh pages cost more than the moves.
    pub fn apply(mut self, insts: &mut Vec<Inst>) {
        if !self.removed.is_empty() {
            let (mut removed, mut place) = (self.removed.iter().peekable(), 0);
            insts.retain(|_| {
                place += 1;
                removed.next_if(|&&next| next + 1 == place).is_none()
            });
        }
        for together in self.inserted.chunk_by_mut(|a, b| a.0 == b.0) {
            let mut follows_terminator = insts[..together[0].0].last().is_some_and(Inst::is_terminator);
            for (_, inst) in together {
                if follows_terminator {
                    inst.flags |= InstFlags::TERMINATOR;
                }
                follows_terminator = inst.is_terminator();
            }
        }
        insert_all(insts, self.inserted);
    }
}

/// Fills the block from its new end, so that no instruction moves twice.
fn insert_all(insts: &mut Vec<Inst>, inserted: Vec<(usize, Inst)>) {
    let mut unmoved = insts.len();
    if insts.capacity() < unmoved + inserted.len() {
        // The margin spares a long block from being reallocated by each later pass.
        insts.reserve_exact(inserted.len() + unmoved / 4);
    }
    insts.resize_with(unmoved + inserted.len(), || Inst::new(Pseudo::ImplicitDef, []));
    for (earlier, (place, inst)) in inserted.into_iter().enumerate().rev() {
        (place..unmoved).rev().for_each(|old| insts.swap(old, old + earlier + 1));
        insts[place + earlier] = inst;
        unmoved = place;
    }
}

/// Single instructions and VOPD pairs, each with the index of its first instruction.
pub fn issues(insts: &[Inst]) -> impl Iterator<Item = (usize, &[Inst])> {
    insts.chunk_by(|first, _| first.flags.contains(InstFlags::DUAL)).scan(0, |next, issue| {
        *next += issue.len();
        Some((*next - issue.len(), issue))
    })
}

/// Follows every path from `entry`, the state in which the function starts, and applies the edits.
pub fn solve<S: State>(function: &mut Function, mut entry: S) {
    if let [only] = function.layout[..] {
        return follow(function, only, &mut entry, |_, _| {}).apply(&mut function.blocks[only].insts);
    }
    let cfg = cfg_along_layout(function);
    let Some(&first) = cfg.reverse_post_order().first() else { return };
    let mut starts: SecondaryMap<Block, Option<Box<S>>> = SecondaryMap::with_capacity(function.blocks.len());
    let mut is_stale: SecondaryMap<Block, bool> = SecondaryMap::with_capacity(function.blocks.len());
    (starts[first], is_stale[first]) = (Some(Box::new(entry)), true);

    let mut edits = Vec::new();
    for stretch in stretches(&cfg) {
        edits.resize_with(stretch.len(), Edits::default);
        while stretch.iter().any(|&block| is_stale[block]) {
            for (&block, edits) in stretch.iter().zip(&mut edits) {
                if !std::mem::take(&mut is_stale[block]) {
                    continue;
                }
                let Some(mut state) = starts[block].as_deref().cloned() else { continue };
                let mut pass_on = |successor: Block, state: &S| {
                    is_stale[successor] |= match &mut starts[successor] {
                        Some(start) => start.join(state),
                        unreached => unreached.replace(Box::new(state.clone())).is_none(),
                    };
                };
                *edits = follow(function, block, &mut state, &mut pass_on);
                cfg.successors(block).iter().for_each(|&successor| pass_on(successor, &state));
            }
        }
        for (&block, edits) in stretch.iter().zip(edits.drain(..)) {
            starts[block] = None;
            edits.apply(&mut function.blocks[block].insts);
        }
    }
}

/// Lists first the successor that comes next in the layout. The reverse post-order then mostly follows the layout, as
/// the blocks' memory does, and the processor can fetch ahead.
fn cfg_along_layout(function: &Function) -> Cfg<Block> {
    let mut edges = Vec::with_capacity(2 * function.layout.len());
    for (block, next) in with_next(&function.layout) {
        let first = edges.len();
        edges.extend(function.blocks[block].successors.iter().map(|&to| (block, to)));
        edges[first..].sort_by_key(|&(_, to)| Some(to) != next);
    }
    Cfg::from_edges(function.blocks.len(), function.layout.first().copied(), edges)
}

/// Cuts the reverse post-order wherever no edge leads back across the cut.
fn stretches(cfg: &Cfg<Block>) -> impl Iterator<Item = &[Block]> {
    let mut latest_source = None;
    cfg.reverse_post_order().split_inclusive(move |&block| {
        latest_source = cfg.predecessors(block).iter().map(|&from| cfg.position(from)).fold(latest_source, Ord::max);
        latest_source <= cfg.position(block)
    })
}

/// A branch before the block's end skips the rest, and what that resolves, so `leave_early` gets the state there.
fn follow<S: State>(function: &Function, block: Block, state: &mut S, mut leave_early: impl FnMut(Block, &S)) -> Edits {
    let insts = &function.blocks[block].insts;
    let mut edits = Edits::default();
    let body = function.blocks[block].first_terminator();
    for (place, issue) in issues(&insts[..body]) {
        edits.move_to(place);
        state.step(function, issue, &mut edits);
    }
    edits.move_to(body);
    state.end_body(function, block, &mut edits);
    for place in body..insts.len() {
        edits.move_to(place);
        state.step(function, &insts[place..=place], &mut edits);
        if let Some(target) = insts[place].branch_target().filter(|_| place + 1 < insts.len()) {
            leave_early(target, state);
        }
    }
    edits
}
