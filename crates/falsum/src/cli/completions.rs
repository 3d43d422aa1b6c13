use clap::{CommandFactory, ValueHint};
use clap_complete::Shell;
use falsum_evidence::{Outcome, Result};

use super::{Cli, streams};
use crate::args::named::Kind;

/// Print a script that completes Falsum's commands and flags in a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(falsum completions bash)")]
pub struct Args {
    /// The shell
    #[arg(value_enum, ignore_case = true)]
    shell: Shell,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        // The generator would panic on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut with_paths(Cli::command()), "falsum", &mut script);
        streams::print(&String::from_utf8_lossy(&script), false).map(|()| Outcome::Done)
    }
}

/// clap knows only a `PathBuf` for a path.
fn with_paths(command: clap::Command) -> clap::Command {
    let hinted =
        |arg: clap::Arg| if Kind::of(&arg).0.takes_data() { arg.value_hint(ValueHint::AnyPath) } else { arg };
    command.mut_args(hinted).mut_subcommands(with_paths)
}
