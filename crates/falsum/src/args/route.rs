use falsum_commands::route::{self, ApplyRequest, FitRequest, PolicyInput};

use crate::args::flags::critics::CriticFlags;
use crate::args::flags::labels::{JoinFlags, LabelFlags};
use crate::args::flags::share;
use crate::args::flags::tables::TableFlags;
use crate::args::prelude::*;
use crate::args::serve;

/// Send each item to the cheapest critic that can decide it, under a promise about errors
#[derive(FromNamed, clap::Args)]
#[command(after_help = "Example:\n  \
    falsum route fit labelled.csv --critic novel,ungrounded --cost novel=1,ungrounded=1000 \\\n    \
    --max-error 0.1 -o policy.json\n  \
    falsum route apply policy.json new.csv -o decided.csv")]
pub struct Args {
    #[command(subcommand)]
    verb: Verb,
}

#[derive(FromNamed, clap::Subcommand)]
enum Verb {
    Fit(Box<Fit>),
    Apply(Box<Apply>),
    Serve(Box<serve::Args>),
}

/// Fit a policy on labelled scores, or say how many labels it would take
#[derive(FromNamed, clap::Args)]
#[command(after_help = "Example:\n  \
    falsum route fit labelled.csv --label verdict --stop-label bad --critic cheap,dear --cost cheap=1,dear=10 \\\n    \
    --max-error 0.05 --max-missed 0.1 -o policy.json")]
struct Fit {
    /// A random sample of the items, with a label and every critic's score
    table: TableInput,
    /// The highest error rate among the items that are decided
    #[arg(long, value_name = "SHARE", value_parser = share)]
    max_error: f64,
    /// The highest share of bad items that pass
    #[arg(long, value_name = "SHARE", value_parser = share)]
    max_missed: Option<f64>,
    /// The confidence with which those bounds hold [default: 1 - alpha]
    #[arg(long, value_name = "LEVEL", value_parser = share)]
    confidence: Option<f64>,
    /// Each critic's cost for one item, in any one unit [default: 1 each]
    #[arg(long, value_name = "CRITIC=COST", value_delimiter = ',', value_parser = cost)]
    cost: Vec<(String, f64)>,
    /// The cost of deferring an item; with it, the cheapest policy wins whatever its coverage
    #[arg(long, value_name = "COST")]
    defer_cost: Option<f64>,
    /// A judge that votes on whatever the critics leave; its errors count too
    #[arg(long, value_name = "COLUMN")]
    fallback: Option<String>,
    /// The column that groups related rows, such as the answers to one question
    #[arg(long, value_name = "COLUMN")]
    cluster: Option<String>,
    /// The share of rows that choose the thresholds [default: 0.3, or 0 for a lone critic on few rows]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    learn_share: Option<f64>,
    /// Which fit on a growing sample this is; a refusal says what to give next
    #[arg(long, value_name = "N")]
    attempt: Option<usize>,
    /// Where to write the policy
    #[arg(short, long, value_name = "POLICY")]
    output: Option<PathBuf>,
    #[command(flatten)]
    labels: LabelFlags,
    #[command(flatten)]
    tables: TableFlags,
    #[command(flatten)]
    critics: CriticFlags,
}

/// Decide new items with a policy, from their scores or their raw text
#[derive(FromNamed, clap::Args)]
#[command(after_help = "Example:\n  \
    falsum route apply policy.json new.csv --source context --candidate answer -o decided.csv")]
struct Apply {
    /// The file that `route fit` wrote
    policy: FileInput,
    /// The items; a built-in critic without a column is run on those that reach it
    table: TableInput,
    /// Where to write the table, with the columns decision and decided_by
    #[arg(short, long, value_name = "TABLE")]
    output: Option<PathBuf>,
    /// Overwrite columns that already have those names
    #[arg(long)]
    replace: bool,
    /// Add why, from each critic that is run: the worst sentence and its evidence, or a reason
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    joins: JoinFlags,
    #[command(flatten)]
    tables: TableFlags,
    #[command(flatten)]
    critics: CriticFlags,
}

impl Args {
    pub fn prepare(self, context: &Context) -> Result<Work> {
        match self.verb {
            Verb::Fit(fit) => fit.prepare(context),
            Verb::Apply(apply) => apply.prepare(context),
            Verb::Serve(_) => Err(Error::unexpected("only the command line can serve")),
        }
    }

    /// The flags of `route serve`, which makes no report.
    pub fn server(&self) -> Option<&serve::Args> {
        if let Verb::Serve(serve) = &self.verb { Some(serve) } else { None }
    }
}

impl Fit {
    fn prepare(self, context: &Context) -> Result<Work> {
        let input = self.labels.input_with(self.tables.input(self.table), self.fallback.as_deref())?;
        let mut request = FitRequest::new(input, self.max_error);
        request.settings = context.settings();
        request.promise.max_missed = self.max_missed;
        request.promise.confidence = self.confidence.unwrap_or(1.0 - request.settings.alpha);
        (request.costs, request.defer_cost, request.fallback) = (self.cost, self.defer_cost, self.fallback);
        (request.cluster, request.learn_share) = (self.cluster, self.learn_share);
        request.attempt = self.attempt;
        (request.scoring, request.output) = (Some(self.critics.options()?), self.output);
        Work::of(move || route::fit(&request))
    }
}

impl Apply {
    fn prepare(self, context: &Context) -> Result<Work> {
        let mut request = ApplyRequest::new(
            PolicyInput::of_file(self.policy)?,
            self.joins.input(self.tables.input(self.table)),
        );
        request.scoring = self.critics.options()?;
        request.scoring.explain = self.explain;
        (request.output, request.replace) = (self.output, self.replace);
        request.keep_worst = context.common.html.is_some() || self.explain;
        Work::making(move || route::apply(&request), |report| Product::of_table(&report.table))
    }
}

fn cost(text: &str) -> Result<(String, f64), &'static str> {
    let parsed =
        text.rsplit_once('=').and_then(|(name, cost)| Some((name.into(), cost.trim().parse().ok()?)));
    parsed.ok_or("write CRITIC=COST, as in cheap=1,dear=10")
}
