//! What a node is.

use bitflags::bitflags;
use cranelift_entity::entity_impl;
use gcnc_mir::{Block, Loc};
use gcnc_target::{Opcode, RegFile, WaveSize};

use super::{Float, FloatCond, IntCond, Known};

/// A value, or an effect.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Node(u32);
entity_impl!(Node, "n");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct PhiId(u32);
entity_impl!(PhiId, "phi");

impl PhiId {
    /// The id that was handed out `count` after this one.
    pub fn offset(self, count: usize) -> Self {
        Self(self.0 + count as u32)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct MachineId(u32);
entity_impl!(MachineId, "machine");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct AccessId(u32);
entity_impl!(AccessId, "access");

/// The type of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Ty {
    Void,
    /// One bit per lane. The bits of inactive lanes are garbage.
    Mask,
    /// This many dwords.
    Words(u8),
}

impl Ty {
    pub const W32: Self = Self::Words(1);
    pub const W64: Self = Self::Words(2);

    pub fn dwords(self, wave: WaveSize) -> u8 {
        match self {
            Self::Void => 0,
            Self::Mask => wave.dwords(),
            Self::Words(dwords) => dwords,
        }
    }

    /// The bits that one lane sees.
    pub fn bits(self) -> u32 {
        match self {
            Self::Void => 0,
            Self::Mask => 1,
            Self::Words(dwords) => 32 * u32::from(dwords),
        }
    }

    /// All bits set, up to 64.
    pub fn ones(self) -> u64 {
        low_bits(self.bits())
    }
}

/// The lowest `count` bits set, up to 64.
pub(crate) fn low_bits(count: u32) -> u64 {
    1u64.checked_shl(count).map_or(u64::MAX, |bit| bit - 1)
}

/// The operation of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    /// Up to 64 bits. A mask is 0 or 1.
    Const(u64),
    Undef,
    FrameBase,
    Phi(PhiId),
    /// The argument under another name.
    Alias,
    /// The argument's value, of which nothing is known and through which no pattern looks.
    Opaque,
    /// The arguments in a row. None of them is a tuple.
    Tuple,
    /// The argument's dwords from this one on.
    Part(u8),
    Int(IntOp),
    IntCompare(IntCond),
    FloatCompare(FloatCond, Float),
    /// `a, b, mask`: whether `a + b` carries, or `a - b` borrows, with the mask as the carry or borrow into it.
    Carry(IntOp),
    /// `mask, if set, if clear`.
    Select,
    /// A pure vector instruction without modifiers. Emission may pick its scalar twin, or fuse it.
    Alu(Opcode),
    /// As `Alu`, with a result that saturates.
    Clamped(Opcode),
    /// The uniform argument, moved to SGPRs.
    ToScalar,
    /// Any instruction. The node is its first result.
    Machine(MachineId),
    /// A further result of the argument, or the mask that the block's terminator saves. It is defined along with that.
    Output,
    /// `address, data*`: a load, store or atomic, until [`crate::memory::lower`] makes it an instruction.
    Access(AccessId),
    /// The argument as a number, with zeros for inactive lanes.
    Ballot,
    /// The uniform argument as a mask.
    InverseBallot,
    /// `old, new`: the second mask in the active lanes, the first in the others.
    MergeLanes,
}

impl Kind {
    /// Such a node belongs to no block: each user makes its own copy.
    pub fn is_placeless(self) -> bool {
        matches!(self, Self::Const(_) | Self::Undef)
    }
}

impl From<IntOp> for Kind {
    fn from(op: IntOp) -> Self {
        Self::Int(op)
    }
}

impl From<Opcode> for Kind {
    fn from(opcode: Opcode) -> Self {
        Self::Alu(opcode)
    }
}

/// An integer operation that both units can do. All work on 32 bits; some on more, as noted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum IntOp {
    /// Of any number of dwords.
    Add,
    /// Of any number of dwords.
    Sub,
    Mul,
    /// The 64-bit product of two unsigned words.
    MulWideU,
    /// The 64-bit product of two signed words.
    MulWideS,
    /// The bitwise operations take masks and 64 bits too.
    And,
    Or,
    Xor,
    /// Shifts take 64 bits too. The amount is a word, taken modulo the width.
    Shl,
    LShr,
    AShr,
    /// `high, low, amount`: the low word of the pair, shifted right modulo 32.
    Funnel,
    MinS,
    MaxS,
    MinU,
    MaxU,
    CountOnes,
    /// The zeros above the highest one, or -1 if there is none.
    LeadingZeros,
    /// The zeros below the lowest one, or -1 if there is none.
    TrailingZeros,
    Reverse,
    /// The low bytes of two words, side by side under garbage.
    Pack8,
    /// The low halves of two words, side by side.
    Pack16,
}

impl IntOp {
    pub fn is_commutative(self) -> bool {
        use IntOp::*;
        matches!(self, Add | Mul | MulWideU | MulWideS | And | Or | Xor | MinS | MaxS | MinU | MaxU)
    }
}

bitflags! {
    /// What the IR promised about an operation.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Flags: u8 {
        /// An address plus a constant, both inside one object.
        const IN_BOUNDS = 1;
        /// May be fused with a neighbour that says the same.
        const CONTRACT = 1 << 1;
        /// A product of which only the lowest 24 bits are read.
        const LOW_24_BITS = 1 << 2;
        /// Offsets are added to it, so it is an address itself and not an index.
        const POINTER = 1 << 3;
    }
}

/// A node and what is known about it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NodeData {
    pub kind: Kind,
    pub ty: Ty,
    pub flags: Flags,
    pub divergent: bool,
    /// For a mask, `Scalar` means that all its bits are equal, those of inactive lanes included.
    pub file: RegFile,
    pub known: Known,
    /// Whether `known` rests on a range that the IR states, and so is false where the value is poison.
    pub is_promised: bool,
    pub block: Block,
    pub loc: Loc,
    pub(super) first_arg: u32,
    pub(super) arg_count: u16,
}
