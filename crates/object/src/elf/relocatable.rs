//! Writes an object for a linker.
//!
//! The section table has the comdat groups, the sections with contents, the strings, the symbols and the relocations.

use std::collections::{BTreeMap, HashMap};

use object::write::elf::{Rel, SectionHeader, SectionIndex, SinglePhaseWriter, Sym, SymbolIndex, Writer};
use object::{Endianness, elf};

use super::parts::{Part, locate};
use super::{Binding, LinkError, Object, Relocation, RelocationKind, Symbol};

impl Object {
    pub fn relocatable(mut self) -> Result<Vec<u8>, LinkError> {
        // The graphics drivers read an addend from the place that it patches.
        let is_rela = self.header.os_abi == super::AMDHSA;
        if !is_rela {
            self.store_addends()?;
        }
        let signatures = self.add_signatures()?;
        let parts = self.parts()?;
        let first_part = 1 + signatures.len() as u32;
        let relocations = self.relocations_by_part(&parts);
        let prefix = if is_rela { ".rela" } else { ".rel" };
        let relocation_names: Vec<_> = parts.iter().map(|part| format!("{prefix}{}", part.name())).collect();
        let mut file = Vec::new();
        let mut writer = Writer::new_single_phase(Endianness::Little, true, &mut file);
        writer.write_file_header(&self.header)?;

        let headers = self.write_parts(&mut writer, &parts);
        write_section_symbols(&mut writer, first_part..first_part + parts.len() as u32);
        let place = |at| {
            let (position, offset) = locate(&parts, at);
            (first_part + position as u32, offset)
        };
        let (indices, first_global) = self.write_symbols(&mut writer, place, 1 + parts.len() as u32);

        let symtab = first_part + parts.len() as u32 + 1;
        let (mut tables, mut members) = (Vec::new(), BTreeMap::<_, Vec<u32>>::new());
        for (position, part) in parts.iter().enumerate() {
            let (section, entries) = (first_part + position as u32, &relocations[position]);
            if let Some(comdat) = part.comdat() {
                let table = (!entries.is_empty()).then_some(symtab + 1 + tables.len() as u32);
                members.entry(comdat).or_default().extend([section].into_iter().chain(table));
            }
            if entries.is_empty() {
                continue;
            }
            let name = writer.add_section_name(relocation_names[position].as_bytes());
            let entries: Vec<_> = entries.iter().map(|entry| self.encode_relocation(&parts, &indices, entry)).collect();
            let header = write_relocations(&mut writer, part, &entries, is_rela);
            let sh_name = writer.section_name_offset(Some(name));
            tables.push(SectionHeader { sh_name, sh_link: symtab, sh_info: section, ..header });
        }
        let mut groups = Vec::new();
        for (comdat, members) in members {
            let (name, offset) = (writer.add_section_name(b".group"), writer.write_align(4));
            writer.write_comdat_header();
            members.iter().for_each(|&member| writer.write_comdat_entry(SectionIndex(member)));
            groups.push((name, SymbolIndex(indices[signatures[comdat]]), offset, members.len()));
        }
        writer.write_strtab()?;
        writer.write_shstrtab()?;

        writer.write_null_section_header();
        for (name, signature, offset, count) in groups {
            writer.write_comdat_section_header(name, SectionIndex(symtab), signature, offset, count);
        }
        for header in &headers {
            writer.write_section_header(header);
        }
        writer.write_strtab_section_header();
        writer.write_symtab_section_header(first_global);
        for header in &tables {
            writer.write_section_header(header);
        }
        writer.write_shstrtab_section_header();

        let mut header = Vec::new();
        writer.write_file_header_to(&mut header)?;
        file[..header.len()].copy_from_slice(&header);
        Ok(file)
    }

    /// With offsets from the start of each part.
    fn relocations_by_part(&self, parts: &[Part]) -> Vec<Vec<Relocation>> {
        let mut relocations = vec![Vec::new(); parts.len()];
        for kind in self.present_sections() {
            for relocation in &self[kind].relocations {
                let (position, offset) = locate(parts, kind.at(relocation.offset));
                relocations[position].push(Relocation { offset, ..*relocation });
            }
        }
        relocations
    }

