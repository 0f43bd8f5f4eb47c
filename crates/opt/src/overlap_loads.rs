//! Moves the users of guarded loads behind the last of them, so that the loads are in flight together.
//!
//! The scheduler does this within a block, but each guard ends one.
//!
//! ```text
//! %a = if (%c) load %p, else 0        %a = if (%c) load %p, else 0
//! %x = fmul %a, %w                    %b = if (%d) load %q, else 0
//! %b = if (%d) load %q, else 0        %x = fmul %a, %w
//! ```

use cranelift_entity::EntitySet;
use gcnc_ir::{Block, Body, Flags, Op, Position, Value};

use crate::cost::{dwords, vgpr_room};
use crate::flow::Flow;
use crate::lanes::{self, Spread, Spreads};
use crate::motion::{is_invariant_load, is_pure};
use crate::pass::{Changed, Context};

/// A block that runs or skips `arm`, which loads and has no effect, and then reaches `join`.
#[derive(Clone, Copy)]
struct Guard {
    head: Block,
    arm: Block,
    join: Block,
}

/// Half of a wave's, since the guards' masks need some too.
const MAX_SGPRS: u32 = 52;

/// The registers that the loads of a row of guards will fill.
#[derive(Default)]
struct InFlight {
    vgprs: u32,
    sgprs: u32,
}

impl InFlight {
    fn add(&mut self, body: &Body, spreads: &Spreads, load: Value) {
        let may_use_scalar_cache = is_invariant_load(body, load) || body.flags(load).contains(Flags::NOCLOBBER);
        let is_scalar = may_use_scalar_cache && spreads[load] != Spread::Divergent;
        *if is_scalar { &mut self.sgprs } else { &mut self.vgprs } += dwords(body, load);
    }
}

pub fn run(body: &mut Body, context: &Context) -> Changed {
    let (flow, vgprs) = (context.flow, vgpr_room(body, context) / 4);
    let mut spreads = None;
    let (mut visited, mut delayed) = (EntitySet::new(), EntitySet::new());
    let mut changed = false;
    for &block in flow.cfg.reverse_post_order() {
        let (mut row, mut in_flight, mut head) = (Vec::new(), InFlight::default(), block);
        while let Some(guard) = guard_at(body, flow, head).filter(|_| !visited.contains(head)) {
            let spreads = spreads.get_or_insert_with(|| lanes::estimate(context.module, body, flow));
            loads(body, guard.head).chain(loads(body, guard.arm)).for_each(|load| in_flight.add(body, spreads, load));
            if (in_flight.vgprs > vgprs || in_flight.sgprs > MAX_SGPRS) && !row.is_empty() {
                break;
            }
            visited.insert(head);
            row.push(guard);
            head = guard.join;
        }
        changed |= !row.is_empty() && delay_users(body, &row, &mut delayed);
    }
    Changed::code_if(changed)
}

fn guard_at(body: &Body, flow: &Flow, head: Block) -> Option<Guard> {
    let (&[first, second], Op::Branch) = (body.successors(head), body.op(body.terminator(head))) else { return None };
    let (arm, join) = if body.successors(first) == [second] { (first, second) } else { (second, first) };
    let is_triangle = body.successors(arm) == [join]
        && flow.cfg.predecessors(arm).len() == 1
        && flow.cfg.predecessors(join).len() == 2
        && !flow.cfg.is_back_edge(head, join);
    let is_quiet = |inst| inst == body.terminator(arm) || !body.effects(inst).must_stay();
    (is_triangle && body.insts(arm).all(is_quiet) && loads(body, arm).next().is_some()).then_some(Guard {
        head,
        arm,
        join,
    })
}

fn loads(body: &Body, block: Block) -> impl Iterator<Item = Value> {
    body.insts(block).filter(|&inst| matches!(body.op(inst), Op::Load(_)))
}

/// `delayed` is scratch space, and is left empty.
fn delay_users(body: &mut Body, row: &[Guard], delayed: &mut EntitySet<Value>) -> bool {
    // The first block's PHIs are from before the row. What they read of it comes round a loop, and so after its end.
    let phis_before = body.phis(row[0].head).count();
    let insts: Vec<Value> = row.iter().flat_map(|guard| body.insts(guard.head)).skip(phis_before).collect();
    for &inst in &insts {
        let waits = is_pure(body, inst) && body.operands(inst).iter().any(|&operand| delayed.contains(operand));
        if waits || matches!(body.op(inst), Op::Load(_) | Op::Phi) {
            delayed.insert(inst);
        }
    }
    // What the row itself needs has to stay.
    let last = row[row.len() - 1].join;
    let others = row.iter().flat_map(|guard| body.insts(guard.arm)).chain(body.phis(last));
    for inst in others.chain(insts.iter().rev().copied()) {
        if !(delayed.contains(inst) && is_pure(body, inst)) {
            delayed.remove(inst);
            body.operands(inst).iter().for_each(|&operand| _ = delayed.remove(operand));
        }
    }
    let position = Position::Before(body.first_non_phi(last));
    let mut changed = false;
    for inst in insts.into_iter().filter(|&inst| delayed.remove(inst)) {
        body.insert(inst, position);
        changed = true;
    }
    changed
}
