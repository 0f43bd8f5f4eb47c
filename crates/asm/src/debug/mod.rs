//! Debug information: which source line each instruction comes from, and which calls it was inlined at.
//!
//! Emitting a function notes where its location changes. Once all are emitted, [`rows`] turns those marks into lines
//! and inlined scopes, and [`dwarf`] writes the sections. The code itself is never touched. In assembly the line table
//! is left to the assembler, through `.file` and `.loc`.

mod dwarf;
mod rows;

use gcnc_loc::{Loc, Locations};
use gcnc_mir::Symbol;
use gcnc_object::elf::{self, Object, RelocationKind, SectionKind};

use crate::text::{put, put_addend};
use crate::{Code, Definition, Error, Module, listing};
use dwarf::{Files, Target};
use rows::FunctionRows;

/// Where an instruction with a new location starts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mark {
    pub loc: Loc,
    /// In the function's [`Code`], be that text or machine code.
    pub offset: usize,
}

/// A place in the code of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Point {
    function: Symbol,
    offset: usize,
}

/// The debug sections of a module.
#[derive(Clone, Debug, Default)]
pub(crate) struct DebugInfo {
    /// The `.file` directives.
    pub file_directives: String,
    sections: Vec<dwarf::Section>,
}

impl Module {
    /// Describes the defined functions, if they were emitted with [`Self::marks_locs`]. `loc_of` gives each one's own.
    pub fn add_debug_info(
        &mut self,
        locations: &Locations,
        dwarf_version: u16,
        loc_of: impl Fn(Symbol) -> Loc,
    ) -> Result<(), Error> {
        if !self.marks_locs {
            return Ok(());
        }
        let mut functions = Vec::new();
        for (symbol, global) in &self.globals {
            if let Some(Definition::Function(function)) = &global.definition {
                functions.extend(FunctionRows::new(
                    symbol,
                    global.name.plain(),
                    loc_of(symbol),
                    &function.code,
                    locations,
                ));
            }
        }
        if functions.is_empty() {
            return Ok(());
        }
        let is_text = self.file_type == crate::FileType::Assembly;
        let (sections, files) =
            dwarf::write(&functions, &locations.sources, dwarf_version, !is_text).map_err(Error::DebugInfo)?;
        self.debug_info = DebugInfo { file_directives: String::new(), sections };
        if !is_text {
            return Ok(());
        }
        for id in files.in_order() {
            let file = &locations.sources.files()[id];
            let (number, directory, name) = (files.number(id), quoted(&file.directory), quoted(&file.name));
            self.debug_info.file_directives += &format!("\t.file\t{number} {directory} {name}\n");
        }
        let annotated: Vec<_> = functions.into_iter().map(|rows| (rows.symbol, annotations(&rows, &files))).collect();
        for (symbol, annotations) in annotated {
            if let Some(Definition::Function(function)) = &mut self.globals[symbol].definition {
                insert(&mut function.code, annotations);
            }
        }
        Ok(())
    }
}

/// The labels and `.loc` directives of a function, each with the offset in its text that it belongs at.
fn annotations(function: &FunctionRows, files: &Files) -> Vec<(usize, String)> {
    let mut lines = Vec::new();
    let mut offsets: Vec<usize> =
        function.scopes.iter().flat_map(|scope| &scope.ranges).flat_map(|it| [it.start, it.end]).collect();
    offsets.sort_unstable();
    offsets.dedup();
    for offset in offsets {
        lines.push((offset, format!("{}:\n", label(Point { function: function.symbol, offset }))));
    }
    for row in &function.rows {
        let (mut text, line) = (String::new(), row.line);
        put!(&mut text, "\t.loc\t", files.number(line.file), ' ', line.line, ' ', line.column);
        put!(&mut text, if row.ends_prologue { " prologue_end\n" } else { "\n" });
        lines.push((row.offset, text));
    }
    lines.sort_by_key(|&(offset, _)| offset);
    lines
}

fn insert(code: &mut Code, annotations: Vec<(usize, String)>) {
    let (mut text, mut copied) = (Vec::with_capacity(code.contents.len()), 0);
    for (offset, line) in annotations {
        text.extend_from_slice(&code.contents[copied..offset]);
        text.extend_from_slice(line.as_bytes());
        copied = offset;
    }
    text.extend_from_slice(&code.contents[copied..]);
    code.contents = text.into();
}

fn label(point: Point) -> String {
    format!(".Ldebug_point{}_{}", point.function.as_u32(), point.offset)
}

/// A string as the assembler reads it back, whatever it holds.
fn quoted(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !matches!(byte, b'"' | b'\\') => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}

impl DebugInfo {
    pub fn print(&self, out: &mut String) {
        for section in &self.sections {
            listing::switch_to(section.kind, out);
            if section.kind == SectionKind::DebugLine {
                continue;
            }
            let mut written = 0;
            for reference in &section.references {
                listing::data(&section.bytes, written..reference.offset, out);
                let (directive, name, size) = match reference.target {
                    Target::Code(point) => ("\t.quad\t", label(point), 8),
                    Target::Section(kind) => ("\t.long\t", kind.name().to_owned(), 4),
                };
                put!(out, directive, name.as_str());
                put_addend(out, reference.addend);
                out.push('\n');
                written = reference.offset + size;
            }
            listing::data(&section.bytes, written..section.bytes.len() as u64, out);
        }
    }

    /// `code_start` gives where each function's code lies in the object.
    pub fn add_to(self, object: &mut Object, code_start: impl Fn(Symbol) -> u64) {
        // Nameless symbols, since a function's own name may go to another object's definition.
        let mut anchors = rustc_hash::FxHashMap::default();
        for dwarf::Section { kind, bytes, references } in self.sections {
            object[kind].bytes = bytes;
            for reference in references {
                let (relocation, start, offset) = match reference.target {
                    Target::Code(point) => {
                        (RelocationKind::Abs64, SectionKind::Text.at(code_start(point.function)), point.offset)
                    }
                    Target::Section(section) => (RelocationKind::Abs32, section.at(0), 0),
                };
                let symbol =
                    *anchors.entry((start.section as u8, start.offset)).or_insert_with(|| object.add_anchor(start));
                let addend = reference.addend + offset as i64;
                object[kind].relocations.push(elf::Relocation {
                    offset: reference.offset,
                    kind: relocation,
                    symbol,
                    addend,
                });
            }
        }
    }
}
