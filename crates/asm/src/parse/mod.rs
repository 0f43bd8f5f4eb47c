//! The assembler, for inline assembly.
//!
//! It reads the instructions of the table in LLVM's syntax, and the directives that make sense within code. A label
//! belongs to its piece of assembly. Constants and macros go on into the pieces after it.

mod addresses;
mod blocks;
mod budget;
mod directives;
mod immediates;
mod instruction;
mod lexer;
mod modifiers;
mod operands;

use std::sync::Arc;

use gcnc_mir::Loc;
use gcnc_object::{encode, encode_dual};
use gcnc_target::{Effects, Os, Target};
use rustc_hash::FxHashMap;

use self::blocks::Macro;
pub use self::budget::ExpansionBudget;
use self::budget::MAX_EXPANSION;
use self::instruction::instruction;
use self::lexer::{Constants, Cursor};
use crate::Error;
use crate::stream::{Attributes, Label, Referent, Stream};

/// Why a line cannot be assembled.
type Fault = String;

const MAX_DEPTH: u32 = 64;

/// What one piece of assembly leaves to the next.
#[derive(Clone, Debug, Default)]
pub(crate) struct Scope {
    constants: Constants,
    macros: Arc<FxHashMap<String, Arc<Macro>>>,
    expansions: u64,
    pub budget: ExpansionBudget,
}

impl Scope {
    /// One in which nothing is defined yet.
    pub fn within(budget: &ExpansionBudget) -> Self {
        Self { budget: budget.clone(), ..Self::default() }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// To learn the instructions of a statement whose place and scope are not known yet.
    Survey,
    Statement,
    /// Its labels are symbols of the file.
    Module,
}

pub fn assemble(source: &str, target: &Target) -> Result<Vec<u8>, Error> {
    let mut stream = Stream::default();
    assemble_into(source, target, Loc::NONE, Purpose::Module, &mut Scope::default(), &mut stream)?;
    if !stream.named_references.is_empty() {
        let (line, fault) = (source.trim().to_owned(), "an address needs an object file".to_owned());
        return Err(Error::Assembly { line, fault, loc: Loc::NONE });
    }
    stream.resolve(target)?;
    Ok(stream.bytes)
}

/// Returns the most padding that a survey has left out.
pub(crate) fn assemble_into(
    source: &str,
    target: &Target,
    loc: Loc,
    purpose: Purpose,
    scope: &mut Scope,
    stream: &mut Stream,
) -> Result<usize, Error> {
    if scope.constants.is_empty() {
        scope.constants = version_constants(target);
    }
    let (start, first_reference) = (stream.bytes.len(), stream.named_references.len());
    let mut assembler = Assembler {
        target,
        purpose,
        scope,
        stream,
        labels: Default::default(),
        numbered: Default::default(),
        attributes: Vec::new(),
        here: None,
        padding: 0,
        depth: 0,
        culprit: None,
    };
    let assembled = assembler.text(&lexer::without_comments(source)).and_then(|()| assembler.finish(first_reference));
    let fault = match assembled {
        Err(fault) => fault,
        Ok(()) if purpose == Purpose::Module || (assembler.stream.bytes.len() - start).is_multiple_of(4) => {
            return Ok(assembler.padding);
        }
        Ok(()) => "the code after it would not be aligned to four bytes".to_owned(),
    };
    let line = assembler.culprit.unwrap_or_else(|| source.trim().lines().last().unwrap_or_default().trim().to_owned());
    Err(Error::Assembly { line, fault, loc })
}

/// What LLVM's assembler defines, for code that serves several processors.
fn version_constants(target: &Target) -> Constants {
    let (prefix, parts) = match target.os {
        Os::AmdHsa => (".amdgcn.gfx_generation", ["number", "minor", "stepping"]),
        _ => (".option.machine_version", ["major", "minor", "stepping"]),
    };
    let names = parts.map(|part| format!("{prefix}_{part}"));
    Arc::new(names.into_iter().zip(target.processor.version().map(i64::from)).collect())
}

struct Assembler<'a> {
    target: &'a Target,
    purpose: Purpose,
    scope: &'a mut Scope,
    stream: &'a mut Stream,
    /// By name and, for a label like `1:`, the count of its earlier definitions.
    labels: FxHashMap<(String, u32), Named>,
    /// How often each numbered label has been defined.
    numbered: FxHashMap<String, u32>,
    attributes: Vec<Attributes>,
    /// What `.` stands for.
    here: Option<Label>,
    padding: usize,
    depth: u32,
    /// The innermost line that failed.
    culprit: Option<String>,
}

