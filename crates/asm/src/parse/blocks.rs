//! The directives that choose or repeat lines: conditions, repetitions and macros.

use std::sync::Arc;

use super::budget::MAX_EXPANSION;
use super::lexer::Cursor;
use super::{Assembler, Fault, Lines, Purpose};

/// Each directive that opens a block, by the one that closes it.
const BLOCKS: [(&str, &[&str]); 3] = [
    (
        ".endif",
        &[
            ".if", ".ifne", ".ifeq", ".ifgt", ".ifge", ".iflt", ".ifle", ".ifdef", ".ifndef", ".ifb", ".ifnb", ".ifc",
            ".ifnc",
        ],
    ),
    (".endr", &[".rept", ".irp"]),
    (".endm", &[".macro"]),
];

#[derive(Debug)]
pub struct Macro {
    /// Each with its default.
    parameters: Vec<(String, String)>,
    body: String,
}

/// A stretch of a block, with the line that starts it.
struct Arm<'a> {
    head: &'a str,
    body: &'a str,
}

impl Assembler<'_> {
    /// Runs the block that `head` opens or the macro that it calls, if it does either.
    pub(super) fn block<'a>(&mut self, head: &'a str, lines: &mut Lines<'a>) -> Result<bool, Fault> {
        let mut cursor = self.cursor(head);
        let word = cursor.word().unwrap_or_default();
        if let Some(called) = self.scope.macros.get(word).cloned() {
            return self.call(&called, cursor.remainder()).map(|()| true);
        }
        let Some(&(close, opens)) = BLOCKS.iter().find(|(_, opens)| opens.contains(&word)) else { return Ok(false) };
        let arms = arms(head, lines, opens, close)?;
        let body = arms[0].body;
        match word {
            ".rept" => {
                let count = cursor.integer()?;
                cursor.expect_end()?;
                drop(cursor);
                // What can never fit is refused before any of it is assembled.
                let least = usize::try_from(count).unwrap_or(0).saturating_mul(body.len() + 1);
                if least > MAX_EXPANSION {
                    self.spend(least)?;
                }
                (0..count).try_for_each(|_| self.nested(body))?;
            }
            ".irp" => {
                let name = cursor.name()?;
                cursor.eat(",");
                for value in arguments(cursor.remainder(), true) {
                    self.expand(body, &[(name, value)])?;
                }
            }
            ".macro" => {
                let name = cursor.name()?.to_owned();
                let words = cursor.remainder().split([',', ' ', '\t']).filter(|word| !word.is_empty());
                let parameters = words.map(|word| word.split_once('=').unwrap_or((word.trim_end_matches(":req"), "")));
                let parameters = parameters.map(|(name, default)| (name.to_owned(), default.to_owned())).collect();
                let defined = Arc::new(Macro { parameters, body: body.to_owned() });
                if Arc::make_mut(&mut self.scope.macros).insert(name, defined).is_some() {
                    return Err("this macro is already defined".to_owned());
                }
            }
            _ => {
                drop(cursor);
                for Arm { head, body } in arms {
                    if self.holds(head)? {
                        return self.nested(body).map(|()| true);
                    }
                }
            }
        }
        Ok(true)
    }

    fn holds(&self, condition: &str) -> Result<bool, Fault> {
        let mut cursor = self.cursor(condition);
        let word = cursor.word().unwrap_or_default();
        let holds = match word {
            ".else" => true,
            ".ifb" | ".ifnb" => return Ok(cursor.is_at_end() == (word == ".ifb")),
            ".ifc" | ".ifnc" => {
                let (left, right) = cursor.remainder().split_once(',').ok_or("expected two texts to compare")?;
                return Ok((left.trim() == right.trim()) == (word == ".ifc"));
            }
            ".ifdef" | ".ifndef" => {
                let name = cursor.name()?;
                let is_defined = self.scope.constants.contains_key(name) || self.is_bound(name);
                if !is_defined && self.purpose == Purpose::Survey {
                    return Err("other assembly may define this".to_owned());
                }
                is_defined == (word == ".ifdef")
            }
            ".ifeq" => cursor.integer()? == 0,
            ".ifgt" => cursor.integer()? > 0,
            ".ifge" => cursor.integer()? >= 0,
            ".iflt" => cursor.integer()? < 0,
            ".ifle" => cursor.integer()? <= 0,
            _ => cursor.integer()? != 0,
        };
        cursor.expect_end().map(|()| holds)
    }

    fn call(&mut self, called: &Macro, given: &str) -> Result<(), Fault> {
        let mut values: Vec<_> = called.parameters.iter().map(|(name, default)| (&**name, &**default)).collect();
        for (position, argument) in arguments(given, values.len() > 1).into_iter().enumerate() {
            let named = argument.split_once('=').and_then(|(name, value)| {
                Some((values.iter().position(|(known, _)| *known == name.trim())?, value.trim()))
            });
            let (position, value) = named.filter(|(_, value)| !value.starts_with('=')).unwrap_or((position, argument));
            if !value.is_empty() {
                values.get_mut(position).ok_or("the macro takes fewer arguments")?.1 = value;
            }
        }
        self.expand(&called.body, &values)
    }

    /// Runs `body` with `\name` replaced by its value, `\@` by a number of its own, and `\()` by nothing.
    fn expand(&mut self, body: &str, values: &[(&str, &str)]) -> Result<(), Fault> {
        let (mut pieces, number) = (body.split('\\'), self.scope.expansions.to_string());
        let mut text = pieces.next().unwrap_or_default().to_owned();
        self.scope.expansions += 1;
        for piece in pieces {
            let end = piece.find(|c: char| !c.is_ascii_alphanumeric() && !"_.$".contains(c)).unwrap_or(piece.len());
            let (value, rest) = match values.iter().find(|(name, _)| *name == &piece[..end]) {
                Some(&(_, value)) => (value, &piece[end..]),
                None if let Some(rest) = piece.strip_prefix("()") => ("", rest),
                None if let Some(rest) = piece.strip_prefix('@') => (number.as_str(), rest),
                None => ("\\", piece),
            };
            self.spend(value.len())?;
            text.extend([value, rest]);
        }
        self.nested(&text)
    }
}

/// Takes the rest of a block from `lines`. Only a condition has more than one arm.
fn arms<'a>(mut head: &'a str, lines: &mut Lines<'a>, opens: &[&str], close: &str) -> Result<Vec<Arm<'a>>, Fault> {
    let (mut arms, mut start, mut depth, no_constants) = (Vec::new(), lines.rest, 0, Default::default());
    loop {
        let length = start.len() - lines.rest.len();
        let line = lines.next().ok_or_else(|| format!("`{close}` is missing"))?;
        let word = Cursor::new(line, &no_constants).word().unwrap_or_default();
        if depth == 0 && (word == close || close == ".endif" && matches!(word, ".else" | ".elseif")) {
            arms.push(Arm { head, body: &start[..length] });
            if word == close {
                return Ok(arms);
            }
            (head, start) = (line, lines.rest);
        } else {
            depth += i32::from(opens.contains(&word)) - i32::from(word == close);
        }
    }
}

/// Commas part arguments, unless they are in brackets. Spaces may if there are no commas.
fn arguments(text: &str, at_spaces: bool) -> Vec<&str> {
    let (at_spaces, mut depth) = (at_spaces && !text.contains(','), 0);
    let parts = text.split(|c: char| {
        depth += i32::from("([".contains(c)) - i32::from(")]".contains(c));
        depth == 0 && (c == ',' || at_spaces && c.is_whitespace())
    });
    parts.map(str::trim).filter(|part| !at_spaces || !part.is_empty()).collect()
}
