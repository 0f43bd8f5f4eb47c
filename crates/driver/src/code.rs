//! One function in each of its forms, as the passes see it.

use gcnc_asm::ExpansionBudget;
use gcnc_frontend::{Structure, Uniformity};
use gcnc_ir::{Body, Module};
use gcnc_mir::Function;
use gcnc_opt::Analyses;
use gcnc_target::Target;

use crate::{OptLevel, Options};

/// A function in IR.
pub struct Ir<'a> {
    pub module: &'a Module,
    pub body: &'a mut Body,
    pub target: Target,
    pub options: &'a Options,
}

impl Ir<'_> {
    pub fn opt_options(&self) -> gcnc_opt::Options {
        opt_options(self.options, &self.target)
    }
}

pub fn opt_options(options: &Options, target: &Target) -> gcnc_opt::Options {
    let (optimize, thorough) = (options.opt_level >= OptLevel::O1, options.opt_level >= OptLevel::O2);
    gcnc_opt::Options { optimize, thorough, target: *target, max_vgprs: options.max_vgprs }
}

/// What one pass on IR hands to the next.
#[derive(Default)]
pub enum Facts {
    #[default]
    Nothing,
    Optimizer(Box<Analyses>),
    Structured(Structure),
    Annotated(Uniformity),
}

/// A function in machine IR.
pub struct Machine {
    pub function: Function,
    /// What spilling hands to allocation. Any other change to the function discards it.
    pub survey: Option<gcnc_regalloc::Survey>,
    /// Known after register allocation.
    pub usage: gcnc_regalloc::Usage,
    /// That of the file which the function goes into, if there is one.
    pub asm_budget: ExpansionBudget,
}

impl Machine {
    pub fn new(function: Function) -> Self {
        Self { function, survey: None, usage: gcnc_regalloc::Usage::default(), asm_budget: ExpansionBudget::default() }
    }
}

/// Why a machine pass gave up.
pub enum Failure {
    /// The function asks for more than the processor has.
    Input(String),
    /// The machine code is not what the pass takes.
    UnfitCode(String),
    Assembly(gcnc_asm::Error),
}

impl From<gcnc_regalloc::Error> for Failure {
    fn from(error: gcnc_regalloc::Error) -> Self {
        match error {
            gcnc_regalloc::Error::OutOfRegisters(_) => Self::Input(error.to_string()),
            gcnc_regalloc::Error::Malformed(_) => Self::UnfitCode(error.to_string()),
        }
    }
}
