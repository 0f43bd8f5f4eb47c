//! Differential testing. Internal to gcnc, with no stable interface.
//!
//! [`generate`] makes a [`Program`] from a seed, and [`shrink`] cuts a failing one down. A [`Case`] is a function of
//! any module with arguments made from a [`Recipe`] and the interpreter's result, against which it judges compiled
//! code.

mod arguments;
mod bitcode;
mod case;
mod features;
mod generate;
mod objects;
mod program;
mod recipe;
mod render;
mod search;
mod shrink;
mod target;
mod text;
mod types;

pub use bitcode::damage_bitcode;
pub use case::{Case, Judgement, MAX_INCONCLUSIVE};
pub use features::Features;
pub use generate::generate;
pub use objects::{Fate, damage_object, run_damaged_object};
pub use program::Program;
pub use recipe::{Data, Recipe};
pub use search::{Scale, find_case};
pub use shrink::shrink;
pub use target::Target;
pub use text::{damage_text, sample_files};
