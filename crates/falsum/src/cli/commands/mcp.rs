use std::path::PathBuf;

use falsum::{Outcome, Result, mcp};

use crate::cli::Context;

/// Serve the gate, the comparisons, the audit, the ledger and the claims to an MCP client, over stdio
#[derive(clap::Args)]
#[command(after_help = "\
It reads and writes only under the root, replaces no file, and runs no command.

Example:
  falsum mcp --root ~/search-evals")]
pub struct Args {
    /// The folder that paths start in, and can't leave
    #[arg(long, value_name = "DIR", default_value = ".")]
    root: PathBuf,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        mcp::serve(&self.root, context.as_arguments()).map(|()| Outcome::Done)
    }
}
