use std::fmt;
use std::path::PathBuf;

use falsum_evidence::{Error, Result};
use falsum_search::Bm25Parameters;
use serde::Serialize;

use crate::inputs::models::ModelOptions;
use crate::inputs::tables::TableInput;

/// What to search, for what, and how.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Request {
    /// The first stage.
    pub method: Method,
    /// A BEIR folder or a name in the catalogue, which supplies whichever of `corpus` and `queries` is missing.
    pub collection: Option<PathBuf>,
    /// Run the collection's queries that this split judges. The default is `test`, or every query if
    /// the collection has no judgements.
    pub split: Option<String>,
    /// The documents.
    pub corpus: Option<CorpusInput>,
    /// The queries: a table, or a `.txt` file with one a line.
    pub queries: Option<TableInput>,
    /// Columns whose names aren't the usual ones.
    pub columns: Columns,
    /// The most hits to keep for a query.
    pub k: usize,
    /// BM25's term saturation.
    pub k1: f64,
    /// BM25's length normalisation.
    pub b: f64,
    /// A second stage.
    pub rerank: Option<Rerank>,
    /// The embedder, and where the models run.
    pub models: ModelOptions,
    /// Where to write the run. The report holds it either way.
    pub output: Option<PathBuf>,
}

/// A first stage of retrieval.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Method {
    /// Stemmed English terms, with Lucene's scoring.
    Bm25,
    /// Exact search over embeddings.
    Dense,
    /// Both, by reciprocal rank fusion.
    Hybrid,
}

/// A user's own documents.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum CorpusInput {
    /// A row a passage.
    Table(TableInput),
    /// Text and Markdown files. Each is cut into passages, and ranked by its best one.
    Files(PathBuf),
    /// The same, but each passage is ranked on its own, with an id such as `faq.md#3`.
    Passages(PathBuf),
}

/// The names of columns, where they aren't the usual ones.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Columns {
    /// The corpus's ids.
    pub document_id: Option<String>,
    /// The corpus's text. Several columns are joined by spaces.
    pub text: Vec<String>,
    /// The queries' ids.
    pub query_id: Option<String>,
    /// The queries' text.
    pub query_text: Option<String>,
}

/// A cross-encoder that reorders the first stage's best hits.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Rerank {
    /// A name on the hub or a folder, in place of the default model.
    pub model: Option<String>,
    /// How many hits to reorder, in place of k.
    pub depth: Option<usize>,
}

impl Request {
    /// The default for [`Self::k`].
    pub const DEFAULT_K: usize = 100;

    /// A request that still needs a `collection`, or a `corpus` and `queries`.
    pub fn new(method: Method) -> Self {
        let Bm25Parameters { k1, b } = Bm25Parameters::default();
        Self {
            method,
            collection: None,
            split: None,
            corpus: None,
            queries: None,
            columns: Columns::default(),
            k: Self::DEFAULT_K,
            k1,
            b,
            rerank: None,
            models: ModelOptions::default(),
            output: None,
        }
    }

    pub(super) fn check(&self) -> Result<()> {
        let (cause, remedy): (String, _) = if self.k == 0 {
            ("no hit would be kept".into(), "Give -k a value of 1 or more.")
        } else if self.rerank.as_ref().is_some_and(|stage| stage.depth == Some(0)) {
            ("no hit would be reranked".into(), "Give --rerank-depth a value of 1 or more.")
        } else if !(0.0..=1000.0).contains(&self.k1) {
            (format!("k1 is {}", self.k1), "Give --k1 a value from 0 to 1000. It is usually near 1.")
        } else if !(0.0..=1.0).contains(&self.b) {
            (format!("b is {}", self.b), "Give --b a value from 0 to 1.")
        } else if self.method == Method::Bm25 && !self.models.models.is_empty() {
            ("BM25 runs no embedder".into(), "Leave out --model. A reranker is named by --rerank NAME.")
        } else if self.split.is_some() && self.queries.is_some() {
            ("a split chooses among a collection's own queries".into(), "Leave out --split or --queries.")
        } else {
            return self.output.as_deref().map_or(Ok(()), falsum_data::output::check_writable);
        };
        Err(Error::usage(cause, remedy))
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Bm25 => "bm25",
            Self::Dense => "dense",
            Self::Hybrid => "hybrid",
        })
    }
}
