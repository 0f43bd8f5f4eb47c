//! Gives each cycle one entry. All edges to the entries of a cycle go to a new header, which picks the right one.
//!
//! ```text
//! entry: br c, a, b          entry: jump hub
//! a:     jump b        =>    hub:   k = phi [c ? 0 : 1, entry], [1, a], [0, b];  switch k, a, b
//! b:     jump a              a, b:  jump hub
//! ```
//!
//! A block that dominated another still does, so only the PHIs of the entries move.
//!
//! The states of a state machine form cycles within cycles, about as deep as there are states. Such a nest is
//! *flattened*: one hub picks among all its states, and values that cross the hub do so in variables. Lanes then no
//! longer wait for one another after an inner cycle, so a nest with a convergent operation keeps each cycle that one of
//! its blocks dominates.

use std::cell::LazyCell;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use gcnc_graph::{Cfg, DominatorTree, Loop, LoopForest};
use gcnc_ir::{Block, Body, Error, Local, Locals, Op, Position, Replacements, Result, Type, Value};
use rustc_hash::FxHashSet;

use crate::cleanup::{Incoming, fold_idle_branches, remove_unreachable_blocks, set_incoming};
use crate::edge_writes::{Slots, insert_writes};
use crate::switch::{lower_switches, switch_blocks};

/// Irreducible cycles that nest more deeply than this are flattened.
const SHALLOW_NEST: u32 = 4;
/// The limit for those that cannot be flattened, where each level takes a pass over the function.
const MAX_LEVELS: usize = 64;
/// Up to this many entries keep PHIs of their own in the hub, so that uniform values stay apart from divergent ones.
const FEW_ENTRIES: usize = 8;

/// Leaves `body` without irreducible cycles and unreachable blocks, and returns its graph and loops.
pub fn fix_irreducible(body: &mut Body) -> Result<(Cfg<Block>, LoopForest<Block>)> {
    fold_idle_branches(body);
    let mut levels = 0;
    loop {
        let cfg = remove_unreachable_blocks(body);
        let loops = LoopForest::new(&cfg);
        let cycles = outermost_irreducible(&loops);
        let Some(&first) = cycles.first() else { return Ok((cfg, loops)) };
        if levels == MAX_LEVELS {
            let message = format!("irreducible cycles with a convergent operation nest more than {MAX_LEVELS} deep");
            let loc = body.loc(body.terminator(loops.header(first)));
            return Err(Error::new(loc, message).with_help("write the cycles as one loop around a `switch`"));
        }
        if !switch_blocks(body).is_empty() {
            lower_switches(body);
            continue;
        }
        let hubs = plan_hubs(body, &cfg, &loops, &cycles);
        if hubs.loops_to_keep.is_empty() {
            add_hubs(body, &cfg, hubs);
            levels += 1;
        } else {
            hubs.loops_to_keep.iter().for_each(|(header, sources)| add_preheader(body, *header, sources));
        }
    }
}

/// A hub changes the cycles inside its own, so those wait for the next round.
fn outermost_irreducible(loops: &LoopForest<Block>) -> Vec<Loop> {
    let mut is_covered = SecondaryMap::<Loop, bool>::new();
    let mut cycles = Vec::new();
    for cycle in loops.loops().rev() {
        let waits = loops.parent(cycle).is_some_and(|parent| is_covered[parent]);
        is_covered[cycle] = waits || !loops.is_reducible(cycle);
        if !waits && !loops.is_reducible(cycle) {
            cycles.push(cycle);
        }
    }
    cycles
}

#[derive(Default)]
struct Hubs {
    /// The blocks that each leads to.
    targets: Vec<Vec<Block>>,
    /// Whether some value may no longer dominate its uses.
    breaks_dominance: bool,
    /// The targets that head a loop which must not pass through the hub, each with the blocks that enter it.
    loops_to_keep: Vec<(Block, Vec<Block>)>,
}

