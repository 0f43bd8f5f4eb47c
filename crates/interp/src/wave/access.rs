//! Allocas, loads and stores, and the checks that every access of memory passes.

use gcnc_ir::{Access, AddrSpace, Align, Type};
use gcnc_launch::address::{PRIVATE_APERTURE, SHARED_APERTURE, Service, locate_buffer};

use super::buffer::Window;
use super::step::Step;
use crate::bytes::Bytes;
use crate::cell::{Cell, Doubt};
use crate::error::{ErrorKind, Result};
use crate::memory::Object;
use crate::pointers::{aperture, is_in};
use crate::races::Item;

impl Step<'_, '_> {
    pub fn alloca(&mut self, ty: Type) -> Result<()> {
        for lane in self.lanes {
            let count = self.decided(0, lane, "the size of an alloca")? as u64;
            let address = self.state.stacks[lane].allocate(self.code.types.size(ty).saturating_mul(count))?;
            self.set(lane, &[Cell::new(address.into(), self.ty().bits(), Doubt::Layout)]);
        }
        Ok(())
    }

    /// Makes the callee's own copy of a `byval` argument.
    pub fn copy_to_stack(&mut self, operand: usize, lane: usize, ty: Type) -> Result<Cell> {
        let size = self.code.types.size(ty);
        let source = self.address(operand, lane, Align::BYTE)?;
        let contents = self.read_bytes(lane, source, size)?;
        let copy = self.state.stacks[lane].allocate(size)?;
        self.object(lane, copy, size)?.0.bytes = contents;
        Ok(Cell::new(copy.into(), self.operand_type(operand).bits(), Doubt::Layout))
    }

    /// Puts a call's operands from `first` on in a row on the stack, each in whole dwords, and gives their address.
    pub fn pack_arguments(&mut self, first: usize, lane: usize) -> Result<u64> {
        let (body, types, mut row) = (self.code.body, self.code.types, Bytes::default());
        let gcnc_ir::Op::Call(call) = body.op(self.inst) else { unreachable!("only calls have arguments") };
        for (operand, attrs) in (1..).zip(&body.calls[call].arg_attrs).skip(first - 1) {
            let is_copied = attrs.flags.intersects(gcnc_ir::ParamFlags::BY_VAL | gcnc_ir::ParamFlags::BY_REF);
            let ty = attrs.pointee.filter(|_| is_copied).unwrap_or(self.operand_type(operand));
            let contents = if is_copied {
                let source = self.address(operand, lane, Align::BYTE)?;
                self.read_bytes(lane, source, types.size(ty))?
            } else {
                Bytes::of(types, ty, self.operand(operand, lane))
            };
            let start = row.data.len();
            row.data.resize(start + Align::DWORD.round_up(types.size(ty)) as usize, 0);
            row.paste(start, &contents);
        }
        let address = self.state.stacks[lane].allocate(row.data.len() as u64)?;
        self.object(lane, address, 0)?.0.bytes = row;
        Ok(address)
    }

    pub fn start_variadic_arguments(&mut self) -> Result<()> {
        for lane in self.lanes {
            let Some(&(_, row)) = self.frame.variadic_arguments.iter().find(|&&(own, _)| own == lane) else {
                return ErrorKind::Undefined.fail("llvm.va_start is called in a function that is not variadic");
            };
            let pointer = Bytes::of(self.code.types, Type::I64, &[Cell::new(row.into(), 64, Doubt::Layout)]);
            self.write_through(lane, self.cell(0, lane), self.operand_type(0), &pointer, Access::default())?;
        }
        Ok(())
    }

    /// The `size` bytes behind a pointer of type `ty`, in any address space.
    pub fn read_through(&mut self, lane: usize, pointer: Cell, ty: Type, size: u64) -> Result<Bytes> {
        let window = self.reach(pointer, ty, size)?;
        self.read_window(lane, &window, size)
    }

    pub fn write_through(
        &mut self,
        lane: usize,
        pointer: Cell,
        ty: Type,
        contents: &Bytes,
        access: Access,
    ) -> Result<()> {
        match self.reach(pointer, ty, contents.data.len() as u64)? {
            Window { room: 0, .. } => Ok(()),
            Window { address, room } => self.write_bytes(lane, address, &contents.slice(0, room as usize), access),
        }
    }

    pub(super) fn reach(&mut self, pointer: Cell, ty: Type, size: u64) -> Result<Window> {
        let (space, bits) = (ty.addr_space().unwrap_or_default(), self.decide(pointer, "an address")?);
        if space.is_fat() {
            let index = (space == AddrSpace::BUFFER_STRIDED_POINTER).then_some(0);
            return self.window_in(bits >> 32, index, [(bits as u32).into(), 0], size);
        }
        Ok(Window { address: flat_address(space, bits as u64)?, room: size })
    }

    pub(super) fn is_fat(&self, operand: usize) -> bool {
        self.operand_type(operand).addr_space().is_some_and(AddrSpace::is_fat)
    }

