//! Division by a constant, as a multiplication by its scaled reciprocal (Granlund and Montgomery, 1994).

use gcnc_ir::sign_extend;

use super::Quotient;
use crate::graph::Sign::{Signed, Unsigned};
use crate::graph::{Graph, IntCond, IntOp, Node, Sign, low_bits};

/// `n / d` is `n * factor >> shift`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Reciprocal {
    factor: u128,
    shift: u32,
}

impl Reciprocal {
    /// The one with the least shift from `least_shift` on that is exact for every dividend below `bound`.
    fn find(divisor: u64, bound: u128, least_shift: u32) -> Self {
        let divisor = u128::from(divisor);
        let candidate = |shift: u32| Self { factor: (1u128 << shift).div_ceil(divisor), shift };
        let is_exact = |it: &Self| (it.factor * divisor - (1 << it.shift)) * bound <= 1 << it.shift;
        (least_shift..128).map(candidate).find(is_exact).expect("a divisor below 2^63 has one")
    }
}

impl Graph {
    /// `divisor` holds the bits of a constant as wide as `a`, and is not 0.
    pub(super) fn divide_by_constant(&mut self, sign: Sign, a: Node, divisor: u64, exact: bool) -> Quotient {
        let (ty, signed_divisor) = (self.ty(a), sign_extend(divisor, self.ty(a).bits()));
        let size = sign.pick(divisor, signed_divisor.unsigned_abs());
        let mut quotient = match sign {
            _ if exact || size == 1 => {
                let odd_part = self.int_const(sign.pick(IntOp::LShr, IntOp::AShr), a, size.trailing_zeros().into());
                self.int_const(IntOp::Mul, odd_part, inverse(size >> size.trailing_zeros()))
            }
            Unsigned if size.is_power_of_two() => {
                return Quotient { quotient: self.lshr(a, size.ilog2()), remainder: self.and_const(a, size - 1) };
            }
            Unsigned => self.unsigned_quotient(a, size),
            Signed => self.signed_quotient(a, size),
        };
        if sign == Signed && signed_divisor < 0 {
            quotient = self.negate(quotient);
        }
        if sign == Unsigned && !exact {
            self.assume_zeros(quotient, !ones_up_to(self.known(a).possible / divisor));
        }
        let b = self.constant(ty, divisor);
        let result = self.with_remainder(quotient, a, b);
        if sign == Unsigned && !exact {
            self.assume_zeros(result.remainder, !ones_up_to(divisor - 1));
        }
        result
    }

    fn unsigned_quotient(&mut self, a: Node, divisor: u64) -> Node {
        let (ty, largest) = (self.ty(a), self.known(a).possible);
        if largest / divisor <= 1 {
            let reaches = self.compare_const(IntCond::Ge(Unsigned), a, divisor);
            return self.resize(Unsigned, reaches, 1, self.dwords(a));
        }
        let bound = u128::from(largest) + 1;
        let short = Reciprocal::find(divisor, bound, 0);
        if short.factor.saturating_mul(largest.into()) <= ty.ones().into() {
            let product = self.int_const(IntOp::Mul, a, short.factor as u64);
            return self.lshr(product, short.shift);
        }
        let Reciprocal { factor, shift } = Reciprocal::find(divisor, bound, ty.bits());
        let fits = factor <= ty.ones().into();
        if !fits && divisor.is_multiple_of(2) {
            let halved = self.lshr(a, divisor.trailing_zeros());
            return self.unsigned_quotient(halved, divisor >> divisor.trailing_zeros());
        }
        let factor = self.constant(ty, factor as u64);
        let high = self.multiply_high(Unsigned, a, factor);
        if fits {
            return self.lshr(high, shift - ty.bits());
        }
        // The factor's top bit adds the dividend once more, by a mean that cannot overflow.
        let difference = self.sub(a, high);
        let half = self.lshr(difference, 1);
        let mean = self.add(half, high);
        self.lshr(mean, shift - ty.bits() - 1)
    }

    /// Rounds towards zero. `divisor` is above 1.
    fn signed_quotient(&mut self, a: Node, divisor: u64) -> Node {
        let (ty, bits) = (self.ty(a), self.ty(a).bits());
        if divisor.is_power_of_two() {
            let sign = self.ashr(a, bits - 1);
            let bias = self.lshr(sign, bits - divisor.ilog2());
            let biased = self.add(a, bias);
            return self.ashr(biased, divisor.ilog2());
        }
        let bound = 1u128 << (self.significant_bits(Signed, a) - 1);
        let short = Reciprocal::find(divisor, bound, 0);
        let floor = if short.factor.saturating_mul(bound) < 1 << (bits - 1) {
            let product = self.int_const(IntOp::Mul, a, short.factor as u64);
            self.ashr(product, short.shift.min(bits - 1))
        } else {
            let Reciprocal { factor, shift } = Reciprocal::find(divisor, bound, bits);
            let as_signed = self.constant(ty, factor as u64);
            let high = self.multiply_high(Signed, a, as_signed);
            let high = if factor >> (bits - 1) == 0 { high } else { self.add(high, a) };
            self.ashr(high, shift - bits)
        };
        let is_negative = self.lshr(a, bits - 1);
        self.add(floor, is_negative)
    }
}

/// All bits up to the highest of `value`.
fn ones_up_to(value: u64) -> u64 {
    low_bits(64 - value.leading_zeros())
}

/// The inverse of an odd number modulo `2^64`. Each step doubles the bits that are right, from 3.
fn inverse(odd: u64) -> u64 {
    (0..5).fold(odd, |x, _| x.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(x))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reciprocal_is_exact_below_its_bound() {
        for divisor in 3..300 {
            let Reciprocal { factor, shift } = Reciprocal::find(divisor, 1 << 12, 0);
            assert!((0..1 << 12).all(|n| (n * factor) >> shift == n / u128::from(divisor)), "{divisor}");
        }
    }

    #[test]
    fn an_inverse_undoes_a_multiplication() {
        for odd in [1, 3, 12_345, u64::MAX] {
            assert_eq!(inverse(odd).wrapping_mul(odd), 1);
        }
    }
}
