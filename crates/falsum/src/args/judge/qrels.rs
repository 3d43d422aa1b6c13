use falsum_commands::judge::{self, QrelsRequest};
use falsum_data::runs::qrels_table;

use crate::args::flags::collection::CollectionFlags;
use crate::args::flags::critics::text;
use crate::args::flags::llm::LlmFlags;
use crate::args::flags::runs::RankingFlags;
use crate::args::prelude::*;

/// Have an LLM grade the top documents of some runs, or only the unjudged ones, and write model-labelled qrels
#[derive(FromNamed, clap::Args)]
#[command(after_help = "\
Example:
  falsum judge qrels bm25.run dense.run --corpus corpus.jsonl --queries queries.tsv --model qwen2.5:3b -o llm.qrels")]
pub struct Args {
    /// The runs whose top documents make the pool
    #[arg(required = true, value_name = "RUN")]
    runs: Vec<RunInput>,
    /// Write the qrels here: .json, .jsonl, .csv, .tsv, .parquet or .xlsx, and otherwise in TREC form
    #[arg(short, long, value_name = "QRELS", required = true)]
    output: Option<PathBuf>,
    /// How many documents each run adds for each query
    #[arg(long, value_name = "N", default_value_t = QrelsRequest::DEFAULT_DEPTH)]
    depth: usize,
    /// Keep these judgements, and grade only the unjudged documents of their queries
    #[arg(long, value_name = "QRELS")]
    qrels: Option<QrelsInput>,
    /// Grades run from 0 to this [default: the highest in --qrels, else 3]
    #[arg(long, value_name = "GRADE")]
    top_grade: Option<u8>,
    /// Your own task, with {query} and {passage} where the texts go
    #[arg(long, value_name = "FILE")]
    prompt: Option<FileInput>,
    /// The judge, as its server names it [default on Ollama: qwen2.5:3b]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Neither read nor write cached replies
    #[arg(long)]
    no_cache: bool,
    /// The texts, as a BEIR folder or a name from `falsum data list`
    #[arg(long, value_name = "DIR")]
    collection: Option<PathBuf>,
    #[command(flatten)]
    texts: CollectionFlags,
    #[command(flatten)]
    reading: RankingFlags,
    #[command(flatten)]
    llm: LlmFlags,
}

impl Args {
    pub fn prepare(self, _: &Context) -> Result<Work> {
        let mut request = QrelsRequest::new(self.runs, self.texts.input(self.collection)?);
        (request.depth, request.qrels, request.top_grade) = (self.depth, self.qrels, self.top_grade);
        (request.model, request.llm, request.cache) = (self.model, self.llm.options(), !self.no_cache);
        (request.prompt, request.output) = (text(self.prompt.as_ref())?, self.output);
        request.options = self.reading.options();
        Work::making(
            move || judge::qrels(&request),
            |report| qrels_table(&report.qrels).ok().map(Product::Table),
        )
    }
}
