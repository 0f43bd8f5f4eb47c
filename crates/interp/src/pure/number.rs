//! A float operand or result, as the range of values that correct executions may give it.

use gcnc_ir::FloatType;

use crate::cell::{Bound, Cell, Doubt, mask};
use crate::format::Format;

#[derive(Clone, Copy, Debug)]
pub struct Number {
    /// The likeliest value.
    pub value: f64,
    /// The extremes that it may take instead.
    pub ends: [f64; 2],
    /// What the range does not express.
    pub doubt: Doubt,
}

impl Number {
    pub fn exact(value: f64) -> Self {
        Self { value, ends: [value; 2], doubt: Doubt::Exact }
    }

    /// With `flushes`, a denormal likely counts as zero.
    pub fn of(cell: Cell, format: FloatType, flushes: bool) -> Self {
        let value = format.decode(cell.bits);
        let mut number = Self::exact(value);
        match cell.doubt {
            Doubt::Exact => {}
            Doubt::Nan(own) if own == format => {}
            Doubt::Near(own, _) if own == format && cell.loose == format.sign_bit() => number.ends = [-0.0, 0.0],
            Doubt::Near(own, bound) if own == format => number.ends = [value - bound.get(), value + bound.get()],
            Doubt::Uncertain if cell.loose == format.sign_bit() => number.ends = [-value.abs(), value.abs()],
            doubt => number.doubt = doubt.join(Doubt::Uncertain),
        }
        if flushes && format.is_denormal(value) {
            number.value = 0f64.copysign(value);
            number = number.including(number.value);
        }
        number
    }

    pub fn is_point(self) -> bool {
        self.ends[0].to_bits() == self.ends[1].to_bits()
    }

    /// For an operation that is not monotonic over the range, whose ends then say nothing.
    pub fn uncertain_if(self, condition: bool) -> Self {
        if condition { Self { doubt: self.doubt.join(Doubt::Uncertain), ..self } } else { self }
    }

    pub fn as_divisor(self) -> Self {
        self.uncertain_if(self.ends[0].is_sign_negative() != self.ends[1].is_sign_negative())
    }

    /// Applies `operation`, which must be monotonic in each operand over its range.
    pub fn map<const N: usize>(inputs: [Self; N], operation: impl Fn([f64; N]) -> f64) -> Self {
        let mut result = Self::exact(operation(inputs.map(|input| input.value)));
        result.doubt = inputs.iter().fold(Doubt::Exact, |doubt, input| doubt.join(input.doubt));
        if !inputs.iter().all(|input| input.is_point()) {
            for corner in 0..1 << N {
                result = result.including(operation(std::array::from_fn(|i| inputs[i].ends[corner >> i & 1])));
            }
        }
        result
    }

    /// Widens the range to another possible value.
    pub fn including(self, other: f64) -> Self {
        if other.is_nan() || self.value.is_nan() {
            return self.uncertain_if(other.is_nan() != self.value.is_nan());
        }
        let [low, high] = self.ends;
        Self {
            ends: [std::cmp::min_by(low, other, f64::total_cmp), std::cmp::max_by(high, other, f64::total_cmp)],
            ..self
        }
    }

    /// Widens the range to all that `other` may be.
    pub fn or(self, other: Self) -> Self {
        Self { doubt: self.doubt.join(other.doubt), ..self }.including(other.ends[0]).including(other.ends[1])
    }

    /// Allows an absolute error.
    pub fn within(self, error: f64) -> Self {
        match self.value.is_finite() && error != 0.0 {
            true => self.including(self.ends[0] - error).including(self.ends[1] + error),
            false => self,
        }
    }

    /// Rounds to `format`. With `flushes`, a denormal likely becomes zero.
    pub fn to_cell(self, format: FloatType, flushes: bool) -> Cell {
        let (width, sign) = (format.bits(), format.sign_bit());
        let (mut value, mut ends) = (format.round(self.value), self.ends);
        if flushes && ends.iter().chain([&self.value]).any(|&end| format.is_denormal(end)) {
            let zero = 0f64.copysign(value);
            ends = self.including(zero).ends;
            value = if format.is_denormal(value) { zero } else { value };
        }
        let bits = format.encode(value);
        if self.doubt != Doubt::Exact {
            return Cell::new(bits, width, self.doubt);
        } else if value.is_nan() {
            return Cell::partly(bits, sign | mask(format.fraction_bits()), Doubt::Nan(format));
        }
        let end_bits = ends.map(|end| format.encode(end));
        let varying = (end_bits[0] ^ bits) | (end_bits[1] ^ bits);
        let [below, above] = end_bits.map(|end| (format.decode(end) - value).abs());
        match varying {
            0 => Cell::exact(bits),
            _ if !(below + above).is_finite() => Cell::new(bits, width, Doubt::Uncertain),
            _ if below + above == 0.0 => Cell::partly(bits, sign, Doubt::Uncertain),
            _ => Cell::partly(bits, mask(varying.ilog2() + 1), Doubt::Near(format, Bound::new(below.max(above)))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flushing_keeps_a_zero_of_the_other_sign_in_the_range() {
        let cell = Number::exact(-1e-40).including(0.0).to_cell(FloatType::Single, true);
        assert_eq!((cell.bits, cell.loose), (0x8000_0000, 0x8000_0000));
    }
}
