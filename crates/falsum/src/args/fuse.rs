use falsum_commands::fuse::{self, Method, Norm, Request};

use crate::args::flags::runs::RunFlags;
use crate::args::prelude::*;

/// Fuse several runs into one, with weights that are given or tuned out of fold
#[derive(FromNamed, clap::Args)]
#[command(after_help = "\
Example:
  falsum fuse bm25.run dense.run -o hybrid.run
  falsum fuse bm25.run dense.run --method sum --tune qrels.txt -o tuned.run")]
pub struct Args {
    /// Two runs or more, each as PATH or NAME=PATH
    #[arg(required = true, value_name = "RUN")]
    runs: Vec<RunInput>,
    /// Write the run here: .json, .jsonl, .csv, .tsv, .parquet or .xlsx, and otherwise in TREC form
    #[arg(short, long, value_name = "RUN", required = true)]
    output: Option<PathBuf>,
    /// Sum reciprocal ranks, or scaled scores [default: rrf, or sum with --norm]
    #[arg(long, value_enum, ignore_case = true)]
    method: Option<Method>,
    /// How sum scales each query's scores [default: min-max]
    #[arg(long, value_enum, ignore_case = true)]
    norm: Option<Norm>,
    /// What rrf adds to each rank [default: 60]
    #[arg(long, value_name = "K")]
    rrf_k: Option<f64>,
    /// A weight for each run, in order [default: 1 each]
    #[arg(long, value_name = "W", value_delimiter = ',')]
    weights: Vec<f64>,
    /// Choose the weights on these judgements, and give each query those that were chosen without it
    #[arg(long, value_name = "QRELS")]
    tune: Option<QrelsInput>,
    /// The measure to tune for [default: nDCG@10]
    #[arg(short, long, value_name = "M", requires = "tune")]
    measure: Option<String>,
    /// How many folds the judged queries are dealt into
    #[arg(long, value_name = "N", default_value_t = Request::DEFAULT_FOLDS)]
    folds: usize,
    /// The most hits to keep for a query [default: all]
    #[arg(short)]
    k: Option<usize>,
    #[command(flatten)]
    reading: RunFlags,
}

impl Args {
    pub fn prepare(self, context: &Context) -> Result<Work> {
        let mut request = Request::new(self.runs);
        request.measure = self.measure.as_deref().map(str::parse).transpose()?.unwrap_or_default();
        (request.method, request.norm, request.rrf_k) = (self.method, self.norm, self.rrf_k);
        (request.weights, request.tune, request.folds) = (self.weights, self.tune, self.folds);
        (request.k, request.output) = (self.k, self.output);
        (request.options, request.settings) = (self.reading.options(), context.settings());
        Work::making(
            move || fuse::run(&request),
            |report| Some(Product::Run(std::mem::take(&mut report.run).into())),
        )
    }
}
