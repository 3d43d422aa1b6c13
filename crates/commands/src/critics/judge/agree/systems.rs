//! Whether a judge's qrels put systems in the order that the reference's do.

use falsum_calibration::grades::order_of_systems;
use falsum_evidence::wording::{counted, quoted};
use falsum_evidence::{Code, Error, Finding, Result};
use falsum_retrieval::Evaluation;
use falsum_stats::Bootstrap;
use serde::Serialize;

use super::AgreeRequest;
use super::scale::Scale;
use crate::inputs::runs::{Judged, Measure, NoAnswer, Qrels, QrelsInput};
use crate::judge::grade::Grade;

const RESAMPLES: usize = 2000;

/// The runs by one measure, under the reference and under a judge, on the queries that both grade.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct SystemOrder {
    /// The measure.
    pub measure: Measure,
    /// Kendall's τ-b between the two lists of means.
    pub kendall_tau: Option<f64>,
    /// Its interval, from resampling the queries.
    pub kendall_tau_ci: Option<[f64; 2]>,
    /// Whether the same runs come first in both.
    pub same_best: bool,
    /// The runs, best first by the reference.
    pub runs: Vec<SystemMeans>,
}

/// One run's mean under each set of judgements.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct SystemMeans {
    /// The run's name.
    pub name: String,
    /// Under the reference.
    pub reference: f64,
    /// Under the judge.
    pub judge: f64,
}

pub(super) fn orders(
    request: &AgreeRequest,
    [reference, judge]: [&Qrels; 2],
    name: &str,
    scale: &Scale,
    findings: &mut Vec<Finding>,
) -> Result<Vec<SystemOrder>> {
    if request.runs.len() < 2 {
        return Err(Error::usage("one run has no order", "Give --run two runs or more."));
    }
    let on_scale = |qrels: &Qrels| {
        let counts = |grade: f64| scale.grades.is_empty() || scale.place(&Grade::Number(grade)).is_some();
        Qrels::from_exact_grades(qrels.exact_rows().filter(|row| counts(row.2)))
    };
    let (reference, judge) = (on_scale(reference)?, on_scale(judge)?);
    let mut options = request.options.clone();
    (options.grade_column, options.gold_column) = (None, None);
    // Both sides must keep the same queries.
    options.no_answer = NoAnswer::Zero;
    let load = |qrels: &Qrels, other: &Qrels| {
        let shared =
            Qrels::from_exact_grades(qrels.exact_rows().filter(|row| other.queries().find(row.0).is_some()))?;
        Judged::load(&QrelsInput::memory(shared), &request.runs, &options, &request.measures)
    };
    let (trusted, judged) = (load(&reference, &judge)?, load(&judge, &reference)?);
    let new: Vec<_> =
        trusted.findings.iter().filter(|finding| !findings.contains(finding)).cloned().collect();
    findings.extend(new);
    // Both sides hold the same queries, and so number them alike.
    let queries = trusted.shared_queries()?;
    let bootstrap = Bootstrap::new(request.settings.seed, request.settings.alpha).with_resamples(RESAMPLES);
    let orders: Vec<_> = request
        .measures
        .iter()
        .map(|measure| order(measure, [&trusted, &judged], &queries, bootstrap))
        .collect();
    findings.extend(orders.iter().filter_map(|order| doubt(order, name, queries.len())));
    Ok(orders)
}

fn order(measure: &Measure, sides: [&Judged; 2], queries: &[usize], bootstrap: Bootstrap) -> SystemOrder {
    let scores = sides.map(|side| -> Vec<_> {
        side.runs.iter().map(|run| Evaluation::new(&side.qrels, &run.run, queries).scores(measure)).collect()
    });
    let [reference, judge] =
        scores.each_ref().map(|runs| Vec::from_iter(runs.iter().map(|run| measure.aggregate(run))));
    let best = |means: &[f64]| -> Vec<bool> {
        means.iter().map(|mean| means.iter().all(|other| mean >= other)).collect()
    };
    let mut runs: Vec<_> = (sides[0].runs.iter().zip(reference.iter().zip(&judge)))
        .map(|(run, (&reference, &judge))| SystemMeans { name: run.name.clone(), reference, judge })
        .collect();
    runs.sort_by(|a, b| b.reference.total_cmp(&a.reference));
    let tau = order_of_systems(&scores, &|scores| measure.aggregate(scores), bootstrap);
    let (kendall_tau, kendall_tau_ci) = (tau.map(|tau| tau.value), tau.and_then(|tau| tau.ci));
    SystemOrder {
        measure: *measure,
        kendall_tau,
        kendall_tau_ci,
        same_best: best(&reference) == best(&judge),
        runs,
    }
}

fn doubt(order: &SystemOrder, judge: &str, queries: usize) -> Option<Finding> {
    let (judge, measure) = (quoted(judge), &order.measure);
    if order.kendall_tau.is_none() {
        let message = format!("For {judge}, τ is undefined: every run has the same {measure} on one side.");
        return Some(Finding::info(Code::UndefinedFigure, message));
    }
    let message = format!(
        "By {measure} on {}, {judge} and the reference differ on the best run. See with `falsum compare` whether \
         the reference itself can tell the leaders apart.",
        counted(queries, "query", "queries")
    );
    (!order.same_best).then(|| Finding::warn(Code::OtherBestRun, message))
}
