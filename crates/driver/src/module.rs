//! Takes a module from its inputs to a file. Functions go in parallel, between short steps that see them all:
//!
//! ```text
//! read declarations | read bodies | inline | optimise bodies | settle the ABI | compile bodies | add up and write
//! ```
//!
//! Each body is dropped as soon as it has become text or bytes.

use std::num::NonZeroUsize;

use cranelift_entity::{EntityRef, SecondaryMap};
use gcnc_abi::{ModuleAbi, RegisterLimits, Resources, Summary};
use gcnc_asm::{Code, Definition, ExpansionBudget, FunctionDefinition};
use gcnc_ir::{Bodies, Body, GlobalId, Linkage, Loc, Module, Program};
use gcnc_target::Target;

use crate::code::Machine;
use crate::pipeline::{EMIT, MACHINE_PASSES, MODULE_ABI, PARSE, WRITE};
use crate::symbols::{self, symbol};
use crate::threads::Threads;
use crate::tracer::Tracer;
use crate::{
    CodeObjectVersion, Diagnostic, Format, Input, Output, Severity, foreign_functions, function, launch, libraries,
    load, overrides, pass_manager, target, undefined,
};

/// Before code object version 5 a kernel cannot say that its stack has no bound, so it asks for this much, as llc's do.
const ASSUMED_STACK_BYTES: u32 = 16 << 10;

/// One finished function.
pub struct Compiled {
    pub id: GlobalId,
    pub code: Code,
    pub usage: gcnc_regalloc::Usage,
    pub has_dynamic_frame: bool,
    pub warning: Option<Diagnostic>,
}

/// A module whose functions are ready for selection.
pub struct Prepared {
    pub module: Module,
    pub abi: ModuleAbi,
    pub bodies: Vec<Body>,
}

/// What all functions of a module share while they are compiled.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub module: &'a Module,
    pub abi: &'a ModuleAbi,
    pub file: &'a gcnc_asm::Module,
}

/// Takes one body to final machine code.
pub type Lower<'a> = dyn Fn(&mut Tracer, Surroundings, Body) -> Result<Machine, Diagnostic> + Sync + 'a;

/// The usual [`Lower`]: selection, and then all machine passes.
pub fn lower(tracer: &mut Tracer, around: Surroundings, body: Body) -> Result<Machine, Diagnostic> {
    let mut machine = function::select(tracer, around.module, around.abi, body)?;
    machine.asm_budget = around.file.expansion_budget().clone();
    pass_manager::run(tracer, &mut machine, MACHINE_PASSES)?;
    Ok(machine)
}

pub fn prepare(inputs: &[Input], tracer: &mut Tracer) -> Result<Prepared, Diagnostic> {
    let mut program = Program::default();
    match prepare_program(tracer, &mut program, inputs) {
        Ok((abi, bodies)) => Ok(Prepared { module: program.module, abi, bodies }),
        Err(error) => Err(error.locate(&program.module.locations, inputs)),
    }
}

fn prepare_program(
    tracer: &mut Tracer,
    program: &mut Program,
    inputs: &[Input],
) -> Result<(ModuleAbi, Vec<Body>), Diagnostic> {
    let options = tracer.options;
    let outline = tracer.run(PARSE.name(), || load::declarations(&mut program.module, inputs))?;
    let target = target::resolve(&program.module, options)?;
    let linked = load::bodies(tracer, program, outline, &target)?;

    target::settle_hidden_arguments(&mut program.module, options);
    overrides::apply(program, options)?;
    function::desugar(tracer, program, &target)?;
    function::inline(tracer, program, &target);
    let (module, bodies) = (&mut program.module, std::mem::take(&mut program.bodies));
    let (bodies, summaries) = optimize_bodies(tracer, module, bodies, &target)?;
    let references = || summaries.iter().map(|summary| &summary.references);
    libraries::drop_unused_data(module, &linked.from_libraries, references());
    if options.format == Format::CodeObject && !options.allow_undefined {
        undefined::check(module, inputs, bodies.iter().zip(references()))?;
    }

    let limits = RegisterLimits { sgprs: options.max_sgprs, vgprs: options.max_vgprs };
    let mut abi = tracer.run(MODULE_ABI.name(), || ModuleAbi::new(module, target, &summaries, limits))?;
    abi.warnings.splice(..0, linked.warnings);
    Ok((abi, bodies))
}

pub fn compile(inputs: &[Input], tracer: &mut Tracer, lower: &Lower) -> Result<Output, Diagnostic> {
    let options = tracer.options;
    let Prepared { mut module, abi, bodies } = prepare(inputs, tracer)?;
    let filled = fill_file(tracer, &mut module, abi, bodies, lower);
    let locations = std::mem::take(&mut module.locations);
    let symbol_locs: Vec<Loc> = module.globals.values().map(|global| global.loc).collect();
    drop(module);

    let locate = |diagnostic: Diagnostic| diagnostic.locate(&locations, inputs);
    let (file, mut output) = filled.map_err(locate)?;
    output.warnings = output.warnings.into_iter().map(locate).collect();
    let mut write = |mut file: gcnc_asm::Module| {
        let written = tracer.run(WRITE.name(), || {
            file.add_debug_info(&locations, options.dwarf_version as u16, |symbol| symbol_locs[symbol.index()])?;
            file.finish()
        });
        written.map_err(|error| locate(emission_error(tracer, &error)))
    };
    let listing = file.to_assembly().map(&mut write).transpose()?;
    output.listing = listing.map(|pieces| String::from_utf8_lossy(&pieces.concat()).into_owned());
    let pieces = write(file)?;
    if options.format != Format::None {
        output.pieces = pieces;
    }
    Ok(output)
}

