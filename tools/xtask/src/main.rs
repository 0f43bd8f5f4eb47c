//! The project's chores. Each is a module with its `Arguments` and a `run` function.

mod conformance;
mod environment;
mod measure;
mod scaling;

use clap::Parser;

/// The project's chores
#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Task {
    /// Checks the compiler against LLVM 22 and the conformance inputs
    Conformance(conformance::Arguments),
    /// Checks that compile time and memory grow in step with the input
    Scaling(scaling::Arguments),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Conformance(arguments) => conformance::run(arguments),
        Task::Scaling(arguments) => scaling::run(arguments),
    }
}
