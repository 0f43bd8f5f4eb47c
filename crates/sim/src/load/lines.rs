//! The source lines of a code object, from its DWARF. Damaged tables give no lines, and no error.

use addr2line::Context;
use addr2line::gimli::{Dwarf, EndianSlice, LittleEndian, SectionId};
use rustc_hash::FxHashMap;

use crate::fault::SourceLine;

/// Of a chain of inlined calls, only the innermost are shown.
const MAX_FRAMES: usize = 16;

/// The `.debug_*` sections by name, relocated to the offsets of the image.
pub type DebugSections = FxHashMap<String, Vec<u8>>;

pub struct Lines<'a>(Option<Context<EndianSlice<'a, LittleEndian>>>);

impl<'a> Lines<'a> {
    pub fn new(sections: &'a DebugSections) -> Self {
        let section = |id: SectionId| {
            Ok::<_, ()>(EndianSlice::new(sections.get(id.name()).map_or(&[][..], Vec::as_slice), LittleEndian))
        };
        Self(Dwarf::load(section).ok().and_then(|dwarf| Context::from_dwarf(dwarf).ok()))
    }

    /// The line of the code at `offset`, and then that of each call that it was inlined at.
    pub fn at(&self, offset: u64) -> Vec<SourceLine> {
        let frames = self.0.as_ref().and_then(|context| context.find_frames(offset).skip_all_loads().ok());
        let Some(mut frames) = frames else { return Vec::new() };
        let line = |place: addr2line::Location| {
            Some(SourceLine { file: place.file?.to_owned(), line: place.line?, column: place.column.unwrap_or(0) })
        };
        let frames = std::iter::from_fn(|| frames.next().ok().flatten()).take(MAX_FRAMES);
        frames.filter_map(|frame| line(frame.location?)).collect()
    }
}
