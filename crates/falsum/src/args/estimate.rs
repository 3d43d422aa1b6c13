use falsum_commands::estimate::{self, Request};

use crate::args::flags::labels::LabelFlags;
use crate::args::flags::tables::TableFlags;
use crate::args::prelude::*;

/// Estimate the share of items that should be stopped, from many critic scores and a few labels
#[derive(FromNamed, clap::Args)]
#[command(
    after_help = "Example:\n  falsum estimate traffic.csv --label verdict --stop-label bad --critic unsupported"
)]
pub struct Args {
    /// A table with a critic's score on each row, and labels on a random sample of the rows
    table: TableInput,
    /// Also give the rate for each value of this column, or each combination of several
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    by: Vec<String>,
    /// The column that groups related rows, which the intervals then treat as one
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
        (request.by, request.cluster, request.settings) = (self.by, self.cluster, context.settings());
        Work::of(move || estimate::run(&request))
    }
}
