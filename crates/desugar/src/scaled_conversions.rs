//! `llvm.amdgcn.cvt.scalef32.*` on processors without those instructions. The formats are the Open Compute Project's.
//!
//! A value is its significand times a power of two, so both directions are an `ldexp` and work on integer fields.

use gcnc_ir::{
    BinaryOp, CastOp, FloatPredicate, FloatType, IntPredicate, Intrinsic, NumberFormat, Result, Scalar, Type, Value,
};
use gcnc_legalize::Rewriter;
use gcnc_target::hwreg;

use crate::float_environment;

const FLOAT_FRACTION_BITS: i64 = 23;
const FLOAT_BIAS: i64 = 127;
/// Larger than any finite small float.
const BEYOND_RANGE: f32 = 131_072.0;
/// The bit of the mode register that makes a finite value which is too large become the largest one.
const SATURATES: u16 = hwreg::encode(hwreg::MODE, 23, 1);

/// The layout of a small float. A code is its bits without the sign.
#[derive(Clone, Copy)]
struct Layout {
    sign_shift: i64,
    fraction_bits: i64,
    bias: i64,
    largest_code: i64,
    /// Whether the code after the largest is infinity. All others beyond the largest are NaNs.
    has_infinity: bool,
}

impl Layout {
    fn of(format: NumberFormat) -> Self {
        let (fraction_bits, bias, largest_code) = match format {
            NumberFormat::Fp8 => (3, 7, 0x7e),
            NumberFormat::Bf8 => (2, 15, 0x7b),
            NumberFormat::Fp6 => (3, 1, 0x1f),
            NumberFormat::Bf6 => (2, 3, 0x1f),
            NumberFormat::Fp4 => (1, 1, 0x7),
            _ => unreachable!("`{format}` is no small float"),
        };
        let sign_shift = i64::from(format.bits()) - 1;
        Self { sign_shift, fraction_bits, bias, largest_code, has_infinity: format == NumberFormat::Bf8 }
    }

    fn last_code(self) -> i64 {
        (1 << self.sign_shift) - 1
    }
}

/// Only the exponent of the float operand counts.
#[derive(Clone, Copy)]
struct Scale {
    log2: Value,
    is_nan: Value,
}

pub fn expand(r: &mut Rewriter) -> Result<Option<Value>> {
    let Intrinsic::Conversion(conversion) = r.callee() else { unreachable!("only conversions come here") };
    let (operands, ty, count) = (conversion.operands(), r.body.ty(r.inst), u32::from(conversion.count));
    let [first_source, first_result] = [operands.source_part, operands.result_part]
        .map(|part| part.map_or(0, |index| (r.body.as_int(r.operand(index)).unwrap_or(0) & 3) as u32 * count));
    let scale = scale_of(r, r.operand(operands.scale.expect("the conversion is scaled")));
    let sources: Vec<_> = operands.sources.map(|index| fields(r, r.operand(index), conversion.from)).collect();
    let old = match operands.old {
        Some(index) => r.operand(index),
        None => r.body.zero(ty),
    };
    let mut results = fields(r, old, conversion.to);
    for position in 0..count {
        // Two sources take turns.
        let (source, within) = (position as usize % sources.len(), position / sources.len() as u32);
        let index = r.body.int(Type::I32, (first_source + within).into());
        let value = r.extract_element(sources[source], index);
        let converted = match conversion.narrows() {
            true => narrow(r, value, Layout::of(conversion.to), scale),
            false => widen(r, value, Layout::of(conversion.from), scale),
        };
        let shortening = if conversion.narrows() { CastOp::Trunc } else { CastOp::FpTrunc };
        let element = r.body.ty(results).element();
        let converted = r.cast(shortening, converted, element);
        let index = r.body.int(Type::I32, (first_result + position).into());
        results = r.insert_element(results, converted, index);
    }
    Ok(Some(r.cast(CastOp::Bitcast, results, ty)))
}

/// The bits of `value`, as a vector of `format`.
fn fields(r: &mut Rewriter, value: Value, format: NumberFormat) -> Value {
    let element = FloatType::storing(format).map_or(Scalar::Int(format.bits() as u16), Scalar::Float);
    let count = r.body.ty(value).bits() / format.bits();
    r.cast(CastOp::Bitcast, value, Type::Vector(element, count as u16))
}

fn scale_of(r: &mut Rewriter, factor: Value) -> Scale {
    let exponent = biased_exponent(r, factor);
    Scale {
        log2: r.binary_imm(BinaryOp::Sub, exponent, FLOAT_BIAS),
        is_nan: compare(r, IntPredicate::Eq, exponent, 0xff),
    }
}

