//! Loads, stores and atomics through a buffer descriptor.

use gcnc_ir::{AddrSpace, BufferIntrinsic, BufferOp, FloatType, ResourceAtomic, Result, Scalar, Type};
use gcnc_mir::{InstFlags, Memory, MemorySpace};
use gcnc_target::{AtomicOp, CachePolicy, Control, Features, Flags, Format, Modifiers, Opcode};

use crate::graph::{Effect, Input, IntOp, Machine, Node, Nodes, Output, Sign, Ty};
use crate::translate::Translator;

/// Everything about a buffer access but its data.
#[derive(Clone, Copy)]
pub(super) struct BufferAddress {
    pub resource: Node,
    pub index: Option<Node>,
    pub offset: Node,
    pub scalar_offset: Node,
    pub policy: u32,
    pub format: Option<u8>,
}

/// By the dwords of a plain access, or the components of a formatted one.
type Family = [Opcode; 4];

const PLAIN: [Family; 2] = {
    use Opcode::*;
    [
        [BufferLoadDword, BufferLoadDwordx2, BufferLoadDwordx3, BufferLoadDwordx4],
        [BufferStoreDword, BufferStoreDwordx2, BufferStoreDwordx3, BufferStoreDwordx4],
    ]
};

/// For 32-bit components, for 16-bit ones in pairs, and for 16-bit ones in a register each.
fn formatted(op: BufferOp) -> [Family; 3] {
    use Opcode::*;
    match op {
        BufferOp::LoadFormat => [
            [BufferLoadFormatX, BufferLoadFormatXy, BufferLoadFormatXyz, BufferLoadFormatXyzw],
            [BufferLoadFormatD16X, BufferLoadFormatD16Xy, BufferLoadFormatD16Xyz, BufferLoadFormatD16Xyzw],
            [
                BufferLoadFormatD16X,
                BufferLoadFormatD16XyUnpacked,
                BufferLoadFormatD16XyzUnpacked,
                BufferLoadFormatD16XyzwUnpacked,
            ],
        ],
        BufferOp::StoreFormat => [
            [BufferStoreFormatX, BufferStoreFormatXy, BufferStoreFormatXyz, BufferStoreFormatXyzw],
            [BufferStoreFormatD16X, BufferStoreFormatD16Xy, BufferStoreFormatD16Xyz, BufferStoreFormatD16Xyzw],
            [
                BufferStoreFormatD16X,
                BufferStoreFormatD16XyUnpacked,
                BufferStoreFormatD16XyzUnpacked,
                BufferStoreFormatD16XyzwUnpacked,
            ],
        ],
        BufferOp::LoadTyped => [
            [TbufferLoadFormatX, TbufferLoadFormatXy, TbufferLoadFormatXyz, TbufferLoadFormatXyzw],
            [TbufferLoadFormatD16X, TbufferLoadFormatD16Xy, TbufferLoadFormatD16Xyz, TbufferLoadFormatD16Xyzw],
            [
                TbufferLoadFormatD16X,
                TbufferLoadFormatD16XyUnpacked,
                TbufferLoadFormatD16XyzUnpacked,
                TbufferLoadFormatD16XyzwUnpacked,
            ],
        ],
        _ => [
            [TbufferStoreFormatX, TbufferStoreFormatXy, TbufferStoreFormatXyz, TbufferStoreFormatXyzw],
            [TbufferStoreFormatD16X, TbufferStoreFormatD16Xy, TbufferStoreFormatD16Xyz, TbufferStoreFormatD16Xyzw],
            [
                TbufferStoreFormatD16X,
                TbufferStoreFormatD16XyUnpacked,
                TbufferStoreFormatD16XyzUnpacked,
                TbufferStoreFormatD16XyzwUnpacked,
            ],
        ],
    }
}

