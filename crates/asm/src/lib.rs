//! Final machine IR out, as assembly or as an object file. Internal to gcnc, with no stable interface.
//!
//! A [`Module`] is written by `listing` or by `binary`, and assembling the first gives the bytes of the second. Every
//! instruction is encoded even when it is printed, so that none is printed that has no encoding.

mod binary;
mod debug;
mod definition;
mod descriptor;
mod emit;
mod entry;
mod error;
mod file;
mod graphics;
mod inline;
mod listing;
mod metadata;
mod module;
mod msgpack;
mod name;
mod named_symbols;
mod pal;
mod parse;
mod preload;
mod print;
mod sections;
mod stream;
mod syntax;
mod text;
mod yaml;

pub use definition::{Code, Definition, FunctionDefinition, FunctionKind, Pointer, Variable};
pub use entry::{Argument, Inputs, Kernel, LoaderEvent, Resources, Shader, Stage};
pub use error::Error;
pub use gcnc_object::elf::Visibility;
pub use inline::assemble_inline_asm;
pub use module::{FileType, Module};
pub use name::Linkage;
pub use pal::PalMetadata;
pub use parse::{ExpansionBudget, assemble};
pub use preload::Preload;
pub use print::disassemble;
pub use sections::Placement;
