//! The dependences between a function's instructions, region by region.

use std::ops::Range;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use gcnc_graph::Groups;
use gcnc_mir::access::ScalarAccess;
use gcnc_mir::latency::{issue_cycles, result_cycles};
use gcnc_mir::ssa::{Cell, Liveness, Point, Position, Pressure};
use gcnc_mir::{Block, Function, Inst, Pseudo, RegFlags};
use gcnc_target::{Effects, Unit};

use crate::hints::{Barriers, Classes, Hint};
use crate::memory::MemoryOrder;
use crate::node::Node;
use crate::runs::{self, Run};
use crate::webs::Webs;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Compute,
    /// A plain load through this unit.
    Load(Unit),
    /// Anything else that memory or the outside world sees.
    Effect,
}

pub struct NodeData {
    insts: Range<u32>,
    reads: Range<u32>,
    predecessors: Range<u32>,
    /// The registers that its results take afterwards.
    pub results: Pressure,
    pub kind: Kind,
    pub classes: Classes,
    pub issue: u16,
    /// From its issue until its result can be read.
    pub latency: u16,
}

impl NodeData {
    /// Its places in its block.
    pub fn insts(&self) -> Range<usize> {
        widen(&self.insts)
    }
}

#[derive(Clone, Copy)]
pub struct Edge {
    pub node: Node,
    /// Whether the later node reads the result of the earlier, or merely stays behind it.
    pub is_data: bool,
}

/// Two or more consecutive nodes that may be reordered.
pub struct Region {
    pub block: Block,
    pub nodes: Range<Node>,
    /// Just after its last instruction.
    end: Point,
    pub has_loads: bool,
    /// What its author asks of the order, beside barriers.
    pub hints: Vec<Hint>,
    pub is_in_loop: bool,
    pub live_out: Pressure,
    /// In the order in which the function came.
    pub peak: Pressure,
}

impl Region {
    pub fn span(&self) -> Range<usize> {
        self.nodes.start.index()..self.nodes.end.index()
    }
}

pub struct Graph {
    pub nodes: PrimaryMap<Node, NodeData>,
    pub regions: Vec<Region>,
    pub liveness: Liveness,
    pub peak_outside_regions: Pressure,
    operands: Vec<Cell>,
    predecessors: Vec<Edge>,
    successors: Groups<Node, Edge>,
}

impl Graph {
    pub fn new(function: &Function) -> Self {
        let size = function.layout.iter().map(|&block| function.blocks[block].insts.len()).sum();
        let liveness = Liveness::new(function);
        let mut builder = Builder {
            target: function.target,
            webs: Webs::new(function, &liveness.cells),
            profile: liveness.profile(|_| true),
            last_touched: SecondaryMap::with_capacity(liveness.lives.len()),
            graph: Self {
                nodes: PrimaryMap::with_capacity(size),
                regions: Vec::new(),
                liveness,
                peak_outside_regions: Pressure::default(),
                operands: Vec::with_capacity(3 * size),
                predecessors: Vec::with_capacity(2 * size),
                successors: Groups::new(0, &[]),
            },
            block: Position::default(),
            region_start: Node::new(0),
            memory: MemoryOrder::default(),
            barriers: Barriers::default(),
            hints: Vec::new(),
            physical: Vec::new(),
        };
        let scc_crosses_blocks =
            function.walk().skip(1).any(|block| runs::reads_incoming_scc(function, &function.blocks[block]));
        let mut runs = Vec::new();
        for (position, block) in function.walk().enumerate() {
            builder.block = Position::new(position);
            runs::cut(function, &function.blocks[block], scc_crosses_blocks, &mut runs);
            runs.drain(..).for_each(|run| builder.add(&function.blocks[block].insts, run));
            builder.end_region();
        }
        let mut graph = builder.graph;
        let mut reversed = Vec::with_capacity(graph.predecessors.len());
        for node in graph.nodes.keys() {
            reversed.extend(graph.predecessors(node).iter().map(|edge| (edge.node, Edge { node, ..*edge })));
        }
        graph.successors = Groups::new(graph.nodes.len(), &reversed);
        graph
    }