    pub fn load(&mut self, access: Access) -> Result<()> {
        let (types, ty) = (self.code.types, self.ty());
        let (size, mut cells) = (types.store_size(ty), Vec::new());
        self.order(access);
        for lane in self.lanes {
            cells.clear();
            if self.is_fat(0) {
                self.read_through(lane, self.cell(0, lane), self.operand_type(0), size)?.load(types, ty, 0, &mut cells);
                self.set(lane, &cells);
                continue;
            }
            let address = self.address(0, lane, access.align)?;
            let (object, offset) = self.object(lane, address, size)?;
            object.bytes.load(types, ty, offset, &mut cells);
            if !object.is_constant {
                self.note_read(lane, address, size, access)?;
            }
            self.set(lane, &cells);
        }
        Ok(())
    }

    pub fn store(&mut self, access: Access) -> Result<()> {
        self.order(access);
        for lane in self.lanes {
            let contents = Bytes::of(self.code.types, self.operand_type(1), self.operand(1, lane));
            if self.is_fat(0) {
                self.write_through(lane, self.cell(0, lane), self.operand_type(0), &contents, access)?;
                continue;
            }
            let address = self.address(0, lane, access.align)?;
            self.write_bytes(lane, address, &contents, access)?;
        }
        Ok(())
    }

    pub fn read_bytes(&mut self, lane: usize, address: u64, size: u64) -> Result<Bytes> {
        let (object, offset) = self.object(lane, address, size)?;
        let contents = object.bytes.slice(offset, size as usize);
        self.note_read(lane, address, size, Access::default())?;
        Ok(contents)
    }

    /// Does nothing in a helper lane.
    pub fn write_bytes(&mut self, lane: usize, address: u64, contents: &Bytes, access: Access) -> Result<()> {
        let (size, item, is_private) = (contents.data.len(), self.item(lane), is_in(PRIVATE_APERTURE, address));
        if !is_private && !self.state.live.has(lane) {
            return Ok(());
        }
        let (object, offset) = self.object(lane, address, size as u64)?;
        if object.is_constant {
            return ErrorKind::Undefined.fail("a store to constant memory");
        }
        let changes = object.bytes.data[offset..offset + size] != contents.data;
        object.bytes.paste(offset, contents);
        if !is_private && !access.is_atomic() && self.machine.memory.races.write(item, address, size as u64, changes) {
            if !access.volatile {
                return ErrorKind::Race.fail(format!("a store to {}, which another work-item uses", describe(address)));
            }
            self.machine.run.has_guessed = true;
        }
        Ok(())
    }

    fn note_read(&mut self, lane: usize, address: u64, size: u64, access: Access) -> Result<()> {
        let (item, is_shared) = (self.item(lane), !is_in(PRIVATE_APERTURE, address) && self.state.live.has(lane));
        if is_shared && access.is_plain() && self.machine.memory.races.read(item, address, size) {
            return ErrorKind::Race.fail(format!("a load from {}, which another work-item writes", describe(address)));
        }
        Ok(())
    }

    pub(super) fn order(&mut self, access: Access) {
        if access.ordering.acquires() || access.ordering.releases() {
            self.machine.memory.races.synchronise();
        }
    }

    pub(super) fn item(&self, lane: usize) -> Item {
        self.state.first_item.wrapping_add(lane as Item)
    }

    /// The flat address in a pointer operand.
    pub(super) fn address(&mut self, operand: usize, lane: usize, align: Align) -> Result<u64> {
        let space = self.operand_type(operand).addr_space().unwrap_or_default();
        let address = flat_address(space, self.decided(operand, lane, "an address")? as u64)?;
        if !address.is_multiple_of(align.bytes()) {
            return ErrorKind::Undefined.fail(format!("a misaligned access to {}", describe(address)));
        }
        Ok(address)
    }

    pub(super) fn object(&mut self, lane: usize, address: u64, size: u64) -> Result<(&mut Object, usize)> {
        let is_private = is_in(PRIVATE_APERTURE, address);
        let region = if is_private { &mut self.state.stacks[lane] } else { self.machine.memory.region(address) };
        if let Some(found) = region.find(address, size) {
            return Ok(found);
        }
        if let Some(service) = Service::at(address) {
            return ErrorKind::NeedsRuntime.fail(service.name());
        }
        let kind = if locate_buffer(address).is_some() { ErrorKind::Overrun } else { ErrorKind::Undefined };
        kind.fail(format!("an access out of bounds: {size} bytes at {}, in lane {lane}", describe(address)))
    }
}

fn flat_address(space: AddrSpace, pointer: u64) -> Result<u64> {
    match aperture(space) {
        Some(base) => Ok(base + pointer),
        None if matches!(space, AddrSpace::FLAT | AddrSpace::GLOBAL | AddrSpace::CONSTANT) => Ok(pointer),
        None => ErrorKind::Unsupported.fail(format!("memory in address space {}", space.0)),
    }
}

fn describe(address: u64) -> String {
    match locate_buffer(address) {
        Some((buffer, offset)) => format!("byte {} of buffer {buffer}", offset as i64),
        None if is_in(SHARED_APERTURE, address) => "an address in LDS".into(),
        None if is_in(PRIVATE_APERTURE, address) => "an address in private memory".into(),
        None => format!("address {address:#x}"),
    }
}
