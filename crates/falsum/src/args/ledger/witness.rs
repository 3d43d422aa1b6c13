use std::time::Duration;

use crate::args::prelude::*;
use falsum_commands::ledger::{self, WitnessRequest};

/// Run a command, and seal when it ran, how it ended and a hash of its output
#[derive(FromNamed, clap::Args)]
#[command(
    after_help = "The command's output is shown on standard error. If it fails, that is sealed, and the exit is 1.

Example:
  falsum ledger witness v2 --keep logs -- python evaluate.py --split test"
)]
pub struct Witness {
    /// The claim that the run is for
    id: String,
    /// Kill the command after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Keep the output in this folder, as stdout.txt and stderr.txt
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// Skip the probes' self-test
    #[arg(long, alias = "no-calibrate")]
    no_self_test: bool,
    /// The program and its arguments
    #[arg(last = true, required = true)]
    command: Vec<String>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("give a number of seconds above 0")
}

impl Witness {
    pub fn prepare(self, ledger: PathBuf, _: &Context) -> Result<Work> {
        let mut request = WitnessRequest::new(self.id, self.command);
        (request.ledger, request.time_limit, request.keep) = (ledger, self.timeout, self.keep);
        (request.self_test, request.echo) = (!self.no_self_test, true);
        Work::of(move || ledger::witness(&request))
    }
}