    /// Each once, and none that the node writes itself.
    pub fn reads(&self, node: Node) -> &[Cell] {
        &self.operands[widen(&self.nodes[node].reads)]
    }

    pub fn weight(&self, cell: Cell) -> Pressure {
        self.liveness.lives[cell].weight()
    }

    pub fn predecessors(&self, node: Node) -> &[Edge] {
        &self.predecessors[widen(&self.nodes[node].predecessors)]
    }

    pub fn successors(&self, node: Node) -> &[Edge] {
        &self.successors[node]
    }

    pub fn outlives(&self, cell: Cell, region: &Region) -> bool {
        self.liveness.is_live(cell, region.end)
    }

    pub fn insts_of(&self, region: &Region) -> Range<usize> {
        self.nodes[region.nodes.start].insts().start..self.nodes[Node::new(region.nodes.end.index() - 1)].insts().end
    }
}

struct Builder<'a> {
    target: gcnc_target::Target,
    graph: Graph,
    profile: Vec<Pressure>,
    /// The node that defines each cell, and the last that names it.
    last_touched: SecondaryMap<Cell, [PackedOption<Node>; 2]>,
    block: Position,
    region_start: Node,
    memory: MemoryOrder<'a>,
    webs: Webs,
    barriers: Barriers,
    hints: Vec<Hint>,
    /// The nodes of this region that touch physical registers, back to the last that writes one.
    physical: Vec<(Node, ScalarAccess)>,
}

impl<'a> Builder<'a> {
    fn add(&mut self, insts: &'a [Inst], run: Run) {
        if run.is_fixed {
            self.end_region();
        }
        let insts = &insts[run.insts.clone()];
        let node = self.graph.nodes.next_key();
        let first_edge = self.graph.predecessors.len();
        let end = self.graph.liveness.point_of(self.block, run.insts.end - 1);
        let results = self.add_writes(node, insts, end);
        let (reads, classes) = (self.add_reads(node, insts), insts.iter().map(Classes::of).collect());
        if run.is_fixed {
            self.region_start = Node::new(node.index() + 1);
            self.graph.peak_outside_regions = self.graph.peak_outside_regions.max(self.profile[end as usize]);
        } else {
            self.add_edges(node, insts, run.access, &reads, classes);
        }
        let issue = insts.iter().map(|inst| issue_cycles(&self.target, inst)).sum::<u32>();
        let latency = insts.iter().map(|inst| result_cycles(&self.target, inst)).max().unwrap_or(0);
        self.graph.nodes.push(NodeData {
            insts: narrow(run.insts),
            reads,
            predecessors: narrow(first_edge..self.graph.predecessors.len()),
            results,
            kind: kind_of(insts),
            classes,
            issue: issue.min(u16::MAX.into()) as u16,
            latency: latency as u16,
        });
    }

    /// Returns the registers of those that are live at `end`.
    fn add_writes(&mut self, node: Node, insts: &[Inst], end: Point) -> Pressure {
        let (liveness, mut results) = (&self.graph.liveness, Pressure::default());
        for cell in insts.iter().flat_map(Inst::defs).flat_map(|def| liveness.cells.of(def)) {
            self.last_touched[cell] = [node.into(); 2];
            if liveness.is_live(cell, end) {
                results += liveness.lives[cell].weight();
            }
        }
        results
    }

