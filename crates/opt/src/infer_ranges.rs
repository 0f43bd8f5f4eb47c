//! Writes into the code what [`Ranges`] proves: that arithmetic cannot wrap, how accesses are aligned, how far counters
//! go, and what is decided before the code runs.
//!
//! ```text
//! loop: %i = phi [0, %before], [%next, %loop]     ; 16 trips
//!       %a = shl i32 %i, 4                        %a = shl nuw nsw i32 %i, 4
//!       %b = sdiv i32 %a, 3                       %b = udiv i32 %a, 3
//!       %c = icmp slt i32 %b, 100                 ; true
//! ```

use gcnc_ir::{Access, Align, BinaryOp, Body, Flags, IntPredicate, Op, Replacements, Type, Value, ValueRange};

use crate::interval::{encloses, exact, signed_limits, unsigned_limits};
use crate::pass::{Changed, Context};
use crate::ranges::{Range, Ranges};

/// No instruction asks for more alignment than this.
const MAX_ALIGNED_BITS: u8 = 4;

pub fn run(body: &mut Body, context: &Context) -> Changed {
    let ranges = Ranges::new(body, context);
    let mut replacements = Replacements::new();
    let mut rewritten = false;
    body.for_each_block(|body, block| {
        body.for_each_inst(block, |body, inst| {
            let operands = |body: &Body| [0, 1].map(|index| ranges.of(body, body.operand(inst, index)));
            match body.op(inst) {
                Op::Binary(op) if let [Some(left), Some(right)] = operands(body) => {
                    if let Some(only) = ranges.of(body, inst).filter(|range| range.least == range.most) {
                        replacements.insert(inst, body.int(body.ty(inst), only.least));
                    } else if op == BinaryOp::URem && left.unsigned().end() < right.unsigned().start() {
                        replacements.insert(inst, body.operand(inst, 0));
                    }
                    rewritten |= strengthen(body, inst, op, left, right);
                }
                Op::ICmp(predicate) if let [Some(left), Some(right)] = operands(body) => {
                    if let Some(outcome) = decide(predicate, left, right) {
                        replacements.insert(inst, body.bool(outcome));
                    }
                }
                Op::Load(access) => body.set_op(inst, Op::Load(aligned(body, &ranges, inst, access))),
                Op::Store(access) => body.set_op(inst, Op::Store(aligned(body, &ranges, inst, access))),
                Op::Phi if matches!(body.ty(inst), Type::I32 | Type::I64) => {
                    if let Some(range) = ranges.of(body, inst).filter(|range| range.is_non_negative()) {
                        body.set_range(
                            inst,
                            Some(ValueRange { start: range.least as u64, end: range.most as u64 + 1 }),
                        );
                    }
                }
                _ => {}
            }
        });
    });
    replacements.apply(body);
    Changed::code_if(rewritten || !replacements.is_empty())
}

/// Gives `inst` the flags that hold, and says whether it became another operation.
fn strengthen(body: &mut Body, inst: Value, op: BinaryOp, left: Range, right: Range) -> bool {
    let (bits, mut flags) = (body.ty(inst).bits(), body.flags(inst));
    let are_non_negative = left.is_non_negative() && right.is_non_negative();
    match op {
        BinaryOp::SDiv | BinaryOp::SRem if are_non_negative => {
            body.set_op(inst, Op::Binary(if op == BinaryOp::SDiv { BinaryOp::UDiv } else { BinaryOp::URem }));
            return true;
        }
        BinaryOp::Or => {
            let fits_below = |low: Range, high: Range| low.is_non_negative() && low.most >> high.zeros == 0;
            if fits_below(left, right) || fits_below(right, left) {
                flags |= Flags::DISJOINT;
            }
        }
        _ => {
            if exact(op, left.signed(), right.signed()).is_some_and(|result| encloses(&signed_limits(bits), &result)) {
                flags |= Flags::NSW;
            }
            let unsigned = exact(op, left.unsigned(), right.unsigned());
            if unsigned.is_some_and(|result| encloses(&unsigned_limits(bits), &result)) {
                flags |= Flags::NUW;
            }
        }
    }
    body.set_flags(inst, flags);
    false
}

fn decide(predicate: IntPredicate, left: Range, right: Range) -> Option<bool> {
    use IntPredicate::*;
    let [a, b] = [left, right].map(if predicate.is_signed() { Range::signed } else { Range::unsigned });
    let always = |predicate| match predicate {
        Slt | Ult => a.end() < b.start(),
        Sle | Ule => a.end() <= b.start(),
        Sgt | Ugt => a.start() > b.end(),
        Sge | Uge => a.start() >= b.end(),
        Ne => a.end() < b.start() || a.start() > b.end(),
        Eq => false,
    };
    if always(predicate) { Some(true) } else { always(predicate.inverse()).then_some(false) }
}

fn aligned(body: &Body, ranges: &Ranges, inst: Value, access: Access) -> Access {
    let zeros = ranges.of(body, body.operand(inst, 0)).map_or(0, |pointer| pointer.zeros);
    Access { align: access.align.max(Align::covering(1 << zeros.min(MAX_ALIGNED_BITS))), ..access }
}
