use std::path::PathBuf;

use falsum_evidence::{Outcome, Result};
use rmcp::model::object;
use serde_json::json;

use crate::args::{Common, Context};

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
        context.settings().check()?;
        let Common { seed, alpha, threads, .. } = context.common;
        let defaults = object(json!({"seed": seed, "alpha": alpha, "threads": threads}));
        crate::mcp::serve(&self.root, defaults).map(|()| Outcome::Done)
    }
}
