//! Runs all of the pipeline, or the part of it that `-start-after`, `-stop-after` or `-run-pass` asks for.
//!
//! MIR text says nothing of symbols, kernel arguments or LDS. So a stopped compilation writes its source IR into the
//! file, and a resumed one compiles that again as far as it had come, and goes on with the functions of the text.

use std::collections::HashMap;

use cranelift_entity::EntityRef;
use gcnc_abi::ModuleAbi;
use gcnc_ir::{Body, GlobalId, Module};
use gcnc_mir::text::{self, TextFunction};
use gcnc_mir::{Function, Operand, Stage};
use gcnc_object::elf::link::is_elf;
use gcnc_target::{RegFile, RegRange};

use crate::code::Machine;
use crate::mir_input::{self, in_embedded_module};
use crate::module::{self, Prepared};
use crate::pipeline::{ISEL, MACHINE_PASSES, PARSE, PIPELINE};
use crate::step::{self, Step};
use crate::tracer::Tracer;
use crate::{Diagnostic, Input, Options, Output, function, input, llvm_mir, load, objects, pass_manager};

/// As [`compile_inputs`](crate::compile_inputs), but gives the file in pieces beside the output, to spare the memory of joining them.
pub fn compile_in_pieces(inputs: &[Input], options: &Options) -> Result<(Output, Vec<Vec<u8>>), Diagnostic> {
    for name in &options.debug.print_after {
        if find_step(name)?.leaves().is_none() {
            return Err(Diagnostic::error(format_args!("`{name}` leaves no function to print")));
        }
    }
    let (mut output, mut trace) =
        input::with_decoded(inputs, |inputs| Tracer::watch(options, None, |tracer| compile(inputs, tracer)))?;
    if options.debug.time_passes {
        let order = step::named(PIPELINE);
        trace.timings.sort_by_key(|&(name, _)| order.iter().position(|step| step.name() == name));
    }
    let pieces = std::mem::take(&mut output.pieces);
    Ok((Output { trace, ..output }, pieces))
}

fn find_step(name: &str) -> Result<&'static Step, Diagnostic> {
    let steps = step::named(PIPELINE);
    let found = steps.iter().find(|step| step.is_named(name));
    found.copied().ok_or_else(|| step::unknown_pass(name, steps.iter().map(|step| step.name())))
}

fn compile(inputs: &[Input], tracer: &mut Tracer) -> Result<Output, Diagnostic> {
    let (options, debug) = (tracer.options, &tracer.options.debug);
    let starts_from_mir = !debug.run_passes.is_empty() || debug.start_after.is_some();
    if debug.source_is_mir && !starts_from_mir {
        return Err(
            Diagnostic::error("the input is MIR").with_help("say what to do with `-run-pass` or `-start-after`")
        );
    }
    if starts_from_mir && !debug.source_is_mir {
        let error = Diagnostic::error("`-run-pass` and `-start-after` take MIR, but the input is IR");
        return Err(
            error.with_help("`-stop-after` writes MIR, `-x mir` marks a file as MIR, and gcnc-opt runs IR passes")
        );
    }
    let source = match inputs {
        [] => return Err(Diagnostic::error("there is no input")),
        [_, _, ..] if debug.source_is_mir => return Err(Diagnostic::error("MIR cannot be linked with other inputs")),
        [first, ..] => first.bytes,
    };
    if debug.source_is_mir {
        gcnc_import::check_source_size(source.len())?;
    }
    if !debug.run_passes.is_empty() {
        return llvm_mir::run_passes(source, options, tracer);
    }
    let stop = debug.stop_after.as_deref().map(passes_up_to).transpose()?;
    let Some(start) = debug.start_after.as_deref().map(passes_up_to).transpose()? else {
        return match stop {
            Some(stop) => load::with_text(inputs, options, |text| stop_early(text, tracer, stop, &Resumed::default())),
            None if inputs.iter().any(|input| is_elf(input.bytes)) => objects::link(inputs, tracer),
            None => module::compile(inputs, tracer, &module::lower),
        };
    };

    let document = tracer.run(PARSE.name(), || mir_input::read(source, options))?;
    let module = document.module.as_deref().ok_or_else(|| {
        Diagnostic::error("the file has no IR module").with_help("`-start-after` resumes what `-stop-after` wrote")
    })?;
    let functions = document.functions.iter().map(|function| (function.name.as_str(), function)).collect();
    let resumed = Resumed { start: Some(start), functions };
    let output = match stop {
        Some(stop) if stop < start => Err(Diagnostic::error("`-stop-after` names a pass before `-start-after`")),
        Some(stop) => stop_early(module.as_bytes(), tracer, stop, &resumed),
        None => module::compile(&[Input::module("", module.as_bytes())], tracer, &|tracer, around, body| {
            resumed.lower(tracer, around.module, around.abi, body, MACHINE_PASSES.len())
        }),
    };
    let mut output = output.map_err(in_embedded_module)?;
    output.warnings = output.warnings.into_iter().map(Diagnostic::without_place).collect();
    Ok(output)
}

