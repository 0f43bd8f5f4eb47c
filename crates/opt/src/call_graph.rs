//! Which functions refer to which, and the removal of those that nothing refers to.

use cranelift_entity::{EntityRef, EntitySet};
use gcnc_ir::{Body, GlobalId, GlobalKind, Initializer, Linkage, Module, Op, Program, Value};
use smallvec::SmallVec;

/// The symbols that data and aliases name.
fn named_by_data(module: &Module) -> impl Iterator<Item = GlobalId> {
    module.globals.iter().flat_map(|(id, global)| {
        let (alias, relocations) = match &global.kind {
            GlobalKind::Alias(alias) => (Some(alias.target), &[][..]),
            GlobalKind::Variable(variable)
                if let Some(Initializer::Data { relocations, .. }) = &variable.initializer =>
            {
                (None, &relocations[..])
            }
            _ => (None, &[][..]),
        };
        relocations.iter().map(|relocation| relocation.target).chain(alias).chain(global.used.then_some(id))
    })
}

/// Calls `visit` for each use of a symbol in `body`.
pub fn for_each_reference(body: &Body, mut visit: impl FnMut(GlobalId)) {
    let (mut pending, mut expanded) = (SmallVec::<[Value; 16]>::new(), EntitySet::new());
    for inst in body.all_insts() {
        pending.extend(body.operands(inst).iter().copied().filter(|&operand| body.is_constant(operand)));
        while let Some(constant) = pending.pop() {
            match body.as_global(constant) {
                Some(id) => visit(id),
                None if !body.operands(constant).is_empty() && expanded.insert(constant) => {
                    pending.extend_from_slice(body.operands(constant))
                }
                None => {}
            }
        }
    }
}

/// The direct calls of a body, with their callees.
pub fn direct_calls(body: &Body) -> Vec<(Value, GlobalId)> {
    if body.calls.is_empty() {
        return Vec::new();
    }
    let is_call = |&value: &Value| matches!(body.op(value), Op::Call(_)) && body.block_of(value).is_some();
    (0..body.value_count())
        .map(Value::new)
        .filter(is_call)
        .filter_map(|call| Some((call, body.direct_callee(call)?)))
        .collect()
}

/// Drops the bodies of unused internal functions, and makes declarations of those that are defined elsewhere.
pub fn drop_unused(program: &mut Program) {
    let Program { module, bodies } = program;
    for (id, global) in &mut module.globals {
        if let (Linkage::AvailableExternally, GlobalKind::Function(function)) = (global.linkage, &mut global.kind) {
            (function.is_defined, global.linkage, bodies[id]) = (false, Linkage::External, None);
        }
    }
    let is_removable = |id: GlobalId| {
        module.globals[id].linkage.is_local()
            && module.function(id).is_some_and(|function| !function.calling_conv.is_entry())
    };
    if !module.globals.keys().any(is_removable) {
        return;
    }
    let mut used = EntitySet::new();
    let mut pending: Vec<GlobalId> =
        module.globals.keys().filter(|&id| !is_removable(id)).chain(named_by_data(module)).collect();
    while let Some(id) = pending.pop() {
        if let (true, Some(body)) = (used.insert(id), &bodies[id]) {
            for_each_reference(body, |id| pending.extend(is_removable(id).then_some(id)));
        }
    }
    module.globals.keys().filter(|&id| !used.contains(id)).for_each(|id| bodies[id] = None);
}
