//! The start of a kernel whose first arguments arrive in SGPRs.
//!
//! Firmware that preloads them starts the kernel 256 bytes in. Older firmware starts at the top, so the code there loads
//! the same registers and jumps to the same place.

use gcnc_target::{MachineInst, Modifiers, Opcode, Operand, Reg, RegRange};

pub(crate) const HEADER_BYTES_LOG2: u32 = 8;

#[derive(Clone, Copy, Debug)]
pub struct Preload {
    /// The first of the pair that points at the arguments.
    pub segment: Reg,
    /// Where their first dwords arrive.
    pub registers: RegRange,
}

impl Preload {
    /// The instructions for older firmware, without the padding after them.
    pub(crate) fn header(self) -> Vec<MachineInst> {
        let loads =
            [(8, Opcode::SLoadDwordx8), (4, Opcode::SLoadDwordx4), (2, Opcode::SLoadDwordx2), (1, Opcode::SLoadDword)];
        let (mut insts, mut done) = (Vec::new(), 0);
        let fits = |done: u8, dwords: u8| {
            let is_aligned = (self.registers.first.number() + u16::from(done)).is_multiple_of(dwords.min(4).into());
            is_aligned && done + dwords <= self.registers.dwords
        };
        while let Some((dwords, opcode)) = loads.into_iter().find(|&(dwords, _)| fits(done, dwords)) {
            let result = RegRange::new(self.registers.first.offset(done.into()), dwords);
            let address = [RegRange::new(self.segment, 2).into(), Operand::Off];
            let offset = Modifiers::with_offset(4 * i32::from(done));
            insts.push(MachineInst::new(opcode, &[result.into()], &address, offset));
            done += dwords;
        }
        // A load takes two dwords, and the wait and the jump one each.
        let padding = (1 << HEADER_BYTES_LOG2) / 4 - 2 * insts.len() as u16 - 2;
        insts.push(MachineInst::new(Opcode::SWaitcnt, &[], &[], Modifiers::default()));
        insts.push(MachineInst::new(Opcode::SBranch, &[], &[], Modifiers::with_simm16(padding)));
        insts
    }
}
