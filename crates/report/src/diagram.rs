//! Draws a control-flow graph with one row for each block, so that it stays readable at any size.
//!
//! Each edge runs in a *track*. The longer edge of a branch keeps the block's track and the shorter one moves right, so
//! regions appear indented. Back edges have tracks of their own on the left.

use std::fmt::{self, Write};

use crate::graph::{Exit, Graph, Node};
use crate::html::{Escaped, counted, shortened};
use crate::links::Links;

/// In pixels, as in the style sheet.
const ROW_HEIGHT: f32 = 44.0;
const TRACK_WIDTH: f32 = 18.0;
/// Tracks get narrower where they would need more than this.
const MAX_WIDTH: f32 = 220.0;

struct Edge {
    from: usize,
    to: usize,
    track: usize,
}

#[derive(Default)]
struct Layout {
    /// The track of each block.
    blocks: Vec<usize>,
    forward: Vec<Edge>,
    backward: Vec<Edge>,
}

impl Layout {
    fn new(nodes: &[Node]) -> Self {
        let mut layout = Self::default();
        // The row at which each track is free again.
        let mut busy_until: Vec<usize> = Vec::new();
        let mut arriving: Vec<Option<usize>> = vec![None; nodes.len()];
        for (row, node) in nodes.iter().enumerate() {
            let own = arriving[row].unwrap_or_else(|| take_track(&mut busy_until, 0, row, row));
            layout.blocks.push(own);
            let mut targets = node.successors.clone();
            targets.sort_unstable_by(|one, other| other.cmp(one));
            for to in targets {
                if to <= row {
                    layout.backward.push(Edge { from: row, to, track: 0 });
                    continue;
                }
                let shared = arriving[to].filter(|_| to > row + 1);
                let track = shared.unwrap_or_else(|| take_track(&mut busy_until, own, row, to));
                arriving[to] = Some(arriving[to].map_or(track, |other| other.min(track)));
                layout.forward.push(Edge { from: row, to, track });
            }
        }
        // In order of their latches, so inner loops get the inner tracks.
        let mut last_rows: Vec<usize> = Vec::new();
        for edge in &mut layout.backward {
            edge.track = last_rows.iter().rposition(|&last| last >= edge.to).map_or(0, |taken| taken + 1);
            last_rows.resize(last_rows.len().max(edge.track + 1), 0);
            last_rows[edge.track] = edge.from;
        }
        layout
    }
}

/// The first track from `first` on that is free at `row`. It is then busy until row `until`.
fn take_track(busy_until: &mut Vec<usize>, first: usize, row: usize, until: usize) -> usize {
    let track = (first..).find(|&track| busy_until.get(track).is_none_or(|&end| end <= row)).unwrap_or(first);
    busy_until.resize(busy_until.len().max(track + 1), 0);
    busy_until[track] = until;
    track
}

