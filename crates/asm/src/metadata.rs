//! The note from which a runtime learns each kernel's arguments and needs.

use gcnc_target::{CodeObjectVersion, Features, Os};
use rmpv::Value;

use crate::module::Global;
use crate::msgpack::{list, some, sparse_map};
use crate::{Argument, FunctionDefinition, FunctionKind, Kernel, LoaderEvent, Module};

/// `None` where the operating system reads none.
pub(crate) fn metadata(module: &Module) -> Option<Value> {
    match module.target.os {
        Os::AmdHsa => Some(hsa_metadata(module)),
        Os::AmdPal => Some(module.pal_metadata.with(crate::graphics::pal_metadata(module))),
        Os::Mesa3d | Os::None => None,
    }
}

fn hsa_metadata(module: &Module) -> Value {
    let kernels = module.functions().filter_map(|(global, function)| match &function.kind {
        FunctionKind::Kernel(description) => Some(kernel(module, global, function, description)),
        _ => None,
    });
    sparse_map([
        ("amdhsa.kernels", some(kernels.collect::<Vec<_>>())),
        ("amdhsa.printf", list(module.printf_formats.iter().map(String::as_str))),
        ("amdhsa.target", some(module.target.id())),
        ("amdhsa.version", list([1, if module.code_object_version >= CodeObjectVersion::V5 { 2 } else { 1 }])),
    ])
}

fn kernel(module: &Module, global: &Global, function: &FunctionDefinition, kernel: &Kernel) -> Value {
    let (resources, target) = (&function.resources, &function.code.target);
    let from_version_5 = |value: Option<Value>| value.filter(|_| module.code_object_version >= CodeObjectVersion::V5);
    let kind = kernel.launched_at.map(|event| match event {
        LoaderEvent::Load => "init",
        LoaderEvent::Unload => "fini",
    });
    sparse_map([
        (".agpr_count", target.has(Features::AGPRS).then(|| resources.agprs.into())),
        (".args", list(kernel.arguments.iter().map(argument))),
        (".device_enqueue_symbol", kernel.runtime_handle.map(|handle| module.globals[handle].name.plain().into())),
        (".group_segment_fixed_size", some(resources.lds_bytes)),
        (".kernarg_segment_align", some(kernel.kernarg_align.max(4))),
        (".kernarg_segment_size", some(kernel.kernarg_bytes)),
        (".kind", kind.map(Value::from)),
        (".language", kernel.language.map(|(name, _)| name.into())),
        (".language_version", kernel.language.and_then(|(_, version)| list(version))),
        (".max_flat_workgroup_size", some(kernel.max_workgroup_size)),
        (".name", some(global.name.plain())),
        (".private_segment_fixed_size", some(resources.scratch_bytes)),
        (".reqd_workgroup_size", kernel.required_workgroup_size.and_then(list)),
        (".sgpr_count", some(resources.total_sgprs(target))),
        (".sgpr_spill_count", some(resources.sgpr_spills)),
        (".symbol", some(global.name.descriptor().plain())),
        (".uniform_work_group_size", from_version_5(kernel.uniform_workgroup_size.then(|| 1.into()))),
        (".uses_dynamic_stack", from_version_5(some(resources.has_dynamic_stack))),
        (".vec_type_hint", kernel.vector_type_hint.as_deref().map(Value::from)),
        (".vgpr_count", some(resources.total_vgprs(target))),
        (".vgpr_spill_count", some(resources.vgpr_spills)),
        (".wavefront_size", some(target.wave.lanes())),
        (
            ".workgroup_processor_mode",
            from_version_5(target.has(Features::WGP_MODE).then(|| u8::from(!target.cu_mode).into())),
        ),
        (".workgroup_size_hint", kernel.workgroup_size_hint.and_then(list)),
    ])
}

fn argument(argument: &Argument) -> Value {
    let flag = |is_set: bool| is_set.then_some(Value::Boolean(true));
    sparse_map([
        (".access", argument.access.map(Into::into)),
        (".actual_access", argument.actual_access.map(Into::into)),
        (".address_space", argument.address_space.map(Into::into)),
        (".is_const", flag(argument.is_const)),
        (".is_restrict", flag(argument.is_restrict)),
        (".is_volatile", flag(argument.is_volatile)),
        (".name", argument.name.as_deref().map(Into::into)),
        (".offset", some(argument.offset)),
        (".pointee_align", argument.pointee_align.map(Into::into)),
        (".size", some(argument.size)),
        (".type_name", argument.type_name.as_deref().map(Into::into)),
        (".value_kind", some(argument.value_kind)),
    ])
}