    fn add_reads(&mut self, node: Node, insts: &[Inst]) -> Range<u32> {
        let Graph { liveness, operands, .. } = &mut self.graph;
        let start = operands.len();
        for inst in insts.iter().filter(|inst| !inst.is(Pseudo::Phi)) {
            for reg in inst.uses().filter(|reg| !reg.flags.contains(RegFlags::UNDEF)) {
                for cell in liveness.cells.of(reg) {
                    if std::mem::replace(&mut self.last_touched[cell][1], node.into()) != node.into() {
                        operands.push(cell);
                    }
                }
            }
        }
        narrow(start..operands.len())
    }

    fn add_edges(&mut self, node: Node, insts: &'a [Inst], access: ScalarAccess, reads: &Range<u32>, classes: Classes) {
        let Graph { liveness, operands, predecessors, .. } = &mut self.graph;
        let (first_edge, reads) = (predecessors.len(), &operands[widen(reads)]);
        let mut follow = |earlier: Node, is_data| {
            let is_repeat = predecessors[first_edge..].last().is_some_and(|last| last.node == earlier);
            if (self.region_start..node).contains(&earlier) && !is_repeat {
                predecessors.push(Edge { node: earlier, is_data });
            }
        };
        reads.iter().filter_map(|&cell| self.last_touched[cell][0].expand()).for_each(|def| follow(def, true));
        reads.iter().for_each(|&cell| self.webs.read(cell, node));
        for inst in insts {
            let writes = inst.defs().flat_map(|def| liveness.cells.of(def));
            writes.for_each(|cell| self.webs.write(cell, |reader| follow(reader, false)));
            match Hint::of(inst) {
                Some(Hint::Barrier { may_cross }) => self.barriers.raise(node, may_cross, |it| follow(it, false)),
                Some(hint) => self.hints.push(hint),
                None => self.memory.add(node, inst, |earlier| follow(earlier, false)),
            }
        }
        self.barriers.add(node, classes, |barrier| follow(barrier, false));

        // Physical registers are few and rarely written, so all their writes stay in order.
        if !access.writes.is_empty() {
            self.physical.drain(..).for_each(|(earlier, _)| follow(earlier, false));
        } else if access.reads.is_empty() {
            return;
        } else if let Some(&(writer, _)) = self.physical.first().filter(|(_, first)| !first.writes.is_empty()) {
            follow(writer, false);
        }
        self.physical.push((node, access));
    }

    fn end_region(&mut self) {
        let graph = &mut self.graph;
        let (nodes, hints) = (self.region_start..graph.nodes.next_key(), std::mem::take(&mut self.hints));
        let data = &graph.nodes.as_values_slice()[nodes.start.index()..];
        let end_of = |node: &NodeData| graph.liveness.point_of(self.block, node.insts().end - 1);
        let peak = data.iter().fold(Pressure::default(), |peak, node| peak.max(self.profile[end_of(node) as usize]));
        match data {
            [_, .., last] => graph.regions.push(Region {
                block: graph.liveness.spans[self.block.index()].block,
                nodes: nodes.clone(),
                end: end_of(last),
                has_loads: data.iter().any(|node| matches!(node.kind, Kind::Load(_))),
                hints,
                is_in_loop: graph.liveness.flow.loop_depth(self.block) > 0,
                live_out: self.profile[end_of(last) as usize],
                peak,
            }),
            _ => graph.peak_outside_regions = graph.peak_outside_regions.max(peak),
        }
        self.region_start = nodes.end;
        self.memory.clear();
        self.barriers.clear();
        self.physical.clear();
    }
}

fn kind_of(insts: &[Inst]) -> Kind {
    let seen = Effects::LOAD | Effects::STORE | Effects::SIDE_EFFECT;
    match (insts.iter().map(Inst::effects).collect::<Effects>() & seen, insts) {
        (effects, _) if effects.is_empty() => Kind::Compute,
        (Effects::LOAD, [only]) => only.unit().map_or(Kind::Effect, Kind::Load),
        _ => Kind::Effect,
    }
}

fn narrow(range: Range<usize>) -> Range<u32> {
    range.start as u32..range.end as u32
}

fn widen(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}
