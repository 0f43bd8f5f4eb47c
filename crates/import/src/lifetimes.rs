//! Leaves only lifetime markers that name a fixed alloca itself. Older front ends mark a cast of it.

use gcnc_ir::divergence::is_fixed_alloca;
use gcnc_ir::{Body, CastOp, Intrinsic, Op, Type, Value};

use crate::body::BodyBuilder;

/// A longer chain of casts is not followed.
const MAX_CASTS: usize = 8;

impl BodyBuilder<'_> {
    pub(crate) fn lifetime_marker(&mut self, marker: Intrinsic, pointer: Value) -> Value {
        let inst = self.emit(Op::Intrinsic(marker), Type::Void, &[pointer]);
        self.lifetime_markers.push(inst);
        inst
    }

    /// A marker that cannot be traced may be of any alloca, so then none is kept.
    pub(crate) fn settle_lifetime_markers(&mut self) {
        let body = &mut self.body;
        let objects: Option<Vec<_>> =
            self.lifetime_markers.iter().map(|&inst| object(body, body.operand(inst, 0))).collect();
        for (index, &marker) in self.lifetime_markers.iter().enumerate() {
            match objects.as_ref().map(|objects| objects[index]).filter(|&object| is_fixed_alloca(body, object)) {
                Some(alloca) => body.operands_mut(marker)[0] = alloca,
                None => body.remove(marker),
            }
        }
    }
}

fn object(body: &Body, pointer: Value) -> Option<Value> {
    let object = without_casts(body, pointer);
    (matches!(body.op(object), Op::Alloca(..)) || body.is_undefined(object)).then_some(object)
}

/// The pointer that `pointer` is a cast of, or an offset of zero from.
pub(crate) fn without_casts(body: &Body, mut pointer: Value) -> Value {
    for _ in 0..MAX_CASTS {
        match body.op(pointer) {
            Op::Cast(CastOp::Bitcast | CastOp::AddrSpaceCast) => {}
            Op::GetElementPtr(_) if body.operands(pointer)[1..].iter().all(|&index| body.is_zero(index)) => {}
            _ => break,
        }
        pointer = body.operand(pointer, 0);
    }
    pointer
}
