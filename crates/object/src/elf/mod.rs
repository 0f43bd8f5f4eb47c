//! Sections, symbols and relocations, and the two kinds of ELF file that hold them.

pub mod link;
mod loadable;
mod parts;
mod relocatable;
mod section_kind;
mod structors;

use std::ops::{Index, IndexMut};

use gcnc_target::{Align, CodeObjectVersion, Os, Target};
use object::elf;
use object::write::elf::{FileHeader, SinglePhaseWriter, Sym};

pub use parts::SectionName;
pub use section_kind::SectionKind;
pub use structors::StructorArray;

/// Zeroed variables take no room in the file.
pub const MAX_ZEROED_BYTES: u64 = 1 << 48;

const AMDHSA: elf::OsAbi = elf::OsAbi(64);

#[derive(Debug, thiserror::Error)]
pub enum LinkError {
    #[error("`{0}` is not defined, and a code object cannot be linked to it; define it, or write an object file")]
    Undefined(String),
    #[error("a code object cannot hold the 32-bit address of `{0}`")]
    NarrowAddress(String),
    #[error("the file would have more than {0} sections")]
    TooManySections(usize),
    #[error("cannot write the ELF file: {0}")]
    Elf(#[from] object::write::Error),
}

#[derive(Debug, Default)]
pub struct Section {
    pub bytes: Vec<u8>,
    /// The size of `SectionKind::Zeroed`, which has no bytes.
    pub zeroed: u64,
    pub align: Align,
    pub relocations: Vec<Relocation>,
    splits: Vec<parts::Split>,
}

impl Section {
    pub fn size(&self) -> u64 {
        self.bytes.len() as u64 + self.zeroed
    }
}

/// The index of a symbol in [`Object::symbols`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SymbolId(pub u32);

#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: String,
    /// `None` if the symbol is undefined.
    pub start: Option<SectionOffset>,
    pub size: u64,
    pub kind: SymbolKind,
    pub binding: Binding,
    pub visibility: Visibility,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SectionOffset {
    pub section: SectionKind,
    pub offset: u64,
}

/// Numbered as in `st_info`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Unknown = 0,
    Variable = 1,
    Function = 2,
    /// A kernel that starts with an `amd_kernel_code_t`.
    HeadedKernel = 10,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// Absent from the symbol table.
    Omitted,
    Local,
    Global,
    Weak,
}

/// Numbered as in `st_other`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Visibility {
    #[default]
    Default = 0,
    Hidden = 2,
    Protected = 3,
}

#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    pub offset: u64,
    pub kind: RelocationKind,
    pub symbol: SymbolId,
    pub addend: i64,
}

/// The `R_AMDGPU_*` types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocationKind {
    Abs32Lo = 1,
    Abs32Hi = 2,
    Abs64 = 3,
    Rel64 = 5,
    Abs32 = 6,
    GotPcRel32Lo = 8,
    GotPcRel32Hi = 9,
    Rel32Lo = 10,
    Rel32Hi = 11,
    Relative64 = 13,
}

#[derive(Debug)]
pub struct Object {
    /// Of a relocatable file.
    header: FileHeader,
    sections: [Section; SectionKind::ALL.len()],
    pub symbols: Vec<Symbol>,
}

impl Index<SectionKind> for Object {
    type Output = Section;

    fn index(&self, kind: SectionKind) -> &Section {
        &self.sections[kind as usize]
    }
}

impl IndexMut<SectionKind> for Object {
    fn index_mut(&mut self, kind: SectionKind) -> &mut Section {
        &mut self.sections[kind as usize]
    }
}

impl Object {
    const NOTE_OWNER: &str = "AMDGPU";
    const NT_AMDGPU_METADATA: u32 = 32;

    pub fn new(target: Target, code_object_version: CodeObjectVersion) -> Object {
        Self::with_header(file_header(&target, code_object_version))
    }

    fn with_header(header: FileHeader) -> Object {
        Object { header, sections: Default::default(), symbols: Vec::new() }
    }

    /// Adds a symbol without a name, for relocations to count from.
    pub fn add_anchor(&mut self, start: SectionOffset) -> SymbolId {
        self.add_symbol(Symbol { start: Some(start), ..Symbol::NOTHING })
    }

    pub fn add_symbol(&mut self, symbol: Symbol) -> SymbolId {
        self.symbols.push(symbol);
        SymbolId(self.symbols.len() as u32 - 1)
    }

