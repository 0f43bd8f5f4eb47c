//! The number formats of matrix products and packed conversions, down to four bits.

use gcnc_target::{Features, NumberFormat, Target};

use super::{Float, Format};

/// An [`NumberFormat`] as one processor reads it.
#[derive(Clone, Copy)]
pub enum Encoding {
    Ieee(Format),
    /// Single precision, of whose fraction only ten bits count.
    Truncated,
    SignedByte,
    Small(Small),
}

#[derive(Clone, Copy)]
pub struct Small {
    exponent_bits: u32,
    fraction_bits: u32,
    specials: Specials,
}

/// Which codes stand for no number.
#[derive(Clone, Copy, PartialEq)]
enum Specials {
    None,
    /// The largest magnitude is the NaN.
    TopIsNan,
    Ieee,
    /// The code of the negative zero is the NaN, and the bias is one larger.
    MinusZeroIsNan,
}

impl Encoding {
    pub fn of(element: NumberFormat, target: &Target) -> Self {
        let small =
            |exponent_bits, fraction_bits, specials| Self::Small(Small { exponent_bits, fraction_bits, specials });
        let byte = |standard| if target.has(Features::FNUZ_FP8) { Specials::MinusZeroIsNan } else { standard };
        match element {
            NumberFormat::F64 => Self::Ieee(Format::Double),
            NumberFormat::F32 => Self::Ieee(Format::Single),
            NumberFormat::Xf32 => Self::Truncated,
            NumberFormat::F16 => Self::Ieee(Format::Half),
            NumberFormat::Bf16 => Self::Ieee(Format::Brain),
            NumberFormat::I8 => Self::SignedByte,
            NumberFormat::Fp8 | NumberFormat::Chosen => small(4, 3, byte(Specials::TopIsNan)),
            NumberFormat::Bf8 => small(5, 2, byte(Specials::Ieee)),
            NumberFormat::Fp6 => small(2, 3, Specials::None),
            NumberFormat::Bf6 => small(3, 2, Specials::None),
            NumberFormat::Fp4 => small(2, 1, Specials::None),
        }
    }

    pub fn value(self, code: u64) -> f64 {
        match self {
            Self::Ieee(format) => format.value(code),
            Self::Truncated if Format::Single.is_nan(code) => f64::NAN,
            Self::Truncated => Format::Single.value(code & !0x1fff),
            Self::SignedByte => (code as i8).into(),
            Self::Small(small) => small.value(code),
        }
    }

    /// Adds `random` below the last place that the format has, and cuts off what does not fit.
    pub fn round_stochastically(self, value: f64, random: u32) -> f64 {
        let (bias, fraction_bits) = match self {
            Self::Ieee(format) => (format.bias(), format.fraction_bits()),
            Self::Small(small) => (small.bias(), small.fraction_bits),
            Self::Truncated | Self::SignedByte => unreachable!("no conversion gives one"),
        };
        if !value.is_finite() {
            return value;
        }
        let last_place = libm::ilogb(value).max(1 - bias) - fraction_bits as i32;
        let places = libm::ldexp(value.abs(), -last_place) + libm::ldexp(random.into(), -32);
        libm::ldexp(places.floor(), last_place).copysign(value)
    }

    /// Rounds to nearest, ties to even. With `saturates`, a finite value that is too large gives the largest.
    pub fn code(self, value: f64, saturates: bool) -> u64 {
        match self {
            Self::Ieee(format) => Float::standard(format).encode(value),
            Self::Small(small) => small.code(value, saturates),
            Self::Truncated | Self::SignedByte => unreachable!("no conversion gives one"),
        }
    }
}

impl Small {
    fn sign_bit(self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    fn bias(self) -> i32 {
        (1 << (self.exponent_bits - 1)) - i32::from(self.specials != Specials::MinusZeroIsNan)
    }

    fn largest(self) -> u64 {
        match self.specials {
            Specials::None | Specials::MinusZeroIsNan => self.sign_bit() - 1,
            Specials::TopIsNan => self.sign_bit() - 2,
            Specials::Ieee => self.sign_bit() - (1 << self.fraction_bits) - 1,
        }
    }

    fn value(self, code: u64) -> f64 {
        let (magnitude, sign) = (code & (self.sign_bit() - 1), if code & self.sign_bit() != 0 { -1.0 } else { 1.0 });
        if self.specials == Specials::Ieee && magnitude == self.largest() + 1 {
            return sign * f64::INFINITY;
        }
        if magnitude > self.largest() || self.specials == Specials::MinusZeroIsNan && code == self.sign_bit() {
            return f64::NAN;
        }
        let exponent = (magnitude >> self.fraction_bits).max(1);
        let significand = magnitude - ((exponent - 1) << self.fraction_bits);
        sign * libm::ldexp(significand as f64, exponent as i32 - self.bias() - self.fraction_bits as i32)
    }

    fn code(self, value: f64, saturates: bool) -> u64 {
        let sign = if value.is_sign_negative() { self.sign_bit() } else { 0 };
        let exponent = libm::ilogb(value).clamp(1 - self.bias(), 64);
        let significand = libm::ldexp(value.abs(), self.fraction_bits as i32 - exponent).round_ties_even();
        let magnitude =
            (((exponent + self.bias() - 1) as u64) << self.fraction_bits).saturating_add(significand as u64);
        match self.specials {
            Specials::MinusZeroIsNan if value.is_finite() && magnitude == 0 => 0,
            _ if value.is_finite() && magnitude <= self.largest() => sign | magnitude,
            _ if value.is_finite() && saturates => sign | self.largest(),
            Specials::None => sign | self.largest(),
            Specials::MinusZeroIsNan => self.sign_bit(),
            Specials::Ieee if !value.is_nan() => sign | (self.largest() + 1),
            Specials::Ieee | Specials::TopIsNan => sign | (self.sign_bit() - 1),
        }
    }
}
