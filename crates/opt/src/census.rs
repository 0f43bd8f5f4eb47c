//! One look at a body, so that passes with nothing to do need not run.

use cranelift_entity::EntityRef;
use gcnc_ir::{AddrSpace, Body, Op, Type, Value};

/// Each is true if the body may have such a thing.
#[derive(Default)]
pub struct Census {
    pub has_allocas: bool,
    pub has_atomics: bool,
    pub has_constant_expressions: bool,
    pub has_element_pointers: bool,
    pub has_flat_pointers: bool,
    pub has_memory_accesses: bool,
    /// Promoting an alloca can make more.
    pub has_variable_inserts: bool,
}

impl Census {
    pub fn of(body: &Body) -> Self {
        let mut census = Self::default();
        for value in (0..body.value_count()).map(Value::new) {
            let op = body.op(value);
            match op {
                Op::Constant(_) | Op::Argument(_) => {}
                _ if body.is_constant(value) => census.has_constant_expressions = true,
                Op::Alloca(..) => census.has_allocas = true,
                Op::AtomicRmw(..) => census.has_atomics = true,
                Op::GetElementPtr(_) => census.has_element_pointers = true,
                Op::InsertElement => census.has_variable_inserts |= !body.is_constant(body.operand(value, 2)),
                _ => {}
            }
            census.has_memory_accesses |= op.access().is_some();
            census.has_flat_pointers |= body.ty(value) == Type::Ptr(AddrSpace::FLAT) && body.as_global(value).is_none();
        }
        census.has_memory_accesses |= census.has_allocas;
        census
    }
}
