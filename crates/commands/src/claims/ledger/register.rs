use std::path::PathBuf;

use falsum_claims::ledger::{History, KillThreshold, Ledger, PreSealCheck, Registration, Writer};
use falsum_claims::metric::{self, Range};
use falsum_claims::probes;
use falsum_evidence::wording::{did_you_mean, listed, quoted};
use falsum_evidence::{Code, Error, Finding, Outcome, Result, Verdict};
use serde::Serialize;

use super::{DEFAULT_PATH, KillDirection, done_unless, has_failed, report, require_text, to_value};
use crate::FORMAT;

/// Measurement Mirror's defaults, which suit an accuracy on two balanced classes.
const USUAL_MIN_N: u64 = 200;
const USUAL_BASELINE: f64 = 0.5;
const USUAL_BAR: f64 = 0.6;

/// The criteria of a claim, to be sealed before its result is seen.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RegisterRequest {
    /// The ledger, which is created if need be.
    pub ledger: PathBuf,
    /// The claim's name. Only its first registration counts.
    pub claim_id: String,
    /// The one metric that will be reported.
    pub metric: String,
    /// The fewest items that the result may rest on.
    pub min_n: u64,
    /// What the result must beat: 0.5 for a share that should be high, and otherwise the bar.
    pub baseline: Option<f64>,
    /// The bar that the result must reach: 0.6 for a share that should be high, and otherwise required.
    pub pass_threshold: Option<f64>,
    /// Without it, the kill direction or else the metric's name decides.
    pub higher_is_better: Option<bool>,
    /// What would falsify the claim, in words.
    pub kill_condition: Option<String>,
    /// A result beyond this falsifies the claim.
    pub kill_threshold: Option<f64>,
    /// The fatal side of the threshold; by default, the worse one.
    pub kill_direction: Option<KillDirection>,
    /// The metric of the threshold, if it is another.
    pub kill_metric: Option<String>,
    /// The claims that this one rests on.
    pub depends_on: Vec<String>,
    /// The lowest and highest that the metric can be. Either may be infinite.
    pub range: Option<[f64; 2]>,
    /// What guessing would score.
    pub chance: Option<f64>,
    /// The checks made before sealing, each with what came of it.
    pub checks: Vec<(String, Option<String>)>,
    /// Known reasons for which the result could mislead.
    pub confounds: Vec<String>,
    /// Seals the criteria even if they fail the lint.
    pub force: bool,
}

impl RegisterRequest {
    /// A claim about `metric`, with the usual criteria.
    pub fn new(claim_id: impl Into<String>, metric: impl Into<String>) -> Self {
        Self {
            ledger: DEFAULT_PATH.into(),
            claim_id: claim_id.into(),
            metric: metric.into(),
            min_n: USUAL_MIN_N,
            baseline: None,
            pass_threshold: None,
            higher_is_better: None,
            kill_condition: None,
            kill_threshold: None,
            kill_direction: None,
            kill_metric: None,
            depends_on: Vec::new(),
            range: None,
            chance: None,
            checks: Vec::new(),
            confounds: Vec::new(),
            force: false,
        }
    }

    fn check(&self) -> Result<()> {
        require_text("claim's name", &self.claim_id)?;
        require_text("metric", &self.metric)?;
        self.depends_on.iter().try_for_each(|id| require_text("name of a dependency", id))?;
        let figures = [self.baseline, self.pass_threshold, self.kill_threshold, self.chance];
        let (cause, remedy) = match () {
            _ if figures.iter().flatten().any(|figure| !figure.is_finite()) => {
                ("a criterion isn't finite", "Give a number.")
            }
            _ if self
                .range
                .is_some_and(|[low, high]| low.partial_cmp(&high) != Some(std::cmp::Ordering::Less)) =>
            {
                ("the range is empty", "Give its lowest value and then its highest.")
            }
            _ if self.kill_threshold.is_none()
                && (self.kill_direction.is_some() || self.kill_metric.is_some()) =>
            {
                ("the kill direction or metric has no threshold", "Add --kill-threshold.")
            }
            _ if self.depends_on.contains(&self.claim_id) => {
                ("the claim depends on itself", "Leave it out of --depends-on.")
            }
            _ => return Ok(()),
        };
        Err(Error::usage(cause, remedy))
    }

    fn to_registration(&self) -> Result<Registration> {
        self.check()?;
        let own_kill =
            self.kill_direction.filter(|_| self.kill_metric.as_ref().is_none_or(|name| *name == self.metric));
        let higher_is_better = self.higher_is_better.or(own_kill.map(|side| side == KillDirection::Below));
        let higher_is_better = higher_is_better.unwrap_or_else(|| !metric::is_lower_better(&self.metric));
        let range = self.range.map(|[low, high]| Range { low, high });
        let is_usual =
            higher_is_better && range.unwrap_or_else(|| Range::of_name(&self.metric)) == Range::UNIT;
        let bar = self.pass_threshold.or(is_usual.then_some(USUAL_BAR)).ok_or_else(|| {
            let cause = format!("the usual bar of {USUAL_BAR} doesn't suit {}", quoted(&self.metric));
            Error::usage(cause, "Give the value that a result must reach with --pass.")
        })?;
        Ok(Registration {
            claim_id: self.claim_id.clone(),
            metric: self.metric.clone(),
            min_n: Some(self.min_n),
            baseline: Some(self.baseline.unwrap_or(if is_usual { USUAL_BASELINE } else { bar })),
            pass_threshold: Some(bar),
            higher_is_better: Some(higher_is_better),
            kill_condition: self.kill_condition.clone().filter(|words| !words.trim().is_empty()),
            kill_threshold: self.kill_threshold.map(|threshold| self.kill_at(threshold, higher_is_better)),
            depends_on: self.depends_on.clone(),
            range,
            chance: self.chance,
            checks: self.checks.iter().cloned().map(|(name, result)| PreSealCheck { name, result }).collect(),
            confounds: self.confounds.clone(),
        })
    }

