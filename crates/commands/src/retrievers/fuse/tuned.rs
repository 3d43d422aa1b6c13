//! Tuning the weights, and scoring the result both honestly and not.

use falsum_evidence::{Finding, Result};
use falsum_retrieval::Evaluation;
use falsum_retrieval::fusion::Fusion;
use serde::Serialize;

use super::Request;
use crate::inputs::runs::{Held, Judged, Measure, QrelsInput, Run, RunInput};

/// What tuning chose, and what that scores. Every figure is a mean over the same queries.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Tuned {
    /// The judgements.
    pub qrels: String,
    /// What was raised.
    pub measure: Measure,
    /// How many queries the figures are over.
    pub queries: usize,
    /// The run that is written, in which each query has weights that were chosen without it.
    pub honest: f64,
    /// The weights that are best on all the queries, scored on those same queries.
    pub flattering: f64,
    /// Fusion without tuning.
    pub equal_weights: f64,
    /// Each run alone.
    pub alone: Vec<f64>,
    /// How many sets of weights were tried.
    pub candidates: usize,
    /// The folds.
    pub folds: Vec<Fold>,
}

/// Some of the judged queries.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Fold {
    /// How many.
    pub queries: usize,
    /// Their weights, which were chosen on the other folds.
    pub weights: Vec<f64>,
}

/// The out-of-fold run, the weights for new queries, and the figures.
pub(super) fn tune(
    request: &Request,
    qrels: String,
    held: &Held,
    fusion: &Fusion,
    findings: &mut Vec<Finding>,
) -> Result<(Run, Vec<f64>, Tuned)> {
    let measure = request.measure;
    measure.check(&held.qrels)?;
    let tuning = fusion.tune(&held.qrels, &measure, request.folds, request.settings.seed)?;
    let run = fusion.run(|query| tuning.out_of_fold(query))?;
    let equal = vec![1.0 / held.runs.len() as f64; held.runs.len()];
    let fused = [run.clone(), fusion.run(|_| &tuning.overall)?, fusion.run(|_| &equal)?];
    let fused = fused.map(|run| RunInput::memory("the fused run", run));
    let alone = held.names.iter().zip(&held.runs).map(|(name, run)| RunInput::memory(name, run.clone()));
    let inputs: Vec<_> = fused.into_iter().chain(alone).collect();
    let mut judged =
        Judged::load(&QrelsInput::memory(held.qrels.clone()), &inputs, &held.for_scoring, &[measure])?;
    // What is said of the first run would be said again of each of the others.
    for finding in std::mem::take(&mut judged.findings) {
        if findings.iter().all(|earlier| earlier.code != finding.code) {
            findings.push(finding);
        }
    }
    let queries = judged.shared_queries()?;
    let scores =
        judged.runs.iter().map(|input| Evaluation::new(&judged.qrels, &input.run, &queries).scores(&measure));
    let mut means: Vec<_> = scores.map(|scores| measure.aggregate(&scores)).collect();
    let alone = means.split_off(3);
    let tuned = Tuned {
        qrels,
        measure,
        queries: queries.len(),
        honest: means[0],
        flattering: means[1],
        equal_weights: means[2],
        alone,
        candidates: tuning.candidates,
        folds: tuning
            .folds
            .into_iter()
            .map(|fold| Fold { queries: fold.queries, weights: fold.weights })
            .collect(),
    };
    Ok((run, tuning.overall, tuned))
}