    /// Adds the note that describes the kernels or the pipeline.
    pub fn add_metadata(&mut self, metadata: &rmpv::Value) {
        let mut bytes = Vec::new();
        rmpv::encode::write_value(&mut bytes, metadata).expect("a vector takes any number of bytes");
        self.add_note(Self::NOTE_OWNER, Self::NT_AMDGPU_METADATA, &bytes);
    }

    fn add_note(&mut self, owner: &str, kind: u32, contents: &[u8]) {
        let section = &mut self[SectionKind::Note];
        section.align = Align::DWORD;
        section
            .bytes
            .extend([owner.len() as u32 + 1, contents.len() as u32, kind].map(u32::to_le_bytes).as_flattened());
        for (part, terminator) in [(owner.as_bytes(), 1), (contents, 0)] {
            section.bytes.extend_from_slice(part);
            section.bytes.resize((section.bytes.len() + terminator).next_multiple_of(4), 0);
        }
    }

    /// The kinds of section that go into the file.
    fn present_sections(&self) -> Vec<SectionKind> {
        let mut present = SectionKind::ALL.map(|kind| kind == SectionKind::Text || self[kind].size() > 0);
        for start in self.symbols.iter().filter_map(|symbol| symbol.start) {
            present[start.section as usize] = true;
        }
        SectionKind::ALL.into_iter().filter(|kind| present[*kind as usize]).collect()
    }

    /// Writes the symbols that are not omitted, local ones first. Returns each one's index, and the first global's,
    /// which comes in as the number of symbols written before.
    fn write_symbols<'a>(
        &'a self,
        writer: &mut SinglePhaseWriter<'a>,
        place: impl Fn(SectionOffset) -> (u32, u64),
        mut first_global: u32,
    ) -> (Vec<u32>, u32) {
        let mut indices = vec![0; self.symbols.len()];
        for local in [true, false] {
            for (symbol, index) in self.symbols.iter().zip(&mut indices) {
                if symbol.binding != Binding::Omitted && (symbol.binding == Binding::Local) == local {
                    let name = writer.add_string(symbol.name.as_bytes());
                    let st_name = writer.string_offset(Some(name));
                    *index = writer.write_symbol(&Sym { st_name, ..symbol.entry(&place) }).0;
                    first_global += u32::from(local);
                }
            }
        }
        (indices, first_global)
    }
}

impl Symbol {
    const NOTHING: Self = Self {
        name: String::new(),
        start: None,
        size: 0,
        kind: SymbolKind::Unknown,
        binding: Binding::Omitted,
        visibility: Visibility::Default,
    };

    /// `place` gives the index of a section, and the symbol's value.
    fn entry(&self, place: impl Fn(SectionOffset) -> (u32, u64)) -> Sym {
        let (section, st_value) = self.start.map(place).map_or((None, 0), |(section, value)| (Some(section), value));
        let binding = match self.binding {
            Binding::Omitted | Binding::Local => elf::STB_LOCAL,
            Binding::Global => elf::STB_GLOBAL,
            Binding::Weak => elf::STB_WEAK,
        };
        let st_info = elf::SymbolInfo::new(binding, elf::SymbolType(self.kind as u8));
        let st_other = elf::SymbolOther(self.visibility as u8);
        Sym { section, st_name: 0, st_info, st_other, st_shndx: elf::SHN_UNDEF, st_value, st_size: self.size }
    }
}

fn file_header(target: &Target, code_object_version: CodeObjectVersion) -> FileHeader {
    let (os_abi, abi_version) = match target.os {
        Os::AmdHsa => (AMDHSA.0, code_object_version.number() - 2),
        Os::AmdPal => (65, 0),
        Os::Mesa3d => (66, 0),
        Os::None => (0, 0),
    };
    let Target { processor, xnack, sramecc, os, .. } = *target;
    // Only HSA tells "any" from "on".
    let settings = match os {
        Os::AmdHsa => (xnack as u32) << 8 | (sramecc as u32) << 10,
        _ => u32::from(xnack.may_be_on()) << 8 | u32::from(sramecc.may_be_on()) << 9,
    };
    let generic_version = u32::from(processor.is_generic_target() && os == Os::AmdHsa) << 24;
    let e_flags = elf::FileFlags(u32::from(processor.elf_machine) | settings | generic_version);
    FileHeader {
        os_abi: elf::OsAbi(os_abi),
        abi_version,
        e_type: elf::ET_REL,
        e_machine: elf::EM_AMDGPU,
        e_entry: 0,
        e_flags,
    }
}
