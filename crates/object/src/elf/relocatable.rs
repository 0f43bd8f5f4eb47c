//! Writes an object for a linker.

use object::write::elf::{Rel, SectionHeader, SectionIndex, Sym, Writer};
use object::{Endianness, elf};

use super::{Binding, LinkError, Object, Place, SectionKind, section_index};

impl Object {
    pub fn relocatable(&self) -> Result<Vec<u8>, LinkError> {
        let present = self.present_sections();
        let relocation_names: Vec<_> = present.iter().map(|kind| format!(".rela{}", kind.name())).collect();
        let mut file = Vec::new();
        let mut writer = Writer::new_single_phase(Endianness::Little, true, &mut file);
        writer.write_file_header(&self.file_header(elf::ET_REL))?;

        let mut headers = Vec::new();
        for &kind in &present {
            let (section, name) = (&self[kind], writer.add_section_name(kind.name().as_bytes()));
            let sh_addralign = 1 << section.align_log2;
            let sh_offset = writer.write_align(if kind == SectionKind::Zeroed { 1 } else { sh_addralign });
            writer.write(&section.bytes);
            let sh_name = writer.section_name_offset(Some(name));
            headers.push(SectionHeader { sh_name, sh_offset, sh_size: section.size(), sh_addralign, ..kind.header() });
        }

        // Each section's symbol has the section's index.
        writer.write_null_symbol();
        for &kind in &present {
            let st_info = elf::SymbolInfo::new(elf::STB_LOCAL, elf::STT_SECTION);
            let (section, st_other, st_shndx) =
                (Some(section_index(&present, kind)), elf::SymbolOther(0), elf::SHN_UNDEF);
            writer.write_symbol(&Sym { section, st_name: 0, st_info, st_other, st_shndx, st_value: 0, st_size: 0 });
        }
        let (indices, first_global) = self.write_symbols(&mut writer, &present, |_| 0, 1 + present.len() as u32);

        let mut tables = Vec::new();
        for (&kind, name) in
            present.iter().zip(&relocation_names).filter(|(kind, _)| !self[**kind].relocations.is_empty())
        {
            tables.push((kind, writer.add_section_name(name.as_bytes()), writer.write_align_relocation()));
            for relocation in &self[kind].relocations {
                let symbol = &self.symbols[relocation.symbol.0 as usize];
                let (r_sym, r_addend) = match (symbol.binding, symbol.place) {
                    (Binding::Omitted | Binding::Local, Place::In(kind, offset)) => {
                        (section_index(&present, kind), relocation.addend.wrapping_add_unsigned(offset))
                    }
                    _ => (indices[relocation.symbol.0 as usize], relocation.addend),
                };
                let r_type = elf::RelocationType(relocation.kind as u32);
                writer.write_relocation(true, &Rel { r_offset: relocation.offset, r_sym, r_type, r_addend });
            }
        }
        writer.write_strtab()?;
        writer.write_shstrtab()?;

        writer.write_null_section_header();
        for header in &headers {
            writer.write_section_header(header);
        }
        writer.write_strtab_section_header();
        writer.write_symtab_section_header(first_global);
        let symtab = SectionIndex(headers.len() as u32 + 2);
        for (kind, name, offset) in tables {
            let section = SectionIndex(section_index(&present, kind));
            writer.write_relocation_section_header(name, section, symtab, offset, self[kind].relocations.len(), true);
        }
        writer.write_shstrtab_section_header();

        let mut header = Vec::new();
        writer.write_file_header_to(&mut header)?;
        file[..header.len()].copy_from_slice(&header);
        Ok(file)
    }
}
