//! The `gcnc`, `gcnc-opt` and `gcnsim` commands, for their binaries and for the Python package.
//!
//! Internal to gcnc: no stable interface. To compile from a program, use `gcnc-driver`.

mod compile;
mod compiler_flags;
mod exit;
mod files;
mod flags;
mod generate;
mod optimize;
mod simulate;

use std::ffi::OsString;

#[derive(Clone, Copy)]
pub enum Command {
    /// `gcnc`.
    Compile,
    /// `gcnc-opt`.
    Optimize,
    /// `gcnsim`.
    Simulate,
}

impl Command {
    /// Acts as the whole of a process, and gives the status to exit with. `command_line` starts with the program's
    /// name.
    // Inlined, so that each binary links only its own command.
    #[inline(always)]
    pub fn run(self, command_line: Vec<OsString>) -> u8 {
        let work = match self {
            Self::Compile => compile::run,
            Self::Optimize => optimize::run,
            Self::Simulate => simulate::run,
        };
        exit::run(move || work(command_line))
    }
}
