//! Copies an object's sections and their relocations into the output.

use std::collections::HashSet;

use gcnc_target::Align;
use object::read::elf::{ElfSection64, Rela, SectionHeader};
use object::{LittleEndian, Object as _, ObjectSection, ObjectSymbol, SymbolIndex, elf};

use super::structors::StructorSection;
use super::{Elf, Fault, Linker};
use crate::elf::{MAX_ZEROED_BYTES, Relocation, RelocationKind, SectionKind, SectionOffset, StructorArray, SymbolId};

const MAX_ALIGN: u64 = 1 << 27;

/// Where each section of an object starts in the output, by its index. `None` for one that is left out.
pub(super) type Starts = Vec<Option<SectionOffset>>;

impl<'a> Linker<'a> {
    pub(super) fn place_sections(&mut self, file: &Elf<'a>) -> Result<Starts, Fault> {
        let repeated = self.repeated_group_members(file)?;
        let mut sections: Vec<_> = file.sections().filter(|section| !repeated.contains(&section.index().0)).collect();
        // `.text` ends in the padding that prefetching needs after the last function.
        sections.sort_by_key(|section| section.name() == Ok(".text"));
        let mut starts = vec![None; file.elf_section_table().len()];
        for section in sections {
            if let Some(kind) = kind_of(&section)? {
                let start = self.allocate(kind, section.size(), section.align())?;
                if kind != SectionKind::Zeroed {
                    self.output[kind].bytes[start.offset as usize..].copy_from_slice(section.data()?);
                }
                if let (SectionKind::Relocated, Some((array, priority))) =
                    (kind, StructorArray::of_section(section.name()?))
                {
                    let (start, size) = (start.offset, section.size());
                    self.structor_sections.push(StructorSection { array, priority, start, size });
                }
                starts[section.index().0] = Some(start);
            }
        }
        Ok(starts)
    }

    /// The sections of the comdat groups that an earlier object has too.
    fn repeated_group_members(&mut self, file: &Elf<'a>) -> Result<HashSet<usize>, Fault> {
        let mut repeated = HashSet::new();
        for header in file.elf_section_table().iter() {
            let Some((flags, members)) = header.group(LittleEndian, file.data())? else { continue };
            let signature = file.symbol_by_index(SymbolIndex(header.sh_info(LittleEndian) as usize))?.name_bytes()?;
            self.take_room((signature.len() + size_of_val(members)) as u64)?;
            if flags.contains(elf::GRP_COMDAT) && !self.groups.insert(signature) {
                repeated.extend(members.iter().map(|member| member.get(LittleEndian) as usize));
            }
        }
        Ok(repeated)
    }

    /// Adds `size` zeros to a section of the output.
    pub(super) fn allocate(&mut self, kind: SectionKind, size: u64, align: u64) -> Result<SectionOffset, Fault> {
        let align = align.max(1);
        if !align.is_power_of_two() || align > MAX_ALIGN || size > MAX_ZEROED_BYTES {
            return Err(Fault::Damaged("a size or an alignment makes no sense".to_owned()));
        }
        let old_size = self.output[kind].size();
        let start = old_size.next_multiple_of(align);
        let end = start + size;
        if kind != SectionKind::Zeroed {
            self.take_room(end - old_size)?;
            self.output[kind].bytes.resize(end as usize, 0);
        } else if end <= MAX_ZEROED_BYTES {
            self.output[kind].zeroed = end;
        } else {
            return Err(Fault::Unsupported("the zeroed variables exceed the address space".to_owned()));
        }
        self.output[kind].align = self.output[kind].align.max(Align::covering(align));
        Ok(kind.at(start))
    }

