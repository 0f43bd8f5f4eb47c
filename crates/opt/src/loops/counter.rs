//! Counters that go from one constant to another.

use gcnc_ir::{BinaryOp, Block, Body, IntPredicate, Op, Value};

/// How often a loop runs at most, if `latch` ends it by comparing `phi`, which counts up between small constants.
/// Such a counter cannot wrap, whatever its flags.
pub fn trip_count(body: &Body, phi: Value, before: Block, latch: Block) -> Option<u64> {
    let (header, next, branch) = (body.block_of(phi)?, body.incoming_from(phi, latch)?, body.terminator(latch));
    let (Op::Branch, &[test], &[if_true, if_false]) = (body.op(branch), body.operands(branch), body.successors(latch))
    else {
        return None;
    };
    let (Op::ICmp(predicate), &[tested, end]) = (body.op(test), body.operands(test)) else { return None };
    let (Op::Binary(BinaryOp::Add), &[stepped, step]) = (body.op(next), body.operands(next)) else { return None };
    if stepped != phi || (tested != next && tested != phi) || if_true == if_false {
        return None;
    }
    let small = |value| body.as_int(value).filter(|&int| int >> (body.ty(phi).bits().max(2) - 2) == 0);
    let (start, step, end) =
        (small(body.incoming_from(phi, before)?)?, small(step).filter(|&step| step > 0)?, small(end)?);
    let first_tested = if tested == next { start + step } else { start };
    let repeats = match if if_true == header { predicate } else { predicate.inverse() } {
        IntPredicate::Ult | IntPredicate::Slt => end.saturating_sub(first_tested).div_ceil(step),
        IntPredicate::Ule | IntPredicate::Sle if step == 1 => (end + 1).saturating_sub(first_tested),
        IntPredicate::Ne => end.checked_sub(first_tested).filter(|distance| distance.is_multiple_of(step))? / step,
        _ => return None,
    };
    Some(repeats + 1)
}
