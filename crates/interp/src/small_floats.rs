//! The values of the number formats that matrix products and packed conversions use.

use gcnc_ir::{FloatType, NumberFormat};

use crate::cell::{Cell, Doubt, signed};
use crate::format::{Format, power_of_two};
use crate::pure::Number;

/// What the 8-bit float formats are, which depends on the processor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fp8Formats {
    /// Those of the Open Compute Project.
    #[default]
    Ocp,
    /// Those of gfx942: finite, with an unsigned zero, and half as large for the same bits.
    Fnuz,
}

impl Fp8Formats {
    pub fn of_processor(name: &str) -> Self {
        if name.split(':').next() == Some("gfx942") { Self::Fnuz } else { Self::Ocp }
    }

    /// The value in `cell`.
    pub(crate) fn number(self, format: NumberFormat, cell: Cell) -> Number {
        const XF32_BITS: u128 = !0x1fff;
        match FloatType::storing(format) {
            Some(float) if format == NumberFormat::Xf32 && !Number::of(cell, float, false).value.is_nan() => {
                Number::of(cell.rearranged(32, |bits| bits & XF32_BITS), float, false)
            }
            // Some processors flush 16-bit denormals.
            Some(float) => Number::of(cell, float, false).or(Number::of(cell, float, format.bits() == 16)),
            None => {
                Number { doubt: cell.doubt.join(cell.doubt), ..Number::exact(self.value(format, cell.bits as u32)) }
            }
        }
    }

    fn is_fnuz(self, format: NumberFormat) -> bool {
        self == Self::Fnuz && format.bits() == 8
    }

    fn value(self, format: NumberFormat, code: u32) -> f64 {
        let sign_bit = 1 << (format.bits() - 1);
        let magnitude = match (format, code & !sign_bit) {
            (NumberFormat::I8, _) => return signed(code.into(), 8) as f64,
            (_, 0) if self.is_fnuz(format) && code != 0 => f64::NAN,
            (NumberFormat::Bf8, 0x7c) if self == Self::Ocp => f64::INFINITY,
            (_, code) if code > self.largest_code(format) => f64::NAN,
            (_, code) => self.magnitude(format, code),
        };
        if code & sign_bit != 0 { -magnitude } else { magnitude }
    }

    fn largest_code(self, format: NumberFormat) -> u32 {
        match (self, format) {
            (Self::Ocp, NumberFormat::Fp8) => 0x7e,
            (Self::Ocp, NumberFormat::Bf8) => 0x7b,
            _ => (1 << (format.bits() - 1)) - 1,
        }
    }

    /// What `code` would stand for if no code were special, and exponents had no end.
    fn magnitude(self, format: NumberFormat, code: u32) -> f64 {
        let (steps, bias) = match format {
            NumberFormat::Bf8 => (4, 15),
            NumberFormat::Fp6 => (8, 1),
            NumberFormat::Bf6 => (4, 3),
            NumberFormat::Fp4 => (2, 1),
            _ => (8, 7),
        };
        let (exponent, fraction) = ((code / steps) as i32, f64::from(code % steps) / f64::from(steps));
        let size = if exponent == 0 { 2.0 * fraction } else { (1.0 + fraction) * power_of_two(exponent) };
        size * power_of_two(-bias - i32::from(self.is_fnuz(format)))
    }

    /// The neighbour of `number` in `format` that is further from zero, if `random` and the distance from the other
    /// one add up to a whole step.
    pub(crate) fn rounded_at_random(self, format: NumberFormat, number: Number, random: Cell) -> Number {
        let chance =
            Number { doubt: random.doubt.join(random.doubt), ..Number::exact(random.bits as f64 * power_of_two(-32)) };
        Number::map([number, chance], |[value, chance]| {
            if !value.is_finite() {
                return value;
            }
            let step = self.step_above(format, value.abs());
            let excess = value.abs() % step;
            let rise = if excess / step + chance >= 1.0 { step } else { 0.0 };
            (value.abs() - excess + rise).copysign(value)
        })
    }

    /// The distance between the values of `format` around `size`.
    fn step_above(self, format: NumberFormat, size: f64) -> f64 {
        if let Some(float) = FloatType::storing(format) {
            return float.ulp(size);
        }
        let below =
            (1..=self.largest_code(format)).take_while(|&code| self.magnitude(format, code) <= size).count() as u32;
        self.magnitude(format, below + 1) - self.magnitude(format, below)
    }

    /// `number`, rounded to nearest in a format of eight bits or fewer.
    pub(crate) fn narrowed(self, format: NumberFormat, number: Number, saturates: bool) -> Cell {
        let [code, low, high] =
            [number.value, number.ends[0], number.ends[1]].map(|it| self.code(format, it, saturates));
        let is_free = code != low || code != high || number.value.is_nan() && !self.is_fnuz(format);
        let doubt = number.doubt.join(if is_free { Doubt::Uncertain } else { Doubt::Exact });
        Cell::new(code.into(), format.bits(), doubt)
    }

    fn code(self, format: NumberFormat, value: f64, saturates: bool) -> u32 {
        let (sign_bit, largest) = (1 << (format.bits() - 1), self.largest_code(format));
        let sign = if value.is_sign_negative() { sign_bit } else { 0 };
        let rounds_past = |code: &u32| {
            let halfway = (self.magnitude(format, *code) + self.magnitude(format, code + 1)) / 2.0;
            value.is_nan() || value.abs() > halfway || value.abs() == halfway && code % 2 == 1
        };
        match (0..=largest).take_while(rounds_past).count() as u32 {
            0 if self.is_fnuz(format) => 0,
            code if code <= largest => sign | code,
            _ if format.bits() < 8 || saturates && value.is_finite() => sign | largest,
            _ if self.is_fnuz(format) => sign_bit,
            _ if value.is_nan() => sign | (sign_bit - 1),
            _ => sign | (largest + 1),
        }
    }
}

/// The factor that eight bits of exponent stand for.
pub fn scale_factor(exponent: Cell) -> Number {
    let value = if exponent.bits == 0xff { f64::NAN } else { power_of_two(exponent.bits as i32 - 127) };
    Number { doubt: exponent.doubt.join(exponent.doubt), ..Number::exact(value) }
}
