//! The located error that every stage reports about its input.

/// A range of bytes in the source text. An empty span marks a position: the construct that starts there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The bytes from `start` up to `end`. The parser's limit on file size keeps both within 32 bits.
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    /// The span as a range that indexes the source.
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Input that is wrong or unsupported, described in a user's words.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub span: Span,
    pub message: Box<str>,
    /// What the user could do about it.
    pub help: Option<Box<str>>,
}

impl Error {
    #[cold]
    pub fn new(span: Span, message: impl Into<Box<str>>) -> Self {
        Self { span, message: message.into(), help: None }
    }

    #[must_use]
    pub fn with_help(self, help: impl Into<Box<str>>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;