    fn write_parts<'a>(&self, writer: &mut SinglePhaseWriter<'a>, parts: &'a [Part]) -> Vec<SectionHeader> {
        let mut headers = Vec::new();
        for part in parts {
            let (header, name) = (part.header(), writer.add_section_name(part.name().as_bytes()));
            let sh_offset = writer.write_align(if header.sh_type == elf::SHT_NOBITS { 1 } else { header.sh_addralign });
            writer.write(self.bytes_of(part));
            headers.push(SectionHeader { sh_name: writer.section_name_offset(Some(name)), sh_offset, ..header });
        }
        headers
    }

    /// `indices` has each symbol's place in the file's table.
    fn encode_relocation(&self, parts: &[Part], indices: &[u32], relocation: &Relocation) -> Rel {
        let (base, r_addend) = self.base_of(parts, relocation);
        let r_sym = base.map_or(indices[relocation.symbol.0 as usize], |position| 1 + position as u32);
        Rel { r_offset: relocation.offset, r_sym, r_type: elf::RelocationType(relocation.kind as u32), r_addend }
    }

    /// A group has its name from a symbol. Returns the position of each one's, and adds those that are missing.
    fn add_signatures(&mut self) -> Result<HashMap<String, usize>, LinkError> {
        let start_of = |part: &Part| Some((part.comdat()?.to_owned(), part.kind.at(part.start)));
        let starts: BTreeMap<_, _> = self.parts()?.iter().filter_map(start_of).collect();
        let is_signature = |symbol: &Symbol| symbol.binding != Binding::Omitted && starts.contains_key(&symbol.name);
        let symbols = self.symbols.iter().enumerate().filter(|(_, symbol)| is_signature(symbol));
        let mut signatures: HashMap<_, _> = symbols.map(|(position, symbol)| (symbol.name.clone(), position)).collect();
        for (name, start) in starts {
            signatures.entry(name.clone()).or_insert_with(|| {
                self.add_symbol(Symbol { name, start: Some(start), binding: Binding::Local, ..Symbol::NOTHING }).0
                    as usize
            });
        }
        Ok(signatures)
    }

    /// The addend, and the position of the part that it counts from if the symbol is local.
    fn base_of(&self, parts: &[Part], relocation: &Relocation) -> (Option<usize>, i64) {
        let symbol = &self.symbols[relocation.symbol.0 as usize];
        match (symbol.binding, symbol.start) {
            (Binding::Omitted | Binding::Local, Some(start)) => {
                let (position, offset) = locate(parts, start);
                (Some(position), relocation.addend.wrapping_add_unsigned(offset))
            }
            _ => (None, relocation.addend),
        }
    }

    fn store_addends(&mut self) -> Result<(), LinkError> {
        let (parts, mut patches) = (self.parts()?, Vec::new());
        for kind in self.present_sections() {
            patches.extend(self[kind].relocations.iter().map(|it| (kind, *it, self.base_of(&parts, it).1)));
        }
        for (kind, relocation, addend) in patches {
            let width = if matches!(relocation.kind, RelocationKind::Abs64 | RelocationKind::Rel64) { 8 } else { 4 };
            self[kind].bytes[relocation.offset as usize..][..width].copy_from_slice(&addend.to_le_bytes()[..width]);
        }
        Ok(())
    }
}

/// They come first in the table, in the order of their sections.
fn write_section_symbols(writer: &mut SinglePhaseWriter, sections: std::ops::Range<u32>) {
    writer.write_null_symbol();
    for section in sections.map(Some) {
        let st_info = elf::SymbolInfo::new(elf::STB_LOCAL, elf::STT_SECTION);
        let (st_other, st_shndx) = (elf::SymbolOther(0), elf::SHN_UNDEF);
        writer.write_symbol(&Sym { section, st_name: 0, st_info, st_other, st_shndx, st_value: 0, st_size: 0 });
    }
}

/// Returns the table's header, without its name and its links to other sections.
fn write_relocations(writer: &mut SinglePhaseWriter, part: &Part, entries: &[Rel], is_rela: bool) -> SectionHeader {
    let sh_offset = writer.write_align_relocation();
    for entry in entries {
        writer.write_relocation(is_rela, entry);
    }
    let (sh_type, sh_entsize) = if is_rela { (elf::SHT_RELA, 24) } else { (elf::SHT_REL, 16) };
    let group_flag = part.header().sh_flags.0 & elf::SHF_GROUP.0;
    SectionHeader {
        sh_name: 0,
        sh_type,
        sh_flags: elf::SectionFlags(elf::SHF_INFO_LINK.0 | group_flag),
        sh_addr: 0,
        sh_offset,
        sh_size: sh_entsize * entries.len() as u64,
        sh_link: 0,
        sh_info: 0,
        sh_addralign: 8,
        sh_entsize,
    }
}
