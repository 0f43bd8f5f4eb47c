//! Floats as bits: their formats, constants and signs, and plain vector instructions on them.
//!
//! Sign changes are integer operations here. Emission turns them into source modifiers.

use gcnc_float::Short;
use gcnc_ir::FloatType;
use gcnc_target::Opcode;
use half::f16;

use super::{Flags, Graph, IntOp, Kind, Node, Ty};

/// A format that the vector unit computes in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Float {
    F16,
    F32,
    F64,
    /// Two halves in one word.
    TwoF16,
}

impl Float {
    /// Chooses by format, and gives a pair of halves the choice of one.
    pub fn pick<T>(self, half: T, single: T, double: T) -> T {
        match self {
            Self::F16 | Self::TwoF16 => half,
            Self::F32 => single,
            Self::F64 => double,
        }
    }

    pub fn format(self) -> FloatType {
        self.pick(FloatType::Half, FloatType::Single, FloatType::Double)
    }

    pub fn sign(self) -> SignBits {
        if self == Self::TwoF16 { SignBits::TWO_HALVES } else { SignBits::of_width(self.format().bits()) }
    }
}

/// The sign bits in the top word of a float.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SignBits(pub u32);

impl SignBits {
    pub const TWO_HALVES: Self = Self(0x8000_8000);

    pub fn of_width(bits: u32) -> Self {
        Self(1 << ((bits - 1) % 32))
    }

    /// The other bits of the number.
    pub fn magnitude(self) -> u32 {
        if self.0 == 0x8000 { 0x7fff } else { !self.0 }
    }
}

impl Graph {
    /// `value`, rounded to `float`.
    pub fn float_const(&mut self, float: Float, value: f64) -> Node {
        let half = u32::from(Short::Half.round(value));
        match float {
            Float::F16 => self.word(half),
            Float::TwoF16 => self.word(half << 16 | half),
            Float::F32 => self.word((value as f32).to_bits()),
            Float::F64 => self.constant(Ty::W64, value.to_bits()),
        }
    }

    /// The value of a constant; of a pair of halves, only if they are equal.
    pub fn as_float(&self, float: Float, node: Node) -> Option<f64> {
        let bits = self.as_const(node)?;
        match float {
            Float::TwoF16 if bits >> 16 != bits & 0xffff => None,
            Float::F16 | Float::TwoF16 => Some(f16::from_bits(bits as u16).into()),
            Float::F32 => Some(f32::from_bits(bits as u32).into()),
            Float::F64 => Some(f64::from_bits(bits)),
        }
    }

    pub fn fneg(&mut self, float: Float, value: Node) -> Node {
        self.flip_sign(float.sign(), value)
    }

    pub fn fabs(&mut self, float: Float, value: Node) -> Node {
        self.clear_sign(float.sign(), value)
    }

    pub fn flip_sign(&mut self, sign: SignBits, value: Node) -> Node {
        self.change_top_word(value, |g, top| g.int_const(IntOp::Xor, top, sign.0.into()))
    }

    pub fn clear_sign(&mut self, sign: SignBits, value: Node) -> Node {
        self.change_top_word(value, |g, top| g.and_const(top, sign.magnitude().into()))
    }

    pub fn copy_sign(&mut self, sign: SignBits, magnitude: Node, signed: Node) -> Node {
        let (kept, signed) = (self.word(!sign.0), self.top_word(signed));
        self.change_top_word(magnitude, |g, top| g.blend(kept, top, signed))
    }

    pub fn top_word(&mut self, value: Node) -> Node {
        self.part(value, self.dwords(value) - 1, 1)
    }

    fn change_top_word(&mut self, value: Node, change: impl FnOnce(&mut Self, Node) -> Node) -> Node {
        let top = self.top_word(value);
        let top = change(self, top);
        if self.ty(value) == Ty::W32 {
            return top;
        }
        let low = self.low(value);
        self.pair(low, top)
    }

    /// The result of a pure vector instruction. In packed maths, each half comes from the same half of the sources.
    pub fn alu(&mut self, opcode: Opcode, args: &[Node]) -> Node {
        self.alu_with(opcode, args, Flags::empty())
    }

    pub fn alu_with(&mut self, opcode: Opcode, args: &[Node], flags: Flags) -> Node {
        let ty = Ty::Words(opcode.info().defs[0].dwords(self.target.wave).expect("an ALU result has a fixed width"));
        let folded = args.first().and_then(|&arg| fold_conversion(opcode, self.as_const(arg)?));
        match (folded, args) {
            (Some(bits), _) => self.constant(ty, bits),
            // Equal operations look alike, and patterns find a constant on the right.
            (None, &[a, b]) if opcode.info().commuted == Some(opcode) && self.goes_right(a) > self.goes_right(b) => {
                self.pure_with(Kind::Alu(opcode), ty, &[b, a], flags)
            }
            _ => self.pure_with(Kind::Alu(opcode), ty, args, flags),
        }
    }
}

/// Conversions whose result does not depend on the floating-point mode.
fn fold_conversion(opcode: Opcode, bits: u64) -> Option<u64> {
    let (half, single) = (f16::from_bits(bits as u16), f32::from_bits(bits as u32));
    Some(match opcode {
        Opcode::VCvtF32U32 => (bits as u32 as f32).to_bits().into(),
        Opcode::VCvtF32I32 => (bits as i32 as f32).to_bits().into(),
        Opcode::VCvtF64U32 => f64::from(bits as u32).to_bits(),
        Opcode::VCvtF64I32 => f64::from(bits as i32).to_bits(),
        Opcode::VCvtF32F16 if half.is_normal() || half == f16::ZERO => half.to_f32().to_bits().into(),
        Opcode::VCvtF64F32 if single.is_normal() || single == 0.0 => f64::from(single).to_bits(),
        _ => return None,
    })
}
