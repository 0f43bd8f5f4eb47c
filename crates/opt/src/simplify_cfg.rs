//! Decides branches whose way is known, and removes the blocks and jumps that this leaves without a purpose.
//!
//! ```text
//! a: br i1 true, label %b, label %c       a: %x = ...
//! b: %x = ...                                ret void
//!    br label %d
//! c: br label %d
//! d: ret void
//! ```

use cranelift_entity::{EntitySet, SecondaryMap};
use gcnc_graph::Cfg;
use gcnc_ir::{Block, Body, Op, Position, Replacements, Value};

use crate::pass::{Changed, Context};

/// Editing a PHI takes time in proportion to its entries, so blocks with more predecessors keep them all.
pub(crate) const MAX_PREDECESSORS: usize = 64;

pub fn run(body: &mut Body, &Context { flow, .. }: &Context) -> Changed {
    let cfg = &flow.cfg;
    let has_bypassed = bypass_empty_blocks(body, cfg);
    let mut has_decided = false;
    body.for_each_block(|body, block| has_decided |= decide(body, block));
    if !has_bypassed && !has_decided {
        return merge_chains(body, cfg);
    }
    remove_lost_edges(body, &body.cfg());
    let merged = merge_chains(body, &body.cfg());
    if has_decided || merged == Changed::Edges { Changed::Edges } else { Changed::Jumps }
}

pub(crate) fn make_jump(body: &mut Body, block: Block, target: Block) {
    body.make_jump(body.terminator(block), target);
}

/// Leaves alone the blocks before loop headers, which keep loops apart.
fn bypass_empty_blocks(body: &mut Body, cfg: &Cfg<Block>) -> bool {
    let mut bypass = SecondaryMap::<Block, Option<Block>>::new();
    let mut headers = EntitySet::new();
    let order = cfg.reverse_post_order();
    for &block in order {
        headers.extend(cfg.successors(block).iter().copied().filter(|&to| cfg.is_back_edge(block, to)));
    }
    let mut changed = false;
    for &block in order.iter().rev() {
        let terminator = body.terminator(block);
        for index in 0..body.successors(block).len() {
            let empty = body.successors(block)[index];
            let Some(target) = bypass[empty] else { continue };
            if body.has_phis(target) {
                // The PHIs must still tell the ways apart.
                let is_only_way = cfg.predecessors(empty).len() == 1
                    && body.op(terminator) != Op::Switch
                    && !body.successors(block).contains(&target);
                if !is_only_way || cfg.predecessors(target).len() > MAX_PREDECESSORS {
                    continue;
                }
                body.rename_phi_predecessor(target, empty, block);
            }
            body.block_operands_mut(terminator)[index] = target;
            changed = true;
        }
        if let (Op::Jump, &[target]) = (body.op(terminator), body.successors(block))
            && body.first_inst(block) == Some(terminator)
            && !headers.contains(block)
            && !headers.contains(target)
        {
            bypass[block] = Some(target);
        }
    }
    changed
}

/// Simplifies the terminator of `block`. The PHIs of its old targets keep their entries for now.
fn decide(body: &mut Body, block: Block) -> bool {
    let terminator = body.terminator(block);
    let (Op::Branch | Op::Switch, &[subject, ref cases @ ..]) = (body.op(terminator), body.operands(terminator)) else {
        return false;
    };
    let targets = body.successors(block);
    let is_possible = |target: &Block| body.first_inst(*target).is_none_or(|first| body.op(first) != Op::Unreachable);
    let mut possible = targets.iter().copied().filter(is_possible);
    let first_possible = possible.next().unwrap_or(targets[0]);
    let only = match body.op(terminator) {
        _ if possible.all(|target| target == first_possible) => first_possible,
        Op::Branch if body.is_constant(subject) => targets[usize::from(body.as_int(subject) != Some(1))],
        Op::Switch if body.is_constant(subject) => {
            targets[cases.iter().position(|&case| case == subject).map_or(0, |case| case + 1)]
        }
        Op::Switch if !is_possible(&targets[0]) => {
            body.block_operands_mut(terminator)[0] = targets[targets.len() - 1];
            return drop_default_cases(body, terminator);
        }
        Op::Switch if targets[1..].contains(&targets[0]) => return drop_default_cases(body, terminator),
        _ => return false,
    };
    make_jump(body, block, only);
    true
}

fn drop_default_cases(body: &mut Body, switch: Value) -> bool {
    let default = body.block_operands(switch)[0];
    let cases = body.incoming(switch).enumerate().filter(|&(index, (target, _))| index == 0 || target != default);
    let (targets, operands): (Vec<Block>, Vec<Value>) = cases.map(|(_, case)| case).unzip();
    body.set_operands(switch, &operands);
    body.set_block_operands(switch, &targets);
    true
}

pub(crate) fn remove_unreachable(body: &mut Body, cfg: &Cfg<Block>) -> bool {
    let any = body.blocks().any(|block| !cfg.is_reachable(block));
    if any {
        remove_lost_edges(body, cfg);
    }
    any
}

/// Removes unreachable blocks, and the entries of PHIs for edges that are gone.
pub(crate) fn remove_lost_edges(body: &mut Body, cfg: &Cfg<Block>) {
    let mut leads_to = SecondaryMap::<Block, Option<Block>>::new();
    body.for_each_block(|body, block| {
        if !cfg.is_reachable(block) {
            return body.remove_block(block);
        }
        cfg.predecessors(block).iter().for_each(|&from| leads_to[from] = cfg.is_reachable(from).then_some(block));
        body.for_each_phi(block, |body, phi| body.retain_incoming(phi, |from| leads_to[from] == Some(block)));
    });
}

/// Appends each block to its only predecessor, if that has no other successor.
fn merge_chains(body: &mut Body, cfg: &Cfg<Block>) -> Changed {
    let mut merged_into = SecondaryMap::<Block, Option<Block>>::new();
    let mut replacements = Replacements::new();
    let mut changed = false;
    for &block in cfg.reverse_post_order() {
        let &[from] = cfg.predecessors(block) else { continue };
        if cfg.successors(from).len() == 1 {
            let head = merged_into[from].unwrap_or(from);
            absorb(body, head, block, &mut replacements);
            merged_into[block] = Some(head);
            changed = true;
        }
    }
    if !changed {
        return Changed::Nothing;
    }
    replacements.apply(body);
    body.for_each_block(|body, block| {
        body.for_each_phi(block, |body, phi| {
            body.block_operands_mut(phi).iter_mut().for_each(|from| *from = merged_into[*from].unwrap_or(*from));
        });
    });
    if replacements.is_empty() { Changed::Jumps } else { Changed::Edges }
}

/// Puts the instructions of `tail`, whose only predecessor is `head`, in place of the jump to it.
pub(crate) fn absorb(body: &mut Body, head: Block, tail: Block, replacements: &mut Replacements) {
    body.remove(body.terminator(head));
    body.for_each_inst(tail, |body, inst| match body.op(inst) {
        Op::Phi => replacements.insert(inst, body.operand(inst, 0)),
        _ => body.insert(inst, Position::End(head)),
    });
    body.remove_block(tail);
}
