//! The versions of code objects. `gcnc-driver` exports the type, so it is part of the stable interface.

/// The version of the `amdhsa` kernel ABI and metadata.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum CodeObjectVersion {
    /// Version 4, for runtimes up to ROCm 5.
    V4,
    /// Version 5.
    V5,
    /// Version 6.
    V6,
}

impl CodeObjectVersion {
    /// The version with this number, if it is supported.
    pub fn from_number(number: i64) -> Option<Self> {
        match number {
            4 => Some(Self::V4),
            5 => Some(Self::V5),
            6 => Some(Self::V6),
            _ => None,
        }
    }

    /// Its number, such as 5.
    pub fn number(self) -> u8 {
        match self {
            Self::V4 => 4,
            Self::V5 => 5,
            Self::V6 => 6,
        }
    }
}
