//! A result against what the ledger holds.

use std::collections::BTreeSet;

use falsum_evidence::wording::{counted, did_you_mean, listed, quoted};
use falsum_evidence::{Code, Finding, Level};

use super::Case;
use super::case::{Halt, Probed, lacks};
use super::design::untested;
use crate::json::Value;
use crate::ledger::{History, KillDirection, Registration, is_sealed};

const REGISTRATION: Code = Code::Registration;
const FEWEST_ANGLES: usize = 3;

pub(super) fn chain(case: &Case) -> Probed {
    case.ledger.map_or_else(|| lacks("a ledger"), |ledger| Ok(ledger.chain.findings(&ledger.path)))
}

/// The warning for a claim that was neither registered nor locked.
pub fn unregistered(history: &History, id: &str) -> Finding {
    let known: Vec<_> =
        history.records().filter(|(_, record)| record.commitment().is_some()).map(|(id, _)| id).collect();
    let remedy =
        if known.is_empty() { "Register claims before they run.".into() } else { did_you_mean(id, known) };
    let message =
        format!("{} isn't registered, so nothing shows that its criteria came first. {remedy}", quoted(id));
    Finding::warn(REGISTRATION, message)
}

pub(super) fn registration(case: &Case) -> Probed {
    let (record, name) = (case.history.record(&case.claim_id), quoted(&case.claim_id));
    let Some(entry) = record.registered.or(record.lock) else {
        return Ok(vec![unregistered(&case.history, &case.claim_id)]);
    };
    if !is_sealed(&entry.fields) {
        return Ok(vec![Finding::fail(
            REGISTRATION,
            format!("The criteria of {name} were edited after they were sealed."),
        )]);
    }
    let Some(registration) = &case.registration else {
        let message = format!("{name} is a locked spec, whose criteria `falsum claim verdict` checks.");
        return Ok(vec![Finding::info(REGISTRATION, message)]);
    };
    let mut findings = departures(case, registration)?;
    if findings.is_empty() {
        findings.push(Finding::ok(
            REGISTRATION,
            format!("{name} is registered, and what is reported keeps to that."),
        ));
    }
    findings.extend(super::lint::ignored_registrations(&case.claim_id, &record, Level::Info, REGISTRATION));
    Ok(findings)
}

/// How the result departs from what was promised.
fn departures(case: &Case, registration: &Registration) -> Probed {
    let mut findings = Vec::new();
    let mut note = |level, message: String| findings.push(Finding::new(level, REGISTRATION, message));
    match (case.inputs.count("n"), registration.min_n) {
        (Some(n), Some(least)) if (n as u64) < least => {
            note(Level::Fail, format!("There are {n} items, and at least {least} were promised."))
        }
        (None, Some(least)) if case.inputs.has("acc") => {
            note(Level::Warn, format!("At least {least} items were promised. Give `n`."))
        }
        _ => {}
    }
    if case.sealed().is_none() {
        let [reported, sealed] = [&case.metric, &registration.metric].map(|metric| quoted(metric));
        note(Level::Fail, format!("The metric is {reported}, but {sealed} was registered. Report that one."));
        return Ok(findings);
    }
    if let Some(bar) = registration.pass_threshold.filter(|_| case.inputs.has("acc")) {
        let value = case.figure("acc")?;
        if bar.is_nan() || case.advantage(value, bar) < 0.0 {
            note(Level::Fail, format!("{value} doesn't reach the registered bar of {bar}."));
        }
    }
    let given = case.inputs.fields();
    if let Some((given, sealed)) = given.number("baseline").zip(registration.baseline).filter(|(a, b)| a != b)
    {
        note(
            Level::Warn,
            format!("The baseline is {given}, but {sealed} was registered. The harder one is used."),
        );
    }
    if given
        .get("higher_better")
        .and_then(Value::as_bool)
        .is_some_and(|given| given != case.is_higher_better())
    {
        note(Level::Warn, "`higher_better` contradicts the registration, so it is ignored.".into());
    }
    Ok(findings)
}

pub(crate) fn cascade(history: &History, id: &str) -> Finding {
    let name = quoted(id);
    if let Some(retraction) = history.record(id).retraction {
        let reason = quoted(retraction.fields.text("reason").unwrap_or_default());
        return Finding::fail(Code::Cascade, format!("{name} was retracted: {reason}."));
    }
    let mut retracted = history.dependencies(id);
    retracted.retain(|claim| history.record(claim).retraction.is_some());
    match retracted.is_empty() {
        true => {
            Finding::ok(Code::Cascade, format!("Neither {name} nor anything that it rests on is retracted."))
        }
        false => Finding::warn(
            Code::Cascade,
            format!("{name} is STALE: it rests on the retracted {}.", listed(retracted)),
        ),
    }
}

