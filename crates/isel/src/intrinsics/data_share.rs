//! The counters and semaphores of the local and global data shares.

use gcnc_ir::families::DataShare;
use gcnc_ir::{AddrSpace, CallingConv, Result};
use gcnc_mir::{InstFlags, Memory, MemorySpace};
use gcnc_target::{Features, Flags, Modifiers, Opcode, Reg};

use crate::graph::{Input, Machine, Output};
use crate::translate::Translator;

impl Translator<'_> {
    pub(super) fn data_share_intrinsic(&mut self, intrinsic: DataShare) -> Result<()> {
        use DataShare::*;
        match intrinsic {
            DsAppend => self.append_or_consume(Opcode::DsAppend)?,
            DsConsume => self.append_or_consume(Opcode::DsConsume)?,
            DsOrderedAdd | DsOrderedSwap => self.ordered_count(intrinsic == DsOrderedSwap)?,
            DsGwsInit => self.global_wave_sync(Opcode::DsGwsInit)?,
            DsGwsBarrier => self.global_wave_sync(Opcode::DsGwsBarrier)?,
            DsGwsSemaV => self.global_wave_sync(Opcode::DsGwsSemaV)?,
            DsGwsSemaBr => self.global_wave_sync(Opcode::DsGwsSemaBr)?,
            DsGwsSemaP => self.global_wave_sync(Opcode::DsGwsSemaP)?,
            DsGwsSemaReleaseAll => self.global_wave_sync(Opcode::DsGwsSemaReleaseAll)?,
        }
        Ok(())
    }

    fn shared_counter(&self, opcode: Opcode, mods: Modifiers) -> Result<Machine> {
        let machine = self.machine(opcode)?.mods(mods).flags(InstFlags::ORDERED | InstFlags::NEEDS_EXACT);
        Ok(machine.memory(Memory::within(MemorySpace::Lds)))
    }

    fn append_or_consume(&mut self, opcode: Opcode) -> Result<()> {
        let flags = match self.body.ty(self.body.operand(self.inst, 0)).addr_space() {
            Some(AddrSpace::LOCAL) => Flags::empty(),
            Some(AddrSpace::REGION) if self.target.has(Features::GDS) => Flags::GDS,
            _ => return Err(self.refuse(" in this address space")),
        };
        let machine = self.shared_counter(opcode, Modifiers::with_flags(flags))?.input(Input::M0(self.argument(0)));
        let count = self.run(machine.output(Output::divergent(1)));
        self.yield_node(count);
        Ok(())
    }

    fn ordered_count(&mut self, swaps: bool) -> Result<()> {
        let (index, releases, is_done) = (self.immediate(5), self.flag(6), self.flag(7));
        // The top byte of the index is the number of dwords, where there is a choice.
        let dword_counts = if self.target.has(Features::WIDE_ORDERED_COUNT) { 1..=4 } else { 0..=0 };
        let (counter, dwords) = (index & 0x3f, index >> 24);
        let extra_dwords = dwords.saturating_sub(1);
        if index & 0x00ff_ffc0 != 0 || !dword_counts.contains(&dwords) {
            return Err(self.refuse(format_args!(" with the index {index:#x}")));
        }
        let stage = match self.declaration().calling_conv {
            _ if !self.target.has(Features::ORDERED_COUNT_NAMES_STAGE) => 0,
            CallingConv::Pixel => 1,
            CallingConv::Vertex => 2,
            CallingConv::Geometry => 3,
            _ => 0,
        };
        let switches = u8::from(releases) | u8::from(is_done) << 1 | u8::from(swaps) << 4;
        let control = switches | stage << 2 | (extra_dwords as u8) << 6;
        let mods = Modifiers { flags: Flags::GDS, ..Modifiers::with_offset_pair((counter as u8) << 2, control) };
        let inputs = [Input::Vector(self.argument(1)), Input::M0(self.argument(0))];
        let old =
            self.run(self.shared_counter(Opcode::DsOrderedCount, mods)?.output(Output::divergent(1)).inputs(inputs));
        self.yield_node(old);
        Ok(())
    }

    /// The last operand is the resource's number, which the hardware takes from bit 16 of M0 on.
    fn global_wave_sync(&mut self, opcode: Opcode) -> Result<()> {
        let last = self.body.operands(self.inst).len() - 1;
        let (resource, data) = (self.argument(last), (last > 0).then(|| self.argument(0)));
        // Where tuples are aligned, this one register must be even too.
        let is_aligned = self.target.has(Features::ALIGNED_VGPR_TUPLES);
        let data = data.map(|data| if is_aligned { Input::Fixed(data, Reg::vgpr(0)) } else { Input::Vector(data) });
        let resource = self.g.first_lane(resource);
        let machine = self.shared_counter(opcode, Modifiers::with_flags(Flags::GDS))?;
        let m0 = Input::M0(self.g.shl(resource, 16));
        self.run(machine.inputs(data).input(m0));
        // The hardware requires that nothing but a wait for all counters comes next.
        self.run(Machine::new(Opcode::SWaitcnt));
        Ok(())
    }
}
