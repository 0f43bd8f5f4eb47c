//! Compiles LLVM IR, as text or bitcode, to assembly or a code object for AMD GPUs.
//!
//! ```
//! use gcnc_driver::{Format, Options, compile};
//!
//! let mut options = Options::for_cpu("gfx1100");
//! options.format = Format::CodeObject;
//! let output = compile(b"define amdgpu_kernel void @nothing() { ret void }", &options)?;
//! assert_eq!(output.kernels[0].name, "nothing");
//! # Ok::<(), gcnc_driver::Diagnostic>(())
//! ```
//!
//! [`compile`] keeps no state, does no I/O, and may be called from many threads at once.
//!
//! What this documentation shows is stable. Structs may gain fields and enums variants, and the wording of messages and
//! the generated code may change.

#![warn(missing_docs)]

mod code;
mod diagnostic;
mod foreign_functions;
mod function;
mod input;
mod ir_passes;
mod launch;
mod libraries;
mod llvm_mir;
mod load;
mod metadata;
mod mir_input;
mod module;
mod objects;
mod options;
mod output;
mod overrides;
mod pass_manager;
mod pipeline;
mod processors;
mod progress;
mod report;
mod stages;
mod step;
mod symbols;
mod target;
mod threads;
mod tracer;
mod undefined;

pub use diagnostic::{Diagnostic, Position, Severity, SourceLine};
#[doc(inline)]
pub use gcnc_target::CodeObjectVersion;
pub use input::{DEVICE_LIBRARY_FILES, Input, Role};
pub use options::{DwarfVersion, Format, FpContract, OptLevel, Options};
pub use output::{Kernel, OccupancyLimit, Output};
pub use processors::{Processor, processors};
pub use progress::Progress;
pub use report::{report, report_inputs};

/// What gcnc's own commands and tests need beyond the stable interface. Like every hidden field, it may change in any
/// release.
#[doc(hidden)]
pub mod unstable {
    pub use crate::ir_passes::{IrPass, ir_passes, read_program, run_ir_passes};
    pub use crate::options::{DebugOptions, Tuning};
    pub use crate::output::Trace;
    pub use crate::report::{Profile, places_of_run, report_run};
    pub use crate::stages::compile_in_pieces;
    pub use gcnc_report::Heat;
}

/// The largest source that [`compile`] accepts.
pub const MAX_SOURCE_BYTES: usize = gcnc_import::limits::SOURCE_BYTES;

/// Compiles the LLVM IR, text or bitcode, in `source`.
///
/// # Errors
///
/// Says why the source or the options cannot be compiled. [`Diagnostic::render`] shows where.
pub fn compile(source: &[u8], options: &Options) -> Result<Output, Diagnostic> {
    compile_inputs(&[Input::module("", source)], options)
}

/// Links `inputs` and compiles them to one file.
///
/// # Errors
///
/// As [`compile`]. [`Diagnostic::render_inputs`] shows where.
pub fn compile_inputs(inputs: &[Input], options: &Options) -> Result<Output, Diagnostic> {
    let (output, pieces) = stages::compile_in_pieces(inputs, options)?;
    Ok(Output { bytes: pieces.concat(), ..output })
}
