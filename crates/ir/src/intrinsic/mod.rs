//! Intrinsics: their names, types and properties.

mod buffer;
mod conversion;
mod image;
mod mfma;
mod number_format;
pub(crate) mod signature;
mod table;

use std::fmt;

pub use buffer::{BufferIntrinsic, BufferOp, BufferOperands, ResourceAtomic};
pub use conversion::{ConversionIntrinsic, ConversionOperands};
pub use gcnc_units::NumberFormat;
pub use image::{ImageDim, ImageIntrinsic, ImageOp, ImageOperands, ImageVariant};
pub use mfma::{MfmaIntrinsic, MfmaKind, MfmaShape};
pub use table::{Family, Intrinsic, families};

/// What an instruction does besides computing its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effects {
    None,
    /// Reads memory; may be removed if unused.
    Reads,
    /// Must stay, and stay in order, but leaves the program's memory alone.
    Other,
    /// May read and write memory, or make other threads' writes visible.
    Writes,
}

impl Effects {
    /// Whether an instruction must stay even if its result is unused.
    pub fn must_stay(self) -> bool {
        matches!(self, Self::Other | Self::Writes)
    }
}

/// Whether the lanes of a wave can get different results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Divergence {
    /// Only if an operand differs between them.
    FollowsOperands,
    /// Even from equal operands.
    Source,
    AlwaysUniform,
}

#[derive(Clone, Copy)]
struct Properties {
    effects: Effects,
    convergent: bool,
    divergence: Divergence,
}

impl Properties {
    const fn new(effects: Effects) -> Self {
        Self { effects, convergent: false, divergence: Divergence::FollowsOperands }
    }

    const fn convergent(self) -> Self {
        Self { convergent: true, ..self }
    }

    const fn divergent(self) -> Self {
        Self { divergence: Divergence::Source, ..self }
    }

    const fn uniform(self) -> Self {
        Self { divergence: Divergence::AlwaysUniform, ..self }
    }
}

keyword_enum! {
    /// A register that `llvm.read_register` and `llvm.write_register` can name.
    NamedRegister {
        M0 = "m0",
        Exec = "exec",
        ExecLo = "exec_lo",
        ExecHi = "exec_hi",
        FlatScratch = "flat_scratch",
        FlatScratchLo = "flat_scratch_lo",
        FlatScratchHi = "flat_scratch_hi",
    }
}

impl NamedRegister {
    pub fn bits(self) -> u16 {
        if matches!(self, Self::Exec | Self::FlatScratch) { 64 } else { 32 }
    }
}

impl Intrinsic {
    /// The intrinsic with exactly this name, which has neither `llvm.` nor type suffixes.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::from_table_name(name).or_else(|| {
            let name = name.strip_prefix("amdgcn.")?;
            match name.strip_prefix("image.") {
                Some(name) => ImageIntrinsic::from_name(name).map(Self::Image),
                None => BufferIntrinsic::from_name(name)
                    .map(Self::Buffer)
                    .or_else(|| MfmaIntrinsic::from_name(name).map(Self::Mfma))
                    .or_else(|| ConversionIntrinsic::from_name(name).map(Self::Conversion)),
            }
        })
    }

    pub fn effects(self) -> Effects {
        self.properties().effects
    }

    /// Whether its meaning depends on which lanes run it together.
    pub fn is_convergent(self) -> bool {
        self.properties().convergent
    }

    /// For `amdgcn.if` and `amdgcn.else` this describes the condition; their saved mask is always uniform.
    pub fn divergence(self) -> Divergence {
        self.properties().divergence
    }
}

/// The name with `llvm.` and without type suffixes.
impl fmt::Display for Intrinsic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Buffer(buffer) => write!(f, "llvm.amdgcn.{buffer}"),
            Self::Image(image) => write!(f, "llvm.amdgcn.image.{image}"),
            Self::Mfma(product) => write!(f, "llvm.amdgcn.{product}"),
            Self::Conversion(conversion) => write!(f, "llvm.amdgcn.{conversion}"),
            Self::ReadRegister(_) => f.write_str("llvm.read_register"),
            Self::WriteRegister(_) => f.write_str("llvm.write_register"),
            _ => write!(f, "llvm.{}", self.table_name()),
        }
    }
}
