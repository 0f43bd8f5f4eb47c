//! `gcnc`: compiles LLVM IR text for AMD GPUs, with the command line of `llc`.

mod arguments;

use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use gcnc::exit::{self, Rendered};
use gcnc::{files, flags};

use arguments::Arguments;

fn main() -> ExitCode {
    exit::run(compile)
}

fn compile() -> Result<()> {
    let arguments: Arguments = flags::parse()?;
    if arguments.target.mcpu.as_deref() == Some("help") {
        return files::write_output(Path::new("-"), processor_list().as_bytes());
    }
    let source = files::read_source(&arguments.input)?;
    let output =
        gcnc_driver::compile(&source.bytes, &arguments.options()).map_err(|error| Rendered::new(&error, &source))?;

    if !output.trace.dumps.is_empty() {
        exit::say(output.trace.dumps.trim_end());
    }
    for warning in &output.warnings {
        exit::say(Rendered::new(warning, &source));
    }
    if !output.trace.timings.is_empty() {
        exit::say(timing_table(&output.trace.timings));
    }
    arguments.output().map_or(Ok(()), |path| files::write_output(&path, &output.bytes))
}

fn processor_list() -> String {
    let mut list = format!("{:<10}{:<10}{:<12}Also known as\n", "Name", "Family", "Wave sizes");
    for processor in gcnc_driver::processors() {
        let waves = if processor.has_wave32 { "32, 64" } else { "64" };
        let row = format!("{:<10}{:<10}{waves:<12}{}", processor.name, processor.family, processor.aliases.join(", "));
        list = list + row.trim_end() + "\n";
    }
    list
}

fn timing_table(timings: &[(&str, Duration)]) -> String {
    let total: Duration = timings.iter().map(|(_, time)| *time).sum();
    let row = |name: &str, time: Duration| {
        format!("{:>10.3} ms {:>5.1}%  {name}", time.as_secs_f64() * 1e3, 100.0 * time.div_duration_f64(total))
    };
    let rows: Vec<_> = timings.iter().map(|&(name, time)| row(name, time)).chain([row("total", total)]).collect();
    rows.join("\n")
}
