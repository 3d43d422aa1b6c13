//! `falsum retrieve`: rank a corpus for each query, and write the run.

mod dense;
mod given;
mod request;
mod rows;

use std::path::PathBuf;

use falsum_critics::llm::EmbeddingClient;
use falsum_data::runs;
use falsum_evidence::wording::{counted, listed};
use falsum_evidence::{Code, Finding, Result};
use falsum_models::{Embedder, Reranker};
use falsum_search::{Bm25, Bm25Parameters, Corpus, Ranking, Reread, fuse, rerank};
use serde::Serialize;

pub use falsum_critics::llm::{EmbeddingServer, ServedModel};
pub use request::{Embeddings, Method, Request, Rerank};

use self::dense::Dense;
use self::given::Given;
use crate::FORMAT;
pub use crate::inputs::collection::{Columns, CorpusInput};
use crate::inputs::collection::{Query, corpus};
use crate::inputs::models::{Provenance, Similarity, Work};
use crate::inputs::runs::Run;
use crate::report::report;

/// Hybrid search fuses at least this many hits of each ranking, so that a small k changes no rank.
const FUSION_DEPTH: usize = 1000;

/// A run, and how it was made.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this report.
    pub format: u32,
    /// The first stage.
    pub method: Method,
    /// Where the corpus came from.
    pub corpus: String,
    /// How many documents it has.
    pub documents: usize,
    /// How many passages they were cut into.
    pub passages: usize,
    /// How many queries were run.
    pub queries: usize,
    /// The most hits that a query has.
    pub k: usize,
    /// BM25's k1, if BM25 ran.
    pub k1: Option<f64>,
    /// BM25's b, if BM25 ran.
    pub b: Option<f64>,
    /// How many of each query's hits were reranked, if any.
    pub rerank_depth: Option<usize>,
    /// The embedder and the reranker, where they ran.
    pub models: Vec<Provenance>,
    /// The documents' and the queries' files of vectors, if those were given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub embeddings: Option<[String; 2]>,
    /// The server that embedded, if one did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<ServedModel>,
    /// How the vectors of either were compared.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub similarity: Option<Similarity>,
    /// The file that the run was written to.
    pub output: Option<String>,
    /// The judgements that came with the collection.
    pub qrels: Option<String>,
    /// What each of `models` computed, and how long it took.
    pub timings: Vec<Work>,
    /// What the command noticed.
    pub findings: Vec<Finding>,
    /// The run.
    #[serde(skip)]
    pub run: Run,
}

report!(Report);