/// How many machine passes have run after the pass `name`.
fn passes_up_to(name: &str) -> Result<usize, Diagnostic> {
    find_step(name)?;
    std::iter::once(&ISEL).chain(MACHINE_PASSES).position(|step| step.is_named(name)).ok_or_else(|| {
        Diagnostic::error(format_args!("there is no MIR after `{name}`"))
            .with_help("`-print-after` and gcnc-opt show the IR after a pass")
    })
}

fn stop_early(source: &[u8], tracer: &mut Tracer, stop: usize, resumed: &Resumed) -> Result<Output, Diagnostic> {
    let inputs = [Input::module("", source)];
    let Prepared { module, abi, bodies } = module::prepare(&inputs, tracer)?;
    let options = tracer.options;
    let print = |body: Body| {
        let global = &module.globals[body.function];
        Tracer::watch(options, Some(global), |tracer| {
            let machine = resumed.lower(tracer, &module, &abi, body, stop)?;
            Ok(text::print(&global.name.to_string(), &machine.function))
        })
    };
    let functions = tracer.gather(bodies.into_iter().map(print).collect());
    let functions = functions.map_err(|error| error.locate(&module.locations, &inputs))?;
    let ir = String::from_utf8_lossy(source);
    let text = text::print_module(ir.trim_start_matches('\u{feff}')) + &functions.concat();
    Ok(Output { pieces: vec![text.into_bytes()], ..Output::default() })
}

/// The functions to go on with after `start` passes, if the compilation is a resumed one.
#[derive(Default)]
struct Resumed<'a> {
    start: Option<usize>,
    functions: HashMap<&'a str, &'a TextFunction>,
}

impl Resumed<'_> {
    /// Takes `body` through the first `stop` machine passes.
    fn lower(
        &self,
        tracer: &mut Tracer,
        module: &Module,
        abi: &ModuleAbi,
        body: Body,
        stop: usize,
    ) -> Result<Machine, Diagnostic> {
        let id = body.function;
        let mut machine = function::select(tracer, module, abi, body)?;
        let start = self.start.unwrap_or(0);
        pass_manager::run(tracer, &mut machine, &MACHINE_PASSES[..start])?;
        if self.start.is_some() {
            self.substitute(module, id, &mut machine)?;
        }
        pass_manager::run(tracer, &mut machine, &MACHINE_PASSES[start..stop])?;
        Ok(machine)
    }

    fn substitute(&self, module: &Module, id: GlobalId, machine: &mut Machine) -> Result<(), Diagnostic> {
        let name = module.globals[id].name.to_string();
        let refuse = |cause: &str| Err(Diagnostic::error(format_args!("the MIR of `{name}` {cause}")));
        let Some(TextFunction { function, .. }) = self.functions.get(name.as_str()) else {
            return refuse("is missing");
        };
        if function.stage != machine.function.stage {
            return refuse("is not in the form that it has after that pass");
        }
        let is_unknown =
            |operand: &Operand| matches!(operand, Operand::Symbol(it) if it.symbol.index() >= module.globals.len());
        if function.insts().flat_map(|inst| &inst.operands).any(is_unknown) {
            return refuse("names a symbol that the module does not have");
        }
        (machine.function, machine.survey) = (function.clone(), None);
        if function.stage == Stage::Allocated {
            count_registers(function, &mut machine.usage);
            // The text holds only the source of inline assembly.
            gcnc_asm::assemble_inline_asm(&mut machine.function, &Default::default()).map_err(Diagnostic::error)?;
        }
        Ok(())
    }
}

/// An edit may have added registers to those that allocation counted.
fn count_registers(function: &Function, usage: &mut gcnc_regalloc::Usage) {
    for range in function.insts().flat_map(|inst| function.physical_reads(inst).chain(function.physical_writes(inst))) {
        let end = range.first.number() + u16::from(range.dwords);
        match range.first.file() {
            RegFile::Vector => usage.vgprs = usage.vgprs.max(end),
            RegFile::Accumulator => usage.agprs = usage.agprs.max(end),
            RegFile::Scalar if range.first.is_sgpr() => usage.sgprs = usage.sgprs.max(end),
            RegFile::Scalar => {}
        }
        usage.uses_vcc |= range.overlaps(RegRange::VCC);
    }
}
