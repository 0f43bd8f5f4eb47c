//! Conversions between float formats, and to and from integers.
//!
//! Going through `float` would round twice. So a value on its way to 16 bits is first rounded *to odd*: cut short,
//! with the lowest bit set if anything was lost. The second rounding then sees what it needs.

use gcnc_ir::FloatType::{self, BFloat, Double, Half, Single};
use gcnc_mir::Denormals;
use gcnc_target::Features;
use gcnc_target::Opcode::*;

use super::{FloatOps, Int};
use crate::graph::Sign::{Signed, Unsigned};
use crate::graph::{Float, FloatCond, Graph, IntCond, IntOp, Node, Sign, Ty};

const TWO_TO_32: f64 = 4_294_967_296.0;
/// A denormal `half` counts in steps of two to this power.
const HALF_STEP_EXPONENT: i32 = -24;

impl Graph {
    /// The format in which the processor computes values of `format`.
    pub fn working_format(&self, format: FloatType) -> Float {
        match format {
            Half if self.target.has(Features::INSTS_16_BIT) => Float::F16,
            Half | BFloat | Single => Float::F32,
            Double => Float::F64,
            FloatType::Quad => no_quads(),
        }
    }

    /// A value of `format` in its working format.
    pub fn promote(&mut self, value: Node, format: FloatType) -> Node {
        self.convert_float(value, format, self.working_format(format).format())
    }

    /// The inverse of [`Graph::promote`].
    pub fn demote(&mut self, value: Node, format: FloatType) -> Node {
        self.convert_float(value, self.working_format(format).format(), format)
    }

    pub fn convert_float(&mut self, value: Node, from: FloatType, to: FloatType) -> Node {
        let single = match from {
            _ if from == to => return value,
            Half => self.alu(VCvtF32F16, &[value]),
            BFloat => self.shl(value, 16),
            Single => value,
            Double if to == Single => self.alu(VCvtF32F64, &[value]),
            Double => self.double_to_odd_single(value),
            FloatType::Quad => no_quads(),
        };
        match to {
            Half => self.alu(VCvtF16F32, &[single]),
            BFloat => self.single_to_bfloat(single),
            Single => single,
            Double => self.alu(VCvtF64F32, &[single]),
            FloatType::Quad => no_quads(),
        }
    }

    /// For a `half` that is only moved, which no mode may flush.
    pub fn widen_half_in_any_mode(&mut self, half: Node) -> Node {
        let converted = self.alu(VCvtF32F16, &[half]);
        if self.float_mode.f16_f64 == Denormals::KEPT {
            return converted;
        }
        let (size, sign) = (self.and_const(half, 0x7fff), self.and_const(half, 0x8000));
        let (least_normal, exponent) = (self.word(0x400), self.word(HALF_STEP_EXPONENT as u32));
        let (is_tiny, steps) = (self.compare(IntCond::Lt(Unsigned), size, least_normal), self.alu(VCvtF32U32, &[size]));
        let (size, sign) = (self.alu(VLdexpF32, &[steps, exponent]), self.shl(sign, 16));
        let exact = self.or(size, sign);
        self.select(is_tiny, exact, converted)
    }

    /// The inverse of [`Graph::widen_half_in_any_mode`].
    pub fn narrow_to_half_in_any_mode(&mut self, single: Node) -> Node {
        let converted = self.alu(VCvtF16F32, &[single]);
        if self.float_mode.f16_f64 == Denormals::KEPT {
            return converted;
        }
        let (size, sign) = (self.and_const(single, 0x7fff_ffff), self.and_const(single, 0x8000_0000));
        let (least_normal, exponent) = (self.word(2f32.powi(-14).to_bits()), self.word(-HALF_STEP_EXPONENT as u32));
        let is_tiny = self.compare(IntCond::Lt(Unsigned), size, least_normal);
        let steps = self.alu(VLdexpF32, &[size, exponent]);
        let steps = self.alu(VRndneF32, &[steps]);
        let (size, sign) = (self.alu(VCvtU32F32, &[steps]), self.lshr(sign, 16));
        let exact = self.or(size, sign);
        self.select(is_tiny, exact, converted)
    }

    fn double_to_odd_single(&mut self, value: Node) -> Node {
        let nearest = self.alu(VCvtF32F64, &[value]);
        let back = self.alu(VCvtF64F32, &[nearest]);
        let (back, exact) = (self.fabs(Float::F64, back), self.fabs(Float::F64, value));
        let grew = self.float_compare(FloatCond::GREATER, Float::F64, back, exact);
        let is_inexact = self.float_compare(FloatCond::LESS | FloatCond::GREATER, Float::F64, back, exact);
        self.round_to_odd(nearest, grew, is_inexact)
    }

    /// `nearest` was rounded to nearest, and `grew` where that was away from zero.
    fn round_to_odd(&mut self, nearest: Node, grew: Node, is_inexact: Node) -> Node {
        let dwords = self.dwords(nearest);
        let (excess, sticky) = (self.resize(Unsigned, grew, 1, dwords), self.resize(Unsigned, is_inexact, 1, dwords));
        let cut = self.sub(nearest, excess);
        self.or(cut, sticky)
    }

