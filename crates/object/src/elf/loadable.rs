//! Links an object on its own into a shared object, which is what a runtime loads.
//!
//! References bind to the object's own definitions. What is left for the loader is the 64-bit addresses in data and in
//! the global offset table. There are up to four segments: constants, code, variables and the loader's tables.

use std::collections::HashMap;

use gcnc_target::Align;
use object::write::elf::{FileHeader, ProgramHeader, Rel, SectionHeader, SinglePhaseWriter, Sym, Writer};
use object::{Endianness, elf};

use super::parts::{Part, locate};
use super::{Binding, LinkError, Object, Relocation, RelocationKind, SectionKind, SectionOffset, Visibility};

const PAGE: u64 = 0x1000;
/// The file header, and room for the most program headers that there can be.
const HEADER_BYTES: u64 = 64 + 6 * 56;
const RELA_BYTES: u64 = 24;

const SEGMENTS: [(&[SectionKind], elf::ProgramFlags); 3] = [
    (&[SectionKind::Note, SectionKind::ReadOnly], elf::PF_R),
    (&[SectionKind::Text], elf::ProgramFlags(elf::PF_R.0 | elf::PF_X.0)),
    (&[SectionKind::Relocated, SectionKind::Data, SectionKind::Zeroed], READ_WRITE),
];
const READ_WRITE: elf::ProgramFlags = elf::ProgramFlags(elf::PF_R.0 | elf::PF_W.0);

/// Where the sections lie.
#[derive(Default)]
struct Plan {
    offsets: [u64; SectionKind::ALL.len()],
    addresses: [u64; SectionKind::ALL.len()],
    segments: Vec<ProgramHeader>,
    /// Past the last section in memory.
    end: u64,
}

impl Plan {
    /// The index of the section that holds `at`, and its address.
    fn place(&self, parts: &[Part], at: SectionOffset) -> (u32, u64) {
        (1 + locate(parts, at).0 as u32, self.addresses[at.section as usize].wrapping_add(at.offset))
    }
}

impl Object {
    pub fn loadable(mut self) -> Result<Vec<u8>, LinkError> {
        self.build_offset_table();
        let present = self.present_sections();
        let plan = self.plan(&present);
        let dynamic = self.relocate(&plan)?;
        self.localize_hidden_symbols();
        self.write_loadable(&self.parts()?, plan, &dynamic)
    }

    /// Gives each symbol that is reached through the global offset table an entry, and refers to that instead.
    fn build_offset_table(&mut self) {
        let mut relocations = std::mem::take(&mut self[SectionKind::Text].relocations);
        let mut entries = HashMap::new();
        for relocation in &mut relocations {
            relocation.kind = match relocation.kind {
                RelocationKind::GotPcRel32Lo => RelocationKind::Rel32Lo,
                RelocationKind::GotPcRel32Hi => RelocationKind::Rel32Hi,
                _ => continue,
            };
            let symbol = relocation.symbol;
            relocation.symbol = *entries.entry(symbol.0).or_insert_with(|| {
                let table = &mut self[SectionKind::Relocated];
                let offset = table.size().next_multiple_of(8);
                table.align = table.align.max(Align::from_log2(3));
                table.bytes.resize(offset as usize + 8, 0);
                table.relocations.push(Relocation { offset, kind: RelocationKind::Abs64, symbol, addend: 0 });
                let start = Some(SectionKind::Relocated.at(offset));
                let entry =
                    super::Symbol { start, binding: Binding::Omitted, ..self.symbols[symbol.0 as usize].clone() };
                self.add_symbol(entry)
            });
        }
        self[SectionKind::Text].relocations = relocations;
    }

    /// ROCr reads `.symtab` and not only the dynamic table, and refuses a global name that it has already loaded.
    fn localize_hidden_symbols(&mut self) {
        for symbol in &mut self.symbols {
            if symbol.visibility == Visibility::Hidden && symbol.binding != Binding::Omitted {
                symbol.binding = Binding::Local;
            }
        }
    }

    fn plan(&self, present: &[SectionKind]) -> Plan {
        let mut plan = Plan::default();
        let mut offset = HEADER_BYTES;
        for (number, (kinds, p_flags)) in SEGMENTS.into_iter().enumerate() {
            let kinds = kinds.iter().copied().filter(|kind| present.contains(kind));
            let Some(p_align) = kinds.clone().map(|kind| self[kind].align.bytes()).max() else { continue };
            let p_offset = if number == 0 { 0 } else { offset.next_multiple_of(p_align) };
            let p_align = PAGE.max(p_align);
            // A segment starts on a page of its own, as far into it as it lies in the file.
            let p_vaddr = plan.end.next_multiple_of(p_align) + p_offset % p_align;
            offset = offset.max(p_offset);
            for kind in kinds {
                let start = self[kind].align.round_up(offset);
                plan.addresses[kind as usize] = start - p_offset + p_vaddr;
                plan.end = plan.addresses[kind as usize] + self[kind].size();
                plan.offsets[kind as usize] = start;
                offset = start + self[kind].bytes.len() as u64;
            }
            let load = segment(elf::PT_LOAD, p_flags, p_offset, p_vaddr, offset - p_offset, p_align);
            plan.segments.push(ProgramHeader { p_memsz: plan.end - p_vaddr, ..load });
        }
        for &kind in present.iter().filter(|kind| !kind.is_loaded()) {
            plan.offsets[kind as usize] = self[kind].align.round_up(offset);
            offset = plan.offsets[kind as usize] + self[kind].size();
        }
        plan
    }

