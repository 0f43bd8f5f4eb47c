//! The `llvm.amdgcn` intrinsics, one family a file, and inline assembly.
//!
//! The target-independent families are in `translate`, beside the instructions of their kind. An intrinsic that needs
//! an instruction which the processor lacks is refused by name.

mod arithmetic;
mod buffer;
mod cross_lane;
mod data_share;
mod dispatch;
mod graphics;
mod image;
mod inline_asm;
mod lds_transfers;
mod mfma;
mod products;
mod scalar_buffer;
mod small_floats;
mod wave_state;

use gcnc_ir::families::{Marker, Resource};
use gcnc_ir::{Error, Family, Intrinsic, Op, Result, Value};
use gcnc_mir::Pseudo;
use gcnc_target::Opcode;

use crate::graph::{Effect, Input, Machine, Node, Nodes, Output};
use crate::translate::Translator;

impl Translator<'_> {
    pub(crate) fn intrinsic(&mut self, inst: Value, intrinsic: Intrinsic) -> Result<()> {
        match intrinsic.family() {
            Family::Integer(member) => self.int_intrinsic(inst, member),
            Family::Overflow(member) => self.checked_arithmetic(inst, member),
            Family::Float(member) => self.float_intrinsic(inst, member),
            Family::FloatParts(member) => self.float_inspection(inst, member),
            Family::Reduction(member) => self.reduction(inst, member),
            Family::ControlFlow(member) => self.control_intrinsic(inst, member)?,
            Family::Stack(member) => self.stack_intrinsic(member)?,
            Family::Dispatch(member) => self.dispatch_intrinsic(member, intrinsic)?,
            Family::Arithmetic(member) => self.arithmetic_intrinsic(member)?,
            Family::Product(member) => self.product_intrinsic(member)?,
            Family::CrossLane(member) => self.cross_lane_intrinsic(member)?,
            Family::Graphics(member) => self.graphics_intrinsic(member)?,
            Family::WaveControl(member) => self.wave_control_intrinsic(member)?,
            Family::WaveState(member) => self.wave_state_intrinsic(member)?,
            Family::DataShare(member) => self.data_share_intrinsic(member)?,
            Family::Resource(Resource::MakeBufferRsrc) => self.make_resource()?,
            Family::Resource(Resource::SBufferLoad) => self.scalar_buffer_load()?,
            Family::Buffer(buffer) => self.buffer(buffer)?,
            Family::Image(image) => self.image(image)?,
            Family::Mfma(product) => self.mfma(product)?,
            Family::Conversion(conversion) => self.convert_small_floats(conversion)?,
            Family::TransposingLoad(member) => self.transposing_load(member)?,
            Family::LoadToLds(member) => self.load_to_lds(member)?,
            Family::TransposingRead(member) => self.transposing_read(member)?,
            Family::ReadRegister(register) => self.read_named(register)?,
            Family::WriteRegister(register) => self.write_named(register)?,
            Family::Marker(Marker::Pin) => self.pin(),
            Family::Marker(Marker::LifetimeStart | Marker::LifetimeEnd) => {}
            Family::Composite(_) => unreachable!("`desugar` has expanded `{intrinsic}`"),
            Family::BlockMemory(_) | Family::WaveReduce(_) => unreachable!("`legalize` has expanded `{intrinsic}`"),
        }
        Ok(())
    }

    /// Refuses a use of the current intrinsic on any processor. `how` says which, and starts with a space.
    pub(crate) fn refuse(&self, how: impl std::fmt::Display) -> Error {
        self.unsupported(format_args!("`{}`{how}", self.callee()))
    }

    /// Refuses the current intrinsic because of the processor. `how` is empty, or as for [`Translator::refuse`].
    pub(crate) fn refuse_on_processor(&self, how: impl std::fmt::Display) -> Error {
        self.lacking(format_args!("`{}`{how}", self.callee()))
    }

    fn callee(&self) -> Intrinsic {
        match self.body.op(self.inst) {
            Op::Intrinsic(intrinsic) => intrinsic,
            _ => unreachable!("an intrinsic is being translated"),
        }
    }

    /// Each part passes through a copy that stays in its place.
    fn pin(&mut self) {
        let parts = self.parts(self.body.operand(self.inst, 0));
        let copy = |part| match self.g.ty(part) {
            crate::graph::Ty::Words(dwords) => {
                self.run(Machine::new(Pseudo::Copy).output(Output::vector(dwords)).input(Input::Vector(part)))
            }
            _ => part,
        };
        let pinned: Nodes = parts.into_iter().map(copy).collect();
        self.define(self.inst, &pinned);
    }

    fn require(&self, opcode: Opcode) -> Result<Opcode> {
        self.first_supported(&[opcode])
    }

    fn first_supported(&self, opcodes: &[Opcode]) -> Result<Opcode> {
        opcodes.iter().copied().find(|&opcode| self.target.supports(opcode)).ok_or_else(|| self.refuse_on_processor(""))
    }

    /// The start of an instruction that the processor has.
    fn machine(&self, opcode: Opcode) -> Result<Machine> {
        self.require(opcode).map(Machine::new)
    }

    /// Emits an instruction for its effect.
    fn run(&mut self, machine: Machine) -> Node {
        self.g.emit(machine.effect(Effect::Any))
    }

    /// The current instruction's operand, if it has one part.
    fn argument(&mut self, index: usize) -> Node {
        self.node(self.body.operand(self.inst, index))
    }

    /// The current instruction's operand as a row of dwords.
    fn argument_bits(&mut self, index: usize) -> Result<Node> {
        let operand = self.body.operand(self.inst, index);
        self.check_plain_data(self.body.ty(operand))?;
        Ok(self.bits(operand))
    }

    fn check_plain_data(&self, ty: gcnc_ir::Type) -> Result<()> {
        if ty.is_aggregate() { Err(self.refuse(" on an array or struct")) } else { self.check_joinable(ty) }
    }

    /// The current instruction's operand that the verifier knows to be constant.
    fn immediate(&self, index: usize) -> u32 {
        self.body.as_int(self.body.operand(self.inst, index)).unwrap_or(0) as u32
    }

    fn flag(&self, index: usize) -> bool {
        self.immediate(index) != 0
    }

    fn yield_node(&mut self, node: Node) {
        self.define_node(self.inst, node);
    }

    /// Defines the current instruction by a row of dwords.
    fn yield_bits(&mut self, bits: Node) {
        let parts = self.parts_from_bits(self.body.ty(self.inst), bits);
        self.define(self.inst, &parts);
    }

    /// `value` with dwords cut off, or with undefined ones added.
    fn fit(&mut self, value: Node, dwords: u8) -> Node {
        match dwords.checked_sub(self.g.dwords(value)) {
            None | Some(0) => self.g.part(value, 0, dwords),
            Some(missing) => {
                let padding = self.g.undef(crate::graph::Ty::Words(missing));
                self.g.pair(value, padding)
            }
        }
    }
}
