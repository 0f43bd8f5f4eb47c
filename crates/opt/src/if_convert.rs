//! Removes branches around code that is cheaper to run than to skip.
//!
//! ```text
//! a: br i1 %c, label %b, label %join          a: %y = add i32 %x, 1
//! b: %y = add i32 %x, 1                          %z = select i1 %c, i32 %y, i32 %x
//!    br label %join                              br label %join
//! join: %z = phi i32 [%x, %a], [%y, %b]
//! ```
//!
//! Two tests in a row that share a target become one test in the same way.

use cranelift_entity::SecondaryMap;
use gcnc_ir::{Block, Body, Op, Position, Replacements, Value};

use crate::cost::{cost, dwords};
use crate::motion::can_speculate;
use crate::pass::{Changed, Context};
use crate::simplify_cfg::{MAX_PREDECESSORS, absorb, make_jump};

/// About what a divergent branch costs in instructions: saving, testing and restoring EXEC, and the copies.
const BUDGET: u32 = 6;

pub fn run(body: &mut Body, &Context { flow, .. }: &Context) -> Changed {
    let cfg = &flow.cfg;
    let mut pass =
        Flattener { edges_into: SecondaryMap::with_capacity(body.block_count()), replacements: Replacements::new() };
    for &block in cfg.reverse_post_order() {
        pass.edges_into[block] = cfg.predecessors(block).len();
    }
    let mut changed = false;
    // Inner branches come first, and may leave the arm of an outer one flat.
    for &block in cfg.reverse_post_order().iter().rev() {
        while body.contains_block(block) && (pass.choose_values(body, block) || pass.combine_tests(body, block)) {
            changed = true;
        }
    }
    pass.replacements.apply(body);
    Changed::edges_if(changed)
}

struct Flattener {
    edges_into: SecondaryMap<Block, usize>,
    replacements: Replacements,
}

impl Flattener {
    /// The cost of running all of `arm` but its terminator in its only predecessor.
    fn speculation_cost(&self, body: &Body, arm: Block) -> Option<u32> {
        let mut total = 0;
        for (count, inst) in body.insts(arm).enumerate().filter(|&(_, inst)| inst != body.terminator(arm)) {
            total += cost(body, inst);
            if total > BUDGET || count > 4 * BUDGET as usize || !can_speculate(body, inst) {
                return None;
            }
        }
        (self.edges_into[arm] == 1).then_some(total)
    }

    /// Flattens a triangle or diamond below `head`.
    fn choose_values(&mut self, body: &mut Body, head: Block) -> bool {
        let Some((condition, targets)) = two_way_branch(body, head) else { return false };
        // For each way: the block that it reaches, the block from which it does, and the cost.
        let ways = targets.map(|target| match (body.successors(target), self.speculation_cost(body, target)) {
            (&[next], Some(cost)) if next != target => (next, target, cost),
            _ => (target, head, 0),
        });
        let [(join, true_from, true_cost), (_, false_from, false_cost)] = ways;
        if ways[1].0 != join
            || self.edges_into[join] > MAX_PREDECESSORS
            || true_cost + false_cost + select_cost(body, join, true_from, false_from) > BUDGET
        {
            return false;
        }
        for arm in [true_from, false_from].into_iter().filter(|&arm| arm != head) {
            hoist(body, arm, head);
            body.remove_block(arm);
        }
        merge_entries(body, join, head, condition, true_from, false_from);
        make_jump(body, head, join);
        self.edges_into[join] -= 1;
        let is_short = body.insts(join).nth(4 * BUDGET as usize).is_none();
        if self.edges_into[join] == 1 && join != head && is_short && self.has_narrow_successors(body, join) {
            absorb(body, head, join, &mut self.replacements);
            for index in 0..body.successors(head).len() {
                body.rename_phi_predecessor(body.successors(head)[index], join, head);
            }
        }
        true
    }

    fn has_narrow_successors(&self, body: &Body, block: Block) -> bool {
        body.successors(block).len() <= 2
            && body.successors(block).iter().all(|&to| self.edges_into[to] <= MAX_PREDECESSORS)
    }

    /// Joins the test of `head` with that of a successor, when both can lead to one block.
    fn combine_tests(&mut self, body: &mut Body, head: Block) -> bool {
        let Some((first, outer)) = two_way_branch(body, head) else { return false };
        for side in 0..2 {
            let (arm, shared) = (outer[side], outer[1 - side]);
            let Some((second, inner)) = two_way_branch(body, arm).filter(|(_, inner)| inner.contains(&shared)) else {
                continue;
            };
            let Some(cost) = self.speculation_cost(body, arm).filter(|_| self.has_narrow_successors(body, arm)) else {
                continue;
            };
            let (true_from, false_from) = if side == 0 { (arm, head) } else { (head, arm) };
            if arm == head || cost + select_cost(body, shared, true_from, false_from) + 1 > BUDGET {
                continue;
            }
            hoist(body, arm, head);
            merge_entries(body, shared, head, first, true_from, false_from);
            body.rename_phi_predecessor(inner[usize::from(inner[0] == shared)], arm, head);
            // A select, because the second test may be poison where it was not reached.
            let to_shared = body.bool(inner[0] == shared);
            let (if_true, if_false) = if side == 0 { (second, to_shared) } else { (to_shared, second) };
            let both = body.before_terminator(head).select(first, if_true, if_false);
            let terminator = body.terminator(head);
            body.rewrite(terminator, Op::Branch, &[both]);
            body.set_block_operands(terminator, &inner);
            body.remove_block(arm);
            self.edges_into[shared] -= 1;
            return true;
        }
        false
    }
}

fn two_way_branch(body: &Body, block: Block) -> Option<(Value, [Block; 2])> {
    let terminator = body.terminator(block);
    match (body.op(terminator), body.successors(block)) {
        (Op::Branch, &[if_true, if_false]) if if_true != if_false => {
            Some((body.operand(terminator, 0), [if_true, if_false]))
        }
        _ => None,
    }
}

/// `head` takes over the instructions of `arm`, and its part as a loop's latch.
fn hoist(body: &mut Body, arm: Block, head: Block) {
    crate::loops::pass_on_request(body, arm, head);
    let position = Position::Before(body.terminator(head));
    body.for_each_inst(arm, |body, inst| {
        if !body.op(inst).is_terminator() {
            body.insert(inst, position);
        }
    });
}

fn select_cost(body: &Body, join: Block, true_from: Block, false_from: Block) -> u32 {
    let needs_select = |&phi: &Value| match (body.incoming_from(phi, true_from), body.incoming_from(phi, false_from)) {
        (Some(a), Some(b)) => a != b && !body.is_undefined(a) && !body.is_undefined(b),
        _ => false,
    };
    body.phis(join)
        .filter(needs_select)
        .map(|phi| if body.ty(phi).is_aggregate() { BUDGET + 1 } else { dwords(body, phi) })
        .sum()
}

/// Replaces two entries of each PHI by one from `head`.
fn merge_entries(body: &mut Body, join: Block, head: Block, condition: Value, true_from: Block, false_from: Block) {
    body.for_each_phi(join, |body, phi| {
        let [if_true, if_false] = [true_from, false_from]
            .map(|from| body.remove_incoming(phi, from).expect("a PHI has an entry for each predecessor"));
        let value = if if_true == if_false {
            if_true
        } else {
            body.before_terminator(head).select(condition, if_true, if_false)
        };
        body.add_incoming(phi, head, value);
    });
}