    pub(super) fn add_relocations(
        &mut self,
        file: &Elf,
        starts: &Starts,
        symbols: &[Option<SymbolId>],
    ) -> Result<(), Fault> {
        let table = file.elf_section_table();
        for header in table
            .iter()
            .filter(|header| [elf::SHT_RELA, elf::SHT_REL, elf::SHT_CREL].contains(&header.sh_type(LittleEndian)))
        {
            let patched = header.info_link(LittleEndian);
            let Some(&Some(start)) = starts.get(patched.0) else { continue };
            let Some((entries, _)) = header.rela(LittleEndian, file.data())? else {
                return Err(Fault::Unsupported("only relocations of the form `RELA` are supported".to_owned()));
            };
            self.take_room(size_of_val(entries) as u64)?;
            let size =
                if start.section == SectionKind::Zeroed { 0 } else { table.section(patched)?.sh_size(LittleEndian) };
            for entry in entries {
                let (kind, width) = relocation_kind(entry.r_type(LittleEndian, false).0)?;
                let offset = entry.r_offset(LittleEndian);
                if offset.saturating_add(width) > size {
                    return Err(Fault::Damaged("a relocation lies outside its section".to_owned()));
                }
                let place = SectionOffset { offset: start.offset + offset, ..start };
                match symbols.get(entry.r_sym(LittleEndian, false) as usize) {
                    Some(&Some(symbol)) => {
                        let addend = entry.r_addend(LittleEndian);
                        self.add_relocation(place.section, Relocation { offset: place.offset, kind, symbol, addend });
                    }
                    Some(None) if !place.section.is_loaded() => self.write_tombstone(place, width),
                    _ => return Err(Fault::Unsupported("a relocation names a symbol that has no address".to_owned())),
                }
            }
        }
        Ok(())
    }

    fn add_relocation(&mut self, section: SectionKind, relocation: Relocation) {
        if section.is_loaded() {
            self.first_uses.entry(relocation.symbol.0).or_insert(self.current);
        }
        self.output[section].relocations.push(relocation);
    }

    /// Debug information may refer to code that has been left out. In DWARF 4's lists, a pair of zeros would be the end.
    fn write_tombstone(&mut self, place: SectionOffset, width: u64) {
        let value = u64::from(matches!(place.section, SectionKind::DebugRanges | SectionKind::DebugLoc));
        let field = &mut self.output[place.section].bytes[place.offset as usize..][..width as usize];
        field.copy_from_slice(&value.to_le_bytes()[..width as usize]);
    }
}

/// `None` for a section that a code object does not need, and for notes, which are merged.
fn kind_of(section: &ElfSection64<LittleEndian>) -> Result<Option<SectionKind>, Fault> {
    let (header, name) = (section.elf_section_header(), section.name()?);
    let (form, has) = (header.sh_type(LittleEndian), |flag| header.sh_flags(LittleEndian).contains(flag));
    let refuse = |cause: &str| Err(Fault::Unsupported(format!("the section `{}` {cause}", name.escape_debug())));
    let kind = match form {
        elf::SHT_NOTE => return Ok(None),
        _ if has(elf::SHF_COMPRESSED) => return refuse("is compressed, which is not supported"),
        _ if has(elf::SHF_TLS) => return refuse("is thread-local, which is not supported"),
        elf::SHT_NOBITS if has(elf::SHF_ALLOC) => return Ok(Some(SectionKind::Zeroed)),
        elf::SHT_PROGBITS if !has(elf::SHF_ALLOC) => SectionKind::named(name).filter(|kind| !kind.is_loaded()),
        _ if !has(elf::SHF_ALLOC) => None,
        _ if StructorArray::of_section(name).is_some() => Some(SectionKind::Relocated),
        elf::SHT_PROGBITS if has(elf::SHF_EXECINSTR) => Some(SectionKind::Text),
        elf::SHT_PROGBITS if name.starts_with(SectionKind::Relocated.name()) => Some(SectionKind::Relocated),
        elf::SHT_PROGBITS if has(elf::SHF_WRITE) => Some(SectionKind::Data),
        elf::SHT_PROGBITS => Some(SectionKind::ReadOnly),
        _ => return refuse("is of a kind that is not supported"),
    };
    // The size is trusted only once the contents have been found in the file.
    section.data()?;
    Ok(kind)
}

/// The kind, and how many bytes it patches.
fn relocation_kind(number: u32) -> Result<(RelocationKind, u64), Fault> {
    use RelocationKind::*;
    /// `R_AMDGPU_REL32`, which patches the same bits as the low half does.
    const REL32: u32 = 4;
    let known = [Abs32Lo, Abs32Hi, Abs64, Rel64, Abs32, GotPcRel32Lo, GotPcRel32Hi, Rel32Lo, Rel32Hi];
    match known.into_iter().find(|&kind| kind as u32 == number) {
        Some(kind @ (Abs64 | Rel64)) => Ok((kind, 8)),
        Some(kind) => Ok((kind, 4)),
        None if number == REL32 => Ok((Rel32Lo, 4)),
        None => Err(Fault::Unsupported(format!("relocations of type {number} are not supported"))),
    }
}
