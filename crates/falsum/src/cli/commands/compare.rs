use std::ffi::OsString;
use std::path::PathBuf;

use falsum::compare::{self, Correction, Request, Requirement, Test};
use falsum::inputs::runs::Measure;
use falsum::{Outcome, Result};

use crate::cli::Context;
use crate::cli::flags::runs::{GroupFlags, RunFlags};

/// Test whether runs are better than a baseline, and say what could overturn that
#[derive(clap::Args)]
#[command(
    override_usage = "falsum compare [OPTIONS] <QRELS> <BASELINE> <RUN>...\n       falsum compare [OPTIONS] --scores <TABLE>",
    after_help = "\
With --require, exits 0 when the requirement is shown, 10 when the opposite is, and 2 when the data can't
tell. Otherwise exits 0.

Examples:
  falsum compare --scores per_query.csv --require not-worse --margin 0.01
  falsum compare qrels.txt bm25.run dense.run hybrid.run -m nDCG@10 -m AP --format latex"
)]
pub struct Args {
    /// The judgements: TREC or BEIR qrels, JSON, or a golden set in a table
    #[arg(required_unless_present = "scores", conflicts_with = "scores")]
    qrels: Option<PathBuf>,
    /// The baseline and then each run, as PATH or NAME=PATH
    #[arg(required_unless_present = "scores", value_name = "RUN")]
    runs: Vec<OsString>,
    /// In place of those: a table with one row a query and one column a system, or one row for each system and query; the first system is the baseline
    #[arg(long, value_name = "TABLE")]
    scores: Option<PathBuf>,
    /// The table of scores has a header row [default: told from the content]
    #[arg(long, requires = "scores", conflicts_with_all = ["no_header", "qrels"])]
    header: bool,
    /// The table of scores has no header row
    #[arg(long, requires = "scores", conflicts_with = "qrels")]
    no_header: bool,
    /// The measures [default: nDCG@10]
    #[arg(short, long = "measure", value_name = "M")]
    measures: Vec<String>,
    /// Compare every pair, and not only each run with the baseline
    #[arg(long)]
    all_pairs: bool,
    /// The two-sided paired test
    #[arg(long, value_enum, ignore_case = true, default_value = "permutation")]
    test: TestName,
    /// How p is adjusted [default: tukey for the permutation test of every pair, otherwise holm]
    #[arg(long, value_enum, ignore_case = true)]
    correction: Option<CorrectionName>,
    /// How many resamples the interval and the test each draw [default: 10000]
    #[arg(long, value_name = "N")]
    resamples: Option<usize>,
    /// What every comparison must show, by one-sided bounds
    #[arg(long, value_enum, ignore_case = true, value_name = "CLAIM")]
    require: Option<RequirementName>,
    /// The smallest difference that matters, for --require and for the queries needed
    #[arg(long, allow_negative_numbers = true)]
    margin: Option<f64>,
    #[command(flatten)]
    groups: GroupFlags,
    #[command(flatten)]
    reading: RunFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum TestName {
    Permutation,
    T,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum CorrectionName {
    Holm,
    Tukey,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum RequirementName {
    /// The difference is above zero
    Better,
    /// The difference is above minus the margin
    NotWorse,
    /// The difference is within the margin
    Equivalent,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let mut request = match self.scores.map(|scores| context.table(scores)) {
            Some(mut table) => {
                table.header = (self.header || self.no_header).then_some(self.header);
                Request::of_scores(table)
            }
            None => {
                let runs = self.runs.iter().map(|run| context.run(run));
                Request::new(context.qrels(self.qrels.unwrap_or_default()), runs)
            }
        };
        request.measures = Measure::parse_list(&self.measures)?;
        request.all_pairs = self.all_pairs;
        request.test = match self.test {
            TestName::Permutation => Test::Permutation,
            TestName::T => Test::T,
        };
        request.correction = self.correction.map(|name| match name {
            CorrectionName::Holm => Correction::Holm,
            CorrectionName::Tukey => Correction::Tukey,
        });
        request.resamples = self.resamples.unwrap_or(request.resamples);
        request.require = self.require.map(|name| match name {
            RequirementName::Better => Requirement::Better,
            RequirementName::NotWorse => Requirement::NotWorse,
            RequirementName::Equivalent => Requirement::Equivalent,
        });
        request.margin = self.margin;
        request.options = self.reading.options();
        request.groups = self.groups.groups(&self.reading, context);
        request.settings = context.settings();
        context.show(|| compare::run(&request))
    }
}
