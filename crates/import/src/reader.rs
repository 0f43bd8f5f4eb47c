//! What a format gives the linker.

use std::ops::Range;

use gcnc_ir::{Body, Function, Global, GlobalId, Input, Loc, Module, Result};

use crate::body::Names;
use crate::debug_info::{BodyDebug, DebugId, DebugNode};
use crate::header::{Header, InputSymbol};
use crate::limits;
use crate::messages::refuse;

/// One input, of which no body has been read yet.
pub trait Reader: Sync {
    /// Called once.
    fn take_header(&mut self) -> Header;

    fn symbol_count(&self) -> usize;

    /// The symbol of this name, if the input defines it for others to use.
    fn find_definition(&mut self, name: &[u8]) -> Option<InputSymbol>;

    /// Called at most once for each symbol. An alias may name another alias.
    fn take_symbol(&mut self, module: &Module, symbol: InputSymbol) -> Result<Global>;

    /// The `!dbg` attachment of a variable.
    fn variable_debug_id(&self, symbol: InputSymbol) -> Option<DebugId>;

    /// About how many bytes a function's body would take as text.
    fn body_bytes(&self, symbol: InputSymbol) -> usize;

    /// Reads and verifies the body of `symbol`, which has become `function` in the module.
    fn read_body(&self, module: &Module, symbol: InputSymbol, function: GlobalId, names: Names) -> ReadBody;

    /// A debug node that is not a body's own.
    fn debug_node(&self, id: DebugId) -> DebugNode;
}

pub struct ReadBody {
    pub body: Result<Body>,
    /// After an error, this has at least the statement at fault.
    pub debug: BodyDebug,
    /// The function with its parameters' names and its metadata, in a format that keeps those with the body.
    pub declaration: Option<Box<Function>>,
    /// Where the body lies, in a format that a message cannot quote.
    pub locs: Option<Range<Loc>>,
}

/// Refuses a file of `length` bytes that is over the limit.
pub fn check_source_size(length: usize) -> Result<()> {
    if length > limits::SOURCE_BYTES {
        return refuse(format!("the file is larger than the limit of {} MiB", limits::SOURCE_BYTES >> 20));
    }
    Ok(())
}

/// Makes room in `module` for an input of `length` bytes, each of which has `locs_per_byte` locations.
pub fn add_input(module: &mut Module, length: usize, locs_per_byte: usize) -> Result<Input> {
    check_source_size(length)?;
    match module.locations.add_input(length * locs_per_byte) {
        Some(input) => Ok(input),
        None => refuse("the inputs together are larger than the limit of 2 GiB of text, or 512 MiB of bitcode"),
    }
}
