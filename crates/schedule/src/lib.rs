//! The order of instructions, and everything between register allocation and emission.
//!
//! Internal to gcnc: no stable interface.
//!
//! Each pass is one function, and they are exported in the order in which they run.

mod branches;

mod dataflow;
mod distances;
mod expand;
mod hazards;
mod insts;
mod latency;
mod regset;
mod waits;

pub use expand::expand_pseudos;

pub use branches::simplify_branches;

pub use branches::place_blocks;

pub use waits::insert_waits;

pub use hazards::avoid_hazards;

pub use distances::{Error, fix_distances};
