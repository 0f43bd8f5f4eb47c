//! Places an ELF file's sections in memory and applies its relocations.

use gcnc_launch::address;
use object::read::elf::SectionHeader;
use object::{
    LittleEndian, Object, ObjectKind, ObjectSection, ObjectSymbol, ObjectSymbolTable, Relocation, RelocationFlags,
    RelocationTarget, SectionIndex, SymbolKind, SymbolSection, elf,
};
use rustc_hash::FxHashMap;

use super::{Elf, Function, Image, damaged};
use crate::fault::Error;
use crate::memory::SCRATCH_RESOURCE;

const MAX_IMAGE_BYTES: u64 = 256 << 20;

/// The offsets of the defined symbols.
pub type Symbols<'a> = FxHashMap<&'a str, u64>;

pub fn link<'a>(elf: &Elf<'a>) -> Result<(Image, Symbols<'a>), Error> {
    let mut linker = Linker {
        relocatable: elf.kind() == ObjectKind::Relocatable,
        image: Image::default(),
        sections: FxHashMap::default(),
        undefined: FxHashMap::default(),
    };
    linker.place_sections(elf)?;
    let symbols = linker.collect_symbols(elf)?;
    linker.relocate(elf)?;
    linker.copy_debug_sections(elf);
    Ok((linker.image, symbols))
}

struct Linker<'a> {
    relocatable: bool,
    image: Image,
    /// Where each loaded section starts.
    sections: FxHashMap<SectionIndex, u64>,
    undefined: FxHashMap<&'a str, u64>,
}

impl<'a> Linker<'a> {
    fn place_sections(&mut self, elf: &Elf<'a>) -> Result<(), Error> {
        for section in elf.sections() {
            let flags = section.elf_section_header().sh_flags(LittleEndian).0;
            if flags & elf::SHF_ALLOC.0 == 0 {
                continue;
            }
            let free = self.image.bytes.len() as u64;
            let aligned = free.checked_next_multiple_of(section.align().max(1));
            let start = if self.relocatable { aligned.unwrap_or(u64::MAX) } else { section.address() };
            let end = start.saturating_add(section.size());
            if end > MAX_IMAGE_BYTES {
                return Err(Error::Load(format!("the code object is over the limit of {} MiB", MAX_IMAGE_BYTES >> 20)));
            }
            self.image.bytes.resize(end.max(free) as usize, 0);
            let data = section.data().map_err(damaged)?;
            self.image.bytes[start as usize..][..data.len()].copy_from_slice(data);
            self.sections.insert(section.index(), start);
            if flags & elf::SHF_EXECINSTR.0 != 0 {
                self.image.executable.push(start..end);
            } else if flags & elf::SHF_WRITE.0 != 0 {
                self.image.writable.push(start..end);
            }
        }
        Ok(())
    }