pub(super) fn multiplicity(case: &Case) -> Probed {
    if case.ledger.is_none() {
        return lacks("a ledger");
    }
    let (claims, alpha) = (case.history.records().len(), case.alpha);
    let seen = format!("The ledger holds {}", counted(claims, "claim", "claims"));
    Ok(vec![match claims > 1 {
        true => {
            let corrected = significant_digits(alpha / claims as f64);
            let advice =
                format!("If the best is reported, test it at α = {corrected} (Bonferroni), not {alpha}");
            Finding::warn(Code::Multiplicity, format!("{seen}. {advice}."))
        }
        false => Finding::ok(Code::Multiplicity, format!("{seen}, so α needs no correction.")),
    }])
}

fn significant_digits(figure: f64) -> f64 {
    format!("{figure:.2e}").parse().unwrap_or(figure)
}

pub(super) fn falsifiability(case: &Case) -> Probed {
    let finding = |level, message: String| Ok(vec![Finding::new(level, Code::Falsifiability, message)]);
    let name = quoted(&case.claim_id);
    let Some(registration) = &case.registration else {
        return match case.history.record(&case.claim_id).lock {
            Some(_) => {
                finding(Level::Ok, format!("{name} is a locked spec, which says what would falsify it."))
            }
            None => {
                finding(Level::Warn, format!("{name} isn't registered, so no result is known to falsify it."))
            }
        };
    };
    let Some(kill) = &registration.kill_threshold else {
        return match &registration.kill_condition {
            Some(words) => finding(
                Level::Ok,
                format!("The kill condition is in words, so check it yourself: {}.", quoted(words)),
            ),
            None => {
                finding(Level::Warn, format!("{name} has no kill condition, so no result could falsify it."))
            }
        };
    };
    let metric = kill.metric.as_ref().unwrap_or(&registration.metric);
    let rule = format!("{name} dies if {} is {} {}", quoted(metric), kill.direction.name(), kill.threshold);
    let Some(value) = result_for(case, metric)? else {
        return finding(Level::Warn, format!("{rule}, but that wasn't reported. Give it in `metrics`."));
    };
    let is_fatal = match kill.direction {
        KillDirection::Below => value < kill.threshold,
        KillDirection::Above => value > kill.threshold,
    };
    match is_fatal {
        true => finding(Level::Fail, format!("{rule}, and it is {value}: the claim is falsified.")),
        false => finding(Level::Ok, format!("{rule}. It is {value}.")),
    }
}

fn result_for(case: &Case, metric: &str) -> Probed<Option<f64>> {
    if metric.eq_ignore_ascii_case(&case.metric) && case.inputs.has("acc") {
        return case.figure("acc").map(Some);
    }
    match case.inputs.fields().get("metrics").and_then(|metrics| metrics.get(metric)?.as_f64()) {
        Some(value) if !value.is_finite() => Err(Halt::NotFinite("metrics")),
        value => Ok(value),
    }
}

pub(super) fn negative(case: &Case) -> Probed {
    const CODE: Code = Code::Negative;
    let angles: BTreeSet<_> = case.inputs.names("angles").into_iter().collect();
    let fewest = case.inputs.count("min_angles").unwrap_or(FEWEST_ANGLES).max(1);
    let seen = format!("The conclusion has {}", counted(angles.len(), "distinct angle", "distinct angles"));
    let mut findings = Vec::new();
    if angles.len() < fewest {
        findings
            .push(Finding::fail(CODE, format!("{seen}, and needs {fewest}. Try another before giving up.")));
    }
    let unregistered: Vec<_> =
        angles.iter().filter(|id| case.history.record(id).commitment().is_none()).collect();
    if !unregistered.is_empty() {
        findings.push(Finding::fail(
            CODE,
            format!("Only a registered angle counts, and these aren't: {}.", listed(unregistered)),
        ));
    }
    findings.extend(untested(case, "conclusion_scope", CODE));
    let retracted: Vec<_> = angles.iter().filter(|id| case.history.record(id).retraction.is_some()).collect();
    if !retracted.is_empty() {
        findings.push(Finding::warn(
            CODE,
            format!("The conclusion is weakened by the retraction of {}.", listed(retracted)),
        ));
    }
    if findings.is_empty() {
        findings.push(Finding::ok(CODE, format!("{seen}, all registered and none retracted.")));
    }
    Ok(findings)
}
