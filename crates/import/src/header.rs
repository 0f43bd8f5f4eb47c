//! What an input says of itself as a whole.

use gcnc_ir::{GlobalId, Loc, Symbol};
use rustc_hash::FxHashMap;

/// A symbol by its place in one input, from 0, without those that have reserved names. All that a reader builds names
/// symbols this way, and the linker puts the module's ids in their place.
pub type InputSymbol = GlobalId;

#[derive(Default)]
pub struct Header {
    /// Where the input starts, for a message about all of it.
    pub loc: Loc,
    pub source_filename: Option<String>,
    pub triple: Option<(String, Loc)>,
    /// The lines of `module asm`.
    pub assembly: Vec<String>,
    pub comdats: FxHashMap<Symbol, ComdatKind>,
    /// The members of `llvm.used` and `llvm.compiler.used`.
    pub used: Vec<InputSymbol>,
    pub structors: Vec<crate::declarations::InputStructor>,
    pub(crate) flags: Vec<ModuleFlag>,
    pub(crate) opencl_version: Option<[u32; 2]>,
    pub(crate) printf_formats: Vec<String>,
    pub(crate) pal_registers: Vec<[u32; 2]>,
    pub(crate) pal_msgpack: Option<Vec<u8>>,
}

/// How the linker chooses among the groups of symbols that have one name.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum ComdatKind {
    #[default]
    Any,
    ExactMatch,
    Largest,
    NoDeduplicate,
    SameSize,
}

pub(crate) const CODE_OBJECT_VERSION: &str = "amdhsa_code_object_version";

/// An entry of `!llvm.module.flags` whose value is a number or a string.
pub(crate) struct ModuleFlag {
    pub key: String,
    pub behaviour: FlagBehaviour,
    pub value: FlagValue,
    pub loc: Loc,
}

/// What happens when two inputs give a flag different values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FlagBehaviour {
    Error,
    Warning,
    Override,
    Max,
    Min,
}

impl FlagBehaviour {
    /// `None` for those that take lists, none of which affects code.
    pub fn from_number(number: u64) -> Option<Self> {
        Some(match number {
            1 => Self::Error,
            2 => Self::Warning,
            4 => Self::Override,
            7 => Self::Max,
            8 => Self::Min,
            _ => return None,
        })
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum FlagValue {
    Number(u64),
    Text(String),
}

impl std::fmt::Display for FlagValue {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => write!(f, "{text:?}"),
        }
    }
}
