//! The helpers around a Newton-Raphson division, and around trigonometric range reduction.
//!
//! `v_div_scale` moves operands away from the ends of the exponent range, `v_div_fmas` undoes the scaling of the
//! quotient in its last rounding, and `v_div_fixup` supplies the special cases.

use super::{Exact, Float, Format, Rounding};

impl Float {
    /// Scales `x`, which is the numerator or the denominator, and says whether the quotient changes by it.
    pub fn div_scale(self, x: u64, denominator: u64, numerator: u64) -> (u64, bool) {
        let format = self.format;
        let [x, denominator, numerator] = [x, denominator, numerator].map(|operand| self.input(operand));
        if format.is_zero(numerator) || format.is_zero(denominator) {
            return (format.default_nan(), false);
        }
        let step = self.scale_step();
        let smallest = format.value(format.min_normal());
        let huge_quotient = format.exponent(numerator) - format.exponent(denominator) >= (format.bias() + 1) / 4 * 3;
        let tiny_reciprocal = format.value(denominator).abs().recip() < smallest;
        let tiny_quotient = (format.value(numerator) / format.value(denominator)).abs() < smallest;
        let tiny_numerator = format.exponent(numerator) <= format.fraction_bits() as i32 + 1;
        let (denominator_power, numerator_power) = match (tiny_reciprocal, tiny_quotient) {
            _ if huge_quotient => (step, 0),
            _ if format.is_denormal(denominator) => (step, step),
            (true, true) => (-step, 0),
            (true, false) => (-step, -step),
            (false, true) => (0, step),
            _ if tiny_numerator => (step, step),
            _ => (0, 0),
        };
        let power = if x == denominator { denominator_power } else { numerator_power };
        (self.ldexp(x, power), denominator_power != numerator_power)
    }

    /// A fused multiply-add. If `rescale`, the quotient `c` was scaled towards 1 and goes back.
    pub fn div_fmas(self, a: u64, b: u64, c: u64, rescale: bool) -> u64 {
        let direction = if self.format.exponent(c) >= self.format.bias() { 1 } else { -1 };
        let power = if rescale { direction * self.scale_step() } else { 0 };
        Self { flush_inputs: false, ..self }.fma_scaled(a, b, c, power)
    }

    pub fn div_fixup(self, quotient: u64, denominator: u64, numerator: u64) -> u64 {
        let format = self.format;
        let (d, n) = (self.input(denominator), self.input(numerator));
        if let Some(nan) = self.first_nan(&[n, d]) {
            return nan;
        }
        let infinite = format.is_zero(d) || format.is_infinite(n);
        let zero = format.is_infinite(d) || format.is_zero(n);
        let underflow = format.exponent(n) - format.exponent(d) < -(format.bias() + format.fraction_bits() as i32);
        let magnitude = match (infinite, zero) {
            (true, true) => return format.default_nan(),
            (true, false) => format.infinity(),
            _ if zero || underflow => 0,
            // The iteration turns an overflow into a NaN.
            _ => format.abs(self.input(quotient)).min(format.infinity()),
        };
        ((n ^ d) & format.sign_bit()) | magnitude
    }

    fn scale_step(self) -> i32 {
        if self.format == Format::Double { 128 } else { 64 }
    }
}

/// The first 1,201 bits of 2/π after the binary point.
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9_836e_4e44_1529,
    0xfc27_57d1_f534_ddc0,
    0xdb62_9599_3c43_9041,
    0xfe51_63ab_debb_c561,
    0xb724_6e3a_424d_d2e0,
    0x0649_2eea_09d1_921c,
    0xfe1d_eb1c_b129_a73e,
    0xe882_35f5_2ebb_4484,
    0xe99c_7026_b45f_7e41,
    0x3991_d639_8353_39f4,
    0x9c84_5f8b_bdf9_283b,
    0x1ff8_97ff_de05_980f,
    0xef2f_118b_5a0a_6d1f,
    0x6d36_7ecf_27cb_09b7,
    0x4f46_3f66_9e5f_ea2d,
    0x7527_bac7_ebe5_f17b,
    0x3d07_39f7_8a52_92ea,
    0x6bfb_5fb1_1f8d_5d08,
    0x5603_3046_fc7b_0000,
];

/// The `segment`th run of 53 bits of 2/π, after skipping those that only add whole turns to `x` × 2/π.
pub fn trig_preop(x: u64, segment: u32) -> u64 {
    let exponent = Format::Double.exponent(x);
    let skipped = (segment as i32 & 31) * 53 + (exponent - 1077).max(0);
    let word = |index: i32| u128::from(TWO_OVER_PI.get(index as usize).copied().unwrap_or(0));
    let window = ((word(skipped / 64) << 64) | word(skipped / 64 + 1)) << (skipped % 64);
    let boost = if exponent >= 1968 { 128 } else { 0 };
    Exact { negative: false, significand: window >> (128 - 53), exponent: boost - 53 - skipped }
        .round(Format::Double, Rounding::Zero)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The sequence that compilers emit for a correctly rounded division.
    fn divide(float: Float, n: u64, d: u64) -> u64 {
        let (scaled_d, _) = float.div_scale(d, d, n);
        let (scaled_n, rescale) = float.div_scale(n, d, n);
        let minus_d = float.format.neg(scaled_d);
        let estimate = float.approximate(scaled_d, f64::recip);
        let reciprocal = float.fma(float.fma(minus_d, estimate, float.format.one()), estimate, estimate);
        let rough = float.mul(scaled_n, reciprocal);
        let quotient = float.fma(float.fma(minus_d, rough, scaled_n), reciprocal, rough);
        float.div_fixup(float.div_fmas(float.fma(minus_d, quotient, scaled_n), reciprocal, quotient, rescale), d, n)
    }

    #[test]
    fn division_is_correctly_rounded_over_the_whole_range() {
        let mut rng = fastrand::Rng::with_seed(2);
        for format in [Format::Single, Format::Double] {
            let float = Float::standard(format);
            let edges = [0, 1, format.min_normal(), format.one(), format.infinity() - 1, format.infinity()];
            for _ in 0..30_000 {
                let [n, d] = [(); 2].map(|()| match rng.u8(..8) {
                    0 => edges[rng.usize(..edges.len())],
                    1 => rng.u64(..format.min_normal() * 4),
                    2 => format.infinity() - rng.u64(..format.min_normal() * 4),
                    _ => rng.u64(..format.infinity()) | format.sign(rng.bool()),
                });
                assert_eq!(divide(float, n, d), float.encode(format.value(n) / format.value(d)), "{n:#x} / {d:#x}");
            }
        }
    }

    #[test]
    fn segments_add_up_to_two_over_pi() {
        let segment = |index| f64::from_bits(trig_preop(1f64.to_bits(), index));
        assert_eq!(segment(0) + segment(1), std::f64::consts::FRAC_2_PI);
    }
}
