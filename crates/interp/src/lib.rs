//! What IR means: an interpreter whose lanes run in lockstep and reconverge. Internal to gcnc: no stable interface.
//!
//! The IR often allows more than one answer. Every value therefore carries how far another correct execution may
//! differ from it, and [`Run::compare`] accepts exactly that much. Undefined behaviour is an [`Error`].
//!
//! No arithmetic here is shared with the compiler or the simulator, or a shared mistake would pass.

mod bytes;
mod cell;
mod code;
mod error;
mod format;
mod machine;
mod memory;
mod pointers;
mod pure;
mod races;
mod run;
mod signature;
mod small_floats;
mod wave;

pub use error::{Error, ErrorKind};
pub use run::{Difference, Place, Run, Verdict};
pub use signature::signature;
pub use small_floats::Fp8Formats;

/// How to interpret.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Lanes in a wave: 32 or 64.
    pub wave_size: u32,
    /// The most instructions that all waves together may run.
    pub max_steps: u64,
    pub fp8_formats: Fp8Formats,
}

impl Default for Options {
    fn default() -> Self {
        Self { wave_size: 32, max_steps: 1 << 32, fp8_formats: Fp8Formats::Ocp }
    }
}

/// Runs a kernel, a function or a shader of `program` to its end.
pub fn run(program: &gcnc_ir::Program, launch: &gcnc_launch::Launch, options: &Options) -> Result<Run, Error> {
    machine::Machine::new(program, launch, *options)?.run()
}