/// Compiles the bodies, and defines every symbol of the file. The output has all but the file's bytes.
fn fill_file(
    tracer: &mut Tracer,
    module: &mut Module,
    abi: ModuleAbi,
    bodies: Vec<Body>,
    lower: &Lower,
) -> Result<(gcnc_asm::Module, Output), Diagnostic> {
    let options = tracer.options;
    let mut file = symbols::declare(module, options, &abi.target)?;
    file.marks_locs = !module.locations.sources.positions.is_empty();
    let around = Surroundings { module, abi: &abi, file: &file };
    let compiled = compile_bodies(tracer, around, bodies, lower)?;

    let mut output = Output::default();
    output.warnings.extend(target::warnings(options, &abi.target));
    output.warnings.extend(abi.warnings.iter().map(warning));
    define_functions(module, &abi, compiled, &mut file, &mut output)?;
    symbols::define_data(module, &mut file)?;
    Ok((file, output))
}

fn optimize_bodies(
    tracer: &mut Tracer,
    module: &Module,
    mut bodies: Bodies,
    target: &Target,
) -> Result<(Vec<Body>, Vec<Summary>), Diagnostic> {
    let options = tracer.options;
    // Such a body is there only to be inlined: another module has the definition.
    let is_emitted = |body: &Body| module.globals[body.function].linkage != Linkage::AvailableExternally;
    let emitted: Vec<Body> = bodies.values_mut().filter_map(Option::take).filter(is_emitted).collect();
    drop(bodies);
    let optimized = Threads::for_bodies(options.threads, &emitted).map(emitted, |mut body: Body| {
        Tracer::watch(options, Some(&module.globals[body.function]), |tracer| {
            function::optimize(tracer, module, &mut body, target)?;
            let summary = tracer.run(MODULE_ABI.name(), || Summary::of(module, &body, target));
            Ok((body, summary))
        })
    });
    Ok(tracer.gather(optimized)?.into_iter().unzip())
}

fn compile_bodies(
    tracer: &mut Tracer,
    around: Surroundings,
    bodies: Vec<Body>,
    lower: &Lower,
) -> Result<Vec<Compiled>, Diagnostic> {
    let Surroundings { module, file, .. } = around;
    let options = tracer.options;
    if let Some(progress) = &options.progress {
        progress.expect(bodies.len());
    }
    // Which statement exceeds the budget for assembly must not depend on a race.
    let threads = if has_directives(module, &bodies) { Some(NonZeroUsize::MIN) } else { options.threads };
    let compiled = Threads::for_bodies(threads, &bodies).map(bodies, |body| {
        let id = body.function;
        Tracer::watch(options, Some(&module.globals[id]), |tracer| {
            let (machine, warning) = foreign_functions::lower_or_trap(tracer, around, body, lower)?;
            let preload = launch::preload(around.abi, id);
            let code = tracer.run(EMIT.name(), || file.emit_with_preload(symbol(id), &machine.function, preload));
            let code = code.map_err(|error| emission_error(tracer, &error))?;
            if let Some(progress) = &options.progress {
                progress.advance();
            }
            Ok(Compiled {
                id,
                code,
                usage: machine.usage,
                has_dynamic_frame: machine.function.frame.is_dynamic,
                warning,
            })
        })
    });
    tracer.gather(compiled)
}

fn has_directives(module: &Module, bodies: &[Body]) -> bool {
    let statements = bodies.iter().flat_map(|body| body.inline_asms.values()).map(|asm| &*asm.template);
    module.assembly.iter().map(|line| &**line).chain(statements).any(ExpansionBudget::concerns)
}

fn define_functions(
    module: &Module,
    abi: &ModuleAbi,
    compiled: Vec<Compiled>,
    file: &mut gcnc_asm::Module,
    output: &mut Output,
) -> Result<(), Diagnostic> {
    let mut totals = SecondaryMap::new();
    for &Compiled { id, usage, has_dynamic_frame, .. } in &compiled {
        let gcnc_regalloc::Usage { sgprs, vgprs, agprs, uses_vcc, scratch_bytes, .. } = usage;
        totals[id] = Resources {
            sgprs,
            vgprs,
            agprs,
            uses_vcc,
            stack_bytes: scratch_bytes,
            has_dynamic_stack: has_dynamic_frame,
        };
    }
    abi.combine(&mut totals);
    for function in compiled {
        let id = function.id;
        output.warnings.extend(function.warning.clone());
        if file.code_object_version < CodeObjectVersion::V5 && std::mem::take(&mut totals[id].has_dynamic_stack) {
            totals[id].stack_bytes = totals[id].stack_bytes.saturating_add(ASSUMED_STACK_BYTES);
        }
        let (resources, kind) = launch::describe(module, abi, &function, totals[id], output)?;
        let align = module.globals[id].align.unwrap_or_default();
        let definition = FunctionDefinition { code: function.code, align, resources, kind };
        file.define(symbol(id), Definition::Function(Box::new(definition)));
    }
    Ok(())
}

pub fn emission_error(tracer: &Tracer, error: &gcnc_asm::Error) -> Diagnostic {
    match error.loc() {
        _ if error.is_internal() => tracer.unfit_code(error),
        Some(loc) => Diagnostic::error(error).at(loc),
        None => tracer.error(error),
    }
}

fn warning(cause: &gcnc_ir::Error) -> Diagnostic {
    let mut warning = Diagnostic::from(cause.clone());
    warning.severity = Severity::Warning;
    warning
}
