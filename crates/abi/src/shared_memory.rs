//! Gives LDS and GDS variables their addresses.
//!
//! A variable that a called function names has one address in all kernels that reach it, if that leaves none of them a
//! hole. Those come first. Each kernel then packs its other variables, which callees find in a
//! [table](crate::lds_table), and dynamic LDS follows:
//!
//! ```text
//! kernel a: | @in_callee | @only_a | dynamic ...
//! kernel b: | @in_callee | @b_and_c | dynamic ...
//! kernel c: | @b_and_c | dynamic ...
//! ```
//!
//! All of this lies above what the producer has laid out itself, with `!absolute_symbol` and `amdgpu-lds-size`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use cranelift_entity::{EntitySet, SecondaryMap};
use gcnc_ir::{AddrSpace, Align, CallGraph, Error, GlobalId, Initializer, Module, Result};
use gcnc_target::Target;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Summary;
use crate::lds_table::{self, LdsTable};

/// Where a function finds a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SharedAddress {
    Fixed(u32),
    /// At the start of dynamic LDS, which the caller passes.
    Dynamic,
    /// In this column of the kernel's row of the [`LdsTable`].
    Tabled(u32),
    /// No kernel of the module calls the function, so none has made room.
    Unplaced,
}

#[derive(Default)]
pub(crate) struct SharedLayout {
    /// By kernel and variable.
    in_kernels: FxHashMap<(GlobalId, GlobalId), u32>,
    in_callees: FxHashMap<GlobalId, SharedAddress>,
    /// The functions that some kernel reaches, among those that lead to a variable.
    reached: EntitySet<GlobalId>,
    lds_bytes: SecondaryMap<GlobalId, u32>,
    pub table: Option<LdsTable>,
}

/// One kernel's or shader's view.
struct Entry {
    id: GlobalId,
    /// Those that it reaches and that are ours to place, in packing order.
    variables: Vec<GlobalId>,
    /// The bytes of LDS and of GDS that are taken.
    ends: [u64; 2],
}

impl Entry {
    /// Reserves what the producer has laid out, of the `variables` that the entry reaches and beyond them.
    fn new(module: &Module, id: GlobalId, mut variables: Vec<GlobalId>) -> Result<Self> {
        let attrs = &module.function(id).expect("an entry is a function").attrs;
        let mut ends = [attrs.lds_bytes.map_or(0, |bounds| bounds.min), attrs.gds_bytes.unwrap_or(0)].map(u64::from);
        let mut fixed_dynamic = None;
        for &variable in &variables {
            let Some(address) = fixed_address(module, variable) else { continue };
            let end = &mut ends[memory_of(module, variable)];
            *end = (u64::from(address) + size(module, variable)).max(*end);
            if is_dynamic(module, variable) {
                fixed_dynamic = Some(variable);
            }
        }
        variables.retain(|&variable| fixed_address(module, variable).is_none());
        variables.sort_unstable_by_key(|&variable| packing_order(module, variable));
        variables.dedup();

        let takes_lds = |&&variable: &&GlobalId| memory_of(module, variable) == LDS && size(module, variable) > 0;
        if let (Some(dynamic), Some(&homeless)) = (fixed_dynamic, variables.iter().find(takes_lds)) {
            let [kernel, dynamic, homeless] = [id, dynamic, homeless].map(|id| &module.globals[id]);
            let message = format!(
                "`{}` has no room for `{}`: `!absolute_symbol` fixes where its dynamic LDS, `{}`, starts",
                kernel.name, homeless.name, dynamic.name
            );
            return Err(Error::new(kernel.loc, message).with_help("give all its LDS variables an address, or none"));
        }
        Ok(Self { id, variables, ends })
    }
}

