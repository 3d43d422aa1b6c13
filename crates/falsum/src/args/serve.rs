use std::net::{IpAddr, SocketAddr};
use std::num::NonZeroUsize;
use std::time::Duration;

use falsum_commands::route::{PolicyInput, RouterOptions};

use crate::args::flags::critics::CriticFlags;
use crate::args::flags::labels::score_word;
use crate::args::prelude::*;
use crate::serve::{Limits, Request};

/// tokio's semaphore counts no further on a 32-bit machine.
const HIGHEST_COUNT: usize = 1 << 28;

/// Keep a policy loaded, and decide rows over HTTP
#[derive(FromNamed, clap::Args)]
#[command(after_help = "\
POST a row or a list of rows to /v1/decide. There are also /health, /metrics and /openapi.json.

Example:
  falsum route serve policy.json --port 8080 --log decisions.jsonl")]
pub struct Args {
    /// The port to listen on; 0 takes a free one
    #[arg(long, default_value_t = 8080)]
    port: u16,
    /// The address to listen on; any but loopback needs a token
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1", value_parser = address)]
    host: IpAddr,
    /// The file with the token that clients must send [default: the variable FALSUM_TOKEN]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Add each row and its decision to this file, as JSON Lines
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// How long a request waits for critics, before its open rows are deferred
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    deadline: Duration,
    /// The most rows that wait for critics, and the longest list
    #[arg(long, value_name = "ROWS", default_value_t = 1024, value_parser = count)]
    queue: usize,
    /// The most rows that a model gets at once
    #[arg(long, value_name = "ROWS", default_value_t = 32, value_parser = count)]
    batch: usize,
    /// The largest body
    #[arg(long, value_name = "BYTES", default_value_t = 1 << 20, value_parser = count)]
    max_body: usize,
    /// How long a client may take over its headers or its body, or stay idle
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    client_timeout: Duration,
    #[command(flatten)]
    router: RouterFlags,
}

// The arguments of Python's `Router`.
#[derive(FromNamed, clap::Args)]
pub struct RouterArgs {
    /// How many threads a critic may use [default: every core]
    #[arg(long)]
    pub threads: Option<NonZeroUsize>,
    #[command(flatten)]
    pub router: RouterFlags,
}

#[derive(FromNamed, clap::Args)]
pub struct RouterFlags {
    /// The file that `route fit` wrote
    policy: FileInput,
    /// Load no model, because every row brings its scores
    #[arg(long)]
    scores_only: bool,
    /// Ask `llm` for its reasons too; the other critics always give theirs
    #[arg(long)]
    explain: bool,
    /// Read and write the cache of scores and replies, which live traffic otherwise stays out of
    #[arg(long, conflicts_with = "no_cache")]
    cache: bool,
    /// The scores that critics' own words stand for: good=1,bad=0,error=none
    #[arg(long, value_name = "WORD=SCORE", value_delimiter = ',', value_parser = score_word)]
    score_words: Vec<(String, Option<f64>)>,
    #[command(flatten)]
    critics: CriticFlags,
}

impl Args {
    pub fn request(&self, context: &Context) -> Result<Request> {
        let (policy, router) = self.router.read(context.common.threads)?;
        let Self { max_body: body, queue, batch, deadline, client_timeout: patience, .. } = *self;
        Ok(Request {
            policy,
            router,
            address: SocketAddr::new(self.host, self.port),
            token_file: self.token_file.clone(),
            log: self.log.clone(),
            limits: Limits { body, queue, batch, deadline, patience },
        })
    }
}

impl RouterFlags {
    pub fn read(&self, threads: Option<usize>) -> Result<(PolicyInput, RouterOptions)> {
        let mut options = RouterOptions::default();
        (options.scoring, options.scores_only) = (self.critics.options()?, self.scores_only);
        (options.scoring.explain, options.scoring.models.cache) = (self.explain, self.cache);
        (options.score_words, options.threads) = (self.score_words.iter().cloned().collect(), threads);
        Ok((PolicyInput::of_file(self.policy.clone())?, options))
    }
}

fn address(text: &str) -> Result<IpAddr, &'static str> {
    let text = if text == "localhost" { "127.0.0.1" } else { text };
    text.parse().map_err(|_| "give an address of this machine, such as 127.0.0.1, or 0.0.0.0 for all of them")
}

fn count(text: &str) -> Result<usize, String> {
    let count = text.parse().ok().filter(|count| (1..=HIGHEST_COUNT).contains(count));
    count.ok_or_else(|| format!("give a whole number from 1 to {HIGHEST_COUNT}"))
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("give seconds, from 0.001 to 86400")
}
