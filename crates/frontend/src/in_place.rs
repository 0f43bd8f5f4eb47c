//! Updates a variable in place where most edges into a crowded join leave it alone, as the cases of an interpreter do.
//!
//! Routed as a PHI, it would need one more in every flow block, and a second register while other lanes still read the
//! old value. Instead, only the edges that change it write it, and readers of the old value read the variable.
//!
//! ```text
//! top:   switch ...                                 top:   v = old;  switch ...
//! a:     new = ...                                  a:     new = ...;  v = new
//! b:     use old                              =>    b:     use v
//! join:  p = phi [new, a], [old, b], [old, c]       join:  p = v
//! ```

use std::ops::Range;

use gcnc_graph::{Cfg, DominanceFrontiers, DominatorTree, Groups};
use gcnc_ir::{Block, Body, Local, Locals, Op, Position, Type, Value};
use rustc_hash::FxHashMap;

use crate::Uniformity;
use crate::edge_writes::{EdgeWrite, demote};

/// How many variables that start from one value are tried for each of its uses.
const MAX_CANDIDATES: usize = 4;
/// How many edges are followed for each of a join's own, in search of what comes after it.
const SEARCH_FOR_EACH_EDGE: usize = 4;

/// The blocks in which a join's variables still have their old values.
struct Scope {
    /// Those that this block strictly dominates: the join's dominator, or the join if it heads a loop.
    top: Block,
    /// But for these ranges of the dominator tree's pre-order, which lanes can reach after the join. In order.
    after_join: Vec<Range<usize>>,
}

#[derive(Clone, Copy)]
struct Variable {
    local: Local,
    old: Value,
    scope: usize,
}

pub(crate) struct InPlace<'a> {
    cfg: &'a Cfg<Block>,
    dominators: &'a DominatorTree<Block>,
    frontiers: Option<DominanceFrontiers<'a, Block>>,
    scopes: Vec<Scope>,
    variables: Vec<Variable>,
    /// The variable of each demoted PHI. It holds the PHI's value wherever that can be used.
    demoted: FxHashMap<Value, (Local, Block)>,
}

impl<'a> InPlace<'a> {
    /// The graph is that of the input.
    pub fn new(cfg: &'a Cfg<Block>, dominators: &'a DominatorTree<Block>) -> Self {
        Self {
            cfg,
            dominators,
            frontiers: None,
            scopes: Vec::new(),
            variables: Vec::new(),
            demoted: FxHashMap::default(),
        }
    }

    /// Demotes those PHIs of `join` that gain by it, and adds the inputs that change them to `writes`.
    pub fn demote_phis(
        &mut self,
        body: &mut Body,
        uniformity: &Uniformity,
        locals: &mut Locals,
        join: Block,
        writes: &mut Vec<EdgeWrite>,
    ) {
        let dominators = self.dominators;
        let is_header = self.cfg.predecessors(join).iter().any(|&from| dominators.dominates(join, from));
        let top = if is_header { join } else { dominators.immediate_dominator(join).expect("the entry is no join") };
        let (start, earlier_variables) = (body.first_non_phi(join), self.variables.len());
        for phi in body.phis(join).collect::<Vec<_>>() {
            let is_in_vgprs = uniformity.is_divergent(phi) && body.ty(phi).element() != Type::I1;
            let Some(old) = self.old_value(body, phi, top).filter(|_| is_in_vgprs) else { continue };
            let local = locals.declare(body, body.ty(phi));
            let changes = demote(body, phi, local, start).into_iter().filter(|write| write.value != old);
            let spare = |write: EdgeWrite| EdgeWrite { spares_others: dominators.dominates(top, write.from), ..write };
            writes.extend(changes.map(spare));
            self.demoted.insert(phi, (local, join));
            if !is_header {
                local.write(&mut body.before_terminator(top), old);
            }
            // A uniform value is in another kind of register, and its readers count on that.
            if uniformity.is_divergent(old) {
                self.variables.push(Variable { local, old, scope: self.scopes.len() });
            }
        }
        if self.variables.len() > earlier_variables {
            let after_join = if is_header { Vec::new() } else { self.after(join, top) };
            self.scopes.push(Scope { top, after_join });
        }
    }

    /// The value that `phi` has at the end of `top`, and that at least half of its edges leave it with.
    fn old_value(&self, body: &Body, phi: Value, top: Block) -> Option<Value> {
        let is_candidate = |&value: &Value| match body.block_of(value) {
            _ if body.block_of(phi) == Some(top) => value == phi,
            Some(home) => self.dominators.dominates(home, top),
            None => !body.is_undefined(value),
        };
        let mut candidates: Vec<Value> = body.operands(phi).iter().copied().filter(is_candidate).collect();
        candidates.sort_unstable();
        let commonest = candidates.chunk_by(PartialEq::eq).max_by_key(|equal| equal.len())?;
        let old = commonest[0];
        let can_write = |(from, value)| value == old || body.op(body.terminator(from)) != Op::Switch;
        (2 * commonest.len() >= body.operands(phi).len() && body.incoming(phi).all(can_write)).then_some(old)
    }

