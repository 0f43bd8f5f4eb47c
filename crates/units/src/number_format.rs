//! The number formats that matrix products and packed conversions name.

use std::fmt;

/// How a factor or a converted value is stored. In IR, those that have no type lie packed in integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NumberFormat {
    F64,
    F32,
    /// Stored as `F32`, of whose fraction ten bits count.
    Xf32,
    F16,
    Bf16,
    I8,
    /// E4M3. Its bias depends on the processor.
    Fp8,
    /// E5M2. Its bias depends on the processor.
    Bf8,
    /// E2M3.
    Fp6,
    /// E3M2.
    Bf6,
    /// E2M1.
    Fp4,
    /// One of [`NumberFormat::CHOICES`], as an intrinsic's operand or an instruction's `cbsz` or `blgp` says.
    Chosen,
}

impl NumberFormat {
    pub const ALL: [Self; 12] = [
        Self::F64,
        Self::F32,
        Self::Xf32,
        Self::F16,
        Self::Bf16,
        Self::I8,
        Self::Fp8,
        Self::Bf8,
        Self::Fp6,
        Self::Bf6,
        Self::Fp4,
        Self::Chosen,
    ];
    pub const CHOICES: [Self; 5] = [Self::Fp8, Self::Bf8, Self::Fp6, Self::Bf6, Self::Fp4];

    pub const fn bits(self) -> u32 {
        match self {
            Self::F64 => 64,
            Self::F32 | Self::Xf32 => 32,
            Self::F16 | Self::Bf16 => 16,
            Self::I8 | Self::Fp8 | Self::Bf8 | Self::Chosen => 8,
            Self::Fp6 | Self::Bf6 => 6,
            Self::Fp4 => 4,
        }
    }

    /// Its spelling in the names of intrinsics.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::F64 => "f64",
            Self::F32 => "f32",
            Self::Xf32 => "xf32",
            Self::F16 => "f16",
            Self::Bf16 => "bf16",
            Self::I8 => "i8",
            Self::Fp8 => "fp8",
            Self::Bf8 => "bf8",
            Self::Fp6 => "fp6",
            Self::Bf6 => "bf6",
            Self::Fp4 => "fp4",
            Self::Chosen => "f8f6f4",
        }
    }

    pub fn from_keyword(text: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|format| format.keyword() == text)
    }
}

impl fmt::Display for NumberFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.keyword())
    }
}
