//! The description of a compiled module, from which both the assembly and the object file are written.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use gcnc_mir::{Loc, Symbol};
use gcnc_target::{Align, CodeObjectVersion, Opcode, Os, Target};

use crate::debug::DebugInfo;
use crate::name::Name;
use crate::parse::{ExpansionBudget, Purpose, Scope, assemble_into};
use crate::stream::{S_CODE_END, S_NOP, Stream};
use crate::{Definition, Error, FunctionDefinition, Linkage, PalMetadata, Placement, Visibility};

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
#[derive(Clone, Debug)]
pub struct Module {
    pub target: Target,
    pub file_type: FileType,
    /// Whether code is also printed, for [`Self::to_assembly`].
    pub keeps_text: bool,
    /// 4 to 6. Only `amdhsa` has one.
    pub code_object_version: CodeObjectVersion,
    /// The format strings of `llvm.printf.fmts`.
    pub printf_formats: Vec<String>,
    /// Module-level inline assembly.
    pub(crate) inline_asm: String,
    /// For an object file, its code, and what it defines for the assembly in functions.
    pub(crate) assembled: Stream,
    pub(crate) scope: Scope,
    pub pal_metadata: PalMetadata,
    /// Whether code notes its locations, for [`Self::add_debug_info`].
    pub marks_locs: bool,
    pub(crate) debug_info: DebugInfo,
    pub(crate) globals: PrimaryMap<Symbol, Global>,
}

#[derive(Clone, Debug)]
pub(crate) struct Global {
    pub name: Name,
    pub linkage: Linkage,
    pub visibility: Visibility,
    /// Without one, it goes into the usual section for its contents.
    pub placement: Option<Box<Placement>>,
    /// Without one, the symbol is external if anything refers to it, and is otherwise left out.
    pub definition: Option<Definition>,
}

impl Module {
    pub fn new(target: Target, file_type: FileType, code_object_version: CodeObjectVersion) -> Module {
        let globals = PrimaryMap::new();
        Module {
            target,
            file_type,
            keeps_text: false,
            code_object_version,
            printf_formats: Vec::new(),
            inline_asm: String::new(),
            assembled: Stream::default(),
            scope: Scope::default(),
            pal_metadata: PalMetadata::default(),
            marks_locs: false,
            debug_info: DebugInfo::default(),
            globals,
        }
    }

    /// Sets the module's own assembly, before any function is emitted.
    pub fn set_inline_asm(&mut self, source: String) -> Result<(), Error> {
        if self.file_type != FileType::Assembly {
            assemble_into(&source, &self.target, Loc::NONE, Purpose::Module, &mut self.scope, &mut self.assembled)?;
            self.assembled.resolve(&self.target)?;
        }
        self.inline_asm = source;
        Ok(())
    }

    /// What the assembly of all its functions draws on.
    pub fn expansion_budget(&self) -> &ExpansionBudget {
        &self.scope.budget
    }

    /// Adds the next symbol; they count from 0.
    pub fn declare(&mut self, name: &[u8], linkage: Linkage, visibility: Visibility) -> Result<Symbol, Error> {
        let name = Name::new(name, linkage, self.globals.next_key())?;
        Ok(self.globals.push(Global { name, linkage, visibility, placement: None, definition: None }))
    }

    pub fn define(&mut self, symbol: Symbol, definition: Definition) {
        self.globals[symbol].definition = Some(definition);
    }

    /// The same module as assembly, if it has kept its text.
    pub fn to_assembly(&self) -> Option<Module> {
        let mut copy = self.keeps_text.then(|| Module { file_type: FileType::Assembly, ..self.clone() })?;
        for global in copy.globals.values_mut() {
            if let Some(Definition::Function(function)) = &mut global.definition
                && let Some(text) = function.code.as_text.take()
            {
                function.code = *text;
            }
        }
        Some(copy)
    }

    /// The padding that prefetching may read: its alignment, its dwords, and what fills them.
    pub(crate) fn end_padding(&self) -> Option<(Align, usize, u32)> {
        let processor = self.target.processor;
        let needed = processor.end_padding_bytes > 0 && matches!(self.target.os, Os::AmdHsa | Os::AmdPal);
        let filler = if self.target.supports(Opcode::SCodeEnd) { S_CODE_END } else { S_NOP };
        let padding =
            (Align::covering(processor.code_line_bytes.into()), processor.end_padding_bytes as usize / 4, filler);
        (needed && self.functions().next().is_some()).then_some(padding)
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
                    let symbols = variable.pointers.iter().flat_map(|pointer| [Some(pointer.symbol), pointer.minus]);
                    symbols.flatten().for_each(|symbol| needed[symbol] = true);
                }
                Some(Definition::Alias { .. }) => {}
                None => continue,
            }
            needed[symbol] = true;
        }
        needed
    }

    pub(crate) fn functions(&self) -> impl Iterator<Item = (&Global, &FunctionDefinition)> {
        self.globals.values().filter_map(|global| match &global.definition {
            Some(Definition::Function(function)) => Some((global, &**function)),
            _ => None,
        })
    }
}
