//! Probe 27: whether a registration is worth sealing, before any compute is spent on it.

use falsum_evidence::wording::{counted, listed, quoted};
use falsum_evidence::{Code, Finding, Level};

use crate::ledger::{Record, Registration};
use crate::metric::{self, Range};

const SMALLEST_SAMPLE: u64 = 20;
const KILL_WORDS: &[&str] =
    &["kill", "killed", "fail", "fails", "falsified", "reject", "rejected", "below", "above"];
const COMPARATORS: [char; 4] = ['<', '>', '≤', '≥'];

/// What is wrong with a registration, given what the ledger already holds about its claim.
pub fn lint(registration: &Registration, record: &Record) -> Vec<Finding> {
    let name = quoted(&registration.claim_id);
    let defects = [kill(registration), bar(registration), sample(registration), checks(registration)];
    let about = |(level, code, defect): Defect| Finding::new(level, code, format!("{name} {defect}."));
    let mut findings: Vec<_> = defects.into_iter().flatten().map(about).collect();
    findings.extend(ignored_registrations(
        &registration.claim_id,
        record,
        Level::Warn,
        Code::AlreadyRegistered,
    ));
    if findings.iter().all(|finding| finding.level < Level::Warn) {
        findings.insert(0, Finding::ok(Code::Lint, format!("{name} is well formed.")));
    }
    if !registration.confounds.is_empty() {
        findings.push(Finding::info(
            Code::Confounds,
            format!("{name} declares the confounds {}.", listed(&registration.confounds)),
        ));
    }
    findings
}

pub(super) fn ignored_registrations(id: &str, record: &Record, level: Level, code: Code) -> Option<Finding> {
    let later = counted(record.ignored_registrations, "later registration", "later registrations");
    let message = format!("{} has {later}. Only the first counts: new criteria need a new name.", quoted(id));
    (record.ignored_registrations > 0).then(|| Finding::new(level, code, message))
}

/// A level, a code, and what to say after the claim's name.
type Defect = (Level, Code, String);

fn has_digit(text: &str) -> bool {
    text.contains(|character: char| character.is_ascii_digit())
}

fn kill(registration: &Registration) -> Option<Defect> {
    let metric = &registration.metric;
    let reads_as_a_rule = metric.trim().contains(char::is_whitespace)
        && (metric::mentions_any(metric, KILL_WORDS) || (metric.contains(COMPARATORS) && has_digit(metric)));
    let (level, code, defect) = match (&registration.kill_condition, &registration.kill_threshold) {
        (None, None) if reads_as_a_rule => (
            Level::Fail,
            Code::KillInMetric,
            "has a kill condition in its metric's name, where nothing checks it. Use --kill-threshold",
        ),
        (None, None) => (
            Level::Warn,
            Code::NoKill,
            "has no kill condition, so no result could falsify it. Use --kill-threshold",
        ),
        (Some(words), None) if has_digit(words) => (
            Level::Warn,
            Code::KillInWords,
            "gives its kill figure only in words, where nothing checks it. Use --kill-threshold",
        ),
        (_, Some(kill)) if kill.metric.is_none() => (
            Level::Warn,
            Code::KillWithoutMetric,
            "has a kill threshold that names no metric, so its own is assumed",
        ),
        _ => return None,
    };
    Some((level, code, defect.into()))
}

fn bar(registration: &Registration) -> Option<Defect> {
    let (bar, chance) = registration.pass_threshold.zip(registration.chance)?;
    let is_share =
        registration.range.unwrap_or_else(|| Range::of_name(&registration.metric)).whole().is_some();
    let is_higher_better =
        registration.declared_direction().unwrap_or_else(|| !metric::is_lower_better(&registration.metric));
    // A bar of 0 is how a claim says that it has none.
    let guessing_passes = if is_higher_better { 0.0 < bar && bar <= chance } else { bar >= chance };
    let defect =
        format!("passes at {bar}, which guessing reaches at {chance}, so a pass would prove nothing");
    (is_share && guessing_passes).then_some((Level::Fail, Code::BarAtChance, defect))
}

fn sample(registration: &Registration) -> Option<Defect> {
    let least = registration.min_n.unwrap_or(0);
    let defect =
        format!("may rest on as few as {least} items. Promise {SMALLEST_SAMPLE} or more with --min-n");
    (least < SMALLEST_SAMPLE).then_some((Level::Warn, Code::SmallSample, defect))
}

fn checks(registration: &Registration) -> Option<Defect> {
    if registration.checks.is_empty() {
        let defect =
            "records no check made before sealing, such as a control. --checked NAME=RESULT adds one";
        return Some((Level::Info, Code::NoChecks, defect.into()));
    }
    let bare: Vec<_> =
        registration.checks.iter().filter(|check| check.result.is_none()).map(|check| &check.name).collect();
    let defect = format!("names checks without saying what came of them: {}", listed(&bare));
    (!bare.is_empty()).then_some((Level::Warn, Code::BareChecks, defect))
}
