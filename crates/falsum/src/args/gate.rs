use falsum_commands::gate::{self, PoolInput, Request, Rule};
use falsum_commands::inputs::runs::Measure;

use crate::args::flags::runs::RunFlags;
use crate::args::prelude::*;

/// Check that a retrieval score comes from reading the query
#[derive(FromNamed, clap::Args)]
#[command(
    override_usage = "falsum gate [OPTIONS] <QRELS> <RUN>\n       falsum gate [OPTIONS] --bench <TABLE>\n       falsum gate [OPTIONS] --suite <FILE>",
    after_help = "\
Exits 0 on PASS, 10 on FAIL and 2 on INCONCLUSIVE.

Examples:
  falsum gate --bench bench.jsonl -m nDCG@5 --pool labels.txt
  falsum gate qrels.txt bm25.run --pool-size 8841823
  falsum gate qrels.txt reranked.run --candidates bm25.run"
)]
pub struct Args {
    /// The judgements: TREC or BEIR qrels, JSON, or a golden set in a table
    #[arg(required_unless_present_any = ["bench", "suite"], conflicts_with = "bench")]
    qrels: Option<QrelsInput>,
    /// The run, as PATH or NAME=PATH
    #[arg(required_unless_present_any = ["bench", "suite"])]
    run: Option<RunInput>,
    /// In place of those: a table with one row a query, and the columns retrieved, gold and optionally rel
    #[arg(long, value_name = "TABLE")]
    bench: Option<TableInput>,
    /// In place of those: a table with the columns collection, qrels, system, run and optionally seed, or a folder of SYSTEM/COLLECTION.run
    #[arg(long, value_name = "FILE", conflicts_with_all = ["qrels", "run", "bench"])]
    suite: Option<TableInput>,
    /// For a reranker: the run that it was given. It must beat a shuffle of those candidates, and their own order
    #[arg(long, value_name = "RUN", conflicts_with = "bench")]
    candidates: Option<RunInput>,
    /// The measure [default: nDCG@10]
    #[arg(short, long, value_name = "M")]
    measure: Option<String>,
    /// The documents that null C draws from: one id a line, or a corpus [default: those retrieved or judged]
    #[arg(long, value_name = "FILE", conflicts_with = "pool_size")]
    pool: Option<FileInput>,
    /// How many documents null C draws from
    #[arg(long, value_name = "N")]
    pool_size: Option<usize>,
    /// The margin by which the score must beat every null [default: 0.05]
    #[arg(long, allow_negative_numbers = true)]
    tau: Option<f64>,
    /// Sample each null N times and give its spread; the published protocol is 50 [default: exact nulls]
    #[arg(long, value_name = "N")]
    trials: Option<usize>,
    /// How often to shuffle the golds among the queries [default: 9999, or 999 above 2000 queries]
    #[arg(long, value_name = "N")]
    shuffles: Option<usize>,
    /// How the figures become a verdict
    #[arg(long, value_enum, ignore_case = true, default_value = "full")]
    rule: Rule,
    #[command(flatten)]
    reading: RunFlags,
}

impl Args {
    pub fn prepare(self, context: &Context) -> Result<Work> {
        let mut request = match self.qrels.zip(self.run) {
            Some((qrels, run)) => Request::new(qrels, run),
            None if self.suite.is_some() => Request::default(),
            None => Request::of_table(required(self.bench)?),
        };
        match Measure::parse_list(&self.measure)?[..] {
            [] => request.measure = context.measure.clone().map_or(request.measure, Into::into),
            [measure] => request.measure = measure.into(),
            _ => return Err(Error::usage("the gate takes one measure at a time", "Run it once for each.")),
        }
        let pool = |file: FileInput| {
            file.path().map(PathBuf::from).map_or(PoolInput::Content(file), PoolInput::File)
        };
        request.pool = self.pool.map(pool).or(self.pool_size.map(PoolInput::Size)).unwrap_or_default();
        request.candidates = self.candidates;
        request.tau = self.tau.unwrap_or(request.tau);
        (request.trials, request.shuffles) = (self.trials, self.shuffles);
        request.rule = self.rule;
        request.options = self.reading.options();
        request.settings = context.settings();
        match self.suite.map(Into::into) {
            Some(suite) => Work::of(move || gate::run_suite(&suite, &request)),
            None => Work::of(move || gate::run(&request)),
        }
    }
}
