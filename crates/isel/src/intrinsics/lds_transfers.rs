//! Loads that write LDS and no register, and loads that transpose a matrix on the way.

use gcnc_ir::families::{LoadToLds, TransposingLoad, TransposingRead};
use gcnc_ir::{AddrSpace, Result};
use gcnc_mir::{InstFlags, Memory, MemorySpace};
use gcnc_target::Opcode::{self, *};
use gcnc_target::{Features, Flags, Modifiers};

use crate::graph::{Effect, Input, IntOp, Machine, Node, Nodes, Output};
use crate::translate::Translator;

/// The bytes that a lane can load, with the buffer opcode, the global one that takes `lds`, and the one that implies it.
const LOADS: [(u32, [Opcode; 3]); 5] = [
    (1, [BufferLoadUbyte, GlobalLoadUbyte, GlobalLoadLdsUbyte]),
    (2, [BufferLoadUshort, GlobalLoadUshort, GlobalLoadLdsUshort]),
    (4, [BufferLoadDword, GlobalLoadDword, GlobalLoadLdsDword]),
    (12, [BufferLoadDwordx3, GlobalLoadDwordx3, GlobalLoadLdsDwordx3]),
    (16, [BufferLoadDwordx4, GlobalLoadDwordx4, GlobalLoadLdsDwordx4]),
];

