//! Takes one function through the parts of the pass list, and from each form to the next.

use gcnc_abi::ModuleAbi;
use gcnc_desugar::Extent;
use gcnc_frontend::Uniformity;
use gcnc_ir::{Body, Module, Program, Type, Variable};
use gcnc_isel::ValueGraph;
use gcnc_target::Target;

use crate::code::{self, Facts, Ir, Machine};
use crate::pass_manager::{self, AnalysedIr};
use crate::pipeline::{
    BUILD_GRAPH, CLEAN_CALLEE, DECIDE_CONSTANT_BRANCHES, DESUGAR, GRAPH_PASSES, INLINE, ISEL, LEGALIZE, OPTIMIZE,
    STRUCTURIZE,
};
use crate::step::Step;
use crate::tracer::Tracer;
use crate::{Diagnostic, Format, OptLevel, Options};

/// Runs `steps` on `body`, and gives what the last of them found.
pub fn run_on_ir(
    tracer: &mut Tracer,
    module: &Module,
    body: &mut Body,
    target: &Target,
    steps: &[Step],
) -> Result<Facts, Diagnostic> {
    let mut subject = AnalysedIr::from(Ir { module, body, target: *target, options: tracer.options });
    pass_manager::run(tracer, &mut subject, steps)?;
    Ok(subject.facts)
}

pub fn desugar(tracer: &mut Tracer, program: &mut Program, target: &Target) -> Result<(), Diagnostic> {
    let extent = if tracer.options.format == Format::CodeObject { Extent::WholeProgram } else { Extent::OneObject };
    tracer.run(DESUGAR.name(), || gcnc_desugar::desugar(program, target, extent))?;
    tracer.print_after(&DESUGAR, || gcnc_ir::print_program(program));
    Ok(())
}

pub fn inline(tracer: &mut Tracer, program: &mut Program, target: &Target) {
    // Cleaning a callee is part of `inline`, so its passes are not printed or timed.
    let unwatched = Options { opt_level: tracer.options.opt_level, ..Options::default() };
    let clean = |module: &Module, body: &mut Body| {
        let cleaned = run_on_ir(&mut Tracer::new(&unwatched, None), module, body, target, CLEAN_CALLEE);
        cleaned.expect("no optimisation refuses its input");
    };
    let options = code::opt_options(tracer.options, target);
    tracer.run(INLINE.name(), || gcnc_opt::optimize_program(program, &options, &clean));
    tracer.print_after(&INLINE, || gcnc_ir::print_program(program));
}

pub fn optimize(tracer: &mut Tracer, module: &Module, body: &mut Body, target: &Target) -> Result<(), Diagnostic> {
    if tracer.options.opt_level == OptLevel::O0 && names_constant_integer(module, body) {
        run_on_ir(tracer, module, body, target, DECIDE_CONSTANT_BRANCHES)?;
    }
    run_on_ir(tracer, module, body, target, &[OPTIMIZE]).map(drop)
}

fn names_constant_integer(module: &Module, body: &Body) -> bool {
    let is_constant_integer = |variable: &Variable| variable.is_constant && matches!(variable.ty, Type::Int(_));
    body.symbols().filter_map(|symbol| module.variable(symbol)).any(is_constant_integer)
}

pub fn structurize(
    tracer: &mut Tracer,
    module: &Module,
    body: &mut Body,
    target: &Target,
) -> Result<Uniformity, Diagnostic> {
    match run_on_ir(tracer, module, body, target, &[STRUCTURIZE])? {
        Facts::Annotated(uniformity) => Ok(uniformity),
        _ => unreachable!("annotation is the last pass on IR"),
    }
}

/// From optimised IR to SSA MIR.
pub fn select(tracer: &mut Tracer, module: &Module, abi: &ModuleAbi, mut body: Body) -> Result<Machine, Diagnostic> {
    run_on_ir(tracer, module, &mut body, &abi.target, &[LEGALIZE])?;
    let uniformity = structurize(tracer, module, &mut body, &abi.target)?;

    let mut graph = tracer.run(BUILD_GRAPH.name(), || ValueGraph::build(module, abi, &body, &uniformity))?;
    // Holding the IR, the graph and the MIR at once would be the peak of a compile's memory.
    drop((body, uniformity));
    pass_manager::inspect(tracer, &graph, &BUILD_GRAPH)?;
    pass_manager::run(tracer, &mut graph, GRAPH_PASSES)?;

    let machine = Machine::new(tracer.run(ISEL.name(), || graph.emit()));
    pass_manager::inspect(tracer, &machine, &ISEL)?;
    Ok(machine)
}
