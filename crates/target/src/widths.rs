//! The width of each operand, including those that the table leaves open.

use crate::{Effects, Flags, Format, Modifiers, Opcode, OperandInfo, Role, Target};

impl Target {
    /// The dwords of an operand, or 0 if it must be `off`. An image address is counted as one tuple.
    /// `has_base` tells whether a global access has a scalar base.
    pub fn operand_dwords(&self, opcode: Opcode, operand: &OperandInfo, modifiers: &Modifiers, has_base: bool) -> u8 {
        let info = opcode.info();
        let count = |flag| u8::from(modifiers.has(flag));
        match (operand.dwords(self.wave), info.format, operand.role) {
            (Some(dwords), Format::Mubuf | Format::Mtbuf, Role::Dst | Role::Old) if !info.has(Effects::STORE) => {
                dwords + count(Flags::TFE)
            }
            (Some(dwords), ..) => dwords,
            (None, Format::Vop3p, role) => {
                opcode.factor_elements(modifiers)[usize::from(role == Role::Src1)].bits() as u8
            }
            (None, Format::Global, _) => 2 - u8::from(has_base),
            (None, Format::Image, Role::Resource) => 8,
            (None, Format::Image, Role::Address) => opcode.image_address_dwords(modifiers),
            (None, Format::Image, _) => opcode.image_data_dwords(modifiers),
            (None, ..) => count(Flags::OFFEN) + count(Flags::IDXEN) + 2 * count(Flags::ADDR64),
        }
    }
}
