//! The project's development tasks. Each is a module with its `Arguments` and a `run` function.

mod baseline;
mod bench;
mod compiler;
mod conformance;
mod corpus;
mod cycles;
mod damage;
mod differential;
mod dist;
mod encodings;
mod environment;
mod findings;
mod fuzz;
mod install;
mod linking;
mod matrices;
mod measure;
mod mutate;
mod parallel;
mod process;
mod replay;
mod scaling;
mod seeds;
mod transcript;
mod wait_states;

use clap::Parser;

/// The project's development tasks
#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Task {
    /// Checks the compiler against LLVM 22 and the conformance inputs
    Conformance(conformance::Arguments),
    /// Compares the code for each real kernel with its stored figures
    Baseline(baseline::Arguments),
    /// Checks that compile time and memory grow in step with the input
    Scaling(scaling::Arguments),
    /// Runs generated kernels as IR and as compiled code, and compares
    Fuzz(fuzz::Arguments),
    /// Runs the functions of public inputs as IR, as our code and as llc's code, and compares
    Differential(differential::Arguments),
    /// Compares executed instructions and modelled cycles with llc's, on the producers' kernels
    Cycles(cycles::Arguments),
    /// Checks the products that the producers' WMMA and MFMA kernels compute
    Matrices(matrices::Arguments),
    /// Checks that hazards get at least the wait states that llc gives them
    WaitStates(wait_states::Arguments),
    /// Feeds damaged code objects to the simulator
    Damage(damage::Arguments),
    /// Checks machine code and object files against LLVM's assembler
    Encodings(encodings::Arguments),
    /// Checks bitcode, device libraries, linked objects and debug lines with LLVM's tools
    Linking(linking::Arguments),
    /// Measures time and memory beside llc, and the simulator's speed
    Bench(bench::Arguments),
    /// Makes an archive of the commands, manual pages, completions and C libraries in target/dist
    Dist(dist::Arguments),
    /// Tries `cargo install`, by path and by git URL
    Install(install::Arguments),
    /// Feeds damaged IR text, bitcode and MIR to the compiler
    Mutate(mutate::Arguments),
    /// Runs a saved failure again
    Replay(replay::Arguments),
    /// Runs the commands that a page of the documentation shows, and checks what they print
    Transcript(transcript::Arguments),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Conformance(arguments) => conformance::run(arguments),
        Task::Baseline(arguments) => baseline::run(arguments),
        Task::Scaling(arguments) => scaling::run(arguments),
        Task::Fuzz(arguments) => fuzz::run(arguments),
        Task::Differential(arguments) => differential::run(arguments),
        Task::Cycles(arguments) => cycles::run(arguments),
        Task::Matrices(arguments) => matrices::run(arguments),
        Task::WaitStates(arguments) => wait_states::run(arguments),
        Task::Damage(arguments) => damage::run(arguments),
        Task::Encodings(arguments) => encodings::run(arguments),
        Task::Linking(arguments) => linking::run(arguments),
        Task::Bench(arguments) => bench::run(arguments),
        Task::Install(arguments) => install::run(arguments),
        Task::Dist(arguments) => dist::run(arguments),
        Task::Mutate(arguments) => mutate::run(arguments),
        Task::Replay(arguments) => replay::run(arguments),
        Task::Transcript(arguments) => transcript::run(arguments),
    }
}
