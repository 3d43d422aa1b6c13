use falsum_commands::retrieve::{self, CorpusInput, Method, Request, Rerank};

use crate::args::flags::models::EmbedderFlags;
use crate::args::flags::tables::TableFlags;
use crate::args::prelude::*;

/// Rank a corpus for each query with BM25, embeddings or both, and write the run
#[derive(FromNamed, clap::Args)]
#[command(after_help = "\
Example:
  falsum retrieve scifact --with dense -o dense.run
  falsum retrieve --corpus docs --queries golden.csv --with hybrid --rerank -k 20 -o run.jsonl")]
pub struct Args {
    /// A BEIR folder, or a name from `falsum data list`
    #[arg(value_name = "DIR")]
    collection: Option<PathBuf>,
    /// The method
    #[arg(long = "with", value_enum, ignore_case = true)]
    method: Method,
    /// Write the run here: .json, .jsonl, .csv, .tsv, .parquet or .xlsx, and otherwise in TREC form
    #[arg(short, long, value_name = "RUN", required = true)]
    output: Option<PathBuf>,
    /// Run the queries that this split of DIR judges [default: test]
    #[arg(long)]
    split: Option<String>,
    /// Your own corpus: a table of passages, or a folder of text and Markdown files
    #[arg(long, value_name = "CORPUS")]
    corpus: Option<TableInput>,
    /// Your own queries: a table, or a .txt file with one a line
    #[arg(long, value_name = "TABLE")]
    queries: Option<TableInput>,
    /// Rank the passages of a --corpus folder (faq.md#3) instead of its files (faq.md)
    #[arg(long, requires = "corpus")]
    passages: bool,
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
    /// The corpus's column of ids
    #[arg(long, value_name = "COLUMN")]
    doc_column: Option<String>,
    /// The corpus's columns of text, joined by spaces [default: the title and the text]
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    text: Vec<String>,
    /// The queries' column of ids; without one, a query's text is its id
    #[arg(long, value_name = "COLUMN")]
    query_column: Option<String>,
    /// The queries' column of text
    #[arg(long, value_name = "COLUMN")]
    query_text_column: Option<String>,
    /// The queries' sheet, where --sheet is the corpus's
    #[arg(long, value_name = "NAME", requires = "queries")]
    query_sheet: Option<String>,
    /// The queries' list of rows, where --rows is the corpus's
    #[arg(long, value_name = "PATH", requires = "queries")]
    query_rows: Option<String>,
    #[command(flatten)]
    tables: TableFlags,
    #[command(flatten)]
    models: EmbedderFlags,
}

impl Args {
    pub fn prepare(self, _: &Context) -> Result<Work> {
        let mut request = Request::new(self.method);
        let folder =
            self.corpus.as_ref().and_then(TableInput::path).filter(|path| path.is_dir()).map(PathBuf::from);
        request.corpus = match (folder, self.passages) {
            (Some(folder), true) => Some(CorpusInput::Passages(folder)),
            (None, true) => {
                return Err(Error::usage(
                    "only a folder's files are cut into passages",
                    "Leave out --passages.",
                ));
            }
            (Some(folder), false) => Some(CorpusInput::Files(folder)),
            (None, false) => self.corpus.map(|table| CorpusInput::Table(self.tables.input(table))),
        };
        request.rerank = self.rerank.map(|model| {
            let mut stage = Rerank::default();
            (stage.model, stage.depth) = (model, self.rerank_depth);
            stage
        });
        request.collection = self.collection;
        request.split = self.split;
        // The flags for reading a table are the corpus's if it is one, and otherwise the queries'.
        let are_taken = matches!(request.corpus, Some(CorpusInput::Table(_)));
        request.queries = self.queries.map(|table| {
            let mut table = if are_taken { table } else { self.tables.input(table) };
            (table.sheet, table.rows) = (self.query_sheet.or(table.sheet), self.query_rows.or(table.rows));
            table
        });
        request.columns.document_id = self.doc_column;
        request.columns.text = self.text;
        request.columns.query_id = self.query_column;
        request.columns.query_text = self.query_text_column;
        (request.k, request.k1, request.b) = (self.k, self.k1, self.b);
        request.models = self.models.options();
        request.output = self.output;
        Work::making(
            move || retrieve::run(&request),
            |report| Some(Product::Run(std::mem::take(&mut report.run).into())),
        )
    }
}
