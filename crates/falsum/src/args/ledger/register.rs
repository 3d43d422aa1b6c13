use falsum_commands::ledger::{self, KillDirection, LintRequest, RegisterRequest};

use crate::args::prelude::*;

/// Lint a claim's criteria and seal them; only a name's first registration counts
#[derive(FromNamed, clap::Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "Example:
  falsum ledger register v2 --metric acc --min-n 500 --pass 0.7 --kill-threshold 0.6 --depends-on data-v1"
)]
pub struct Register {
    /// The claim's name
    id: String,
    /// The one metric that will be reported
    #[arg(long)]
    metric: String,
    /// The fewest items that the result may rest on [default: 200]
    #[arg(long, value_name = "N")]
    min_n: Option<u64>,
    /// What the result must beat [default: 0.5 for a share that should be high, or else the bar]
    #[arg(long, value_name = "VALUE")]
    baseline: Option<f64>,
    /// The bar that the result must reach [default: 0.6 for a share that should be high]
    #[arg(long, value_name = "VALUE")]
    pass: Option<f64>,
    /// The metric should be low [default: by --kill-direction, or else by its name]
    #[arg(long, conflicts_with = "higher_is_better")]
    lower_is_better: bool,
    /// The metric should be high
    #[arg(long)]
    higher_is_better: bool,
    /// What would falsify the claim, in words
    #[arg(long, value_name = "TEXT")]
    kill: Option<String>,
    /// A result beyond this falsifies the claim
    #[arg(long, value_name = "VALUE")]
    kill_threshold: Option<f64>,
    /// The fatal side of the threshold [default: the worse one]
    #[arg(long, value_enum, ignore_case = true, value_name = "SIDE")]
    kill_direction: Option<KillDirection>,
    /// The metric of the threshold, if it is another
    #[arg(long, value_name = "METRIC")]
    kill_metric: Option<String>,
    /// The claims that this one rests on
    #[arg(long, value_name = "ID", value_delimiter = ',', num_args = 1..)]
    depends_on: Vec<String>,
    /// The values that the metric can take: LOW,HIGH or unbounded [default: by its name]
    #[arg(long, value_name = "LOW,HIGH", value_parser = range, allow_hyphen_values = true)]
    range: Option<[f64; 2]>,
    /// What guessing would score
    #[arg(long, value_name = "VALUE")]
    chance: Option<f64>,
    /// A check made before sealing, and what came of it
    #[arg(long, value_name = "NAME=RESULT")]
    checked: Vec<Pair>,
    /// A known reason for which the result could mislead
    #[arg(long, value_name = "TEXT")]
    confound: Vec<String>,
    /// Seal the criteria even if they fail the lint
    #[arg(long)]
    force: bool,
}

fn range(text: &str) -> Result<[f64; 2], &'static str> {
    if text.eq_ignore_ascii_case("unbounded") {
        return Ok([f64::NEG_INFINITY, f64::INFINITY]);
    }
    let ends = (text.split_once(',').or(text.split_once("..")))
        .and_then(|(low, high)| Some([low.trim().parse().ok()?, high.trim().parse().ok()?]));
    ends.ok_or("give two numbers, such as 0,100, or unbounded")
}

impl Register {
    pub fn prepare(self, ledger: PathBuf, _: &Context) -> Result<Work> {
        let mut request = RegisterRequest::new(self.id, self.metric);
        request.ledger = ledger;
        request.min_n = self.min_n.unwrap_or(request.min_n);
        (request.baseline, request.pass_threshold) = (self.baseline, self.pass);
        request.higher_is_better =
            (self.higher_is_better || self.lower_is_better).then_some(self.higher_is_better);
        (request.kill_condition, request.kill_threshold) = (self.kill, self.kill_threshold);
        request.kill_direction = self.kill_direction;
        (request.kill_metric, request.depends_on) = (self.kill_metric, self.depends_on);
        (request.range, request.chance) = (self.range, self.chance);
        let checks = self.checked.iter().map(Pair::split);
        request.checks = checks.map(|(name, result)| (name.into(), result.map(Into::into))).collect();
        (request.confounds, request.force) = (self.confound, self.force);
        Work::of(move || ledger::register(&request))
    }
}

/// Check that registrations are well formed, and that passing them would mean something
#[derive(FromNamed, clap::Args)]
#[command(after_help = "Example:\n  falsum ledger lint v2")]
pub struct Lint {
    /// The claim [default: every one]
    id: Option<String>,
}

impl Lint {
    pub fn prepare(self, ledger: PathBuf, _: &Context) -> Result<Work> {
        let mut request = LintRequest::default();
        (request.ledger, request.claim_id) = (ledger, self.id);
        Work::of(move || ledger::lint(&request))
    }
}
