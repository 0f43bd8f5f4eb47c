//! The families `llvm.amdgcn.mfma.*` and `llvm.amdgcn.smfmac.*`: products on CDNA's matrix cores.

use std::fmt;

use super::NumberFormat;
use super::signature::{I32, IMM32, Signature, Slot};
use crate::{Scalar, Type};

const LANES: u32 = 64;

/// `D = A × B + C` for one or more square blocks. A, B and C are the first three operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MfmaIntrinsic(u8);

/// What one product computes.
#[derive(Clone, Copy, Debug)]
pub struct MfmaShape {
    name: &'static str,
    /// The rows of a block, and its columns.
    pub side: u32,
    /// The inner dimension.
    pub depth: u32,
    pub blocks: u32,
    pub factors: [NumberFormat; 2],
}

/// What follows the three matrices among the operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MfmaKind {
    /// `cbsz, abid, blgp`.
    Dense,
    /// `index, cbsz, abid`. A holds two of every four values, and the index says which.
    Sparse,
    /// The formats of A and B, and then for each the number of a byte and the word that has its scale there.
    Scaled,
}

const fn row(name: &'static str, [side, depth, blocks]: [u32; 3], factors: [NumberFormat; 2]) -> MfmaShape {
    MfmaShape { name, side, depth, blocks, factors }
}