#[derive(Clone, Copy)]
struct Named {
    label: Label,
    is_bound: bool,
    /// Whether it is used where no symbol from elsewhere would do.
    must_be_bound: bool,
}

struct Lines<'a> {
    rest: &'a str,
}

impl<'a> Iterator for Lines<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let line = self.rest.split_inclusive('\n').next()?;
        self.rest = &self.rest[line.len()..];
        Some(line)
    }
}

impl Assembler<'_> {
    fn cursor<'t>(&self, line: &'t str) -> Cursor<'t> {
        Cursor::new(line, &self.scope.constants)
    }

    fn text(&mut self, text: &str) -> Result<(), Fault> {
        let mut lines = Lines { rest: text };
        while let Some(line) = lines.next() {
            self.line(line, &mut lines)
                .inspect_err(|_| _ = self.culprit.get_or_insert_with(|| line.trim().to_owned()))?;
        }
        Ok(())
    }

    /// Runs the body of a block or of a macro.
    fn nested(&mut self, text: &str) -> Result<(), Fault> {
        self.spend(text.len() + 1)?;
        if self.depth == MAX_DEPTH {
            return Err(format!("blocks and macros are nested more than {MAX_DEPTH} deep"));
        }
        self.depth += 1;
        self.text(text).map(|()| self.depth -= 1)
    }

    fn spend(&mut self, bytes: usize) -> Result<(), Fault> {
        if self.scope.budget.spend(self.purpose, bytes) {
            return Ok(());
        }
        Err(format!("the module's assembly grows by more than {} MiB", MAX_EXPANSION >> 20))
    }

    fn line<'t>(&mut self, line: &'t str, lines: &mut Lines<'t>) -> Result<(), Fault> {
        let mut cursor = self.cursor(line);
        while let Some(name) = cursor.attempt(|cursor| cursor.name().ok().filter(|_| cursor.eat(":"))) {
            self.define(name)?;
        }
        let assigned = cursor.attempt(|cursor| match cursor.word()? {
            ".set" | ".equ" | ".equiv" => cursor.word().filter(|_| cursor.eat(",")),
            name => cursor.eat("=").then_some(name),
        });
        let value = assigned.map(|_| cursor.integer().and_then(|value| cursor.expect_end().map(|()| value)));
        let rest = cursor.remainder();
        // The constants can change in place once no cursor shares them.
        drop(cursor);
        if let Some((name, value)) = assigned.zip(value) {
            Arc::make_mut(&mut self.scope.constants).insert(name.to_owned(), value?);
        } else if !self.block(rest, lines)? {
            let mut cursor = self.cursor(rest);
            match cursor.clone().word() {
                None => {}
                Some(directive) if directive.starts_with('.') => self.directive(&mut cursor)?,
                Some(_) => self.instruction(&mut cursor)?,
            }
            cursor.expect_end()?;
        }
        Ok(())
    }

    fn instruction(&mut self, cursor: &mut Cursor) -> Result<(), Fault> {
        let is_dual = cursor.clone().eat("v_dual_");
        let inst = instruction(cursor, self.target)?;
        let start = self.stream.bytes.len();
        let second =
            if is_dual { Some(cursor.expect("::").and_then(|()| instruction(cursor, self.target))?) } else { None };
        if cursor.address.is_some() {
            self.bind_here();
        }
        let encoded = match second {
            Some(second) => encode_dual(&inst, &second, self.target, &mut self.stream.bytes),
            None => encode(&inst, self.target, &mut self.stream.bytes),
        };
        encoded.map_err(|fault| fault.to_string())?;
        if let Some(address) = cursor.address {
            if self.stream.bytes.len() - start < 8 || !self.stream.bytes.ends_with(&[0; 4]) {
                return Err("this operand cannot be an address".to_owned());
            }
            self.patch(address, 4)?;
        }
        if inst.opcode.info().has(Effects::BRANCH) {
            match cursor.attempt(|cursor| cursor.immediate(16).ok().filter(|_| cursor.is_at_end())) {
                Some(distance) => self.stream.bytes[start..][..2].copy_from_slice(&(distance as u16).to_le_bytes()),
                None => {
                    self.here = Some(self.stream.label_at(start));
                    let label = self.local_label(cursor.name().map_err(|_| "expected a label")?);
                    self.stream.branch_to(label);
                }
            }
        }
        Ok(())
    }

    fn bind_here(&mut self) {
        self.here = Some(self.stream.label_at(self.stream.bytes.len()));
    }

    fn define(&mut self, name: &str) -> Result<(), Fault> {
        let mut earlier = 0;
        if is_number(name) {
            let count = self.numbered.entry(name.to_owned()).or_default();
            earlier = std::mem::replace(count, *count + 1);
        } else if self.purpose == Purpose::Module {
            self.attribute(name);
        }
        let named = self.entry(name, earlier);
        if std::mem::replace(&mut named.is_bound, true) {
            return Err(format!("`{name}` is already defined"));
        }
        let label = named.label;
        self.stream.bind(label);
        Ok(())
    }

    fn entry(&mut self, name: &str, earlier: u32) -> &mut Named {
        let unbound = || Named { label: self.stream.new_label(), is_bound: false, must_be_bound: is_number(name) };
        self.labels.entry((name.to_owned(), earlier)).or_insert_with(unbound)
    }

    /// `1f` is the next `1:`, and `1b` the last.
    fn reference(&mut self, name: &str, must_be_bound: bool) -> Label {
        let named = match name.strip_suffix(['f', 'b']).filter(|number| is_number(number)) {
            _ if let Some(here) = self.here.filter(|_| name == ".") => return here,
            Some(number) => {
                let defined = self.numbered.get(number).copied().unwrap_or(0);
                self.entry(number, defined.wrapping_sub(name.ends_with('b').into()))
            }
            None => self.entry(name, 0),
        };
        named.must_be_bound |= must_be_bound;
        named.label
    }

    /// A label that stands for the file's symbol of that name, unless this piece of assembly defines it.
    fn label(&mut self, name: &str) -> Label {
        self.reference(name, false)
    }

    fn local_label(&mut self, name: &str) -> Label {
        self.reference(name, true)
    }

    fn bound_label(&self, name: &str) -> Option<Label> {
        self.labels.get(&(name.to_owned(), 0)).filter(|named| named.is_bound).map(|named| named.label)
    }

    fn is_bound(&self, name: &str) -> bool {
        self.bound_label(name).is_some()
    }

    /// Something more to say of the symbol `name`.
    fn attribute(&mut self, name: &str) -> &mut Attributes {
        self.attributes.push_mut(Attributes { name: name.to_owned(), ..Attributes::default() })
    }

    fn finish(&mut self, first_reference: usize) -> Result<(), Fault> {
        let unbound = || self.labels.iter().filter(|(_, named)| !named.is_bound);
        if let Some(name) = unbound().filter(|(_, named)| named.must_be_bound).map(|((name, _), _)| name).min() {
            self.culprit = Some(name.clone());
            return Err("this label is not defined in the same piece of assembly".to_owned());
        }
        if let Some(name) =
            unbound().map(|((name, _), _)| name).filter(|&name| self.scope.constants.contains_key(name)).min()
        {
            self.culprit = Some(name.clone());
            return Err("this constant is used before it is set".to_owned());
        }
        let names: FxHashMap<_, _> = unbound().map(|((name, _), named)| (named.label, name)).collect();
        for reference in &mut self.stream.named_references[first_reference..] {
            if let Referent::Label(label) = reference.referent
                && let Some(&name) = names.get(&label)
            {
                reference.referent = Referent::Symbol(name.clone());
            }
        }
        for attributes in std::mem::take(&mut self.attributes) {
            let label = self.bound_label(&attributes.name);
            self.stream.symbols.push(Attributes { label, ..attributes });
        }
        Ok(())
    }
}

fn is_number(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_digit())
}