/// Ranks the corpus for every query.
pub fn run(request: &Request) -> Result<Report> {
    let _guard = crate::guard_outputs();
    request.check()?;
    let mut findings = Vec::new();
    let (Collection { name, mut corpus, queries, qrels }, given) = read(request, &mut findings)?;
    let ids: Vec<_> = match &given {
        Some(given) => given.ids.iter().collect(),
        None => (0..corpus.document_count()).map(|document| corpus.id(document)).collect(),
    };
    let (documents, passages) =
        (ids.len(), if given.is_some() { ids.len() } else { corpus.passages().len() });
    if let Some(path) = &request.output {
        runs::check_output(path, queries.iter().map(|query| query.id.as_str()).chain(ids))?;
    }
    let mut dense = match given {
        Some(given) => Some(Dense::Given(given.into())),
        None => (request.method != Method::Bm25).then(|| Dense::embedding(request)).transpose()?,
    };
    let runtime = request.models.runtime();
    let reranker =
        request.rerank.as_ref().map(|stage| Reranker::load(stage.model.as_deref(), &runtime)).transpose()?;

    let texts: Vec<_> = queries.iter().map(|query| query.text.as_str()).collect();
    let rerank_depth = request.rerank.as_ref().map(|stage| stage.depth.unwrap_or(request.k));
    let depth = request.k.max(rerank_depth.unwrap_or(0));
    let mut rankings = first_stage(request, &mut corpus, &texts, depth, dense.as_mut(), &mut findings)?;
    if let (Some(reranker), Some(depth)) = (&reranker, rerank_depth) {
        rerank(&corpus, &texts, &mut rankings, depth, Reread::Found, |pairs| reranker.score(pairs))?;
    }

    let mut run = Run::default();
    for (query, ranking) in queries.iter().zip(&rankings).filter(|(_, ranking)| !ranking.is_empty()) {
        run.add(&query.id, ranking.iter().take(request.k).map(|hit| (corpus.id(hit.document), hit.score)))?;
    }
    if let Some(path) = &request.output {
        runs::write_run(
            path,
            &run,
            &format!("falsum-{}{}", request.method, if reranker.is_some() { "-rerank" } else { "" }),
        )?;
    }

    let unanswered = queries.iter().zip(&rankings).filter(|(_, ranking)| ranking.is_empty());
    findings.extend(no_hits(&unanswered.map(|(query, _)| query.id.as_str()).collect::<Vec<_>>()));
    findings.extend(reranker.iter().flat_map(Reranker::findings));
    let embedder = dense.as_ref().and_then(Dense::embedder);
    let models =
        embedder.into_iter().map(Embedder::provenance).chain(reranker.iter().map(Reranker::provenance));
    let used_bm25 = request.method != Method::Dense;
    Ok(Report {
        format: FORMAT,
        method: request.method,
        corpus: name,
        documents,
        passages,
        queries: queries.len(),
        k: request.k,
        k1: used_bm25.then_some(request.k1),
        b: used_bm25.then_some(request.b),
        rerank_depth,
        models: models.cloned().collect(),
        embeddings: (request.embeddings.as_ref())
            .map(|files| [&files.documents, &files.queries].map(|file| file.name().display().to_string())),
        server: dense.as_ref().and_then(Dense::client).map(EmbeddingClient::model),
        similarity: (dense.is_some() && embedder.is_none()).then(|| request.similarity.unwrap_or_default()),
        output: request.output.as_ref().map(|path| path.display().to_string()),
        qrels: qrels.map(|path| path.display().to_string()),
        timings: embedder
            .into_iter()
            .map(Embedder::work)
            .chain(reranker.iter().map(Reranker::work))
            .collect(),
        findings,
        run,
    })
}

/// The id and text of each query that `request` would run, for a retriever of the caller's own.
pub fn queries(request: &Request, findings: &mut Vec<Finding>) -> Result<Vec<(String, String)>> {
    let input = request.located()?;
    let queries = input.read_queries(input.split_file()?.as_deref(), findings)?;
    Ok(queries.distinct.into_iter().map(|query| (query.id, query.text)).collect())
}

/// What is searched.
struct Collection {
    name: String,
    corpus: Corpus,
    queries: Vec<Query>,
    /// The judgements of the split that chose the queries.
    qrels: Option<PathBuf>,
}

fn read(request: &Request, findings: &mut Vec<Finding>) -> Result<(Collection, Option<Given>)> {
    let input = request.located()?;
    if let Some(files) = &request.embeddings {
        let (collection, given) = Given::open(files, &input, request.reads_text(), findings)?;
        return Ok((collection, Some(given)));
    }
    let (source, qrels) = (input.corpus()?, input.split_file()?);
    let queries = input.read_queries(qrels.as_deref(), findings)?.distinct;
    let corpus = Corpus::new(corpus::read_all(&source, &input.columns, findings)?);
    Ok((Collection { name: source.name(), corpus, queries, qrels }, None))
}

fn first_stage(
    request: &Request,
    corpus: &mut Corpus,
    queries: &[&str],
    k: usize,
    dense: Option<&mut Dense>,
    findings: &mut Vec<Finding>,
) -> Result<Vec<Ranking>> {
    let bm25 = |corpus: &Corpus, k| {
        Bm25::index(corpus, Bm25Parameters { k1: request.k1, b: request.b }).search(queries, k)
    };
    let Some(dense) = dense else { return Ok(bm25(corpus, k)) };
    if request.method == Method::Dense {
        return dense.search(request, corpus, queries, k, findings);
    }
    let depth = k.max(FUSION_DEPTH);
    let nearest = dense.search(request, corpus, queries, depth, findings)?;
    Ok(nearest.iter().zip(&bm25(corpus, depth)).map(|(dense, sparse)| fuse(&[dense, sparse], k)).collect())
}

fn no_hits(queries: &[&str]) -> Option<Finding> {
    (!queries.is_empty()).then(|| {
        let (count, names) = (counted(queries.len(), "query shares", "queries share"), listed(queries));
        let message = format!(
            "{count} no term with the corpus: {names}. A query without hits scores 0. Try --with hybrid."
        );
        Finding::warn(Code::NoHits, message)
    })
}