    /// The blocks below `top` that lanes can reach from `join` without passing `top` again, or else all below it.
    fn after(&mut self, join: Block, top: Block) -> Vec<Range<usize>> {
        let (cfg, dominators) = (self.cfg, self.dominators);
        let frontiers = self.frontiers.get_or_insert_with(|| DominanceFrontiers::new(cfg, dominators));
        let most_edges = SEARCH_FOR_EACH_EDGE * cfg.predecessors(join).len();
        let later = frontiers.iterated_within([join], most_edges, |block| dominators.strictly_dominates(top, block));
        let roots = later.map_or(vec![top], |later| [later, vec![join]].concat());
        let subtree = |root| {
            let start = dominators.pre_order_position(root);
            start..start + dominators.subtree(root).len()
        };
        let mut subtrees: Vec<Range<usize>> = roots.into_iter().map(subtree).collect();
        subtrees.sort_unstable_by_key(|subtree| subtree.start);
        subtrees
    }

    /// Ends the search for variables.
    pub fn into_holders(self, body: &Body) -> Holders<'a> {
        let by_old: Vec<(Value, Variable)> = self.variables.iter().map(|&it| (it.old, it)).collect();
        let by_old = Groups::new(if by_old.is_empty() { 0 } else { body.value_count() }, &by_old);
        Holders { dominators: self.dominators, scopes: self.scopes, by_old, demoted: self.demoted }
    }
}

/// Knows which variable holds a value, and where.
pub(crate) struct Holders<'a> {
    dominators: &'a DominatorTree<Block>,
    scopes: Vec<Scope>,
    by_old: Groups<Value, Variable>,
    demoted: FxHashMap<Value, (Local, Block)>,
}

impl Holders<'_> {
    /// Makes a read of each PHI whose inputs all are in one variable, as after a loop that is left from before and
    /// after the join.
    pub fn absorb_phis(&self, body: &mut Body, uniformity: &Uniformity) {
        if self.demoted.is_empty() {
            return;
        }
        body.for_each_block(|body, block| {
            let start = body.first_non_phi(block);
            for phi in body.phis(block).filter(|&phi| uniformity.is_divergent(phi)).collect::<Vec<_>>() {
                let first_demoted = body.operands(phi).iter().find_map(|value| self.demoted.get(value));
                let Some(&(local, _)) = first_demoted.filter(|&&(_, join)| join != block) else { continue };
                let is_held = |(from, value)| {
                    self.holder_of_old(value, from) == Some(local)
                        || self.demoted.get(&value).is_some_and(|it| it.0 == local)
                };
                if body.incoming(phi).all(is_held) {
                    local.read_as(body, phi, Position::Before(start));
                }
            }
        });
    }

    /// Makes the instructions and `writes` that use an old value read its variable, so that the value dies.
    pub fn redirect_readers(&self, body: &mut Body, writes: &mut [EdgeWrite]) {
        if self.scopes.is_empty() {
            return;
        }
        // The plan has already read the terminators. A convergent operation may see lanes that have changed the
        // variable.
        let can_read = |&inst: &Value| body.next_inst(inst).is_some() && !body.is_convergent(inst);
        let users: Vec<Value> = body.all_insts().filter(can_read).collect();
        for user in users {
            for index in 0..body.operands(user).len() {
                let is_phi = body.op(user) == Op::Phi;
                let place = if is_phi { body.terminator(body.block_operands(user)[index]) } else { user };
                let block = body.block_of(place).expect("the instruction is in the layout");
                if let Some(local) = self.holder_of_old(body.operand(user, index), block) {
                    body.operands_mut(user)[index] = local.read(&mut body.before(place));
                }
            }
        }
        for write in writes {
            if let Some(local) = self.holder_of_old(write.value, write.from) {
                write.value = local.read(&mut body.before_terminator(write.from));
            }
        }
    }

    fn holder_of_old(&self, value: Value, block: Block) -> Option<Local> {
        let mut candidates = self.by_old[value].iter().take(MAX_CANDIDATES);
        candidates.find(|it| self.is_in_scope(&self.scopes[it.scope], block)).map(|it| it.local)
    }

    fn is_in_scope(&self, scope: &Scope, block: Block) -> bool {
        if !self.dominators.strictly_dominates(scope.top, block) {
            return false;
        }
        let position = self.dominators.pre_order_position(block);
        let earlier = scope.after_join.partition_point(|subtree| subtree.start <= position);
        scope.after_join[..earlier].last().is_none_or(|subtree| !subtree.contains(&position))
    }
}
