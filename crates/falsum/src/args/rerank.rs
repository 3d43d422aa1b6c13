use falsum_commands::rerank::{self, Request};

use crate::args::flags::collection::CollectionFlags;
use crate::args::flags::models::ModelFlags;
use crate::args::flags::runs::RankingFlags;
use crate::args::prelude::*;

/// Reorder the top of any run with a cross-encoder, and test that it beats its candidates
#[derive(FromNamed, clap::Args)]
#[command(after_help = "\
Example:
  falsum rerank bm25.run --corpus corpus.jsonl --queries queries.tsv --qrels qrels.txt -o reranked.run")]
pub struct Args {
    /// The first stage: TREC, MS MARCO, JSON, or a retriever's log in a table
    run: RunInput,
    /// Write the run here: .json, .jsonl, .csv, .tsv, .parquet or .xlsx, and otherwise in TREC form
    #[arg(short, long, value_name = "RUN", required = true)]
    output: Option<PathBuf>,
    /// How many hits of each query to reorder; deeper ones keep their order
    #[arg(long, value_name = "N", default_value_t = Request::DEFAULT_DEPTH)]
    depth: usize,
    /// End with `gate --candidates` on these judgements, and exit as it does
    #[arg(long, value_name = "QRELS")]
    qrels: Option<QrelsInput>,
    /// The gate's measure [default: nDCG@10]
    #[arg(short, long, value_name = "M", requires = "qrels")]
    measure: Option<String>,
    /// The texts, as a BEIR folder or a name from `falsum data list`
    #[arg(long, value_name = "DIR")]
    collection: Option<PathBuf>,
    #[command(flatten)]
    texts: CollectionFlags,
    #[command(flatten)]
    reading: RankingFlags,
    #[command(flatten)]
    models: ModelFlags,
}

impl Args {
    pub fn prepare(self, context: &Context) -> Result<Work> {
        let mut request = Request::new(self.run, self.texts.input(self.collection)?);
        request.measure = self.measure.as_deref().map(str::parse).transpose()?.unwrap_or_default();
        (request.depth, request.qrels, request.output) = (self.depth, self.qrels, self.output);
        (request.models, request.options) = (self.models.options(), self.reading.options());
        request.settings = context.settings();
        Work::making(
            move || rerank::run(&request),
            |report| Some(Product::Run(std::mem::take(&mut report.run).into())),
        )
    }
}
