//! Orders the instructions of each block before allocation: first for few registers, then for latency.
//! Internal to gcnc: no stable interface.
//!
//! Three steps each start from the order of the one before. Sinking finds how few registers the function needs, which
//! fixes the occupancy to keep. Hoisting then spends the registers that this occupancy leaves on early loads, and gives
//! up a few waves only if that hides more memory latency. Interleaving fills stalls with what is left. No step looks
//! further than a fixed window, so the time is linear.
//!
//! ```text
//! %a = load %p             %a = load %p
//! %x = mul %a, %a          %b = load %q
//! %b = load %q             %x = mul %a, %a
//! %y = add %x, %b          %y = add %x, %b
//! ```

mod cursor;
mod graph;
mod hints;
mod hoist;
mod interleave;
mod memory;
mod node;
mod runs;
mod sink;
mod steer;
mod webs;

use cranelift_entity::EntityRef;
use gcnc_mir::ssa::Pressure;
use gcnc_mir::{Function, Inst, Stage};

use self::cursor::Cursor;
use self::graph::{Graph, Region};
use self::hints::Classes;
use self::node::Node;
use self::sink::{Fallback, Sinker};

/// Room for what allocation loses to the alignment and contiguity of tuples.
const FRAGMENTATION: Pressure = Pressure { scalar: 12, vector: 4, accumulator: 0 };
/// A callable function must save the registers beyond these before it uses them.
const FREE_IN_CALLEE: Pressure = Pressure { scalar: 24, vector: 36, accumulator: 32 };
/// So few lower no processor's occupancy.
const FEW_VGPRS: i32 = 20;
/// Up to the first count, any VGPR that costs no wave may hide a short latency. Above it, only a few more than are needed.
const MODEST_VGPRS: i32 = 92;
const SHORT_LATENCY_VGPRS: i32 = 4;
/// How much more a trip to memory counts in a loop.
const LOOP_WEIGHT: u64 = 8;
/// The entry, two instructions to exchange, and the exit.
const SMALLEST: usize = 4;

pub fn order_instructions(function: &mut Function) {
    if function.stage != Stage::Ssa || function.insts().nth(SMALLEST - 1).is_none() {
        return;
    }
    let graph = Graph::new(function);
    let mut order: Vec<Node> = graph.nodes.keys().collect();
    let mut cursor = Cursor::new(&graph);

    let needed = sink_where_it_helps(function, &graph, &mut order, &mut cursor);
    let Hoisted { mut order, used, limit: affordable, .. } =
        hoist_at_best_occupancy(function, &order, needed, &mut cursor);
    let spare = affordable.min(Pressure { vector: (used.vector + used.vector / 8).max(FEW_VGPRS), ..affordable });
    let spare = for_short_latencies(spare, needed).max(used.min(affordable));
    for region in &graph.regions {
        cursor.start(region, &order[region.span()]);
        match region.hints.is_empty() {
            true => interleave::interleave(&mut cursor, spare),
            false => steer::steer(&mut cursor, &region.hints, affordable),
        }
        cursor.finish(&mut order[region.span()]);
    }
    rearrange(function, &graph, &order);
}

/// Returns the registers that the function then needs. A region that is not at that peak keeps its author's order.
fn sink_where_it_helps(function: &Function, graph: &Graph, order: &mut [Node], cursor: &mut Cursor) -> Pressure {
    let Pressure { scalar: scalar_room, vector: free_vgprs, .. } =
        affordable(function, most_waves(function, Pressure::default()));
    let budget = affordable(function, 1).vector;
    let peak = graph.regions.iter().fold(graph.peak_outside_regions, |peak, region| peak.max(region.peak));
    if peak.vector <= FEW_VGPRS && peak.scalar <= scalar_room {
        return peak;
    }
    let mut sinker = Sinker::new(graph, scalar_room);
    let mut needed = graph.peak_outside_regions;
    let mut by_peak: Vec<&Region> = graph.regions.iter().collect();
    by_peak.sort_by_key(|region| -region.peak.vector);
    for region in by_peak {
        let mut peak = region.peak;
        let (order, goal) = (&mut order[region.span()], needed.vector.min(budget));
        if peak.vector > goal || peak.scalar > scalar_room {
            sinker.sink(region, order, Fallback::Latest);
            peak = cursor.start(region, order);
        }
        let has_products = || region.span().any(|node| graph.nodes[Node::new(node)].classes.contains(Classes::MATRIX));
        for fallback in [Fallback::Cheapest, Fallback::Products] {
            if peak.vector <= goal.max(free_vgprs) || fallback == Fallback::Products && !has_products() {
                break;
            }
            let mut greedy = order.to_vec();
            sinker.sink(region, &mut greedy, fallback);
            let its_peak = cursor.start(region, &greedy);
            if its_peak.vector < peak.vector && its_peak.scalar <= peak.scalar.max(scalar_room) {
                order.copy_from_slice(&greedy);
                peak = its_peak;
            }
        }
        needed = needed.max(peak);
    }
    needed
}

