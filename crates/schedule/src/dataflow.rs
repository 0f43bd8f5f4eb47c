//! Forward data flow along the wave's path, for passes that mend the code as they follow it.
//!
//! A block is followed again whenever the state at its start grows, and only the edits of its last visit are applied.
//! A mend shrinks the state, so a visit can pass on less than an earlier one did; the states at block starts only ever
//! grow, which ends the iteration and errs on the safe side.

use cranelift_entity::{EntityRef, SecondaryMap};
use gcnc_graph::Cfg;
use gcnc_mir::{Block, Function, Inst, InstFlags};

/// What may be true of the hardware at one point.
pub trait State: Clone {
    /// Adds whatever may be true in `other`, and returns whether that was news.
    fn join(&mut self, other: &Self) -> bool;

    /// Moves past `issue`, which is one instruction or the halves of a VOPD pair, and mends what it needs.
    fn step(&mut self, function: &Function, issue: &[Inst], edits: &mut Edits);

    /// Called in each block before its terminators.
    fn end_body(&mut self, _function: &Function, _block: Block, _edits: &mut Edits) {}
}

/// Changes to one block, in the order of their places.
#[derive(Clone, Default)]
pub struct Edits {
    place: usize,
    list: Vec<(usize, Edit)>,
}

#[derive(Clone)]
enum Edit {
    Insert(Inst),
    Remove,
}

impl Edits {
    /// Makes the instruction at `place` the current one. Places never go down.
    pub fn move_to(&mut self, place: usize) {
        self.place = place;
    }

    /// Puts `inst` before the current instruction.
    pub fn insert(&mut self, inst: Inst) {
        self.list.push((self.place, Edit::Insert(inst)));
    }

    /// Removes the current instruction, before which nothing more can then be inserted.
    pub fn remove(&mut self) {
        self.list.push((self.place, Edit::Remove));
    }

    pub fn apply(self, insts: &mut Vec<Inst>) {
        if self.list.is_empty() {
            return;
        }
        let mut edited = Vec::with_capacity(insts.len() + self.list.len());
        let mut rest = std::mem::take(insts).into_iter();
        let mut taken = 0;
        for (place, edit) in self.list {
            edited.extend(rest.by_ref().take(place - taken));
            taken = place;
            match edit {
                Edit::Insert(inst) if edited.last().is_some_and(Inst::is_terminator) => {
                    edited.push(inst.with_flags(InstFlags::TERMINATOR));
                }
                Edit::Insert(inst) => edited.push(inst),
                Edit::Remove => {
                    rest.next();
                    taken += 1;
                }
            }
        }
        edited.extend(rest);
        *insts = edited;
    }
}

pub fn control_flow(function: &Function) -> Cfg<Block> {
    let successors = |block| function.blocks[block].successors.iter().copied();
    Cfg::new(function.blocks.len(), function.layout.iter().copied(), successors)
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
        return follow(function, only, &mut entry).apply(&mut function.blocks[only].insts);
    }
    let cfg = control_flow(function);
    let order = cfg.reverse_post_order();
    let Some(&first) = order.first() else { return };
    let mut starts: SecondaryMap<Block, Option<S>> = SecondaryMap::with_capacity(function.blocks.len());
    let mut edits = vec![Edits::default(); function.blocks.len()];
    let mut is_stale = vec![false; function.blocks.len()];
    starts[first] = Some(entry);
    is_stale[first.index()] = true;

    while is_stale.contains(&true) {
        for &block in order {
            if !std::mem::take(&mut is_stale[block.index()]) {
                continue;
            }
            let Some(mut state) = starts[block].clone() else { continue };
            edits[block.index()] = follow(function, block, &mut state);
            for &successor in cfg.successors(block) {
                is_stale[successor.index()] |= match &mut starts[successor] {
                    Some(start) => start.join(&state),
                    unreached => unreached.replace(state.clone()).is_none(),
                };
            }
        }
    }
    for (block, edits) in function.blocks.values_mut().zip(edits) {
        edits.apply(&mut block.insts);
    }
}

fn follow<S: State>(function: &Function, block: Block, state: &mut S) -> Edits {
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
    }
    edits
}
