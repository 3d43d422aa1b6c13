//! Whether the experiment was fair.

use std::collections::BTreeSet;

use falsum_evidence::wording::{listed, quoted};
use falsum_evidence::{Code, Finding, Level};
use falsum_stats::normal_cdf;

use super::case::Probed;
use super::statistics::separates;
use super::{Case, ROUNDING};
use crate::metric;

/// A lead of less than this is a tie, on a metric that runs from 0 to 1.
const USUAL_MARGIN: f64 = 0.01;

/// A competitor's figure is measured too. Taken as known, an equal one is beaten 8% of the time, so the
/// lead must also pass the one-sided test of two samples of `n`.
fn beats_measured(rate: f64, n: usize, other: f64, alpha: f64) -> (bool, String) {
    let (is_separated, evidence) = separates(rate, n, other, alpha);
    let pooled = (rate + other) / 2.0;
    let p = normal_cdf(-(rate - other).abs() / (2.0 * pooled * (1.0 - pooled) / n as f64).sqrt());
    match is_separated && p > alpha {
        true => (false, format!("{evidence}, but p = {p:.3} since the competitor's figure is measured too")),
        false => (is_separated, evidence),
    }
}

pub(super) fn fair_baseline(case: &Case) -> Probed {
    let (value, rival) = (case.figure("acc")?, case.figure("competing_acc")?);
    let margin = case.figure("margin").unwrap_or(USUAL_MARGIN * case.whole().unwrap_or(1.0));
    let name = case.inputs.name("competing_name").map_or("the competitor".into(), |name| quoted(&name));
    let test = match (case.rate(value), case.sample_size(), case.rate(rival)) {
        (Ok(rate), Ok(n), Ok(other)) if !case.is_continuous() => {
            Some(beats_measured(rate, n, other, case.alpha))
        }
        _ => None,
    };
    let lead = case.advantage(value, rival);
    let (level, verb, reason) = match test {
        _ if lead < 0.0 => (Level::Fail, "loses to", String::new()),
        _ if lead < margin * (1.0 - ROUNDING) => {
            (Level::Fail, "ties with", format!(": the lead is under {margin}"))
        }
        Some((false, evidence)) => (Level::Fail, "can't be told from", format!(": {evidence}")),
        Some((true, evidence)) => (Level::Ok, "beats", format!(": {evidence}")),
        None => (Level::Ok, "beats", String::new()),
    };
    Ok(vec![Finding::new(level, Code::FairBaseline, format!("{value} {verb} {name} at {rival}{reason}."))])
}

pub(super) fn gaming(case: &Case) -> Probed {
    let (metric, mut terms) = (quoted(&case.metric), case.inputs.names("reward_terms"));
    terms.retain(|term| metric::mentions(term, &case.metric));
    Ok(vec![match terms.is_empty() {
        true => Finding::ok(Code::Gaming, format!("{metric} is in no term of the training objective.")),
        false => Finding::fail(
            Code::Gaming,
            format!(
                "{metric} was trained on, as {}, so a good score proves little. Report another.",
                listed(terms)
            ),
        ),
    }])
}

pub(super) fn scope(case: &Case) -> Probed {
    let tested = || Finding::ok(Code::Scope, "Everything that is claimed was tested.");
    Ok(vec![untested(case, "claimed_scope", Code::Scope).unwrap_or_else(tested)])
}

/// A FAIL, if the scope under `key` has names that `tested_scope` lacks.
pub(super) fn untested(case: &Case, key: &str, code: Code) -> Option<Finding> {
    let tested: BTreeSet<_> = case.inputs.names("tested_scope").into_iter().collect();
    let mut untested = case.inputs.names(key);
    untested.retain(|name| !tested.contains(name));
    let message =
        format!("The claim covers what wasn't tested: {}. Test it, or claim less.", listed(&untested));
    (!untested.is_empty()).then(|| Finding::fail(code, message))
}
