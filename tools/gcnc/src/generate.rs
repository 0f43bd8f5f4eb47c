//! `--generate`, with which each command prints its own manual page and shell completions.

use std::path::Path;

use clap::builder::PossibleValuesParser;
use clap::{Arg, Command};
use clap_complete::Shell;

const FLAG: &str = "generate";

pub fn with_flag(command: Command) -> Command {
    let kinds = PossibleValuesParser::new(["man", "bash", "zsh", "fish"]);
    let flag = Arg::new(FLAG).long(FLAG).value_name("KIND").value_parser(kinds).exclusive(true).hide_short_help(true);
    command.arg(flag.help("Print the manual page, or completions for a shell").help_heading("Options"))
}

/// If `--generate` was given, prints what it asks for and ends the process.
pub fn intercept(command: &mut Command, matches: &clap::ArgMatches) -> anyhow::Result<()> {
    let Some(kind) = matches.get_one::<String>(FLAG) else { return Ok(()) };
    let mut text = Vec::new();
    match kind.parse::<Shell>() {
        Ok(shell) => clap_complete::generate(shell, command, command.get_name().to_owned(), &mut text),
        Err(_) => clap_mangen::Man::new(command.clone()).render(&mut text)?,
    }
    crate::files::write_output(Path::new("-"), &text)?;
    std::process::exit(0)
}
