//! Judging the latest run by the lock that it was made under.

use std::fmt;

use falsum_evidence::wording::quoted;
use falsum_evidence::{Code, Error, ErrorKind, EvidenceClass, Finding, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::criterion::{Criterion, Direction, shown};
use super::history::{self, Run, VERDICT_ENTRY};
use super::inputs::{self, Hashes};
use super::locked::Locked;
use super::project::{self, FORMAT, VERDICT};
use super::reading::Reading;
use super::spec::Spec;
use super::{Project, run};
use crate::ledger;
use crate::time::{self, Timestamp};

/// A claim's verdict.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
#[non_exhaustive]
pub enum Ruling {
    /// Every criterion holds.
    Pass,
    /// Every criterion holds, but they were loosened after a result was seen.
    Amended,
    /// The run can't settle the claim.
    Inconclusive,
    /// A criterion doesn't hold.
    Fail,
}

impl fmt::Display for Ruling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_uppercase())
    }
}

/// A criterion beside its figure.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// What had to hold.
    #[serde(flatten)]
    pub criterion: Criterion,
    /// The figure, or `null` if it is undefined.
    pub observed: Value,
    /// `None` when the figure is undefined, or is itself an INCONCLUSIVE verdict.
    pub holds: Option<bool>,
}

/// A verdict with its grounds. This is what `verdict.json` holds.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Judgement {
    /// The claim's name.
    pub name: String,
    /// The verdict.
    pub verdict: Ruling,
    /// Why it is INCONCLUSIVE, as a code.
    pub reason: Option<&'static str>,
    /// Its grounds, in a sentence.
    pub summary: String,
    /// Whether the verdict is AMENDED.
    pub amended: bool,
    /// How the lock is looser than an earlier one under which a result was seen.
    pub amendments: Vec<String>,
    /// Each criterion, as this attempt faced it.
    pub criteria: Vec<Check>,
    /// The first criterion's metric.
    pub metric: String,
    /// The first criterion's direction.
    pub direction: Direction,
    /// The first criterion's threshold.
    pub threshold: Value,
    /// The first criterion's figure.
    pub observed_value: Value,
    /// How many items the figures rest on, if the result says.
    pub sample_size: Option<u64>,
    /// How many the spec asks for.
    pub minimum_sample_size: u64,
    /// Which attempt was judged, from 1.
    pub attempt: u32,
    /// How many different outputs have been run, under every lock.
    pub attempts: u32,
    /// How many attempts can pass. `None` is any number.
    pub attempts_allowed: Option<u32>,
    /// The level that Falsum tested this attempt at, if it recomputed the figures.
    pub alpha: Option<f64>,
    /// EXECUTED if Falsum recomputed the figures, and SOURCE if a user's code reported them.
    pub evidence_class: EvidenceClass,
    /// The run that was judged.
    pub run_ref: String,
    /// The hash of the locked spec.
    pub spec_hash: String,
    /// When it was judged.
    pub checked_at: String,
}

/// A judgement as it is stored, with the fields that the engine and certificates read.
#[derive(Serialize)]
struct Stored<'a> {
    format: u32,
    #[serde(flatten)]
    judgement: &'a Judgement,
    locked_spec_hash: &'a str,
    bar_integrity: &'static str,
    lock_id: &'a str,
    run_id: &'a str,
    reading: &'a Reading,
    inputs: &'a Hashes,
}

/// Judges the latest run, and seals the verdict.
pub fn verdict(project: &Project, name: &str, findings: &mut Vec<Finding>) -> Result<Judgement> {
    let mut claim = Locked::open(project, name)?;
    let run = run_to_judge(&claim)?.clone();
    let inputs = inputs::check_evaluation(project, &claim.spec, &claim.history.pinned(&run.lock_id))?;
    let reading = reading_of(project, &claim, &run)?;
    let judgement = judge(&claim, &run, &reading, &inputs);
    let stored = Stored {
        format: FORMAT,
        judgement: &judgement,
        locked_spec_hash: &judgement.spec_hash,
        bar_integrity: "LOCKED",
        lock_id: &run.lock_id,
        run_id: &run.run_id,
        reading: &reading,
        inputs: &inputs,
    };
    claim.history.seal_adopted(project, name)?;
    ledger::append(&project.ledger_path(), history::entry(VERDICT_ENTRY, name, &stored)?)?;
    project::write_json(&claim.folder.file(VERDICT), &stored)?;
    if claim.folder.run(&run.run_id).is_dir() {
        project::write_json(&claim.folder.run(&run.run_id).join(VERDICT), &stored)?;
    }
    findings.extend(cautions(&claim, &judgement));
    Ok(judgement)
}