/// Gives a `float`, which holds every finite result exactly.
fn widen(r: &mut Rewriter, bits: Value, layout: Layout, scale: Scale) -> Value {
    let bits = r.cast(CastOp::ZExt, bits, Type::I32);
    let code = r.binary_imm(BinaryOp::And, bits, layout.last_code());
    // Each binade above the lowest doubles the unit. Taking those off the code leaves the significand.
    let (field, one) = (r.binary_imm(BinaryOp::LShr, code, layout.fraction_bits), r.body.int(Type::I32, 1));
    let binade = r.intrinsic(Intrinsic::USubSat, Type::I32, &[field, one]);
    let skipped = r.binary_imm(BinaryOp::Shl, binade, layout.fraction_bits);
    let significand = r.binary(BinaryOp::Sub, code, skipped);
    let significand = r.cast(CastOp::UiToFp, significand, Type::F32);
    let unit_log2 = r.binary_imm(BinaryOp::Add, binade, 1 - layout.bias - layout.fraction_bits);
    let exponent = r.binary(BinaryOp::Add, unit_log2, scale.log2);
    let mut size = r.intrinsic(Intrinsic::Ldexp, Type::F32, &[significand, exponent]);

    let is_nan = compare(r, IntPredicate::Ugt, code, layout.largest_code + i64::from(layout.has_infinity));
    if layout.has_infinity {
        let (is_infinite, infinity) =
            (compare(r, IntPredicate::Ugt, code, layout.largest_code), float(r, f32::INFINITY));
        size = r.select(is_infinite, infinity, size);
    }
    let (is_nan, nan) = (r.binary(BinaryOp::Or, is_nan, scale.is_nan), float(r, f32::NAN));
    let size = r.select(is_nan, nan, size);
    let sign = r.binary_imm(BinaryOp::Shl, bits, 31 - layout.sign_shift);
    let sign = r.cast(CastOp::Bitcast, sign, Type::F32);
    r.intrinsic(Intrinsic::CopySign, Type::F32, &[size, sign])
}

/// Rounds to nearest, and gives the bits in an `i32`.
fn narrow(r: &mut Rewriter, value: Value, layout: Layout, scale: Scale) -> Value {
    let value = r.cast(CastOp::FpExt, value, Type::F32);
    let size = r.intrinsic(Intrinsic::Fabs, Type::F32, &[value]);
    let zero = r.body.zero(Type::I32);
    let inverse_log2 = r.binary(BinaryOp::Sub, zero, scale.log2);
    let (scaled, limit) = (r.intrinsic(Intrinsic::Ldexp, Type::F32, &[size, inverse_log2]), float(r, BEYOND_RANGE));
    let is_in_range = r.fcmp(FloatPredicate::Olt, scaled, limit);
    let scaled = r.select(is_in_range, scaled, limit);
    let code = unbounded_code(r, scaled, layout);

    let [largest, last] = [layout.largest_code, layout.last_code()].map(|code| r.body.int(Type::I32, code));
    let ceiling = if layout.largest_code == layout.last_code() { largest } else { code_on_overflow(r, size, layout) };
    let code = r.intrinsic(Intrinsic::UMin, Type::I32, &[code, ceiling]);
    let is_nan = r.fcmp(FloatPredicate::Uno, value, value);
    let is_nan = r.binary(BinaryOp::Or, is_nan, scale.is_nan);
    let code = r.select(is_nan, last, code);

    let bits = r.cast(CastOp::Bitcast, value, Type::I32);
    let sign = r.binary_imm(BinaryOp::LShr, bits, 31);
    let sign = r.binary_imm(BinaryOp::Shl, sign, layout.sign_shift);
    r.binary(BinaryOp::Or, code, sign)
}

/// The code nearest to `size`, if exponents had no upper end. A significand that rounds up carries into the exponent.
fn unbounded_code(r: &mut Rewriter, size: Value, layout: Layout) -> Value {
    let (exponent, lowest) = (biased_exponent(r, size), r.body.int(Type::I32, FLOAT_BIAS + 1 - layout.bias));
    let binade = r.intrinsic(Intrinsic::USubSat, Type::I32, &[exponent, lowest]);
    let most_doublings = r.body.int(Type::I32, layout.fraction_bits + layout.bias - 1);
    let doublings = r.binary(BinaryOp::Sub, most_doublings, binade);
    let units = r.intrinsic(Intrinsic::Ldexp, Type::F32, &[size, doublings]);
    let units = r.intrinsic(Intrinsic::RoundEven, Type::F32, &[units]);
    let significand = r.cast(CastOp::FpToUi, units, Type::I32);
    let skipped = r.binary_imm(BinaryOp::Shl, binade, layout.fraction_bits);
    r.binary(BinaryOp::Add, skipped, significand)
}

/// For a format that has a code beyond its largest.
fn code_on_overflow(r: &mut Rewriter, size: Value, layout: Layout) -> Value {
    let (mode, infinity) = (float_environment::read(r, SATURATES), float(r, f32::INFINITY));
    let is_finite = r.fcmp(FloatPredicate::Olt, size, infinity);
    let [zero, beyond] = [0, layout.largest_code + 1].map(|number| r.body.int(Type::I32, number));
    let step_back = r.select(is_finite, mode, zero);
    r.binary(BinaryOp::Sub, beyond, step_back)
}

fn biased_exponent(r: &mut Rewriter, float: Value) -> Value {
    let bits = r.cast(CastOp::Bitcast, float, Type::I32);
    let high = r.binary_imm(BinaryOp::LShr, bits, FLOAT_FRACTION_BITS);
    r.binary_imm(BinaryOp::And, high, 0xff)
}

fn compare(r: &mut Rewriter, predicate: IntPredicate, value: Value, constant: i64) -> Value {
    let constant = r.body.int(Type::I32, constant);
    r.icmp(predicate, value, constant)
}

fn float(r: &mut Rewriter, value: f32) -> Value {
    r.body.float(Type::F32, value.to_bits().into())
}
