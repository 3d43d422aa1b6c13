use falsum_commands::cache::{self, Request};

use crate::args::prelude::*;

/// Show or clear the cache of embeddings, scores and LLM replies
#[derive(FromNamed, clap::Args)]
#[command(after_help = "Example:\n  falsum cache\n  falsum cache clear")]
pub struct Args {
    /// `clear` removes every result, paid replies too. Data sets and models stay
    #[arg(value_enum, default_value = "show")]
    action: Action,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Action {
    Show,
    Clear,
}

impl Args {
    pub fn prepare(self, _: &Context) -> Result<Work> {
        let mut request = Request::default();
        request.clear = self.action == Action::Clear;
        Work::of(move || cache::run(&request))
    }
}
