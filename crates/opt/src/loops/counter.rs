//! Induction variables, and the trip counts that follow from testing one at the latch.

use gcnc_ir::{BinaryOp, Body, Builder, Flags, IntPredicate, Op, Type, Value, sign_extend, truncate};

use super::SimpleLoop;
use crate::interval::{signed_limits, unsigned_limits};

/// A PHI to which every iteration adds the same constant.
#[derive(Clone, Copy)]
pub struct Counter {
    pub phi: Value,
    pub start: Value,
    pub next: Value,
    pub step: i64,
}

impl Counter {
    pub fn of(body: &Body, of: &SimpleLoop, phi: Value) -> Option<Self> {
        if body.op(phi) != Op::Phi
            || body.block_of(phi) != Some(of.header)
            || !matches!(body.ty(phi), Type::Int(2..=64))
        {
            return None;
        }
        let [start, next] = of.start_and_next(body, phi);
        let (stepped, step) = split_constant(body, next);
        (stepped == phi && step != 0).then_some(Self { phi, start, next, step })
    }
}

/// `value` as another plus a constant.
fn split_constant(body: &Body, value: Value) -> (Value, i64) {
    match (body.op(value), body.operands(value)) {
        (Op::Binary(BinaryOp::Add), &[rest, constant]) if let Some(constant) = body.as_signed_int(constant) => {
            (rest, constant)
        }
        _ => (value, 0),
    }
}

/// The loop goes round again while `counter + lead` stands in a relation to a fixed bound. It may have other exits.
#[derive(Clone, Copy)]
pub struct ExitTest {
    pub counter: Counter,
    pub lead: i64,
    pub repeats_if: IntPredicate,
    pub bound: Value,
}

impl ExitTest {
    pub fn of(body: &Body, of: &SimpleLoop) -> Option<Self> {
        let branch = body.terminator(of.latch);
        let (Op::Branch, &[test], &[if_true, if_false]) =
            (body.op(branch), body.operands(branch), body.successors(of.latch))
        else {
            return None;
        };
        let (Op::ICmp(predicate), &[left, right]) = (body.op(test), body.operands(test)) else { return None };
        if of.contains(if_true) == of.contains(if_false) {
            return None;
        }
        let predicate = if if_true == of.header { predicate } else { predicate.inverse() };
        let (tested, repeats_if, bound) =
            if of.is_fixed(body, right) { (left, predicate, right) } else { (right, predicate.swapped(), left) };
        let (phi, lead) = split_constant(body, tested);
        of.is_fixed(body, bound).then_some(Self { counter: Counter::of(body, of, phi)?, lead, repeats_if, bound })
    }

    /// How often the latch runs unless another exit is taken, if the start and the bound are constants.
    pub fn constant_trips(&self, body: &Body) -> Option<u64> {
        use IntPredicate::*;
        let (bits, is_signed) = (body.ty(self.bound).bits(), self.repeats_if.is_signed());
        let read = |int: u64| if is_signed { i128::from(sign_extend(int, bits)) } else { truncate(int, bits).into() };
        let first = read(body.as_int(self.counter.start)?.wrapping_add_signed(self.lead));
        let (bound, step) = (read(body.as_int(self.bound)?), i128::from(self.counter.step));
        let (distance, stride) = ((bound - first) * step.signum(), step.abs());
        let repeats = match self.repeats_if {
            Ne => Some(distance.rem_euclid(1 << bits)).filter(|distance| distance % stride == 0)? / stride,
            _ => {
                let repeats = (distance + i128::from(self.includes_bound()?) + stride - 1).max(0) / stride;
                let limits = if is_signed { signed_limits(bits) } else { unsigned_limits(bits) };
                limits.contains(&(first + repeats * step)).then_some(repeats)?
            }
        };
        u64::try_from(repeats + 1).ok()
    }

    /// For a counter that moves towards the bound of an ordering: whether the loop still repeats at the bound itself.
    fn includes_bound(&self) -> Option<bool> {
        use IntPredicate::*;
        match (self.repeats_if, self.counter.step > 0) {
            (Slt | Ult, true) | (Sgt | Ugt, false) => Some(false),
            (Sle | Ule, true) | (Sge | Uge, false) => Some(true),
            _ => None,
        }
    }

    /// Whether [`Self::emit_repeats`] can be used: the counter must not step over its bound and wrap.
    pub fn is_countable(&self, body: &Body) -> bool {
        let Counter { next, step, .. } = self.counter;
        let flags = if self.lead == 0 || self.lead == step { body.flags(next) } else { Flags::empty() };
        let (never_wraps_signed, never_wraps_unsigned) =
            (flags.contains(Flags::NSW), flags.contains(Flags::NUW) && step > 0);
        let meets_every_value = step.unsigned_abs() == 1;
        match self.includes_bound() {
            _ if self.constant_trips(body).is_some() => true,
            None => {
                self.repeats_if == IntPredicate::Ne && (meets_every_value || never_wraps_signed || never_wraps_unsigned)
            }
            Some(false) if meets_every_value => true,
            Some(_) if self.repeats_if.is_signed() => never_wraps_signed,
            Some(_) => never_wraps_unsigned,
        }
    }

    /// Computes how often the loop goes round again. The trip count is one more, which its type may not hold.
    pub fn emit_repeats(&self, b: &mut Builder<'_>) -> Value {
        let Counter { start, step, .. } = self.counter;
        let first = b.binary_imm(BinaryOp::Add, start, self.lead);
        let (from, to) = if step > 0 { (first, self.bound) } else { (self.bound, first) };
        let distance = b.binary(BinaryOp::Sub, to, from);
        let Some(includes_bound) = self.includes_bound() else {
            return b.binary_imm(BinaryOp::UDiv, distance, step.wrapping_abs());
        };
        let to_last = b.binary_imm(BinaryOp::Sub, distance, (!includes_bound).into());
        let steps = b.binary_imm(BinaryOp::UDiv, to_last, step.wrapping_abs());
        let (repeats, none) = (b.binary_imm(BinaryOp::Add, steps, 1), b.body.zero(b.body.ty(start)));
        let repeats_at_all = b.icmp(self.repeats_if, first, self.bound);
        b.select(repeats_at_all, repeats, none)
    }
}
