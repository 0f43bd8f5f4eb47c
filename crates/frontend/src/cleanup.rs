//! Removes what would only mislead the analyses: unreachable blocks, branches with one target and PHIs with one value.

use gcnc_graph::{Cfg, DominatorTree};
use gcnc_ir::{Block, Body, Constant, Op, Replacements, Value};
use smallvec::SmallVec;

/// Makes a jump of each branch whose targets are the same.
pub(crate) fn fold_idle_branches(body: &mut Body) {
    body.for_each_block(|body, block| {
        let terminator = body.terminator(block);
        if let (Op::Branch, &[first, second]) = (body.op(terminator), body.successors(block))
            && first == second
        {
            body.make_jump(terminator, first);
        }
    });
}

/// Returns the graph that is left.
pub(crate) fn remove_unreachable_blocks(body: &mut Body) -> Cfg<Block> {
    let cfg = body.cfg();
    let unreachable: Vec<Block> = body.blocks().filter(|&block| !cfg.is_reachable(block)).collect();
    if unreachable.is_empty() {
        return cfg;
    }
    for block in unreachable {
        body.remove_block(block);
    }
    for &block in cfg.reverse_post_order() {
        if cfg.predecessors(block).iter().any(|&from| !cfg.is_reachable(from)) {
            body.for_each_phi(block, |body, phi| body.retain_incoming(phi, |from| cfg.is_reachable(from)));
        }
    }
    body.cfg()
}

/// The predecessors of a PHI, each with its value.
pub(crate) type Incoming = SmallVec<[(Block, Value); 8]>;

pub(crate) fn set_incoming(body: &mut Body, phi: Value, incoming: &[(Block, Value)]) {
    body.set_operands(phi, &[]);
    body.set_block_operands(phi, &[]);
    for &(from, value) in incoming {
        body.add_incoming(phi, from, value);
    }
}

/// Replaces each PHI that can only be one value by that value.
pub(crate) fn fold_trivial_phis(body: &mut Body, cfg: &Cfg<Block>, dominators: &DominatorTree<Block>) {
    let mut replacements = Replacements::new();
    for &block in cfg.reverse_post_order() {
        body.for_each_phi(block, |body, phi| {
            replacements.apply_to(body, phi);
            let values = body.operands(phi).iter().copied().filter(|&value| value != phi);
            if let Some(value) = only_value(body, dominators, block, values) {
                replacements.insert(phi, value);
                body.remove(phi);
            }
        });
    }
    replacements.apply(body);
}

/// The value that can stand for a PHI of `values` in `block`: the only defined one, if it is available there.
pub(crate) fn only_value(
    body: &Body,
    dominators: &DominatorTree<Block>,
    block: Block,
    values: impl Iterator<Item = Value> + Clone,
) -> Option<Value> {
    let mut defined = values.clone().filter(|&value| !body.is_undefined(value));
    let Some(first) = defined.next() else { return values.min_by_key(|&value| is_poison(body, value)) };
    let is_available = body.block_of(first).is_none_or(|home| dominators.strictly_dominates(home, block));
    (is_available && defined.all(|value| value == first)).then_some(first)
}

fn is_poison(body: &Body, value: Value) -> bool {
    body.as_constant(value) == Some(Constant::Poison)
}
