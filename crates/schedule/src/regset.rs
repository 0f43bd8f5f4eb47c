//! Sets of physical registers, and those that one instruction touches.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub, SubAssign};

use gcnc_mir::{Convention, Frame, Function, Inst};
use gcnc_target::{Implicit, Reg, RegRange, WaveSize};

/// SGPRs, VCC, trap temporaries, M0, EXEC and SCC. The other special registers are never members.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Scalars(u128);

impl Scalars {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u128::MAX);
    pub const VCC: Self = Self(0b11 << Reg::VCC_LO.index());
    pub const M0: Self = Self(1 << Reg::M0.index());
    pub const EXEC: Self = Self(0b11 << Reg::EXEC_LO.index());
    /// SCC has the place of `null`, which holds nothing.
    pub const SCC: Self = Self(1 << Reg::NULL.index());
    /// The numbered SGPRs and VCC.
    pub const GENERAL: Self = Self((1 << (Reg::VCC_HI.index() + 1)) - 1);

    /// What a function in `convention` must hand back, beside its results.
    pub fn preserved_by(convention: Convention) -> Self {
        let stack = Self::of(Frame::SCRATCH_DESCRIPTOR) | Self::of(RegRange::new(Frame::STACK_POINTER, 3));
        Self(convention.saved_sgprs()) | stack | Self::of(Frame::RETURN_ADDRESS) | Self::EXEC
    }

    #[inline]
    pub fn of(range: RegRange) -> Self {
        match range.first {
            Reg::SCC => Self::SCC,
            Reg::NULL => Self::NONE,
            first if first > Reg::EXEC_HI => Self::NONE,
            first => Self(u128::from((1u64 << range.dwords) - 1) << first.index()),
        }
    }

    #[inline]
    pub fn implicit(implicit: Implicit, wave: WaveSize) -> Self {
        const BY_WIDTH: [[u32; 16]; 2] = [implicit_bits(0b01), implicit_bits(0b11)];
        Self(u128::from(BY_WIDTH[usize::from(wave == WaveSize::Wave64)][usize::from(implicit.bits() & 15)]) << 96)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// The lowest aligned pair of numbered SGPRs in the set.
    pub fn first_pair(self) -> Option<RegRange> {
        let first = (self.0 & self.0 >> 1 & (u128::MAX / 3)).trailing_zeros() as u16;
        (first < Reg::SGPRS).then(|| RegRange::new(Reg::sgpr(first), 2))
    }

    /// With both halves of every aligned pair that has one in the set.
    pub fn whole_pairs(self) -> Self {
        let low_halves = (self.0 | self.0 >> 1) & (u128::MAX / 3);
        Self(low_halves | low_halves << 1)
    }
}