fn run_to_judge(claim: &Locked) -> Result<&Run> {
    let (name, rerun) = (quoted(&claim.folder.name), format!("Run `{}`.", claim.folder.command("run")));
    if let Some(reason) = &claim.history.retraction {
        let cause = format!("{name} was retracted: {}", quoted(reason));
        return Err(Error::usage(cause, "A retraction is permanent. Make a new claim."));
    }
    match claim.history.latest_run() {
        None => Err(Error::usage(format!("{name} has no run"), rerun)),
        Some(run)
            if run.lock_id != claim.lock.id() || run.adopted && claim.spec.experiment.recipe().is_some() =>
        {
            Err(Error::usage(format!("{name} has not been run under its present lock"), rerun))
        }
        Some(run) if run.returncode != 0 => Err(Error::new(
            ErrorKind::Unexpected,
            format!("the latest run of {name} exited with {}, so it can't be judged", run.returncode),
            rerun,
        )),
        Some(run) => Ok(run),
    }
}

/// A run is measured once, so its verdict depends on nothing but its lock and its record.
fn reading_of(project: &Project, claim: &Locked, run: &Run) -> Result<Reading> {
    let (folder, recorded) = (claim.folder.run(&run.run_id), claim.history.reading(run));
    if folder.is_dir() {
        run::check_files(&folder, run)?;
    } else if recorded.is_none() {
        let remedy = format!("Restore it, or run `{}`.", claim.folder.command("run"));
        return Err(Error::input("the run's folder is missing", remedy).in_file(folder));
    }
    if let Some(reading) = recorded {
        return Ok(reading.clone());
    }
    let reading = Reading::of_run(project, &claim.spec, &folder)?;
    let now = reading.figure(&claim.spec.criteria[0].metric);
    match &run.adopted_verdict {
        Some(old) if old.observed_value.as_f64() != now.as_f64() => Err(Error::drift(
            format!(
                "the run's figure was {}, and the metric now gives {}",
                shown(&old.observed_value),
                shown(now)
            ),
            "Restore the metric's code, or run the claim again.",
        )),
        _ => Ok(reading),
    }
}

fn judge(claim: &Locked, run: &Run, reading: &Reading, inputs: &Hashes) -> Judgement {
    let (spec, attempts) = (&claim.spec, claim.history.attempts());
    let attempt = attempts.of_run.get(run.run_id.as_str()).copied().unwrap_or(attempts.count);
    let criteria: Vec<_> = spec.criteria_per_attempt().map(|criterion| check(criterion, reading)).collect();
    let amendments = claim.history.amendments(&run.lock_id, spec, inputs);
    let (verdict, reason, summary) = match (doubt(spec, reading, &criteria, attempt), failures(&criteria)) {
        (Some((reason, summary)), _) => (Ruling::Inconclusive, Some(reason), summary),
        (None, Some(summary)) => (Ruling::Fail, None, summary),
        (None, None) if amendments.is_empty() => (Ruling::Pass, None, "Every criterion holds.".into()),
        (None, None) => (Ruling::Amended, None, amended(&amendments)),
    };
    let Check { criterion: first, observed, .. } = criteria[0].clone();
    Judgement {
        name: claim.folder.name.clone(),
        verdict,
        reason,
        summary,
        amended: verdict == Ruling::Amended,
        amendments,
        criteria,
        metric: first.metric,
        direction: first.direction,
        threshold: first.threshold,
        observed_value: observed,
        sample_size: reading.sample_size,
        minimum_sample_size: spec.minimum_sample_size,
        attempt,
        attempts: attempts.count,
        attempts_allowed: spec.attempts,
        alpha: run.method.map(|_| spec.alpha_per_attempt()),
        evidence_class: if run.method.is_some() { EvidenceClass::Executed } else { EvidenceClass::Source },
        run_ref: run.run_id.clone(),
        spec_hash: claim.lock.spec_hash.clone(),
        checked_at: time::to_microseconds(Timestamp::now()),
    }
}

