//! Floating point whose rounding is not the default.
//!
//! No supported processor traps on an exception, so all that sets a constrained operation apart is that it rounds as
//! the mode register says at its place. It becomes the plain operation, between pins that keep it there.

use gcnc_ir::{BinaryOp, CastOp, Family, FloatPredicate, FloatType, IntPredicate, Intrinsic, Op, Scalar, Type, Value};

use crate::body::{BodyBuilder, Form};
use crate::calls::{CallSite, Operands};

/// The operation that follows `llvm.experimental.constrained.` in a name. A comparison's predicate is an argument.
pub fn operation(name: &str) -> Option<Op> {
    if let "fcmp" | "fcmps" = name {
        return Some(Op::FCmp(FloatPredicate::Oeq));
    }
    let is_float = |it: &Intrinsic| matches!(it.family(), Family::Float(_) | Family::FloatParts(_));
    if let Some(intrinsic) = Intrinsic::from_name(name).filter(is_float) {
        return Some(Op::Intrinsic(intrinsic));
    }
    BinaryOp::from_keyword(name).map(Op::Binary).or(CastOp::from_keyword(name).map(Op::Cast))
}

impl BodyBuilder<'_> {
    /// `None` if the call does not fit the operation.
    pub(crate) fn constrained(&mut self, mut op: Op, site: &CallSite) -> Option<Value> {
        let first = str::from_utf8(site.metadata_string?).ok()?;
        if let Op::FCmp(_) = op {
            op = Op::FCmp(FloatPredicate::from_keyword(first)?);
        }
        // Only what can be inexact states a rounding mode.
        if !first.starts_with("round.") {
            return Some(self.emit(Form::new(op, site.flags), site.result, &site.operands()));
        }
        let mut operands: Operands = site.operands();
        *operands.first_mut()? = self.pin(*operands.first()?);
        let result = match op {
            Op::Intrinsic(Intrinsic::Rint | Intrinsic::NearbyInt) => self.round_by_mode(operands[0])?,
            Op::Intrinsic(Intrinsic::Lrint | Intrinsic::Llrint) => {
                let whole = self.round_by_mode(operands[0])?;
                self.emit(Op::Cast(CastOp::FpToSi), site.result, &[whole])
            }
            _ => self.emit(Form::new(op, site.flags), site.result, &operands),
        };
        Some(self.pin(result)).filter(|&result| self.body.ty(result) == site.result)
    }

    fn pin(&mut self, value: Value) -> Value {
        self.emit(Op::Intrinsic(Intrinsic::Pin), self.body.ty(value), &[value])
    }

    /// The instruction that rounds to a whole number ignores the mode, but a sum that has no room for a fraction obeys.
    fn round_by_mode(&mut self, value: Value) -> Option<Value> {
        let ty = self.body.ty(value);
        let Type::Float(format @ (FloatType::Half | FloatType::Single | FloatType::Double)) = ty.element() else {
            return None;
        };
        let bias = (1 << (format.bits() - format.fraction_bits() - 2)) - 1;
        let least_whole = self.body.float(ty, u64::from(bias + format.fraction_bits()) << format.fraction_bits());
        let shift = self.emit(Op::Intrinsic(Intrinsic::CopySign), ty, &[least_whole, value]);
        let sum = self.pair(Op::Binary(BinaryOp::FAdd).into(), value, shift);
        let whole = self.pair(Op::Binary(BinaryOp::FSub).into(), sum, shift);
        let signed = self.emit(Op::Intrinsic(Intrinsic::CopySign), ty, &[whole, value]);
        let size = self.emit(Op::Intrinsic(Intrinsic::Fabs), ty, &[value]);
        let has_fraction = self.pair(Op::FCmp(FloatPredicate::Olt).into(), size, least_whole);
        Some(self.emit(Op::Select, ty, &[has_fraction, signed, value]))
    }

    /// `llvm.fptrunc.round`: the nearest value, or its neighbour where that lies on the wrong side.
    pub(crate) fn truncate_rounding(&mut self, value: Value, ty: Type, mode: &[u8]) -> Option<Value> {
        let (wide, int) = (self.body.ty(value), ty.with_element(Scalar::Int(ty.element_bits().max(1) as u16)));
        let nearest = self.emit(Op::Cast(CastOp::FpTrunc), ty, &[value]);
        if mode == b"round.tonearest" {
            return Some(nearest);
        }
        let back = self.emit(Op::Cast(CastOp::FpExt), wide, &[nearest]);
        let bits = self.emit(Op::Cast(CastOp::Bitcast), int, &[nearest]);
        let [zero, one, minus_one] = [0, 1, -1].map(|number| self.body.int(int, number));
        let is_negative = self.pair(Op::ICmp(IntPredicate::Slt).into(), bits, zero);
        let [is_below, is_above] =
            [FloatPredicate::Olt, FloatPredicate::Ogt].map(|it| self.pair(Op::FCmp(it).into(), back, value));
        let mut select = |condition, yes, no| self.emit(Op::Select, self.body.ty(yes), &[condition, yes, no]);
        // The bits count away from zero.
        let (is_wrong, step) = match mode {
            b"round.upward" => (is_below, select(is_negative, minus_one, one)),
            b"round.downward" => (is_above, select(is_negative, one, minus_one)),
            b"round.towardzero" => (select(is_negative, is_below, is_above), minus_one),
            _ => return None,
        };
        let step = select(is_wrong, step, zero);
        let bits = self.pair(Op::Binary(BinaryOp::Add).into(), bits, step);
        Some(self.emit(Op::Cast(CastOp::Bitcast), ty, &[bits]))
    }
}
