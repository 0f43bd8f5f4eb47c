//! Fits what was linked from libraries to the target and to the code that calls it.
//!
//! ROCm's libraries are built once for all processors and modes, and branch on constants such as `__oclc_daz_opt`.
//! Those branches are decided here, at any level of optimisation: the other side may not exist on the target, and
//! would make the function look too large to inline.

use cranelift_entity::{EntitySet, SecondaryMap};
use gcnc_ir::{
    AddrSpace, Body, DenormalKind, DenormalMode, FunctionAttrs, Global, GlobalId, GlobalKind, Initializer, Module,
    Program, References, Symbol, Type, Variable,
};
use gcnc_target::{Target, WaveSize};

use crate::overrides::DefaultDenormals;
use crate::pipeline::{CLEAN_CALLEE, PARSE};
use crate::tracer::Tracer;
use crate::{CodeObjectVersion, Diagnostic, Options, function, target};

/// The `__oclc_*` constants. A shortcut is taken only if every function of `module` allows it.
pub fn control_constants(module: &Module, options: &Options, target: &Target) -> Result<Vec<Global>, Diagnostic> {
    let shared = shared_float_attrs(module, &EntitySet::new(), DefaultDenormals::of(options)?);
    let flushes = DenormalMode { output: DenormalKind::PreserveSign, input: DenormalKind::PreserveSign };
    let [major, minor, stepping] = target.processor.version();
    let has_old_layout = module.functions().any(|(_, function)| module.has_old_hidden_arguments(function));
    let abi_version =
        if has_old_layout { CodeObjectVersion::V4 } else { target::code_object_version(module, options, target)? };
    let constants = [
        ("daz_opt", Type::I8, (shared.denormals_f32() == flushes).into()),
        ("finite_only_opt", Type::I8, (shared.no_nans && shared.no_infinities).into()),
        ("unsafe_math_opt", Type::I8, shared.unsafe_fp_math.into()),
        // No attribute allows less, and the correctly rounded root meets every language's bound.
        ("correctly_rounded_sqrt32", Type::I8, 1),
        ("wavefrontsize64", Type::I8, (target.wave == WaveSize::Wave64).into()),
        ("wavefrontsize_log2", Type::I32, target.wave.lanes().ilog2()),
        ("ISA_version", Type::I32, 1000 * major + 100 * minor + stepping),
        ("ABI_version", Type::I32, 100 * u32::from(abi_version.number())),
    ];
    Ok(constants.map(|(name, ty, value)| constant(&format!("__oclc_{name}"), ty, value)).into())
}

fn constant(name: &str, ty: Type, value: u32) -> Global {
    let bytes = value.to_le_bytes()[..ty.bits() as usize / 8].to_vec();
    let initializer = Some(Initializer::Data { bytes, relocations: Vec::new() });
    let variable = Variable { ty, is_constant: true, externally_initialized: false, initializer, fixed_address: None };
    Global {
        addr_space: AddrSpace::CONSTANT,
        ..Global::new(Symbol::new(name.as_bytes()), GlobalKind::Variable(variable))
    }
}

/// The floating-point attributes that suit every function which is not `from_libraries`.
fn shared_float_attrs(
    module: &Module,
    from_libraries: &EntitySet<GlobalId>,
    denormals: DefaultDenormals,
) -> FunctionAttrs {
    let own = module.functions().filter(|&(id, function)| function.is_defined && !from_libraries.contains(id));
    let mut all = own.map(|(_, function)| {
        let mut attrs = function.attrs.clone();
        denormals.apply(&mut attrs);
        attrs
    });
    let mut shared = all.next().unwrap_or_default();
    for attrs in all {
        let dynamic = DenormalMode { output: DenormalKind::Dynamic, input: DenormalKind::Dynamic };
        let common = |one: DenormalMode, other: DenormalMode| Some(if one == other { one } else { dynamic });
        shared.stated_denormals_f32 = common(shared.denormals_f32(), attrs.denormals_f32());
        shared.stated_denormals = common(shared.denormals_f16_f64(), attrs.denormals_f16_f64());
        shared.ieee = shared.ieee.filter(|_| shared.ieee == attrs.ieee);
        shared.dx10_clamp = shared.dx10_clamp.filter(|_| shared.dx10_clamp == attrs.dx10_clamp);
        shared.unsafe_fp_math &= attrs.unsafe_fp_math;
        shared.no_nans &= attrs.no_nans;
        shared.no_infinities &= attrs.no_infinities;
        shared.no_signed_zeros &= attrs.no_signed_zeros;
        shared.approximate_functions &= attrs.approximate_functions;
    }
    shared
}