pub(super) fn amended(amendments: &[String]) -> String {
    format!("It passes only on terms that were changed after a result was seen: {}.", amendments.join("; "))
}

fn check(criterion: Criterion, reading: &Reading) -> Check {
    let observed = reading.figure(&criterion.metric).clone();
    let holds = criterion.direction.holds(&observed, &criterion.threshold);
    Check { holds: holds.filter(|&holds| holds || observed != "INCONCLUSIVE"), criterion, observed }
}

fn failures(criteria: &[Check]) -> Option<String> {
    let failure = |Check { criterion, observed, .. }: &Check| {
        let Criterion { metric, direction, threshold } = criterion;
        let relation = if *direction == Direction::Equals { String::new() } else { format!("{direction} ") };
        // Four decimals, unless they would hide the miss.
        let is_clear = |figure: &f64| threshold.as_f64().is_some_and(|bar| (figure - bar).abs() > 1e-3);
        let rounded = observed
            .as_f64()
            .filter(|figure| observed.is_f64() && (0.01..1e9).contains(&figure.abs()))
            .filter(is_clear);
        let observed =
            rounded.map_or_else(|| shown(observed), |figure| shown(&((figure * 1e4).round() / 1e4).into()));
        format!("{metric} is {observed}, and had to be {relation}{}", shown(threshold))
    };
    let failures: Vec<_> = criteria.iter().filter(|check| check.holds == Some(false)).map(failure).collect();
    (!failures.is_empty()).then(|| failures.join("; ") + ".")
}

/// Why the run can't settle the claim. Only too small a sample outweighs a criterion that fails.
fn doubt(spec: &Spec, reading: &Reading, criteria: &[Check], attempt: u32) -> Option<(&'static str, String)> {
    let minimum = spec.minimum_sample_size;
    if let Some(size) = reading.sample_size.filter(|size| *size < minimum) {
        return Some((
            "minimum_sample_size_not_met",
            format!("The sample has {size} items, and needs {minimum}."),
        ));
    }
    if criteria.iter().any(|check| check.holds == Some(false)) {
        return None;
    }
    if reading.sample_size.is_none() && minimum > 1 {
        let summary = format!(
            "The sample needs {minimum} items, and the result doesn't say how many it has: report `n`, or set `falsification.sample_size`."
        );
        return Some(("sample_size_unknown", summary));
    }
    if let Some(Check { criterion, observed, .. }) = criteria.iter().find(|check| check.holds.is_none()) {
        return Some(("figure_undecided", format!("{} is {}.", criterion.metric, shown(observed))));
    }
    let allowed = spec.attempts.filter(|allowed| attempt > *allowed)?;
    let summary = format!(
        "The criteria hold, but this is attempt {attempt} and the spec allows {allowed}: with enough tries, chance \
         alone passes a test. Make a new claim on fresh evaluation data."
    );
    Some(("attempts_exhausted", summary))
}

fn cautions(claim: &Locked, judgement: &Judgement) -> Vec<Finding> {
    let mut findings = Vec::new();
    for check in judgement.criteria.iter().filter(|check| check.observed.is_null()) {
        let message =
            format!("{} is null, NaN or infinite in the run's result.", quoted(&check.criterion.metric));
        findings.push(Finding::warn(Code::UndefinedFigure, message));
    }
    if judgement.amended {
        let message = "An AMENDED pass exits 2 unless --accept-amended is given. It stays marked either way.";
        findings.push(Finding::warn(Code::Amended, message));
    }
    let locks = claim.history.runs.iter().filter_map(|run| claim.history.lock(&run.lock_id));
    let mut earlier: Vec<_> = locks.map(|locking| &locking.lock).collect();
    earlier.dedup();
    if earlier
        .iter()
        .filter_map(|lock| lock.spec())
        .any(|old| old.experiment.command != claim.spec.experiment.command)
    {
        let message = "The command differs from an earlier run's. Check that it evaluates on the same data.";
        findings.push(Finding::warn(Code::CommandChanged, message));
    }
    findings
}
