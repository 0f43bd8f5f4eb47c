//! `gcnc`: compiles LLVM IR text for AMD GPUs, with the command line of `llc`.

mod arguments;
mod progress;
mod tables;

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use gcnc::exit::{self, Rendered};
use gcnc::{files, flags};

use arguments::{Arguments, StatsFormat};

/// The passes make many short-lived tables, for which this is much faster than the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    exit::run(compile)
}

fn compile() -> Result<()> {
    let arguments: Arguments = flags::parse()?;
    let standard_output = Path::new("-");
    if arguments.target.mcpu.as_deref() == Some("help") {
        return files::write_output(standard_output, tables::processors().as_bytes());
    }
    let (source, destination) = (files::read_source(&arguments.input)?, arguments.output());
    let overwrites_source =
        destination.iter().chain(&arguments.report).any(|path| files::is_same_file(path, &arguments.input));
    ensure!(!overwrites_source, "the output would overwrite the input, {}", source.name);

    let mut options = arguments.options();
    options.leave_in_pieces = true;
    let output = progress::show(&source.name, options, |options| gcnc_driver::compile(&source.bytes, options));
    let output = output.map_err(|error| Rendered::new(&error, &source))?;
    if !output.trace.dumps.is_empty() {
        exit::say(output.trace.dumps.trim_end());
    }
    for warning in &output.warnings {
        exit::say(Rendered::new(warning, &source));
    }
    if !output.trace.timings.is_empty() {
        exit::say(tables::timings(&output.trace.timings).trim_end());
    }
    if let Some(path) = &arguments.report {
        let page = gcnc_driver::report(&source.bytes, &source.name, &arguments.options());
        files::write_output(path, page.map_err(|error| Rendered::new(&error, &source))?.as_bytes())?;
    }
    if let Some(path) = &destination {
        let pieces: Vec<_> = std::iter::once(&output.bytes).chain(&output.pieces).map(Vec::as_slice).collect();
        files::write_pieces(path, &pieces)?;
    }

    let stats = match arguments.stats {
        Some(StatsFormat::Text) => tables::kernels(&output.kernels),
        Some(StatsFormat::Json) => tables::kernels_as_json(&output.kernels),
        None => return Ok(()),
    };
    if destination.is_some_and(|path| files::is_standard_stream(&path)) {
        exit::say(stats.trim_end());
        return Ok(());
    }
    files::write_output(standard_output, stats.as_bytes())
}
