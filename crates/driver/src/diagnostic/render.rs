//! Shows a diagnostic to people: its line and column, and the underlined text.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use gcnc_report::ends_line;

use super::{Diagnostic, Severity};
use crate::Input;
use crate::input::decode;

/// The most of a line that a message shows on either side of the place that it points at.
const CONTEXT_BYTES: usize = 120;

/// A place in the source. Both numbers start at 1, and the column counts characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// The line.
    pub line: usize,
    /// The column.
    pub column: usize,
}

impl Diagnostic {
    /// Where the span starts in `source`, which is the [input](Self::input) that it is about.
    pub fn position(&self, source: &[u8]) -> Option<Position> {
        let source = decode(source);
        let before = source.get(..self.span.as_ref()?.start)?;
        let line = 1 + (0..before.len()).filter(|&offset| ends_line(&source, offset)).count();
        let column = 1 + String::from_utf8_lossy(&before[line_start(before)..]).chars().count();
        Some(Position { line, column })
    }

    /// The message with `file:line:column` and the underlined line of `source`, optionally in ANSI colours.
    pub fn render(&self, file: &str, source: &[u8], colour: bool) -> String {
        self.render_inputs(&[Input::module(file, source)], colour)
    }

    /// As [`Self::render`], for what [`compile_inputs`](crate::compile_inputs) said of `inputs`.
    pub fn render_inputs(&self, inputs: &[Input], colour: bool) -> String {
        let level = match self.severity {
            Severity::Warning => Level::WARNING,
            Severity::Error => Level::ERROR,
            Severity::InternalError => Level::ERROR.with_name("internal error"),
        };
        let mut first = self.add_place(Group::with_title(level.primary_title(&self.message)), inputs);
        if let Some(help) = &self.help {
            first = first.element(Level::HELP.message(help));
        }
        let mut groups = vec![first];
        if let Some(other) = self.other_place() {
            groups.push(other.add_place(Group::with_title(Level::NOTE.primary_title(&other.message)), inputs));
        }
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&groups)
    }

    fn add_place<'g>(&self, mut group: Group<'g>, inputs: &[Input<'g>]) -> Group<'g> {
        if let Some(input) = self.input().and_then(|index| inputs.get(index)) {
            group = self.add_excerpt(group, input);
        }
        if let Some(function) = &self.detail.function {
            group = group.element(Level::NOTE.message(format!("in the function `{function}`")));
        }
        let lines = std::iter::successors(self.source_line.as_deref(), |line| line.inlined_at.as_deref());
        for (depth, line) in lines.enumerate() {
            let relation = if depth == 0 { "compiled from" } else { "inlined at" };
            group = group.element(Level::NOTE.message(format!("{relation} {line}")));
        }
        group
    }

    fn add_excerpt<'g>(&self, group: Group<'g>, input: &Input<'g>) -> Group<'g> {
        let source = decode(input.bytes);
        let Some((span, position)) = self.span.clone().zip(self.position(&source)) else {
            return group.element(Origin::path(input.name));
        };
        let (line, underlined) = excerpt(&source, span);
        let is_whole = line[..underlined.start].chars().count() + 1 == position.column;
        let snippet =
            Snippet::source(line).line_start(position.line).annotation(AnnotationKind::Primary.span(underlined));
        if is_whole {
            group.element(snippet.path(input.name))
        } else {
            group.element(snippet).element(Origin::path(input.name).line(position.line).char_column(position.column))
        }
    }
}

/// Where the last line of `text` starts. A byte-order mark is no part of the first.
fn line_start(text: &[u8]) -> usize {
    let first = text.len() - text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).len();
    text.iter().rposition(|&byte| byte == b'\n' || byte == b'\r').map_or(first, |end| end + 1)
}

/// The line on which `span` starts, cut short if it is long, and the part of that text to underline.
fn excerpt(source: &[u8], span: Range<usize>) -> (String, Range<usize>) {
    let first = line_start(&source[..span.start]).max(span.start.saturating_sub(CONTEXT_BYTES));
    let rest = source[span.start..].iter().take(2 * CONTEXT_BYTES);
    let last = span.start + rest.take_while(|&&byte| byte != b'\n' && byte != b'\r').count();
    let end = span.end.clamp(span.start, last);

    let mut line = String::from_utf8_lossy(&source[first..span.start]).into_owned();
    let start = line.len();
    line += &String::from_utf8_lossy(&source[span.start..end]);
    let underlined = start..line.len();
    line += &String::from_utf8_lossy(&source[end..last]);
    (line, underlined)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error_at(span: Range<usize>) -> Diagnostic {
        Diagnostic { span: Some(span), ..Diagnostic::error("no such thing") }
    }

    #[test]
    fn shows_the_file_position_and_line() {
        let text = error_at(9..12).render("a.ll", b"first\r\n  bad \xff\r\nlast", false);
        assert_eq!(text, "error: no such thing\n --> a.ll:2:3\n  |\n2 |   bad \u{fffd}\n  |   ^^^");
    }

    #[test]
    fn keeps_the_column_of_a_line_that_it_cuts_short() {
        let text = error_at(50_000..50_001).render("a.ll", &[b'x'; 100_000], false);
        assert!(text.contains("a.ll:1:50001") && !text.contains("::: \n") && text.len() < 1000, "{text}");
    }

    #[test]
    fn line_ends_and_a_byte_order_mark_do_not_move_a_position() {
        let position = |text: &str| error_at(text.len() - 1..text.len()).position(text.as_bytes());
        for text in ["a\n\n x", "a\r\n\r\n x", "a\r\r x"] {
            assert_eq!(position(text), Some(Position { line: 3, column: 2 }));
        }
        assert_eq!(position("\u{feff} x"), Some(Position { line: 1, column: 2 }));
    }

    #[test]
    fn points_at_the_end_of_the_source() {
        assert!(error_at(3..4).render("a.ll", b"abc", false).contains("a.ll:1:4"));
    }
}
