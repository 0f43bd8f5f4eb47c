//! Accesses through buffer resources, which check their range: a load beyond it gives zero, and a store does nothing.

use gcnc_ir::{Access, AtomicOp, BufferIntrinsic, BufferOp, Intrinsic, ResourceAtomic};

use super::step::Step;
use crate::bytes::Bytes;
use crate::cell::{Cell, mask};
use crate::error::{ErrorKind, Result};
use crate::pointers::UNUSUAL_ADDRESSING;

/// Where an access starts, and how many bytes from there are in range.
pub struct Window {
    pub address: u64,
    pub room: u64,
}

impl Step<'_, '_> {
    pub fn buffer(&mut self, buffer: BufferIntrinsic) -> Result<()> {
        let (types, operands) = (self.code.types, buffer.operands());
        let ty = if buffer.op == BufferOp::Store { self.operand_type(0) } else { self.ty() };
        if !matches!(buffer.op, BufferOp::Load | BufferOp::Store | BufferOp::Atomic(_)) || ty.is_aggregate() {
            return ErrorKind::Unsupported.fail(Intrinsic::Buffer(buffer).to_string());
        }
        let size = types.store_size(ty);
        for lane in self.lanes {
            let index = operands.index.map(|index| self.decided(index, lane, "an address")).transpose()?;
            let offset = self.decided(operands.vector_offset, lane, "an address")? as u64;
            let scalar_offset = self.decided(operands.scalar_offset, lane, "an address")? as u64;
            let window = self.window(operands.resource, lane, index, [offset, scalar_offset], size)?;
            match buffer.op {
                BufferOp::Load => self.load_window(lane, &window)?,
                BufferOp::Store if window.room > 0 => {
                    let contents = Bytes::of(types, ty, self.operand(0, lane)).slice(0, window.room as usize);
                    self.write_bytes(lane, window.address, &contents, Access::default())?;
                }
                BufferOp::Atomic(atomic) if window.room == size => {
                    let data = self.operand(0, lane).to_vec();
                    let old = match atomic_op(atomic) {
                        Some(op) => self.update(lane, window.address, ty, op, &data)?,
                        None => self.swap_if_equal(lane, window.address, ty, self.cell(1, lane), data[0])?[..1].into(),
                    };
                    self.set(lane, &old);
                }
                BufferOp::Atomic(_) => self.load_window(lane, &Window { room: 0, ..window })?,
                _ => {}
            }
        }
        Ok(())
    }

    pub fn scalar_buffer_load(&mut self) -> Result<()> {
        for lane in self.lanes {
            let offset = self.decided(1, lane, "an address")? as u64;
            let window = self.window(0, lane, None, [offset, 0], self.code.types.store_size(self.ty()))?;
            self.load_window(lane, &window)?;
        }
        Ok(())
    }

    /// What lies in range of the resource in the first operand. `offsets` is the first of its vector and scalar offset.
    pub(super) fn read_buffer(
        &mut self,
        lane: usize,
        index: Option<usize>,
        offsets: usize,
        skip: u64,
        size: u64,
    ) -> Result<Bytes> {
        let index = index.map(|index| self.decided(index, lane, "an address")).transpose()?;
        let offset = self.decided(offsets, lane, "an address")? as u64;
        let scalar_offset = self.decided(offsets + 1, lane, "an address")? as u64;
        let window = self.window(0, lane, index, [offset.wrapping_add(skip), scalar_offset], size)?;
        self.read_window(lane, &window, size)
    }

    fn window(
        &mut self,
        resource: usize,
        lane: usize,
        index: Option<u128>,
        offsets: [u64; 2],
        size: u64,
    ) -> Result<Window> {
        let mut descriptor = 0;
        for (word, cell) in self.operand(resource, lane).to_vec().into_iter().enumerate() {
            descriptor |= self.decide(cell, "a buffer resource")? << (32 * word);
        }
        let window = self.window_in(descriptor, index, offsets, size)?;
        if !window.address.is_multiple_of(size.next_power_of_two().min(4)) {
            return ErrorKind::Unsupported.fail("a misaligned access through a buffer resource");
        }
        Ok(window)
    }

    pub fn window_in(
        &mut self,
        descriptor: u128,
        index: Option<u128>,
        [offset, scalar_offset]: [u64; 2],
        size: u64,
    ) -> Result<Window> {
        let [base, stride, records] =
            [(0, 48), (48, 14), (64, 32)].map(|(at, width)| (descriptor >> at & mask(width)) as u64);
        if descriptor & UNUSUAL_ADDRESSING != 0 || (index.is_none() && stride != 0) {
            return ErrorKind::Unsupported.fail("a swizzled buffer, or a raw access to one with a stride");
        }
        let address = base + index.unwrap_or(0) as u64 * stride + offset + scalar_offset;
        // Each word is checked for itself. Whether the scalar offset and an element's size count depends on the
        // generation and on the descriptor's last word.
        let room_after = |start: u64| match records.saturating_sub(start) {
            room if room >= size => size,
            room => room / size.min(4) * size.min(4),
        };
        let room = match index {
            Some(index) => {
                self.machine.run.has_guessed |= offset + size > stride || index as u64 >= records;
                if (index as u64) < records { size } else { 0 }
            }
            None => {
                self.machine.run.has_guessed |= room_after(offset) != room_after(offset + scalar_offset);
                room_after(offset)
            }
        };
        Ok(Window { address, room })
    }

    /// What is out of range reads as zero.
    pub fn read_window(&mut self, lane: usize, window: &Window, size: u64) -> Result<Bytes> {
        let mut contents =
            if window.room > 0 { self.read_bytes(lane, window.address, window.room)? } else { Bytes::default() };
        contents.data.resize(size as usize, 0);
        Ok(contents)
    }

    fn load_window(&mut self, lane: usize, window: &Window) -> Result<()> {
        let contents = self.read_window(lane, window, self.code.types.store_size(self.ty()))?;
        let mut cells: Vec<Cell> = Vec::new();
        contents.load(self.code.types, self.ty(), 0, &mut cells);
        self.set(lane, &cells);
        Ok(())
    }
}

/// `None` for compare-and-swap.
fn atomic_op(atomic: ResourceAtomic) -> Option<AtomicOp> {
    Some(match atomic {
        ResourceAtomic::CmpSwap => return None,
        ResourceAtomic::Swap => AtomicOp::Xchg,
        ResourceAtomic::Add => AtomicOp::Add,
        ResourceAtomic::Sub => AtomicOp::Sub,
        ResourceAtomic::SMin => AtomicOp::Min,
        ResourceAtomic::UMin => AtomicOp::UMin,
        ResourceAtomic::SMax => AtomicOp::Max,
        ResourceAtomic::UMax => AtomicOp::UMax,
        ResourceAtomic::And => AtomicOp::And,
        ResourceAtomic::Or => AtomicOp::Or,
        ResourceAtomic::Xor => AtomicOp::Xor,
        ResourceAtomic::Inc => AtomicOp::UIncWrap,
        ResourceAtomic::Dec => AtomicOp::UDecWrap,
        ResourceAtomic::CondSub => AtomicOp::USubCond,
        ResourceAtomic::SubClamp => AtomicOp::USubSat,
        ResourceAtomic::FAdd => AtomicOp::FAdd,
        ResourceAtomic::FMin => AtomicOp::FMin,
        ResourceAtomic::FMax => AtomicOp::FMax,
    })
}
