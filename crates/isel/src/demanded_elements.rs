//! Which elements of a value anything reads, so that a load can fetch fewer and an atomic need not return.

use std::cell::OnceCell;

use cranelift_entity::SecondaryMap;
use gcnc_ir::{Body, Op, Value};

/// Computed when it is first asked, which most functions never do.
#[derive(Default)]
pub(crate) struct DemandedElements(OnceCell<SecondaryMap<Value, u8>>);

impl DemandedElements {
    /// One bit for each of the first eight elements. It is zero only for a value without uses.
    pub fn elements(&self, body: &Body, value: Value) -> u8 {
        self.0.get_or_init(|| of_all(body))[value]
    }
}

fn of_all(body: &Body) -> SecondaryMap<Value, u8> {
    let mut demand = SecondaryMap::with_capacity(body.value_count());
    for inst in body.all_insts() {
        match (body.op(inst), body.operands(inst)) {
            (Op::ExtractElement, &[vector, index]) if let Some(element @ 0..8) = body.as_int(index) => {
                demand[vector] |= 1 << element;
            }
            (_, operands) => operands.iter().for_each(|&operand| demand[operand] = u8::MAX),
        }
    }
    demand
}
