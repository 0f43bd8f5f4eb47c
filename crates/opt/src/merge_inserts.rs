//! Makes one insertion of those that several branches make into the same vector. At a variable index each costs two
//! instructions for every element, and needs a second copy of the vector.
//!
//! ```text
//! a: %x = insertelement %v, %e, %i           join: %element = phi [%e, %a], [%f, %b]
//! b: %y = insertelement %v, %f, %j                 %index = phi [%i, %a], [%j, %b]
//! join: %w = phi [%x, %a], [%y, %b]                %w = insertelement %v, %element, %index
//! ```
//!
//! A branch that leaves the vector alone inserts its first element again.

use cranelift_entity::SecondaryMap;
use gcnc_ir::{Block, Body, Op, Position, Type, Value};

use crate::Flow;

/// For a shorter vector, the PHIs cost as much as is saved.
const SHORTEST_VECTOR: u32 = 4;

pub fn run(body: &mut Body, flow: &Flow) -> bool {
    let uses = body.use_counts();
    let mut changed = false;
    for &block in flow.cfg.reverse_post_order() {
        let phis: Vec<Value> =
            body.phis(block).filter(|&phi| body.ty(phi).element_count() >= SHORTEST_VECTOR).collect();
        let mut rest = None;
        for phi in phis {
            let vector = shared_vector(body, &uses, phi);
            let is_available = |&vector: &Value| {
                body.block_of(vector).is_none_or(|home| flow.dominators.strictly_dominates(home, block))
            };
            if let Some(vector) = vector.filter(is_available) {
                let rest = *rest.get_or_insert_with(|| body.first_non_phi(block));
                merge(body, block, phi, vector, rest);
                changed = true;
            }
        }
    }
    changed
}

/// The vector that each value of `phi` is, or inserts into, if at least two and at least half of them insert.
fn shared_vector(body: &Body, uses: &SecondaryMap<Value, u32>, phi: Value) -> Option<Value> {
    let is_insertion = |value: Value| {
        body.op(value) == Op::InsertElement && uses[value] == 1 && body.ty(body.operand(value, 2)) == Type::I32
    };
    let values = body.operands(phi);
    let mut variable = values.iter().filter(|&&value| is_insertion(value) && !body.is_constant(body.operand(value, 2)));
    let vector = body.operand(*variable.next()?, 0);
    let count = 1 + variable.count();
    let all_fit =
        values.iter().all(|&value| value == vector || is_insertion(value) && body.operand(value, 0) == vector);
    (all_fit && count >= 2 && 2 * count >= values.len()).then_some(vector)
}

fn merge(body: &mut Body, block: Block, phi: Value, vector: Value, rest: Value) {
    let zero = body.zero(Type::I32);
    let [element, index] = [body.ty(phi).element(), Type::I32].map(|ty| body.at_start(block).phi(ty, &[]));
    for (from, value) in body.incoming(phi).collect::<Vec<_>>() {
        let entries = match value == vector {
            true => [body.before_terminator(from).extract_element(vector, zero), zero],
            false => [body.operand(value, 1), body.operand(value, 2)],
        };
        body.add_incoming(element, from, entries[0]);
        body.add_incoming(index, from, entries[1]);
    }
    body.rewrite(phi, Op::InsertElement, &[vector, element, index]);
    body.insert(phi, Position::Before(rest));
}
