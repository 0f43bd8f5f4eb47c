//! Copies the blocks of loops, for unrolling and unswitching.
//!
//! A value that is used after its loop first goes into a variable, which each copy then writes. [`Copies::finish`]
//! makes SSA values of those again.

use cranelift_entity::SecondaryMap;
use gcnc_ir::{Block, Body, FunctionFlags, Local, Locals, Op, Position, Replacements, Value};
use rustc_hash::FxHashMap;

use super::SimpleLoop;
use crate::flow::Flow;
use crate::simplify_cfg::{MAX_PREDECESSORS, remove_lost_edges};

/// Whether a loop may exist several times.
pub fn can_copy(body: &Body, flow: &Flow, of: &SimpleLoop) -> bool {
    let can_duplicate = |inst| match body.op(inst) {
        // Assembly may define a label.
        Op::InlineAsm(_) | Op::Alloca(..) => false,
        Op::Call(call) => !body.calls[call].flags.contains(FunctionFlags::NO_DUPLICATE),
        _ => true,
    };
    let mut targets = of.blocks().iter().flat_map(|&block| body.successors(block));
    of.insts(body).all(can_duplicate) && targets.all(|&to| flow.cfg.predecessors(to).len() <= MAX_PREDECESSORS)
}

/// The variables that carry values out of the loops which are being copied.
pub struct Copies(Locals);

impl Copies {
    /// None of `loops` may lie in another.
    pub fn prepare<'a>(body: &mut Body, loops: impl Iterator<Item = SimpleLoop<'a>>) -> Self {
        let mut owners = SecondaryMap::<Block, Option<Block>>::new();
        loops.for_each(|each| each.blocks().iter().for_each(|&block| owners[block] = Some(each.header)));
        let (mut locals, mut carriers) = (Locals::default(), FxHashMap::<Value, Local>::default());
        body.for_each_block(|body, block| {
            body.for_each_inst(block, |body, inst| {
                for index in 0..body.operands(inst).len() {
                    let value = body.operand(inst, index);
                    let Some(home) = body.block_of(value).filter(|&home| owners[home].is_some()) else { continue };
                    let from = (body.op(inst) == Op::Phi).then(|| body.block_operands(inst)[index]);
                    if owners[from.unwrap_or(block)] == owners[home] {
                        continue;
                    }
                    let carrier = *carriers.entry(value).or_insert_with(|| {
                        let carrier = locals.declare(body, body.ty(value));
                        carrier.write(&mut body.before_terminator(home), value);
                        carrier
                    });
                    let place = from.map_or(inst, |from| body.terminator(from));
                    body.operands_mut(inst)[index] = carrier.read(&mut body.before(place));
                }
            });
        });
        Self(locals)
    }

    /// Also removes the blocks that nothing leads to any more, and the entries of PHIs for edges that are gone.
    pub fn finish(self, body: &mut Body) {
        remove_lost_edges(body, &body.cfg());
        if !self.0.is_empty() {
            let flow = Flow::new(body);
            self.0.promote(body, &flow.cfg, &flow.dominators, Replacements::new());
        }
    }
}

/// Makes copies of one loop, and knows the counterparts in the latest.
pub struct Copier<'a> {
    of: SimpleLoop<'a>,
    /// The header's PHIs.
    pub phis: Vec<Value>,
    /// The PHIs after the loop, each with a block of the loop and what comes from there.
    exits: Vec<(Value, Block, Value)>,
    values: FxHashMap<Value, Value>,
    blocks: FxHashMap<Block, Block>,
}

impl<'a> Copier<'a> {
    pub fn new(body: &Body, of: SimpleLoop<'a>) -> Self {
        let mut targets: Vec<Block> = of.blocks().iter().flat_map(|&block| body.successors(block)).copied().collect();
        targets.retain(|&to| !of.contains(to));
        targets.sort_unstable();
        targets.dedup();
        let entries = targets.into_iter().flat_map(|to| body.phis(to));
        let entries = entries.flat_map(|phi| body.incoming(phi).map(move |(from, value)| (phi, from, value)));
        let exits = entries.filter(|&(_, from, _)| of.contains(from)).collect();
        Self {
            of,
            phis: body.phis(of.header).collect(),
            exits,
            values: FxHashMap::default(),
            blocks: FxHashMap::default(),
        }
    }

    pub fn value(&self, original: Value) -> Value {
        self.values.get(&original).copied().unwrap_or(original)
    }

    pub fn block(&self, original: Block) -> Block {
        self.blocks.get(&original).copied().unwrap_or(original)
    }

    /// What the header's PHIs are in the first iteration.
    pub fn starts(&self, body: &Body) -> Vec<Value> {
        self.phis.iter().map(|&phi| self.of.start_and_next(body, phi)[0]).collect()
    }

    /// What they are in the iteration after the latest copy.
    pub fn carried(&self, body: &Body) -> Vec<Value> {
        self.phis.iter().map(|&phi| self.value(self.of.start_and_next(body, phi)[1])).collect()
    }

    /// Copies one iteration, with `inputs` for the header's PHIs. Its exits lead where the original's do, and its latch
    /// to its own header.
    pub fn copy_iteration(&mut self, body: &mut Body, inputs: &[Value]) {
        self.values.extend(self.phis.iter().copied().zip(inputs.iter().copied()));
        let mut copies = Vec::new();
        for &block in self.of.blocks() {
            let copied_block = body.create_block();
            body.place_block_before(copied_block, Some(self.of.header));
            self.blocks.insert(block, copied_block);
            body.for_each_inst(block, |body, inst| {
                if block != self.of.header || body.op(inst) != Op::Phi {
                    let copy = body.duplicate(inst);
                    body.insert(copy, Position::End(copied_block));
                    self.values.insert(inst, copy);
                    copies.push(copy);
                }
            });
        }
        for copy in copies {
            body.operands_mut(copy).iter_mut().for_each(|operand| *operand = self.value(*operand));
            body.block_operands_mut(copy).iter_mut().for_each(|block| *block = self.block(*block));
        }
        for &(phi, from, value) in &self.exits {
            body.add_incoming(phi, self.block(from), self.value(value));
        }
    }

    /// Copies the first iteration of a new loop that `from` enters. Gives its PHIs, which [`Self::close`] completes.
    pub fn open(&mut self, body: &mut Body, from: Block) -> Vec<Value> {
        let phis: Vec<Value> = self.phis.iter().map(|&phi| body.duplicate(phi)).collect();
        self.copy_iteration(body, &phis);
        let position = body.at_start(self.block(self.of.header)).position;
        for &phi in &phis {
            body.remove_incoming(phi, self.of.latch);
            body.block_operands_mut(phi)[0] = from;
            body.insert(phi, position);
        }
        phis
    }

    /// Makes the latest copy the last iteration of the loop that has `phis`.
    pub fn close(&self, body: &mut Body, phis: &[Value]) {
        for (&phi, value) in phis.iter().zip(self.carried(body)) {
            body.add_incoming(phi, self.block(self.of.latch), value);
        }
    }
}
