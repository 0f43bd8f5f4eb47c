//! Alignments.

/// An alignment: a power of two, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Align(u8);

impl Align {
    pub const BYTE: Self = Self(0);
    pub const DWORD: Self = Self(2);
    /// What the calling convention keeps the stack pointer aligned to.
    pub const STACK: Self = Self(4);

    /// `None` unless `bytes` is a power of two up to LLVM's limit of 2^32.
    pub fn new(bytes: u64) -> Option<Self> {
        (bytes.is_power_of_two() && bytes <= 1 << 32).then(|| Self(bytes.trailing_zeros() as u8))
    }

    /// The alignment of `2^log2` bytes.
    pub const fn from_log2(log2: u8) -> Self {
        Self(log2)
    }

    /// The smallest alignment of at least `bytes`.
    pub fn covering(bytes: u64) -> Self {
        Self(bytes.min(1 << 32).next_power_of_two().trailing_zeros() as u8)
    }

    pub const fn bytes(self) -> u64 {
        1 << self.0
    }

    pub fn log2(self) -> u32 {
        self.0.into()
    }

    /// The alignment of an address `offset` bytes past one with this alignment.
    pub fn at_offset(self, offset: u64) -> Self {
        Self(self.0.min(offset.trailing_zeros() as u8))
    }

    /// Rounds `offset` up to this alignment.
    pub fn round_up(self, offset: u64) -> u64 {
        offset.saturating_add(self.bytes() - 1) & !(self.bytes() - 1)
    }
}
