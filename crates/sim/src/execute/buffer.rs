//! Accesses through a buffer descriptor, and scalar loads.

use gcnc_target::{Features, Flags, MachineInst, Operand, Role};

use super::Executor;
use super::formats::Channels;
use super::transfer::{Data, Kind, Transfer};
use crate::fault::{Cause, Checked};
use crate::memory::MemoryAddress;
use crate::operations::signed;
use crate::registers::lanes_of;
use crate::timing::Direction;

struct Descriptor {
    base: u64,
    stride: u64,
    records: u64,
    /// For a swizzled buffer: the bytes of a piece, and how many records are interleaved.
    swizzle: Option<(u64, u64)>,
    adds_lane: bool,
    bounds: Bounds,
}

/// What an access is checked against.
#[derive(Clone, Copy, PartialEq)]
enum Bounds {
    IndexAndStride,
    Index,
    NotEmpty,
    Bytes,
}

impl Executor<'_, '_> {
    pub(super) fn buffer(&mut self, inst: &MachineInst, transfer: Transfer) -> Checked {
        let descriptor = self.descriptor(inst.operand(Role::Resource), inst.modifiers.has(Flags::IDXEN));
        let data = Data::of(inst);
        let alignment = if self.target.unaligned_access { 1 } else { transfer.dword_alignment() };
        // Each dword of a load or store is checked by itself.
        let is_atomic = matches!(transfer.kind, Kind::Atomic(_));
        let piece = transfer.resized(if is_atomic { transfer.bytes } else { transfer.dword_alignment() });

        for lane in lanes_of(self.registers.exec()) {
            let (start, room) = self.locate(inst, &descriptor, lane)?;
            let access = if transfer.bytes <= room {
                start.require_alignment(alignment).and_then(|()| self.transfer(transfer, &data, lane, Some(start)))
            } else {
                (0..transfer.bytes / piece.bytes).try_for_each(|dword| {
                    let place = (4 * dword + piece.bytes <= room).then(|| start.advanced(4 * dword as u64));
                    self.transfer(piece, &Data { source_start: dword, result_start: dword, ..data }, lane, place)
                })
            };
            access.map_err(|cause| cause.in_lane(lane))?;
            if inst.modifiers.has(Flags::TFE) {
                self.registers.set_word(data.result, transfer.bytes.div_ceil(4), lane, 0);
            }
        }
        Ok(())
    }

    pub(super) fn formatted_buffer(&mut self, inst: &MachineInst) -> Checked {
        let resource = inst.operand(Role::Resource);
        let descriptor = self.descriptor(resource, inst.modifiers.has(Flags::IDXEN));
        let channels = Channels::of(inst, self.registers.word(resource, 3, 0), self.target)?;
        for lane in lanes_of(self.registers.exec()) {
            let (start, room) = self.locate(inst, &descriptor, lane)?;
            let place = (channels.bytes() <= room).then_some(start);
            if let Some(place) = place {
                self.memory.footprint.add(lane, place, channels.bytes(), Direction::Load);
            }
            self.convert(inst, &channels, lane, place).map_err(|cause| cause.in_lane(lane))?;
        }
        Ok(())
    }

    /// Where a lane's access starts, and how many bytes from there pass the bounds check.
    fn locate(&self, inst: &MachineInst, descriptor: &Descriptor, lane: usize) -> Checked<(MemoryAddress, usize)> {
        let (modifiers, address) = (inst.modifiers, inst.operand(Role::Address));
        let word = |flag, index| if modifiers.has(flag) { self.registers.word(address, index, lane) } else { 0 };
        let index = u64::from(word(Flags::IDXEN, 0)) + if descriptor.adds_lane { lane as u64 } else { 0 };
        let vector_offset = word(Flags::OFFEN, modifiers.has(Flags::IDXEN).into());
        let offset = vector_offset.wrapping_add_signed(modifiers.offset);
        if descriptor.adds_lane && !self.target.has(Features::SWIZZLES_BY_DWORD) && offset < vector_offset {
            return Err(Cause::Hazard("the bounds check of scratch fails on a negative base").in_lane(lane));
        }
        let pointer = u64::from(word(Flags::ADDR64, 0)) | (u64::from(word(Flags::ADDR64, 1)) << 32);
        let scalar_offset = self.registers.word(inst.operand(Role::ScalarOffset), 0, lane);
        let start = descriptor.place(pointer.wrapping_add(scalar_offset.into()), index, offset.into());
        let limit = if modifiers.has(Flags::ADDR64) { u64::MAX } else { descriptor.limit(index) };
        Ok((start, limit.saturating_sub(offset.into()) as usize))
    }

