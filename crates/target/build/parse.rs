//! Reads the table's text. Misspelt flags pass through, for rustc to reject in the generated code.

use crate::columns::{self, Cells};

const EFFECTS: [&str; 14] = [
    "load",
    "store",
    "atomic",
    "side_effect",
    "branch",
    "terminator",
    "no_fallthrough",
    "call",
    "transcendental",
    "unsafe_without_lanes",
    "cross_lane",
    "whole_quad",
    "early_clobber",
    "matrix",
];

#[derive(Clone, Default)]
pub struct Row {
    pub name: String,
    pub format: String,
    pub defs: Vec<Operand>,
    pub uses: Vec<Operand>,
    /// By column.
    pub numbers: Vec<Option<u16>>,
    pub mnemonics: Vec<String>,
    pub reads: Vec<String>,
    pub writes: Vec<String>,
    pub effects: Vec<String>,
    pub traits: Vec<String>,
    pub requires: Vec<String>,
    pub commuted: Option<String>,
    pub dual: Option<u8>,
    /// The `AtomicOp` variant and its width in bits.
    pub atomic: Option<(String, String)>,
    /// A variant of `Narrow`.
    pub narrow: Option<String>,
    pub channels: Option<u8>,
    /// The fields of a `MatrixShape`.
    pub shape: Option<[u8; 4]>,
    /// Variants of `NumberFormat`.
    pub elements: Option<[String; 2]>,
    pub transposes: Option<u8>,
    pub to_lds: Option<u8>,
}

/// The fields of an `OperandInfo`, as Rust.
#[derive(Clone, PartialEq, Eq)]
pub struct Operand {
    pub role: String,
    pub class: &'static str,
    pub ty: &'static str,
    pub width: String,
    pub optional: bool,
}

pub fn rows(text: &str) -> Result<Vec<Row>, String> {
    let mut rows = Vec::new();
    let mut group = Row::default();
    for (index, line) in text.lines().enumerate().filter(|(_, line)| !line.is_empty() && !line.starts_with('#')) {
        let malformed = || format!("{}: cannot read `{line}`", index + 1);
        match line.strip_prefix("> ") {
            Some(line) => group = header(line).ok_or_else(malformed)?,
            None => rows.push(row(line, &group).ok_or_else(malformed)?),
        }
    }
    Ok(rows)
}

fn header(line: &str) -> Option<Row> {
    let (format, rest) = line.split_once(':')?;
    let (signature, notes) = rest.split_once('|').unwrap_or((rest, ""));
    let (defs, uses) = signature.split_once('=')?;
    let scalar = format.starts_with("sop") || format == "smem";
    let mut group = Row { format: format.to_owned(), ..Row::default() };

    for (text, role) in defs.split_whitespace().zip(["Dst", "CarryOut"]) {
        let mut def = operand(text, role.to_owned(), if scalar { "Sgpr" } else { "Vgpr" })?;
        if def.class == "ScalarSource" {
            def.class = "Sgpr";
        }
        group.defs.push(def);
    }
    for text in uses.split_whitespace() {
        let sources = group.uses.iter().filter(|operand| operand.role.starts_with("Src")).count();
        group.uses.push(match text {
            "old" => Operand { role: "Old".to_owned(), ..group.defs.first()?.clone() },
            _ => operand(text, format!("Src{sources}"), if scalar { "ScalarSource" } else { "VectorSource" })?,
        });
    }
    if format == "smem" {
        group.uses.iter_mut().filter(|operand| operand.role == "ScalarOffset").for_each(|offset| offset.class = "Sgpr");
    }

    if !scalar {
        group.reads.push("exec".to_owned());
    }
    if group.defs.iter().chain(&group.uses).any(|operand| operand.ty.contains(['F', 'f'])) {
        group.reads.push("mode".to_owned());
    }
    notes.split_whitespace().try_for_each(|text| note(text, &mut group))?;
    Some(group)
}

