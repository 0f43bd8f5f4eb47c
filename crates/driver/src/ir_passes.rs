//! Runs named passes on IR and prints the result, as `gcnc-opt` does.

use std::fmt::Write;

use gcnc_frontend::{PhiBreaking, Structure};
use gcnc_ir::{Body, Module, Printer, Program};
use gcnc_parser::Names;
use gcnc_target::Target;

use crate::tracer::Tracer;
use crate::{Diagnostic, Options, Output, pipeline, target};

/// Each pass that [`run_ir_passes`] knows, and what it does.
pub const NAMED_IR_PASSES: [(&str, &str); 9] = [
    ("inline", "Inline calls, and remove internal functions that are left unused"),
    ("optimize", "Promote, fold and clean up, as the compiler does"),
    ("amdgpu-codegenprepare", "Break PHIs of large vectors into pieces"),
    ("lower-switch", "Replace each switch by a tree of branches"),
    ("fix-irreducible", "Give each cycle one entry"),
    ("structurizecfg", "Make each divergent branch skip a region or close a loop"),
    ("si-annotate-control-flow", "Mark divergent branches with intrinsics, structurizing first if need be"),
    ("print<uniformity>", "List the divergent values and branches on standard error"),
    ("verify", "Check the IR, as is done after reading it"),
];

/// Runs `options.debug.run_passes` on the IR in `source`. The output is IR text.
pub fn run_ir_passes(source: &[u8], options: &Options) -> Result<Output, Diagnostic> {
    let find = |name: &String| {
        let known = NAMED_IR_PASSES.iter().map(|&(known, _)| known);
        known.clone().find(|known| known == name).ok_or_else(|| pipeline::unknown_pass(name, known))
    };
    let passes: Vec<&str> = options.debug.run_passes.iter().map(find).collect::<Result<_, _>>()?;
    let mut analyses = String::new();
    let (text, mut trace) = Tracer::watch(options, None, |tracer| {
        let mut program = tracer.run("parse", || gcnc_parser::parse(source, Names::Keep))?;
        let target = target::resolve_known(&program.module, options)?;
        // Each function goes through a run of function passes alone, so that one can hand its findings to the next.
        for run in passes.chunk_by(|&one, &next| one != "inline" && next != "inline") {
            if run == ["inline"] {
                tracer.run("inline", || {
                    gcnc_opt::optimize_program(&mut program, &pipeline::opt_options(options, &target))
                });
                continue;
            }
            let Program { module, bodies } = &mut program;
            let jobs = bodies.values_mut().flatten().map(|body| {
                Tracer::watch(options, Some(&module.globals[body.function]), |tracer| {
                    run_function_passes(tracer, run, module, body, &target, &mut analyses)
                })
            });
            tracer.gather(jobs.collect())?;
        }
        Ok(tracer.run("print", || gcnc_ir::print_program(&program)))
    })?;
    trace.dumps += &analyses;
    Ok(Output { bytes: text.into_bytes(), trace, ..Output::default() })
}

fn run_function_passes(
    tracer: &mut Tracer,
    passes: &[&'static str],
    module: &Module,
    body: &mut Body,
    target: &Target,
    analyses: &mut String,
) -> Result<(), Diagnostic> {
    let break_phis: Option<PhiBreaking> = pipeline::frontend_options(tracer.options, target).break_phis;
    let mut found: Option<Structure> = None;
    for &pass in passes {
        let known = found.take();
        tracer.run_printing(pass, |tracer| {
            match pass {
                "optimize" => pipeline::optimize(tracer, module, body, target),
                "amdgpu-codegenprepare" => {
                    break_phis.into_iter().for_each(|rules| gcnc_frontend::break_large_phis(body, rules))
                }
                "lower-switch" => gcnc_frontend::lower_switches(body),
                "fix-irreducible" => drop(gcnc_frontend::fix_irreducible(body)),
                "structurizecfg" => found = Some(gcnc_frontend::structurize(module, body, true)?),
                "si-annotate-control-flow" => {
                    let structure = known.map_or_else(|| gcnc_frontend::structurize(module, body, true), Ok)?;
                    gcnc_frontend::annotate(module, body, structure, target.wave);
                }
                "print<uniformity>" => print_uniformity(analyses, module, body.clone())?,
                _ => gcnc_ir::verify(module, body).map_err(|error| tracer.internal_error(error))?,
            }
            Ok::<(), Diagnostic>(())
        })?;
        tracer.print_after(pass, || gcnc_ir::print_function(module, body));
    }
    Ok(())
}

fn print_uniformity(out: &mut String, module: &Module, mut body: Body) -> gcnc_ir::Result<()> {
    let uniformity = gcnc_frontend::analyse(module, &mut body)?;
    let printer = Printer::new(module, &body);
    let _ = writeln!(out, "UniformityInfo for function '{}':", module.globals[body.function].name);
    let is_divergent = |&value: &gcnc_ir::Value| uniformity.is_divergent(value);
    let arguments = body.arguments().filter(is_divergent).map(|argument| printer.value(argument));
    for line in arguments.chain(body.all_insts().filter(is_divergent).map(|inst| printer.inst(inst))) {
        let _ = writeln!(out, "  DIVERGENT: {line}");
    }
    Ok(())
}
