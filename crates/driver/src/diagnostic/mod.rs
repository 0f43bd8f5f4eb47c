//! Errors and warnings, and their places in the source.

mod render;

use std::fmt;
use std::ops::Range;

use gcnc_ir::{InputPosition, Loc, Locations};
pub use render::Position;

use crate::Input;
use crate::input::decode;

const MAX_SOURCE_LINES: usize = 16;
const OTHER_PLACE: &str = "the other one is here";

/// An error or a warning.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whose fault it is, and whether it ended the compilation.
    pub severity: Severity,
    /// The cause, in one line.
    pub message: String,
    /// The bytes of text that it is about, if any, in the [input](Self::input). Text in UTF-16 is counted as UTF-8.
    pub span: Option<Range<usize>>,
    /// Where that is in the program that the IR was compiled from, if the IR has debug information.
    pub source_line: Option<Box<SourceLine>>,
    /// What to do about it.
    pub help: Option<String>,
    #[doc(hidden)]
    pub dumps: String,
    detail: Box<Detail>,
}

/// The rest of a diagnostic, apart so that a `Result` stays small.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Detail {
    /// What it is about, until [`Diagnostic::locate`] makes a span of that. The length is as in [`gcnc_ir::Error`].
    loc: Loc,
    length: Option<u32>,
    input: Option<usize>,
    /// The function that it is in, if there is no text to show.
    function: Option<String>,
    other_place: Option<Diagnostic>,
    is_lacking_instruction: bool,
}

/// The kind of a [`Diagnostic`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// The output is still right.
    Warning,
    /// The source or the options are wrong, or ask for something unsupported.
    Error,
    /// The compiler is at fault. The message names the function and the pass.
    InternalError,
}

/// A line of the program that the IR was compiled from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceLine {
    /// The name that the front end was given.
    pub file: String,
    /// From 1, or 0 if the front end gave none.
    pub line: u32,
    /// From 1, or 0 if the front end gave none.
    pub column: u32,
    /// The call that this code was inlined at. Only the innermost 16 lines are kept.
    pub inlined_at: Option<Box<SourceLine>>,
}

impl SourceLine {
    fn of(loc: Loc, locations: &Locations) -> Option<Box<Self>> {
        let innermost: Vec<_> = locations.source_positions(loc).take(MAX_SOURCE_LINES).collect();
        let mut outer = None;
        for position in innermost.into_iter().rev().map(|id| locations.sources.positions[id]) {
            let file = locations.sources.files()[position.file].name.to_string();
            let (line, column) = (position.line, position.column);
            outer = Some(Box::new(Self { file, line, column, inlined_at: outer }));
        }
        outer
    }
}

/// `file:line:column`, as far as those are known.
impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file.replace(char::is_control, " "))?;
        [self.line, self.column].iter().take_while(|&&number| number != 0).try_for_each(|number| write!(f, ":{number}"))
    }
}

impl Diagnostic {
    pub(crate) fn new(severity: Severity, message: impl fmt::Display) -> Self {
        let message = message.to_string();
        let (dumps, detail) = Default::default();
        Self { severity, message, span: None, source_line: None, help: None, dumps, detail }
    }

    pub(crate) fn is_lacking_instruction(&self) -> bool {
        self.detail.is_lacking_instruction
    }

    pub(crate) fn error(message: impl fmt::Display) -> Self {
        Self::new(Severity::Error, message)
    }

    pub(crate) fn at(mut self, loc: Loc) -> Self {
        (self.detail.loc, self.detail.length) = (loc, None);
        self
    }

    /// For MIR text, which has no table of locations.
    pub(crate) fn at_bytes(self, span: Range<usize>) -> Self {
        Self { span: Some(span), ..self.at(Loc::NONE) }
    }

    pub(crate) fn in_input(mut self, index: usize) -> Self {
        self.detail.input = Some(index);
        self
    }

    pub(crate) fn conflicting_with_input(mut self, index: usize) -> Self {
        self.detail.other_place = Some(Self::error(OTHER_PLACE).in_input(index));
        self
    }

    /// For a diagnostic about text that the user did not give.
    pub(crate) fn without_place(self) -> Self {
        Self { span: None, detail: Box::default(), ..self }
    }

    /// Looks up where a diagnostic about IR points. Whoever owns the module does this, before the module is dropped.
    #[doc(hidden)]
    #[must_use]
    pub fn locate(mut self, locations: &Locations, inputs: &[Input]) -> Self {
        let loc = self.detail.loc;
        let Some(InputPosition { input, offset }) = locations.position(loc) else { return self };
        let text = decode(inputs.get(input).map_or(&[], |input| input.bytes));
        self.span = match self.detail.length {
            _ if gcnc_bitcode::is_bitcode(&text) => None,
            Some(length) => Some(offset..offset + length as usize),
            None => Some(gcnc_parser::extent(&text, offset)),
        };
        self.source_line = SourceLine::of(loc, locations);
        self.detail.function = locations.body_name(loc).map(str::to_owned);
        self.detail.other_place = self.detail.other_place.take().map(|other| other.locate(locations, inputs));
        self.at(Loc::NONE).in_input(input)
    }

    pub(crate) fn with_help(self, help: impl fmt::Display) -> Self {
        Self { help: Some(help.to_string()), ..self }
    }

    /// The index of the input that it is about, if it is about one.
    pub fn input(&self) -> Option<usize> {
        self.detail.input.or(self.span.as_ref().map(|_| 0))
    }

    /// The place that this one conflicts with, such as the first of two definitions.
    pub fn other_place(&self) -> Option<&Self> {
        self.detail.other_place.as_ref()
    }
}

#[doc(hidden)]
impl From<gcnc_ir::Error> for Diagnostic {
    fn from(error: gcnc_ir::Error) -> Self {
        let gcnc_ir::Error { loc, length, other, message, is_lacking_instruction, help } = error;
        let other_place = (other != Loc::NONE).then(|| Self::error(OTHER_PLACE).at(other));
        let detail = Box::new(Detail { loc, length, other_place, is_lacking_instruction, ..Detail::default() });
        Self { help: help.map(String::from), detail, ..Self::error(message) }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Diagnostic {}

/// The name among `known` that `name` is most likely a misspelling of.
pub(crate) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let distances = known.into_iter().map(|known| (strsim::damerau_levenshtein(name, known), known));
    distances.filter(|&(distance, _)| distance <= 1 + name.len() / 5).min().map(|(_, known)| known)
}