    pub(super) fn scalar_load(&mut self, inst: &MachineInst, transfer: Transfer) -> Checked {
        let base = inst.operand(Role::Base);
        let offset =
            self.registers.uniform(inst.operand(Role::ScalarOffset)).wrapping_add_signed(inst.modifiers.offset.into());
        let (start, size) = if base.reg().is_some_and(|range| range.dwords == 4) {
            let descriptor = self.descriptor(base, false);
            (descriptor.base, (descriptor.records * descriptor.stride.max(1)).saturating_sub(offset))
        } else {
            (self.registers.uniform(base), u64::MAX)
        };
        let address = start.wrapping_add(offset);
        let piece = transfer.dword_alignment();
        let len = size.min(transfer.bytes as u64) as usize / piece * piece;
        let mut bytes = [0; 64];
        if len > 0 {
            MemoryAddress::Global(address).require_alignment(piece)?;
            self.memory.load_scalar(address, &mut bytes[..len])?;
        }
        for (reg, &chunk) in inst.defs[0].reg().into_iter().flat_map(|range| range.regs()).zip(bytes.as_chunks().0) {
            let word = u32::from_le_bytes(chunk);
            self.registers.set_scalar(reg, if transfer.signed { signed(word, 8 * piece as u32) as u32 } else { word });
        }
        Ok(())
    }

    fn descriptor(&self, resource: Operand, indexed: bool) -> Descriptor {
        let [low, high] = [0, 2].map(|index| self.registers.double_word(resource, index, 0));
        let (stride, flags) = ((low >> 48) & 0x3fff, high >> 32);
        // RDNA gained a field that chooses the bounds check, and gfx9 lost that of the element's size.
        let is_gcn = !self.target.has(Features::UNIFIED_BUFFER_FORMAT);
        let has_element_size = !self.target.has(Features::SWIZZLES_BY_DWORD);
        let element = match low >> 62 {
            code if self.target.has(Features::ARCHITECTED_SCRATCH) && !is_gcn => (code != 0).then_some(2 << code),
            0 | 1 => None,
            _ => Some(if has_element_size { 2 << ((flags >> 19) & 3) } else { 4 }),
        };
        let bounds = match (flags >> 28) & 3 {
            _ if is_gcn && stride == 0 => Bounds::Bytes,
            _ if is_gcn && indexed => Bounds::IndexAndStride,
            _ if self.target.has(Features::BUFFER_ADDR64) => Bounds::Index,
            _ if is_gcn => Bounds::Bytes,
            select => [Bounds::IndexAndStride, Bounds::Index, Bounds::NotEmpty, Bounds::Bytes][select as usize],
        };
        Descriptor {
            base: low & ((1 << 48) - 1),
            stride,
            records: high & 0xffff_ffff,
            swizzle: element.map(|element| (element, 8 << ((flags >> 21) & 3))),
            adds_lane: (flags >> 23) & 1 != 0,
            bounds,
        }
    }
}

impl Descriptor {
    /// `outside` is the part of the address that is neither swizzled nor checked.
    fn place(&self, outside: u64, index: u64, offset: u64) -> MemoryAddress {
        let base = self.base.wrapping_add(outside);
        match self.swizzle {
            None => MemoryAddress::Global(base.wrapping_add(index * self.stride + offset)),
            Some((element, records)) => {
                let base = base.wrapping_add(index / records * records * self.stride + index % records * element);
                MemoryAddress::Swizzled { base, offset, element, row: element * records }
            }
        }
    }

    /// The offset at which record `index` ends, as far as the bounds check goes.
    fn limit(&self, index: u64) -> u64 {
        match self.bounds {
            Bounds::IndexAndStride | Bounds::Index if index >= self.records => 0,
            Bounds::NotEmpty if self.records == 0 => 0,
            Bounds::IndexAndStride => self.stride,
            // A stray access to scratch should fault, not vanish.
            Bounds::Bytes if !self.adds_lane => self.records,
            _ => u64::MAX,
        }
    }
}
