//! Integer division of up to 64 bits, which the hardware does not have.
//!
//! Each method multiplies by a floating-point reciprocal that is a little too small, so the quotient it estimates is
//! never too large, and then corrects it upwards from the remainder.

use gcnc_target::Opcode::*;

use super::Int;
use crate::graph::Sign::{Signed, Unsigned};
use crate::graph::{Float, Graph, IntCond, IntOp, Node, Sign, low_bits};

/// Below `2^22`, a quotient is further from the next integer than a `float` estimate of it can be off.
const FLOAT_QUOTIENT_BITS: u32 = 22;

/// Both results are built, and the one that nothing reads drops out.
#[derive(Clone, Copy)]
pub(crate) struct Quotient {
    pub quotient: Node,
    pub remainder: Node,
}

impl Int {
    /// `exact` promises that there is no remainder.
    pub fn divide(self, g: &mut Graph, sign: Sign, a: Node, b: Node, exact: bool) -> Quotient {
        let (a, b) = (self.clean(g, sign, a), self.clean(g, sign, b));
        let sign = if g.is_non_negative(a) && g.is_non_negative(b) { Unsigned } else { sign };
        // The smallest word divided by -1 needs one bit more.
        let word_bits = sign.pick(32, 31);
        let Quotient { quotient, remainder } =
            if self.bits > 32 && g.fits(sign, a, word_bits) && g.fits(sign, b, word_bits) {
                let (a, b) = (g.low(a), g.low(b));
                let narrow = Self::WORD.divide(g, sign, a, b, exact);
                Quotient { quotient: g.widen(sign, narrow.quotient, 2), remainder: g.widen(sign, narrow.remainder, 2) }
            } else if let Some(divisor) = g.as_const(b).filter(|&divisor| divisor != 0) {
                g.divide_by_constant(sign, a, divisor, exact)
            } else if sign == Signed {
                g.divide_signed(a, b)
            } else {
                g.divide_unsigned(a, b)
            };
        Quotient { quotient: self.narrow(g, quotient), remainder: self.narrow(g, remainder) }
    }
}

impl Graph {
    fn divide_signed(&mut self, a: Node, b: Node) -> Quotient {
        let whole = Int::new(self.ty(a).bits());
        let (a_sign, b_sign) = (self.sign_word(a), self.sign_word(b));
        let (a_size, b_size, signs_differ) = (whole.abs(self, a), whole.abs(self, b), self.xor(a_sign, b_sign));
        let Quotient { quotient, remainder } = whole.divide(self, Unsigned, a_size, b_size, false);
        Quotient { quotient: self.negate_if(quotient, signs_differ), remainder: self.negate_if(remainder, a_sign) }
    }

    fn divide_unsigned(&mut self, a: Node, b: Node) -> Quotient {
        if let Some((one, shift)) = self.as_binary(b, IntOp::Shl)
            && self.as_const(one) == Some(1)
        {
            let below = self.add_const(b, -1);
            return Quotient { quotient: self.int(IntOp::LShr, a, shift), remainder: self.and(a, below) };
        }
        let (a_bits, b_bits) = (self.significant_bits(Unsigned, a), self.significant_bits(Unsigned, b));
        let result = match self.dwords(a) {
            1 if a_bits.max(b_bits) <= FLOAT_QUOTIENT_BITS => self.divide_in_float(a, b),
            1 => self.divide_words(a, b),
            _ => self.divide_pairs_or_words(a, b),
        };
        self.assume_zeros(result.quotient, !low_bits(a_bits));
        self.assume_zeros(result.remainder, !low_bits(a_bits.min(b_bits)));
        result
    }

    fn divide_in_float(&mut self, a: Node, b: Node) -> Quotient {
        let (dividend, divisor) = (self.alu(VCvtF32U32, &[a]), self.alu(VCvtF32U32, &[b]));
        let reciprocal = self.alu(VRcpIflagF32, &[divisor]);
        let estimate = self.alu(VMulF32, &[dividend, reciprocal]);
        let estimate = self.alu(VCvtU32F32, &[estimate]);
        let estimate = self.prefer_scalar(estimate);
        let product =
            if self.is_scalar(estimate) { self.mul(estimate, b) } else { self.alu(VMulU32U24, &[estimate, b]) };
        let rest = self.sub(a, product);
        self.correct(Quotient { quotient: estimate, remainder: rest }, b)
    }

