//! The project's claims, under the names that the Falsification Engine's server gave its tools and fields.
//!
//! Everything comes from what `falsum claim` reports, so an edited verdict file is never taken at its word.

use falsum_evidence::wording::{did_you_mean, quoted};
use rmcp::model::{JsonObject, object};
use serde_json::{Value, json};

use super::schema;
use crate::claim::{self, ListRequest, Standing, State, WhyReport, WhyRequest};
use crate::{Error, FORMAT, Result};

const CLAIM_NAME: &str = "claim_name";
const STATES: [State; 9] = [
    State::Pass,
    State::Fail,
    State::Inconclusive,
    State::Amended,
    State::Stale,
    State::Unrun,
    State::Unlocked,
    State::Retracted,
    State::Unknown,
];

#[derive(Clone, Copy)]
pub(super) enum Query {
    ListVerdicts,
    GetVerdict,
    GetStats,
    CheckClaim,
}

impl Query {
    pub const ALL: [Self; 4] = [Self::ListVerdicts, Self::GetVerdict, Self::GetStats, Self::CheckClaim];

    pub fn name(self) -> &'static str {
        match self {
            Self::ListVerdicts => "list_verdicts",
            Self::GetVerdict => "get_verdict",
            Self::GetStats => "get_stats",
            Self::CheckClaim => "check_claim",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::ListVerdicts => {
                "List the claims with their states and figures. A verdict over a week old is STALE."
            }
            Self::GetVerdict => {
                "Give a claim's last verdict. Only `state` says whether that verdict still stands."
            }
            Self::GetStats => "Count the claims in each state.",
            Self::CheckClaim => "Say whether a claim is locked, whether it has drifted, and what to do next.",
        }
    }

    fn arguments(self) -> &'static [&'static str] {
        if matches!(self, Self::GetVerdict | Self::CheckClaim) { &[CLAIM_NAME] } else { &[] }
    }

    pub fn schema(self) -> JsonObject {
        let name = json!({"type": "string", "description": "The claim's name, as list_verdicts gives it"});
        let properties = self.arguments().iter().map(|&argument| (argument.into(), name.clone()));
        schema::of_object(properties.collect(), self.arguments().to_vec())
    }

    pub fn answer(self, arguments: &JsonObject) -> Result<Value> {
        if let Some(unknown) = arguments.keys().find(|name| !self.arguments().contains(&name.as_str())) {
            let cause = format!("{} has no argument {}", self.name(), quoted(unknown));
            return Err(Error::usage(cause, did_you_mean(unknown, self.arguments())));
        }
        let name = arguments.get(CLAIM_NAME).and_then(Value::as_str).ok_or_else(|| {
            Error::usage(
                format!("{} needs `{CLAIM_NAME}`, as text", self.name()),
                "list_verdicts gives the names.",
            )
        });
        match self {
            Self::ListVerdicts => list(),
            Self::GetVerdict => verdict(name?),
            Self::GetStats => stats(),
            Self::CheckClaim => check(name?),
        }
    }
}

pub(super) fn list() -> Result<Value> {
    let report = claim::stats(&ListRequest::default())?;
    let row = |claim: &Standing| {
        json!({
            "name": claim.name,
            "state": claim.state,
            "reason": claim.reason,
            "metric_value": claim.value,
            "sample_size": claim.n,
            "last_run_timestamp": claim.last_run_iso,
        })
    };
    Ok(
        json!({"format": FORMAT, "claims": Vec::from_iter(report.claims.iter().map(row)), "findings": report.findings}),
    )
}

pub(super) fn stats() -> Result<Value> {
    let report = claim::stats(&ListRequest::default())?;
    let mut counts = json!({"format": FORMAT, "total": report.claims.len()});
    for state in STATES {
        let count = report.claims.iter().filter(|claim| claim.state == state).count();
        counts[state.to_string().to_lowercase()] = count.into();
    }
    counts["findings"] = json!(report.findings);
    Ok(counts)
}

pub(super) fn verdict(name: &str) -> Result<Value> {
    let report = explain(name)?;
    let (claim, judged) = (&report.standing, report.runs.iter().rfind(|run| run.verdict.is_some()));
    let verdict = json!({
        "verdict": claim.last_verdict,
        "observed_value": claim.value,
        "sample_size": claim.n,
        "metric": claim.metric,
        "direction": claim.direction,
        "threshold": claim.threshold,
        "run_ref": judged.map(|run| &run.run_id),
        "checked_at": claim.last_run_iso,
    });
    Ok(with_standing(&report, verdict))
}

fn check(name: &str) -> Result<Value> {
    let report = explain(name)?;
    let hash = &report.standing.spec_hash;
    Ok(with_standing(
        &report,
        json!({"locked": hash.is_some(), "hash": hash, "latest_run": report.runs.last()}),
    ))
}

/// `claim why`, which also hashes the claim's data, with the rule of `claim stats` about age.
fn explain(name: &str) -> Result<WhyReport> {
    let mut request = WhyRequest::new(name);
    request.last = usize::MAX;
    let mut report = claim::why(&request)?;
    if report.standing.state != State::Stale {
        let mut claims = claim::stats(&ListRequest::default())?.claims.into_iter();
        let aged = claims.find(|claim| claim.name == name && claim.state == State::Stale);
        report.standing = aged.unwrap_or(report.standing);
    }
    Ok(report)
}

fn with_standing(report: &WhyReport, fields: Value) -> Value {
    let Standing { name, claim, state, reason, next, .. } = &report.standing;
    let mut whole = object(
        json!({"format": FORMAT, "name": name, "claim": claim, "state": state, "reason": reason, "next": next}),
    );
    whole.extend(object(fields));
    whole.insert("findings".into(), json!(report.findings));
    whole.into()
}