impl SharedLayout {
    pub fn new(module: &mut Module, target: &Target, calls: &CallGraph, summaries: &[Summary]) -> Result<Self> {
        let mut layout = Self::default();
        let mut named = SecondaryMap::<GlobalId, &[GlobalId]>::new();
        let mut leads_to_variable = SecondaryMap::new();
        for summary in summaries {
            summary.shared_variables.iter().try_for_each(|&variable| check_variable(module, variable))?;
            named[summary.function()] = &summary.shared_variables;
            leads_to_variable[summary.function()] = !summary.shared_variables.is_empty();
        }
        calls.spread_to_callers(&mut leads_to_variable, |caller, callee| caller || callee);

        let mut entries = Vec::new();
        let mut reachers = BTreeMap::<GlobalId, Vec<usize>>::new();
        let mut named_by_callee = EntitySet::new();
        for id in summaries.iter().map(|summary| summary.function()).filter(|&id| is_entry(module, id)) {
            let mut variables = named[id].to_vec();
            for callee in reachable(calls, id, &leads_to_variable) {
                layout.reached.insert(callee);
                named_by_callee.extend(named[callee].iter().copied());
                variables.extend(named[callee]);
            }
            let entry = Entry::new(module, id, variables)?;
            entry.variables.iter().for_each(|&variable| reachers.entry(variable).or_default().push(entries.len()));
            entries.push(entry);
        }

        // Those that most kernels share go first, which leaves the fewest holes.
        let mut common: Vec<_> = reachers.iter().filter(|(variable, _)| named_by_callee.contains(**variable)).collect();
        common.sort_by_key(|&(&variable, kernels)| (Reverse(kernels.len()), packing_order(module, variable)));
        let mut columns = Vec::new();
        let has_table = lds_table::is_possible(module, summaries, entries.len(), common.len());
        for (&variable, kernels) in common {
            let start =
                |&kernel: &usize| align(module, variable).round_up(entries[kernel].ends[memory_of(module, variable)]);
            let leaves_hole = kernels.iter().any(|kernel| start(kernel) != start(&kernels[0]));
            if has_table && leaves_hole && !is_dynamic(module, variable) {
                layout.in_callees.insert(variable, SharedAddress::Tabled(columns.len() as u32));
                columns.push(variable);
            } else {
                layout.place_for_all(module, variable, kernels, &mut entries);
            }
        }
        let kernels: Vec<_> = entries.iter().map(|entry| entry.id).collect();
        for entry in entries {
            layout.place_rest(module, target, entry)?;
        }
        if !columns.is_empty() {
            let address = |kernel, variable| layout.in_kernels.get(&(kernel, variable)).copied();
            layout.table = Some(LdsTable::add(module, &kernels, &columns, address));
        }
        Ok(layout)
    }

    fn place_for_all(&mut self, module: &Module, variable: GlobalId, kernels: &[usize], entries: &mut [Entry]) {
        if is_dynamic(module, variable) {
            self.in_callees.insert(variable, SharedAddress::Dynamic);
            return;
        }
        let memory = memory_of(module, variable);
        let taken = kernels.iter().map(|&kernel| entries[kernel].ends[memory]).max().unwrap_or(0);
        let address = align(module, variable).round_up(taken);
        self.in_callees.insert(variable, SharedAddress::Fixed(address as u32));
        for &kernel in kernels {
            entries[kernel].ends[memory] = address.saturating_add(size(module, variable));
            self.in_kernels.insert((entries[kernel].id, variable), address as u32);
        }
    }

    fn place_rest(&mut self, module: &Module, target: &Target, mut entry: Entry) -> Result<()> {
        let (dynamic, sized): (Vec<_>, Vec<_>) = entry.variables.iter().partition(|&&id| is_dynamic(module, id));
        for variable in sized {
            let end = &mut entry.ends[memory_of(module, variable)];
            self.in_kernels.entry((entry.id, variable)).or_insert_with(|| {
                let address = align(module, variable).round_up(*end);
                *end = address.saturating_add(size(module, variable));
                address as u32
            });
        }
        let dynamic_align = dynamic.iter().map(|&variable| align(module, variable)).max().unwrap_or_default();
        entry.ends[LDS] = dynamic_align.round_up(entry.ends[LDS]);
        check_room(module, target, &entry)?;
        let lds_bytes = entry.ends[LDS] as u32;
        self.in_kernels.extend(dynamic.into_iter().map(|variable| ((entry.id, variable), lds_bytes)));
        self.lds_bytes[entry.id] = lds_bytes;
        Ok(())
    }

    /// Whether a function looks a variable up in the table.
    pub fn reads_table(&self, module: &Module, summary: &Summary) -> bool {
        let address = |&variable| self.address(module, summary.function(), variable);
        summary.shared_variables.iter().map(address).any(|address| matches!(address, SharedAddress::Tabled(_)))
    }

    pub fn lds_bytes(&self, function: GlobalId) -> u32 {
        self.lds_bytes[function]
    }

    pub fn address(&self, module: &Module, function: GlobalId, variable: GlobalId) -> SharedAddress {
        if let Some(address) = fixed_address(module, variable) {
            return SharedAddress::Fixed(address);
        }
        match (self.in_kernels.get(&(function, variable)), self.in_callees.get(&variable)) {
            (Some(&address), _) => SharedAddress::Fixed(address),
            (None, Some(&address)) if self.reached.contains(function) => address,
            _ => SharedAddress::Unplaced,
        }
    }
}

