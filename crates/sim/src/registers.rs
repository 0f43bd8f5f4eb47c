//! The register files of one wave.

use gcnc_launch::address::{PRIVATE_APERTURE, SHARED_APERTURE};
use gcnc_target::{Operand, Reg, WaveSize};

use crate::float::Mode;
use crate::garbage;

pub const MAX_LANES: usize = 64;

/// One VGPR.
pub type Row = [u32; MAX_LANES];

/// A half of a register, numbered by its shift.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Half {
    Low = 0,
    High = 16,
}

#[derive(Clone)]
pub struct Registers {
    /// By [`Reg::index`], special registers included.
    scalars: [u32; Reg::PER_FILE as usize],
    /// The VGPRs, and then the AGPRs.
    vectors: Vec<Row>,
    vgprs: u16,
    pub wave: WaveSize,
}

impl Registers {
    /// Registers full of garbage, but for the read-only apertures.
    pub fn new(wave: WaveSize, vgprs: u16, agprs: u16, seed: u32) -> Self {
        let row = |number: u16| std::array::from_fn(|lane| garbage::word(seed, u32::from(number) << 6 | lane as u32));
        let mut registers = Self {
            scalars: std::array::from_fn(|index| garbage::word(!seed, index as u32)),
            vectors: (0..vgprs + agprs).map(row).collect(),
            vgprs,
            wave,
        };
        registers.set_scc(seed & 1 == 0);
        registers.set_pair(Reg::SRC_SHARED_BASE, SHARED_APERTURE);
        registers.set_pair(Reg::SRC_SHARED_LIMIT, SHARED_APERTURE | 0xffff_ffff);
        registers.set_pair(Reg::SRC_PRIVATE_BASE, PRIVATE_APERTURE);
        registers.set_pair(Reg::SRC_PRIVATE_LIMIT, PRIVATE_APERTURE | 0xffff_ffff);
        registers.set_pair(Reg::EXEC_LO, 0);
        registers
    }

    #[inline]
    pub fn lanes(&self) -> usize {
        self.wave.lanes() as usize
    }

    /// A bit for each lane of the wave.
    #[inline]
    pub fn all_lanes(&self) -> u64 {
        u64::MAX >> (MAX_LANES - self.lanes())
    }

    #[inline]
    pub fn exec(&self) -> u64 {
        self.mask(Reg::EXEC_LO)
    }

    #[inline]
    pub fn mask(&self, first: Reg) -> u64 {
        self.pair(first) & self.all_lanes()
    }

    pub fn set_mask(&mut self, first: Reg, mask: u64) {
        match self.wave {
            WaveSize::Wave32 => self.set_scalar(first, mask as u32),
            WaveSize::Wave64 => self.set_pair(first, mask),
        }
    }

    pub fn scc(&self) -> bool {
        self.scalar(Reg::SCC) != 0
    }

    pub fn set_scc(&mut self, value: bool) {
        self.set_scalar(Reg::SCC, value.into());
    }

    pub fn mode(&self) -> Mode {
        Mode(self.scalar(Reg::MODE))
    }

    #[inline]
    pub fn scalar(&self, reg: Reg) -> u32 {
        match reg {
            Reg::NULL => 0,
            Reg::VCCZ => (self.mask(Reg::VCC_LO) == 0).into(),
            Reg::EXECZ => (self.exec() == 0).into(),
            _ => self.scalars[reg.index()],
        }
    }

    #[inline]
    pub fn set_scalar(&mut self, reg: Reg, value: u32) {
        self.scalars[reg.index()] = value;
    }

    #[inline]
    pub fn pair(&self, first: Reg) -> u64 {
        match first {
            Reg::NULL | Reg::VCCZ | Reg::EXECZ | Reg::SCC => self.scalar(first).into(),
            _ => u64::from(self.scalars[first.index()]) | u64::from(self.scalars[first.index() + 1]) << 32,
        }
    }

    #[inline]
    pub fn set_pair(&mut self, first: Reg, value: u64) {
        if first != Reg::NULL {
            self.scalars[first.index()] = value as u32;
            self.scalars[first.index() + 1] = (value >> 32) as u32;
        }
    }