    fn collect_symbols(&mut self, elf: &Elf<'a>) -> Result<Symbols<'a>, Error> {
        let mut symbols = Symbols::default();
        for symbol in elf.symbols().chain(elf.dynamic_symbols()) {
            let Some(offset) = self.offset_of(&symbol) else { continue };
            let name = symbol.name().map_err(damaged)?;
            if symbols.insert(name, offset).is_none() && symbol.kind() == SymbolKind::Text {
                let offsets = offset..offset.saturating_add(symbol.size());
                self.image.functions.push(Function { name: name.to_owned(), offsets });
            }
        }
        self.image.functions.sort_by_key(|function| function.offsets.start);
        Ok(symbols)
    }

    fn offset_of(&self, symbol: &impl ObjectSymbol<'a>) -> Option<u64> {
        let section = self.sections.get(&symbol.section_index()?)?;
        Some(symbol.address().wrapping_add(if self.relocatable { *section } else { 0 }))
    }

    fn relocate(&mut self, elf: &Elf<'a>) -> Result<(), Error> {
        if !self.relocatable {
            for (offset, relocation) in elf.dynamic_relocations().into_iter().flatten() {
                self.apply(offset, &relocation, elf.dynamic_symbol_table())?;
            }
            return Ok(());
        }
        for section in elf.sections() {
            let Some(&start) = self.sections.get(&section.index()) else { continue };
            for (offset, relocation) in section.relocations() {
                self.apply(start.saturating_add(offset), &relocation, elf.symbol_table())?;
            }
        }
        Ok(())
    }

    /// They hold only absolute relocations: to code, and to offsets in each other.
    fn copy_debug_sections(&mut self, elf: &Elf<'a>) {
        for section in elf.sections() {
            let Some(name) = section.name().ok().filter(|name| name.starts_with(".debug_")) else { continue };
            if self.image.debug_sections.contains_key(name) {
                continue;
            }
            let mut bytes = section.data().unwrap_or_default().to_vec();
            for (offset, relocation) in section.relocations().filter(|_| self.relocatable) {
                let (RelocationTarget::Symbol(index), RelocationFlags::Elf { r_type }) =
                    (relocation.target(), relocation.flags())
                else {
                    continue;
                };
                let (Ok(symbol), Ok((_, part))) = (elf.symbol_by_index(index), describe(r_type.0)) else { continue };
                let value =
                    self.offset_of(&symbol).unwrap_or(symbol.address()).wrapping_add_signed(relocation.addend());
                let width = if part == Part::Whole { 8 } else { 4 };
                if let Some(field) = bytes.get_mut(offset as usize..).and_then(|rest| rest.get_mut(..width)) {
                    field.copy_from_slice(&value.to_le_bytes()[..width]);
                }
            }
            self.image.debug_sections.insert(name.to_owned(), bytes);
        }
    }

    fn apply(
        &mut self,
        offset: u64,
        relocation: &Relocation,
        table: Option<impl ObjectSymbolTable<'a>>,
    ) -> Result<(), Error> {
        let RelocationFlags::Elf { r_type } = relocation.flags() else { return Ok(()) };
        let (formula, part) = describe(r_type.0)?;
        let symbol = match (relocation.target(), table) {
            (RelocationTarget::Symbol(index), Some(table)) => {
                self.address_of(&table.symbol_by_index(index).map_err(damaged)?)?
            }
            _ => 0,
        };
        let place = address::IMAGE.wrapping_add(offset);
        let base = match formula {
            Formula::Absolute => symbol,
            Formula::FromPlace => symbol.wrapping_sub(place),
            Formula::SlotFromPlace => self.add_slot(symbol).wrapping_sub(place),
            Formula::ImageBase => address::IMAGE,
        };
        let width = if part == Part::Whole { 8 } else { 4 };
        let field = self.image.bytes.get_mut(offset as usize..).and_then(|rest| rest.get_mut(..width));
        let field = field.ok_or_else(|| damaged("a relocation lies outside every section"))?;
        let stored = field.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte));
        let addend = match relocation.has_implicit_addend() {
            true if part == Part::Whole => stored as i64,
            true => (stored as i32).into(),
            false => relocation.addend(),
        };
        let value = base.wrapping_add_signed(addend) >> if part == Part::High { 32 } else { 0 };
        field.copy_from_slice(&value.to_le_bytes()[..width]);
        Ok(())
    }

    fn address_of(&mut self, symbol: &impl ObjectSymbol<'a>) -> Result<u64, Error> {
        Ok(match self.offset_of(symbol) {
            Some(offset) => address::IMAGE.wrapping_add(offset),
            None if symbol.section() == SymbolSection::Absolute => symbol.address(),
            None if symbol.is_weak() => 0,
            // A graphics driver defines these two for a shader that uses scratch.
            None => match symbol.name().map_err(damaged)? {
                "SCRATCH_RSRC_DWORD0" => SCRATCH_RESOURCE as u32 as u64,
                "SCRATCH_RSRC_DWORD1" => SCRATCH_RESOURCE >> 32,
                name => *self.undefined.entry(name).or_insert_with(|| self.image.add_undefined(name)),
            },
        })
    }

    /// Adds an entry to the global offset table, which follows the sections.
    fn add_slot(&mut self, address: u64) -> u64 {
        let offset = self.image.bytes.len().next_multiple_of(8);
        self.image.bytes.resize(offset, 0);
        self.image.bytes.extend(address.to_le_bytes());
        address::IMAGE + offset as u64
    }
}

/// What a relocation adds its addend to.
enum Formula {
    Absolute,
    FromPlace,
    SlotFromPlace,
    ImageBase,
}

#[derive(PartialEq)]
enum Part {
    Low,
    High,
    Whole,
}

/// The `R_AMDGPU_*` numbers.
fn describe(number: u32) -> Result<(Formula, Part), Error> {
    Ok(match number {
        1 | 6 => (Formula::Absolute, Part::Low),
        2 => (Formula::Absolute, Part::High),
        3 => (Formula::Absolute, Part::Whole),
        4 | 10 => (Formula::FromPlace, Part::Low),
        11 => (Formula::FromPlace, Part::High),
        5 => (Formula::FromPlace, Part::Whole),
        7 | 8 => (Formula::SlotFromPlace, Part::Low),
        9 => (Formula::SlotFromPlace, Part::High),
        13 => (Formula::ImageBase, Part::Whole),
        _ => return Err(Error::Load(format!("the simulator does not know relocation type {number}"))),
    })
}
