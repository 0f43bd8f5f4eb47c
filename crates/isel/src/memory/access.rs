//! What one access does, before it is an instruction.

use gcnc_ir::{self as ir, AddrSpace, Align, Type};
use gcnc_mir::{Memory, MemorySpace};
use gcnc_target::{AtomicOp, CachePolicy, Features, Format, Opcode, Target};

use crate::graph::{Known, Sign, Ty};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operation {
    /// A byte or a short is extended to a word in this way.
    Load(Sign),
    Store,
    /// The data of a compare-and-swap is the new value, then the expected one.
    Atomic(AtomicOp),
}

/// The memories that take different instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    Flat,
    Global,
    Local,
    Region,
    Private,
}

impl Space {
    pub fn of(space: AddrSpace, target: &Target) -> Self {
        match space {
            // Without flat instructions, no cast from another memory is accepted.
            AddrSpace::FLAT if target.has(Features::FLAT) => Self::Flat,
            AddrSpace::LOCAL => Self::Local,
            AddrSpace::REGION => Self::Region,
            AddrSpace::PRIVATE => Self::Private,
            _ => Self::Global,
        }
    }

    /// The vector instructions that reach it.
    pub fn format(self, target: &Target) -> Format {
        match self {
            Self::Flat => Format::Flat,
            Self::Global if target.has(Features::FLAT_GLOBAL) => Format::Global,
            Self::Private if target.has(Features::ARCHITECTED_SCRATCH) => Format::Scratch,
            Self::Global | Self::Private => Format::Mubuf,
            Self::Local | Self::Region => Format::Ds,
        }
    }
}

/// A load, store or atomic, `offset` bytes from its address.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    pub operation: Operation,
    pub space: Space,
    pub offset: u32,
    pub bytes: u32,
    /// The alignment of the address, without the offset.
    pub base_align: Align,
    pub suits_scalar_cache: bool,
    /// Volatile or atomic: never dropped, moved or merged.
    pub ordered: bool,
    pub cache: CachePolicy,
    pub memory: Memory,
}

impl Access {
    pub fn result_ty(&self) -> Ty {
        if self.operation == Operation::Store { Ty::Void } else { Ty::Words(self.bytes.div_ceil(4) as u8) }
    }

    pub fn known(&self) -> Known {
        match self.operation {
            Operation::Load(sign) if self.bytes <= 2 => Known::extended(sign, 8 * self.bytes),
            _ => Known::unknown(self.result_ty()),
        }
    }

    /// Whether lanes that give one address can get different results.
    pub fn is_divergent(&self) -> bool {
        matches!(self.operation, Operation::Atomic(_)) || matches!(self.space, Space::Private | Space::Flat)
    }

    pub fn has_effect(&self) -> bool {
        self.ordered || !matches!(self.operation, Operation::Load(_))
    }

    /// Whether a scalar load does it, given a scalar address.
    pub fn can_be_scalar(&self, target: &Target) -> bool {
        let is_whole = self.offset.is_multiple_of(4) && self.bytes.is_multiple_of(4);
        // Reading the rest of a dword is harmless only where nothing else writes it.
        let as_dwords = self.base_align >= Align::DWORD && (is_whole || self.memory.space == MemorySpace::Invariant);
        matches!(self.operation, Operation::Load(_))
            && self.suits_scalar_cache
            && (as_dwords || self.is_short_scalar(target))
    }

    /// Whether it takes one of the scalar loads of a byte or a short.
    pub(super) fn is_short_scalar(&self, target: &Target) -> bool {
        let is_aligned = self.base_align.at_offset(self.offset.into()).bytes() >= self.bytes.into();
        let widens = self.base_align >= Align::DWORD && self.memory.space == MemorySpace::Invariant;
        self.bytes <= 2 && is_aligned && !widens && target.supports(Opcode::SLoadU8)
    }
}

/// The hardware operation that does `op` on `ty`, if any processor has one.
pub(crate) fn hardware_atomic(op: ir::AtomicOp, ty: Type) -> Option<AtomicOp> {
    use ir::AtomicOp::*;
    Some(match (op, ty.element()) {
        (Xchg, _) => AtomicOp::Swap,
        (FAdd, Type::F16) if ty.bits() == 32 => AtomicOp::PackedAddF16,
        (FAdd, Type::BF16) if ty.bits() == 32 => AtomicOp::PackedAddBf16,
        _ if ty.is_vector() => return None,
        (Add, _) => AtomicOp::Add,
        (Sub, _) => AtomicOp::Sub,
        (And, _) => AtomicOp::And,
        (Or, _) => AtomicOp::Or,
        (Xor, _) => AtomicOp::Xor,
        (Max, _) => AtomicOp::SMax,
        (Min, _) => AtomicOp::SMin,
        (UMax, _) => AtomicOp::UMax,
        (UMin, _) => AtomicOp::UMin,
        (FAdd, _) => AtomicOp::FAdd,
        (FMax, _) => AtomicOp::FMax,
        (FMin, _) => AtomicOp::FMin,
        (UIncWrap, _) => AtomicOp::Inc,
        (UDecWrap, _) => AtomicOp::Dec,
        (USubCond, _) => AtomicOp::CondSub,
        (USubSat, _) => AtomicOp::SubClamp,
        (Nand | FSub | FMaximum | FMinimum, _) => return None,
    })
}