    fn single_to_bfloat(&mut self, value: Node) -> Node {
        if self.target.supports(VCvtPkBf16F32) && !self.float_mode.f32.may_flush_only_inputs() {
            return self.alu(VCvtPkBf16F32, &[value, value]);
        }
        let kept = self.lshr(value, 16);
        let is_odd = self.and_const(kept, 1);
        let biased = self.add(value, is_odd);
        let (rounded, quiet) = (self.add_const(biased, 0x7fff), self.int_const(IntOp::Or, value, 0x40_0000));
        let is_nan = self.float_compare(FloatCond::UNORDERED, Float::F32, value, value);
        let result = self.select(is_nan, quiet, rounded);
        self.lshr(result, 16)
    }

    /// A fused multiply-add of 16-bit floats. Their product is exact in `float`, but their sum with a third is not.
    pub fn fma_through_double(&mut self, format: FloatType, args: &[Node]) -> Node {
        let [a, b, c] = [0, 1, 2].map(|index| self.convert_float(args[index], format, Double));
        let mut sum = self.alu(VFmaF64, &[a, b, c]);
        if format == BFloat {
            // With that range of exponents, even a double can lose the smaller term, which would break a tie.
            let mut f = FloatOps::strict(self, Float::F64);
            let (product, minus_sum) = (f.mul(a, b), f.neg(sum));
            let rest_of_sum = f.add(product, minus_sum);
            let lost = f.add(rest_of_sum, c);
            let towards = f.mul(lost, sum);
            let grew = f.compare(FloatCond::LESS, towards, 0.0);
            let is_inexact = f.compare(FloatCond::LESS | FloatCond::GREATER, lost, 0.0);
            sum = self.round_to_odd(sum, grew, is_inexact);
        }
        self.convert_float(sum, Double, format)
    }

    pub fn int_to_float(&mut self, value: Node, sign: Sign, int: Int, to: FloatType) -> Node {
        if int.bits == 1 {
            let float = self.working_format(to);
            let number = FloatOps::strict(self, float).choose(value, sign.pick(1.0, -1.0), 0.0);
            return if to == BFloat { self.lshr(number, 16) } else { self.demote(number, to) };
        }
        let value = int.clean(self, sign, value);
        let sign = if self.ty(value).bits() <= 64 && self.is_non_negative(value) { Unsigned } else { sign };
        let (bits, low) = (self.significant_bits(sign, value), self.low(value));
        match to {
            Double if bits <= 32 => self.alu(sign.pick(VCvtF64U32, VCvtF64I32), &[low]),
            Double if bits <= 64 => self.pair_to_double(sign, value),
            Half if bits <= 16 && self.target.has(Features::INSTS_16_BIT) => {
                self.alu(sign.pick(VCvtF16U16, VCvtF16I16), &[low])
            }
            // What `float` has to round is infinite as a half.
            _ if bits <= if to == BFloat { 24 } else { 32 } => {
                let single = self.alu(sign.pick(VCvtF32U32, VCvtF32I32), &[low]);
                self.convert_float(single, Single, to)
            }
            _ => self.long_int_to_float(value, sign, to),
        }
    }

    pub(super) fn pair_to_double(&mut self, sign: Sign, value: Node) -> Node {
        let ((low, high), unit) = (self.halves(value), self.float_const(Float::F64, TWO_TO_32));
        let (low, high) = (self.alu(VCvtF64U32, &[low]), self.alu(sign.pick(VCvtF64U32, VCvtF64I32), &[high]));
        self.alu(VFmaF64, &[high, unit, low])
    }

    /// Shifts the leading one to the top, converts the top bits with all the others jammed into one, and scales back.
    fn long_int_to_float(&mut self, value: Node, sign: Sign, to: FloatType) -> Node {
        let (whole, kept) = (Int::new(self.ty(value).bits()), if to == Double { 2 } else { 1 });
        let size = if sign == Signed { whole.abs(self, value) } else { value };
        let dropped = whole.dwords() - kept;
        let zeros = if (dropped, kept) == (1, 1) {
            let high = self.high(size);
            Int::WORD.leading_zeros(self, high, false)
        } else {
            let zeros = whole.leading_zeros(self, size, true);
            let zeros = self.low(zeros);
            self.int_const(IntOp::MinU, zeros, (whole.bits - 1).into())
        };
        let normal = self.shift_words(IntOp::Shl, size, zeros);
        let (mut top, mut lost) = (self.part(normal, dropped, kept), self.word(0));
        for offset in 0..dropped {
            let word = self.part(normal, offset, 1);
            lost = self.or(lost, word);
        }
        let sticky = self.int_const(IntOp::MinU, lost, 1);
        let sticky = self.widen(Unsigned, sticky, kept);
        top = self.or(top, sticky);
        let float = if to == Double { Float::F64 } else { Float::F32 };
        let converted = match to {
            Double => self.pair_to_double(Unsigned, top),
            BFloat => {
                let exact = self.alu(VCvtF64U32, &[top]);
                self.double_to_odd_single(exact)
            }
            Half | Single => self.alu(VCvtF32U32, &[top]),
            FloatType::Quad => no_quads(),
        };
        let dropped_bits = self.word(32 * u32::from(dropped));
        let exponent = self.sub(dropped_bits, zeros);
        let mut result = FloatOps::strict(self, float).ldexp(converted, exponent);
        if sign == Signed {
            result = self.copy_sign(float.sign(), result, value);
        }
        self.convert_float(result, float.format(), to)
    }

