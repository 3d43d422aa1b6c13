use falsum_evidence::{Code, Finding, Level};
use falsum_retrieval::{Aggregation, Evaluation, Measure};
use serde::Serialize;

use super::ByMeasure;

/// Unjudged documents are counted this deep when no measure has a cutoff.
const USUAL_DEPTH: usize = 10;
/// A narrower range of tie orders doesn't show in four decimals.
const VISIBLE_RANGE: f64 = 1e-4;
/// With a larger share unjudged, the judgements probably didn't pool systems like this one.
const WORRYING_UNJUDGED: f64 = 0.1;

/// What could overturn a run's figures.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Doubts {
    /// The lowest and the highest figure over every order of documents with equal scores.
    pub tie_range: ByMeasure<[f64; 2]>,
    /// The share of queries whose score depends on that order.
    pub tie_share: ByMeasure<f64>,
    /// The share of the documents in the top ranks that the qrels don't list. `None` if there are none.
    pub unjudged_share: Option<f64>,
    /// How many ranks that is: the first cutoff among the measures, or else 10.
    pub unjudged_depth: usize,
}

impl Doubts {
    pub(crate) fn of(name: &str, run: Evaluation, measures: &[Measure], findings: &mut Vec<Finding>) -> Self {
        let ranges: ByMeasure<_> =
            measures.iter().map(|measure| (*measure, run.tie_ranges(measure))).collect();
        let ends = |measure: &Measure, ranges: &Vec<[f64; 2]>| {
            [0, 1].map(|end| measure.aggregate(&ranges.iter().map(|range| range[end]).collect::<Vec<_>>()))
        };
        let share = |_: &Measure, ranges: &Vec<[f64; 2]>| {
            ranges.iter().filter(|[worst, best]| worst < best).count() as f64 / ranges.len() as f64
        };
        let unjudged_depth = measures.iter().find_map(Measure::cutoff).unwrap_or(USUAL_DEPTH);
        let doubts = Self {
            tie_range: ranges.map(ends),
            tie_share: ranges.map(share),
            unjudged_share: run.unjudged_share(unjudged_depth),
            unjudged_depth,
        };
        findings.extend(doubts.tied_scores(name));
        findings.extend(
            doubts.unjudged_documents(name, run.qrels().exact_rows().any(|(_, _, grade)| grade <= 0.0)),
        );
        doubts
    }

    /// Speaks of the measure that ties move most.
    fn tied_scores(&self, name: &str) -> Option<Finding> {
        let movable = self.tie_range.iter().filter(|(measure, _)| measure.aggregation() != Aggregation::Sum);
        let width = |[worst, best]: &[f64; 2]| best - worst;
        let (measure, range) = movable.min_by(|a, b| width(b.1).total_cmp(&width(a.1)))?;
        let message = format!(
            "{name}: tied scores change {measure} on {:.1}% of queries. Another order of the ties could put \
             its mean anywhere from {:.4} to {:.4}, so look to that range before trusting a small difference.",
            100.0 * self.tie_share.get(measure)?,
            range[0],
            range[1]
        );
        (width(range) >= VISIBLE_RANGE).then(|| Finding::warn(Code::TiedScores, message))
    }

    fn unjudged_documents(&self, name: &str, qrels_list_nonrelevant: bool) -> Option<Finding> {
        let code = Code::UnjudgedDocuments;
        let Some(share) = self.unjudged_share else {
            return Some(Finding::warn(
                code,
                format!("{name} retrieved nothing, so it has no unjudged share."),
            ));
        };
        let (level, advice) = match qrels_list_nonrelevant {
            true => (Level::Warn, "Judge them, or check the result with Bpref."),
            false => (Level::Info, "That is usual when the qrels list only relevant documents."),
        };
        let effect = match self.tie_range.iter().all(|(measure, _)| measure.is_judged_only()) {
            true => "are left out, which can flatter the run",
            false => "count as not relevant",
        };
        let message = format!(
            "{name}: {:.1}% of the documents in the top {} are unjudged, and {effect}. {advice}",
            100.0 * share,
            self.unjudged_depth
        );
        (share > WORRYING_UNJUDGED).then(|| Finding::new(level, code, message))
    }
}
