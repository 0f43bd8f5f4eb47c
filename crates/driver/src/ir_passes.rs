//! Runs named passes on IR and prints the result, as `gcnc-opt` does.

use gcnc_ir::{Body, Module, Printer, Program};

use crate::code::Ir;
use crate::pass_manager::{self, AnalysedIr, Subject};
use crate::pipeline::{DESUGAR, INLINE, PARSE, PIPELINE, STRUCTURIZER_PARTS};
use crate::step::{self, Form, Step};
use crate::tracer::Tracer;
use crate::{Diagnostic, Input, Options, Output, function, input, load, target};

/// A pass that [`run_ir_passes`] knows.
#[derive(Clone, Copy)]
pub struct IrPass {
    /// What `-passes` calls it.
    pub name: &'static str,
    /// What it does.
    pub summary: &'static str,
    task: Task,
}

#[derive(Clone, Copy)]
enum Task {
    Nothing,
    Desugar,
    Inline,
    Step(&'static Step),
    PrintUniformity,
    Verify,
}

/// The pipeline's passes on IR, and a few that only look at it.
pub fn ir_passes() -> Vec<IrPass> {
    let steps = step::named(PIPELINE).into_iter().chain(STRUCTURIZER_PARTS);
    let of_step = |step: &'static Step| {
        let task = match step.name() {
            name if name == PARSE.name() => Task::Nothing,
            name if name == DESUGAR.name() => Task::Desugar,
            name if name == INLINE.name() => Task::Inline,
            _ => Task::Step(step),
        };
        IrPass { name: step.name(), summary: step.summary, task }
    };
    let analyses = [
        IrPass {
            name: "print<uniformity>",
            summary: "List the divergent values and branches on standard error",
            task: Task::PrintUniformity,
        },
        IrPass { name: "verify", summary: "Check the IR, as is done after reading it", task: Task::Verify },
    ];
    steps.filter(|step| step.leaves() == Some(Form::Ir)).map(of_step).chain(analyses).collect()
}

/// Reads and verifies all of the IR in `source`.
pub fn read_program(source: &[u8]) -> Result<Program, Diagnostic> {
    load::whole_program(Input::module("", &input::decode(source)))
}

/// Runs `options.debug.run_passes` on the IR in `source`. The output is IR text.
pub fn run_ir_passes(source: &[u8], options: &Options) -> Result<Output, Diagnostic> {
    let known = ir_passes();
    let find = |name: &String| match known.iter().find(|pass| pass.name == name) {
        Some(pass) => Ok(pass.task),
        None => Err(step::unknown_pass(name, known.iter().map(|pass| pass.name))),
    };
    let tasks: Vec<Task> = options.debug.run_passes.iter().map(find).collect::<Result<_, _>>()?;
    options.debug.print_after.iter().try_for_each(|name| find(name).map(drop))?;

    // People read the result, so blocks stay in their order wherever that is valid.
    let mut options = options.clone();
    options.tuning.keep_block_order = true;
    let mut program = Program::default();
    let watched = Tracer::watch(&options, None, |tracer| {
        program = tracer.run(PARSE.name(), || read_program(source))?;
        run_tasks(tracer, &mut program, &tasks)?;
        Ok(tracer.run("print", || gcnc_ir::print_program(&program)))
    });
    let (text, trace) =
        watched.map_err(|error| error.locate(&program.module.locations, &[Input::module("", source)]))?;
    Ok(Output { bytes: text.into_bytes(), trace, ..Output::default() })
}

fn run_tasks(tracer: &mut Tracer, program: &mut Program, tasks: &[Task]) -> Result<(), Diagnostic> {
    let options = tracer.options;
    let target = target::resolve(&program.module, options)?;
    // Each function goes through a run of function passes alone, so that one can hand its findings to the next.
    for run in tasks.chunk_by(|_, next| !matches!(next, Task::Desugar | Task::Inline)) {
        match run[0] {
            Task::Desugar => function::desugar(tracer, program, &target)?,
            Task::Inline => function::inline(tracer, program, &target),
            _ => {}
        }
        let Program { module, bodies } = &mut *program;
        let jobs = bodies.values_mut().flatten().map(|body| {
            Tracer::watch(options, Some(&module.globals[body.function]), |tracer| {
                let mut subject = AnalysedIr::from(Ir { module, body, target, options });
                run.iter().try_for_each(|&task| run_on_function(tracer, &mut subject, task))
            })
        });
        tracer.gather(jobs.collect())?;
    }
    Ok(())
}

fn run_on_function(tracer: &mut Tracer, subject: &mut AnalysedIr, task: Task) -> Result<(), Diagnostic> {
    match task {
        Task::Nothing | Task::Desugar | Task::Inline => {}
        Task::Step(step) => _ = pass_manager::run_alone(tracer, subject, step)?,
        Task::PrintUniformity => tracer.print(&uniformity_text(subject.ir.module, subject.ir.body.clone())?),
        Task::Verify => subject.verify().map_err(|cause| tracer.internal_error(cause))?,
    }
    Ok(())
}

fn uniformity_text(module: &Module, mut body: Body) -> gcnc_ir::Result<String> {
    let uniformity = gcnc_frontend::analyse(module, &mut body)?;
    let printer = Printer::new(module, &body);
    let is_divergent = |&value: &gcnc_ir::Value| uniformity.is_divergent(value);
    let arguments = body.arguments().filter(is_divergent).map(|argument| printer.value(argument));
    let insts = body.all_insts().filter(is_divergent).map(|inst| printer.inst(inst));
    let lines: String = arguments.chain(insts).map(|line| format!("  DIVERGENT: {line}\n")).collect();
    Ok(format!("UniformityInfo for function '{}':\n{lines}", module.globals[body.function].name))
}