/// An order with early loads.
struct Hoisted {
    order: Vec<Node>,
    limit: Pressure,
    used: Pressure,
    /// Weighted by how often they are likely to be made.
    round_trips: u64,
    is_cramped: bool,
}

/// Waves hide each other's trips to memory, so the trips for each wave say which occupancy stalls least.
fn hoist_at_best_occupancy(function: &Function, order: &[Node], needed: Pressure, cursor: &mut Cursor) -> Hoisted {
    // What is needed anyway is free to use, unless it has to be spilled.
    let floor = needed.min(affordable(function, 1));
    let mut hoist_at = |waves| hoist_all(order.to_vec(), needed, affordable(function, waves).max(floor), cursor);
    let waves = most_waves(function, needed);
    let (kept, fewer_waves) = (hoist_at(waves), waves - waves / 4);
    if !kept.is_cramped || kept.round_trips <= LOOP_WEIGHT || fewer_waves == waves {
        return kept;
    }
    let roomy = hoist_at(fewer_waves);
    let saves_a_third = 3 * roomy.round_trips * u64::from(waves) <= 2 * kept.round_trips * u64::from(fewer_waves);
    if saves_a_third { roomy } else { kept }
}

fn hoist_all(order: Vec<Node>, needed: Pressure, limit: Pressure, cursor: &mut Cursor) -> Hoisted {
    let mut hoisted = Hoisted { order, limit, used: needed, round_trips: 0, is_cramped: false };
    for region in cursor.graph.regions.iter().filter(|region| region.has_loads) {
        let order = &mut hoisted.order[region.span()];
        cursor.start(region, order);
        let overlap = hoist::hoist_loads(cursor, [limit, for_short_latencies(limit, needed)]);
        hoisted.used = hoisted.used.max(cursor.finish(order));
        hoisted.round_trips += u64::from(overlap.round_trips) * if region.is_in_loop { LOOP_WEIGHT } else { 1 };
        hoisted.is_cramped |= overlap.is_cramped;
    }
    hoisted
}

/// Other waves hide a short latency too. So a large kernel spends little on it, and leaves its tuples room to be placed.
fn for_short_latencies(limit: Pressure, needed: Pressure) -> Pressure {
    Pressure { vector: limit.vector.min((needed.vector + SHORT_LATENCY_VGPRS).max(MODEST_VGPRS)), ..limit }
}

/// The occupancy that `needed` registers allow, as far as it is of use.
fn most_waves(function: &Function, needed: Pressure) -> u8 {
    let vgprs = (needed.vector + FRAGMENTATION.vector).min(function.budget.vgprs.into());
    function.target.waves_with_vgprs(vgprs as u16).min(function.budget.useful_waves)
}

/// The most registers that leave room for `waves`.
fn affordable(function: &Function, waves: u8) -> Pressure {
    let (target, budget) = (&function.target, function.budget);
    let room = Pressure {
        scalar: i32::from(target.max_sgprs(waves).min(budget.sgprs)) - FRAGMENTATION.scalar,
        vector: i32::from(target.max_vgprs(waves).min(budget.vgprs)) - FRAGMENTATION.vector,
        accumulator: budget.agprs.into(),
    };
    if function.convention.is_entry() { room } else { room.min(FREE_IN_CALLEE) }
}

fn rearrange(function: &mut Function, graph: &Graph, order: &[Node]) {
    let mut moved: Vec<Option<Inst>> = Vec::new();
    for region in &graph.regions {
        let nodes = &order[region.span()];
        if nodes.is_sorted() {
            continue;
        }
        let span = graph.insts_of(region);
        let insts = &mut function.blocks[region.block].insts[span.clone()];
        let placeholder = || Inst::new(gcnc_mir::Pseudo::ImplicitDef, []);
        moved.extend(insts.iter_mut().map(|inst| Some(std::mem::replace(inst, placeholder()))));
        let old_places = nodes.iter().flat_map(|&node| graph.nodes[node].insts());
        for (inst, taken) in insts.iter_mut().zip(old_places.filter_map(|place| moved[place - span.start].take())) {
            *inst = taken;
        }
        moved.clear();
    }
}
