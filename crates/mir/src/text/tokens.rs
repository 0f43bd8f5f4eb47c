//! Lines, and the words and punctuation in them.

use std::borrow::Cow;
use std::fmt::Display;
use std::ops::Range;

use super::{ParseError, Result};

pub(super) struct Line<'a> {
    pub text: Cow<'a, str>,
    /// Its offset in the source.
    pub start: usize,
}

pub(super) fn lines(source: &[u8]) -> impl Iterator<Item = Line<'_>> {
    let text = source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(source);
    let mut next = source.len() - text.len();
    text.split(|&byte| byte == b'\n').map(move |line| {
        let start = next;
        next += line.len() + 1;
        Line { text: String::from_utf8_lossy(line.strip_suffix(b"\r").unwrap_or(line)), start }
    })
}

impl Line<'_> {
    pub fn starts_document(&self) -> bool {
        self.text.starts_with("---")
    }

    pub fn is_blank(&self) -> bool {
        self.text.trim_start().chars().next().is_none_or(|first| first == '#' || first == ';')
    }

    pub fn is_indented(&self) -> bool {
        self.text.starts_with([' ', '\t', '-'])
    }

    pub fn tokens(&self) -> Tokens<'_> {
        Tokens { text: &self.text, start: self.start, position: 0, last: 0..0 }
    }
}

/// A cursor over one line. A token is a word, a quoted string or one other character.
#[derive(Clone)]
pub(super) struct Tokens<'a> {
    text: &'a str,
    start: usize,
    position: usize,
    last: Range<usize>,
}

impl<'a> Tokens<'a> {
    /// The next token, which is empty at the end of the line or at a comment.
    pub fn take(&mut self) -> &'a str {
        let mut rest = self.text[self.position..].trim_start();
        while let Some((_, after)) = rest.strip_prefix("/*").and_then(|comment| comment.split_once("*/")) {
            rest = after.trim_start();
        }
        let is_in_word = |c: char| c.is_ascii_alphanumeric() || "_.$%@-".contains(c);
        let length = match rest.chars().next() {
            None | Some(';') => 0,
            Some(quote @ ('"' | '\'')) => rest[1..].find(quote).map_or(rest.len(), |end| end + 2),
            Some(first) if is_in_word(first) => rest.find(|c| !is_in_word(c)).unwrap_or(rest.len()),
            Some(first) => first.len_utf8(),
        };
        let first = self.text.len() - rest.len();
        (self.position, self.last) = (first + length, first..first + length);
        &rest[..length]
    }

    pub fn peek(&self) -> &'a str {
        self.clone().take()
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.peek() == token && self.take() == token
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        match self.take() == token {
            true => Ok(()),
            false if token.is_empty() => Err(self.error("expected the end of the line")),
            false => Err(self.error(format_args!("expected `{token}`"))),
        }
    }

    /// Takes all that is left of the line.
    pub fn rest(&mut self) -> &'a str {
        let rest = &self.text[self.position..];
        self.position = self.text.len();
        rest.trim()
    }

    pub fn number<T: TryFrom<i64>>(&mut self) -> Result<T> {
        let number = parse_number(self.take()).ok_or_else(|| self.error("expected a number"))?;
        number.try_into().map_err(|_| self.error("the number is out of range"))
    }

    /// Reads numbers, with commas between them, up to and including `close`.
    pub fn numbers(&mut self, close: &str) -> Result<Vec<i64>> {
        let mut numbers = Vec::new();
        while !self.eat(close) {
            numbers.push(self.number()?);
            self.eat(",");
        }
        Ok(numbers)
    }

    /// Skips up to and including the next `close`.
    pub fn skip_past(&mut self, close: &str) {
        while ![close, ""].contains(&self.take()) {}
    }

    /// Where the last token was in the source.
    pub fn span(&self) -> Range<usize> {
        self.start + self.last.start..self.start + self.last.end
    }

    /// An error about the last token.
    pub fn error(&self, message: impl Display) -> ParseError {
        ParseError { span: self.span(), message: message.to_string() }
    }
}

pub(super) fn parse_number(word: &str) -> Option<i64> {
    match word.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(|bits| bits as i64),
        None => word.parse().ok(),
    }
}

/// A string in double quotes. Whatever could end it, or a line, is written as `\xNN`.
pub(super) fn quote(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' | '\0'..' ' | '\x7f' => format!("\\x{:02x}", c as u32),
        _ => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

/// The inverse of [`quote`]. A word without quotes stands for itself.
pub(super) fn unquote(token: &str) -> String {
    let mut pieces = token.trim_matches(if token.starts_with('\'') { '\'' } else { '"' }).split("\\x");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (digits, rest) = piece.split_at_checked(2).unwrap_or(("", piece));
        text.extend(u8::from_str_radix(digits, 16).map(char::from));
        text += rest;
    }
    text
}
