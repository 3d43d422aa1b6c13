use falsum_commands::calibrate::{self, ApplyRequest, Bar, Recalibrator, Request};

use crate::args::flags::labels::{JoinFlags, LabelFlags};
use crate::args::flags::tables::TableFlags;
use crate::args::prelude::*;

/// Measure how far each critic can be trusted, against labels
#[derive(FromNamed, clap::Args)]
#[command(
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    disable_help_subcommand = true
)]
#[command(after_help = "Example:\n  \
    falsum calibrate scored.csv --label verdict --stop-label bad --critic ungrounded,novel --html critics.html")]
pub struct Args {
    /// A table with a label and the critics' scores on each row
    #[arg(required = true)]
    table: Option<TableInput>,
    /// Pass only if every critic's whole interval is above this: auroc=0.75
    #[arg(long, value_name = "FIGURE=VALUE", value_delimiter = ',')]
    min: Vec<Pair>,
    /// The same, for a figure that must be below: ece=0.1
    #[arg(long, value_name = "FIGURE=VALUE", value_delimiter = ',')]
    max: Vec<Pair>,
    /// How many equal bins ECE has
    #[arg(long, value_name = "N", default_value_t = 10)]
    bins: usize,
    /// Also give the figures for each value of this column, or each combination of several
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    by: Vec<String>,
    /// The column that groups related rows, which the intervals then treat as one
    #[arg(long, value_name = "COLUMN")]
    cluster: Option<String>,
    /// How many of each critic's most confident mistakes to list
    #[arg(long, value_name = "N", default_value_t = 3)]
    mistakes: usize,
    /// Columns to show beside each mistake
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    text: Vec<String>,
    /// The column of the texts that were judged, to show what their length alone scores [default: as `score` recorded]
    #[arg(long, value_name = "COLUMN")]
    candidate: Option<String>,
    /// The column of their sources, by which a page marks a mistake's unsupported sentence [default: as `score` recorded]
    #[arg(long, value_name = "COLUMN")]
    source: Option<String>,
    /// Score these recalibrations by cross-validation
    #[arg(long, value_name = "METHOD", value_enum, ignore_case = true, value_delimiter = ',')]
    recalibrate: Vec<Recalibrator>,
    /// Save each critic's best recalibration, for `calibrate apply`
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    labels: LabelFlags,
    #[command(flatten)]
    tables: TableFlags,
    #[command(subcommand)]
    verb: Option<Verb>,
}

#[derive(FromNamed, clap::Subcommand)]
enum Verb {
    Apply(Apply),
}

/// Recalibrate new scores with a saved fit
#[derive(FromNamed, clap::Args)]
#[command(after_help = "Example:\n  falsum calibrate apply recalibration.json new.csv -o calibrated.csv")]
struct Apply {
    /// The file that `calibrate -o` wrote
    recalibration: FileInput,
    /// A table with the same critics' scores
    table: TableInput,
    /// Where to write the table, with a column NAME_calibrated for each critic
    #[arg(short, long, value_name = "TABLE", required = true)]
    output: Option<PathBuf>,
    /// Overwrite a column that already has such a name
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    joins: JoinFlags,
    #[command(flatten)]
    tables: TableFlags,
}

impl Args {
    pub fn prepare(self, context: &Context) -> Result<Work> {
        if let Some(Verb::Apply(apply)) = self.verb {
            return apply.prepare(context);
        }
        let mut request = Request::new(self.labels.input(self.tables.input(required(self.table)?))?);
        (request.bins, request.by, request.cluster) = (self.bins, self.by, self.cluster);
        (request.mistakes, request.text, request.output) = (self.mistakes, self.text, self.output);
        (request.recalibrate, request.source) = (self.recalibrate, self.source);
        let floors = self.min.iter().map(|pair| Bar::at_least(&pair.0));
        request.bars =
            floors.chain(self.max.iter().map(|pair| Bar::at_most(&pair.0))).collect::<Result<_>>()?;
        (request.candidate, request.settings) = (self.candidate, context.settings());
        Work::of(move || calibrate::run(&request))
    }
}

impl Apply {
    fn prepare(self, _: &Context) -> Result<Work> {
        let mut request =
            ApplyRequest::new(self.recalibration, self.joins.input(self.tables.input(self.table)));
        (request.output, request.replace) = (self.output, self.replace);
        Work::making(move || calibrate::apply(&request), |report| Product::of_table(&report.recalibrated))
    }
}
