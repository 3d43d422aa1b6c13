use falsum_commands::claim::Project;
use falsum_commands::doctor::{self, Request};

use crate::args::flags::llm::LlmServerFlags;
use crate::args::prelude::*;

/// Check the device, models, cache, data, LLM server and claims, and say how to mend each problem
#[derive(FromNamed, clap::Args)]
#[command(
    mut_arg("llm_url", |flag| flag.help(
        "The server to check [default: OLLAMA_HOST, or the variable of --llm-api; without one, none is tried]"
    )),
    after_help = "\
Exits 2 when something can't be used, 3 on a broken ledger, and 10 on a failed self-test.

Examples:
  falsum doctor
  falsum doctor --llm-url http://localhost:11434 --model qwen2.5:3b"
)]
pub struct Args {
    /// The folder that holds .falsify [default: .]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// The ledger [default: mm_ledger.jsonl in the root]
    #[arg(long, value_name = "FILE")]
    ledger: Option<PathBuf>,
    #[command(flatten)]
    server: LlmServerFlags,
    /// A model that the server should have [default: qwen2.5:3b on Ollama]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// How long the server may take
    #[arg(long, value_name = "SECONDS", default_value_t = Request::default().llm.timeout)]
    timeout: f64,
}

impl Args {
    pub fn prepare(self, _: &Context) -> Result<Work> {
        let mut request = Request::default();
        request.project = Project::new(self.root.unwrap_or_default());
        request.project.ledger = self.ledger;
        request.llm = self.server.options();
        request.llm.timeout = self.timeout;
        request.model = self.model;
        Work::of(move || doctor::run(&request))
    }
}
