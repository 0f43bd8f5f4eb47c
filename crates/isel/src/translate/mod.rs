//! Translates structured IR to the value graph, block by block in layout order.

mod cast;
mod control;
mod float;
mod frame;
mod indexing;
mod integer;
mod limits;
mod memory;
mod mode;
mod ordering;
mod parts;
mod phis;
mod pointer;
mod values;
mod vector;

use cranelift_entity::{EntityRef, EntitySet};
use gcnc_frontend::Uniformity;
use gcnc_ir::{BinaryOp, Body, CastOp, Error, Module, Op, Result, Type, Value};
use gcnc_mir::Function;
use gcnc_target::Target;
use rustc_hash::FxHashMap;

pub(crate) use memory::Pointer;

use crate::abi;
use crate::graph::{Graph, Sign};
use control::Blocks;
use parts::PartLists;
use phis::Phis;

/// The state of one function's translation.
pub(crate) struct Translator<'a> {
    pub g: Graph,
    pub module: &'a Module,
    pub body: &'a Body,
    pub target: Target,
    /// Has no code until the graph is emitted.
    pub function: Function,
    pub abi: abi::State<'a>,
    /// The instruction being translated.
    pub inst: Value,
    pub uniformity: &'a Uniformity,
    values: PartLists,
    /// For each aggregate type that has been met, where its members start among its parts.
    member_starts: FxHashMap<Type, Vec<usize>>,
    most_steps: usize,
    blocks: Blocks,
    phis: Phis,
    /// Values that something sign-extends, which a load does for free.
    sign_extended: EntitySet<Value>,
    /// Why a constant could not be translated. It is reported once the instruction is done.
    bad_constant: Option<Error>,
}

impl<'a> Translator<'a> {
    pub fn new(
        module: &'a Module,
        body: &'a Body,
        uniformity: &'a Uniformity,
        function: Function,
        abi: abi::State<'a>,
    ) -> Self {
        let mut g = Graph::new(function.target, mode::assumed_mode(body, function.float_mode), body.value_count());
        let mut sign_extended = EntitySet::new();
        for inst in body.all_insts().filter(|&inst| matches!(body.op(inst), Op::Cast(CastOp::SExt | CastOp::SiToFp))) {
            sign_extended.insert(body.operand(inst, 0));
        }
        Self {
            module,
            body,
            target: function.target,
            function,
            abi,
            inst: body.first_non_phi(body.entry()),
            uniformity,
            values: PartLists::new(body.value_count()),
            member_starts: FxHashMap::default(),
            most_steps: limits::most_steps(body),
            blocks: Blocks::new(body, &mut g),
            phis: Phis::new(body),
            sign_extended,
            bad_constant: None,
            g,
        }
    }

    /// Returns the graph, and the function that is to receive its code.
    pub fn translate(mut self) -> Result<(Graph, Function)> {
        let body = self.body;
        for block in body.blocks() {
            self.start_block(block);
            if block == body.entry() {
                self.enter()?;
            }
            for inst in body.insts(block) {
                self.inst = inst;
                self.g.loc = body.loc(inst);
                self.check_types(inst)?;
                self.instruction(inst)?;
                self.bad_constant.take().map_or(Ok(()), Err)?;
                self.check_steps()?;
            }
        }
        Ok((self.g, self.function))
    }

    /// Refuses the current instruction. `what` is a noun phrase.
    #[cold]
    pub fn unsupported(&self, what: impl std::fmt::Display) -> Error {
        Error::new(self.body.loc(self.inst), format!("{what} is not supported"))
    }

    /// As [`Translator::unsupported`], where the cause is the processor and not the compiler.
    #[cold]
    pub fn lacking(&self, what: impl std::fmt::Display) -> Error {
        let message = format!("{what} is not supported on {}", self.target.processor.name);
        Error { is_lacking_instruction: true, ..Error::new(self.body.loc(self.inst), message) }
    }

    /// Translates an instruction or a constant expression.
    fn instruction(&mut self, inst: Value) -> Result<()> {
        let earlier_nodes = self.g.node_count();
        match self.body.op(inst) {
            Op::Argument(_) | Op::Constant(_) => unreachable!("arguments and constants are in no block"),
            Op::Binary(BinaryOp::FRem) => return Err(self.unsupported("`frem` in a constant")),
            Op::Binary(op) if op.is_float() => self.float_binary(inst, op),
            Op::Binary(op) => self.int_binary(inst, op)?,
            Op::FNeg => self.sign_operation(inst, |g, sign, args| g.flip_sign(sign, args[0])),
            Op::ICmp(predicate) => self.int_compare(inst, predicate),
            Op::FCmp(predicate) => self.float_compare(inst, predicate),
            Op::Cast(op) => self.cast(inst, op)?,
            Op::Select => self.select_value(inst),
            Op::Freeze => self.freeze(inst),
            Op::Phi => self.phi(inst),
            Op::ExtractElement => self.extract_element(inst),
            Op::InsertElement => self.insert_element(inst),
            Op::ShuffleVector => self.shuffle(inst),
            Op::ExtractValue(index) => self.extract_member(inst, index),
            Op::InsertValue(index) => self.insert_member(inst, index),
            Op::Alloca(ty, align) => self.alloca(inst, ty, align)?,
            Op::GetElementPtr(_) | Op::PtrAdd => self.element_pointer(inst),
            Op::Load(access) => self.load_instruction(inst, access)?,
            Op::Store(access) => self.store_instruction(inst, access)?,
            Op::AtomicRmw(op, access) => self.atomic_update(inst, op, access)?,
            Op::CmpXchg(access, on_failure) => self.compare_exchange(inst, access, on_failure)?,
            Op::Fence(ordering, scope) => self.fence(inst, ordering, scope),
            Op::Call(_) => self.call(inst)?,
            Op::Intrinsic(intrinsic) => self.intrinsic(inst, intrinsic)?,
            Op::InlineAsm(_) => self.inline_asm(inst)?,
            Op::Jump | Op::Branch | Op::Switch | Op::Return | Op::Unreachable => self.terminator(inst)?,
        }
        self.apply_range(inst, earlier_nodes);
        Ok(())
    }

    /// Passes on what `!range` says about a value that comes from outside the graph, or is known of a loop's counter.
    fn apply_range(&mut self, inst: Value, earlier_nodes: usize) {
        let (op, ty) = (self.body.op(inst), self.body.ty(inst));
        if !matches!(op, Op::Load(_) | Op::Intrinsic(_) | Op::Call(_) | Op::Phi) || !matches!(ty, Type::Int(2..=64)) {
            return;
        }
        let Some(largest) = self.body.range(inst).and_then(|range| range.unsigned_max()) else { return };
        let (mut node, bits) = (self.node(inst), 64 - largest.leading_zeros());
        let has_garbage = !self.g.fits(Sign::Unsigned, node, ty.bits());
        if !self.g.is_unshared(node) || has_garbage || self.g.fits(Sign::Unsigned, node, bits) {
            return;
        }
        // An input of the function, or an operand that was passed through, is also a value that made no promise.
        if node.index() < earlier_nodes {
            node = self.g.opaque(node);
            self.define_node(inst, node);
        }
        self.g.promise_zeros(node, !crate::graph::low_bits(bits));
    }
}
