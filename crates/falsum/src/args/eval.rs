use falsum_commands::eval::{self, Request};
use falsum_commands::inputs::runs::{Grade, Measure};
use falsum_render::Format;

use crate::args::flags::runs::{GroupFlags, RunFlags};
use crate::args::prelude::*;

/// Score runs against judgements, and say what could overturn the figures
#[derive(FromNamed, clap::Args)]
#[command(
    override_usage = "falsum eval [OPTIONS] <QRELS> <RUN>...\n       falsum eval [OPTIONS] --suite <FILE>"
)]
#[command(after_help = "\
Measures: nDCG, AP, RR, P, R, Success, Rprec, Bpref, infAP, GMAP, IPrec, Judged, Unjudged, RBP, RBPResidual,
ERR, SetP, SetR, SetF, NumQ, NumRet, NumRel and NumRelRet, or trec_eval's names for them.

Example:
  falsum eval qrels.txt bm25.run dense.run -m nDCG@10 -m 'AP(rel=2)' --min nDCG@10=0.45")]
pub struct Args {
    /// The judgements: TREC or BEIR qrels, JSON, or a golden set in a table
    #[arg(required_unless_present = "suite")]
    qrels: Option<QrelsInput>,
    /// Each run, as PATH or NAME=PATH: TREC, MS MARCO, JSON, or a retriever's log in a table
    #[arg(required_unless_present = "suite", value_name = "RUN")]
    runs: Vec<RunInput>,
    /// In place of those: a table with the columns collection, qrels, system, run and optionally seed, or a folder of SYSTEM/COLLECTION.run
    #[arg(long, value_name = "FILE", conflicts_with_all = ["qrels", "runs"])]
    suite: Option<TableInput>,
    /// People's judgements of a random few queries, which correct the main qrels as an LLM's
    #[arg(long, value_name = "QRELS", conflicts_with_all = ["suite"])]
    human: Option<QrelsInput>,
    /// The measures [default: nDCG@10, RR@10, AP and R@100; for a suite, nDCG@10; with --format trec, those of trec_eval]
    #[arg(short, long = "measure", value_name = "M")]
    measures: Vec<String>,
    /// The lowest grade that is relevant, for binary measures without a rel= of their own
    #[arg(short = 'l', long, default_value_t = 1, value_name = "GRADE")]
    relevance_level: Grade,
    /// Also give each query's scores
    #[arg(short = 'q', long)]
    per_query: bool,
    /// Leave out the intervals, which take most of the time when there are many measures
    #[arg(long)]
    no_intervals: bool,
    /// Exit 10 if a run's figure is under this floor
    #[arg(long, value_name = "M=VALUE")]
    min: Vec<Pair>,
    #[command(flatten)]
    groups: GroupFlags,
    #[command(flatten)]
    reading: RunFlags,
}

impl Args {
    pub fn prepare(self, context: &Context) -> Result<Work> {
        let mut request = self.qrels.map(|qrels| Request::new(qrels, self.runs)).unwrap_or_default();
        request.measures = match self.measures.is_empty() && context.common.format() == Format::Trec {
            true => Measure::parse_list(["official"])?,
            false => Measure::parse_list(&self.measures)?,
        };
        request.floors = match self.min.iter().find(|list| Measure::split_list(&list.0).is_empty()) {
            // An empty floor, as from an unset variable in CI, must not pass for no floor.
            Some(empty) => vec![empty.0.parse()?],
            None => self
                .min
                .iter()
                .flat_map(|list| Measure::split_list(&list.0))
                .map(str::parse)
                .collect::<Result<_>>()?,
        };
        request.relevance_level = self.relevance_level;
        request.per_query = self.per_query;
        request.intervals = !self.no_intervals && context.common.format() != Format::Trec;
        request.options = self.reading.options();
        request.groups = self.groups.groups(&self.reading);
        request.settings = context.settings();
        match (self.suite.map(Into::into), self.human) {
            (Some(suite), _) => Work::of(move || eval::run_suite(&suite, &request)),
            (_, Some(human)) => Work::of(move || eval::run_corrected(&request, &human)),
            _ => Work::of(move || eval::run(&request)),
        }
    }
}