const SHAPES: &[MfmaShape] = {
    use NumberFormat::*;
    &[
        row("mfma.f32.4x4x2bf16", [4, 2, 16], [Bf16, Bf16]),
        row("mfma.f32.4x4x4bf16.1k", [4, 4, 16], [Bf16, Bf16]),
        row("mfma.f32.16x16x2bf16", [16, 2, 4], [Bf16, Bf16]),
        row("mfma.f32.16x16x4bf16.1k", [16, 4, 4], [Bf16, Bf16]),
        row("mfma.f32.16x16x8bf16", [16, 8, 1], [Bf16, Bf16]),
        row("mfma.f32.16x16x16bf16.1k", [16, 16, 1], [Bf16, Bf16]),
        row("mfma.f32.16x16x32.bf16", [16, 32, 1], [Bf16, Bf16]),
        row("mfma.f32.32x32x2bf16", [32, 2, 2], [Bf16, Bf16]),
        row("mfma.f32.32x32x4bf16", [32, 4, 1], [Bf16, Bf16]),
        row("mfma.f32.32x32x4bf16.1k", [32, 4, 2], [Bf16, Bf16]),
        row("mfma.f32.32x32x8bf16.1k", [32, 8, 1], [Bf16, Bf16]),
        row("mfma.f32.32x32x16.bf16", [32, 16, 1], [Bf16, Bf16]),
        row("mfma.f32.16x16x32.bf8.bf8", [16, 32, 1], [Bf8, Bf8]),
        row("mfma.f32.32x32x16.bf8.bf8", [32, 16, 1], [Bf8, Bf8]),
        row("mfma.f32.16x16x32.bf8.fp8", [16, 32, 1], [Bf8, Fp8]),
        row("mfma.f32.32x32x16.bf8.fp8", [32, 16, 1], [Bf8, Fp8]),
        row("mfma.f32.4x4x4f16", [4, 4, 16], [F16, F16]),
        row("mfma.f32.16x16x4f16", [16, 4, 4], [F16, F16]),
        row("mfma.f32.16x16x16f16", [16, 16, 1], [F16, F16]),
        row("mfma.f32.16x16x32.f16", [16, 32, 1], [F16, F16]),
        row("mfma.f32.32x32x4f16", [32, 4, 2], [F16, F16]),
        row("mfma.f32.32x32x8f16", [32, 8, 1], [F16, F16]),
        row("mfma.f32.32x32x16.f16", [32, 16, 1], [F16, F16]),
        row("mfma.f32.4x4x1f32", [4, 1, 16], [F32, F32]),
        row("mfma.f32.16x16x1f32", [16, 1, 4], [F32, F32]),
        row("mfma.f32.16x16x4f32", [16, 4, 1], [F32, F32]),
        row("mfma.f32.32x32x1f32", [32, 1, 2], [F32, F32]),
        row("mfma.f32.32x32x2f32", [32, 2, 1], [F32, F32]),
        row("mfma.f64.4x4x4f64", [4, 4, 4], [F64, F64]),
        row("mfma.f64.16x16x4f64", [16, 4, 1], [F64, F64]),
        row("mfma.scale.f32.16x16x128.f8f6f4", [16, 128, 1], [Chosen, Chosen]),
        row("mfma.scale.f32.32x32x64.f8f6f4", [32, 64, 1], [Chosen, Chosen]),
        row("mfma.f32.16x16x32.fp8.bf8", [16, 32, 1], [Fp8, Bf8]),
        row("mfma.f32.32x32x16.fp8.bf8", [32, 16, 1], [Fp8, Bf8]),
        row("mfma.f32.16x16x32.fp8.fp8", [16, 32, 1], [Fp8, Fp8]),
        row("mfma.f32.32x32x16.fp8.fp8", [32, 16, 1], [Fp8, Fp8]),
        row("mfma.i32.4x4x4i8", [4, 4, 16], [I8, I8]),
        row("mfma.i32.16x16x4i8", [16, 4, 4], [I8, I8]),
        row("mfma.i32.16x16x16i8", [16, 16, 1], [I8, I8]),
        row("mfma.i32.16x16x32.i8", [16, 32, 1], [I8, I8]),
        row("mfma.i32.16x16x64.i8", [16, 64, 1], [I8, I8]),
        row("mfma.i32.32x32x4i8", [32, 4, 2], [I8, I8]),
        row("mfma.i32.32x32x8i8", [32, 8, 1], [I8, I8]),
        row("mfma.i32.32x32x16.i8", [32, 16, 1], [I8, I8]),
        row("mfma.i32.32x32x32.i8", [32, 32, 1], [I8, I8]),
        row("mfma.f32.16x16x8.xf32", [16, 8, 1], [Xf32, Xf32]),
        row("mfma.f32.32x32x4.xf32", [32, 4, 1], [Xf32, Xf32]),
        row("smfmac.f32.16x16x32.bf16", [16, 32, 1], [Bf16, Bf16]),
        row("smfmac.f32.16x16x64.bf16", [16, 64, 1], [Bf16, Bf16]),
        row("smfmac.f32.32x32x16.bf16", [32, 16, 1], [Bf16, Bf16]),
        row("smfmac.f32.32x32x32.bf16", [32, 32, 1], [Bf16, Bf16]),
        row("smfmac.f32.16x16x64.bf8.bf8", [16, 64, 1], [Bf8, Bf8]),
        row("smfmac.f32.16x16x128.bf8.bf8", [16, 128, 1], [Bf8, Bf8]),
        row("smfmac.f32.32x32x32.bf8.bf8", [32, 32, 1], [Bf8, Bf8]),
        row("smfmac.f32.32x32x64.bf8.bf8", [32, 64, 1], [Bf8, Bf8]),
        row("smfmac.f32.16x16x64.bf8.fp8", [16, 64, 1], [Bf8, Fp8]),
        row("smfmac.f32.16x16x128.bf8.fp8", [16, 128, 1], [Bf8, Fp8]),
        row("smfmac.f32.32x32x32.bf8.fp8", [32, 32, 1], [Bf8, Fp8]),
        row("smfmac.f32.32x32x64.bf8.fp8", [32, 64, 1], [Bf8, Fp8]),
        row("smfmac.f32.16x16x32.f16", [16, 32, 1], [F16, F16]),
        row("smfmac.f32.16x16x64.f16", [16, 64, 1], [F16, F16]),
        row("smfmac.f32.32x32x16.f16", [32, 16, 1], [F16, F16]),
        row("smfmac.f32.32x32x32.f16", [32, 32, 1], [F16, F16]),
        row("smfmac.f32.16x16x64.fp8.bf8", [16, 64, 1], [Fp8, Bf8]),
        row("smfmac.f32.16x16x128.fp8.bf8", [16, 128, 1], [Fp8, Bf8]),
        row("smfmac.f32.32x32x32.fp8.bf8", [32, 32, 1], [Fp8, Bf8]),
        row("smfmac.f32.32x32x64.fp8.bf8", [32, 64, 1], [Fp8, Bf8]),
        row("smfmac.f32.16x16x64.fp8.fp8", [16, 64, 1], [Fp8, Fp8]),
        row("smfmac.f32.16x16x128.fp8.fp8", [16, 128, 1], [Fp8, Fp8]),
        row("smfmac.f32.32x32x32.fp8.fp8", [32, 32, 1], [Fp8, Fp8]),
        row("smfmac.f32.32x32x64.fp8.fp8", [32, 64, 1], [Fp8, Fp8]),
        row("smfmac.i32.16x16x64.i8", [16, 64, 1], [I8, I8]),
        row("smfmac.i32.16x16x128.i8", [16, 128, 1], [I8, I8]),
        row("smfmac.i32.32x32x32.i8", [32, 32, 1], [I8, I8]),
        row("smfmac.i32.32x32x64.i8", [32, 64, 1], [I8, I8]),
    ]
};

