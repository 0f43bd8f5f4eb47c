//! One launch of one function, with what the interpreter makes of it.

use gcnc_interp::{Error, ErrorKind, Run, Verdict};
use gcnc_ir::{AddrSpace, CallingConv, Program};
use gcnc_launch::signature::Signature;
use gcnc_launch::{Arg, Launch, Outcome};
use gcnc_sim::Cause;

use crate::{Recipe, arguments};

/// The share of a generated batch that may be inconclusive. More would mean that the interpreter has stopped checking.
pub const MAX_INCONCLUSIVE: f64 = 0.03;

pub struct Case {
    pub recipe: Recipe,
    pub launch: Launch,
    pub expected: Run,
    /// `None` for a kernel.
    signature: Option<Signature>,
}

/// How compiled code fared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Judgement {
    Agrees,
    /// It differs only where the interpreter cannot bound what the IR allows.
    Inconclusive(String),
    /// The simulator cannot run it.
    NotRun(String),
    /// It computes something else.
    Differs(String),
    /// It breaks a rule of the hardware.
    Faults(String),
}

impl Case {
    /// Interprets the entry point of `recipe` for at most `max_steps` instructions.
    pub fn new(program: &Program, recipe: Recipe, wave_size: u32, max_steps: u64) -> Result<Self, Error> {
        Self::with_options(program, recipe, gcnc_interp::Options { wave_size, max_steps, ..Default::default() })
    }

    pub fn with_options(program: &Program, recipe: Recipe, options: gcnc_interp::Options) -> Result<Self, Error> {
        let wave_size = options.wave_size;
        let refuse = |kind, message: &str| Error { kind, loc: gcnc_ir::Loc::NONE, message: message.into() };
        let module = &program.module;
        let found =
            module.find(recipe.entry.as_bytes()).and_then(|id| module.function(id).zip(program.bodies[id].as_ref()));
        let (function, body) = found.ok_or_else(|| refuse(ErrorKind::Launch, "there is no such function"))?;
        let signature = gcnc_interp::signature(module, &recipe.entry, wave_size);
        if function.calling_conv != CallingConv::Kernel && signature.is_none() {
            let has_stack_pointer = !function.calling_conv.is_entry() && function.calling_conv != CallingConv::Gfx;
            let what = if has_stack_pointer {
                "a function that takes a pointer to a stack"
            } else {
                "a shader other than a pixel shader"
            };
            return Err(refuse(ErrorKind::Unsupported, what));
        }
        let mut launch = arguments::launch(&module.types, function, body, &recipe, wave_size);
        if function.calling_conv.is_shader() && launch.args.iter().any(|arg| matches!(arg, Arg::Local(_))) {
            return Err(refuse(ErrorKind::Unsupported, "a shader that takes a pointer to LDS"));
        }
        if module.globals.values().any(|global| global.addr_space == AddrSpace::LOCAL && !global.is_defined()) {
            launch.dynamic_lds = recipe.lds;
        }
        let expected = gcnc_interp::run(program, &launch, &options)?;
        Ok(Self { recipe, launch, expected, signature })
    }

    /// Runs compiled code on the same arguments.
    pub fn simulate(
        &self,
        code: &gcnc_sim::Program,
        mut options: gcnc_sim::Options,
    ) -> Result<gcnc_sim::Run, gcnc_sim::Error> {
        // One IR instruction can be a long sequence, or a loop over lanes or bytes.
        options.step_budget = 1_000_000 + 500 * self.expected.steps;
        match &self.signature {
            Some(signature) => code.call(&self.launch, signature, &options),
            None => code.run(&self.launch, &options),
        }
    }

    /// Runs compiled code and compares. `pedantic` also enforces the rules that LLVM does not keep.
    pub fn judge(&self, code: &gcnc_sim::Program, pedantic: bool) -> (Judgement, Option<Outcome>) {
        let mut options = gcnc_sim::Options::default();
        (options.pedantic, options.dynamic_stack) = (pedantic, 16 << 10);
        let outcome = match self.simulate(code, options) {
            Ok(run) => run.outcome,
            Err(gcnc_sim::Error::Fault(fault))
                if !matches!(fault.cause, Cause::Unsupported(_) | Cause::UndefinedSymbol(_)) =>
            {
                return (Judgement::Faults(fault.to_string()), None);
            }
            Err(error) => return (Judgement::NotRun(error.to_string()), None),
        };
        let judgement = match self.expected.compare(&outcome) {
            Verdict::Agrees => Judgement::Agrees,
            Verdict::Inconclusive(difference) => Judgement::Inconclusive(difference.to_string()),
            Verdict::Differs(difference) => Judgement::Differs(difference.to_string()),
        };
        (judgement, Some(outcome))
    }
}
