//! Interval arithmetic on whole numbers.

use std::ops::RangeInclusive;

use gcnc_ir::BinaryOp;

/// Whole numbers, before they wrap at any width.
pub type Interval = RangeInclusive<i128>;

/// All that `bits` bits hold as a signed number.
pub fn signed_limits(bits: u32) -> Interval {
    -(1 << (bits - 1))..=(1 << (bits - 1)) - 1
}

pub fn unsigned_limits(bits: u32) -> Interval {
    0..=(1 << bits) - 1
}

pub fn encloses(outer: &Interval, inner: &Interval) -> bool {
    outer.start() <= inner.start() && inner.end() <= outer.end()
}

/// What an addition, subtraction, multiplication or left shift gives if nothing wraps.
pub fn exact(op: BinaryOp, left: Interval, right: Interval) -> Option<Interval> {
    let ((a, b), (c, d)) = (left.into_inner(), right.into_inner());
    match op {
        BinaryOp::Add => Some(a + c..=b + d),
        BinaryOp::Sub => Some(a - d..=b - c),
        BinaryOp::Mul => {
            let corners = [a.checked_mul(c)?, a.checked_mul(d)?, b.checked_mul(c)?, b.checked_mul(d)?];
            Some(corners.into_iter().min()?..=corners.into_iter().max()?)
        }
        BinaryOp::Shl if c >= 0 && d < 64 => exact(BinaryOp::Mul, a..=b, 1 << c..=1 << d),
        _ => None,
    }
}
