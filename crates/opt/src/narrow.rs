//! Does 64-bit arithmetic in 32 bits where the values fit, loop counters included.
//!
//! ```text
//! %a = zext i32 %x to i64        %fits = icmp ult i64 %b, 1 << 32
//! %q = udiv i64 %a, %b           %low = udiv i32 %x, (select %fits, trunc %b, 1)
//!                                %q = zext (select %fits, %low, 0)
//! ```

use gcnc_ir::{BinaryOp, Block, Body, Builder, CastOp, Flags, IntPredicate, Op, Position, Type, Value};
use smallvec::SmallVec;

use crate::interval::{encloses, signed_limits, unsigned_limits};
use crate::pass::{Changed, Context};
use crate::ranges::Ranges;

pub fn run(body: &mut Body, context: &Context) -> Changed {
    let (ranges, flow) = (Ranges::new(body, context), context.flow);
    let mut changed = false;
    for &block in flow.cfg.reverse_post_order() {
        if flow.cfg.predecessors(block).iter().any(|&from| flow.cfg.is_back_edge(from, block)) {
            changed |= narrow_phis(body, &ranges, block);
        }
        body.for_each_inst(block, |body, inst| {
            if let (Op::Binary(op), Type::I64) = (body.op(inst), body.ty(inst))
                && let Some((extension, narrow)) = narrowed(&mut body.before(inst), &ranges, inst, op)
            {
                body.rewrite(inst, Op::Cast(extension), &[narrow]);
                changed = true;
            }
        });
    }
    Changed::code_if(changed)
}

fn fits_unsigned(body: &Body, ranges: &Ranges, value: Value, bits: u32) -> bool {
    ranges.of(body, value).is_some_and(|range| encloses(&unsigned_limits(bits), &range.signed()))
}

fn narrow_phis(body: &mut Body, ranges: &Ranges, header: Block) -> bool {
    let fits = |&phi: &Value| body.ty(phi) == Type::I64 && fits_unsigned(body, ranges, phi, 32);
    let wide: SmallVec<[Value; 4]> = body.phis(header).filter(fits).collect();
    for &phi in &wide {
        let narrow = body.at_start(header).phi(Type::I32, &[]);
        for (from, value) in body.incoming(phi).collect::<SmallVec<[_; 2]>>() {
            let low = body.before_terminator(from).cast(CastOp::Trunc, value, Type::I32);
            body.add_incoming(narrow, from, low);
        }
    }
    let position = Position::Before(body.first_non_phi(header));
    let narrow: SmallVec<[Value; 4]> = body.phis(header).take(wide.len()).collect();
    for (&phi, narrow) in wide.iter().rev().zip(narrow) {
        body.rewrite(phi, Op::Cast(CastOp::ZExt), &[narrow]);
        body.set_range(phi, None);
        body.insert(phi, position);
    }
    !wide.is_empty()
}

/// A 32-bit value, and the extension that makes `inst` of it.
fn narrowed(b: &mut Builder<'_>, ranges: &Ranges, inst: Value, op: BinaryOp) -> Option<(CastOp, Value)> {
    use BinaryOp::*;
    let (body, left, right) = (&*b.body, b.body.operand(inst, 0), b.body.operand(inst, 1));
    let all_fit = |bits| [inst, left, right].iter().all(|&value| fits_unsigned(body, ranges, value, bits));
    let fits_signed = |value| ranges.of(body, value).is_some_and(|range| encloses(&signed_limits(31), &range.signed()));
    let is_extended = |value| body.is_constant(value) || body.op(value) == Op::Cast(CastOp::ZExt);
    let (extension, flags) = match op {
        Add | Sub | Mul if is_extended(left) && is_extended(right) && all_fit(32) => {
            (CastOp::ZExt, if all_fit(31) { Flags::NUW | Flags::NSW } else { Flags::NUW })
        }
        UDiv | URem if all_fit(32) => (CastOp::ZExt, Flags::empty()),
        SDiv | SRem if fits_signed(left) && fits_signed(right) => (CastOp::SExt, Flags::empty()),
        UDiv | URem if fits_unsigned(body, ranges, left, 32) => {
            return Some((CastOp::ZExt, short_dividend(b, op, left, right)));
        }
        _ => return None,
    };
    let operands = [left, right].map(|operand| b.cast(CastOp::Trunc, operand, Type::I32));
    Some((extension, b.inst_with_flags(Op::Binary(op), Type::I32, &operands, flags)))
}

/// A divisor of more than 32 bits goes into a dividend of 32 bits no times.
fn short_dividend(b: &mut Builder<'_>, op: BinaryOp, dividend: Value, divisor: Value) -> Value {
    let (limit, [zero, one]) = (b.body.int(Type::I64, 1 << 32), [0, 1].map(|int| b.body.int(Type::I32, int)));
    let is_short = b.icmp(IntPredicate::Ult, divisor, limit);
    let [dividend, low] = [dividend, divisor].map(|operand| b.cast(CastOp::Trunc, operand, Type::I32));
    let divisor = b.select(is_short, low, one);
    let result = b.binary(op, dividend, divisor);
    b.select(is_short, result, if op == BinaryOp::UDiv { zero } else { dividend })
}
