//! The objects that a program can address. Wide gaps lie between them, so an access past one never reaches another.

use gcnc_ir::{AddrSpace, GlobalId, GlobalKind, Initializer, Module};
use gcnc_launch::address;
use rustc_hash::FxHashMap;

use crate::bytes::Bytes;
use crate::cell::{Cell, Doubt};
use crate::error::{ErrorKind, Result};
use crate::pointers::is_in;
use crate::races::Races;

const GAP: u64 = 1 << 16;
/// The room for global variables, for LDS, and for all the stacks of a group together.
pub const REGION_BYTES: u64 = 1 << 27;

pub struct Object {
    pub start: u64,
    pub bytes: Bytes,
    pub is_constant: bool,
}

/// Objects in the order of their flat addresses.
#[derive(Default)]
pub struct Region {
    base: u64,
    /// The bytes that may still be allocated.
    room: u64,
    pub objects: Vec<Object>,
}

impl Region {
    pub fn new(base: u64, room: u64) -> Self {
        Self { base, room, objects: Vec::new() }
    }

    /// Adds an undefined object, and gives its flat address.
    pub fn allocate(&mut self, size: u64) -> Result<u64> {
        let end = self.objects.last().map_or(self.base, |last| last.start + last.bytes.data.len() as u64);
        let start = end.next_multiple_of(GAP) + GAP;
        if size > self.room || start + size - self.base >= 1 << 31 {
            return ErrorKind::Budget.fail("the program allocates too much memory");
        }
        self.room -= size;
        self.objects.push(Object { start, bytes: Bytes::undefined(size as usize), is_constant: false });
        Ok(start)
    }

    /// Frees all but the first `count` objects.
    pub fn truncate(&mut self, count: usize) {
        self.room += self.objects.drain(count..).map(|object| object.bytes.data.len() as u64).sum::<u64>();
    }

    /// The object that holds `size` bytes at `address`, and their offset in it.
    pub fn find(&mut self, address: u64, size: u64) -> Option<(&mut Object, usize)> {
        let index = self.objects.partition_point(|object| object.start <= address).checked_sub(1)?;
        let object = &mut self.objects[index];
        let offset = address - object.start;
        (offset.checked_add(size)? <= object.bytes.data.len() as u64).then_some((object, offset as usize))
    }
}

/// All memory but the stacks of work-items. Symbols get theirs when code first mentions them.
pub struct Memory {
    /// The dispatch packet, the queue, the kernel's arguments and the buffers.
    pub launch: Region,
    image: Region,
    pub local: Region,
    pub races: Races,
    dynamic_lds: u64,
    symbols: FxHashMap<GlobalId, u64>,
    functions: FxHashMap<u64, GlobalId>,
}

impl Memory {
    pub fn new(dynamic_lds: u32) -> Result<Self> {
        let mut local = Region::new(address::SHARED_APERTURE, REGION_BYTES);
        Ok(Self {
            launch: Region::default(),
            image: Region::new(address::IMAGE, REGION_BYTES),
            dynamic_lds: local.allocate(dynamic_lds.into())?,
            local,
            races: Races::default(),
            symbols: FxHashMap::default(),
            functions: FxHashMap::default(),
        })
    }

    pub fn region(&mut self, address: u64) -> &mut Region {
        if is_in(address::SHARED_APERTURE, address) {
            &mut self.local
        } else if is_in(address::IMAGE, address) {
            &mut self.image
        } else {
            &mut self.launch
        }
    }

    pub fn function_at(&self, address: u64) -> Option<GlobalId> {
        self.functions.get(&address).copied()
    }

    /// A pointer to a symbol, in its own address space.
    pub fn pointer_to(&mut self, module: &Module, id: GlobalId) -> Result<Cell> {
        let mut uninitialised = Vec::new();
        let address = self.place(module, id, &mut uninitialised)?;
        while let Some((start, bytes, relocations)) = uninitialised.pop() {
            let mut contents = Bytes::exact(bytes.clone());
            for relocation in relocations {
                let target = self.place(module, relocation.target, &mut uninitialised)?;
                let minus = relocation.minus.map_or(Ok(0), |minus| self.place(module, minus, &mut uninitialised))?;
                let pointer = Cell::new(
                    target.wrapping_sub(minus).wrapping_add_signed(relocation.addend).into(),
                    64,
                    Doubt::Layout,
                );
                contents.write(relocation.offset as usize, relocation.size.into(), pointer);
            }
            if let Some((object, _)) = self.region(start).find(start, 0) {
                object.bytes = contents;
            }
        }
        Ok(Cell::new(address.into(), module.globals[id].addr_space.pointer_bits(), Doubt::Layout))
    }

    fn place<'m>(
        &mut self,
        module: &'m Module,
        mut id: GlobalId,
        uninitialised: &mut Vec<(u64, &'m Vec<u8>, &'m [gcnc_ir::Relocation])>,
    ) -> Result<u64> {
        let mut offset = 0;
        if let GlobalKind::Alias(alias) = module.globals[id].kind {
            (id, offset) = (alias.target, alias.offset);
        }
        if let Some(&start) = self.symbols.get(&id) {
            return Ok(start.wrapping_add_signed(offset));
        }
        let global = &module.globals[id];
        let start = match module.variable(id) {
            None => {
                let start = self.image.allocate(0)?;
                self.functions.insert(start, id);
                start
            }
            Some(variable) if global.addr_space == AddrSpace::LOCAL => match module.types.size(variable.ty) {
                0 if variable.initializer.is_none() => self.dynamic_lds,
                size => self.local.allocate(size)?,
            },
            Some(variable) => {
                let Some(initializer) = &variable.initializer else {
                    return ErrorKind::Unsupported.fail(format!("the external variable @{}", global.name));
                };
                let start = self.image.allocate(module.types.size(variable.ty))?;
                let object = self.image.objects.last_mut().expect("it was just allocated");
                object.is_constant = variable.is_constant;
                match initializer {
                    Initializer::Undefined => {}
                    Initializer::Zero => object.bytes = Bytes::exact(std::mem::take(&mut object.bytes.data)),
                    Initializer::Data { bytes, relocations } => uninitialised.push((start, bytes, relocations)),
                }
                start
            }
        };
        self.symbols.insert(id, start);
        Ok(start.wrapping_add_signed(offset))
    }
}