impl Translator<'_> {
    /// `source, LDS address, size`, a buffer's own offsets, and then `offset, cache policy`.
    pub(super) fn load_to_lds(&mut self, intrinsic: LoadToLds) -> Result<()> {
        if !self.target.has(Features::LOADS_TO_LDS) {
            return Err(self.refuse_on_processor(""));
        }
        let size = self.immediate(2);
        let is_wanted =
            |(bytes, _): &(u32, _)| *bytes == size && (size <= 4 || self.target.has(Features::WIDE_LOADS_TO_LDS));
        let Some((_, [buffer, flagged, implied])) = LOADS.into_iter().find(is_wanted) else {
            return Err(self.refuse(format_args!(" of {size} bytes")));
        };
        match intrinsic {
            LoadToLds::GlobalLoadLds | LoadToLds::LoadToLds => {
                self.global_load_to_lds(self.first_supported(&[implied, flagged])?)
            }
            LoadToLds::RawBufferLoadLds | LoadToLds::RawPtrBufferLoadLds => self.buffer_load_to_lds(buffer, false),
            LoadToLds::StructBufferLoadLds | LoadToLds::StructPtrBufferLoadLds => self.buffer_load_to_lds(buffer, true),
        }
    }

    fn global_load_to_lds(&mut self, opcode: Opcode) -> Result<()> {
        if self.body.ty(self.body.operand(self.inst, 0)).addr_space() != Some(AddrSpace::GLOBAL) {
            return Err(self.refuse(" in this address space"));
        }
        let (machine, excess) = self.start_load_to_lds(opcode, 3);
        let address = self.argument(0);
        let address = self.g.add_const(address, excess);
        let inputs = self.split_global_address(address);
        self.access_resource(opcode, machine.inputs(inputs), self.immediate(4));
        Ok(())
    }

    /// No constant moves from the vector offset into the instruction, where it would shift the place in LDS too.
    fn buffer_load_to_lds(&mut self, opcode: Opcode, is_indexed: bool) -> Result<()> {
        let vector_offset = 3 + usize::from(is_indexed);
        let mut uniform = [self.argument_bits(0)?, self.argument(vector_offset + 1)];
        let waterfall = self.g.begin_waterfall(&mut uniform);
        let (mut machine, excess) = self.start_load_to_lds(opcode, vector_offset + 2);
        let offset = self.argument(vector_offset);
        let offset = self.g.add_const(offset, excess);
        let offset = (self.g.as_const(offset) != Some(0)).then_some(offset);
        machine.mods.flags.set(Flags::IDXEN, is_indexed);
        machine.mods.flags.set(Flags::OFFEN, offset.is_some());
        let in_vgprs: Nodes = is_indexed.then(|| self.argument(3)).into_iter().chain(offset).collect();
        let vector = if in_vgprs.is_empty() { Input::OFF } else { Input::Vector(self.g.tuple(&in_vgprs)) };
        let machine = machine.inputs([vector, Input::Scalar(uniform[0]), self.scalar_source(uniform[1])]);
        self.access_resource(opcode, machine, self.immediate(vector_offset + 3));
        self.g.end_waterfall(waterfall, &mut []);
        Ok(())
    }

    /// The instruction with its place in LDS, and the offset that it could not hold, which its source still lacks.
    fn start_load_to_lds(&mut self, opcode: Opcode, offset_operand: usize) -> (Machine, i64) {
        let offset = i64::from(self.immediate(offset_operand) as i32);
        let excess = if self.target.is_legal_offset(opcode, offset) { 0 } else { offset };
        let place = self.argument(1);
        let place = self.g.first_lane(place);
        let place = self.g.add_const(place, excess);
        let mods = Modifiers { flags: Flags::LDS, ..Modifiers::with_offset((offset - excess) as i32) };
        let machine = Machine::new(opcode).mods(mods).input(Input::M0(place)).memory(self.lds_behind(1));
        let mut flags = InstFlags::ORDERED;
        flags.set(InstFlags::ASYNC, self.body.flags(self.inst).contains(gcnc_ir::Flags::ASYNC));
        (machine.flags(flags), excess)
    }

    pub(super) fn transposing_read(&mut self, intrinsic: TransposingRead) -> Result<()> {
        let (opcode, dwords) = match intrinsic {
            TransposingRead::DsReadTr4 => (DsReadB64TrB4, 2),
            TransposingRead::DsReadTr6 => (DsReadB96TrB6, 3),
            TransposingRead::DsReadTr8 => (DsReadB64TrB8, 2),
            TransposingRead::DsReadTr16 => (DsReadB64TrB16, 2),
        };
        let (machine, ty) = (self.machine(opcode)?, self.body.ty(self.inst));
        if ty.is_aggregate() || ty.bits() != 32 * u32::from(dwords) {
            return Err(self.refuse(" on this type"));
        }
        let address = self.argument(0);
        let (base, offset) = self.split_lds_offset(opcode, address);
        let memory = self.lds_behind(0);
        let machine = machine.input(Input::Vector(base)).mods(Modifiers::with_offset(offset)).memory(memory);
        let result = self.g.emit(machine.output(Output::divergent(dwords)).effect(Effect::Reads));
        self.yield_bits(result);
        Ok(())
    }

    pub(super) fn transposing_load(&mut self, intrinsic: TransposingLoad) -> Result<()> {
        let opcode = match intrinsic {
            TransposingLoad::GlobalLoadTr8 => GlobalLoadTrB64,
            TransposingLoad::GlobalLoadTr16 => GlobalLoadTrB128,
        };
        let (machine, ty) = (self.machine(opcode)?, self.body.ty(self.inst));
        let dwords = opcode.info().defs[0].dwords(self.target.wave);
        let Some(dwords) = dwords.filter(|&dwords| !ty.is_aggregate() && ty.bits() == 32 * u32::from(dwords)) else {
            return Err(self.refuse_on_processor(format_args!(" on this type in wave{}", self.target.wave.lanes())));
        };
        let address = self.argument(0);
        let machine = machine.inputs(self.split_global_address(address)).output(Output::divergent(dwords));
        let result = self.access_resource(opcode, machine, 0);
        self.yield_bits(result);
        Ok(())
    }

    /// The vector part of an address, and its scalar base.
    fn split_global_address(&mut self, address: Node) -> [Input; 2] {
        let orders = self.g.as_binary(address, IntOp::Add).into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
        let mut splits = orders.filter(|&(base, index)| self.g.is_scalar(base) && self.g.fits_unsigned(index, 32));
        match splits.next() {
            Some((base, index)) => [Input::Vector(self.g.low(index)), Input::Scalar(base)],
            None => [Input::Vector(address), Input::OFF],
        }
    }

    fn lds_behind(&self, pointer_operand: usize) -> Memory {
        Memory {
            space: MemorySpace::Lds,
            object: self.object(self.body.operand(self.inst, pointer_operand)),
            is_async_aware: self.body.flags(self.inst).contains(gcnc_ir::Flags::ASYNC_AWARE),
        }
    }

    fn split_lds_offset(&self, opcode: Opcode, address: Node) -> (Node, i32) {
        match self.g.as_binary_const(address, IntOp::Add) {
            Some((base, offset)) if self.target.is_legal_offset(opcode, offset as i64) => (base, offset as i32),
            _ => (address, 0),
        }
    }
}
