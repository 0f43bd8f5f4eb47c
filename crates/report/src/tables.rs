//! The tables of code: IR beside its assembly, and one wave size beside the other.

use std::fmt::{self, Write};

use crate::html::{Escaped, counted, shortened};
use crate::links::Links;
use crate::listing::{Label, Line, Origin};
use crate::{Anchors, Build, Heat, Listing, Source};

/// Long tables are cut into parts of about this many rows, which a browser lays out only when they come into view.
const PART_ROWS: usize = 200;
/// How far ahead to look for the place where two listings agree again.
const LOOK_AHEAD: usize = 12;
const MAX_LOOP_BARS: usize = 4;

pub(crate) fn write_listing(out: &mut String, listing: &Listing, source: &Source, links: &Links) -> fmt::Result {
    let peak = listing.peak();
    let hottest = listing.lines.iter().map(|line| line.heat.share).fold(0.0, f64::max);
    let class = if hottest > 0.0 { " heated" } else { "" };
    write!(
        out,
        "<div class='code listing{class}'><div class='row head'><span>Line and IR</span><span>Assembly</span>"
    )?;
    out.push_str(if hottest > 0.0 { "<span>Executed</span><span>Cycles</span>" } else { "" });
    out.push_str("<span>VGPRs</span><span>SGPRs</span></div>");
    let mut shown: &[Origin] = &[];
    write_parts(out, &Vec::from_iter(listing.lines.iter().enumerate()), |out, &(row, line)| {
        let is_new = std::mem::replace(&mut shown, &line.origins) != line.origins;
        let class = if line.label.is_some() {
            " label"
        } else if is_new {
            " first"
        } else {
            ""
        };
        write!(out, "<div class='row{class}' id={}", links.anchors.row(row))?;
        if line.loop_depth > 0 {
            write!(out, " style=--depth:{}", line.loop_depth.min(MAX_LOOP_BARS))?;
        }
        out.push_str("><span>");
        if let Some(label) = &line.label {
            write_block_name(out, label, line.loop_depth, links)?;
            return write!(out, "</span>{}</div>", Assembly(Some(line)));
        }
        if is_new {
            line.origins.iter().try_for_each(|origin| write_origin(out, origin, source))?;
        }
        write!(out, "</span>{}", Assembly(Some(line)))?;
        if hottest > 0.0 {
            write_heat(out, line, hottest)?;
        }
        for (class, count, most) in
            [("vector", line.pressure.vgprs, peak.vgprs), ("scalar", line.pressure.sgprs, peak.sgprs)]
        {
            write!(out, "<span class='bar {class}' style=--w:{}%>{count}</span>", 100 * count / most.max(1))?;
        }
        out.write_str("</div>")
    })
}

fn write_block_name(out: &mut String, label: &Label, depth: usize, links: &Links) -> fmt::Result {
    write!(out, "{}", Escaped(&shortened(links.name_in_graph(label.block).unwrap_or_default(), 60)))?;
    let Some(size) = label.loop_size else { return Ok(()) };
    let nesting = if depth > 1 { format!(", at depth {depth}") } else { String::new() };
    write!(out, " <span class='tag loop'>loop of {}{nesting}</span>", counted(size, "instruction", "instructions"))
}

fn write_origin(out: &mut String, origin: &Origin, source: &Source) -> fmt::Result {
    let offset = match origin {
        Origin::Added(what) => {
            return write!(out, "<p class=added><b></b><span>{what} added by the compiler</span></p>");
        }
        Origin::Ir { offset, .. } => *offset,
    };
    let (number, text) = source.line(offset);
    write!(out, "<p><b>{number}</b><span>")?;
    if let Some(place) = origin.source() {
        let name = place.rsplit(['/', '\\']).next().unwrap_or(place);
        write!(out, "<i title=\"{}\">{}</i> ", Escaped(&shortened(place, 300)), Escaped(&shortened(name, 60)))?;
    }
    write!(out, "{}</span></p>", Escaped(&text))
}

