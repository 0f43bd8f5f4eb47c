//! Who may call whom.
//!
//! One extra node stands for unknown code. Indirect and external calls lead to it, and it leads to every callable
//! function whose address is taken.

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use gcnc_graph::Groups;
use gcnc_ir::{GlobalId, Initializer, Module};

use super::{Summary, resolve_alias};

pub(super) struct CallGraph {
    pub callees: Groups<GlobalId, GlobalId>,
    pub callers: Groups<GlobalId, GlobalId>,
    /// The node for unknown code, which is no symbol of the module.
    pub unknown: GlobalId,
    /// The functions that may call code which is not in this module.
    pub calls_outside: EntitySet<GlobalId>,
}

impl CallGraph {
    pub fn new(module: &Module, summaries: &[Summary]) -> Self {
        let unknown = GlobalId::new(module.globals.len());
        let mut edges = Vec::new();
        let mut calls_outside = EntitySet::new();
        for summary in summaries {
            edges.extend(summary.callees.iter().map(|&callee| (summary.function, callee)));
            edges.extend(summary.calls_unknown_code().then_some((summary.function, unknown)));
            if summary.calls_outside {
                calls_outside.insert(summary.function);
            }
        }
        let in_code = summaries.iter().flat_map(|summary| summary.addresses_taken.iter().copied());
        let mut taken = EntitySet::new();
        for id in in_code.chain(symbols_in_data(module)) {
            let Some(function) = module.function(id).filter(|function| !function.calling_conv.is_entry()) else {
                continue;
            };
            if !function.is_defined {
                calls_outside.insert(unknown);
            } else if taken.insert(id) {
                edges.push((unknown, id));
            }
        }
        let nodes = unknown.index() + 1;
        let callees = Groups::new(nodes, &edges);
        edges.iter_mut().for_each(|edge| *edge = (edge.1, edge.0));
        Self { callees, callers: Groups::new(nodes, &edges), unknown, calls_outside }
    }

    pub fn nodes(&self) -> impl Iterator<Item = GlobalId> + use<> {
        (0..=self.unknown.index()).map(GlobalId::new)
    }

    /// Joins each node's fact into those of its callers, until none changes.
    pub fn spread_to_callers<T: Copy + PartialEq>(&self, facts: &mut SecondaryMap<GlobalId, T>, join: fn(T, T) -> T) {
        let mut changed = self.callees_first();
        changed.reverse();
        while let Some(callee) = changed.pop() {
            for &caller in &self.callers[callee] {
                let joined = join(facts[caller], facts[callee]);
                if std::mem::replace(&mut facts[caller], joined) != joined {
                    changed.push(caller);
                }
            }
        }
    }

    /// Every node, each after its callees except where they form a cycle.
    pub fn callees_first(&self) -> Vec<GlobalId> {
        let mut order = Vec::new();
        let mut seen = EntitySet::new();
        let mut path = Vec::new();
        for root in self.nodes() {
            path.extend(seen.insert(root).then(|| (root, self.callees[root].iter())));
            while let Some((node, callees)) = path.last_mut() {
                match callees.find(|&&callee| seen.insert(callee)) {
                    Some(&callee) => path.push((callee, self.callees[callee].iter())),
                    None => {
                        order.push(*node);
                        path.pop();
                    }
                }
            }
        }
        order
    }
}

/// The symbols whose addresses are in the first contents of variables.
fn symbols_in_data(module: &Module) -> impl Iterator<Item = GlobalId> {
    let relocations = module.variables().flat_map(|(_, variable)| match &variable.initializer {
        Some(Initializer::Data { relocations, .. }) => relocations.as_slice(),
        _ => &[],
    });
    relocations.map(|relocation| resolve_alias(module, relocation.target).0)
}