pub(crate) fn write_diagram(out: &mut String, graph: &Graph, links: &Links) -> fmt::Result {
    let layout = Layout::new(&graph.nodes);
    let tracks = |edges: &[Edge]| edges.iter().map(|edge| edge.track + 1).max().unwrap_or(0) as f32;
    let (left, right) = (tracks(&layout.backward), tracks(&layout.forward).max(1.0));
    let step = TRACK_WIDTH.min(MAX_WIDTH / (left + right));
    let x = |track: usize| 9.0 + (left + track as f32) * step;
    let y = |row: usize| (row as f32 + 0.3) * ROW_HEIGHT;
    let (width, height) = (18.0 + (left + right - 1.0) * step, graph.nodes.len() as f32 * ROW_HEIGHT);
    let class = |row: usize| if matches!(graph.nodes[row].exit, Exit::Divergent { .. }) { "divergent" } else { "" };

    write!(out, "<div class=graph><svg width={width:.0} height={height:.0} aria-hidden=true>")?;
    for &Edge { from, to, track } in &layout.forward {
        let (start, end, along) = (x(layout.blocks[from]), x(layout.blocks[to]), x(track));
        let (top, bottom, bend) = (y(from), y(to), ROW_HEIGHT / 2.0);
        write!(out, "<path class='{}' d='M{start:.1} {top:.0}", class(from))?;
        write!(out, "Q{along:.1} {top:.0} {along:.1} {:.0}V{:.0}", top + bend, bottom - bend)?;
        write!(out, "Q{along:.1} {bottom:.0} {end:.1} {bottom:.0}'/>")?;
    }
    for &Edge { from, to, track } in &layout.backward {
        let (start, end, along) = (x(layout.blocks[from]), x(layout.blocks[to]), x(0) - (track + 1) as f32 * step);
        if from == to {
            let (class, below) = (class(from), y(from) + 14.0);
            write!(
                out,
                "<path class='back {class}' d='M{start:.1} {:.0}V{below:.0}H{along:.1}V{:.0}H{end:.1}'/>",
                y(from),
                y(to)
            )?;
            write!(out, "<path class='{class}' d='M{:.1} {:.0}l4 3l-4 3'/>", end - 11.0, y(to) - 3.0)?;
            continue;
        }
        let (bottom, top) = (y(from) + 3.0, y(to) - 3.0);
        write!(out, "<path class='back {}' d='M{start:.1} {bottom:.0}H{along:.1}V{top:.0}H{end:.1}'/>", class(from))?;
        write!(out, "<path class='{}' d='M{:.1} {:.0}l4 3l-4 3'/>", class(from), end - 10.0, top - 3.0)?;
    }
    for (row, node) in graph.nodes.iter().enumerate() {
        let (x, y, fill) = (x(layout.blocks[row]), y(row), if node.is_new { "new" } else { "" });
        match node.exit {
            Exit::Divergent { .. } => {
                write!(out, "<path class='node divergent {fill}' d='M{x:.1} {y:.0}m0-7l7 7l-7 7l-7-7z'/>")?
            }
            _ => write!(out, "<circle class='node {fill}' cx={x:.1} cy={y:.0} r=4.5 />")?,
        }
    }
    out.push_str("</svg><ol>");
    graph.nodes.iter().try_for_each(|node| write_caption(out, node, graph, links))?;
    out.write_str("</ol></div>")
}

fn write_caption(out: &mut String, node: &Node, graph: &Graph, links: &Links) -> fmt::Result {
    let label = |index: usize| shortened(&graph.nodes[node.successors[index]].label, 24);
    write!(
        out,
        "<li><p><b{}>{}</b>",
        if node.is_new { " class=new" } else { "" },
        Escaped(&shortened(&node.label, 40))
    )?;
    if let Some((id, label)) = links.to_code(node) {
        write!(out, " <a href=#{id}><code>{}</code></a>", Escaped(label))?;
    }
    if node.restores {
        out.push_str(" <span class=tag>lanes rejoin</span>");
    }
    match &node.exit {
        Exit::Divergent { kind, condition, .. } => {
            write!(out, " <span class='tag divergent'>divergent {kind} <code>{}</code></span>", Escaped(condition))?;
        }
        Exit::Uniform { condition } => {
            write!(out, " <span class=tag>uniform branch on <code>{}</code></span>", Escaped(condition))?
        }
        Exit::Leave(how) => write!(out, " <span class=tag>{how}</span>")?,
        Exit::Jump => {}
    }
    let size = counted(node.instructions, "instruction", "instructions");
    let detail = match &node.exit {
        Exit::Divergent { reason, .. } => reason.clone(),
        Exit::Uniform { .. } => format!("{size}, then {} or {}", label(0), label(1)),
        Exit::Jump => format!("{size}, then {}", label(0)),
        Exit::Leave(_) => size,
    };
    write!(out, "<p class=detail title=\"{0}\">{0}", Escaped(&detail))
}
