//! The verbs that look over all of a project's claims.

use falsum_claims::claim::{self, DEFAULT_KIND, Project, Score, ScoreStatus, Standing};
use falsum_evidence::wording::{counted, quoted};
use falsum_evidence::{Code, Error, Finding, Outcome, Result};
use serde::Serialize;

use super::report;
use crate::FORMAT;

const EVERY_KIND: &str = "all";

/// The claims to list.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ListRequest {
    /// Where the claims are.
    pub project: Project,
    /// Only claims whose name holds this.
    pub name: Option<String>,
}

impl ListRequest {
    fn select(&self, mut claims: Vec<Standing>) -> (Vec<Standing>, Vec<Finding>) {
        claims.retain(|claim| claim.name.contains(self.name.as_deref().unwrap_or_default()));
        let findings = claims.is_empty().then(no_claims).into_iter().collect();
        (claims, findings)
    }
}

fn no_claims() -> Finding {
    Finding::info(Code::NoClaims, "No claim was found. Start one with `falsum claim init NAME`.")
}

/// Where each claim stands.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ListReport {
    /// The version of this report.
    pub format: u32,
    /// The claims, by name.
    pub claims: Vec<Standing>,
    /// What was noticed.
    pub findings: Vec<Finding>,
}
report!(ListReport);

/// Lists the claims with their states.
pub fn list(request: &ListRequest) -> Result<ListReport> {
    let (claims, findings) = request.select(claim::survey(&request.project)?);
    Ok(ListReport { format: FORMAT, claims, findings })
}

/// Each claim's last figure and its age.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct StatsReport {
    /// The version of this report.
    pub format: u32,
    /// The claims, by name. A verdict over a week old is STALE.
    pub claims: Vec<Standing>,
    /// What was noticed.
    pub findings: Vec<Finding>,
}
report!(StatsReport);

/// Lists the claims with their figures.
pub fn stats(request: &ListRequest) -> Result<StatsReport> {
    let (claims, findings) = request.select(claim::survey_by_age(&request.project)?);
    Ok(StatsReport { format: FORMAT, claims, findings })
}

/// The claims to score.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ScoreRequest {
    /// Where the claims are.
    pub project: Project,
    /// The score that is good enough. Below half of it is a failure.
    pub threshold: f64,
    /// The `kind` of the specs to count, or `all`.
    pub scope: String,
    /// Whether any score below the threshold is a failure.
    pub strict: bool,
}

impl Default for ScoreRequest {
    fn default() -> Self {
        Self { project: Project::default(), threshold: 0.8, scope: DEFAULT_KIND.into(), strict: false }
    }
}

/// How many of the claims stand.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ScoreReport {
    /// The version of this report.
    pub format: u32,
    /// The score and its counts.
    #[serde(flatten)]
    pub score: Score,
    /// Whether any score below the threshold is a failure.
    pub strict: bool,
    /// What was noticed.
    pub findings: Vec<Finding>,
}
report!(ScoreReport, |report| match report.score.status {
    ScoreStatus::Ok => Outcome::Done,
    ScoreStatus::Warn if !report.strict => Outcome::Done,
    _ => Outcome::Fail,
});

/// Scores the claims: (PASS + ½ INCONCLUSIVE + ½ AMENDED − UNLOCKED − UNKNOWN) over their number.
pub fn score(request: &ScoreRequest) -> Result<ScoreReport> {
    let ScoreRequest { project, threshold, scope, strict } = request;
    if !(0.0..=1.0).contains(threshold) {
        return Err(Error::usage(
            format!("the threshold is {threshold}"),
            "Give --threshold a value from 0 to 1.",
        ));
    }
    let is_counted = |claim: &Standing| scope == EVERY_KIND || claim.kind == *scope;
    let (claims, others): (Vec<_>, Vec<_>) = claim::survey_by_age(project)?.into_iter().partition(is_counted);
    let mut findings = Vec::new();
    if !others.is_empty() {
        let others = counted(others.len(), "claim", "claims");
        let message = format!(
            "{others} of another kind than {} went uncounted; --scope all counts them.",
            quoted(scope)
        );
        findings.push(Finding::info(Code::OutOfScope, message));
    } else if claims.is_empty() {
        findings.push(no_claims());
    }
    Ok(ScoreReport { format: FORMAT, score: claim::score(&claims, *threshold), strict: *strict, findings })
}
