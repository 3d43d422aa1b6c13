use crate::args::prelude::*;
use falsum_commands::data::{self, GetRequest, ListRequest};

/// List the public data sets that Falsum knows, or download some
#[derive(FromNamed, clap::Args)]
#[command(after_help = "Example:\n  falsum data get scifact")]
pub struct Args {
    #[command(subcommand)]
    verb: Verb,
}

#[derive(FromNamed, clap::Subcommand)]
enum Verb {
    List(List),
    Get(Get),
}

/// List each data set with its credit, its licence and whether it is on this machine
#[derive(FromNamed, clap::Args)]
#[command(after_help = "Example:\n  falsum data list --json")]
struct List {}

/// Download data sets into the cache, or check the copies that are here against their hashes
#[derive(FromNamed, clap::Args)]
#[command(after_help = "Example:\n  falsum data get scifact,trec-dl19")]
struct Get {
    /// Names from `falsum data list`
    #[arg(required = true, value_name = "NAME", value_delimiter = ',')]
    names: Vec<String>,
    /// Also copy the files into this folder; several sets get a folder each inside it
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

impl Args {
    pub fn prepare(self, _: &Context) -> Result<Work> {
        let Verb::Get(get) = self.verb else { return Work::of(|| data::list(&ListRequest::default())) };
        let mut request = GetRequest::new(get.names);
        request.output = get.output;
        Work::of(move || data::get(&request))
    }
}