fn write_heat(out: &mut String, line: &Line, hottest: f64) -> fmt::Result {
    let Heat { executed, share, .. } = line.heat;
    if executed == 0 {
        return out.write_str("<span></span><span></span>");
    }
    // The root keeps the rest visible beside one very hot instruction.
    let warmth = 100.0 * (share / hottest).sqrt();
    write!(out, "<span>{executed}</span><span class=heat style=--heat:{warmth:.0}%>{:.2}%</span>", 100.0 * share)
}

/// `anchors` name the rows of the build that has no listing of its own.
pub(crate) fn write_comparison(out: &mut String, left: &Build, right: &Build, anchors: Anchors) -> fmt::Result {
    write!(out, "<div class='code pair'><div class='row head'><span>Wave{}</span>", left.lanes)?;
    write!(out, "<span>Wave{}</span></div>", right.lanes)?;
    let (names_left, mut rows) = (anchors.lanes == left.lanes, 0..);
    write_parts(out, &align(&left.listing.lines, &right.listing.lines), |out, &(left, right)| {
        let class = match left.zip(right) {
            Some((left, right)) if left.label.is_some() && right.label.is_some() => "label",
            Some((left, right)) if mnemonic(left) == mnemonic(right) => "",
            _ => "differs",
        };
        write!(out, "<div class='row {class}'")?;
        if let Some(row) = if names_left { left } else { right }.and_then(|_| rows.next()) {
            write!(out, " id={}", anchors.row(row))?;
        }
        write!(out, ">{}{}</div>", Assembly(left), Assembly(right))
    })
}

/// Writes the rows, and closes the table.
fn write_parts<T>(
    out: &mut String,
    rows: &[T],
    mut write_row: impl FnMut(&mut String, &T) -> fmt::Result,
) -> fmt::Result {
    for part in rows.chunks(PART_ROWS) {
        write!(out, "<div class=part style=--rows:{}>", part.len())?;
        part.iter().try_for_each(|row| write_row(out, row))?;
        out.push_str("</div>");
    }
    out.write_str("</div>")
}

fn mnemonic(line: &Line) -> &str {
    line.text.split(' ').next().unwrap_or_default()
}

/// Pairs the lines that do the same for the same IR, and leaves the others alone in their rows.
fn align<'a>(mut left: &'a [Line], mut right: &'a [Line]) -> Vec<(Option<&'a Line>, Option<&'a Line>)> {
    let stem = |line: &'a Line| mnemonic(line).trim_end_matches(|c: char| c.is_ascii_digit());
    let agree = |one: &'a Line, other: &'a Line| match (&one.label, &other.label) {
        (Some(_), Some(_)) => true,
        _ => one.origins.first() == other.origins.first() && stem(one) == stem(other),
    };
    let mut rows = Vec::new();
    while !left.is_empty() || !right.is_empty() {
        let mut skips = (0..=LOOK_AHEAD).flat_map(|total| (0..=total).map(move |skip| (skip, total - skip)));
        let found = skips.find(|&(one, other)| left.get(one).zip(right.get(other)).is_some_and(|(a, b)| agree(a, b)));
        match found {
            Some((0, 1..)) => rows.push((None, right.split_off_first())),
            Some((1.., 0)) => rows.push((left.split_off_first(), None)),
            _ => rows.push((left.split_off_first(), right.split_off_first())),
        }
    }
    rows
}

/// The cell for a line of assembly, which is empty for none.
struct Assembly<'a>(Option<&'a Line>);

impl fmt::Display for Assembly<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let class = if self.0.is_some_and(|line| line.writes_exec) { " class=exec" } else { "" };
        write!(f, "<span{class}>{}", Escaped(self.0.map_or("", |line| &line.text)))?;
        if let Some(complaint) = self.0.map(|line| line.heat.complaint()).filter(|text| !text.is_empty()) {
            write!(f, " <span class='tag divergent'>{complaint}</span>")?;
        }
        f.write_str("</span>")
    }
}
