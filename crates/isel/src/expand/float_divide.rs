//! Division and square root, as accurate as the IR asks.
//!
//! The hardware's reciprocal and root are within 1 ulp for `float`, but treat denormals as zero. Correct rounding
//! refines them with fused residuals, on operands scaled so that no residual underflows.

use gcnc_ir::Flags;
use gcnc_mir::{Denormals, Flush};
use gcnc_target::Opcode::{self, *};
use gcnc_target::{Features, Modifiers, Reg, hwreg};

use super::FloatOps;
use super::classify::{DENORMAL, POSITIVE_INFINITY, ZERO};
use crate::graph::{Effect, Float, FloatCond, Input, IntCond, Kind, Machine, Node, Output};

impl FloatOps<'_> {
    pub(super) fn divide(&mut self, a: Node, b: Node) -> Node {
        if let Some(inverse) = self.usable_inverse(b) {
            return self.scale(a, inverse);
        }
        let approximate = self.flags.contains(Flags::AFN);
        match self.float {
            // Refining a plain reciprocal saves three instructions, but makes NaN of a zero or infinite divisor.
            Float::F64 => self.divide_exactly(a, b),
            Float::F32 if approximate => self.times_reciprocal(a, b),
            Float::F32 if self.ulps >= 1.0 && (self.is_unit(a) || self.flags.contains(Flags::ARCP)) => {
                let reciprocal = if self.flushes() { self.reciprocal(b) } else { self.reciprocal_of_any(b) };
                self.times(a, reciprocal)
            }
            Float::F32 if self.ulps >= 2.5 => self.divide_fractions(a, b),
            Float::F32 => self.divide_exactly(a, b),
            _ if approximate || self.flags.contains(Flags::ARCP) => self.times_reciprocal(a, b),
            _ => self.divide_halves(a, b),
        }
    }

    /// The reciprocal of a constant, if multiplying by it is exact or allowed.
    fn usable_inverse(&self, divisor: Node) -> Option<f64> {
        let divisor = self.g.as_float(self.float, divisor)?;
        let largest = 2f64.powi(self.float.pick(14, 126, 1022));
        let is_power_of_two = divisor.to_bits() << 12 == 0;
        ((largest.recip()..=largest).contains(&divisor.abs()) && (is_power_of_two || self.flags.contains(Flags::ARCP)))
            .then(|| divisor.recip())
    }

    fn is_unit(&self, value: Node) -> bool {
        self.g.as_float(self.float, value).is_some_and(|value| value.abs() == 1.0)
    }

    fn times(&mut self, a: Node, b: Node) -> Node {
        match self.g.as_float(self.float, a) {
            Some(1.0) => b,
            Some(-1.0) => self.neg(b),
            _ => self.mul(a, b),
        }
    }

    fn reciprocal(&mut self, value: Node) -> Node {
        let root = self.float.pick(VSqrtF16, VSqrtF32, VSqrtF64);
        if self.g[value].kind == Kind::Alu(root) && self.flags.contains(Flags::CONTRACT) {
            return self.g.alu(self.float.pick(VRsqF16, VRsqF32, VRsqF64), &[self.g.args(value)[0]]);
        }
        self.g.alu(self.float.pick(VRcpF16, VRcpF32, VRcpF64), &[value])
    }

    fn times_reciprocal(&mut self, a: Node, b: Node) -> Node {
        let reciprocal = self.reciprocal(b);
        self.times(a, reciprocal)
    }

    /// Within 1 ulp, denormals included.
    fn reciprocal_of_any(&mut self, value: Node) -> Node {
        let (fraction, exponent) = self.frexp(value);
        let (reciprocal, exponent) = (self.reciprocal(fraction), self.g.negate(exponent));
        self.ldexp(reciprocal, exponent)
    }

    /// Within 2.5 ulp.
    fn divide_fractions(&mut self, a: Node, b: Node) -> Node {
        if self.flushes() {
            // The reciprocal of a huge divisor would be flushed, so both are scaled down.
            let size = self.g.fabs(self.float, b);
            let is_huge = self.compare(FloatCond::GREATER, size, 2f64.powi(96));
            let factor = self.choose(is_huge, 2f64.powi(-32), 1.0);
            let divisor = self.mul(b, factor);
            let quotient = self.times_reciprocal(a, divisor);
            return FloatOps::strict(self.g, self.float).mul(quotient, factor);
        }
        let ((a, a_exponent), (b, b_exponent)) = (self.frexp(a), self.frexp(b));
        let (quotient, exponent) = (self.times_reciprocal(a, b), self.g.sub(a_exponent, b_exponent));
        self.ldexp(quotient, exponent)
    }

    /// One correction makes the `float` quotient exact whenever it is a tie between two halves.
    fn divide_halves(&mut self, a: Node, b: Node) -> Node {
        let (wide_a, wide_b) = (self.g.alu(VCvtF32F16, &[a]), self.g.alu(VCvtF32F16, &[b]));
        let mut wide = FloatOps::strict(self.g, Float::F32);
        let reciprocal = wide.reciprocal(wide_b);
        let estimate = wide.times(wide_a, reciprocal);
        let error = wide.residual(wide_b, estimate, wide_a);
        let quotient = wide.fma(error, reciprocal, estimate);
        let quotient = self.g.alu(VCvtF16F32, &[quotient]);
        self.fix_up(quotient, a, b)
    }

    /// The sequence that `v_div_scale`, `v_div_fmas` and `v_div_fixup` are made for.
    fn divide_exactly(&mut self, a: Node, b: Node) -> Node {
        let (is_double, dwords, one) = (self.float == Float::F64, self.g.dwords(a), self.constant(1.0));
        let [scale, finish, multiply, fuse] = match is_double {
            true => [VDivScaleF64, VDivFmasF64, VMulF64, VFmaF64],
            false => [VDivScaleF32, VDivFmasF32, VMulF32, VFmaF32],
        };
        let [divisor, dividend] = [b, a].map(|scaled| {
            self.g
                .emit(Machine::new(scale).output(Output::vector(dwords)).output(Output::mask()).inputs([scaled, b, a]))
        });
        let mut needs_rescaling = self.g.output(dividend, 1);
        if is_double && self.g.target.has(Features::DIV_SCALE_FLAG_BUG) {
            let [kept_a, kept_b] = [(a, dividend), (b, divisor)].map(|(plain, scaled)| {
                let (plain, scaled) = (self.g.high(plain), self.g.high(scaled));
                self.g.compare(IntCond::Eq, plain, scaled)
            });
            needs_rescaling = self.g.xor(kept_a, kept_b);
        }
        let (mut reciprocal, minus_divisor) =
            (self.g.alu(self.float.pick(VRcpF16, VRcpF32, VRcpF64), &[divisor]), self.neg(divisor));

        // The residuals may be denormal. These nodes read the arguments of the scaling, so none is shared or moved.
        let caller_mode = (self.denormals() != Denormals::KEPT).then(|| self.keep_denormals());
        let mut step = |opcode: Opcode, args: &[Node]| self.g.append(Kind::Alu(opcode), self.g.ty(a), args);
        for _ in 0..self.float.pick(1, 1, 2) {
            let error = step(fuse, &[minus_divisor, reciprocal, one]);
            reciprocal = step(fuse, &[error, reciprocal, reciprocal]);
        }
        let mut quotient = step(multiply, &[dividend, reciprocal]);
        let mut error = step(fuse, &[minus_divisor, quotient, dividend]);
        if !is_double {
            quotient = step(fuse, &[error, reciprocal, quotient]);
            error = step(fuse, &[minus_divisor, quotient, dividend]);
        }
        if let Some(mode) = caller_mode {
            self.set_denormals(mode);
        }

        let finish = Machine::new(finish).output(Output::vector(dwords)).inputs([error, reciprocal, quotient]);
        let quotient = self.g.emit(finish.input(Input::Fixed(needs_rescaling, Reg::VCC_LO)));
        self.fix_up(quotient, a, b)
    }

    /// Puts the special cases of `a / b` in place of `quotient`.
    fn fix_up(&mut self, quotient: Node, a: Node, b: Node) -> Node {
        let fixed = self.g.alu(self.float.pick(VDivFixupF16, VDivFixupF32, VDivFixupF64), &[quotient, b, a]);
        if !self.denormals().may_flush_only_inputs() {
            return fixed;
        }
        // The quotient is a result, but the instruction would flush it as an operand.
        let is_denormal = self.g.is_in_classes(quotient, self.float.format(), DENORMAL);
        self.g.select(is_denormal, quotient, fixed)
    }

    /// The two bits of the mode register that keep this format's denormals, as `s_setreg` names them.
    fn denormal_field(&self) -> Modifiers {
        Modifiers::with_simm16(hwreg::encode(hwreg::MODE, self.float.pick(6, 4, 6), 2))
    }

    /// Switches this format's denormals on, and gives the bits that the mode had.
    fn keep_denormals(&mut self) -> Node {
        let before = if self.denormals().is_dynamic() {
            let read = Machine::new(SGetregB32).output(Output::scalar(1));
            self.g.emit(read.mods(self.denormal_field()).effect(Effect::Any))
        } else {
            self.g.word(self.denormals().bits().into())
        };
        let kept = self.g.word(Denormals::KEPT.bits().into());
        self.set_denormals(kept);
        before
    }

    fn set_denormals(&mut self, bits: Node) {
        let (mode, field) = (self.g.float_mode, self.denormal_field());
        let (own_shift, others, others_shift) =
            if self.float == Float::F32 { (0, mode.f16_f64, 2) } else { (2, mode.f32, 0) };
        let change = match self.g.as_const(bits) {
            // This sets the other formats' bits too.
            Some(bits) if self.g.target.supports(SDenormMode) && !others.is_dynamic() => {
                let all = u16::from(others.bits()) << others_shift | (bits as u16) << own_shift;
                Machine::new(SDenormMode).mods(Modifiers::with_simm16(all))
            }
            Some(bits) => Machine::new(SSetregImm32B32).input(Input::imm(bits as i64)).mods(field),
            None => Machine::new(SSetregB32).input(Input::Scalar(bits)).mods(field),
        };
        self.g.emit(change.effect(Effect::Any));
    }

    pub fn sqrt(&mut self, value: Node) -> Node {
        let approximate = self.flags.contains(Flags::AFN);
        match self.float {
            Float::F64 => self.sqrt_double(value),
            Float::F32 if approximate || self.ulps >= 1.0 && self.flushes() => self.g.alu(VSqrtF32, &[value]),
            Float::F32 if self.ulps >= 1.0 || self.is_promoted => {
                self.scaled_root(value, -126, 16, |f, value| f.g.alu(VSqrtF32, &[value]))
            }
            // The errors of the neighbours may be denormal.
            Float::F32 if self.denormals() != Denormals::KEPT => {
                // A denormal operand needs more lift to keep its residual normal.
                let lift = if self.denormals().inputs == Flush::Always { 16 } else { 32 };
                self.scaled_root(value, -96, lift, Self::root_by_iteration)
            }
            Float::F32 => self.scaled_root(value, -96, 16, Self::root_by_neighbours),
            _ => self.g.alu(VSqrtF16, &[value]),
        }
    }

    fn sqrt_double(&mut self, value: Node) -> Node {
        self.scaled_root(value, -767, 128, Self::root_by_iteration)
    }

    /// Takes the root of a value below `2^least` from `4^lift` times as much.
    fn scaled_root(&mut self, value: Node, least: i32, lift: i32, root: fn(&mut Self, Node) -> Node) -> Node {
        let (is_small, zero) = (self.compare(FloatCond::LESS, value, 2f64.powi(least)), self.g.word(0));
        let [up, down] = [2 * lift, -lift].map(|exponent| {
            let exponent = self.g.word(exponent as u32);
            self.g.select(is_small, exponent, zero)
        });
        let lifted = self.ldexp(value, up);
        let root = root(self, lifted);
        self.ldexp(root, down)
    }

    /// Moves the hardware's root to whichever neighbour the residuals say is nearer. With 0 and infinity, neither is.
    fn root_by_neighbours(&mut self, value: Node) -> Node {
        let root = self.g.alu(VSqrtF32, &[value]);
        let (below, above) = (self.g.add_const(root, -1), self.g.add_const(root, 1));
        let (over_below, over_above) = (self.residual(below, root, value), self.residual(above, root, value));
        let too_large = self.compare(FloatCond::LESS | FloatCond::EQUAL, over_below, 0.0);
        let too_small = self.compare(FloatCond::GREATER, over_above, 0.0);
        let root = self.g.select(too_large, below, root);
        self.g.select(too_small, above, root)
    }

    /// Goldschmidt's iteration on the root and half its reciprocal, then Newton's on the root alone.
    fn root_by_iteration(&mut self, value: Node) -> Node {
        let mut f = FloatOps::strict(self.g, self.float);
        let (inverse, half) = (f.g.alu(f.float.pick(VRsqF16, VRsqF32, VRsqF64), &[value]), f.constant(0.5));
        let (root, half_inverse) = (f.mul(value, inverse), f.mul(inverse, half));
        let error = f.residual(half_inverse, root, half);
        let (mut root, half_inverse) = (f.fma(root, error, root), f.fma(half_inverse, error, half_inverse));
        for _ in 0..f.float.pick(1, 1, 2) {
            let error = f.residual(root, root, value);
            root = f.fma(error, half_inverse, root);
        }
        let is_own_root = f.g.is_in_classes(value, f.float.format(), ZERO | POSITIVE_INFINITY);
        f.g.select(is_own_root, value, root)
    }
}
