//! `falsum retrieve`: rank a corpus for each query, and write the run.

mod collection;
mod corpus;
mod queries;
mod request;

use falsum_data::runs;
use falsum_evidence::wording::{counted, listed};
use falsum_evidence::{Finding, Result};
use falsum_models::{Embedder, Reranker};
use falsum_search::{Bm25, Bm25Parameters, Corpus, Ranking, dense_search, fuse, rerank};
use serde::Serialize;

pub use collection::queries;
pub use request::{Columns, CorpusInput, Method, Request, Rerank};

use self::collection::Collection;
use crate::FORMAT;
use crate::inputs::models::{Provenance, Work};
use crate::inputs::runs::Run;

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

impl crate::Report for Report {
    fn findings(&self) -> &[Finding] {
        &self.findings
    }
}

/// Ranks the corpus for every query.
pub fn run(request: &Request) -> Result<Report> {
    let _guard = crate::guard_outputs();
    request.check()?;
    let mut findings = Vec::new();
    let Collection { name, corpus, queries, qrels } = Collection::read(request, &mut findings)?;
    if let Some(path) = &request.output {
        let documents = (0..corpus.document_count()).map(|document| corpus.id(document));
        runs::check_output(path, queries.iter().map(|query| query.id.as_str()).chain(documents))?;
    }
    let runtime = request.models.runtime();
    let embedder = (request.method != Method::Bm25).then(|| request.models.embedder()).transpose()?;
    let reranker =
        request.rerank.as_ref().map(|stage| Reranker::load(stage.model.as_deref(), &runtime)).transpose()?;

    let texts: Vec<_> = queries.iter().map(|query| query.text.as_str()).collect();
    let rerank_depth = request.rerank.as_ref().map(|stage| stage.depth.unwrap_or(request.k));
    let mut rankings =
        first_stage(request, &corpus, &texts, request.k.max(rerank_depth.unwrap_or(0)), embedder.as_ref())?;
    if let (Some(reranker), Some(depth)) = (&reranker, rerank_depth) {
        rerank(&corpus, &texts, &mut rankings, depth, |pairs| reranker.score(pairs))?;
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
    findings.extend(
        embedder.iter().flat_map(Embedder::findings).chain(reranker.iter().flat_map(Reranker::findings)),
    );
    let models = embedder.iter().map(Embedder::provenance).chain(reranker.iter().map(Reranker::provenance));
    let used_bm25 = request.method != Method::Dense;
    Ok(Report {
        format: FORMAT,
        method: request.method,
        corpus: name,
        documents: corpus.document_count(),
        passages: corpus.passages().len(),
        queries: queries.len(),
        k: request.k,
        k1: used_bm25.then_some(request.k1),
        b: used_bm25.then_some(request.b),
        rerank_depth,
        models: models.cloned().collect(),
        output: request.output.as_ref().map(|path| path.display().to_string()),
        qrels: qrels.map(|path| path.display().to_string()),
        timings: embedder.iter().map(Embedder::work).chain(reranker.iter().map(Reranker::work)).collect(),
        findings,
        run,
    })
}

fn first_stage(
    request: &Request,
    corpus: &Corpus,
    queries: &[&str],
    k: usize,
    embedder: Option<&Embedder>,
) -> Result<Vec<Ranking>> {
    let bm25 = |k| Bm25::index(corpus, Bm25Parameters { k1: request.k1, b: request.b }).search(queries, k);
    let Some(embedder) = embedder else { return Ok(bm25(k)) };
    let embedded = embedder.queries(queries)?;
    let dense = |k| {
        let embed = |passages: &[String]| embedder.documents(passages);
        dense_search(corpus, embedded.view(), k, embed, |queries, passages| {
            embedder.similarities(queries, passages)
        })
    };
    if request.method == Method::Dense {
        return dense(k);
    }
    let depth = k.max(FUSION_DEPTH);
    Ok(dense(depth)?.iter().zip(&bm25(depth)).map(|(dense, sparse)| fuse(&[dense, sparse], k)).collect())
}

fn no_hits(queries: &[&str]) -> Option<Finding> {
    (!queries.is_empty()).then(|| {
        let (count, names) = (counted(queries.len(), "query shares", "queries share"), listed(queries));
        let message = format!(
            "{count} no term with the corpus: {names}. A query without hits scores 0. Try --with hybrid."
        );
        Finding::warn("no-hits", message)
    })
}
