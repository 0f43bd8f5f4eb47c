//! The order that memory accesses and other effects must keep.
//!
//! Stores and side effects stay in their order, as one chain. So a load need follow only the last link that it may
//! overlap, and precede only the first.

use std::collections::VecDeque;

use gcnc_mir::{Inst, MemorySpace, Operand};
use gcnc_target::{Effects, Format, Role, Traits};

use crate::node::Node;

/// Beyond this many, the oldest access is taken to overlap.
const REMEMBERED_STORES: usize = 32;
const REMEMBERED_LOADS: usize = 64;

#[derive(Default)]
pub struct MemoryOrder<'a> {
    /// The end of the chain. `None` stands for something that overlaps everything.
    stores: VecDeque<(Node, Option<&'a Inst>)>,
    /// The loads that no link follows yet.
    loads: Vec<(Node, &'a Inst)>,
}

impl<'a> MemoryOrder<'a> {
    pub fn clear(&mut self) {
        self.stores.clear();
        self.loads.clear();
    }

    /// Adds `inst`, a part of `node`, and calls `follow` with each node that it must stay behind.
    pub fn add(&mut self, node: Node, inst: &'a Inst, mut follow: impl FnMut(Node)) {
        let effects = inst.effects();
        if effects.intersects(Effects::STORE | Effects::SIDE_EFFECT) {
            let store = Some(inst).filter(|_| !effects.contains(Effects::SIDE_EFFECT));
            self.stores.back().into_iter().for_each(|&(previous, _)| follow(previous));
            let surplus = self.loads.len().saturating_sub(REMEMBERED_LOADS);
            self.loads.drain(..surplus).for_each(|(load, _)| follow(load));
            let overlapping = self.loads.extract_if(.., |(_, load)| store.is_none_or(|store| may_overlap(store, load)));
            overlapping.for_each(|(load, _)| follow(load));
            if self.stores.len() == REMEMBERED_STORES {
                self.stores.pop_front();
                self.stores[0].1 = None;
            }
            self.stores.push_back((node, store));
        } else if effects.contains(Effects::LOAD) && inst.memory.space != MemorySpace::Invariant {
            let last = self.stores.iter().rfind(|(_, store)| store.is_none_or(|store| may_overlap(store, inst)));
            last.into_iter().for_each(|&(store, _)| follow(store));
            self.loads.push((node, inst));
        }
    }
}

fn may_overlap(store: &Inst, load: &Inst) -> bool {
    store.memory.may_overlap(load.memory) && !are_apart(store, load)
}

/// Whether the two have the same address registers, and offsets that keep them apart.
fn are_apart(store: &Inst, load: &Inst) -> bool {
    let Some((one, other)) = store.info().zip(load.info()) else { return false };
    let has_byte_offset = matches!(one.format, Format::Ds | Format::Flat | Format::Global | Format::Scratch)
        && !(one.traits | other.traits).contains(Traits::OFFSET_PAIR)
        && one.use_index(Role::Address).is_some();
    let is_same = |role| {
        let operand = store.use_in_role(role);
        let is_constant = operand.and_then(Operand::reg).is_none_or(|reg| reg.vreg().is_some());
        is_constant && operand == load.use_in_role(role)
    };
    let bytes = |data: Option<&Operand>| data.and_then(Operand::reg).map(|reg| 4 * i32::from(reg.dwords));
    let Some((stored, loaded)) = bytes(store.use_in_role(Role::Data)).zip(bytes(load.operands.first())) else {
        return false;
    };
    has_byte_offset
        && one.format == other.format
        && is_same(Role::Address)
        && is_same(Role::Base)
        && (store.mods.offset + stored <= load.mods.offset || load.mods.offset + loaded <= store.mods.offset)
}
