use falsum_commands::inputs::runs::Measure;
use falsum_commands::judging;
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
  falsum sample old.csv new.csv --id id --critic ungrounded -n 100 -o pairs.xlsx
  falsum sample --qrels llm.txt --run bm25.run --run dense.run -n 20 -o people.csv")]
pub struct Args {
    /// The scored rows. Given several versions' tables, it draws items, each with all its answers
    #[arg(required_unless_present = "qrels", value_name = "TABLE")]
    tables: Vec<Version>,
    /// How many items to draw [default: as many as --width needs, or else 100; with --qrels, 20]
    #[arg(short = 'n', long, value_name = "N")]
    count: Option<usize>,
    /// Say how many labels an interval this wide needs: 0.1 is five points either way
    #[arg(long, value_name = "SHARE", value_parser = share)]
    width: Option<f64>,
    /// The columns that the labeller sees [default: those that hold texts]
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    show: Vec<String>,
    /// Where to write the sheet; .xlsx has wrapped text and a drop-down
    #[arg(short, long, value_name = "SHEET", required_unless_present_any = ["width", "qrels"])]
    output: Option<PathBuf>,
    /// In place of tables: the judgements so far. It draws queries for people to judge, and lists unjudged documents
    #[arg(long, requires = "runs", conflicts_with_all = ["tables", "width", "show", "critic", "labels"], help_heading = RUNS)]
    qrels: Option<QrelsInput>,
    /// Each run whose documents are pooled, as PATH or NAME=PATH; the first is the baseline
    #[arg(long = "run", value_name = "RUN", requires = "qrels", conflicts_with = "tables", help_heading = RUNS)]
    runs: Vec<RunInput>,
    /// The measure, whose cutoff is the depth of the pool [default: nDCG@10]
    #[arg(short, long, value_name = "M", conflicts_with = "tables", help_heading = RUNS)]
    measure: Option<String>,
    /// People's judgements so far, whose queries aren't drawn again
    #[arg(long, value_name = "QRELS", conflicts_with_all = ["tables", "unjudged"], help_heading = RUNS)]
    human: Option<QrelsInput>,
    /// Choose the unjudged documents that could move a difference most, and no queries
    #[arg(long, conflicts_with = "tables", help_heading = RUNS)]
    unjudged: bool,
    /// Keep only the top N documents of each ranking
    #[arg(short = 'M', long, value_name = "N", conflicts_with = "tables", help_heading = RUNS)]
    depth: Option<usize>,
    /// Find the document's id in each chunk's id, as in eval
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true, conflicts_with = "tables", help_heading = RUNS)]
    doc_id: Option<String>,
    #[command(flatten)]
    versions: VersionFlags,
    #[command(flatten)]
    labels: LabelFlags,
    #[command(flatten)]
    reading: TableFlags,
}

const RUNS: &str = "Queries and documents to judge";
/// The fewest queries with which an LLM's judgements are worth correcting.
const USUAL_QUERIES: usize = 20;

impl Args {
    pub fn prepare(self, context: &Context) -> Result<Work> {
        if let Some(qrels) = self.qrels {
            let mut request = judging::Request::new(qrels, self.runs, self.count.unwrap_or(USUAL_QUERIES));
            request.measure =
                self.measure.map(|name| name.parse::<Measure>()).transpose()?.unwrap_or_default();
            (request.human, request.unjudged) = (self.human, self.unjudged);
            (request.options.depth, request.options.doc_id) = (self.depth, self.doc_id);
            (request.output, request.settings) = (self.output, context.settings());
            return Work::making(move || judging::run(&request), |report| Product::of_table(&report.sheet));
        }
        let versions =
            self.versions.versions(self.tables, |table| self.labels.input(self.reading.input(table)))?;
        let mut request = Request::new(versions);
        (request.count, request.width, request.show) = (self.count, self.width, self.show);
        (request.output, request.settings) = (self.output, context.settings());
        Work::making(move || sample::run(&request), |report| Product::of_table(&report.sheet))
    }
}
