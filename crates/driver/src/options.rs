//! What a caller can choose about a compilation.

use std::num::NonZeroUsize;
use std::sync::Arc;

use crate::Progress;

/// How to compile. Start from [`Options::default`] or [`Options::for_cpu`], and set the fields that matter.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The processor, such as `gfx1100`. Without one, the module's `target-cpu` decides, or else `generic`.
    pub cpu: Option<String>,
    /// The triple, such as `amdgcn-amd-amdhsa`. Without one, the module's decides. A module that names none is
    /// compiled for `amdgcn-amd-amdhsa`, or for `amdgcn--` if it has shaders.
    pub triple: Option<String>,
    /// Features such as `+wavefrontsize64,-xnack`, which win over the module's.
    pub features: String,
    /// How hard to optimise.
    pub opt_level: OptLevel,
    /// What to produce.
    pub format: Format,
    /// Wins over the module's `amdhsa_code_object_version` flag.
    pub code_object_version: Option<CodeObjectVersion>,
    /// The most threads to compile on; by default, one for each core. The output does not depend on it.
    pub threads: Option<NonZeroUsize>,
    /// Checks the machine code after every pass.
    pub verify: bool,
    /// Lets another thread see how far the compilation has come.
    pub progress: Option<Arc<Progress>>,
    #[doc(hidden)]
    pub debug: DebugOptions,
}

impl Options {
    /// The defaults, for the processor `cpu`.
    pub fn for_cpu(cpu: &str) -> Self {
        Self { cpu: Some(cpu.to_owned()), ..Self::default() }
    }
}

/// How hard to optimise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OptLevel {
    /// Only what correctness needs.
    O0,
    /// The same as `O2`.
    O1,
    /// Everything.
    #[default]
    O2,
    /// The same as `O2`.
    O3,
}

/// What a compilation produces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Text that LLVM's assembler accepts.
    #[default]
    Assembly,
    /// A relocatable ELF object.
    Object,
    /// A code object that a runtime can load: a `.hsaco` file.
    CodeObject,
    /// Nothing but resource use and diagnostics.
    None,
}

/// The version of the `amdhsa` kernel ABI and metadata.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CodeObjectVersion {
    /// Version 5.
    V5,
    /// Version 6.
    V6,
}

/// Switches for the command line, and for those who work on the compiler. They are no part of the stable interface.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
pub struct DebugOptions {
    /// Makes `amdgcn--` the triple of a module that names none, as `-march=amdgcn` does.
    pub default_to_no_os: bool,
    /// Lets the file come back in `Output::pieces`, to spare the memory of joining them.
    pub leave_in_pieces: bool,
    /// The source is MIR text, not IR.
    pub source_is_mir: bool,
    /// Runs only these passes on MIR, and prints MIR.
    pub run_passes: Vec<String>,
    pub start_after: Option<String>,
    pub stop_after: Option<String>,
    pub print_after: Vec<String>,
    pub print_after_all: bool,
    /// Keeps the names of values and blocks, as printing does.
    pub keep_names: bool,
    pub time_passes: bool,
    pub disable_block_placement: bool,
    /// Lowers every function's register budget, so that small tests spill.
    pub max_vgprs: Option<u16>,
    pub max_sgprs: Option<u16>,
    pub break_large_phis: Option<bool>,
    pub force_break_large_phis: bool,
    pub break_large_phis_threshold: Option<u32>,
}
