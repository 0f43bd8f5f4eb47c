//! Variables in the stack frame.

use gcnc_ir::{AddrSpace, Align, Error, Result, Type, Value};

use super::Translator;
use crate::graph::{Node, Ty};

/// No processor gives a lane this much scratch memory. The exact limit is checked once spills are known.
const MAX_FRAME_BYTES: u64 = 1 << 23;

impl Translator<'_> {
    pub(super) fn alloca(&mut self, inst: Value, ty: Type, align: Align) -> Result<()> {
        let body = self.body;
        let count = body.as_int(body.operand(inst, 0)).expect("legalisation leaves only allocas of a constant size");
        let offset = self.reserve_frame(self.module.types.size(ty).saturating_mul(count), align)?;
        let private = self.frame_address(offset);
        let space = body.ty(inst).addr_space().unwrap_or(AddrSpace::PRIVATE);
        let address = self.cast_pointer(private, AddrSpace::PRIVATE, space, true)?;
        self.define_node(inst, address);
        Ok(())
    }

    /// Makes room in the frame, and returns its offset.
    pub fn reserve_frame(&mut self, bytes: u64, align: Align) -> Result<u32> {
        let (frame, align) = (&mut self.function.frame, align.max(Align::DWORD));
        let offset = align.round_up(frame.size.into());
        let end = Align::DWORD.round_up(offset.saturating_add(bytes));
        if end.max(align.bytes()) > MAX_FRAME_BYTES {
            let message =
                format!("the stack frame needs {end} bytes of scratch memory per lane, more than the target has");
            return Err(Error::new(self.body.loc(self.inst), message));
        }
        frame.size = end as u32;
        frame.align = frame.align.max(align);
        Ok(offset as u32)
    }

    /// The private address that lies `offset` bytes into the frame.
    pub fn frame_address(&mut self, offset: u32) -> Node {
        let base = if self.function.convention.is_entry() { self.g.constant(Ty::W32, 0) } else { self.g.frame_base() };
        self.g.add_const(base, offset.into())
    }
}
