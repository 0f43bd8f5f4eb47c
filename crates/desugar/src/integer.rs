//! Fixed-point arithmetic, in integers twice as wide, and the carry-less product.

use gcnc_ir::{BinaryOp, CastOp, Error, IntPredicate, Intrinsic, Result, Scalar, Type, Value};
use gcnc_legalize::Rewriter;

/// Half of the widest integer.
const MAX_FIXED_POINT_BITS: i64 = 512;
/// The straight code of a carry-less product grows with the square of its width.
const MAX_UNROLLED_BITS: u32 = 64;

/// Results are rounded down, as llc rounds them.
pub fn fixed_point(r: &mut Rewriter) -> Result<Option<Value>> {
    use Intrinsic::*;
    let (intrinsic, ty) = (r.callee(), r.body.ty(r.inst));
    let is_signed = matches!(intrinsic, SMulFix | SMulFixSat | SDivFix | SDivFixSat);
    let (bits, scale) = (i64::from(ty.element_bits()), r.body.as_int(r.operand(2)).unwrap_or(0) as i64);
    if scale > bits - i64::from(is_signed) {
        return Err(Error::new(r.loc, format!("the scale of `{intrinsic}` is too large for {bits} bits")));
    }
    if bits > MAX_FIXED_POINT_BITS {
        return Err(Error::new(
            r.loc,
            format!("`{intrinsic}` on more than {MAX_FIXED_POINT_BITS} bits is not supported"),
        ));
    }
    let wide = ty.with_element(Scalar::Int(2 * bits as u16));
    let extension = if is_signed { CastOp::SExt } else { CastOp::ZExt };
    let [a, b] = [r.operand(0), r.operand(1)].map(|operand| r.cast(extension, operand, wide));
    let mut result = if matches!(intrinsic, SMulFix | UMulFix | SMulFixSat | UMulFixSat) {
        let product = r.binary(BinaryOp::Mul, a, b);
        r.binary_imm(if is_signed { BinaryOp::AShr } else { BinaryOp::LShr }, product, scale)
    } else {
        let dividend = r.binary_imm(BinaryOp::Shl, a, scale);
        if is_signed { floor_divide(r, dividend, b) } else { r.binary(BinaryOp::UDiv, dividend, b) }
    };
    if matches!(intrinsic, SMulFixSat | UMulFixSat | SDivFixSat | UDivFixSat) {
        let ones = r.body.int(wide, -1);
        let largest = r.binary_imm(BinaryOp::LShr, ones, bits + i64::from(is_signed));
        result = r.intrinsic(if is_signed { SMin } else { UMin }, wide, &[result, largest]);
        if is_signed {
            let least = r.not(largest);
            result = r.intrinsic(SMax, wide, &[result, least]);
        }
    }
    Ok(Some(r.cast(CastOp::Trunc, result, ty)))
}

fn floor_divide(r: &mut Rewriter, dividend: Value, divisor: Value) -> Value {
    let ty = r.body.ty(dividend);
    let (quotient, zero) = (r.binary(BinaryOp::SDiv, dividend, divisor), r.body.zero(ty));
    let (product, signs) = (r.binary(BinaryOp::Mul, quotient, divisor), r.binary(BinaryOp::Xor, dividend, divisor));
    let is_inexact = r.icmp(IntPredicate::Ne, product, dividend);
    let is_negative = r.icmp(IntPredicate::Slt, signs, zero);
    let was_rounded_up = r.binary(BinaryOp::And, is_inexact, is_negative);
    let correction = r.cast(CastOp::SExt, was_rounded_up, ty);
    r.binary(BinaryOp::Add, quotient, correction)
}

pub fn carryless_product(r: &mut Rewriter) -> Result<Option<Value>> {
    let ty = r.body.ty(r.inst);
    let (start, bits) = ([r.body.zero(ty), r.operand(0), r.operand(1)], ty.element_bits());
    if bits <= MAX_UNROLLED_BITS {
        return Ok(Some((0..bits).fold(start, |state, _| add_lowest_term(r, state))[0]));
    }
    let ([sum, a, b], count) = (start, r.body.int(Type::I32, bits.into()));
    let [product, ..] = r.repeat([sum, a, b, count], |r, [sum, a, b, left]| {
        let [sum, a, b] = add_lowest_term(r, [sum, a, b]);
        let (left, none) = (r.binary_imm(BinaryOp::Sub, left, 1), r.body.zero(Type::I32));
        ([sum, a, b, left], r.icmp(IntPredicate::Eq, left, none))
    });
    Ok(Some(product))
}

/// Adds `a` if the lowest bit of `b` is set, and moves both on by a bit.
fn add_lowest_term(r: &mut Rewriter, [sum, a, b]: [Value; 3]) -> [Value; 3] {
    let ty = r.body.ty(sum);
    let is_set = r.cast(CastOp::Trunc, b, ty.with_element(Scalar::Int(1)));
    let mask = r.cast(CastOp::SExt, is_set, ty);
    let term = r.binary(BinaryOp::And, a, mask);
    [r.binary(BinaryOp::Xor, sum, term), r.binary_imm(BinaryOp::Shl, a, 1), r.binary_imm(BinaryOp::LShr, b, 1)]
}
