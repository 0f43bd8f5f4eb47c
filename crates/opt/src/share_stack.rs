//! Makes one alloca of several that are never live at once, and removes all lifetime markers.
//!
//! Until then a marker counts as a write to any memory, so no access leaves its alloca's lifetime. Afterwards the
//! accesses are to one object, so none passes another.
//!
//! ```text
//! start %a; call @f(%a); end %a; start %b; call @f(%b); end %b      call @f(%a); call @f(%a)
//! ```

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use cranelift_entity::SecondaryMap;
use gcnc_ir::divergence::is_fixed_alloca;
use gcnc_ir::{Block, Body, Intrinsic, Op, Position, Replacements, Type, Types, Value};
use rustc_hash::FxHashSet;

use crate::{Changed, Context};

/// An alloca is tried against only this many slots, the largest first.
const MAX_TRIES: usize = 64;
/// How many blocks the lifetimes may be followed through in all, for each instruction of the function.
const BLOCKS_FOR_EACH_INST: usize = 32;

pub fn is_marker(op: Op) -> bool {
    matches!(op, Op::Intrinsic(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd))
}

pub fn run(body: &mut Body, &Context { module, .. }: &Context) -> Changed {
    let markers: Vec<_> = body.all_insts().filter(|&inst| is_marker(body.op(inst))).collect();
    if markers.is_empty() {
        return Changed::Nothing;
    }
    // Once markers have been merged behind a PHI or a select, nothing is known of any lifetime.
    if markers.iter().all(|&marker| is_fixed_alloca(body, body.operand(marker, 0))) {
        share(&module.types, body, &markers);
    }
    markers.into_iter().for_each(|marker| body.remove(marker));
    Changed::Code
}

fn share(types: &Types, body: &mut Body, markers: &[Value]) {
    let mut by_alloca = BTreeMap::<Value, Vec<Value>>::new();
    markers.iter().for_each(|&marker| by_alloca.entry(body.operand(marker, 0)).or_default().push(marker));
    let mut allocas: Vec<_> = by_alloca.into_iter().collect();
    allocas.sort_by_key(|&(alloca, _)| Reverse(size(types, body, alloca)));

    let mut lifetimes = Lifetimes::new(body);
    let (mut slots, mut replacements) = (Vec::<Slot>::new(), Replacements::new());
    for (alloca, markers) in allocas {
        let Some(ranges) = lifetimes.of(body, &markers) else { continue };
        let index = slots.iter().take(MAX_TRIES).position(|slot| ranges.iter().all(|range| slot.is_free(range)));
        let index = index.unwrap_or_else(|| {
            slots.push(Slot { alloca, taken: BTreeMap::new() });
            slots.len() - 1
        });
        let slot = &mut slots[index];
        slot.taken.extend(ranges.into_iter().map(|range| (range.start, range.end)));
        if let (Op::Alloca(ty, align), Op::Alloca(_, own_align)) = (body.op(slot.alloca), body.op(alloca))
            && slot.alloca != alloca
        {
            body.set_op(slot.alloca, Op::Alloca(ty, align.max(own_align)));
            body.remove(slot.alloca);
            body.insert(slot.alloca, Position::Before(body.first_non_phi(body.entry())));
            body.remove(alloca);
            replacements.insert(alloca, slot.alloca);
        }
    }
    replacements.apply(body);
}

fn size(types: &Types, body: &Body, alloca: Value) -> u64 {
    let ty = if let Op::Alloca(ty, _) = body.op(alloca) { ty } else { Type::Void };
    types.size(ty).saturating_mul(body.as_int(body.operand(alloca, 0)).unwrap_or(0))
}

/// The largest of the allocas that share it, and the end of each range of positions at which one is live, by its start.
struct Slot {
    alloca: Value,
    taken: BTreeMap<u32, u32>,
}

impl Slot {
    fn is_free(&self, range: &Range<u32>) -> bool {
        self.taken.range(..range.end).next_back().is_none_or(|(_, &end)| end <= range.start)
    }
}

/// Instructions are numbered in layout order.
struct Lifetimes {
    positions: SecondaryMap<Value, u32>,
    spans: SecondaryMap<Block, Range<u32>>,
    budget: usize,
}

impl Lifetimes {
    fn new(body: &Body) -> Self {
        let (mut positions, mut spans, mut next) = (SecondaryMap::new(), SecondaryMap::new(), 0);
        for block in body.blocks() {
            let start = next;
            for inst in body.insts(block) {
                positions[inst] = next;
                next += 1;
            }
            spans[block] = start..next;
        }
        Self { positions, spans, budget: BLOCKS_FOR_EACH_INST * next as usize }
    }

    /// The disjoint ranges from each start among an alloca's `markers`, along all paths, up to its next marker. `None`
    /// if it has no start and so is always live, or if the budget is spent.
    fn of(&mut self, body: &Body, markers: &[Value]) -> Option<Vec<Range<u32>>> {
        let starts = markers.iter().filter(|&&marker| body.op(marker) == Op::Intrinsic(Intrinsic::LifetimeStart));
        let mut pending: Vec<_> =
            starts.filter_map(|&start| Some((body.block_of(start)?, self.positions[start] + 1))).collect();
        let (mut ranges, mut entered) = (Vec::new(), FxHashSet::default());
        while let Some((block, start)) = pending.pop() {
            self.budget = self.budget.checked_sub(1)?;
            let next = markers.get(markers.partition_point(|&marker| self.positions[marker] < start));
            match next.map(|&marker| self.positions[marker]).filter(|end| self.spans[block].contains(end)) {
                Some(end) => ranges.push(start..end + 1),
                None => {
                    ranges.push(start..self.spans[block].end);
                    let successors = body.successors(block).iter().filter(|&&successor| entered.insert(successor));
                    pending.extend(successors.map(|&successor| (successor, self.spans[successor].start)));
                }
            }
        }
        (!ranges.is_empty()).then_some(ranges)
    }
}
