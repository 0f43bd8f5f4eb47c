//! Arithmetic on integers that rounds once, in any direction: what the host's floats cannot do.

use super::Format;

/// A rounding direction, in the order of the MODE register's field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Nearest,
    Up,
    Down,
    Zero,
}

/// The finite number ±`significand` × 2^`exponent`.
#[derive(Clone, Copy, Debug)]
pub struct Exact {
    pub negative: bool,
    pub significand: u128,
    pub exponent: i32,
}

impl Exact {
    pub fn from_bits(format: Format, x: u64) -> Self {
        let field = format.exponent(x);
        let hidden = if field == 0 { 0 } else { format.min_normal() };
        Self {
            negative: format.is_negative(x),
            significand: ((x & (format.min_normal() - 1)) | hidden).into(),
            exponent: field.max(1) - format.bias() - format.fraction_bits() as i32,
        }
    }

    pub fn from_integer(value: i64) -> Self {
        Self { negative: value < 0, significand: value.unsigned_abs().into(), exponent: 0 }
    }

    pub fn times(self, other: Self) -> Self {
        Self {
            negative: self.negative != other.negative,
            significand: self.significand * other.significand,
            exponent: self.exponent + other.exponent,
        }
    }

    /// Multiplies by 2^`power`.
    pub fn scaled(self, power: i32) -> Self {
        // Beyond this, every format has overflowed or underflowed.
        Self { exponent: self.exponent + power.clamp(-5000, 5000), ..self }
    }

    /// The sum, with bits far below any format's precision gathered into the lowest. `rounding` signs a zero.
    pub fn plus(self, other: Self, rounding: Rounding) -> Self {
        let cancelled = Self { negative: rounding == Rounding::Down, significand: 0, exponent: 0 };
        match (self.significand, other.significand) {
            (0, 0) if self.negative != other.negative => return cancelled,
            (_, 0) => return self,
            (0, _) => return other,
            _ => {}
        }
        let (a, b) = (self.normalized(), other.normalized());
        let (large, small) = if (a.exponent, a.significand) >= (b.exponent, b.significand) { (a, b) } else { (b, a) };
        let aligned = shift_sticky(small.significand, (large.exponent - small.exponent) as u32);
        let significand =
            if a.negative == b.negative { large.significand + aligned } else { large.significand - aligned };
        if significand == 0 { cancelled } else { Self { significand, ..large } }
    }

    /// The position of the leading bit, as a power of two.
    pub fn magnitude(self) -> i32 {
        self.exponent + 127 - self.significand.leading_zeros() as i32
    }

    pub fn round(self, format: Format, rounding: Rounding) -> u64 {
        let sign = format.sign(self.negative);
        if self.significand == 0 {
            return sign;
        }
        let outward = rounding == if self.negative { Rounding::Down } else { Rounding::Up };
        let field = (self.magnitude() + format.bias()).max(1);
        if field >= format.exponent(format.infinity()) {
            return sign | (format.infinity() - u64::from(!outward && rounding != Rounding::Nearest));
        }
        // Keep the result's bits, then a half bit and a sticky bit.
        let excess = field - format.bias() - format.fraction_bits() as i32 - 2 - self.exponent;
        let kept = if excess < 0 { self.significand << -excess } else { shift_sticky(self.significand, excess as u32) };
        let (truncated, rest) = (kept as u64 >> 2, kept as u64 & 3);
        let increment = match rounding {
            Rounding::Nearest => rest + (truncated & 1) > 2,
            _ => outward && rest != 0,
        };
        // The hidden bit, and any carry from rounding, add themselves to the exponent field.
        sign | (((field as u64 - 1) << format.fraction_bits()) + truncated + u64::from(increment))
    }

    /// Moves the leading bit to bit 126, which leaves room for a carry.
    fn normalized(self) -> Self {
        let shift = self.significand.leading_zeros() - 1;
        Self { significand: self.significand << shift, exponent: self.exponent - shift as i32, ..self }
    }
}

/// Shifts right, and sets the lowest bit if anything was lost.
fn shift_sticky(value: u128, shift: u32) -> u128 {
    match value.checked_shr(shift) {
        Some(kept) => kept | u128::from(kept << shift != value),
        None => u128::from(value != 0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fma(format: Format, [a, b, c]: [u64; 3], rounding: Rounding) -> u64 {
        let exact = |x| Exact::from_bits(format, x);
        exact(a).times(exact(b)).plus(exact(c), rounding).round(format, rounding)
    }

    #[test]
    fn nearest_matches_the_host() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..50_000 {
            let [a, b] = [(); 2].map(|()| f64::from_bits(rng.u64(..)));
            let nearly_cancelling = f64::from_bits((-a * b).to_bits() ^ (rng.u64(..) >> rng.u32(8..64)));
            let c = if rng.bool() { nearly_cancelling } else { f64::from_bits(rng.u64(..)) };
            if [a, b, c].iter().all(|x| x.is_finite()) {
                let got = fma(Format::Double, [a, b, c].map(f64::to_bits), Rounding::Nearest);
                assert_eq!(got, a.mul_add(b, c).to_bits(), "{a:e} * {b:e} + {c:e}");
                let narrowed = Exact::from_bits(Format::Double, a.to_bits()).round(Format::Single, Rounding::Nearest);
                assert_eq!(narrowed, u64::from((a as f32).to_bits()), "{a:e}");
            }
        }
    }

    #[test]
    fn directions_bracket_an_inexact_result() {
        let all = |operands: [f32; 3]| {
            [Rounding::Nearest, Rounding::Up, Rounding::Down, Rounding::Zero]
                .map(|rounding| fma(Format::Single, operands.map(|x| x.to_bits().into()), rounding))
        };
        assert_eq!(all([1.0, 1.0, 1e-30]), [0x3f80_0000, 0x3f80_0001, 0x3f80_0000, 0x3f80_0000]);
        assert_eq!(all([-1.0, 1.0, 1e-30]), [0xbf80_0000, 0xbf7f_ffff, 0xbf80_0000, 0xbf7f_ffff]);
        assert_eq!(all([1e30, 1e30, 0.0]), [0x7f80_0000, 0x7f80_0000, 0x7f7f_ffff, 0x7f7f_ffff]);
        assert_eq!(all([1e-30, 1e-30, 0.0]), [0, 1, 0, 0]);
        assert_eq!(all([1.0, 1.0, -1.0]), [0, 0, 0x8000_0000, 0]);
    }
}
