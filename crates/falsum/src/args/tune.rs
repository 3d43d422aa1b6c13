use falsum_commands::tune::{self, Class, Metric, Request};

use crate::args::flags::labels::LabelFlags;
use crate::args::flags::share;
use crate::args::flags::tables::TableFlags;
use crate::args::prelude::*;

/// Choose a critic's threshold on some rows, and score it on the others
#[derive(FromNamed, clap::Args)]
#[command(
    after_help = "Example:\n  falsum tune scored.csv --label verdict --stop-label bad --critic unsupported --start 0.5"
)]
pub struct Args {
    /// A table with a label and a critic's score on each row
    table: TableInput,
    /// What to maximise
    #[arg(long, value_enum, ignore_case = true, default_value = "f1")]
    metric: Metric,
    /// The class that F1, precision and recall call positive
    #[arg(long, value_enum, ignore_case = true, value_name = "CLASS", default_value = "stop")]
    positive: Class,
    /// The threshold in use today, in the critic's own units [default: 0.9 of its scale]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    start: Option<f64>,
    /// How many equal steps the scale is cut into; 20 tries 0.05 to 0.95
    #[arg(long, value_name = "N", default_value_t = 20)]
    steps: usize,
    /// The share of rows that is set aside at random, and takes no part in the choice
    #[arg(long, value_name = "SHARE", value_parser = share, default_value_t = 0.5, conflicts_with = "split_column")]
    holdout: f64,
    /// The column that names each row's side: train or dev to tune on, test to hold out
    #[arg(long, value_name = "COLUMN")]
    split_column: Option<String>,
    /// The column that groups related rows, which stay on one side of the split
    #[arg(long, value_name = "COLUMN")]
    cluster: Option<String>,
    #[command(flatten)]
    labels: LabelFlags,
    #[command(flatten)]
    tables: TableFlags,
}

impl Args {
    pub fn prepare(self, context: &Context) -> Result<Work> {
        let mut request = Request::new(self.labels.input(self.tables.input(self.table))?);
        request.metric = self.metric;
        request.positive = self.positive;
        (request.start, request.steps, request.holdout) = (self.start, self.steps, self.holdout);
        (request.split, request.cluster, request.settings) =
            (self.split_column, self.cluster, context.settings());
        Work::of(move || tune::run(&request))
    }
}
