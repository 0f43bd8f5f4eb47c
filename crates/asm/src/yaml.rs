//! Prints metadata as the YAML that an assembler turns back into the same MessagePack.

use rmpv::Value;

use crate::text::{Hex, put};

pub(crate) fn document(value: &Value, out: &mut String) {
    out.push_str("---\n");
    block(value, 0, false, out);
    out.push_str("...\n");
}

/// Prints a map or list. The first line has been started if `is_item`. Metadata nests to a bounded depth.
fn block(value: &Value, indent: usize, is_item: bool, out: &mut String) {
    let start_line = |index: usize, out: &mut String| {
        if index > 0 || !is_item {
            out.extend(std::iter::repeat_n(' ', indent));
        }
    };
    for (index, (key, value)) in value.as_map().into_iter().flatten().enumerate() {
        start_line(index, out);
        match key.as_u64() {
            Some(register) => put!(out, Hex(register)),
            None => scalar(key, out),
        }
        if is_block(value) {
            out.push_str(":\n");
            block(value, indent + 2, false, out);
        } else {
            out.push_str(": ");
            scalar(value, out);
            out.push('\n');
        }
    }
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        start_line(index, out);
        out.push_str("- ");
        if is_block(item) {
            block(item, indent + 2, true, out);
        } else {
            scalar(item, out);
            out.push('\n');
        }
    }
}

fn is_block(value: &Value) -> bool {
    value.as_map().is_some_and(|map| !map.is_empty()) || value.as_array().is_some_and(|list| !list.is_empty())
}

fn scalar(value: &Value, out: &mut String) {
    match value {
        Value::String(text) => string(text.as_str().unwrap_or_default(), out),
        Value::Boolean(flag) => put!(out, if *flag { "true" } else { "false" }),
        Value::Map(_) => put!(out, "{}"),
        Value::Array(_) => put!(out, "[]"),
        number => put!(out, number.as_u64().unwrap_or_default()),
    }
}

/// Quotes alone do not keep the assembler from reading `1` or `true` as a number or a flag, so they come with a tag.
fn string(text: &str, out: &mut String) {
    const VALUES: [&str; 12] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null", "nan", "inf", "infinity"];
    let word = text.strip_prefix('.').unwrap_or(text);
    let is_plain = word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-'))
        && !VALUES.iter().any(|value| word.eq_ignore_ascii_case(value))
        && !word.starts_with("end_amdgpu");
    if is_plain {
        return out.push_str(text);
    }
    out.push_str("!str \"");
    for c in text.chars() {
        // The assembler's lexer sees the text before the YAML parser does.
        if c == ' ' || c.is_ascii_graphic() && !matches!(c, '"' | '\\' | ';' | '#' | '\'') {
            out.push(c);
        } else {
            out.push_str(&format!("\\U{:08x}", u32::from(c)));
        }
    }
    out.push('"');
}