impl Translator<'_> {
    pub(super) fn buffer(&mut self, intrinsic: BufferIntrinsic) -> Result<()> {
        let operands = intrinsic.operands();
        let format = operands.format.map(|index| self.immediate(index));
        if let Some(format @ 128..) = format {
            return Err(self.refuse(format_args!(" with the format {format}")));
        }
        let mut uniform = [self.argument_bits(operands.resource)?, self.argument(operands.scalar_offset)];
        let waterfall = self.g.begin_waterfall(&mut uniform);
        let address = BufferAddress {
            resource: uniform[0],
            index: operands.index.map(|index| self.argument(index)),
            offset: self.argument(operands.vector_offset),
            scalar_offset: uniform[1],
            policy: self.immediate(operands.cache_policy),
            format: format.map(|format| format as u8),
        };
        let mut result = match intrinsic.op {
            BufferOp::Load => Some(self.buffer_load(address)?),
            BufferOp::Store => self.buffer_store(address).map(|()| None)?,
            BufferOp::LoadFormat | BufferOp::LoadTyped => Some(self.formatted_load(intrinsic.op, address)?),
            BufferOp::StoreFormat | BufferOp::StoreTyped => {
                let (data, ty) = (self.argument_bits(0)?, self.body.ty(self.body.operand(self.inst, 0)));
                let opcode = self.formatted_opcode(intrinsic.op, ty)?;
                let data = if self.is_unpacked(ty) { self.spread_halves(data, ty) } else { data };
                self.access_buffer(opcode, Machine::new(opcode).input(Input::Vector(data)), address, 0);
                None
            }
            BufferOp::Atomic(atomic) => self.buffer_atomic(atomic, address)?,
        };
        self.g.end_waterfall(waterfall, result.as_mut_slice());
        self.yield_with_status(result);
        Ok(())
    }

    /// The type of the data that a load gives, and whether a status word follows it.
    pub(super) fn loaded_type(&self) -> Result<(Type, bool)> {
        let ty = self.body.ty(self.inst);
        let (data, has_status) = match ty {
            Type::Struct(id) if let [data, Type::I32] = *self.module.types.structure(id).fields => (data, true),
            _ => (ty, false),
        };
        self.check_plain_data(data).map(|()| (data, has_status))
    }

    /// Defines the instruction by `dwords`: its data, and then its status word if it has one.
    pub(super) fn yield_with_status(&mut self, dwords: Option<Node>) {
        let parts = match (dwords, self.loaded_type()) {
            (Some(dwords), Ok((ty, has_status))) => {
                let data = self.g.part(dwords, 0, ty.bits().div_ceil(32) as u8);
                let mut parts = self.parts_from_bits(ty, data);
                parts.extend(has_status.then(|| self.g.part(dwords, self.g.dwords(dwords) - 1, 1)));
                parts
            }
            _ => self.undefined(self.body.ty(self.inst)),
        };
        self.define(self.inst, &parts);
    }

    /// The next piece of an access with `bytes` to go.
    fn buffer_piece(&self, bytes: u32, writes: bool) -> (Opcode, u32) {
        let family = PLAIN[usize::from(writes)];
        match (bytes, writes) {
            (1, false) => (Opcode::BufferLoadUbyte, 1),
            (1, true) => (Opcode::BufferStoreByte, 1),
            (2 | 3, false) => (Opcode::BufferLoadUshort, 2),
            (2 | 3, true) => (Opcode::BufferStoreShort, 2),
            (12..16, _) if !self.target.supports(family[2]) => (family[1], 8),
            _ => (family[bytes.min(16) as usize / 4 - 1], bytes.min(16) & !3),
        }
    }

    pub(super) fn buffer_load(&mut self, address: BufferAddress) -> Result<Node> {
        let ty = self.body.ty(self.inst);
        self.check_plain_data(ty)?;
        let (mut pieces, mut done) = (Nodes::new(), 0);
        while done < ty.bits().div_ceil(8) {
            let (opcode, bytes) = self.buffer_piece(ty.bits().div_ceil(8) - done, false);
            let output = Output::vector(bytes.div_ceil(4) as u8).within(8 * bytes);
            let mut piece = self.access_buffer(opcode, Machine::new(opcode).output(output), address, done);
            if done % 4 != 0
                && let Some(half) = pieces.pop()
            {
                piece = self.g.pack(&[half, piece], 16);
            }
            pieces.push(piece);
            done += bytes;
        }
        Ok(self.g.tuple(&pieces))
    }

    fn buffer_store(&mut self, address: BufferAddress) -> Result<()> {
        let (data, total) = (self.argument_bits(0)?, self.body.ty(self.body.operand(self.inst, 0)).bits().div_ceil(8));
        let mut done = 0;
        while done < total {
            let (opcode, bytes) = self.buffer_piece(total - done, true);
            let mut piece = self.g.part(data, (done / 4) as u8, bytes.div_ceil(4) as u8);
            if done % 4 != 0 {
                piece = self.g.lshr(piece, 16);
            }
            self.access_buffer(opcode, Machine::new(opcode).input(Input::Vector(piece)), address, done);
            done += bytes;
        }
        Ok(())
    }

    fn formatted_opcode(&self, op: BufferOp, ty: Type) -> Result<Opcode> {
        let (family, components) = match ty.element_bits() {
            16 => (1 + usize::from(self.is_unpacked(ty)), ty.element_count()),
            32 | 64 => (0, ty.bits() / 32),
            _ => (0, 0),
        };
        let opcode = formatted(op)[family].get((components as usize).wrapping_sub(1)).copied();
        opcode.filter(|&opcode| self.target.supports(opcode)).ok_or_else(|| self.refuse_on_processor(" on this type"))
    }

    fn formatted_load(&mut self, op: BufferOp, address: BufferAddress) -> Result<Node> {
        let (ty, has_status) = self.loaded_type()?;
        let opcode = self.formatted_opcode(op, ty)?;
        let data_dwords = if self.is_unpacked(ty) { ty.element_count() as u8 } else { ty.bits().div_ceil(32) as u8 };
        let mut machine = Machine::new(opcode).output(Output::vector(data_dwords + u8::from(has_status)));
        if has_status && (op == BufferOp::LoadTyped || self.target.has(Features::NO_STATUS_WORD)) {
            return Err(self.refuse(" with a status word"));
        } else if has_status {
            machine = machine.mods(Modifiers::with_flags(Flags::TFE));
        }
        let loaded = self.access_buffer(opcode, machine, address, 0);
        if !self.is_unpacked(ty) {
            return Ok(loaded);
        }
        let halves: Nodes = (0..data_dwords).map(|index| self.g.part(loaded, index, 1)).collect();
        let mut words: Nodes = halves.chunks(2).map(|pair| self.g.pack(pair, 16)).collect();
        words.extend(has_status.then(|| self.g.part(loaded, data_dwords, 1)));
        Ok(self.g.tuple(&words))
    }

    fn is_unpacked(&self, ty: Type) -> bool {
        ty.element_bits() == 16 && self.target.has(Features::UNPACKED_D16)
    }

    fn spread_halves(&mut self, packed: Node, ty: Type) -> Node {
        let half = |index: u8| {
            let word = self.g.part(packed, index / 2, 1);
            self.g.field(word, 16 * u32::from(index % 2), 16)
        };
        let halves: Nodes = (0..ty.element_count() as u8).map(half).collect();
        self.g.tuple(&halves)
    }

    fn buffer_atomic(&mut self, atomic: ResourceAtomic, address: BufferAddress) -> Result<Option<Node>> {
        let (opcode, machine) = self.resource_atomic(Format::Mubuf, atomic)?;
        let returns = !machine.outputs.is_empty();
        let result = self.access_buffer(opcode, machine, address, 0);
        Ok(returns.then_some(result))
    }

    /// An atomic with its data, and with a result if anything reads that.
    pub(super) fn resource_atomic(&mut self, format: Format, atomic: ResourceAtomic) -> Result<(Opcode, Machine)> {
        let ty = self.body.ty(self.inst);
        let returns = self.abi.demand.elements(self.body, self.inst) != 0;
        let opcode = matches!(ty.bits(), 32 | 64)
            .then(|| self.target.atomic(format, operation(atomic, ty)?, ty.bits() as u8, returns));
        let opcode = opcode.flatten().ok_or_else(|| self.refuse_on_processor(" on this type"))?;
        let data = (0..atomic.data_count()).map(|index| self.argument_bits(index)).collect::<Result<Nodes>>()?;
        let data = self.g.tuple(&data);
        let machine = Machine::new(opcode).input(Input::Vector(data)).flags(InstFlags::ORDERED);
        Ok((opcode, if returns { machine.output(Output::divergent(self.g.dwords(data))) } else { machine }))
    }

    /// Completes `machine`, which has its data and result, with the address `skip` bytes on.
    fn access_buffer(&mut self, opcode: Opcode, mut machine: Machine, address: BufferAddress, skip: u32) -> Node {
        let (offset, immediate) = self.split_buffer_offset(opcode, address.offset, skip);
        let in_vgprs: Nodes = address.index.into_iter().chain(offset).collect();
        machine.mods.offset = immediate;
        machine.mods.flags.set(Flags::IDXEN, address.index.is_some());
        machine.mods.flags.set(Flags::OFFEN, offset.is_some());
        machine.mods.control = address.format.map_or(Control::None, Control::BufferFormat);
        let vector = if in_vgprs.is_empty() { Input::OFF } else { Input::Vector(self.g.tuple(&in_vgprs)) };
        machine = machine.inputs([vector, Input::Scalar(address.resource), self.scalar_source(address.scalar_offset)]);
        if machine.mods.has(Flags::TFE) {
            // A failed fetch writes only the status.
            let zeros = self.g.constant(machine.outputs[0].ty, 0);
            machine = machine.input(Input::Vector(zeros));
        }
        self.access_resource(opcode, machine, address.policy)
    }

    /// The part of `offset + skip` that needs a VGPR, and the part that the instruction holds.
    fn split_buffer_offset(&mut self, opcode: Opcode, offset: Node, skip: u32) -> (Option<Node>, i32) {
        let (base, constant) = match (self.g.as_const(offset), self.g.as_binary_const(offset, IntOp::Add)) {
            _ if self.g.is_undef(offset) => (None, 0),
            (Some(constant), _) => (None, constant as u32),
            (_, Some((base, constant))) if constant as i32 >= 0 => (Some(base), constant as u32),
            _ => (Some(offset), 0),
        };
        let total = constant.wrapping_add(skip);
        // The hardware takes a negative register to be out of bounds, whatever is added to it.
        let immediate = if total as i32 >= 0 { total & self.target.offset_range(opcode).max as u32 } else { 0 };
        let rest = match base {
            Some(base) => Some(self.g.add_const(base, (total - immediate).into())),
            None => (total != immediate).then(|| self.g.word(total - immediate)),
        };
        (rest, immediate as i32)
    }

    /// Emits a buffer or image instruction with the intrinsic's cache `policy`.
    pub(super) fn access_resource(&mut self, opcode: Opcode, mut machine: Machine, policy: u32) -> Node {
        use gcnc_target::Effects;
        let (writes, is_atomic) = (opcode.info().has(Effects::STORE), opcode.info().has(Effects::ATOMIC));
        // On an atomic, the lowest bit asks for the result, which is for emission to say.
        machine.mods.cache = self.known_cache_bits(policy & !u32::from(is_atomic));
        if is_atomic && !self.target.has(Features::SCOPED_CACHE_POLICY) {
            machine.mods.cache.0 &= !CachePolicy::DLC.0;
        }
        let is_volatile = policy & BufferIntrinsic::VOLATILE != 0 && !is_atomic;
        if is_volatile {
            let rules = &self.target.processor.cache;
            machine.mods.cache = machine.mods.cache | if writes { rules.volatile_store } else { rules.volatile_load };
            machine = machine.flags(InstFlags::ORDERED);
        }
        let effect = if writes || is_volatile || machine.mods.has(Flags::LDS) { Effect::Any } else { Effect::Reads };
        let flags = if writes { InstFlags::NEEDS_EXACT } else { InstFlags::empty() };
        let memory = if machine.mods.has(Flags::LDS) { machine.memory } else { Memory::within(MemorySpace::Global) };
        let result = self.g.emit(machine.flags(flags).effect(effect).memory(memory));
        if is_volatile {
            self.after_volatile(!writes);
        }
        result
    }

    pub(super) fn known_cache_bits(&self, policy: u32) -> CachePolicy {
        let known = match (self.target.has(Features::SCOPED_CACHE_POLICY), self.target.has(Features::DLC)) {
            (true, _) => 0x1f,
            (_, true) => 0b111,
            _ if self.target.has(Features::SC_CACHE_BITS) => 0b1_0011,
            _ => 0b11,
        };
        CachePolicy(policy as u8 & known)
    }

    /// `base, stride, records, flags`: the stride shares a word with the top 16 bits of the base.
    pub(super) fn make_resource(&mut self) -> Result<()> {
        let [base, stride, records, flags] = [0, 1, 2, 3].map(|index| self.argument(index));
        if self.g.ty(base) != Ty::W64 || self.body.ty(self.inst).addr_space() != Some(AddrSpace::BUFFER_RESOURCE) {
            return Err(self.refuse(" other than from a 64-bit pointer to address space 7, 8 or 9"));
        }
        let (low, high) = self.g.halves(base);
        let (high, stride) = (self.g.extend(Sign::Unsigned, high, 16), self.g.shl(stride, 16));
        let words = [low, self.g.or(high, stride), self.g.low(records), flags];
        let resource = self.g.tuple(&words);
        self.yield_node(resource);
        Ok(())
    }
}

