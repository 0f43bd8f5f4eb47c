//! Issues loads, with the arithmetic behind their addresses, as early as registers allow and latency rewards.

use gcnc_mir::ssa::Pressure;
use gcnc_target::Unit;
use smallvec::SmallVec;

use crate::cursor::Cursor;
use crate::graph::Kind;
use crate::node::Node;

/// How many nodes a load through each unit may pass. Scalar loads go first, since one wait covers them all.
const REACH: [(Unit, usize); 3] = [(Unit::Smem, 256), (Unit::Vmem, 384), (Unit::Lds, 64)];
/// LDS answers soon, so a load that goes further ahead than these cycles only holds registers.
const LDS_LEAD: u32 = 80;
/// The most nodes that may have to go ahead of one load.
const LARGEST_PLAN: usize = 24;
/// How many loads that cannot go yet are passed over in search of one that can.
const PATIENCE: usize = 8;
/// Loads come into reach as the head advances, so they are looked for at least this often.
const STRIDE: usize = 16;

type Plan = SmallVec<[Node; LARGEST_PLAN]>;

/// How well a region's vector loads came to overlap.
#[derive(Clone, Copy, Default)]
pub struct Overlap {
    /// How often the wave waits for a load that it issued since it last did so.
    pub round_trips: u32,
    /// Whether a load stayed back for lack of registers.
    pub is_cramped: bool,
}

/// Loads from LDS keep within the second limit.
pub fn hoist_loads(cursor: &mut Cursor, limits: [Pressure; 2]) -> Overlap {
    let loads_through = |unit| {
        let is_load = |node: &Node| cursor.graph.nodes[*node].kind == Kind::Load(unit);
        cursor.given().iter().copied().rev().filter(is_load).collect::<Vec<_>>()
    };
    let mut waiting = REACH.map(|(unit, _)| loads_through(unit));
    let mut hoister = Hoister { cursor, limits, in_flight: Vec::new(), overlap: Overlap::default() };
    let mut since_search = STRIDE;
    while let Some(head) = hoister.cursor.head() {
        let waits = hoister.awaited_by(head).next().is_some();
        if since_search >= STRIDE || waits && since_search > 0 {
            REACH.iter().zip(&mut waiting).for_each(|(&(unit, reach), loads)| hoister.search(loads, unit, reach));
            since_search = 0;
            continue;
        }
        hoister.take(head);
        // A result that has arrived, or a store that has gone, may be what a load was held up by.
        let frees_loads = waits || hoister.cursor.graph.nodes[head].kind == Kind::Effect;
        since_search += if frees_loads { STRIDE } else { 1 };
    }
    hoister.overlap
}

struct Hoister<'a, 'g> {
    cursor: &'a mut Cursor<'g>,
    limits: [Pressure; 2],
    /// The loads that were taken and that nothing has waited for, oldest first.
    in_flight: Vec<Flight>,
    overlap: Overlap,
}

struct Flight {
    load: Node,
    unit: Unit,
    /// The round trips before its issue.
    trip: u32,
}

impl Hoister<'_, '_> {
    /// `loads` has the earliest last.
    fn search(&mut self, loads: &mut Vec<Node>, unit: Unit, reach: usize) {
        let mut passed_over = Plan::new();
        while passed_over.len() < PATIENCE
            && let Some(&load) = loads.last()
        {
            if !self.cursor.is_taken(load) {
                // The address may still be live when the result arrives.
                let growth = self.cursor.growth(load).max(Pressure::default());
                if self.cursor.distance(load) > reach || unit == Unit::Lds && self.cursor.delay(load) > LDS_LEAD {
                    break;
                }
                if !self.cursor.has_room(load, growth, self.limits[usize::from(unit == Unit::Lds)]) {
                    self.overlap.is_cramped |= unit == Unit::Vmem;
                    break;
                }
                match self.plan(load, unit) {
                    Some(plan) => plan.into_iter().for_each(|node| self.take(node)),
                    None => passed_over.push(load),
                }
            }
            loads.pop();
        }
        loads.extend(passed_over.into_iter().rev());
    }

    /// `load` and the untaken nodes that it needs, in order, if those are few and need not wait as long as it will.
    fn plan(&self, load: Node, unit: Unit) -> Option<Plan> {
        let graph = self.cursor.graph;
        let mut plan = Plan::from_slice(&[load]);
        let mut visited = 0;
        while let Some(&node) = plan.get(visited) {
            visited += 1;
            if self.awaited_by(node).any(|awaited| unit != Unit::Vmem || awaited == Unit::Vmem) {
                return None;
            }
            for edge in graph.predecessors(node).iter().filter(|edge| !self.cursor.is_taken(edge.node)) {
                if graph.nodes[edge.node].kind != Kind::Compute || plan.len() == LARGEST_PLAN {
                    return None;
                }
                if !plan.contains(&edge.node) {
                    plan.push(edge.node);
                }
            }
        }
        plan.sort_unstable_by_key(|&node| self.cursor.rank(node));
        Some(plan)
    }

    /// The units of the loads in flight whose results `node` reads.
    fn awaited_by(&self, node: Node) -> impl Iterator<Item = Unit> {
        self.loads_read_by(node).filter(|&(load, _)| self.place_in_flight(load).is_some()).map(|(_, unit)| unit)
    }

    fn place_in_flight(&self, load: Node) -> Option<usize> {
        self.in_flight.iter().position(|flight| flight.load == load)
    }

    fn loads_read_by(&self, node: Node) -> impl Iterator<Item = (Node, Unit)> {
        let graph = self.cursor.graph;
        graph.predecessors(node).iter().filter_map(|edge| match graph.nodes[edge.node].kind {
            Kind::Load(unit) if edge.is_data => Some((edge.node, unit)),
            _ => None,
        })
    }

    fn take(&mut self, node: Node) {
        for (load, unit) in self.loads_read_by(node).collect::<SmallVec<[_; 4]>>() {
            // A wait covers the older loads of its unit, and all scalar ones.
            if let Some(awaited) = self.place_in_flight(load) {
                let starts_trip = unit == Unit::Vmem && self.in_flight[awaited].trip == self.overlap.round_trips;
                self.overlap.round_trips += u32::from(starts_trip);
                let covered = if unit == Unit::Smem { self.in_flight.len() } else { awaited + 1 };
                self.in_flight.extract_if(..covered, |flight| flight.unit == unit).for_each(drop);
            }
        }
        if let Kind::Load(unit) = self.cursor.graph.nodes[node].kind {
            // No counter goes higher, so the oldest has arrived by now.
            if self.in_flight.len() == 64 {
                self.in_flight.remove(0);
            }
            self.in_flight.push(Flight { load: node, unit, trip: self.overlap.round_trips });
        }
        self.cursor.take(node);
    }
}
