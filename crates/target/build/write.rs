//! Writes the rows as Rust, for `src/opcode.rs` to include.
//!
//! The large tables hold indices rather than pointers, which the loader would have to relocate at every start.

use std::collections::BTreeMap;

use crate::columns::COLUMNS;
use crate::parse::{Operand, Row, camel_case};

pub fn table(rows: &[Row]) -> String {
    let mut out = String::from("/// An operation, by its gfx10 mnemonic if it has one. `table/` lists them.\n");
    out += "#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]\n#[repr(u16)]\npub enum Opcode {\n";
    out.extend(rows.iter().map(|row| format!("{},\n", camel_case(&row.name))));
    out += "}\n";
    out += &array("ALL", "Opcode", rows.iter().map(|row| opcode(&row.name)));
    out += &columns();
    out += &descriptors(rows);
    out += &names(rows);
    out += &numbers(rows);
    out += &array("DUALS", "Opcode", rows.iter().filter(|row| row.dual.is_some()).map(|row| opcode(&row.name)));
    out += &compares(rows);
    out += &atomics(rows);
    out
}

/// `Generation` lists the columns in their order, which a constant checks.
fn columns() -> String {
    let checks = COLUMNS.iter().enumerate();
    let checks: String = checks
        .map(|(index, (name, _))| format!("assert!(Generation::{} as usize == {index});", camel_case(name)))
        .collect();
    format!("const COLUMNS: usize = {};\nconst _: () = {{ {checks} }};\n", COLUMNS.len())
}

fn descriptors(rows: &[Row]) -> String {
    let mut lists: Vec<&[Operand]> = Vec::new();
    let mut descriptors = Vec::new();
    for row in rows {
        let [defs, uses] = [&row.defs, &row.uses].map(|list| {
            lists.iter().position(|known| known == list).unwrap_or_else(|| {
                lists.push(list);
                lists.len() - 1
            })
        });
        descriptors.push(format!(
            "OpcodeInfo {{ format: Format::{}, defs: OPERANDS_{defs}, uses: OPERANDS_{uses}, reads: {}, writes: {}, \
             effects: {}, traits: {}, commuted: {}, dual: {:?}, narrow: {}, channels: {:?}, shape: {}, \
             elements: {}, transposes: {:?}, to_lds: {:?}, requires: {} }}",
            camel_case(&row.format),
            flags("Implicit", &row.reads),
            flags("Implicit", &row.writes),
            flags("Effects", &row.effects),
            flags("Traits", &row.traits),
            option(row.commuted.as_deref().map(opcode)),
            row.dual,
            option(row.narrow.as_ref().map(|variant| format!("Narrow::{variant}"))),
            row.channels,
            option(row.shape.map(|[rows, columns, depth, bits]| format!(
                "MatrixShape {{ rows: {rows}, columns: {columns}, depth: {depth}, factor_bits: {bits} }}"
            ))),
            option(
                row.elements.as_ref().map(|[first, second]| format!("[NumberFormat::{first}, NumberFormat::{second}]"))
            ),
            row.transposes,
            row.to_lds,
            flags("Features", &row.requires),
        ));
    }
    let mut out = array("INFO", "OpcodeInfo", descriptors.into_iter());
    for (index, list) in lists.iter().enumerate() {
        let operands = list.iter().map(|Operand { role, class, ty, width, optional }| {
            format!(
                "OperandInfo {{ role: Role::{role}, class: OperandClass::{class}, ty: ValueType::{ty}, \
                 width: Width::{width}, optional: {optional} }},"
            )
        });
        out += &format!("const OPERANDS_{index}: &[OperandInfo] = &[{}];\n", operands.collect::<String>());
    }
    out
}

