use falsum::data::{self, GetRequest, ListRequest};
use falsum::{Outcome, Result};

use crate::cli::Context;

/// List the public data sets that Falsum knows, or download some
#[derive(clap::Args)]
#[command(after_help = "Example:\n  falsum data get scifact")]
pub struct Args {
    #[command(subcommand)]
    verb: Verb,
}

#[derive(clap::Subcommand)]
enum Verb {
    /// List each data set with its credit, its licence and whether it is on this machine
    #[command(after_help = "Example:\n  falsum data list --json")]
    List,
    /// Download data sets into the cache, or check the copies that are here against their hashes
    #[command(after_help = "Example:\n  falsum data get scifact,trec-dl19")]
    Get {
        /// Names from `falsum data list`
        #[arg(required = true, value_name = "NAME", value_delimiter = ',')]
        names: Vec<String>,
        /// Also copy the files into this folder; several sets get a folder each inside it
        #[arg(short, long, value_name = "DIR")]
        output: Option<std::path::PathBuf>,
    },
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        context.show(|| match self.verb {
            Verb::List => data::list(&ListRequest::default()),
            Verb::Get { names, output } => {
                let mut request = GetRequest::new(names);
                request.output = output;
                data::get(&request)
            }
        })
    }
}