    fn kill_at(&self, threshold: f64, higher_is_better: bool) -> KillThreshold {
        let other = self.kill_metric.as_ref().filter(|&name| *name != self.metric);
        let dies_below = other.map_or(higher_is_better, |name| !metric::is_lower_better(name));
        let worse_side = if dies_below { KillDirection::Below } else { KillDirection::Above };
        let metric = Some(other.unwrap_or(&self.metric).clone());
        KillThreshold { metric, threshold, direction: self.kill_direction.unwrap_or(worse_side) }
    }
}

/// What `register` sealed, and what the lint made of it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct RegisterReport {
    /// The version of this report's fields.
    pub format: u32,
    /// The ledger.
    pub ledger: String,
    /// The claim.
    pub claim_id: String,
    /// The entry's seal, unless the lint failed and nothing was sealed.
    pub seal: Option<String>,
    /// The entry.
    pub entry: serde_json::Value,
    /// The lint's findings.
    pub findings: Vec<Finding>,
}

report!(RegisterReport, |report| done_unless(report.seal.is_none(), Outcome::Fail));

/// Lints a claim's criteria and seals them. Criteria that fail the lint aren't sealed, because a
/// registration can never be corrected.
pub fn register(request: &RegisterRequest) -> Result<RegisterReport> {
    let registration = request.to_registration()?;
    let mut findings = probes::lint(&registration, &Default::default());
    let (mut fields, mut seal) = (registration.to_fields(), None);
    if request.force || !has_failed(&findings) {
        let mut writer = Writer::open(&request.ledger)?;
        findings.extend(against_earlier_entries(&writer, request)?);
        let entry = writer.append(fields)?;
        (seal, fields) = (Some(entry.seal().to_owned()), entry.fields);
    }
    let (ledger, claim_id) = (request.ledger.display().to_string(), request.claim_id.clone());
    Ok(RegisterReport { format: FORMAT, ledger, claim_id, seal, entry: to_value(&fields)?, findings })
}

fn against_earlier_entries(writer: &Writer, request: &RegisterRequest) -> Result<Vec<Finding>> {
    let ids: Vec<_> = request.depends_on.iter().chain([&request.claim_id]).map(String::as_str).collect();
    let (entries, saw_all) = writer.recent_entries(&ids)?;
    let (history, name) = (History::of(&entries), quoted(&request.claim_id));
    let mut findings = Vec::new();
    if history.record(&request.claim_id).registered.is_some() {
        let message =
            format!("{name} is already registered, and only the first counts: new criteria need a new name.");
        findings.push(Finding::warn(Code::AlreadyRegistered, message));
    } else if !saw_all {
        let message = "The ledger is long, so only its end was searched for this name. `falsum ledger lint` searches it all.";
        findings.push(Finding::info(Code::EndSearched, message));
    }
    let unknown: Vec<_> =
        request.depends_on.iter().filter(|id| history.record(id).commitment().is_none()).collect();
    if saw_all && !unknown.is_empty() {
        findings.push(Finding::warn(
            Code::UnknownDependency,
            format!("{name} rests on what isn't registered yet: {}.", listed(unknown)),
        ));
    }
    Ok(findings)
}

/// Which registrations to lint.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct LintRequest {
    /// The ledger.
    pub ledger: PathBuf,
    /// One claim; without it, all.
    pub claim_id: Option<String>,
}

impl Default for LintRequest {
    fn default() -> Self {
        Self { ledger: DEFAULT_PATH.into(), claim_id: None }
    }
}

/// What is wrong with the registrations.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct LintReport {
    /// The version of this report's fields.
    pub format: u32,
    /// The ledger.
    pub ledger: String,
    /// FAIL if any finding is, and INCONCLUSIVE if there was nothing to lint.
    pub verdict: Verdict,
    /// How many registrations were linted.
    pub claims: usize,
    /// Their defects.
    pub findings: Vec<Finding>,
}

report!(LintReport, |report| report.verdict.into());

/// Checks that registrations are well formed, and that passing them would mean something.
pub fn lint(request: &LintRequest) -> Result<LintReport> {
    let ledger = Ledger::read(&request.ledger)?.unbroken()?;
    let history = History::of(&ledger.entries);
    let registered = || history.records().filter(|(_, record)| record.registered.is_some());
    let chosen =
        registered().filter(|(id, _)| request.claim_id.as_deref().is_none_or(|wanted| wanted == *id));
    let linted: Vec<_> =
        chosen.filter_map(|(_, record)| Some(probes::lint(&record.registration()?, record))).collect();
    if let (Some(id), true) = (&request.claim_id, linted.is_empty()) {
        let remedy = did_you_mean(id, registered().map(|(id, _)| id));
        return Err(Error::usage(format!("{} isn't registered", quoted(id)), remedy).in_file(&request.ledger));
    }
    let (claims, findings) = (linted.len(), linted.concat());
    let verdict = crate::audit::verdict_of(claims, &findings);
    Ok(LintReport { format: FORMAT, ledger: request.ledger.display().to_string(), verdict, claims, findings })
}
