//! Runs steps of the pass list on one function, and times, prints and verifies each as the options ask.

use gcnc_ir::print_function;
use gcnc_isel::ValueGraph;
use gcnc_opt::{Analyses, Contents};
use gcnc_target::Target;

use crate::Diagnostic;
use crate::code::{Facts, Failure, Ir, Machine};
use crate::step::{Action, Step};
use crate::tracer::Tracer;

/// A function in one form, which the passes on that form can run on.
pub trait Subject {
    fn target(&self) -> &Target;

    fn may_have(&self, _: Contents) -> bool {
        true
    }

    /// Runs one pass, and says whether it may have changed any instruction.
    fn apply(&mut self, action: Action, tracer: &Tracer) -> Result<bool, Diagnostic>;

    fn print(&self, name: &str) -> String;

    fn verify(&self) -> Result<(), String>;
}

/// Runs those of `steps` that are wanted, and says whether any changed something.
pub fn run(tracer: &mut Tracer, subject: &mut impl Subject, steps: &[Step]) -> Result<bool, Diagnostic> {
    let options = tracer.options;
    let mut changed = false;
    for step in steps {
        if options.opt_level < step.level || !(step.is_wanted)(options, subject.target()) {
            continue;
        }
        for _ in 0..step.rounds {
            if !subject.may_have(step.needs) || !run_alone(tracer, subject, step)? {
                break;
            }
            changed = true;
            run(tracer, subject, step.clean_up)?;
        }
    }
    Ok(changed)
}

/// Runs `step` once, whether it is wanted or not, and without its clean-up.
pub fn run_alone(tracer: &mut Tracer, subject: &mut impl Subject, step: &Step) -> Result<bool, Diagnostic> {
    if let Action::Sequence(steps) = step.action {
        let changed = run(tracer, subject, steps)?;
        print(tracer, subject, step);
        return Ok(changed);
    }
    let changed = tracer.run_traced(step.name(), |tracer| subject.apply(step.action, tracer))?;
    print(tracer, subject, step);
    if changed {
        verify(tracer, subject)?;
    }
    Ok(changed)
}

/// Prints and verifies what `step` left, if asked to.
pub fn inspect(tracer: &mut Tracer, subject: &impl Subject, step: &Step) -> Result<(), Diagnostic> {
    print(tracer, subject, step);
    verify(tracer, subject)
}

fn print(tracer: &mut Tracer, subject: &impl Subject, step: &Step) {
    let function = tracer.function;
    tracer.print_after(step, || subject.print(&function.map(|it| it.name.to_string()).unwrap_or_default()));
}

fn verify(tracer: &Tracer, subject: &impl Subject) -> Result<(), Diagnostic> {
    if tracer.options.verify { subject.verify().map_err(|cause| tracer.internal_error(cause)) } else { Ok(()) }
}

/// IR, with what the last pass found out about it.
pub struct AnalysedIr<'a> {
    pub ir: Ir<'a>,
    pub facts: Facts,
}

impl<'a> From<Ir<'a>> for AnalysedIr<'a> {
    fn from(ir: Ir<'a>) -> Self {
        Self { ir, facts: Facts::Nothing }
    }
}

impl Subject for AnalysedIr<'_> {
    fn target(&self) -> &Target {
        &self.ir.target
    }

    fn may_have(&self, contents: Contents) -> bool {
        if let Facts::Optimizer(analyses) = &self.facts { analyses.may_have(contents) } else { true }
    }

    fn apply(&mut self, action: Action, _: &Tracer) -> Result<bool, Diagnostic> {
        let (ir, facts) = (&mut self.ir, std::mem::take(&mut self.facts));
        match action {
            Action::Optimize(pass) => {
                let mut analyses = match facts {
                    Facts::Optimizer(analyses) => analyses,
                    // Only `gcnc-opt` starts anywhere but at `lower-addresses`.
                    _ => Box::new(Analyses::after_lowering(ir.module, ir.body)),
                };
                let options = ir.opt_options();
                let changed = analyses.run(pass, ir.module, ir.body, &options);
                self.facts = Facts::Optimizer(analyses);
                Ok(changed.needs_clean_up())
            }
            Action::Ir(pass) => {
                self.facts = pass(ir, facts)?;
                Ok(true)
            }
            _ => unreachable!("the pass does not take IR"),
        }
    }

    fn print(&self, _: &str) -> String {
        print_function(self.ir.module, self.ir.body)
    }

    fn verify(&self) -> Result<(), String> {
        gcnc_ir::verify(self.ir.module, self.ir.body).map_err(|error| format!("bad IR: {error}"))
    }
}

impl Subject for ValueGraph {
    fn target(&self) -> &Target {
        self.target()
    }

    fn apply(&mut self, action: Action, _: &Tracer) -> Result<bool, Diagnostic> {
        let Action::Graph(pass) = action else { unreachable!("the pass does not take a value graph") };
        pass(self);
        Ok(true)
    }

    fn print(&self, name: &str) -> String {
        format!("graph @{name} {{\n{self}}}\n")
    }

    fn verify(&self) -> Result<(), String> {
        self.verify().map_err(|error| format!("bad value graph: {error}"))
    }
}

impl Subject for Machine {
    fn target(&self) -> &Target {
        &self.function.target
    }

    fn apply(&mut self, action: Action, tracer: &Tracer) -> Result<bool, Diagnostic> {
        match action {
            Action::Machine(pass) => pass(&mut self.function),
            Action::FallibleMachine(pass) => pass(self).map_err(|failure| match failure {
                Failure::Input(cause) => tracer.error(cause),
                Failure::UnfitCode(cause) => tracer.unfit_code(cause),
                Failure::Assembly(error) => crate::module::emission_error(tracer, &error),
            })?,
            _ => unreachable!("the pass does not take MIR"),
        }
        Ok(true)
    }

    fn print(&self, name: &str) -> String {
        gcnc_mir::text::print(name, &self.function)
    }

    fn verify(&self) -> Result<(), String> {
        gcnc_mir::verify(&self.function).map_err(|error| format!("bad machine code: {error}"))
    }
}
