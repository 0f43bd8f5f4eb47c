//! Fills the cycles in which the next instruction would wait for a result with later work that need not.

use cranelift_entity::EntityRef;
use gcnc_mir::ssa::Pressure;

use crate::cursor::Cursor;
use crate::node::Node;

const WINDOW: usize = 128;
const CANDIDATES: usize = 10;

pub fn interleave(cursor: &mut Cursor, limit: Pressure) {
    let graph = cursor.graph;
    let first = cursor.given().iter().min().map_or(0, |node| node.index());
    // When the sources of each node will have arrived.
    let mut arrivals = vec![0u32; cursor.given().len()];
    let mut now = 0u32;
    while let Some(head) = cursor.head() {
        let start_of = |node: Node| arrivals[node.index() - first].max(now);
        let mut best = head;
        if start_of(head) > now {
            for node in cursor.ready_within(WINDOW).take(CANDIDATES) {
                if start_of(node) < start_of(best) && cursor.has_room(node, cursor.growth(node), limit) {
                    best = node;
                    if start_of(best) == now {
                        break;
                    }
                }
            }
        }
        let (start, data) = (start_of(best), &graph.nodes[best]);
        now = start.saturating_add(data.issue.into());
        for edge in graph.successors(best).iter().filter(|edge| edge.is_data) {
            let arrival = &mut arrivals[edge.node.index() - first];
            *arrival = start.saturating_add(data.latency.into()).max(*arrival);
        }
        cursor.take(best);
    }
}
