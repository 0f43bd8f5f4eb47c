//! Orders a region as its [`Hint`]s ask, as far as the dependences allow.

use gcnc_mir::ssa::Pressure;

use crate::cursor::Cursor;
use crate::hints::{Classes, Hint};
use crate::node::Node;

/// No instruction is fetched from further ahead, which keeps the time linear.
const WINDOW: usize = 1024;

/// Groups get their instructions whatever that costs in registers, since their author counted them. Spreading keeps
/// within `limit`.
pub fn steer(cursor: &mut Cursor, hints: &[Hint], limit: Pressure) {
    let mut spread = Classes::empty();
    for &hint in hints {
        match hint {
            Hint::Group { classes, size } => fill_group(cursor, classes, size),
            Hint::Spread(classes) => spread |= classes,
            Hint::Barrier { .. } => {}
        }
    }
    spread_among_products(cursor, spread, limit);
}

fn is_among(cursor: &Cursor, node: Node, classes: Classes) -> bool {
    cursor.graph.nodes[node].classes.intersects(classes)
}

fn fill_group(cursor: &mut Cursor, classes: Classes, size: usize) {
    for _ in 0..size {
        let Some(head) = cursor.head() else { return };
        let mut ahead = cursor.given()[cursor.rank(head)..].iter().copied().take(WINDOW);
        let Some(member) = ahead.find(|&node| !cursor.is_taken(node) && is_among(cursor, node, classes)) else {
            return;
        };
        take_with_sources(cursor, member);
    }
}

fn take_with_sources(cursor: &mut Cursor, node: Node) {
    let graph = cursor.graph;
    let mut pending = vec![(node, graph.predecessors(node).iter())];
    while let Some((node, sources)) = pending.last_mut() {
        match sources.find(|edge| !cursor.is_taken(edge.node)) {
            Some(source) => pending.push((source.node, graph.predecessors(source.node).iter())),
            None => {
                cursor.take(*node);
                pending.pop();
            }
        }
    }
}

/// Takes all that is left. Before each product go as many of `classes` as fall to its share.
fn spread_among_products(cursor: &mut Cursor, classes: Classes, limit: Pressure) {
    let count =
        |classes| cursor.given().iter().filter(|&&it| !cursor.is_taken(it) && is_among(cursor, it, classes)).count();
    let share = count(classes).div_ceil(count(Classes::MATRIX).max(1));
    let mut since_product = 0;
    while let Some(head) = cursor.head() {
        // Early if this product's share is not yet full, and late if a product can go first.
        let wanted = match since_product < share {
            true => is_among(cursor, head, Classes::MATRIX).then_some(classes),
            false => is_among(cursor, head, classes).then_some(Classes::MATRIX),
        };
        let suits = |wanted, node| is_among(cursor, node, wanted) && cursor.has_room(node, cursor.growth(node), limit);
        let next = wanted.and_then(|wanted| cursor.ready_within(WINDOW / 8).find(|&node| suits(wanted, node)));
        let next = next.unwrap_or(head);
        if is_among(cursor, next, Classes::MATRIX) {
            since_product = 0;
        }
        since_product += usize::from(is_among(cursor, next, classes));
        cursor.take(next);
    }
}
