use falsum_commands::inputs::collection::CollectionInput;
use falsum_commands::inputs::models::Similarity;
use falsum_commands::retrieve::{self, EmbeddingServer, Embeddings, Method, Request, Rerank};

use crate::args::flags::collection::CollectionFlags;
use crate::args::flags::models::EmbedderFlags;
use crate::args::prelude::*;

const VECTORS: &str = "Another embedder";

/// Rank a corpus for each query with BM25, embeddings or both, and write the run
#[derive(FromNamed, clap::Args)]
#[command(after_help = "\
Example:
  falsum retrieve scifact --with dense -o dense.run
  falsum retrieve --corpus docs --queries golden.csv --with hybrid --rerank -k 20 -o run.jsonl
  falsum retrieve scifact --doc-embeddings docs.npy --query-embeddings queries.npy -o mine.run")]
pub struct Args {
    /// A BEIR folder, or a name from `falsum data list`
    #[arg(value_name = "DIR")]
    collection: Option<PathBuf>,
    /// The method [default with given or served embeddings: dense]
    #[arg(long = "with", value_enum, ignore_case = true)]
    method: Option<Method>,
    /// Write the run here: .json, .jsonl, .csv, .tsv, .parquet or .xlsx, and otherwise in TREC form
    #[arg(short, long, value_name = "RUN", required = true)]
    output: Option<PathBuf>,
    /// The most hits to keep for a query
    #[arg(short, default_value_t = Request::DEFAULT_K)]
    k: usize,
    /// Reorder the hits with a cross-encoder [default: cross-encoder/ms-marco-MiniLM-L6-v2]
    #[arg(long, value_name = "NAME")]
    rerank: Option<Option<String>>,
    /// How many hits to reorder [default: k]
    #[arg(long, value_name = "N", requires = "rerank")]
    rerank_depth: Option<usize>,
    /// BM25's term saturation
    #[arg(long, default_value_t = Request::new(Method::Bm25).k1)]
    k1: f64,
    /// BM25's length normalisation
    #[arg(long, default_value_t = Request::new(Method::Bm25).b)]
    b: f64,
    #[command(flatten)]
    texts: CollectionFlags,
    /// The documents' vectors: .npy or Parquet, in f16, f32 or f64, and of any size
    #[arg(long, value_name = "FILE", requires = "query_embeddings", help_heading = VECTORS)]
    doc_embeddings: Option<FileInput>,
    /// The queries' vectors
    #[arg(long, value_name = "FILE", requires = "doc_embeddings", help_heading = VECTORS)]
    query_embeddings: Option<FileInput>,
    /// The id of each document's vector, one a line [default: Parquet's own, else those of the corpus's rows]
    #[arg(long, value_name = "FILE", requires = "doc_embeddings", help_heading = VECTORS)]
    doc_ids: Option<FileInput>,
    /// The id of each query's vector, one a line
    #[arg(long, value_name = "FILE", requires = "query_embeddings", help_heading = VECTORS)]
    query_ids: Option<FileInput>,
    /// Embed with the --model of a server that speaks OpenAI's embeddings protocol
    #[arg(long, value_name = "URL", help_heading = VECTORS)]
    embed_url: Option<String>,
    /// The environment variable with its key [default: OPENAI_API_KEY]
    #[arg(long, value_name = "NAME", requires = "embed_url", help_heading = VECTORS)]
    embed_key_env: Option<String>,
    /// The most requests in flight at once
    #[arg(long, value_name = "N", default_value_t = EmbeddingServer::new("").concurrency, help_heading = VECTORS)]
    concurrency: usize,
    /// How long one request may take
    #[arg(long, value_name = "SECONDS", default_value_t = EmbeddingServer::new("").timeout, help_heading = VECTORS)]
    timeout: f64,
    /// How many times to send a request again after a time-out, a rate limit or a server's fault
    #[arg(long, value_name = "N", default_value_t = EmbeddingServer::new("").retries, help_heading = VECTORS)]
    retries: u32,
    /// How given or served vectors are compared [default: cosine]
    #[arg(long, value_enum, ignore_case = true, value_name = "NAME", help_heading = VECTORS)]
    similarity: Option<Similarity>,
    #[command(flatten)]
    models: EmbedderFlags,
}

impl Args {
    pub fn prepare(self, _: &Context) -> Result<Work> {
        let has_vectors = self.doc_embeddings.is_some() || self.embed_url.is_some();
        let Some(method) = self.method.or(has_vectors.then_some(Method::Dense)) else {
            return Err(Error::usage("no method is named", "Give `--with` one of bm25, dense and hybrid."));
        };
        let mut request = Request::new(method);
        let CollectionInput { folder, split, corpus, queries, columns, .. } =
            self.texts.input(self.collection)?;
        (request.collection, request.split, request.columns) = (folder, split, columns);
        (request.corpus, request.queries, request.similarity) = (corpus, queries, self.similarity);
        request.embeddings = self.doc_embeddings.zip(self.query_embeddings).map(|(documents, queries)| {
            let mut files = Embeddings::new(documents, queries);
            (files.document_ids, files.query_ids) = (self.doc_ids, self.query_ids);
            files
        });
        request.server = self.embed_url.map(|url| {
            let mut server = EmbeddingServer::new(url);
            (server.key_variable, server.concurrency) = (self.embed_key_env, self.concurrency);
            (server.timeout, server.retries) = (self.timeout, self.retries);
            server
        });
        request.rerank = self.rerank.map(|model| {
            let mut stage = Rerank::default();
            (stage.model, stage.depth) = (model, self.rerank_depth);
            stage
        });
        (request.k, request.k1, request.b) = (self.k, self.k1, self.b);
        request.models = self.models.options();
        request.output = self.output;
        Work::making(
            move || retrieve::run(&request),
            |report| Some(Product::Run(std::mem::take(&mut report.run).into())),
        )
    }
}
