//! What the `gcnc`, `gcnc-opt` and `gcnsim` commands share: LLVM-style flags, files, and how they end.
//!
//! Internal to gcnc: no stable interface. To compile from a program, use `gcnc-driver`.

pub mod compiler_flags;
pub mod exit;
pub mod files;
pub mod flags;
mod generate;
pub mod opt_arguments;
