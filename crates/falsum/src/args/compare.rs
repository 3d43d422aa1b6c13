use falsum_commands::compare::{self, Correction, Request, Requirement, Test};
use falsum_commands::inputs::runs::Measure;
use falsum_commands::inputs::suites::SuiteInput;

use crate::args::answers::AnswerFlags;
use crate::args::flags::runs::{GroupFlags, RunFlags};
use crate::args::prelude::*;

/// Test whether runs are better than a baseline, and say what could overturn that
#[derive(FromNamed, clap::Args)]
#[command(
    override_usage = "falsum compare [OPTIONS] <QRELS> <BASELINE> <RUN>...\n       falsum compare [OPTIONS] --scores <TABLE>\n       falsum compare [OPTIONS] --suite <FILE>\n       falsum compare [OPTIONS] --answers <OLD> <NEW>... --critic <COLUMN>",
    after_help = "\
With --require, exits 0 when the requirement is shown, 10 when the opposite is, and 2 when the data can't
tell. Otherwise exits 0.

Examples:
  falsum compare --scores per_query.csv --require not-worse --margin 0.01
  falsum compare qrels.txt bm25.run dense.run hybrid.run -m nDCG@10 -m AP --format latex
  falsum compare --answers old.csv new.csv --id id --critic ungrounded --labels pairs.xlsx --require better"
)]
pub struct Args {
    /// The judgements: TREC or BEIR qrels, JSON, or a golden set in a table
    #[arg(required_unless_present_any = ["scores", "answers", "suite"], conflicts_with = "scores")]
    qrels: Option<QrelsInput>,
    /// The baseline and then each run, as PATH or NAME=PATH
    #[arg(required_unless_present_any = ["scores", "answers", "suite"], value_name = "RUN")]
    runs: Vec<RunInput>,
    /// In place of those: a table with one row a query and one column a system, or one row for each system and query; the first system is the baseline
    #[arg(long, value_name = "TABLE")]
    scores: Option<TableInput>,
    /// In place of those: a table with the columns collection, qrels, system, run and optionally seed, or a folder of SYSTEM/COLLECTION.run
    #[arg(long, value_name = "FILE", conflicts_with_all = ["qrels", "runs", "scores", "answers", "header", "no_header"])]
    suite: Option<TableInput>,
    /// The suite's baseline [default: its first system]
    #[arg(long, value_name = "SYSTEM", requires = "suite", conflicts_with_all = ["qrels", "scores", "answers"])]
    against: Option<String>,
    /// People's judgements of a random few queries, which correct the main qrels as an LLM's
    #[arg(long, value_name = "QRELS", conflicts_with_all = ["suite", "scores", "answers"])]
    human: Option<QrelsInput>,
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
    test: Test,
    /// How p is adjusted [default: max-t for three systems or more and for slices; holm for two, or with --test t]
    #[arg(long, value_enum, ignore_case = true)]
    correction: Option<Correction>,
    /// How many resamples the test and the correction each draw [default: 10000]
    #[arg(long, value_name = "N")]
    resamples: Option<usize>,
    /// What every comparison must show, by one-sided bounds
    #[arg(long, value_enum, ignore_case = true, value_name = "CLAIM")]
    require: Option<Requirement>,
    /// Keep the error rate of --require however often it is asked again as queries are added
    #[arg(long)]
    sequential: bool,
    /// The smallest difference that matters, for --require and for the queries needed
    #[arg(long, allow_negative_numbers = true)]
    margin: Option<f64>,
    #[command(flatten)]
    groups: GroupFlags,
    #[command(flatten)]
    reading: RunFlags,
    #[command(flatten)]
    answers: AnswerFlags,
}

impl Args {
    pub fn prepare(self, context: &Context) -> Result<Work> {
        if let Some(mut request) =
            self.answers.request(&self.reading.options(), &self.groups.groups(&self.reading))?
        {
            (request.require, request.margin, request.settings) =
                (self.require, self.margin, context.settings());
            return Work::of(move || falsum_commands::answers::run(&request));
        }
        let mut request = match self.scores {
            Some(mut table) => {
                table.header = (self.header || self.no_header).then_some(self.header);
                Request::of_scores(table)
            }
            None if self.suite.is_some() => Request::default(),
            None => Request::new(required(self.qrels)?, self.runs),
        };
        request.measures = Measure::parse_list(&self.measures)?;
        request.all_pairs = self.all_pairs;
        request.test = self.test;
        request.correction = self.correction;
        request.resamples = self.resamples.unwrap_or(request.resamples);
        request.require = self.require;
        request.sequential = self.sequential;
        request.margin = self.margin;
        request.options = self.reading.options();
        request.groups = self.groups.groups(&self.reading);
        request.settings = context.settings();
        match (self.suite.map(SuiteInput::from), self.human) {
            (Some(mut suite), _) => {
                suite.baseline = self.against;
                Work::of(move || compare::run_suite(&suite, &request))
            }
            (_, Some(human)) => Work::of(move || compare::run_corrected(&request, &human)),
            _ => Work::of(move || compare::run(&request)),
        }
    }
}
