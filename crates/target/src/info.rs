//! What the instruction table says about one opcode.

use crate::{Effects, Features, Format, Implicit, NumberFormat, Opcode, OperandInfo, Role, Traits, Unit};

/// A value in memory that is narrower than a register, and how a load extends it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Narrow {
    U8,
    I8,
    U16,
    I16,
}

impl Narrow {
    pub const fn bytes(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 => 2,
        }
    }

    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16)
    }
}

/// A matrix product takes `rows` × `depth` and `depth` × `columns` elements of `factor_bits` each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MatrixShape {
    pub rows: u8,
    pub columns: u8,
    pub depth: u8,
    pub factor_bits: u8,
}

/// One row of the instruction table.
#[derive(Debug)]
pub struct OpcodeInfo {
    pub format: Format,
    pub defs: &'static [OperandInfo],
    pub uses: &'static [OperandInfo],
    /// On processors with `Features::LDS_NEEDS_M0`, DS instructions read M0 too: see `Target::implicit_reads`.
    pub reads: Implicit,
    pub writes: Implicit,
    pub effects: Effects,
    pub traits: Traits,
    /// The opcode that gives the same result with the first two sources exchanged, which may be this one.
    pub commuted: Option<Opcode>,
    /// Its number as a half of a VOPD pair.
    pub dual: Option<u8>,
    /// What a load or store of less than a dword moves.
    pub narrow: Option<Narrow>,
    /// How many channels a formatted buffer access has in registers.
    pub channels: Option<u8>,
    pub shape: Option<MatrixShape>,
    /// The formats of the two factors of an MFMA or of a product of 8-bit floats, or of a conversion's source and
    /// result.
    pub elements: Option<[NumberFormat; 2]>,
    /// The width of the elements that an LDS read transposes across lanes.
    pub transposes: Option<u8>,
    /// For an opcode that only ever loads to LDS, the dwords of each lane. Its instructions carry `Flags::LDS`.
    pub to_lds: Option<u8>,
    /// What a processor needs, beyond a number in its generation's column.
    pub(crate) requires: Features,
}

impl OpcodeInfo {
    pub const fn unit(&self) -> Unit {
        self.format.unit()
    }

    /// Whether it has any of `effects`.
    pub const fn has(&self, effects: Effects) -> bool {
        self.effects.intersects(effects)
    }

    /// Whether it has any of `traits`.
    pub const fn is(&self, traits: Traits) -> bool {
        self.traits.intersects(traits)
    }

    pub fn def_index(&self, role: Role) -> Option<usize> {
        self.defs.iter().position(|operand| operand.role == role)
    }

    pub fn use_index(&self, role: Role) -> Option<usize> {
        self.uses.iter().position(|operand| operand.role == role)
    }

    /// Describes use `index`, which may lie beyond `uses`: a further image address, or the trailing old value.
    pub fn use_info(&self, index: usize) -> Option<OperandInfo> {
        match self.uses.get(index) {
            Some(operand) => Some(*operand),
            None if self.format == Format::Image => self.uses.last().copied(),
            None if index == self.uses.len() && self.use_index(Role::Old).is_none() => {
                self.defs.first().map(|def| OperandInfo { role: Role::Old, ..*def })
            }
            None => None,
        }
    }

    /// The use that must share its registers with the first def, in an instruction with this many operands.
    /// It ties nothing if it is `off`.
    pub fn tied_use(&self, def_count: usize, use_count: usize) -> Option<usize> {
        match self.format {
            _ if def_count == 0 => None,
            Format::Image => Some(0),
            Format::Mubuf if self.has(Effects::ATOMIC) => Some(0),
            _ if use_count > self.uses.len() => Some(self.uses.len()),
            _ => self.uses.last().filter(|last| last.role == Role::Old).map(|_| self.uses.len() - 1),
        }
    }
}
