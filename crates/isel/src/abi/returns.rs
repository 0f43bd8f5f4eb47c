//! The ends of functions and of waves.

use gcnc_ir::{AddrSpace, Align, Op, Result, Type, Value};
use gcnc_mir::{Frame, InstFlags, Pseudo, RegOperand};
use gcnc_target::{Opcode, Reg};

use super::words::leaves;
use crate::graph::{Effect, Input, IntCond, Machine, Node, Nodes, Terminator};
use crate::translate::{Pointer, Translator};

impl Translator<'_> {
    pub(crate) fn leave(&mut self, inst: Value) -> Result<()> {
        if std::mem::take(&mut self.abi.left_by_tail_call) {
            return Ok(());
        }
        let value = self.body.operands(inst).first().copied();
        let parts = value.map(|value| self.parts(value)).unwrap_or_default();
        let machine = match (self.abi.function.convention.is_entry(), value) {
            (true, None) => Machine::new(Opcode::SEndpgm),
            (true, Some(_)) => {
                let mut machine = Machine::new(Pseudo::ReturnToEpilogue).inputs(self.shader_results(&parts)?);
                machine.flags.set(InstFlags::NEEDS_WQM, self.declaration().attrs.returns_whole_quads);
                machine
            }
            (false, _) => {
                Machine::new(Pseudo::Return).input(RegOperand::from(Frame::RETURN_ADDRESS)).inputs(self.results(&parts))
            }
        };
        self.g.emit(machine.effect(Effect::Any));
        Ok(())
    }

    fn results(&mut self, parts: &[Node]) -> Vec<Input> {
        let function = self.declaration();
        if let Some(address) = self.abi.result_address {
            self.store(function.result, parts, self.result_pointer(function.result, address));
            return Vec::new();
        }
        let words = self.sent_words(function.result, function.result_attrs, parts);
        let defined = words.into_iter().zip(0..).filter(|&(word, _)| !self.g.is_undef(word));
        defined.map(|(word, index)| Input::Fixed(word, Reg::vgpr(index))).collect()
    }

    /// Floats of up to 32 bits go to VGPRs, and everything else to SGPRs.
    fn shader_results(&mut self, parts: &[Node]) -> Result<Vec<Input>> {
        let function = self.declaration();
        let mut words = self.sent_words(function.result, function.result_attrs, parts).into_iter();
        let budget = self.abi.function.budget;
        let (mut sgprs, mut vgprs) = ((0..budget.sgprs).map(Reg::sgpr), (0..budget.vgprs).map(Reg::vgpr));
        let mut inputs = Vec::new();
        for leaf in leaves(&self.module.types, function.result) {
            let in_vgprs = leaf.is_float_like() && leaf.element_bits() <= 32;
            let own: Nodes = words.by_ref().take(self.register_count(leaf) as usize).collect();
            for word in own {
                let reg = if in_vgprs { vgprs.next() } else { sgprs.next() };
                let reg = reg.ok_or_else(|| self.unsupported("a shader result that does not fit in registers"))?;
                if !self.g.is_undef(word) {
                    inputs.push(Input::Fixed(if in_vgprs { word } else { self.g.first_lane(word) }, reg));
                }
            }
        }
        Ok(inputs)
    }

    pub(super) fn result_align(&self, ty: Type) -> Align {
        self.module.types.align(ty).clamp(Align::DWORD, Align::STACK)
    }

    /// The memory at `address` that holds a result which is too large for registers.
    pub(super) fn result_pointer(&self, ty: Type, address: Node) -> Pointer {
        Pointer::new(AddrSpace::PRIVATE, address, self.result_align(ty))
    }

    /// Ends a block that no defined run gets to the end of.
    pub(crate) fn leave_unreachable(&mut self) {
        self.g.emit(Machine::new(Opcode::SEndpgm).effect(Effect::Any));
    }

    /// Ends the whole wave, if any of its lanes is here.
    pub(crate) fn end_wave(&mut self, inst: Value) {
        if self.body.next_inst(inst).is_some_and(|next| self.body.op(next) == Op::Unreachable) {
            return;
        }
        let (before, end, rest) = (self.g.current, self.g.new_block(), self.g.new_block());
        let all = self.g.boolean(true);
        let active = self.g.ballot(all);
        let condition = self.g.compare_const(IntCond::Ne, active, 0);
        self.g.terminate(Terminator::Branch { condition, taken: end, otherwise: rest });
        let preheader = self.g.blocks[before].preheader;
        self.g.start_block(end, Some(before), preheader);
        self.leave_unreachable();
        self.g.start_block(rest, Some(before), preheader);
    }
}
