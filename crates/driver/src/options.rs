//! What a caller can choose about a compilation.

use std::num::NonZeroUsize;
use std::sync::Arc;

use gcnc_frontend::PhiBreaking;
use gcnc_target::CodeObjectVersion;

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
    /// The triple of a module that names none, in place of `amdgcn-amd-amdhsa`.
    pub default_triple: Option<String>,
    /// Features such as `+wavefrontsize64,-xnack`, which win over the module's.
    pub features: String,
    /// How hard to optimise.
    pub opt_level: OptLevel,
    /// When a product and a sum may become one operation with one rounding.
    pub fp_contract: FpContract,
    /// What to produce.
    pub format: Format,
    /// Wins over the module's `amdhsa_code_object_version` flag, but cannot change it to 4 or from 4.
    pub code_object_version: Option<CodeObjectVersion>,
    /// The most threads to compile on; by default, one for each core. The output does not depend on it.
    pub threads: Option<NonZeroUsize>,
    /// Lowers every function's budget of vector registers to this.
    pub max_vgprs: Option<u16>,
    /// Lowers every function's budget of scalar registers to this.
    pub max_sgprs: Option<u16>,
    /// Lets a code object call functions that no input defines, for the loader to find.
    pub allow_undefined: bool,
    /// Also gives the assembly, in [`Output::listing`](crate::Output::listing), for less than a second compile costs.
    pub listing: bool,
    /// The `denormal-fp-math` of functions that state none, such as `preserve-sign`.
    pub denormals: Option<String>,
    /// The same for `denormal-fp-math-f32`.
    pub denormals_f32: Option<String>,
    /// Exports no functions but kernels, shaders and those in `llvm.used`.
    pub internalize: bool,
    /// Inlines every call that is not `noinline`, where it can be.
    pub inline_all: bool,
    /// Gives each function a section of its own, which a linker can drop.
    pub function_sections: bool,
    /// Gives each variable a section of its own.
    pub data_sections: bool,
    /// The version of the debug information, which is written if the input has any.
    pub dwarf_version: DwarfVersion,
    /// Checks the code after every pass: the IR, the value graph and the machine code.
    pub verify: bool,
    /// Lets another thread see how far the compilation has come.
    pub progress: Option<Arc<Progress>>,
    #[doc(hidden)]
    pub tuning: Tuning,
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum OptLevel {
    /// Only what correctness needs.
    O0,
    /// Quick: without the passes that make code longer, or that gain little for their time.
    O1,
    /// Everything.
    #[default]
    O2,
    /// The same as `O2`.
    O3,
}

/// When a floating-point product and a sum may become one operation with one rounding. `llvm.fma` always is one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FpContract {
    /// Never, whatever the IR allows.
    Off,
    /// Where the IR allows it: in `llvm.fmuladd`, and where both have the flag `contract`.
    #[default]
    On,
    /// Everywhere but in `strictfp` functions.
    Fast,
}

impl OptLevel {
    /// The level that `-O0` to `-O3` name.
    pub fn from_number(number: i64) -> Option<Self> {
        [Self::O0, Self::O1, Self::O2, Self::O3].get(usize::try_from(number).ok()?).copied()
    }
}

/// A version of the DWARF standard.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DwarfVersion {
    /// DWARF 2.
    V2 = 2,
    /// DWARF 3.
    V3 = 3,
    /// DWARF 4.
    #[default]
    V4 = 4,
    /// DWARF 5.
    V5 = 5,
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

/// Switches of single passes. They change the code, and are no part of the stable interface.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
pub struct Tuning {
    /// Leaves the blocks in the order of the input wherever that is a valid layout.
    pub keep_block_order: bool,
    /// By default, whenever optimising.
    pub break_large_phis: Option<bool>,
    pub phi_breaking: PhiBreaking,
}

/// Ways to watch the passes, or to run only some. They are no part of the stable interface.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
pub struct DebugOptions {
    /// The source is MIR text, not IR.
    pub source_is_mir: bool,
    /// Runs only these passes, and prints what they leave.
    pub run_passes: Vec<String>,
    pub start_after: Option<String>,
    pub stop_after: Option<String>,
    pub print_after: Vec<String>,
    pub print_after_all: bool,
    /// Keeps the names of values and blocks, as printing does.
    pub keep_names: bool,
    pub time_passes: bool,
}
