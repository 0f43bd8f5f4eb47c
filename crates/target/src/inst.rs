//! A physical instruction: what the printer prints, the encoder encodes and the decoder returns.

use smallvec::SmallVec;

use crate::{Modifiers, Opcode, Reg, RegRange, Role};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Reg(RegRange),
    /// The bits that the operation sees, of which those beyond the operand's width are ignored: a double is all 64
    /// of its bits, and a half its 16. It is encoded inline if it can be.
    Const(i64),
    /// Like `Const`, but always in the literal dword, where a relocation can patch it.
    Literal(i64),
    /// An optional operand that is absent.
    Off,
}

impl Operand {
    pub fn reg(self) -> Option<RegRange> {
        match self {
            Operand::Reg(range) => Some(range),
            _ => None,
        }
    }

    pub fn constant(self) -> Option<i64> {
        match self {
            Operand::Const(bits) | Operand::Literal(bits) => Some(bits),
            _ => None,
        }
    }
}

impl From<RegRange> for Operand {
    fn from(range: RegRange) -> Operand {
        Operand::Reg(range)
    }
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Operand {
        Operand::Reg(reg.into())
    }
}

/// Operands are in the canonical order of [`Format`](crate::Format). A branch keeps its distance, in dwords from the
/// next instruction, in [`Modifiers::simm16`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MachineInst {
    pub opcode: Opcode,
    pub defs: SmallVec<[Operand; 2]>,
    pub uses: SmallVec<[Operand; 6]>,
    pub modifiers: Modifiers,
}

impl MachineInst {
    pub fn new(opcode: Opcode, defs: &[Operand], uses: &[Operand], modifiers: Modifiers) -> MachineInst {
        MachineInst { opcode, defs: SmallVec::from_slice(defs), uses: SmallVec::from_slice(uses), modifiers }
    }

    /// The def or use that plays `role`, or `Off`.
    pub fn operand(&self, role: Role) -> Operand {
        let info = self.opcode.info();
        let found = match role {
            Role::Dst | Role::CarryOut => info.def_index(role).and_then(|index| self.defs.get(index)),
            _ => info.use_index(role).and_then(|index| self.uses.get(index)),
        };
        found.copied().unwrap_or(Operand::Off)
    }
}

/// What one encoding holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Issue {
    Single(MachineInst),
    /// A VOPD pair. Both halves read their sources before either writes.
    Dual(MachineInst, MachineInst),
}