fn operand(text: &str, default_role: String, default_class: &'static str) -> Option<Operand> {
    let (text, optional) = text.strip_suffix('?').map_or((text, false), |text| (text, true));
    let (role, text) = text.split_once(':').unwrap_or(("", text));
    let (class, text) = text.split_once('.').unwrap_or(("", text));
    let (role, default_class) = match role {
        "" => (default_role, if text == "mask" { "Sgpr" } else { default_class }),
        "address" | "data" | "data1" => (camel_case(role), "Vgpr"),
        "base" | "resource" | "sampler" => (camel_case(role), "Sgpr"),
        "soffset" => ("ScalarOffset".to_owned(), "ScalarSource"),
        "literal" => (camel_case(role), "Constant"),
        _ => return None,
    };
    let class = match class {
        "" => default_class,
        "v" => "Vgpr",
        "r" => "Sgpr",
        "s" => "ScalarSource",
        "k" => "Constant",
        "a" => "Agpr",
        "av" => "AnyVector",
        "c" => "Addend",
        _ => return None,
    };
    let (ty, width) = match (text.split_once('*'), text.split_once('/')) {
        (Some((ty, dwords)), _) => (value_type(ty)?.0, format!("Dwords({dwords})")),
        (_, Some((ty, dwords))) => (value_type(ty)?.0, format!("Matrix({dwords})")),
        _ => value_type(text)?,
    };
    Some(Operand { role, class, ty, width, optional })
}

fn value_type(text: &str) -> Option<(&'static str, String)> {
    let (ty, dwords) = match text {
        "mask" => return Some(("LaneMask", "LaneMask".to_owned())),
        "any" => return Some(("B32", "Variable".to_owned())),
        "b16" => ("B16", 1),
        "b64" => ("B64", 2),
        "i64" => ("I64", 2),
        "f16" => ("F16", 1),
        "bf16" => ("Bf16", 1),
        "f32" => ("F32", 1),
        "f64" => ("F64", 2),
        "pb16" => ("PackedB16", 1),
        "pf16" => ("PackedF16", 1),
        "pbf16" => ("PackedBf16", 1),
        _ => ("B32", text.strip_prefix('b')?.parse::<u32>().ok()? / 32),
    };
    Some((ty, format!("Dwords({dwords})")))
}

fn row(line: &str, group: &Row) -> Option<Row> {
    let mut words = line.split_whitespace();
    let name = words.next()?;
    let mut row = Row { name: name.to_owned(), ..group.clone() };
    let (mut numbers, mut mnemonics) = (Cells::new(), Cells::new());
    for word in words {
        let cell = |separator| {
            let (column, value) = word.split_once(separator)?;
            Some((columns::index_of(column)?, value))
        };
        match (cell('='), cell(':')) {
            (Some((column, "-")), _) => numbers.set(column, None)?,
            (Some((column, digits)), _) => numbers.set(column, Some(u16::from_str_radix(digits, 16).ok()?))?,
            (None, Some((column, mnemonic))) => mnemonics.set(column, mnemonic.to_owned())?,
            (None, None) => note(word, &mut row)?,
        }
    }
    (row.numbers, row.mnemonics) = (numbers.inherit(None), mnemonics.inherit(name.to_owned()));
    Some(row)
}

fn note(text: &str, row: &mut Row) -> Option<()> {
    let (key, value) = text.split_once('=').unwrap_or((text, ""));
    let values = value.split(',').map(str::to_owned);
    match key {
        "reads" => row.reads.extend(values),
        "writes" => row.writes.extend(values),
        "ignores" => row.reads.retain(|register| register != value),
        "needs" => row.requires.extend(values),
        "commutes" => row.commuted = Some(if value.is_empty() { row.name.clone() } else { value.to_owned() }),
        "dual" => row.dual = Some(value.parse().ok()?),
        "op" => row.atomic = value.split_once(':').map(|(op, bits)| (op.to_owned(), bits.to_owned())),
        "narrow" => row.narrow = Some(camel_case(value)),
        "channels" => row.channels = Some(value.parse().ok()?),
        "elements" => row.elements = Some(values.map(|name| camel_case(&name)).collect::<Vec<_>>().try_into().ok()?),
        "transposes" => row.transposes = Some(value.parse().ok()?),
        "to_lds" => row.to_lds = Some(value.parse().ok()?),
        "shape" => {
            let numbers: Option<Vec<u8>> = value.split(['x', ':']).map(|number| number.parse().ok()).collect();
            row.shape = Some(numbers?.try_into().ok()?);
        }
        _ if !value.is_empty() => return None,
        _ if EFFECTS.contains(&key) => row.effects.push(key.to_owned()),
        _ => row.traits.push(key.to_owned()),
    }
    Some(())
}

pub fn camel_case(name: &str) -> String {
    name.split('_').map(|word| word[..1].to_ascii_uppercase() + &word[1..]).collect()
}
