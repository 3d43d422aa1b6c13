use falsum_commands::estimate::{self, Request};

use crate::args::flags::labels::LabelFlags;
use crate::args::flags::share;
use crate::args::flags::tables::TableFlags;
use crate::args::prelude::*;

/// Estimate the share of items that should be stopped, from many critic scores and a few labels
#[derive(FromNamed, clap::Args)]
#[command(
    after_help = "Example:\n  falsum estimate scored.csv --id id --critic ungrounded --labels sheet.xlsx --max 0.1"
)]
pub struct Args {
    /// A table with a critic's score on each row, and labels on a random sample of the rows unless --labels has them
    table: TableInput,
    /// Also give the rate for each value of this column, or each combination of several
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    by: Vec<String>,
    /// The column that groups related rows, which the intervals then treat as one
    #[arg(long, value_name = "COLUMN")]
    cluster: Option<String>,
    /// Pass only if the whole interval is under this rate; exits 10 if it is over, and 2 if the labels can't tell
    #[arg(long, value_name = "SHARE", value_parser = share)]
    max: Option<f64>,
    /// How many times you have added labels and asked for --max, this time included [default: the sheet's rounds]
    #[arg(long, value_name = "N", requires = "max")]
    round: Option<u32>,
    #[command(flatten)]
    labels: LabelFlags,
    #[command(flatten)]
    tables: TableFlags,
}

impl Args {
    pub fn prepare(self, context: &Context) -> Result<Work> {
        let mut request = Request::new(self.labels.input(self.tables.input(self.table))?);
        (request.by, request.cluster, request.settings) = (self.by, self.cluster, context.settings());
        (request.max, request.round) = (self.max, self.round);
        Work::of(move || estimate::run(&request))
    }
}
