//! What the instruction table says about one operand.

use crate::{RegFile, WaveSize};

/// What an operand is for, and so which field encodes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Dst,
    /// The second def: a carry, or the flag of `v_div_scale`. `v_swap_b32` keeps its other result here, in the
    /// register of `Src0`.
    CarryOut,
    Src0,
    Src1,
    Src2,
    Src3,
    Src4,
    /// The constant of `v_fmaak` and its kin, which always takes the literal dword.
    Literal,
    /// The previous value of `Dst`. No field encodes it.
    Old,
    Address,
    Data,
    Data1,
    /// The scalar address of an SMEM, global or scratch access, or the descriptor of `s_buffer_load`.
    Base,
    Resource,
    Sampler,
    ScalarOffset,
}

/// What an operand may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OperandClass {
    Vgpr,
    /// A scalar register, special ones included.
    Sgpr,
    /// A scalar register or a constant.
    ScalarSource,
    /// A VGPR, a scalar register or a constant.
    VectorSource,
    Constant,
    Agpr,
    /// A VGPR or an AGPR.
    AnyVector,
    /// The addend of an MFMA: a register of the result's file, or an inline constant.
    Addend,
}

impl OperandClass {
    pub const fn allows(self, file: RegFile) -> bool {
        match file {
            RegFile::Scalar => self.allows_sgpr(),
            RegFile::Vector => self.allows_vgpr(),
            RegFile::Accumulator => self.allows_agpr(),
        }
    }

    pub const fn allows_vgpr(self) -> bool {
        matches!(self, Self::Vgpr | Self::VectorSource | Self::AnyVector | Self::Addend)
    }

    pub const fn allows_agpr(self) -> bool {
        matches!(self, Self::Agpr | Self::AnyVector | Self::Addend)
    }

    pub const fn allows_sgpr(self) -> bool {
        matches!(self, Self::Sgpr | Self::ScalarSource | Self::VectorSource)
    }

    pub const fn allows_constant(self) -> bool {
        matches!(self, Self::ScalarSource | Self::VectorSource | Self::Constant | Self::Addend)
    }
}

/// How an operand's bits are read, which decides its inline constants and whether it takes `neg` and `abs`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ValueType {
    B16,
    /// 32 bits, or untyped dwords.
    B32,
    /// 64 bits, to which a literal is zero-extended.
    B64,
    /// 64 bits, to which a literal is sign-extended.
    I64,
    F16,
    Bf16,
    F32,
    F64,
    PackedB16,
    PackedF16,
    PackedBf16,
    /// One bit for each lane.
    LaneMask,
}

impl ValueType {
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::Bf16 | Self::F32 | Self::F64 | Self::PackedF16 | Self::PackedBf16)
    }

    pub const fn is_16_bit(self) -> bool {
        matches!(self, Self::B16 | Self::F16 | Self::Bf16)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    Dwords(u8),
    /// One dword in wave32, two in wave64.
    LaneMask,
    /// A matrix spread over the wave: this many dwords in wave32, and half as many, but at least one, in wave64.
    Matrix(u8),
    /// Decided by the modifiers and the other operands: addresses and image data.
    Variable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OperandInfo {
    pub role: Role,
    pub class: OperandClass,
    pub ty: ValueType,
    pub width: Width,
    /// A def that may be left out, or a use that may be `off`.
    pub optional: bool,
}

impl OperandInfo {
    /// The operand's width, unless it is variable.
    pub const fn dwords(&self, wave: WaveSize) -> Option<u8> {
        match (self.width, wave) {
            (Width::Dwords(dwords), _) | (Width::Matrix(dwords), WaveSize::Wave32) => Some(dwords),
            (Width::Matrix(dwords), WaveSize::Wave64) => Some(dwords.div_ceil(2)),
            (Width::LaneMask, _) => Some(wave.dwords()),
            (Width::Variable, _) => None,
        }
    }
}
