//! Folds instructions, and reuses those that a dominating instruction has already computed, loaded or stored.
//!
//! ```text
//! store i32 %x, ptr %p
//! %a = load i32, ptr %p
//! %b = add i32 %a, 0          ; all uses of %a and %b become %x
//! ```

use std::hash::{Hash, Hasher};

use gcnc_graph::{Anchored, AnchoredMap};
use gcnc_ir::{Block, Body, Effects, Op, Replacements, Type, Value};
use rustc_hash::FxHashMap;

use crate::alias::Location;
use crate::flow::Flow;
use crate::fold::Folder;
use crate::motion::{is_invariant_load, is_pure};
use crate::pass::{Changed, Context};

/// A load is not compared with more writes than this.
const MAX_WRITES_PASSED: usize = 32;

/// An operation with up to three operands. Missing ones repeat the first.
#[derive(PartialEq, Eq)]
struct Key(Op, Type, [u32; 3]);

/// Few operations have the same operands, so the rest is hardly worth hashing.
impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let [a, b, c] = self.2.map(u64::from);
        let member = if let Op::ExtractValue(index) | Op::InsertValue(index) = self.0 { index } else { 0 };
        (std::mem::discriminant(&self.0), a << 32 | b, c << 32 | u64::from(member)).hash(state);
    }
}

impl Anchored for Key {
    fn anchor(&self) -> usize {
        let [a, b, c] = self.2;
        a.max(b).max(c) as usize
    }
}

pub fn run(body: &mut Body, &Context { module, flow, options, .. }: &Context) -> Changed {
    let mut pass = Simplifier {
        folder: Folder { module, wave_size: options.target.wave.lanes() },
        flow,
        replacements: Replacements::new(),
        computed: AnchoredMap::with_capacity(body.value_count() / 2, body.value_count()),
        in_memory: FxHashMap::default(),
        writes: Vec::new(),
        unread_since: 0,
    };
    // How many writes had been made at the end of each block on the path from the entry.
    let mut writes_by_depth = Vec::new();
    let mut has_phis = false;
    for &block in flow.dominators.pre_order() {
        writes_by_depth.truncate(flow.dominators.depth(block));
        pass.writes.truncate(writes_by_depth.last().copied().unwrap_or(0));
        if flow.cfg.predecessors(block).len() > 1 {
            pass.writes.push(None);
        }
        pass.unread_since = pass.writes.len();
        body.for_each_inst(block, |body, inst| pass.visit(body, block, inst));
        writes_by_depth.push(pass.writes.len());
        has_phis |= body.has_phis(block);
    }
    if has_phis {
        pass.revisit_phis(body);
    }
    // Folding rewrites instructions in place, and keeps no count.
    Changed::Code
}

struct Simplifier<'a> {
    folder: Folder<'a>,
    flow: &'a Flow,
    replacements: Replacements,
    computed: AnchoredMap<Key, Value>,
    /// The last load or store through a pointer, and how many writes had been made by then.
    in_memory: FxHashMap<(Value, Type), (Value, usize)>,
    /// What may have been written on the way here. `None` is anything.
    writes: Vec<Option<Location>>,
    /// How many writes came before the last instruction of this block that may read memory or end a lane.
    unread_since: usize,
}