fn plan_hubs(body: &Body, cfg: &Cfg<Block>, loops: &LoopForest<Block>, cycles: &[Loop]) -> Hubs {
    let (depths, dominators) = (irreducible_depths(loops), LazyCell::new(|| DominatorTree::new(cfg)));
    let (mut hubs, mut owners) = (Hubs::default(), Owners::new());
    for &cycle in cycles {
        let blocks = loops.blocks(cycle);
        let is_entry = |block: Block| cfg.predecessors(block).iter().any(|&from| !loops.contains(cycle, from));
        if depths[cycle] <= SHALLOW_NEST {
            hubs.targets.push(blocks.iter().copied().filter(|&block| is_entry(block)).collect());
        } else if blocks.iter().any(|&block| body.insts(block).any(|inst| body.is_convergent(inst))) {
            let is_undominated =
                |&block: &Block| dominators.immediate_dominator(block).is_some_and(|it| !loops.contains(cycle, it));
            let targets: Vec<Block> = blocks.iter().copied().filter(is_undominated).collect();
            for &target in &targets {
                let (latches, sources): (Vec<Block>, Vec<Block>) =
                    cfg.predecessors(target).iter().partition(|&&from| dominators.dominates(target, from));
                hubs.loops_to_keep.extend((!latches.is_empty()).then_some((target, sources)));
            }
            hubs.targets.push(targets);
        } else {
            let heads_nest = |block| loops.headed_by(block).is_some_and(|inner| depths[inner] > 0);
            hubs.targets.push(find_states(cfg, blocks, |block| is_entry(block) || heads_nest(block), &mut owners));
            hubs.breaks_dominance = true;
        }
    }
    hubs
}

/// Leads `sources` to `header` by way of one new block.
fn add_preheader(body: &mut Body, header: Block, sources: &[Block]) {
    let preheader = body.create_block();
    body.place_block_before(preheader, Some(header));
    let is_source: FxHashSet<Block> = sources.iter().copied().collect();
    body.for_each_phi(header, |body, phi| {
        let (entering, mut kept): (Incoming, Incoming) =
            body.incoming(phi).partition(|(from, _)| is_source.contains(from));
        let ty = body.ty(phi);
        kept.push((preheader, body.at_end(preheader).phi(ty, &entering)));
        set_incoming(body, phi, &kept);
    });
    sources.iter().for_each(|&from| body.redirect(from, header, preheader));
    let loc = body.loc(body.terminator(header));
    body.at_end(preheader).with_loc(loc).jump(header);
}

fn add_hubs(body: &mut Body, cfg: &Cfg<Block>, hubs: Hubs) {
    let (mut locals, mut writes) = (Locals::default(), Vec::new());
    for targets in hubs.targets.iter().filter(|targets| targets.len() > FEW_ENTRIES) {
        let mut slots = Slots::default();
        targets.iter().for_each(|&target| slots.demote_phis(body, &mut locals, target, &mut writes));
    }
    insert_writes(body, writes);
    let mut scratch = Scratch::default();
    for targets in &hubs.targets {
        add_hub(body, cfg, targets, &mut scratch);
    }
    lower_switches(body);
    if hubs.breaks_dominance || !locals.is_empty() {
        let cfg = remove_unreachable_blocks(body);
        let dominators = DominatorTree::new(&cfg);
        restore_dominance(body, &dominators, &mut locals);
        locals.promote(body, &cfg, &dominators, Replacements::new());
    }
}

/// The state that each block of a flattened nest belongs to.
type Owners = SecondaryMap<Block, PackedOption<Block>>;

/// For each loop, the most irreducible cycles that lie in one another from it inwards.
fn irreducible_depths(loops: &LoopForest<Block>) -> SecondaryMap<Loop, u32> {
    let mut depths = SecondaryMap::<Loop, u32>::new();
    for cycle in loops.loops() {
        depths[cycle] += u32::from(!loops.is_reducible(cycle));
        if let Some(parent) = loops.parent(cycle) {
            depths[parent] = depths[parent].max(depths[cycle]);
        }
    }
    depths
}

