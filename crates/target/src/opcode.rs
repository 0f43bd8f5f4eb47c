//! The opcodes, compiled from `table/` by the build script, and their lookups by name and number.

use crate::{
    AtomicOp, Compare, CompareType, CompareUnit, Effects, Features, Format, Generation, Implicit, MatrixShape, Narrow,
    NumberFormat, OpcodeInfo, OperandClass, OperandInfo, Predicate, Role, Target, Traits, ValueType, Width,
};

include!(concat!(env!("OUT_DIR"), "/table.rs"));

/// The start and length of a name in `NAME_TEXT`.
#[derive(Clone, Copy)]
struct Name(u16, u8);

impl Name {
    fn text(self) -> &'static str {
        &NAME_TEXT[usize::from(self.0)..][..usize::from(self.1)]
    }
}

impl Opcode {
    pub const COUNT: usize = ALL.len();

    /// In order of `opcode as usize`.
    pub fn all() -> &'static [Opcode] {
        &ALL
    }

    #[inline]
    pub fn info(self) -> &'static OpcodeInfo {
        &INFO[self as usize]
    }

    /// The name in the table, which is the same on every generation and belongs to no other opcode.
    pub fn name(self) -> &'static str {
        NAMES[self as usize][COLUMNS].text()
    }

    /// The assembler's name, without an encoding suffix.
    #[inline]
    pub fn mnemonic(self, generation: Generation) -> &'static str {
        NAMES[self as usize][generation as usize].text()
    }

    /// The number that encodes it. A vector ALU opcode has its VOP3 number.
    #[inline]
    pub fn number(self, generation: Generation) -> Option<u16> {
        NUMBERS[self as usize][generation as usize]
    }

    /// The inverse of [`Opcode::name`].
    pub fn from_name(name: &str) -> Option<Opcode> {
        Opcode::known_as(name).find(|opcode| opcode.name() == name)
    }

    /// The opcode that `target` calls `mnemonic`, or else one of its opcodes that another generation calls so.
    pub fn from_mnemonic(mnemonic: &str, target: &Target) -> Option<Opcode> {
        let mut supported = Opcode::known_as(mnemonic).filter(|opcode| target.supports(*opcode));
        supported.clone().find(|opcode| opcode.mnemonic(target.generation()) == mnemonic).or_else(|| supported.next())
    }

    /// The opcodes that have this name on any generation.
    pub fn known_as(name: &str) -> impl Iterator<Item = Opcode> + Clone {
        let first = BY_NAME.partition_point(|(known, _)| known.text() < name);
        BY_NAME[first..].iter().take_while(move |(known, _)| known.text() == name).map(|(_, opcode)| *opcode)
    }

    /// The opcode that has this number as a half of a VOPD pair.
    pub fn from_dual_number(number: u8, target: &Target) -> Option<Opcode> {
        DUALS.iter().copied().find(|opcode| opcode.info().dual == Some(number) && target.supports(*opcode))
    }

    /// The inverse of [`Opcode::number`].
    pub fn from_number(format: Format, number: u16, target: &Target) -> Option<Opcode> {
        let column = target.generation() as usize;
        let number = Some(number);
        let number_of = |opcode: &Opcode| NUMBERS[*opcode as usize][column];
        let candidates = &BY_NUMBER[column][BY_NUMBER[column].partition_point(|opcode| number_of(opcode) < number)..];
        let mut candidates = candidates.iter().take_while(|opcode| number_of(opcode) == number).copied();
        candidates.find(|opcode| opcode.info().format == format && target.supports(*opcode))
    }
}
