//! What a symbol stands for: a function's code, a variable's contents, or a place in another symbol.

use gcnc_mir::{FloatMode, Symbol, SymbolRef};
use gcnc_object::elf::SectionKind;
use gcnc_target::{Align, Target};

use crate::debug::Mark;
use crate::stream::Stream;
use crate::{Kernel, Resources, Shader};

#[derive(Clone, Debug)]
pub enum Definition {
    Function(Box<FunctionDefinition>),
    Variable(Variable),
    /// Another name for a place in a function or variable that the module defines. `target` is no alias itself.
    Alias {
        target: Symbol,
        offset: i64,
    },
}

#[derive(Clone, Debug)]
pub struct FunctionDefinition {
    pub code: Code,
    /// Raised to what the hardware needs.
    pub align: Align,
    /// For a kernel or shader, this covers everything that it calls.
    pub resources: Resources,
    pub kind: FunctionKind,
}

#[derive(Clone, Debug)]
pub enum FunctionKind {
    Callable,
    Kernel(Kernel),
    Shader(Shader),
}

/// A variable in global or constant memory.
#[derive(Clone, Debug, Default)]
pub struct Variable {
    pub size: u64,
    pub align: Align,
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
    /// A symbol whose address is subtracted.
    pub minus: Option<Symbol>,
    pub addend: i64,
}

/// The hardware takes the address of a kernel or shader without its low eight bits.
const ENTRY_ALIGN: Align = Align::from_log2(8);

impl FunctionDefinition {
    pub(crate) fn alignment(&self) -> Align {
        let of_assembly = self.code.assembled.as_ref().map_or(Align::BYTE, |stream| stream.align);
        let of_kind = if matches!(self.kind, FunctionKind::Callable) { Align::DWORD } else { ENTRY_ALIGN };
        self.align.max(of_assembly).max(of_kind)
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

/// The body of a function, as text or as machine code.
#[derive(Clone, Debug)]
pub struct Code {
    /// A VOPD pair counts once. Inline assembly counts neither here nor in `size`.
    pub instructions: u32,
    /// In bytes.
    pub size: u32,
    pub(crate) target: Target,
    pub(crate) float_mode: FloatMode,
    pub(crate) is_text: bool,
    /// The same code as text, for [`Module::to_assembly`](crate::Module::to_assembly).
    pub(crate) as_text: Option<Box<Code>>,
    pub(crate) contents: Box<[u8]>,
    /// The offsets in the machine code of the literals that hold addresses.
    pub(crate) references: Vec<(usize, SymbolRef)>,
    /// What inline assembly has left for the object file.
    pub(crate) assembled: Option<Box<Stream>>,
    pub(crate) marks: Vec<Mark>,
}

impl Code {
    /// A line for each block and each instruction, if the module is written as assembly.
    pub fn text(&self) -> Option<&str> {
        std::str::from_utf8(&self.contents).ok().filter(|_| self.is_text)
    }
}
