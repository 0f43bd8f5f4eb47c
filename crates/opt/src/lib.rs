//! Cleans up and optimises IR, where that needs the control-flow graph or a view of memory. Internal to gcnc: no
//! stable interface.
//!
//! Selection folds and combines arithmetic on its own graph, so the folding here goes only as far as it opens the way
//! for the other passes. Each public module has one [`Pass`]; the driver's pass list says when it runs.

pub mod address_spaces;
pub mod bases;
pub mod contract;
pub mod cse;
pub mod dce;
pub mod if_convert;
pub mod infer_ranges;
pub mod loops;
pub mod merge_inserts;
pub mod merge_loads;
pub mod narrow;
pub mod offsets;
pub mod overlap_loads;
pub mod share_stack;
pub mod simplify_cfg;
pub mod sink;
pub mod sroa;
pub mod unclobbered;
pub mod wave_atomics;

mod alias;
mod analyses;
mod census;
mod cost;
mod dead_functions;
mod flow;
mod fold;
mod inline;
mod interval;
mod lanes;
mod lower_addresses;
mod motion;
mod pass;
mod ranges;
mod splice;
mod widening;

use gcnc_ir::{Body, Module, Program};

pub use analyses::Analyses;
pub use census::Contents;
pub use pass::{Changed, Context, Options, Pass};

/// Inlines calls, and drops the bodies of internal functions that nothing refers to. A callee that keeps its variables
/// in memory goes through `clean` before its size is judged.
pub fn optimize_program(program: &mut Program, options: &Options, clean: &dyn Fn(&Module, &mut Body)) {
    inline::run(program, options, clean);
    dead_functions::run(program);
}