const GDS_BYTES: u32 = 64 << 10;
// The indices of `Entry::ends`.
const LDS: usize = 0;
const GDS: usize = 1;

/// Whether `id` is a variable in LDS or GDS.
pub fn is_shared(module: &Module, id: GlobalId) -> bool {
    module.variable(id).is_some() && matches!(module.globals[id].addr_space, AddrSpace::LOCAL | AddrSpace::REGION)
}

/// Whether the launch decides the size of the LDS variable `id`. All such variables start at one address.
pub(crate) fn is_dynamic(module: &Module, id: GlobalId) -> bool {
    let global = &module.globals[id];
    global.addr_space == AddrSpace::LOCAL && !global.linkage.is_local() && size(module, id) == 0
}

fn check_variable(module: &Module, id: GlobalId) -> Result<()> {
    let (global, variable) = (&module.globals[id], module.variable(id).expect("what is shared is a variable"));
    if !matches!(variable.initializer, None | Some(Initializer::Undefined)) && size(module, id) > 0 {
        let message = format!("`{}` has an initializer, but LDS and GDS start with undefined contents", global.name);
        return Err(
            Error::new(global.loc, message).with_help("initialise it with `poison`, and store to it in the kernel")
        );
    }
    let align = global.align.unwrap_or(module.types.align(variable.ty)).bytes();
    if let Some(address) = variable.fixed_address.filter(|&address| !u64::from(address).is_multiple_of(align)) {
        let message =
            format!("`!absolute_symbol` puts `{}` at {address}, but it is aligned to {align} bytes", global.name);
        return Err(Error::new(global.loc, message));
    }
    Ok(())
}

fn check_room(module: &Module, target: &Target, entry: &Entry) -> Result<()> {
    let (kernel, processor) = (&module.globals[entry.id], target.processor);
    let stated = module.function(entry.id).and_then(|function| function.attrs.lds_bytes?.max);
    let limits = [
        (LDS, "LDS", processor.lds_bytes, processor.name, "has"),
        (LDS, "LDS", stated.unwrap_or(u32::MAX), "`amdgpu-lds-size`", "allows"),
        (GDS, "GDS", GDS_BYTES, processor.name, "has"),
    ];
    for (memory, name, limit, source, verb) in limits {
        let bytes = entry.ends[memory];
        if bytes > limit.into() {
            let message = format!("`{}` needs {bytes} bytes of {name}, but {source} {verb} {limit}", kernel.name);
            return Err(Error::new(kernel.loc, message));
        }
    }
    Ok(())
}

fn fixed_address(module: &Module, id: GlobalId) -> Option<u32> {
    module.variable(id)?.fixed_address
}

fn is_entry(module: &Module, id: GlobalId) -> bool {
    module.function(id).is_some_and(|function| function.calling_conv.is_entry())
}

/// The functions below `root` that are `wanted`, as are all on the way to them.
fn reachable(calls: &CallGraph, root: GlobalId, wanted: &SecondaryMap<GlobalId, bool>) -> Vec<GlobalId> {
    let mut seen = FxHashSet::default();
    let mut found = Vec::new();
    let mut pending = vec![root];
    while let Some(caller) = pending.pop() {
        for &callee in calls.callees[caller].iter().filter(|&&callee| wanted[callee] && seen.insert(callee)) {
            found.push(callee);
            pending.push(callee);
        }
    }
    found
}

/// The most aligned first, which needs the least padding.
fn packing_order(module: &Module, id: GlobalId) -> impl Ord + use<> {
    (Reverse(align(module, id)), id)
}

fn memory_of(module: &Module, id: GlobalId) -> usize {
    if module.globals[id].addr_space == AddrSpace::REGION { GDS } else { LDS }
}

fn size(module: &Module, id: GlobalId) -> u64 {
    module.variable(id).map_or(0, |variable| module.types.size(variable.ty))
}

/// Raised to what the widest access wants, where the size is a multiple of that and so no padding comes of it.
fn align(module: &Module, id: GlobalId) -> Align {
    let natural = module.variable(id).map_or(Align::BYTE, |variable| module.types.align(variable.ty));
    let free = Align::covering(16).at_offset(size(module, id).max(1));
    module.globals[id].align.unwrap_or(natural).max(free)
}