/// One string of all names, each opcode's spans in it (by column, and last its own name), and an index by name.
fn names(rows: &[Row]) -> String {
    let all = |row: &Row| row.mnemonics.iter().chain([&row.name]).cloned().collect::<Vec<_>>();
    let mut text = String::new();
    let mut spans = BTreeMap::new();
    let mut index = Vec::new();
    for row in rows {
        for name in all(row) {
            spans.entry(name.clone()).or_insert_with(|| {
                text += &name;
                format!("Name({}, {})", text.len() - name.len(), name.len())
            });
            index.push((name, opcode(&row.name)));
        }
    }
    index.sort();
    index.dedup();
    let row_spans = |row| all(row).iter().map(|name| spans[name].as_str()).collect::<Vec<_>>().join(", ");
    format!("static NAME_TEXT: &str = {text:?};\n")
        + &array("NAMES", "[Name; COLUMNS + 1]", rows.iter().map(|row| format!("[{}]", row_spans(row))))
        + &array("BY_NAME", "(Name, Opcode)", index.iter().map(|(name, op)| format!("({}, {op})", spans[name])))
}

/// For each opcode its numbers by column, and for each column the opcodes in order of their numbers.
fn numbers(rows: &[Row]) -> String {
    let columns = (0..COLUMNS.len()).map(|column| {
        let mut present: Vec<_> = rows.iter().filter_map(|row| Some((row.numbers[column]?, &row.name))).collect();
        present.sort();
        format!("&[{}]", present.iter().map(|(_, name)| opcode(name) + ",").collect::<String>())
    });
    let by_opcode = rows.iter().map(|row| format!("{:?}", row.numbers));
    array("NUMBERS", "[Option<u16>; COLUMNS]", by_opcode) + &array("BY_NUMBER", "&[Opcode]", columns)
}

fn compares(rows: &[Row]) -> String {
    let pairs = rows.iter().filter_map(|row| {
        let [unit, kind, predicate, ty] = row.name.split('_').collect::<Vec<_>>()[..] else { return None };
        let unit = match (unit, kind) {
            ("s", "cmp") => "Scalar",
            ("s", "cmpk") => "ScalarImmediate",
            ("v", "cmp") => "Vector",
            ("v", "cmpx") => "Exec",
            _ => return None,
        };
        let predicate = match predicate {
            "class" => return None,
            "f" => "false",
            "t" | "tru" => "true",
            "ne" => "lg",
            other => other,
        };
        let (predicate, ty) = (camel_case(predicate), camel_case(ty));
        let key = format!(
            "Compare {{ unit: CompareUnit::{unit}, predicate: Predicate::{predicate}, ty: CompareType::{ty} }}"
        );
        Some((key, opcode(&row.name)))
    });
    let (mut find, mut describe) = (String::new(), String::new());
    for (key, opcode) in pairs {
        find += &format!("{key} => Some({opcode}),\n");
        describe += &format!("{opcode} => Some({key}),\n");
    }
    format!(
        "pub(crate) fn find_compare(key: Compare) -> Option<Opcode> {{ match key {{ {find} _ => None }} }}\n\
         pub(crate) fn describe_compare(opcode: Opcode) -> Option<Compare> {{ match opcode {{ {describe} _ => None }} }}\n"
    )
}

fn atomics(rows: &[Row]) -> String {
    let entries = rows.iter().filter_map(|row| {
        let (op, bits) = row.atomic.as_ref()?;
        Some(format!("({}, AtomicOp::{op}, {bits})", opcode(&row.name)))
    });
    format!("pub(crate) {}", array("ATOMICS", "(Opcode, AtomicOp, u8)", entries))
}

fn array(name: &str, ty: &str, elements: impl Iterator<Item = String>) -> String {
    let elements: Vec<_> = elements.collect();
    format!("static {name}: [{ty}; {}] = [\n{}\n];\n", elements.len(), elements.join(",\n"))
}

fn option(expression: Option<String>) -> String {
    expression.map_or("None".to_owned(), |expression| format!("Some({expression})"))
}

fn opcode(name: &str) -> String {
    format!("Opcode::{}", camel_case(name))
}

fn flags(ty: &str, names: &[String]) -> String {
    let unions: String = names.iter().map(|name| format!(".union({ty}::{})", name.to_ascii_uppercase())).collect();
    format!("{ty}::empty(){unions}")
}