    /// Applies the relative relocations, and returns the absolute ones, by address.
    fn relocate(&mut self, plan: &Plan) -> Result<Vec<Relocation>, LinkError> {
        let mut dynamic = Vec::new();
        for kind in SectionKind::ALL {
            for relocation in std::mem::take(&mut self[kind].relocations) {
                let symbol = &self.symbols[relocation.symbol.0 as usize];
                let offset = plan.addresses[kind as usize] + relocation.offset;
                let value = match (symbol.start, relocation.kind) {
                    (Some(start), _) => {
                        let address = plan.addresses[start.section as usize].wrapping_add(start.offset);
                        address.wrapping_add_signed(relocation.addend)
                    }
                    (None, _) if !kind.is_loaded() => 0,
                    (None, RelocationKind::Abs64) if symbol.visibility == Visibility::Default => {
                        dynamic.push(Relocation { offset, ..relocation });
                        continue;
                    }
                    // Nothing else can define it, so it is null.
                    (None, RelocationKind::Abs64) if symbol.binding == Binding::Weak => {
                        let place = &mut self[kind].bytes[relocation.offset as usize..][..8];
                        place.copy_from_slice(&relocation.addend.to_le_bytes());
                        continue;
                    }
                    _ => return Err(LinkError::Undefined(symbol.name.clone())),
                };
                let (absolute, distance) = (value.to_le_bytes(), value.wrapping_sub(offset).to_le_bytes());
                let patch = match relocation.kind {
                    // Debug information counts from an image that is loaded at 0.
                    RelocationKind::Abs64 if !kind.is_loaded() => &absolute[..],
                    RelocationKind::Abs32 if !kind.is_loaded() => &absolute[..4],
                    RelocationKind::Rel64 => &distance[..],
                    RelocationKind::Rel32Lo => &distance[..4],
                    RelocationKind::Rel32Hi => &distance[4..],
                    RelocationKind::Abs64 => {
                        let (kind, addend) = (RelocationKind::Relative64, value as i64);
                        dynamic.push(Relocation { offset, kind, addend, ..relocation });
                        continue;
                    }
                    _ => return Err(LinkError::NarrowAddress(symbol.name.clone())),
                };
                self[kind].bytes[relocation.offset as usize..][..patch.len()].copy_from_slice(patch);
            }
        }
        Ok(dynamic)
    }

    fn write_loadable(&self, parts: &[Part], plan: Plan, dynamic: &[Relocation]) -> Result<Vec<u8>, LinkError> {
        let has_note = parts.iter().any(|part| part.kind == SectionKind::Note);
        let mut file = Vec::new();
        let mut writer = Writer::new_single_phase(Endianness::Little, true, &mut file);
        writer.write_file_header(&FileHeader { e_type: elf::ET_DYN, ..self.header })?;
        writer.write_program_headers_placeholder(plan.segments.len() as u32 + 2 + u32::from(has_note));

        let mut headers = Vec::new();
        for part in parts {
            let name = writer.add_section_name(part.name().as_bytes());
            writer.pad_until(
                plan.offsets[part.kind as usize] + if part.kind == SectionKind::Zeroed { 0 } else { part.start },
            );
            headers.push(SectionHeader {
                sh_name: writer.section_name_offset(Some(name)),
                sh_addr: plan.addresses[part.kind as usize] + part.start,
                sh_offset: writer.offset(),
                ..part.header()
            });
            writer.write(self.bytes_of(part));
        }

        let tables = self.write_loader_tables(&mut writer, parts, &plan, dynamic)?;
        let relocations_name = (!dynamic.is_empty()).then(|| writer.add_section_name(b".rela.dyn"));
        writer.write_null_symbol();
        let (_, first_global) = self.write_symbols(&mut writer, |at| plan.place(parts, at), 1);
        writer.write_strtab()?;
        writer.write_shstrtab()?;

        writer.write_null_section_header();
        for header in &headers {
            writer.write_section_header(header);
        }
        writer.write_dynstr_section_header(tables.strings + tables.shift);
        writer.write_dynsym_section_header(tables.symbols + tables.shift, 1);
        writer.write_hash_section_header(tables.hash + tables.shift);
        if relocations_name.is_some() {
            let sh_name = writer.section_name_offset(relocations_name);
            writer.write_section_header(&SectionHeader {
                sh_name,
                sh_type: elf::SHT_RELA,
                sh_flags: elf::SHF_ALLOC,
                sh_addr: tables.relocations + tables.shift,
                sh_offset: tables.relocations,
                sh_size: RELA_BYTES * dynamic.len() as u64,
                sh_link: headers.len() as u32 + 2,
                sh_info: 0,
                sh_addralign: 8,
                sh_entsize: RELA_BYTES,
            });
        }
        writer.write_dynamic_section_header(tables.dynamic + tables.shift);
        writer.write_strtab_section_header();
        writer.write_symtab_section_header(first_global);
        writer.write_shstrtab_section_header();

        let mut segments = plan.segments;
        for (p_type, start, align) in [(elf::PT_LOAD, tables.symbols, PAGE), (elf::PT_DYNAMIC, tables.dynamic, 8)] {
            segments.push(segment(p_type, READ_WRITE, start, start + tables.shift, tables.end - start, align));
        }
        if has_note {
            let note = &headers[0];
            segments.push(segment(elf::PT_NOTE, elf::PF_R, note.sh_offset, note.sh_addr, note.sh_size, 4));
        }
        let mut header = Vec::new();
        writer.write_headers_to(&mut header, &segments)?;
        file[..header.len()].copy_from_slice(&header);
        Ok(file)
    }

