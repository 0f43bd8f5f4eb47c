//! The lines of the source, by which the page names what has no name.

use gcnc_ir::{Loc, Locations, SOURCE_COMMENT};

use crate::html::shortened;

/// A line is shown for each run of its instructions, so a huge one would make the page quadratic.
const MAX_CHARACTERS: usize = 1000;

/// The source, with the offset at which each line starts.
pub struct Source<'a> {
    text: &'a [u8],
    starts: Vec<usize>,
}

impl<'a> Source<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let newlines = (0..text.len()).filter(|&offset| ends_line(text, offset)).map(|offset| offset + 1);
        Self { text, starts: std::iter::once(0).chain(newlines).collect() }
    }

    /// The number and the text of the line that `loc` comes from.
    pub(crate) fn line_at(&self, loc: Loc, locations: &Locations) -> (usize, String) {
        self.line(locations.position(loc).map_or(0, |position| position.offset))
    }

    /// Such as `line 7: ret void`.
    pub(crate) fn numbered_line(&self, offset: usize) -> String {
        let (number, text) = self.line(offset);
        format!("line {number}: {}", shortened(&text, 120))
    }

    /// The number and the text of the line that holds `offset`.
    pub(crate) fn line(&self, offset: usize) -> (usize, String) {
        let (number, mut text) = self.whole_line(offset);
        text.truncate(text.rfind(SOURCE_COMMENT).unwrap_or(text.len()));
        // The page shows what `!dbg` says instead.
        if let Some((before, number_and_rest)) = text.rsplit_once(", !dbg !") {
            text = [before, number_and_rest.trim_start_matches(|c: char| c.is_ascii_digit())].concat();
        }
        (number, text)
    }

    /// The source line in the comment that bitcode and linked modules get when they are printed.
    pub(crate) fn commented_source(&self, offset: usize) -> Option<String> {
        Some(self.whole_line(offset).1.rsplit_once(SOURCE_COMMENT)?.1.to_owned())
    }

    fn whole_line(&self, offset: usize) -> (usize, String) {
        let number = self.starts.partition_point(|&start| start <= offset);
        let line = self.text[self.starts[number - 1]..]
            .iter()
            .take(4 * MAX_CHARACTERS)
            .take_while(|byte| !b"\r\n".contains(byte));
        (number, shortened(String::from_utf8_lossy(&line.copied().collect::<Vec<u8>>()).trim(), MAX_CHARACTERS))
    }
}

/// Whether the byte at `offset` is the last of an LF, a CRLF or a CR.
pub fn ends_line(text: &[u8], offset: usize) -> bool {
    text[offset] == b'\n' || text[offset] == b'\r' && text.get(offset + 1) != Some(&b'\n')
}
