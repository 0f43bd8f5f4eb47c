//! Inline constants and literals: which values an operand can hold, and how its bits are read back.

use crate::{Features, Target, ValueType};

/// The source codes of the inline constants.
const ZERO: u8 = 128;
const LAST_POSITIVE: u8 = 192;
const LAST_NEGATIVE: u8 = 208;
pub(crate) const FIRST_FLOAT: u8 = 240;
const INV_2PI: u8 = 248;

/// 0.5, -0.5, 1, -1, 2, -2, 4, -4 and 1/(2π).
const F16: [u64; 9] = [0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118];
const BF16: [u64; 9] = [0x3f00, 0xbf00, 0x3f80, 0xbf80, 0x4000, 0xc000, 0x4080, 0xc080, 0x3e22];
#[rustfmt::skip]
const F32: [u64; 9] = [
    0x3f00_0000, 0xbf00_0000, 0x3f80_0000, 0xbf80_0000, 0x4000_0000, 0xc000_0000, 0x4080_0000, 0xc080_0000, 0x3e22_f983,
];
#[rustfmt::skip]
const F64: [u64; 9] = [
    0x3fe0 << 48, 0xbfe0 << 48, 0x3ff0 << 48, 0xbff0 << 48, 0x4000 << 48, 0xc000 << 48, 0x4010 << 48, 0xc010 << 48,
    0x3fc4_5f30_6dc9_c882,
];

impl ValueType {
    /// A lane mask counts as 64.
    pub const fn bits(self) -> u32 {
        match self {
            Self::B16 | Self::F16 | Self::Bf16 => 16,
            Self::B64 | Self::I64 | Self::F64 | Self::LaneMask => 64,
            _ => 32,
        }
    }

    /// The low bits of `value` that this type has, sign-extended.
    pub const fn sign_extend(self, value: i64) -> i64 {
        value << (64 - self.bits()) >> (64 - self.bits())
    }

    /// The low bits of `value` that this type has.
    pub const fn zero_extend(self, value: i64) -> u64 {
        (value as u64) << (64 - self.bits()) >> (64 - self.bits())
    }

    /// A packed operand gets a half-precision constant in its low half only. A 16-bit integer gets the low half of a
    /// single-precision one, which is of no use, so none matches.
    const fn inline_floats(self) -> &'static [u64; 9] {
        match self {
            Self::F16 | Self::PackedF16 => &F16,
            Self::Bf16 | Self::PackedBf16 => &BF16,
            Self::B16 | Self::B32 | Self::F32 | Self::PackedB16 => &F32,
            Self::B64 | Self::I64 | Self::F64 | Self::LaneMask => &F64,
        }
    }

    /// The value of the inline constant with source code `code`.
    pub fn inline_value(self, code: u8) -> Option<i64> {
        match code {
            ZERO..=LAST_POSITIVE => Some(i64::from(code - ZERO)),
            193..=LAST_NEGATIVE => Some(-i64::from(code - LAST_POSITIVE)),
            FIRST_FLOAT..=INV_2PI => Some(self.inline_floats()[usize::from(code - FIRST_FLOAT)] as i64),
            _ => None,
        }
    }

    /// The literal dword that gives `value`, if one does.
    pub fn literal_for(self, value: i64) -> Option<u32> {
        match self {
            Self::F64 => (value as u32 == 0).then_some((value >> 32) as u32),
            Self::I64 => i32::try_from(value).ok().map(|value| value as u32),
            _ => u32::try_from(self.zero_extend(value)).ok(),
        }
    }

    /// The inverse of [`ValueType::literal_for`].
    pub fn literal_value(self, literal: u32) -> i64 {
        match self {
            Self::F64 => i64::from(literal) << 32,
            Self::I64 => i64::from(literal as i32),
            _ => i64::from(literal),
        }
    }
}

impl Target {
    /// The source code of `value`, if it is an inline constant of type `ty`.
    #[inline]
    pub fn inline_code(&self, value: i64, ty: ValueType) -> Option<u8> {
        match ty.sign_extend(value) {
            small @ 0..=64 => Some(ZERO + small as u8),
            small @ -16..=-1 => Some(LAST_POSITIVE + -small as u8),
            _ => {
                let index = ty.inline_floats().iter().position(|bits| *bits == ty.zero_extend(value))?;
                Some(FIRST_FLOAT + index as u8).filter(|code| *code != INV_2PI || self.has(Features::INV_2PI_INLINE))
            }
        }
    }

    #[inline]
    pub fn is_inline_constant(&self, value: i64, ty: ValueType) -> bool {
        self.inline_code(value, ty).is_some()
    }
}
