//! The description of a compiled module, from which both the assembly and the object file are written.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use gcnc_mir::Symbol;
use gcnc_object::elf::SectionKind;
use gcnc_target::{Features, Generation, Os, Target};

use crate::name::Name;
use crate::{Code, Error, Kernel, PalMetadata, Resources, Shader, Visibility};

const MAX_ALIAS_CHAIN: usize = 256;

/// The kind of file to produce.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileType {
    Assembly,
    /// A relocatable ELF object.
    Object,
    /// A linked ELF object that a runtime can load.
    CodeObject,
}

/// Symbols are declared first. Functions are then emitted on any number of threads, and defined in any order.
#[derive(Debug)]
pub struct Module {
    pub target: Target,
    pub file_type: FileType,
    /// 5 or 6. Only `amdhsa` has one.
    pub code_object_version: u8,
    /// The format strings of `llvm.printf.fmts`.
    pub printf_formats: Vec<String>,
    /// Module-level inline assembly.
    pub inline_asm: String,
    pub pal_metadata: PalMetadata,
    pub(crate) globals: PrimaryMap<Symbol, Global>,
}

#[derive(Debug)]
pub(crate) struct Global {
    pub name: Name,
    pub linkage: Linkage,
    pub visibility: Visibility,
    /// Without one, the symbol is external if anything refers to it, and is otherwise left out.
    pub definition: Option<Definition>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    External,
    /// `weak`, `linkonce`, `common`, `extern_weak` and their kin.
    Weak,
    Internal,
    /// Internal, and absent from the symbol table.
    Private,
}

#[derive(Debug)]
pub enum Definition {
    Function(Box<FunctionDefinition>),
    Variable(Variable),
    /// Another name for a place in a function or variable that the module defines.
    Alias {
        target: Symbol,
        offset: i64,
    },
    /// LDS whose address is left to the linker.
    Lds {
        size: u32,
        align_log2: u8,
    },
}

#[derive(Debug)]
pub struct FunctionDefinition {
    pub code: Code,
    /// Raised to what the hardware needs.
    pub align_log2: u8,
    /// For a kernel or shader, this covers everything that it calls.
    pub resources: Resources,
    pub kind: FunctionKind,
}

#[derive(Debug)]
pub enum FunctionKind {
    Callable,
    Kernel(Kernel),
    Shader(Shader),
}

/// A variable in global or constant memory.
#[derive(Clone, Debug, Default)]
pub struct Variable {
    pub size: u64,
    pub align_log2: u8,
    pub is_constant: bool,
    /// The start of its contents. The rest is zero.
    pub bytes: Vec<u8>,
    /// In order of their offsets.
    pub pointers: Vec<Pointer>,
}

/// The address of a symbol, stored in a variable.
#[derive(Clone, Copy, Debug)]
pub struct Pointer {
    pub offset: u64,
    /// 4 or 8.
    pub bytes: u8,
    pub symbol: Symbol,
    pub addend: i64,
}

impl Linkage {
    pub(crate) fn is_local(self) -> bool {
        matches!(self, Linkage::Internal | Linkage::Private)
    }
}

impl FunctionDefinition {
    pub(crate) fn alignment_log2(&self) -> u8 {
        self.align_log2.max(if matches!(self.kind, FunctionKind::Callable) { 2 } else { 8 })
    }
}

impl Variable {
    pub(crate) fn section(&self) -> SectionKind {
        match (self.is_constant, self.pointers.is_empty()) {
            (true, true) => SectionKind::ReadOnly,
            (true, false) => SectionKind::Relocated,
            (false, true) if self.bytes.iter().all(|byte| *byte == 0) => SectionKind::Zeroed,
            (false, _) => SectionKind::Data,
        }
    }
}

impl Module {
    pub fn new(target: Target, file_type: FileType, code_object_version: u8) -> Module {
        let globals = PrimaryMap::new();
        Module {
            target,
            file_type,
            code_object_version,
            printf_formats: Vec::new(),
            inline_asm: String::new(),
            pal_metadata: PalMetadata::default(),
            globals,
        }
    }

    /// Adds the next symbol; they count from 0. `name` is empty for an unnamed global.
    pub fn declare(&mut self, name: &[u8], linkage: Linkage, visibility: Visibility) -> Result<Symbol, Error> {
        let name = Name::new(name, linkage, self.globals.next_key())?;
        Ok(self.globals.push(Global { name, linkage, visibility, definition: None }))
    }

    pub fn define(&mut self, symbol: Symbol, definition: Definition) {
        self.globals[symbol].definition = Some(definition);
    }

    /// Prints or encodes the body of `symbol`, in which only inline assembly is left of the pseudo-instructions.
    pub fn emit_function(&self, symbol: Symbol, function: &gcnc_mir::Function) -> Result<Code, Error> {
        crate::code::emit(self, symbol, function)
    }

    /// The whole file, in pieces. Joining them would take as much memory again.
    pub fn finish(self) -> Result<Vec<Vec<u8>>, Error> {
        self.check_names()?;
        match self.file_type {
            FileType::Assembly => crate::listing::write(self),
            FileType::Object => Ok(vec![crate::binary::build(self)?.relocatable()?]),
            FileType::CodeObject => Ok(vec![crate::binary::build(self)?.loadable()?]),
        }
    }

    /// The alignment, as a power of two, and the number of dwords of the padding that prefetching may read.
    pub(crate) fn end_padding(&self) -> Option<(u8, usize)> {
        let needed = self.target.has(Features::CODE_END_PADDING) && matches!(self.target.os, Os::AmdHsa | Os::AmdPal);
        let line_log2 = if self.target.generation() >= Generation::Gfx11 { 7 } else { 6 };
        (needed && self.functions().next().is_some()).then_some((line_log2, 3 << (line_log2 - 2)))
    }

    /// Which symbols belong in the file: those that are defined, and those that a definition refers to.
    pub(crate) fn needed_symbols(&self) -> SecondaryMap<Symbol, bool> {
        let mut needed = SecondaryMap::new();
        for (symbol, global) in &self.globals {
            match &global.definition {
                Some(Definition::Function(function)) => {
                    function.code.references.iter().for_each(|(_, reference)| needed[reference.symbol] = true);
                }
                Some(Definition::Variable(variable)) => {
                    variable.pointers.iter().for_each(|pointer| needed[pointer.symbol] = true);
                }
                Some(Definition::Alias { .. } | Definition::Lds { .. }) => {}
                None => continue,
            }
            needed[symbol] = true;
        }
        needed
    }

    /// The function or variable that a symbol finally stands for, and the offset into it.
    pub(crate) fn resolve(&self, alias: Symbol) -> Result<(Symbol, i64), Error> {
        let (mut symbol, mut total) = (alias, 0_i64);
        for _ in 0..MAX_ALIAS_CHAIN {
            match self.globals[symbol].definition {
                Some(Definition::Alias { target, offset }) => (symbol, total) = (target, total.wrapping_add(offset)),
                Some(Definition::Function(_) | Definition::Variable(_)) => return Ok((symbol, total)),
                _ => break,
            }
        }
        Err(Error::BadAlias(self.globals[alias].name.plain().to_owned()))
    }

    pub(crate) fn functions(&self) -> impl Iterator<Item = (&Global, &FunctionDefinition)> {
        self.globals.values().filter_map(|global| match &global.definition {
            Some(Definition::Function(function)) => Some((global, &**function)),
            _ => None,
        })
    }
}