fn operation(atomic: ResourceAtomic, ty: Type) -> Option<AtomicOp> {
    Some(match (atomic, ty) {
        (ResourceAtomic::Swap, _) => AtomicOp::Swap,
        (ResourceAtomic::CmpSwap, _) => AtomicOp::CompareSwap,
        (ResourceAtomic::FAdd, Type::Vector(Scalar::Float(FloatType::Half), 2)) => AtomicOp::PackedAddF16,
        (ResourceAtomic::FAdd, Type::Vector(Scalar::Float(FloatType::BFloat), 2)) => AtomicOp::PackedAddBf16,
        (_, Type::Vector(..)) => return None,
        (ResourceAtomic::Add, _) => AtomicOp::Add,
        (ResourceAtomic::Sub, _) => AtomicOp::Sub,
        (ResourceAtomic::SMin, _) => AtomicOp::SMin,
        (ResourceAtomic::UMin, _) => AtomicOp::UMin,
        (ResourceAtomic::SMax, _) => AtomicOp::SMax,
        (ResourceAtomic::UMax, _) => AtomicOp::UMax,
        (ResourceAtomic::And, _) => AtomicOp::And,
        (ResourceAtomic::Or, _) => AtomicOp::Or,
        (ResourceAtomic::Xor, _) => AtomicOp::Xor,
        (ResourceAtomic::Inc, _) => AtomicOp::Inc,
        (ResourceAtomic::Dec, _) => AtomicOp::Dec,
        (ResourceAtomic::CondSub, _) => AtomicOp::CondSub,
        (ResourceAtomic::SubClamp, _) => AtomicOp::SubClamp,
        (ResourceAtomic::FAdd, _) => AtomicOp::FAdd,
        (ResourceAtomic::FMin, _) => AtomicOp::FMin,
        (ResourceAtomic::FMax, _) => AtomicOp::FMax,
    })
}