impl Simplifier<'_> {
    fn visit(&mut self, body: &mut Body, block: Block, inst: Value) {
        if !self.replacements.is_empty() {
            self.replacements.apply_to(body, inst);
        }
        let same = match body.op(inst) {
            Op::Phi => self.only_incoming(body, block, inst),
            _ => self.folder.fold(body, inst).or_else(|| self.reuse(body, block, inst)),
        };
        if let Some(same) = same {
            self.replacements.insert(inst, same);
            body.remove(inst);
        }
    }

    /// Values that come round a loop were not yet known when its PHIs were visited.
    fn revisit_phis(&mut self, body: &mut Body) {
        let mut folded = false;
        for &block in self.flow.cfg.reverse_post_order() {
            body.for_each_phi(block, |body, phi| {
                self.visit(body, block, phi);
                folded |= body.block_of(phi).is_none();
            });
        }
        if folded {
            self.replacements.apply(body);
        }
    }

    fn only_incoming(&self, body: &mut Body, block: Block, phi: Value) -> Option<Value> {
        let mut defined = body.operands(phi).iter().copied().filter(|&value| value != phi && !body.is_undefined(value));
        let Some(first) = defined.next() else { return Some(body.undef(body.ty(phi))) };
        let is_available = body.block_of(first).is_none_or(|home| self.flow.dominators.strictly_dominates(home, block));
        (is_available && defined.all(|value| value == first)).then_some(first)
    }

    fn reuse(&mut self, body: &mut Body, block: Block, inst: Value) -> Option<Value> {
        match body.op(inst) {
            Op::Load(access) if access.is_plain() => return self.reuse_load(body, block, inst),
            Op::Store(access) if access.is_plain() => {
                self.record_store(body, inst);
                return None;
            }
            _ if is_pure(body, inst) => {}
            _ => {
                self.unread_since = self.writes.len();
                if body.effects(inst) == Effects::Writes {
                    self.writes.push(None);
                }
                return None;
            }
        }
        let operands = match *body.operands(inst) {
            [] => [0; 3],
            [a] => [a.as_u32(); 3],
            [a, b] if matches!(body.op(inst), Op::Binary(op) if op.is_commutative()) => {
                [a.min(b), a.max(b), a.min(b)].map(Value::as_u32)
            }
            [a, b] => [a, b, a].map(Value::as_u32),
            [a, b, c] => [a, b, c].map(Value::as_u32),
            _ => return None,
        };
        let slot = self.computed.get_or_insert(Key(body.op(inst), body.ty(inst), operands), inst);
        let earlier = *slot;
        // Blocks come in the dominator tree's order, so what does not dominate this one never will again.
        if earlier == inst || !is_available(self.flow, body, earlier, block) {
            *slot = inst;
            return None;
        }
        Some(merge_promises(body, earlier, inst))
    }

    /// Also removes a store of nothing in particular, and one that this overwrites before anything could read it.
    fn record_store(&mut self, body: &mut Body, store: Value) {
        let (pointer, value) = (body.operand(store, 0), body.operand(store, 1));
        if body.is_undefined(value) {
            return body.remove(store);
        }
        self.writes.push(Some(Location::of(self.folder.module, body, store)));
        if let Some((earlier, writes_then)) =
            self.in_memory.insert((pointer, body.ty(value)), (store, self.writes.len()))
            && matches!(body.op(earlier), Op::Store(_))
            && body.block_of(earlier) == body.block_of(store)
            && writes_then > self.unread_since
        {
            body.remove(earlier);
        }
    }

    fn reuse_load(&mut self, body: &mut Body, block: Block, load: Value) -> Option<Value> {
        let key = (body.operand(load, 0), body.ty(load));
        let known = self.in_memory.get(&key).copied().filter(|&(earlier, writes_then)| {
            is_available(self.flow, body, earlier, block)
                && (is_invariant_load(body, load) || self.survives(body, load, writes_then))
        });
        match known {
            Some((store, _)) if matches!(body.op(store), Op::Store(_)) => Some(body.operand(store, 1)),
            Some((earlier, _)) => Some(merge_promises(body, earlier, load)),
            None => {
                self.unread_since = self.writes.len();
                self.in_memory.insert(key, (load, self.writes.len()));
                None
            }
        }
    }

    fn survives(&self, body: &Body, load: Value, writes_then: usize) -> bool {
        let since = &self.writes[writes_then..];
        if since.is_empty() {
            return true;
        }
        let location = Location::of(self.folder.module, body, load);
        since.len() <= MAX_WRITES_PASSED
            && since.iter().all(|write| write.is_some_and(|write| !write.may_overlap(&location)))
    }
}

/// Whether an instruction that has been visited still exists, and dominates `block`.
fn is_available(flow: &Flow, body: &Body, earlier: Value, block: Block) -> bool {
    body.block_of(earlier).is_some_and(|home| home == block || flow.dominators.dominates(home, block))
}

/// Leaves `kept` with only the promises that both instructions make.
fn merge_promises(body: &mut Body, kept: Value, dropped: Value) -> Value {
    body.set_flags(kept, body.flags(kept) & body.flags(dropped));
    body.set_accuracy(kept, body.accuracy(kept).min(body.accuracy(dropped)));
    if body.range(kept) != body.range(dropped) {
        body.set_range(kept, None);
    }
    kept
}
