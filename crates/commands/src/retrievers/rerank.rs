//! `falsum rerank`: reorder the top of anyone's run with a cross-encoder, and test that it helped.

use std::collections::BTreeMap;
use std::path::PathBuf;

use falsum_data::runs;
use falsum_evidence::{Error, Finding, Outcome, Result};
use falsum_models::Reranker;
use falsum_search::{Corpus, Hit, Ranking, Reread, rerank};
use serde::Serialize;

use crate::gate::{self, GateMeasure};
use crate::inputs::collection::{CollectionInput, Excerpt};
use crate::inputs::models::{ModelOptions, Provenance, Work};
use crate::inputs::runs::{Held, Measure, QrelsInput, Run, RunInput, RunOptions};
use crate::report::report;
use crate::{FORMAT, Settings};

/// What to rerank, and how.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Request {
    /// The first stage.
    pub run: RunInput,
    /// The texts of its queries and documents.
    pub collection: CollectionInput,
    /// How many hits of each query to reorder. Deeper ones keep their order.
    pub depth: usize,
    /// The cross-encoder, and where it runs.
    pub models: ModelOptions,
    /// With judgements, the new run is put through the gate against its candidates.
    pub qrels: Option<QrelsInput>,
    /// The gate's measure.
    pub measure: Measure,
    /// Where to write the run. The report holds it either way.
    pub output: Option<PathBuf>,
    /// How the run and the qrels are read.
    pub options: RunOptions,
    /// The gate's seed and level.
    pub settings: Settings,
}

impl Request {
    /// The default for [`Self::depth`].
    pub const DEFAULT_DEPTH: usize = 100;

    /// A request for the default model.
    pub fn new(run: impl Into<RunInput>, collection: CollectionInput) -> Self {
        Self {
            run: run.into(),
            collection,
            depth: Self::DEFAULT_DEPTH,
            models: ModelOptions::default(),
            qrels: None,
            measure: Measure::default(),
            output: None,
            options: RunOptions::default(),
            settings: Settings::default(),
        }
    }
}

/// The new run, and what the gate made of it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this report.
    pub format: u32,
    /// The first stage's file, or its name if it was in memory.
    pub first_stage: String,
    /// Where the documents came from.
    pub corpus: String,
    /// How many queries were reranked.
    pub queries: usize,
    /// The most hits that were reordered for one.
    pub depth: usize,
    /// How many were reordered in all.
    pub hits: usize,
    /// The cross-encoder.
    pub model: Provenance,
    /// The file that the run was written to.
    pub output: Option<String>,
    /// The gate's report, if judgements were given. Its findings are among this report's.
    pub gate: Option<gate::Report>,
    /// What the model computed, and how long it took.
    pub timings: Work,
    /// What the command noticed.
    pub findings: Vec<Finding>,
    /// The run.
    #[serde(skip)]
    pub run: Run,
}

report!(Report, |report| report.gate.as_ref().map_or(Outcome::Done, crate::Report::outcome));

/// Reranks every query that has a text, writes the run, and then gates it.
pub fn run(request: &Request) -> Result<Report> {
    let _guard = crate::guard_outputs();
    if request.depth == 0 {
        return Err(Error::usage("no hit would be reranked", "Give `--depth` a value of 1 or more."));
    }
    request.settings.check()?;
    GateMeasure::from(request.measure).check()?;
    let Held { mut runs, qrels, for_scoring, mut findings, .. } =
        Held::load(std::slice::from_ref(&request.run), request.qrels.as_ref(), &request.options)?;
    let first_stage = runs.remove(0);
    let ranked = |query: &str| {
        let hits = first_stage.ranking(query).unwrap_or_default();
        hits.iter().map(|hit| first_stage.documents().name(hit.document))
    };
    let heads: Vec<_> = first_stage
        .queries()
        .iter()
        .map(|query| (query, ranked(query).take(request.depth).collect()))
        .collect();
    let excerpt = Excerpt::read(&request.collection, &heads, &mut findings)?;
    let (ids, texts): (Vec<_>, Vec<_>) = excerpt.queries.into_iter().unzip();
    if let Some(given) = &request.qrels
        && !ids.iter().any(|query| qrels.queries().find(query).is_some())
    {
        let remedy = "Check that both files are for the same queries.";
        return Err(Error::input("it judges none of the queries to rerank", remedy).in_file(given.name()));
    }
    if let Some(path) = &request.output {
        runs::check_output(path, ids.iter().copied().chain(first_stage.documents().iter()))?;
    }

    // Hits below the depth need no text.
    let mut documents: BTreeMap<_, _> =
        first_stage.documents().iter().map(|id| (id.to_owned(), Vec::new())).collect();
    documents.extend(excerpt.documents);
    let corpus = Corpus::new(documents.into_iter().collect());
    let hit = |id: &str| Hit { document: corpus.find(id).expect("it has them all"), passage: 0, score: 0.0 };
    let mut rankings: Vec<Ranking> = ids.iter().map(|query| ranked(query).map(hit).collect()).collect();
    let reranker = Reranker::load(request.models.only()?, &request.models.runtime())?;
    rerank(&corpus, &texts, &mut rankings, request.depth, Reread::All, |pairs| reranker.score(pairs))?;
    findings.extend(reranker.findings());

    let mut run = Run::default();
    for (query, ranking) in ids.iter().zip(&rankings) {
        run.add(query, ranking.iter().map(|hit| (corpus.id(hit.document), hit.score)))?;
    }
    request.output.as_deref().map(|path| runs::write_run(path, &run, "falsum-rerank")).transpose()?;
    let mut gate = None;
    if let Some(given) = &request.qrels {
        let mut gating = gate::Request::new(
            QrelsInput::memory(qrels).named(given.name()),
            RunInput::memory("reranked", run.clone()),
        );
        gating.candidates = Some(RunInput::memory(request.run.name(), first_stage.clone()));
        (gating.measure, gating.options, gating.settings) =
            (request.measure.into(), for_scoring, request.settings);
        findings.append(&mut gate.insert(gate::run(&gating)?).findings);
    }
    Ok(Report {
        format: FORMAT,
        first_stage: request.run.path().map_or(request.run.name().into(), |path| path.display().to_string()),
        corpus: excerpt.corpus,
        queries: ids.len(),
        depth: request.depth,
        hits: rankings.iter().map(|ranking| ranking.len().min(request.depth)).sum(),
        model: reranker.provenance().clone(),
        output: request.output.as_ref().map(|path| path.display().to_string()),
        gate,
        timings: reranker.work(),
        findings,
        run,
    })
}
