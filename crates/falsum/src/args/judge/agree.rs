use falsum_commands::inputs::labels::Disagreement;
use falsum_commands::inputs::runs::Measure;
use falsum_commands::judge::{self, AgreeRequest, Grades};

use crate::args::flags::labels::range;
use crate::args::flags::runs::RunFlags;
use crate::args::prelude::*;

/// Set judges' grades against a reference: kappa, alpha, the confusion matrix, and the order of systems
#[derive(FromNamed, clap::Args)]
#[command(after_help = "\
Examples:
  falsum judge agree human.qrels gpt.qrels llama.qrels --run bm25.run dense.run hybrid.run
  falsum judge agree graded.csv --label human --judge gpt,llama")]
pub struct Args {
    /// The qrels that are trusted, or a table with everyone's grades
    reference: QrelsInput,
    /// Each judge's qrels
    #[arg(value_name = "JUDGE", conflicts_with_all = ["label", "judge"])]
    judges: Vec<QrelsInput>,
    /// In a table, the column of grades that are trusted, or one for each rater
    #[arg(long, alias = "reference", value_name = "COLUMN", value_delimiter = ',', requires = "judge")]
    label: Vec<String>,
    /// What an item's grade is when its raters disagree: majority or median
    #[arg(long, value_enum, ignore_case = true, hide_possible_values = true, value_name = "RULE")]
    combine: Option<Disagreement>,
    /// In a table, the column that names each item [default: id]
    #[arg(long, value_name = "COLUMN", requires = "label")]
    id: Option<String>,
    /// In a table, each judge's column
    #[arg(long, alias = "critic", value_name = "COLUMN", value_delimiter = ',', requires = "label")]
    judge: Vec<String>,
    /// The lowest and the highest grade; others are counted and left out [default: the reference's]
    #[arg(long, value_name = "LOW..HIGH", allow_hyphen_values = true, value_parser = range)]
    scale: Option<[f64; 2]>,
    /// Every grade from lowest to highest, which puts words in order
    #[arg(long, value_name = "GRADE", value_delimiter = ',', allow_hyphen_values = true)]
    grades: Vec<String>,
    /// In a table, also give the figures for each value of this column, or each combination of several
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    by: Vec<String>,
    /// In a table, the column that groups related rows, which the intervals then treat as one
    #[arg(long, value_name = "COLUMN")]
    cluster: Option<String>,
    /// Runs to rank under the reference and under each judge, as PATH or NAME=PATH
    #[arg(long = "run", alias = "runs", value_name = "RUN", value_delimiter = ',', num_args = 1..)]
    runs: Vec<RunInput>,
    /// What to rank the runs by [default: nDCG@10]
    #[arg(short, long = "measure", value_name = "MEASURE", requires = "runs")]
    measures: Vec<String>,
    #[command(flatten)]
    run_flags: RunFlags,
}

impl Args {
    pub fn prepare(self, context: &Context) -> Result<Work> {
        let options = self.run_flags.options();
        let grades = match (!self.label.is_empty()).then(|| self.label.join(",")) {
            Some(reference) => {
                let mut table = TableInput::file(required(self.reference.as_file())?.clone());
                (table.rows, table.sheet) = (options.rows.clone(), options.sheet.clone());
                Grades::Columns { table, reference, judges: self.judge }
            }
            None => Grades::Qrels { reference: self.reference, judges: self.judges },
        };
        let mut request = AgreeRequest::new(grades);
        (request.scale, request.order) = (self.scale, self.grades);
        (request.by, request.cluster) = (self.by, self.cluster);
        (request.runs, request.combine, request.id) = (self.runs, self.combine, self.id);
        if !self.measures.is_empty() {
            request.measures = Measure::parse_list(&self.measures)?;
        }
        (request.options, request.settings) = (options, context.settings());
        Work::of(move || judge::agree(&request))
    }
}