/// The `blocks` that the hub of a flattened nest leads to: those that it must, and those that several of them lead to.
/// Every other block then belongs to one state, and keeps its branches and loops.
fn find_states(
    cfg: &Cfg<Block>,
    blocks: &[Block],
    must_be_state: impl Fn(Block) -> bool,
    owners: &mut Owners,
) -> Vec<Block> {
    let mut states = Vec::new();
    for &block in blocks {
        let sources = cfg.predecessors(block).iter().filter(|&&from| !cfg.is_back_edge(from, block));
        let mut inherited = sources.map(|&from| owners[from]);
        let first = inherited.next().unwrap_or_default();
        if must_be_state(block) || inherited.any(|owner| owner != first) {
            states.push(block);
            owners[block] = block.into();
        } else {
            owners[block] = first;
        }
    }
    states
}

/// Passes each value through a variable to the uses that it no longer dominates.
fn restore_dominance(body: &mut Body, dominators: &DominatorTree<Block>, locals: &mut Locals) {
    let mut carriers = SecondaryMap::<Value, Option<Local>>::new();
    for user in body.all_insts().collect::<Vec<_>>() {
        for index in 0..body.operands(user).len() {
            let value = body.operand(user, index);
            let place = if body.op(user) == Op::Phi { body.terminator(body.block_operands(user)[index]) } else { user };
            let (Some(home), Some(block)) = (body.block_of(value), body.block_of(place)) else { continue };
            if dominators.dominates(home, block) {
                continue;
            }
            let carrier = *carriers[value].get_or_insert_with(|| {
                let carrier = locals.declare(body, body.ty(value));
                carrier.write(&mut body.before_terminator(home), value);
                carrier
            });
            body.operands_mut(user)[index] = carrier.read(&mut body.before(place));
        }
    }
}

/// Tables that are empty between uses.
#[derive(Default)]
struct Scratch {
    entry_numbers: SecondaryMap<Block, PackedOption<Value>>,
    incoming: SecondaryMap<Block, PackedOption<Value>>,
}

fn add_hub(body: &mut Body, cfg: &Cfg<Block>, entries: &[Block], scratch: &mut Scratch) {
    let hub = body.create_block();
    body.place_block_before(hub, Some(entries[0]));
    body.set_block_name(hub, "irr.guard");
    let loc = body.loc(body.terminator(entries[0]));
    let mut sources: Vec<Block> = entries.iter().flat_map(|&entry| cfg.predecessors(entry)).copied().collect();
    sources.sort_unstable();
    sources.dedup();

    for &entry in entries {
        body.for_each_phi(entry, |body, phi| {
            for (from, value) in body.incoming(phi) {
                scratch.incoming[from] = value.into();
            }
            let poison = body.poison(body.ty(phi));
            let value_from = |&from: &Block| (from, scratch.incoming[from].take().unwrap_or(poison));
            let incoming: Incoming = sources.iter().map(value_from).collect();
            set_incoming(body, phi, &incoming);
            body.insert(phi, Position::End(hub));
        });
    }

    let numbers: Vec<Value> = (0..entries.len()).map(|number| body.int(Type::I32, number as i64)).collect();
    for (&entry, &number) in entries.iter().zip(&numbers) {
        scratch.entry_numbers[entry] = number.into();
    }
    let choices: Incoming = sources.iter().map(|&from| (from, redirect(body, from, hub, scratch))).collect();
    for &entry in entries {
        scratch.entry_numbers[entry] = None.into();
    }
    let choice = body.at_end(hub).with_loc(loc).phi(Type::I32, &choices);
    let operands: Vec<Value> = std::iter::once(choice).chain(numbers[1..].iter().copied()).collect();
    body.at_end(hub).terminator(Op::Switch, &operands, entries);
}

/// Sends the edges from `block` to entries to `hub`, and returns the number of the entry that was meant.
fn redirect(body: &mut Body, block: Block, hub: Block, scratch: &Scratch) -> Value {
    let terminator = body.terminator(block);
    let mut meant = body.successors(block).iter().filter_map(|&to| Some((to, scratch.entry_numbers[to].expand()?)));
    let (entry, number) = meant.next().expect("the block leads to an entry");
    let Some((_, other_number)) = meant.next() else {
        body.redirect(block, entry, hub);
        return number;
    };
    let condition = body.operand(terminator, 0);
    body.make_jump(terminator, hub);
    body.before(terminator).select(condition, number, other_number)
}
