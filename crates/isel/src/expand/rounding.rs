//! Rounding floats to whole numbers.

use gcnc_target::Opcode::*;

use super::FloatOps;
use crate::graph::{FloatCond, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rounding {
    Down,
    Up,
    TowardZero,
    NearestEven,
    NearestAway,
}

impl FloatOps<'_> {
    pub fn round(&mut self, rounding: Rounding, value: Node) -> Node {
        let mut f = FloatOps::strict(self.g, self.float);
        let opcode = match rounding {
            Rounding::Down => f.float.pick(VFloorF16, VFloorF32, VFloorF64),
            Rounding::Up => f.float.pick(VCeilF16, VCeilF32, VCeilF64),
            Rounding::TowardZero => f.float.pick(VTruncF16, VTruncF32, VTruncF64),
            Rounding::NearestEven => f.float.pick(VRndneF16, VRndneF32, VRndneF64),
            Rounding::NearestAway => return f.round_half_away(value),
        };
        if f.g.target.supports(opcode) { f.g.alu(opcode, &[value]) } else { f.round_by_addition(rounding, value) }
    }

    fn round_half_away(&mut self, value: Node) -> Node {
        let whole = self.round(Rounding::TowardZero, value);
        let fraction = self.sub(value, whole);
        let fraction = self.g.fabs(self.float, fraction);
        let goes_away = self.compare(FloatCond::GREATER | FloatCond::EQUAL, fraction, 0.5);
        let step = self.choose(goes_away, 1.0, 0.0);
        let step = self.g.copy_sign(self.float.sign(), step, value);
        self.add(whole, step)
    }

    /// Adding `2^52` to a smaller double leaves no bit for a fraction, so the addition rounds it to nearest.
    fn round_by_addition(&mut self, rounding: Rounding, value: Node) -> Node {
        let (size, limit) = (self.g.fabs(self.float, value), 2f64.powi(52));
        let shift = self.constant(limit);
        let shifted = self.add(size, shift);
        let mut rounded = self.sub(shifted, shift);
        let correction = match rounding {
            Rounding::Down => Some((FloatCond::GREATER, value, -1.0)),
            Rounding::Up => Some((FloatCond::LESS, value, 1.0)),
            Rounding::TowardZero => Some((FloatCond::GREATER, size, -1.0)),
            Rounding::NearestEven | Rounding::NearestAway => None,
        };
        if let Some((wrong_side, exact, step)) = correction {
            let nearest = self.g.copy_sign(self.float.sign(), rounded, exact);
            let is_wrong = self.g.float_compare(wrong_side, self.float, nearest, exact);
            let step = self.choose(is_wrong, step, 0.0);
            rounded = self.add(nearest, step);
        }
        let (signed, has_fraction) =
            (self.g.copy_sign(self.float.sign(), rounded, value), self.compare(FloatCond::LESS, size, limit));
        self.g.select(has_fraction, signed, value)
    }
}
