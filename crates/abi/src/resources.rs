//! Adds up what each function needs together with everything that it calls.

use cranelift_entity::{EntitySet, SecondaryMap};
use gcnc_ir::{Align, GlobalId};

use crate::ModuleAbi;

/// The registers and stack of a function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resources {
    /// One more than the highest numbered SGPR.
    pub sgprs: u16,
    pub vgprs: u16,
    pub agprs: u16,
    pub uses_vcc: bool,
    /// For each lane. A lower bound if `has_dynamic_stack`.
    pub stack_bytes: u32,
    pub has_dynamic_stack: bool,
}

impl Resources {
    /// Covers the registers of both. Stacks add up along a path, which is no join.
    fn join(self, callee: Self) -> Self {
        Self {
            sgprs: self.sgprs.max(callee.sgprs),
            vgprs: self.vgprs.max(callee.vgprs),
            agprs: self.agprs.max(callee.agprs),
            uses_vcc: self.uses_vcc || callee.uses_vcc,
            has_dynamic_stack: self.has_dynamic_stack || callee.has_dynamic_stack,
            ..self
        }
    }
}

impl ModuleAbi {
    /// Turns what each function needs by itself into what it needs with its callees.
    pub fn combine(&self, resources: &mut SecondaryMap<GlobalId, Resources>) {
        let calls = &self.calls;
        // A function pointer may have come from outside, so it is taken to lead to any callable function here.
        let mut unknown = Resources { has_dynamic_stack: true, ..Resources::default() };
        for id in calls.nodes().filter(|&id| self.function(id).is_some_and(|abi| !abi.convention.is_entry())) {
            unknown = unknown.join(resources[id]);
        }
        resources[calls.unknown] = unknown;

        let mut finished = EntitySet::new();
        for id in calls.callees_first() {
            let callees = &calls.callees[id];
            let deepest = callees.iter().filter(|&&callee| finished.contains(callee));
            let deepest = deepest.map(|&callee| resources[callee].stack_bytes).max().unwrap_or(0);
            let own = &mut resources[id];
            if deepest > 0 {
                let frame = own.stack_bytes.checked_next_multiple_of(Align::STACK.bytes() as u32);
                own.stack_bytes = frame.unwrap_or(u32::MAX).saturating_add(deepest);
            }
            own.has_dynamic_stack |= callees.iter().any(|&callee| !finished.contains(callee));
            finished.insert(id);
        }
        calls.spread_to_callers(resources, Resources::join);

        // Code from another module may use all the registers with which the kernel can still be launched.
        let mut leaves_module = SecondaryMap::new();
        calls.calls_outside.keys().for_each(|id| leaves_module[id] = calls.calls_outside.contains(id));
        calls.spread_to_callers(&mut leaves_module, |caller, callee| caller || callee);
        for id in calls.nodes().filter(|&id| leaves_module[id]) {
            let Some(abi) = self.function(id) else { continue };
            let waves = self.target.waves_for_group(abi.group_size.max);
            let (sgprs, vgprs) = (self.target.max_sgprs(waves), self.target.max_vgprs(waves));
            let agprs = self.target.max_agprs(waves, vgprs);
            resources[id] =
                resources[id].join(Resources { sgprs, vgprs, agprs, uses_vcc: true, ..Resources::default() });
        }
    }
}
