use falsum_commands::sample::{self, Request};

use crate::args::flags::labels::LabelFlags;
use crate::args::flags::share;
use crate::args::flags::tables::TableFlags;
use crate::args::flags::versions::{Version, VersionFlags};
use crate::args::prelude::*;

/// Choose the rows that are worth labelling, and write a sheet to fill in
#[derive(FromNamed, clap::Args)]
#[command(after_help = "\
Give the filled sheet to estimate, compare --answers, calibrate or route fit as --labels. Here, --labels is an
earlier sheet to add a round to.

Examples:
  falsum sample scored.csv --id id --critic ungrounded -n 100 -o sheet.xlsx
  falsum sample old.csv new.csv --id id --critic ungrounded -n 100 -o pairs.xlsx")]
pub struct Args {
    /// The scored rows. Given several versions' tables, it draws items, each with all its answers
    #[arg(required = true, value_name = "TABLE")]
    tables: Vec<Version>,
    /// How many items to draw [default: as many as --width needs, or else 100]
    #[arg(short = 'n', long, value_name = "N")]
    count: Option<usize>,
    /// Say how many labels an interval this wide needs: 0.1 is five points either way
    #[arg(long, value_name = "SHARE", value_parser = share)]
    width: Option<f64>,
    /// The columns that the labeller sees [default: those that hold texts]
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    show: Vec<String>,
    /// Where to write the sheet; .xlsx has wrapped text and a drop-down
    #[arg(short, long, value_name = "SHEET", required_unless_present = "width")]
    output: Option<PathBuf>,
    #[command(flatten)]
    versions: VersionFlags,
    #[command(flatten)]
    labels: LabelFlags,
    #[command(flatten)]
    reading: TableFlags,
}

impl Args {
    pub fn prepare(self, context: &Context) -> Result<Work> {
        let versions =
            self.versions.versions(self.tables, |table| self.labels.input(self.reading.input(table)))?;
        let mut request = Request::new(versions);
        (request.count, request.width, request.show) = (self.count, self.width, self.show);
        (request.output, request.settings) = (self.output, context.settings());
        Work::making(move || sample::run(&request), |report| Product::of_table(&report.sheet))
    }
}
