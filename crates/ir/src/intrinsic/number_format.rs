//! The IR types that hold the number formats of matrix products and packed conversions.

use crate::{FloatType, NumberFormat, Scalar, Type};

impl FloatType {
    /// The type that stores `format`, if there is one.
    pub fn storing(format: NumberFormat) -> Option<Self> {
        match format {
            NumberFormat::F64 => Some(Self::Double),
            NumberFormat::F32 | NumberFormat::Xf32 => Some(Self::Single),
            NumberFormat::F16 => Some(Self::Half),
            NumberFormat::Bf16 => Some(Self::BFloat),
            _ => None,
        }
    }
}

impl Type {
    /// The type of `count` values: floats if the IR has them, and otherwise whole words.
    pub(super) fn storing(format: NumberFormat, count: u32) -> Self {
        let bits = count * format.bits();
        match FloatType::storing(format) {
            Some(float) if count == 1 => Self::Float(float),
            Some(float) => Self::Vector(Scalar::Float(float), count as _),
            None if bits <= 32 => Self::I32,
            None => Self::Vector(Scalar::Int(32), (bits / 32) as _),
        }
    }
}
