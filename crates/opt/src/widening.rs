//! When integer arithmetic can be redone in a wider type, as it must be to take an index apart.

use gcnc_ir::{BinaryOp, Body, CastOp, Flags, Intrinsic, Op, Type, Value, sign_extend, truncate};

/// How deep a bound on a value is looked for.
const BOUND_DEPTH: u32 = 4;
const MOST_WORK_ITEMS: u64 = 1024;

/// How a value is brought to the width of an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Widening {
    /// It has that width.
    None,
    Signed,
    Unsigned,
}

impl Widening {
    pub fn cast(self) -> CastOp {
        if self == Self::Unsigned { CastOp::ZExt } else { CastOp::SExt }
    }

    /// The widened value of a constant.
    pub fn constant(self, body: &Body, value: Value) -> Option<i64> {
        let int = body.as_int(value)?;
        Some(if self == Self::Unsigned { int as i64 } else { sign_extend(int, body.ty(value).bits()) })
    }

    /// `inst` as an addition, subtraction or multiplication that commutes with this widening. A shift is reported as
    /// itself.
    pub fn arithmetic(self, body: &Body, inst: Value) -> Option<BinaryOp> {
        let (Op::Binary(op), Type::Int(bits @ ..=64)) = (body.op(inst), body.ty(inst)) else { return None };
        let flags = body.flags(inst);
        let cannot_wrap = || match self {
            Self::None => true,
            Self::Signed if flags.contains(Flags::NSW) => true,
            Self::Unsigned if flags.contains(Flags::NUW) => true,
            _ => bound(body, inst, BOUND_DEPTH).is_some_and(|bound| bound >> (bits - 1) == 0),
        };
        match op {
            BinaryOp::Or if flags.contains(Flags::DISJOINT) => Some(BinaryOp::Add),
            BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul if cannot_wrap() => Some(op),
            BinaryOp::Shl
                if body.as_int(body.operand(inst, 1)).is_some_and(|shift| shift + 1 < bits.into()) && cannot_wrap() =>
            {
                Some(op)
            }
            _ => None,
        }
    }

    /// If `inst` is an extension that this widening continues: its operand, and how that is widened.
    pub fn through_extension(self, body: &Body, inst: Value) -> Option<(Value, Self)> {
        let narrow = *body.operands(inst).first()?;
        let is_signed_sum = || body.flags(narrow) & (Flags::NSW | Flags::NUW | Flags::DISJOINT) == Flags::NSW;
        match body.op(inst) {
            Op::Cast(CastOp::SExt) if self != Self::Unsigned => Some((narrow, Self::Signed)),
            Op::Cast(CastOp::ZExt) if body.flags(inst).contains(Flags::NNEG) && is_signed_sum() => {
                Some((narrow, Self::Signed))
            }
            Op::Cast(CastOp::ZExt) => Some((narrow, Self::Unsigned)),
            _ => None,
        }
    }
}

/// A number that a scalar of at most 64 bits never exceeds. For arithmetic, it also shows that nothing wraps.
fn bound(body: &Body, value: Value, depth: u32) -> Option<u64> {
    let all_ones = |value| truncate(u64::MAX, body.ty(value).bits());
    let operand = |index| bound(body, body.operand(value, index), depth.checked_sub(1)?);
    let shift = || body.as_int(body.operand(value, 1)).filter(|&shift| shift < 64);
    let found = match body.op(value) {
        Op::Constant(_) => body.as_int(value)?,
        Op::Intrinsic(Intrinsic::WorkitemIdX | Intrinsic::WorkitemIdY | Intrinsic::WorkitemIdZ) => MOST_WORK_ITEMS - 1,
        Op::Cast(CastOp::ZExt) => operand(0).unwrap_or_else(|| all_ones(body.operand(value, 0))),
        Op::Binary(BinaryOp::And) => operand(1).or_else(|| operand(0))?,
        Op::Binary(BinaryOp::URem) => operand(1)?,
        Op::Binary(BinaryOp::LShr) => operand(0).unwrap_or_else(|| all_ones(value)) >> shift()?,
        Op::Binary(BinaryOp::Add | BinaryOp::Or | BinaryOp::Xor) => operand(0)?.checked_add(operand(1)?)?,
        Op::Binary(BinaryOp::Mul) => operand(0)?.checked_mul(operand(1)?)?,
        Op::Binary(BinaryOp::Shl) => operand(0)?.checked_mul(1 << shift()?)?,
        Op::Binary(_) => return None,
        _ => body.range(value)?.unsigned_max()?,
    };
    (found <= all_ones(value)).then_some(found)
}
