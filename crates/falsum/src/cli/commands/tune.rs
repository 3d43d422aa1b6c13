use std::path::PathBuf;

use falsum::tune::{self, Class, Metric, Request};
use falsum::{Outcome, Result};

use crate::cli::Context;
use crate::cli::flags::labels::LabelFlags;
use crate::cli::flags::share;
use crate::cli::flags::tables::TableFlags;

/// Choose a critic's threshold on some rows, and score it on the others
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  falsum tune scored.csv --label verdict --stop-label bad --critic unsupported --start 0.5"
)]
pub struct Args {
    /// A table with a label and a critic's score on each row
    table: PathBuf,
    /// What to maximise
    #[arg(long, value_enum, ignore_case = true, default_value = "f1")]
    metric: MetricName,
    /// The class that F1, precision and recall call positive
    #[arg(long, value_enum, ignore_case = true, value_name = "CLASS", default_value = "stop")]
    positive: ClassName,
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

#[derive(Clone, Copy, clap::ValueEnum)]
enum MetricName {
    F1,
    Accuracy,
    BalancedAccuracy,
    Precision,
    Recall,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ClassName {
    Stop,
    Pass,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let mut request = Request::new(self.labels.input(self.tables.input(context.table(self.table)))?);
        request.metric = match self.metric {
            MetricName::F1 => Metric::F1,
            MetricName::Accuracy => Metric::Accuracy,
            MetricName::BalancedAccuracy => Metric::BalancedAccuracy,
            MetricName::Precision => Metric::Precision,
            MetricName::Recall => Metric::Recall,
        };
        request.positive = match self.positive {
            ClassName::Stop => Class::Stop,
            ClassName::Pass => Class::Pass,
        };
        (request.start, request.steps, request.holdout) = (self.start, self.steps, self.holdout);
        (request.split, request.cluster, request.settings) =
            (self.split_column, self.cluster, context.settings());
        context.show(|| tune::run(&request))
    }
}
