//! Compiles LLVM IR text to assembly or a code object for AMD GPUs.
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

#![warn(missing_docs)]

mod diagnostic;
mod options;
mod output;
mod processors;

pub use diagnostic::{Diagnostic, Position, Severity};
pub use options::{CodeObjectVersion, DebugOptions, Format, OptLevel, Options};
pub use output::{Kernel, Output, Trace};
pub use processors::{Processor, processors};

/// The largest source that [`compile`] accepts.
pub const MAX_SOURCE_BYTES: usize = 128 << 20;

/// Compiles the LLVM IR text in `source`.
///
/// # Errors
///
/// Says why the source or the options cannot be compiled. [`Diagnostic::render`] shows where.
pub fn compile(_source: &[u8], _options: &Options) -> Result<Output, Diagnostic> {
    Err(Diagnostic::error("the pipeline has no passes yet"))
}