/// The top dword of [`Scalars`] for each set of the four [`Implicit`] registers that it has, given a lane mask's bits.
const fn implicit_bits(mask: u32) -> [u32; 16] {
    let registers = [
        (Implicit::SCC, 1 << (Reg::NULL.index() - 96)),
        (Implicit::VCC, mask << (Reg::VCC_LO.index() - 96)),
        (Implicit::EXEC, mask << (Reg::EXEC_LO.index() - 96)),
        (Implicit::M0, 1 << (Reg::M0.index() - 96)),
    ];
    let (mut table, mut index) = ([0; 16], 0);
    while index < table.len() * registers.len() {
        let (set, (flag, bits)) = (index / registers.len(), registers[index % registers.len()]);
        if set as u8 & flag.bits() != 0 {
            table[set] |= bits;
        }
        index += 1;
    }
    table
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Vectors([u64; 4]);

impl Vectors {
    pub const NONE: Self = Self([0; 4]);
    pub const ALL: Self = Self([u64::MAX; 4]);

    #[inline]
    fn insert(&mut self, range: RegRange) {
        let number = usize::from(range.first.number());
        let bits = u128::from((1u64 << range.dwords) - 1) << (number % 64);
        self.0[number / 64 % 4] |= bits as u64;
        self.0[(number / 64 + 1) % 4] |= (bits >> 64) as u64;
    }

    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    pub fn meets(self, other: Self) -> bool {
        !(self & other).is_empty()
    }

    #[inline]
    fn zip(self, other: Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        Self(std::array::from_fn(|word| combine(self.0[word], other.0[word])))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegSet {
    pub scalars: Scalars,
    pub vectors: Vectors,
}

impl RegSet {
    pub fn of(range: RegRange) -> Self {
        let mut set = Self::default();
        set.insert(range);
        set
    }

    #[inline]
    pub fn insert(&mut self, range: RegRange) {
        if range.first.is_vgpr() {
            self.vectors.insert(range);
        } else {
            self.scalars |= Scalars::of(range);
        }
    }

    pub fn meets(self, other: Self) -> bool {
        self.scalars.meets(other.scalars) || self.vectors.meets(other.vectors)
    }
}

macro_rules! set_operators {
    ($set:ty, |$a:ident, $b:ident| $union:expr, $intersection:expr, $difference:expr) => {
        set_operators!(@binary $set, BitOr, bitor, $a, $b, $union);
        set_operators!(@binary $set, BitAnd, bitand, $a, $b, $intersection);
        set_operators!(@binary $set, Sub, sub, $a, $b, $difference);

        impl BitOrAssign for $set {
            #[inline]
            fn bitor_assign(&mut self, other: Self) {
                *self = *self | other;
            }
        }

        impl SubAssign for $set {
            #[inline]
            fn sub_assign(&mut self, other: Self) {
                *self = *self - other;
            }
        }
    };
    (@binary $set:ty, $operator:ident, $method:ident, $a:ident, $b:ident, $result:expr) => {
        impl $operator for $set {
            type Output = Self;

            #[inline]
            fn $method(self, $b: Self) -> Self {
                let $a = self;
                $result
            }
        }
    };
}

set_operators!(Scalars, |a, b| Self(a.0 | b.0), Self(a.0 & b.0), Self(a.0 & !b.0));
set_operators!(Vectors, |a, b| a.zip(b, |a, b| a | b), a.zip(b, |a, b| a & b), a.zip(b, |a, b| a & !b));
set_operators!(
    RegSet,
    |a, b| Self { scalars: a.scalars | b.scalars, vectors: a.vectors | b.vectors },
    Self { scalars: a.scalars & b.scalars, vectors: a.vectors & b.vectors },
    Self { scalars: a.scalars - b.scalars, vectors: a.vectors - b.vectors }
);

/// The registers that an instruction reads and writes, the implicit ones included.
#[derive(Clone, Copy, Debug, Default)]
pub struct Access {
    pub reads: RegSet,
    pub writes: RegSet,
}

impl Access {
    #[inline]
    pub fn of(function: &Function, inst: &Inst) -> Self {
        let mut access = Self::default();
        access.reads.scalars = Scalars::implicit(function.implicit_reads(inst), function.target.wave);
        access.writes.scalars = Scalars::implicit(function.implicit_writes(inst), function.target.wave);
        for reg in inst.regs() {
            match reg.physical() {
                Some(range) if reg.is_def() => access.writes.insert(range),
                Some(range) => access.reads.insert(range),
                None => {}
            }
        }
        access
    }

    /// Of instructions that issue together.
    #[inline]
    pub fn of_all(function: &Function, insts: &[Inst]) -> Self {
        let mut access = Self::default();
        insts.iter().for_each(|inst| access.include(Self::of(function, inst)));
        access
    }

    pub fn include(&mut self, other: Self) {
        self.reads |= other.reads;
        self.writes |= other.writes;
    }

    /// Whether their order matters.
    pub fn conflicts_with(self, other: Self) -> bool {
        self.writes.meets(other.touched()) || self.reads.meets(other.writes)
    }

    pub fn touched(self) -> RegSet {
        self.reads | self.writes
    }
}

/// The scalar part of an [`Access`], which is much quicker to find.
#[derive(Clone, Copy, Debug, Default)]
pub struct ScalarAccess {
    pub reads: Scalars,
    pub writes: Scalars,
}

impl ScalarAccess {
    #[inline]
    pub fn of(function: &Function, inst: &Inst) -> Self {
        let mut reads = Scalars::implicit(function.implicit_reads(inst), function.target.wave);
        let mut writes = Scalars::implicit(function.implicit_writes(inst), function.target.wave);
        for reg in inst.regs() {
            if let Some(range) = reg.physical().filter(|range| !range.first.is_vgpr()) {
                *if reg.is_def() { &mut writes } else { &mut reads } |= Scalars::of(range);
            }
        }
        Self { reads, writes }
    }

    pub fn include(&mut self, other: Self) {
        self.reads |= other.reads;
        self.writes |= other.writes;
    }
}
