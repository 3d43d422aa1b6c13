use clap::CommandFactory;
use clap_complete::Shell;
use falsum::{Outcome, Result};

use crate::cli::{Cli, streams};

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
        clap_complete::generate(self.shell, &mut Cli::command(), "falsum", &mut script);
        streams::print(&String::from_utf8_lossy(&script), false).map(|()| Outcome::Done)
    }
}