impl MfmaIntrinsic {
    pub fn all() -> impl Iterator<Item = Self> {
        (0..SHAPES.len() as u8).map(Self)
    }

    pub(super) fn from_name(name: &str) -> Option<Self> {
        Self::all().find(|product| product.shape().name == name)
    }

    pub fn shape(self) -> MfmaShape {
        SHAPES[usize::from(self.0)]
    }

    pub fn kind(self) -> MfmaKind {
        match self.shape() {
            MfmaShape { factors: [NumberFormat::Chosen, _], .. } => MfmaKind::Scaled,
            MfmaShape { name, .. } if name.starts_with("smfmac") => MfmaKind::Sparse,
            _ => MfmaKind::Dense,
        }
    }

    /// The type of C and D.
    pub fn result_type(self) -> Type {
        let MfmaShape { side, blocks, factors, .. } = self.shape();
        let count = side * side * blocks / LANES;
        match factors[0] {
            NumberFormat::F64 => Type::storing(NumberFormat::F64, count),
            NumberFormat::I8 => Type::Vector(Scalar::Int(32), count as _),
            _ => Type::storing(NumberFormat::F32, count),
        }
    }

    /// How many values of A and of B each lane holds.
    pub fn factor_counts(self) -> [u32; 2] {
        let MfmaShape { side, depth, blocks, .. } = self.shape();
        let count = side * depth * blocks / LANES;
        [if self.kind() == MfmaKind::Sparse { count / 2 } else { count }, count]
    }

    /// The types of A and B, in their longest form if operands choose their formats.
    pub fn factor_types(self) -> [Type; 2] {
        let (formats, counts) = (self.shape().factors, self.factor_counts());
        [0, 1].map(|index| match formats[index] {
            // These products are older than LLVM's `bfloat`.
            NumberFormat::Bf16 if counts[0] <= 4 => Type::Vector(Scalar::Int(16), counts[index] as _),
            format if format.bits() == 8 && counts[index] == 8 && self.kind() == MfmaKind::Dense => Type::I64,
            format => Type::storing(format, counts[index]),
        })
    }

    pub(super) fn signature(self) -> Signature {
        let ([a, b], sum) = (self.factor_types().map(Slot::Fixed), Slot::Fixed(self.result_type()));
        let params: &[Slot] = match self.kind() {
            MfmaKind::Dense => &[a, b, sum, IMM32, IMM32, IMM32],
            MfmaKind::Sparse => &[a, b, sum, I32, IMM32, IMM32],
            MfmaKind::Scaled => &[Slot::IntVector, Slot::IntVector, sum, IMM32, IMM32, IMM32, I32, IMM32, I32],
        };
        Signature::new(&[sum], params)
    }
}

impl fmt::Display for MfmaIntrinsic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.shape().name)
    }
}