    /// A scalar operand of one or two dwords. An absent one is 0.
    #[inline]
    pub fn uniform(&self, operand: Operand) -> u64 {
        match operand {
            Operand::Reg(range) if range.dwords == 1 => self.scalar(range.first).into(),
            Operand::Reg(range) => self.pair(range.first),
            Operand::Const(bits) | Operand::Literal(bits) => bits as u64,
            Operand::Off => 0,
        }
    }

    /// Writes a scalar result of one or two dwords.
    #[inline]
    pub fn set_uniform(&mut self, operand: Operand, value: u64) {
        match operand {
            Operand::Reg(range) if range.dwords == 1 => self.set_scalar(range.first, value as u32),
            Operand::Reg(range) => self.set_pair(range.first, value),
            _ => {}
        }
    }

    #[inline]
    pub fn vector(&self, reg: Reg) -> &Row {
        &self.vectors[self.row_of(reg)]
    }

    #[inline]
    pub fn vector_mut(&mut self, reg: Reg) -> &mut Row {
        let row = self.row_of(reg);
        &mut self.vectors[row]
    }

    #[inline]
    fn row_of(&self, reg: Reg) -> usize {
        usize::from(reg.index_in_file() + if reg.is_agpr() { self.vgprs } else { 0 })
    }

    /// The `bits` bits of a vector operand that start at bit `first`, as `lane` sees them.
    pub fn field(&self, operand: Operand, lane: usize, first: usize, bits: usize) -> u64 {
        (self.double_word(operand, first / 32, lane) >> (first % 32)) & (u64::MAX >> (64 - bits))
    }

    /// Writes those bits, and keeps the others.
    pub fn set_field(&mut self, operand: Operand, lane: usize, first: usize, bits: usize, value: u64) {
        let mask = u64::MAX >> (64 - bits) << (first % 32);
        let merged = self.double_word(operand, first / 32, lane) & !mask | (value << (first % 32)) & mask;
        self.set_word(operand, first / 32, lane, merged as u32);
        self.set_word(operand, first / 32 + 1, lane, (merged >> 32) as u32);
    }

    /// Dword `index` of any operand, as `lane` sees it. Beyond the operand it is 0.
    #[inline]
    pub fn word(&self, operand: Operand, index: usize, lane: usize) -> u32 {
        match operand {
            Operand::Reg(range) if index >= range.dwords.into() || range.first == Reg::NULL => 0,
            Operand::Reg(range) if !range.first.is_scalar() => self.vector(range.first.offset(index as u16))[lane],
            Operand::Reg(range) => self.scalar(range.first.offset(index as u16)),
            _ => self.uniform(operand).unbounded_shr(32 * index as u32) as u32,
        }
    }

    /// Dwords `index` and `index + 1` of any operand.
    #[inline]
    pub fn double_word(&self, operand: Operand, index: usize, lane: usize) -> u64 {
        u64::from(self.word(operand, index, lane)) | u64::from(self.word(operand, index + 1, lane)) << 32
    }

    /// Writes dword `index` of a vector result, if it has that many.
    #[inline]
    pub fn set_word(&mut self, operand: Operand, index: usize, lane: usize, value: u32) {
        if let Some(range) = operand.reg().filter(|range| index < range.dwords.into()) {
            self.vector_mut(range.first.offset(index as u16))[lane] = value;
        }
    }

    pub fn vgpr_count(&self) -> u16 {
        self.vgprs
    }
}

/// The lanes of a mask, lowest first.
#[inline]
pub fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % MAX_LANES);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// Whether `mask` has bit `index`.
#[inline]
pub fn has_bit(mask: impl Into<u64>, index: usize) -> bool {
    mask.into() >> index & 1 != 0
}

/// The lanes of every quad that has one in `mask`.
pub fn whole_quads(mask: u64) -> u64 {
    const FIRST_LANES: u64 = 0x1111_1111_1111_1111;
    let any_in_quad = mask | mask >> 1 | mask >> 2 | mask >> 3;
    (any_in_quad & FIRST_LANES) * 0b1111
}