    /// One step of Newton's method in integers leaves the quotient at most 2 short.
    fn divide_words(&mut self, a: Node, b: Node) -> Quotient {
        let (divisor, almost_2_to_32) = (self.alu(VCvtF32U32, &[b]), self.float_const(Float::F32, 4_294_966_784.0));
        let reciprocal = self.alu(VRcpIflagF32, &[divisor]);
        let scaled = self.alu(VMulF32, &[reciprocal, almost_2_to_32]);
        let rough = self.alu(VCvtU32F32, &[scaled]);
        let (rough, minus_b) = (self.prefer_scalar(rough), self.negate(b));
        let error = self.mul(minus_b, rough);
        let step = self.mul_high(Unsigned, rough, error);
        let inverse = self.add(rough, step);
        let quotient = self.mul_high(Unsigned, a, inverse);
        let estimate = self.with_remainder(quotient, a, b);
        let closer = self.correct(estimate, b);
        self.correct(closer, b)
    }

    /// Most 64-bit divisions are of small numbers, for which doubles are needlessly slow.
    fn divide_pairs_or_words(&mut self, a: Node, b: Node) -> Quotient {
        let as_array = |result: Quotient| [result.quotient, result.remainder];
        let [quotient, remainder] = self.once_for([a, b], |g| {
            let ((a_low, a_high), (b_low, b_high)) = (g.halves(a), g.halves(b));
            let high = g.or(a_high, b_high);
            let is_large = g.compare_const(IntCond::Ne, high, 0);
            g.branch_on_any(
                is_large,
                |g| as_array(g.divide_pairs(a, b)),
                |g| as_array(g.divide_words(a_low, b_low)).map(|word| g.widen(Unsigned, word, 2)),
            )
        });
        Quotient { quotient, remainder }
    }

    /// A reciprocal good to 40 bits gives all but 25 bits of the quotient, and used again, all but a last 1.
    fn divide_pairs(&mut self, a: Node, b: Node) -> Quotient {
        // The margin covers the roundings of the conversions and of the products.
        let (divisor, almost_one) =
            (self.pair_to_double(Unsigned, b), self.float_const(Float::F64, 1.0 - 0.5f64.powi(48)));
        let (rough, minus_divisor) = (self.alu(VRcpF64, &[divisor]), self.fneg(Float::F64, divisor));
        let error = self.alu(VFmaF64, &[minus_divisor, rough, almost_one]);
        let reciprocal = self.alu(VFmaF64, &[rough, error, rough]);
        let estimate = |g: &mut Self, dividend: Node| {
            let dividend = g.pair_to_double(Unsigned, dividend);
            g.alu(VMulF64, &[dividend, reciprocal])
        };

        let most = estimate(self, a);
        let most = self.magnitude_to_pair(Float::F64, most);
        let most = self.prefer_scalar(most);
        let first = self.with_remainder(most, a, b);

        let rest = estimate(self, first.remainder);
        let rest = self.alu(VCvtU32F64, &[rest]);
        let rest = self.prefer_scalar(rest);
        let rest = self.widen(Unsigned, rest, 2);
        let remainder = self.with_remainder(rest, first.remainder, b).remainder;
        let last = self.correct(Quotient { quotient: rest, remainder }, b);
        Quotient { quotient: self.add(most, last.quotient), remainder: last.remainder }
    }

    pub(super) fn with_remainder(&mut self, quotient: Node, a: Node, b: Node) -> Quotient {
        let product = self.mul(quotient, b);
        Quotient { quotient, remainder: self.sub(a, product) }
    }

    /// Adds 1 to a quotient whose remainder is still as large as the divisor.
    fn correct(&mut self, Quotient { quotient, remainder }: Quotient, b: Node) -> Quotient {
        let is_short = self.compare(IntCond::Ge(Unsigned), remainder, b);
        let (step, smaller) = (self.resize(Unsigned, is_short, 1, self.dwords(b)), self.sub(remainder, b));
        Quotient { quotient: self.add(quotient, step), remainder: self.select(is_short, smaller, remainder) }
    }
}