    fn write_loader_tables<'a>(
        &'a self,
        writer: &mut SinglePhaseWriter<'a>,
        parts: &[Part],
        plan: &Plan,
        dynamic: &[Relocation],
    ) -> Result<LoaderTables, LinkError> {
        let symbols = writer.write_null_dynamic_symbol();
        let shift = plan.end.saturating_sub(symbols - symbols % PAGE).next_multiple_of(PAGE);
        let mut indices = vec![0; self.symbols.len()];
        let mut hashes = vec![None];
        for (symbol, index) in self.symbols.iter().zip(&mut indices) {
            if matches!(symbol.binding, Binding::Global | Binding::Weak) {
                let name = writer.add_dynamic_string(symbol.name.as_bytes());
                let entry = symbol.entry(|at| plan.place(parts, at));
                *index =
                    writer.write_dynamic_symbol(&Sym { st_name: writer.dynamic_string_offset(Some(name)), ..entry }).0;
                hashes.push(Some(elf::hash(symbol.name.as_bytes())));
            }
        }
        let count = hashes.len() as u32;
        let hash = writer.write_hash(count, count, |index| hashes[index as usize]);
        let (strings, strings_size) = writer.write_dynstr()?;

        let relocations = writer.write_align_relocation();
        for relocation in dynamic {
            let is_relative = relocation.kind == RelocationKind::Relative64;
            let r_sym = if is_relative { 0 } else { indices[relocation.symbol.0 as usize] };
            let r_type = elf::RelocationType(relocation.kind as u32);
            writer.write_relocation(
                true,
                &Rel { r_offset: relocation.offset, r_sym, r_type, r_addend: relocation.addend },
            );
        }

        let dynamic_offset = writer.write_align_dynamic();
        let entries = [
            (elf::DT_RELA, relocations + shift),
            (elf::DT_RELASZ, RELA_BYTES * dynamic.len() as u64),
            (elf::DT_RELAENT, RELA_BYTES),
            (elf::DT_SYMTAB, symbols + shift),
            (elf::DT_SYMENT, size_of::<elf::Sym64<Endianness>>() as u64),
            (elf::DT_STRTAB, strings + shift),
            (elf::DT_STRSZ, strings_size.into()),
            (elf::DT_HASH, hash + shift),
            (elf::DT_NULL, 0),
        ];
        for (tag, value) in entries.into_iter().skip(if dynamic.is_empty() { 3 } else { 0 }) {
            writer.write_dynamic(tag, value)?;
        }
        Ok(LoaderTables { symbols, hash, strings, relocations, dynamic: dynamic_offset, end: writer.offset(), shift })
    }
}

/// File offsets, each of which lies `shift` below its address.
struct LoaderTables {
    symbols: u64,
    hash: u64,
    strings: u64,
    relocations: u64,
    dynamic: u64,
    end: u64,
    shift: u64,
}

fn segment(
    p_type: elf::ProgramType,
    p_flags: elf::ProgramFlags,
    p_offset: u64,
    p_vaddr: u64,
    size: u64,
    p_align: u64,
) -> ProgramHeader {
    ProgramHeader { p_type, p_flags, p_offset, p_vaddr, p_paddr: p_vaddr, p_filesz: size, p_memsz: size, p_align }
}
