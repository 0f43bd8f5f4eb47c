//! The command line of `gcnc-opt`.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, Parser};
use gcnc_driver::Options;
use gcnc_driver::unstable::{IrPass, ir_passes};

use crate::compiler_flags::{PhiFlags, TargetFlags};

/// Runs gcnc's passes on LLVM IR text, and prints the IR.
#[derive(Parser)]
#[command(name = "gcnc-opt", version, args_override_self = true)]
#[command(after_help = "Passes run in the order given. Long flags take one dash or two.")]
pub struct Arguments {
    /// The IR file, or `-` for standard input
    #[arg(default_value = "-")]
    pub input: PathBuf,
    /// Where to write, or `-` for standard output
    #[arg(short, value_name = "FILE", default_value = "-")]
    pub output: PathBuf,
    /// Write text, which is all that gcnc-opt writes
    #[arg(short = 'S')]
    _text: bool,
    /// Write nothing
    #[arg(long)]
    pub disable_output: bool,
    /// Check the IR after every pass
    #[arg(long)]
    verify_each: bool,
    /// Print each function after these passes
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    print_after: Vec<String>,
    /// Print each function after every pass
    #[arg(long)]
    print_after_all: bool,
    #[command(flatten, next_help_heading = "Target")]
    target: TargetFlags,
    #[command(flatten, next_help_heading = "Passes")]
    passes: Passes,
    #[command(flatten)]
    phis: PhiFlags,
}

impl Arguments {
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.debug.run_passes.clone_from(&self.passes.0);
        options.verify = self.verify_each;
        options.debug.print_after.clone_from(&self.print_after);
        options.debug.print_after_all = self.print_after_all;
        self.target.apply(&mut options);
        self.phis.apply(&mut options);
        options
    }
}

/// The passes in order, whether each has a flag of its own or is listed in `-passes`.
struct Passes(Vec<String>);

impl Args for Passes {
    fn augment_args(command: Command) -> Command {
        let list = Arg::new("passes").long("passes").short('p').value_name("PASS").value_delimiter(',');
        let flag = |IrPass { name, summary, .. }| {
            let flag = Arg::new(name).long(name).help(summary);
            flag.num_args(0).default_missing_value(name).action(ArgAction::Append)
        };
        command.arg(list.action(ArgAction::Append).help("Run these passes")).args(ir_passes().into_iter().map(flag))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Passes {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |flag: &str| Some(matches.indices_of(flag)?.zip(matches.get_many::<String>(flag)?));
        let flags = ir_passes().into_iter().map(|pass| pass.name).chain(["passes"]);
        let mut passes: Vec<(usize, &String)> = flags.filter_map(given).flatten().collect();
        passes.sort();
        // LLVM's pipelines may wrap passes in `function(...)`, which changes nothing here.
        let bare = |pass: &str| pass.rsplit('(').next().unwrap_or(pass).trim_end_matches(')').to_owned();
        Ok(Self(passes.into_iter().map(|(_, pass)| bare(pass)).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|passes| *self = passes)
    }
}