/// Gives the functions `from_libraries` their callers' modes, decides their branches, and drops what that leaves unused.
pub fn specialize(
    tracer: &mut Tracer,
    program: &mut Program,
    from_libraries: &EntitySet<GlobalId>,
    target: &Target,
) -> Result<(), Diagnostic> {
    if from_libraries.is_empty() {
        return Ok(());
    }
    let Program { module, bodies } = program;
    let shared = shared_float_attrs(module, from_libraries, DefaultDenormals::of(tracer.options)?);
    for id in from_libraries.iter() {
        if let GlobalKind::Function(function) = &mut module.globals[id].kind {
            adopt_float_attrs(&mut function.attrs, &shared);
        }
    }
    tracer.run(PARSE.name(), || {
        let optimizing = Options::default();
        for body in bodies.values_mut().flatten().filter(|body| reads_setting(module, body, from_libraries)) {
            function::run_on_ir(&mut Tracer::new(&optimizing, None), module, body, target, CLEAN_CALLEE)?;
        }
        let references: Vec<_> = bodies.values().flatten().map(References::of).collect();
        for id in unused(module, from_libraries, &references) {
            module.globals[id].undefine();
            bodies[id] = None;
        }
        Ok(())
    })
}

/// A library runs in the modes of its callers, as it does when clang links it, and so may be inlined into them.
fn adopt_float_attrs(attrs: &mut FunctionAttrs, shared: &FunctionAttrs) {
    (attrs.stated_denormals, attrs.stated_denormals_f32) = (shared.stated_denormals, shared.stated_denormals_f32);
    (attrs.ieee, attrs.dx10_clamp) = (shared.ieee, shared.dx10_clamp);
    attrs.unsafe_fp_math |= shared.unsafe_fp_math;
    attrs.no_nans |= shared.no_nans;
    attrs.no_infinities |= shared.no_infinities;
    attrs.no_signed_zeros |= shared.no_signed_zeros;
    attrs.approximate_functions |= shared.approximate_functions;
}

/// Whether `body` is a library's, and names a constant integer.
fn reads_setting(module: &Module, body: &Body, from_libraries: &EntitySet<GlobalId>) -> bool {
    let is_setting = |variable: &Variable| variable.is_constant && matches!(variable.ty, Type::Int(_));
    from_libraries.contains(body.function) && body.symbols().filter_map(|id| module.variable(id)).any(is_setting)
}

/// Drops the libraries' variables that optimisation has left unused.
pub fn drop_unused_data<'r>(
    module: &mut Module,
    from_libraries: &EntitySet<GlobalId>,
    bodies: impl Iterator<Item = &'r References> + Clone,
) {
    if from_libraries.is_empty() {
        return;
    }
    let mut droppable = from_libraries.clone();
    bodies.clone().for_each(|body| _ = droppable.remove(body.function));
    unused(module, &droppable, bodies).into_iter().for_each(|id| module.globals[id].undefine());
}

/// The symbols `from_libraries` to which nothing else leads. `bodies` has one entry for each body.
fn unused<'r>(
    module: &Module,
    from_libraries: &EntitySet<GlobalId>,
    bodies: impl IntoIterator<Item = &'r References>,
) -> Vec<GlobalId> {
    let mut references = SecondaryMap::new();
    bodies.into_iter().for_each(|body| references[body.function] = Some(body));
    let is_root = |&id: &GlobalId| !from_libraries.contains(id) || module.globals[id].used;
    let (mut pending, mut used): (Vec<_>, _) = (module.globals.keys().filter(is_root).collect(), EntitySet::new());
    pending.extend(module.constructors.iter().chain(&module.destructors).map(|structor| structor.function));
    while let Some(id) = pending.pop() {
        if !used.insert(id) {
            continue;
        }
        match &module.globals[id].kind {
            GlobalKind::Function(_) => pending.extend(references[id].into_iter().flat_map(References::symbols)),
            GlobalKind::Alias(alias) => pending.push(alias.target),
            GlobalKind::Variable(Variable { initializer: Some(Initializer::Data { relocations, .. }), .. }) => {
                pending.extend(relocations.iter().flat_map(gcnc_ir::Relocation::symbols));
            }
            GlobalKind::Variable(_) => {}
        }
    }
    from_libraries.iter().filter(|&id| !used.contains(id)).collect()
}
