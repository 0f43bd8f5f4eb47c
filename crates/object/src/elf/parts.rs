//! The sections of the file. The bytes of one [`SectionKind`] make the usual section, and then any that have names of
//! their own.

use gcnc_target::Align;
use object::elf;
use object::write::elf::SectionHeader;

use super::{LinkError, Object, SectionKind, SectionOffset, StructorArray};

/// More would need ELF's extended numbering, since each may bring a group and a table of relocations.
const MAX_SECTIONS: usize = 21_000;

#[derive(Clone, Debug)]
pub struct SectionName {
    pub name: String,
    pub comdat: Option<String>,
    pub is_retained: bool,
}

/// Where a named section starts among the bytes of its kind.
#[derive(Debug)]
pub(super) struct Split {
    name: SectionName,
    /// The size and alignment of the bytes before it.
    previous: (u64, Align),
    start: u64,
    align: Align,
}

/// One section of the file.
#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    pub kind: SectionKind,
    pub name: Option<&'a SectionName>,
    pub start: u64,
    pub size: u64,
    pub align: Align,
}

impl Object {
    /// What is added to `kind` from now on goes into the section `name`.
    pub fn open_named_section(&mut self, kind: SectionKind, name: SectionName, align: Align) {
        let section = &mut self[kind];
        let previous = (section.size(), section.align);
        // With a gap, the end of one section is never the start of the next.
        let start = align.round_up(section.size() + 1);
        section.splits.push(Split { name, previous, start, align });
        section.align = section.align.max(align);
        if kind == SectionKind::Zeroed {
            section.zeroed = start;
        } else {
            section.bytes.resize(start as usize, 0);
        }
    }

    pub fn are_in_one_section(&self, a: SectionOffset, b: SectionOffset) -> bool {
        let number = |at: SectionOffset| self[at.section].splits.partition_point(|split| split.start <= at.offset);
        a.section == b.section && number(a) == number(b)
    }

    /// In order of their kinds and offsets.
    pub(super) fn parts(&self) -> Result<Vec<Part<'_>>, LinkError> {
        let mut parts = Vec::new();
        for kind in self.present_sections() {
            let (section, splits) = (&self[kind], &self[kind].splits);
            let until = |next: usize| splits.get(next).map_or((section.size(), section.align), |it| it.previous);
            let (size, align) = until(0);
            let has_symbol = || self.symbols.iter().any(|symbol| symbol.start == Some(kind.at(0)));
            if size > 0 || kind == SectionKind::Text || splits.is_empty() || has_symbol() {
                parts.push(Part { kind, name: None, start: 0, size, align });
            }
            for (index, Split { name, start, align, .. }) in splits.iter().enumerate() {
                let size = until(index + 1).0 - start;
                parts.push(Part { kind, name: Some(name), start: *start, size, align: *align });
            }
        }
        if parts.len() > MAX_SECTIONS { Err(LinkError::TooManySections(MAX_SECTIONS)) } else { Ok(parts) }
    }

    pub(super) fn bytes_of(&self, part: &Part) -> &[u8] {
        self[part.kind].bytes.get(part.start as usize..(part.start + part.size) as usize).unwrap_or_default()
    }
}

impl<'a> Part<'a> {
    pub fn name(&self) -> &'a str {
        self.name.map_or(self.kind.name(), |named| &named.name)
    }

    pub fn comdat(&self) -> Option<&'a str> {
        self.name?.comdat.as_deref()
    }

    /// All but its name and its place.
    pub fn header(&self) -> SectionHeader {
        let mut header = SectionHeader { sh_size: self.size, sh_addralign: self.align.bytes(), ..self.kind.header() };
        if let Some((array, _)) = StructorArray::of_section(self.name()) {
            header.sh_type = array.section_type();
        }
        if self.comdat().is_some() {
            header.sh_flags |= elf::SHF_GROUP;
        }
        if self.name.is_some_and(|named| named.is_retained) {
            header.sh_flags |= elf::SHF_GNU_RETAIN;
        }
        header
    }
}

/// The position of the part that holds `at`, and the offset there.
pub(super) fn locate(parts: &[Part], at: SectionOffset) -> (usize, u64) {
    let position = parts.partition_point(|part| (part.kind, part.start) <= (at.section, at.offset)).saturating_sub(1);
    (position, at.offset.wrapping_sub(parts[position].start))
}
