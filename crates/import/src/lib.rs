//! What LLVM IR means, in whatever format it is read. Internal to gcnc: no stable interface.
//!
//! A reader knows a format's syntax, and how its values and blocks are named. It leaves to this crate all that another
//! format would have to repeat: which attributes and metadata matter, what old intrinsics have become, the repairs
//! that some producers need, and the [`limits`]. Each input becomes a [`Reader`], which gives its [`Header`], its
//! symbols, and one body at a time, built with a [`BodyBuilder`] on any thread.
//!
//! A [`Linker`] makes one program of the readers, and decides which symbols and bodies are read. The builders' errors
//! have no location unless their documentation says so: the reader knows best which bytes are at fault.

mod attributes;
mod body;
mod calls;
mod composites;
mod constants;
mod constrained;
mod conventions;
mod debug_info;
mod declarations;
mod header;
mod initializer;
mod instructions;
mod intrinsics;
mod lifetimes;
pub mod limits;
mod link;
pub mod messages;
mod metadata;
mod reader;
pub mod types;
mod upgrade;

pub use attributes::Attribute;
pub use body::{BodyBuilder, Form, Names};
pub use calls::CallSite;
pub use constants::AggregateKind;
pub use conventions::{calling_conv, calling_conv_keywords, calling_conv_number, sync_scope};
pub use debug_info::{BodyDebug, DebugId, DebugNode, language, language_named};
pub use declarations::{Contents, DataRoom, Declaration, SymbolName, is_reserved};
pub use header::{ComdatKind, Header, InputSymbol};
pub use intrinsics::Builtin;
pub use link::{Library, Linked, Linker, Wanted};
pub use metadata::{Metadata, MetadataTable};
pub use reader::{ReadBody, Reader, add_input, check_source_size};
