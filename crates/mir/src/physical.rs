//! The view of an allocated instruction that the encoder and the printer take.

use gcnc_target::{MachineInst, Operand as MachineOperand};

use crate::{Inst, Operand, RegFlags};

impl Inst {
    /// `None` for a pseudo-instruction, or while a register is virtual. A symbol becomes a literal 0, and so does a
    /// block unless it is the target of a branch, which has no operand for it.
    pub fn to_machine(&self) -> Option<MachineInst> {
        let opcode = self.opcode()?;
        let mut machine = MachineInst::new(opcode, &[], &[], self.mods);
        for operand in &self.operands {
            match *operand {
                Operand::Reg(reg) if reg.flags.contains(RegFlags::IMPLICIT) => {}
                Operand::Reg(reg) if reg.is_def() => machine.defs.push(reg.physical()?.into()),
                Operand::Reg(reg) => machine.uses.push(reg.physical()?.into()),
                Operand::Imm(bits) => machine.uses.push(MachineOperand::Const(bits)),
                Operand::Block(_) if opcode.info().uses.is_empty() => {}
                Operand::Block(_) | Operand::Symbol(_) => machine.uses.push(MachineOperand::Literal(0)),
                Operand::Off => machine.uses.push(MachineOperand::Off),
                Operand::Undef { .. } => return None,
            }
        }
        Some(machine)
    }
}
