//! The stack beyond the fixed frame: arguments in memory, and the wave's stack pointer.
//!
//! Where buffer instructions reach scratch, the stack registers count the bytes of the whole wave. Addresses always
//! count those of one lane.

use gcnc_ir::{AddrSpace, Align, Op, Result};
use gcnc_mir::{Frame, Pseudo, RegOperand};
use gcnc_target::{Features, Reg, RegRange};

use crate::graph::{Effect, Input, Machine, Node, Ty};
use crate::translate::{Pointer, Translator};

/// The place `offset` bytes into the stack arguments at `base`.
pub(super) fn slot(base: Node, offset: u32) -> Pointer {
    Pointer::new(AddrSpace::PRIVATE, base, Align::STACK).at(offset)
}

impl Translator<'_> {
    /// Makes the `bytes` of this function's stack arguments the start of its frame, and gives their address.
    pub(super) fn incoming_stack(&mut self, bytes: u32) -> Result<Node> {
        if bytes == 0 {
            return Ok(self.g.undef(Ty::W32));
        }
        let offset = self.reserve_frame(bytes.into(), Align::DWORD)?;
        let over_aligned = self.body.all_insts().filter_map(|inst| match self.body.op(inst) {
            Op::Alloca(_, align) if align > Align::STACK => Some(align),
            _ => None,
        });
        let Some(align) = over_aligned.max() else { return Ok(self.frame_address(offset)) };
        // The frame is realigned, so it starts some way past the arguments.
        self.function.frame.align = align;
        Ok(self.stack_address(Frame::BASE_POINTER))
    }

    /// Where the `bytes` of a call's stack arguments go.
    pub(super) fn outgoing_stack(&mut self, bytes: u32) -> Node {
        if bytes == 0 { self.g.undef(Ty::W32) } else { self.stack_address(Frame::STACK_POINTER) }
    }

    pub(crate) fn save_stack(&mut self) -> Node {
        self.function.frame.is_dynamic = true;
        self.stack_address(Frame::STACK_POINTER)
    }

    pub(crate) fn restore_stack(&mut self, address: Node) {
        self.function.frame.is_dynamic = true;
        let address = self.g.first_lane(address);
        let scaled = self.g.shl(address, self.stack_scale_log2());
        self.write_register(Frame::STACK_POINTER.into(), scaled);
    }

    /// Sets a scalar register that is outside the allocator's care.
    pub(crate) fn write_register(&mut self, range: RegRange, value: Node) {
        let copy = Machine::new(Pseudo::Copy).input(RegOperand::from(range).def()).input(Input::Scalar(value));
        self.g.emit(copy.effect(Effect::Any));
    }

    fn stack_address(&mut self, register: Reg) -> Node {
        let scaled = self.read_register(register.into());
        self.g.assume_zeros(scaled, 1 << 31);
        self.g.lshr(scaled, self.stack_scale_log2())
    }

    fn stack_scale_log2(&self) -> u32 {
        if self.target.has(Features::ARCHITECTED_SCRATCH) { 0 } else { self.target.wave.lanes().ilog2() }
    }
}
