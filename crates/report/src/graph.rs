//! A snapshot of a function's control flow, with the reason why each divergent branch is one.

use std::collections::HashMap;

use cranelift_entity::SecondaryMap;
use gcnc_frontend::{Cause, Uniformity};
use gcnc_ir::{BinaryOp, Block, Body, Intrinsic, Locations, Module, Op, Printer, Value};

use crate::Source;

/// A reason names at most this many of the values that pass divergence on.
const MAX_LINKS: usize = 4;

/// Blocks in layout order.
pub struct Graph {
    pub(crate) nodes: Vec<Node>,
}

pub(crate) struct Node {
    pub block: Block,
    /// Where in the text its instructions start.
    pub offsets: Vec<usize>,
    pub label: String,
    pub instructions: usize,
    /// The structurizer made it.
    pub is_new: bool,
    /// As indices of nodes.
    pub successors: Vec<usize>,
    pub exit: Exit,
    /// Lanes that waited come back here.
    pub restores: bool,
}

/// How a block ends.
pub(crate) enum Exit {
    Jump,
    Leave(&'static str),
    Uniform {
        condition: String,
    },
    /// `kind` is "branch on" before structurizing, and "if", "else" or "loop until" after it.
    Divergent {
        kind: &'static str,
        condition: String,
        reason: String,
    },
}

impl Graph {
    /// Blocks numbered from `first_new` on count as added.
    pub fn new(module: &Module, body: &Body, uniformity: &Uniformity, first_new: usize, source: &Source) -> Self {
        let labels = labels(body, &module.locations, source);
        let explainer = Explainer {
            body,
            locations: &module.locations,
            uniformity,
            printer: Printer::new(module, body),
            source,
            labels,
        };
        let mut positions = SecondaryMap::<Block, usize>::new();
        body.blocks().enumerate().for_each(|(position, block)| positions[block] = position);
        let node = |block: Block| Node {
            block,
            offsets: body
                .insts(block)
                .filter_map(|inst| Some(module.locations.position(body.loc(inst))?.offset))
                .collect(),
            label: explainer.labels[block].clone(),
            instructions: body.insts(block).count(),
            is_new: block.as_u32() as usize >= first_new,
            successors: body.successors(block).iter().map(|&successor| positions[successor]).collect(),
            exit: explainer.exit(body.terminator(block)),
            restores: body.op(body.first_non_phi(block)) == Op::Intrinsic(Intrinsic::EndCf),
        };
        Self { nodes: body.blocks().map(node).collect() }
    }

    pub(crate) fn divergent_branches(&self) -> usize {
        self.nodes.iter().filter(|node| matches!(node.exit, Exit::Divergent { .. })).count()
    }
}

/// A distinct label for each block. The printer would number unnamed ones anew in each snapshot, and otherwise than the
/// source does.
fn labels(body: &Body, locations: &Locations, source: &Source) -> SecondaryMap<Block, String> {
    let (mut labels, mut counts) = (SecondaryMap::new(), HashMap::new());
    for block in body.blocks() {
        let line = || format!("line {}", source.line_at(body.loc(body.terminator(block)), locations).0);
        let label = body.block_name(block).map_or_else(line, str::to_owned);
        let count = *counts.entry(label.clone()).and_modify(|count| *count += 1).or_insert(1);
        labels[block] = if count == 1 { label } else { format!("{label} ({count})") };
    }
    labels
}

struct Explainer<'a> {
    body: &'a Body,
    uniformity: &'a Uniformity,
    printer: Printer<'a>,
    source: &'a Source<'a>,
    locations: &'a Locations,
    labels: SecondaryMap<Block, String>,
}

impl Explainer<'_> {
    fn value(&self, value: Value) -> String {
        let body = self.body;
        if body.name(value).is_some() || body.block_of(value).is_none() {
            return self.printer.value(value);
        }
        let (number, line) = self.source.line_at(body.loc(value), self.locations);
        match (line.split_once(" = "), body.op(value)) {
            (Some((name, _)), _) if name.starts_with('%') => name.to_owned(),
            (_, Op::Binary(BinaryOp::Xor)) if body.op(body.operand(value, 0)) != body.op(value) => {
                format!("not {}", self.value(body.operand(value, 0)))
            }
            (_, Op::Phi) => "a merged condition".to_owned(),
            _ => format!("the test of line {number}"),
        }
    }

    fn exit(&self, terminator: Value) -> Exit {
        let body = self.body;
        let condition = match body.op(terminator) {
            Op::Return => return Exit::Leave("return"),
            Op::Unreachable => return Exit::Leave("unreachable"),
            Op::Jump => return Exit::Jump,
            _ => body.operand(terminator, 0),
        };
        if !self.uniformity.is_divergent(terminator) {
            return Exit::Uniform { condition: self.value(condition) };
        }
        let call = if body.op(condition) == Op::ExtractValue(0) { body.operand(condition, 0) } else { condition };
        let tested = |call| self.value(body.operand(call, 0));
        let (kind, condition, reason) = match body.op(call) {
            Op::Intrinsic(Intrinsic::If) => ("if", tested(call), "the other lanes wait at the join".to_owned()),
            Op::Intrinsic(Intrinsic::Else) => ("else", String::new(), "runs the lanes that waited".to_owned()),
            Op::Intrinsic(Intrinsic::Loop) => {
                ("loop until", tested(body.operand(call, 0)), "repeats while any lane is left".to_owned())
            }
            _ => ("branch on", self.value(condition), self.reason(terminator)),
        };
        Exit::Divergent { kind, condition, reason }
    }

    /// Follows the causes of a divergent branch back to the first one.
    fn reason(&self, branch: Value) -> String {
        let (mut value, mut links) = (branch, Vec::new());
        while let Some(Cause::Operand(operand)) = self.uniformity.cause(value) {
            links.push(operand);
            value = operand;
        }
        let name = self.value(links.last().copied().unwrap_or(self.body.operand(branch, 0)));
        let origin = match self.uniformity.cause(value) {
            Some(Cause::Join(block)) => {
                format!("depends on {name}, which joins lanes that parted at {}", self.labels[block])
            }
            Some(Cause::LoopExit(header)) => {
                format!("depends on {name}, from a loop ({}) that lanes leave at different times", self.labels[header])
            }
            _ => format!("depends on {name}, which {}", self.source(value)),
        };
        let between = links.get(1..links.len().saturating_sub(1)).unwrap_or_default();
        let mut names: Vec<String> = between.iter().take(MAX_LINKS).map(|&link| self.value(link)).collect();
        names.dedup();
        if between.len() > MAX_LINKS {
            names.push(format!("{} more", between.len() - MAX_LINKS));
        }
        if names.is_empty() { origin } else { format!("{origin} (through {})", names.join(", ")) }
    }

    fn source(&self, value: Value) -> String {
        match self.body.op(value) {
            Op::Argument(_) => "is an argument passed in each lane".to_owned(),
            Op::Intrinsic(Intrinsic::WorkitemIdX | Intrinsic::WorkitemIdY | Intrinsic::WorkitemIdZ) => {
                "is the work-item id".to_owned()
            }
            Op::Intrinsic(intrinsic) => format!("comes from {intrinsic}"),
            Op::Load(_) => "is loaded from memory that may be private to each lane".to_owned(),
            Op::AtomicRmw(..) | Op::CmpXchg(..) => "is the result of an atomic operation".to_owned(),
            Op::Call(_) => "is the result of a call".to_owned(),
            _ => "is a vector result of inline assembly".to_owned(),
        }
    }
}