    /// Rounds towards zero. A result of up to 32 bits saturates as a word, and is 0 for NaN.
    pub fn float_to_int(&mut self, value: Node, from: FloatType, sign: Sign, int: Int) -> Node {
        if from == Half && (2..=16).contains(&int.bits) && self.target.has(Features::INSTS_16_BIT) {
            return self.alu(sign.pick(VCvtU16F16, VCvtI16F16), &[value]);
        }
        let (float, value) = self.at_least_single(value, from);
        if int.bits <= 32 || from == Half {
            let word = self.float_to_word(float, value, sign);
            return int.convert(self, sign, word, Int::WORD);
        }
        let size = if sign == Signed { self.fabs(float, value) } else { value };
        let size = if int.bits <= 64 {
            self.magnitude_to_pair(float, size)
        } else {
            self.magnitude_to_words(float, size, int)
        };
        let negative = if sign == Signed { self.sign_word(value) } else { self.word(0) };
        self.negate_if(size, negative)
    }

    fn at_least_single(&mut self, value: Node, from: FloatType) -> (Float, Node) {
        if from == Double { (Float::F64, value) } else { (Float::F32, self.convert_float(value, from, Single)) }
    }

    fn float_to_word(&mut self, float: Float, value: Node, sign: Sign) -> Node {
        let (single, double) = sign.pick((VCvtU32F32, VCvtU32F64), (VCvtI32F32, VCvtI32F64));
        self.alu(if float == Float::F64 { double } else { single }, &[value])
    }

    /// Taking the high word's worth away again is exact.
    pub(super) fn magnitude_to_pair(&mut self, float: Float, value: Node) -> Node {
        let scaled = FloatOps::strict(self, float).scale(value, TWO_TO_32.recip());
        let (high, minus_unit) = (self.float_to_word(float, scaled, Unsigned), self.float_const(float, -TWO_TO_32));
        let taken = self.alu(if float == Float::F64 { VCvtF64U32 } else { VCvtF32U32 }, &[high]);
        let rest = FloatOps::strict(self, float).fma(taken, minus_unit, value);
        let low = self.float_to_word(float, rest, Unsigned);
        self.pair(low, high)
    }

    /// Converts at most the top 64 bits, which hold all of the significand, and shifts them into place.
    fn magnitude_to_words(&mut self, float: Float, value: Node, int: Int) -> Node {
        let exponent = self.alu(float.pick(VFrexpExpI16F16, VFrexpExpI32F32, VFrexpExpI32F64), &[value]);
        let excess = self.add_const(exponent, -64);
        let shift = self.int_const(IntOp::MaxS, excess, 0);
        let down = self.negate(shift);
        let reduced = FloatOps::strict(self, float).ldexp(value, down);
        let top = self.magnitude_to_pair(float, reduced);
        let top = self.widen(Unsigned, top, int.dwords());
        self.shift_words(IntOp::Shl, top, shift)
    }

    /// Gives the nearest limit for what is out of range, and 0 for NaN.
    pub fn float_to_int_saturating(&mut self, value: Node, from: FloatType, sign: Sign, int: Int) -> Node {
        let ((float, value), smallest, largest) =
            (self.at_least_single(value, from), int.smallest(self, sign), int.largest(self, sign));
        if int.bits <= 32 {
            let mut word = self.float_to_word(float, value, sign);
            if int.bits < 32 {
                word = if sign == Signed { self.int(IntOp::MaxS, word, smallest) } else { word };
                word = self.int(sign.pick(IntOp::MinU, IntOp::MinS), word, largest);
            }
            return int.narrow(self, word);
        }
        let (mut result, zero) =
            (self.float_to_int(value, float.format(), sign, int), self.constant(Ty::Words(int.dwords()), 0));
        let limit = 2f64.powi((int.bits - sign.pick(0, 1)) as i32);
        let mut f = FloatOps::strict(self, float);
        let below = f.compare(FloatCond::LESS | FloatCond::EQUAL, value, sign.pick(0.0, -limit));
        let above = f.compare(FloatCond::GREATER | FloatCond::EQUAL, value, limit);
        let is_nan = self.float_compare(FloatCond::UNORDERED, float, value, value);
        for (is_special, special) in [(below, smallest), (above, largest), (is_nan, zero)] {
            result = self.select(is_special, special, result);
        }
        result
    }
}

fn no_quads() -> ! {
    unreachable!("the verifier refuses arithmetic on `fp128`")
}
