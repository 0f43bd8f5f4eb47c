//! What the module phase needs to know about one body.

use cranelift_entity::{EntityRef, EntitySet};
use gcnc_ir::{AddrSpace, Body, CallingConv, CastOp, Constant, GlobalId, Module, Op, Value};
use gcnc_target::Target;

use super::shared_memory::{is_dynamic, is_shared};
use super::{Inputs, known_callee, resolve_alias};

/// The calls, symbols and implicit inputs of one function, its callees aside. Later passes may only remove from them.
#[derive(Clone, Debug)]
pub struct Summary {
    pub(super) function: GlobalId,
    pub(super) inputs: Inputs,
    /// Functions of this module that it calls by name.
    pub(super) callees: Vec<GlobalId>,
    pub(super) calls_indirectly: bool,
    /// It calls a symbol that another module may define.
    pub(super) calls_outside: bool,
    /// Functions whose address it uses other than to call them.
    pub(super) addresses_taken: Vec<GlobalId>,
    /// The LDS and GDS variables that it names.
    pub(super) shared_variables: Vec<GlobalId>,
    /// The arguments that a pixel shader reads.
    pub(super) used_arguments: EntitySet<Value>,
}

impl Summary {
    pub fn of(module: &Module, body: &Body, target: &Target) -> Self {
        let mut summary = Self {
            function: body.function,
            inputs: Inputs::empty(),
            callees: Vec::new(),
            calls_indirectly: false,
            calls_outside: false,
            addresses_taken: Vec::new(),
            shared_variables: Vec::new(),
            used_arguments: EntitySet::new(),
        };
        let is_pixel_shader = module.function(body.function).is_some_and(|f| f.calling_conv == CallingConv::Pixel);
        let mut seen = EntitySet::with_capacity(body.value_count());
        let mut constants = Vec::new();
        for inst in body.all_insts() {
            let mut operands = body.operands(inst);
            match body.op(inst) {
                // The hidden arguments lie behind the others, and old libraries reach them from there.
                Op::Intrinsic(gcnc_ir::Intrinsic::KernargSegmentPtr) => {
                    summary.inputs |= Inputs::KERNARG_PTR | Inputs::HIDDEN_ARGUMENTS;
                }
                Op::Intrinsic(intrinsic) => summary.inputs |= Inputs::read_by(intrinsic, target),
                Op::Cast(CastOp::AddrSpaceCast) if body.ty(operands[0]).addr_space() == Some(AddrSpace::PRIVATE) => {
                    summary.inputs |= Inputs::FLAT_SCRATCH;
                }
                Op::Call(_) => match body.direct_callee(inst) {
                    Some(symbol) => {
                        summary.note_call(module, symbol);
                        operands = &operands[1..];
                    }
                    None => summary.calls_indirectly = true,
                },
                _ => {}
            }
            for &operand in operands {
                if body.is_constant(operand) {
                    constants.extend(seen.insert(operand).then_some(operand));
                } else if is_pixel_shader && operand.index() < body.arguments().len() {
                    summary.used_arguments.insert(operand);
                }
            }
        }
        while let Some(constant) = constants.pop() {
            if let Op::Constant(Constant::Global(symbol)) = body.op(constant) {
                summary.note_address(module, resolve_alias(module, symbol).0);
            }
            constants.extend(body.operands(constant).iter().filter(|&&operand| seen.insert(operand)));
        }
        for list in [&mut summary.callees, &mut summary.shared_variables] {
            list.sort_unstable();
            list.dedup();
        }
        summary
    }

    fn note_call(&mut self, module: &Module, symbol: GlobalId) {
        let (target, _) = resolve_alias(module, symbol);
        // A weak definition is the likely callee, though not the certain one.
        if module.function(target).is_some_and(|function| function.is_defined) {
            self.callees.push(target);
        }
        self.calls_outside |= known_callee(module, symbol).is_none();
    }

    fn note_address(&mut self, module: &Module, id: GlobalId) {
        if module.function(id).is_some() {
            self.addresses_taken.push(id);
        } else if is_shared(module, id) {
            self.shared_variables.push(id);
            if is_dynamic(module, id) {
                self.inputs |= Inputs::DYNAMIC_LDS;
            }
        }
    }

    pub(super) fn calls_unknown_code(&self) -> bool {
        self.calls_indirectly || self.calls_outside
    }

    pub(super) fn makes_calls(&self) -> bool {
        self.calls_unknown_code() || !self.callees.is_empty()
    }
}
