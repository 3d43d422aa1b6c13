use std::fmt;
use std::path::PathBuf;

use falsum_critics::llm::EmbeddingServer;
use falsum_evidence::{Error, Result};
use falsum_search::Bm25Parameters;
use serde::Serialize;

use crate::inputs::FileInput;
use crate::inputs::collection::{CollectionInput, Columns, CorpusInput};
use crate::inputs::models::{ModelOptions, Similarity};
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
    /// Vectors that were made elsewhere, in place of the embedder's.
    pub embeddings: Option<Embeddings>,
    /// A server that embeds, in place of a local model. `models` names its model and the prompts.
    pub server: Option<EmbeddingServer>,
    /// How the vectors of either are compared. The default is the cosine.
    pub similarity: Option<Similarity>,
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

/// Files of vectors, each `.npy` or Parquet.
///
/// A row is named by a list of ids, by a Parquet file's own column, by the same row of the corpus or the
/// queries, or failing all those, by its number from 0.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Embeddings {
    /// One row a document.
    pub documents: FileInput,
    /// One row a query.
    pub queries: FileInput,
    /// A text file with the id of each row of `documents`, one a line.
    pub document_ids: Option<FileInput>,
    /// The same for `queries`.
    pub query_ids: Option<FileInput>,
}

impl Embeddings {
    /// The documents' vectors and the queries'.
    pub fn new(documents: impl Into<FileInput>, queries: impl Into<FileInput>) -> Self {
        Self { documents: documents.into(), queries: queries.into(), document_ids: None, query_ids: None }
    }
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
            embeddings: None,
            server: None,
            similarity: None,
            output: None,
        }
    }

    pub(super) fn located(&self) -> Result<CollectionInput> {
        let Self { collection: folder, split, corpus, queries, columns, .. } = self.clone();
        CollectionInput { folder, split, corpus, queries, columns }.located()
    }

    /// Whether anything will read the documents' text.
    pub(super) fn reads_text(&self) -> bool {
        self.embeddings.is_none() || self.method != Method::Dense || self.rerank.is_some()
    }

    pub(super) fn check(&self) -> Result<()> {
        let ModelOptions { models, query_prompt, document_prompt, .. } = &self.models;
        let is_foreign = self.embeddings.is_some() || self.server.is_some();
        let embeds = self.server.is_some()
            || !models.is_empty()
            || query_prompt.is_some()
            || document_prompt.is_some();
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
        } else if self.method == Method::Bm25 && is_foreign {
            ("BM25 uses no embeddings".into(), "Give `--with dense` or `--with hybrid`.")
        } else if self.embeddings.is_some() && embeds {
            (
                "the vectors are given, so nothing is embedded".into(),
                "Leave out `--model`, `--embed-url` and the prompts.",
            )
        } else if self.models.dimensions.is_some() && (is_foreign || self.method == Method::Bm25) {
            ("only a local embedder's vectors are cut short".into(), "Leave out `--dimensions`.")
        } else if self.server.is_some() && models.is_empty() {
            ("the server's model isn't named".into(), "Name it with `--model`, as the server does.")
        } else if self.similarity.is_some() && !is_foreign {
            ("a local model's files give its similarity".into(), "Leave out `--similarity`.")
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
