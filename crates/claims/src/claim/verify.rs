//! Checks an export: its order, its seals, and that each verdict agrees with its own figure.

use std::collections::{HashMap, HashSet};

use falsum_data::input::FileInput;
use falsum_evidence::wording::quoted;
use falsum_evidence::{Code, Finding, Result};
use serde::Deserialize;
use serde_json::Value;

use super::Direction;
use super::criterion::shown;
use super::export::{GENESIS, SCHEMA_VERSION};
use crate::json::{self, Object};
use crate::ledger;

/// A fault's code, and what it is as a clause.
type Fault = (Code, String);

/// Checks an export, and returns how many records it has. Each fault is a FAIL finding.
pub fn verify_export(file: &FileInput, findings: &mut Vec<Finding>) -> Result<usize> {
    let text = file.read_text()?;
    let (mut checker, mut records) = (Checker::default(), 0);
    for (index, line) in text.split('\n').enumerate().filter(|(_, line)| !line.trim().is_empty()) {
        records += 1;
        if let Err((code, fault)) = checker.line(line) {
            findings.push(Finding::fail(code, format!("Line {}: {fault}.", index + 1)));
        }
    }
    if records == 0 {
        findings.push(Finding::fail(Code::Empty, "The file is empty, as a failed export leaves it."));
    } else if !text.ends_with('\n') {
        findings.push(Finding::warn(
            Code::NoFinalNewline,
            "The last line has no line feed; it may be cut short.",
        ));
    }
    if checker.has_other_version {
        findings.push(Finding::warn(
            Code::SchemaVersion,
            "A record is of a schema that this Falsum doesn't know.",
        ));
    }
    if records > 0 && checker.head.is_none() {
        let message = "The lines aren't sealed, so an edit that keeps them consistent wouldn't show.";
        findings.push(Finding::info(Code::Unchained, message));
    }
    Ok(records)
}

#[derive(Default)]
struct Checker {
    head: Option<String>,
    has_unsealed: bool,
    has_other_version: bool,
    claims: HashMap<String, SoFar>,
}

/// What the lines so far say of one claim.
#[derive(Default)]
struct SoFar {
    latest: String,
    seen: HashSet<(String, String)>,
    lock: Option<Value>,
}

impl Checker {
    fn line(&mut self, line: &str) -> Result<(), Fault> {
        let parsed = json::parse(line)
            .map_err(|error| (Code::Malformed, format!("it isn't JSON: {}", error.cause)))?;
        let fields = parsed.as_object().ok_or((Code::Malformed, "it isn't an object".into()))?;
        self.has_other_version |= fields.count("schema_version") != Some(SCHEMA_VERSION);
        let link = self.link(fields);
        self.record(parsed.to_typed().unwrap_or_default()).and(link)
    }

    fn link(&mut self, fields: &Object) -> Result<(), Fault> {
        let Some(seal) = fields.text("seal") else {
            self.has_unsealed = true;
            return if self.head.is_some() { Err((Code::Unsealed, "it has no seal".into())) } else { Ok(()) };
        };
        let before = self.head.replace(seal.to_owned());
        if !ledger::is_sealed(fields) {
            return Err((Code::BadSeal, "it was edited after it was sealed".into()));
        }
        if fields.text("prev_seal") != Some(before.as_deref().unwrap_or(GENESIS))
            || std::mem::take(&mut self.has_unsealed)
        {
            return Err((Code::BrokenChain, "it doesn't follow the line before it".into()));
        }
        Ok(())
    }

    fn record(&mut self, record: Value) -> Result<(), Fault> {
        let text = |key: &str| {
            record[key].as_str().map(str::to_owned).ok_or((Code::MissingField, format!("it has no `{key}`")))
        };
        let (kind, name, ts) = (text("type")?, text("name")?, text("ts")?);
        let claim = self.claims.entry(name).or_default();
        let is_in_order = ts >= std::mem::replace(&mut claim.latest, ts.clone());
        let is_new = claim.seen.insert((kind.clone(), ts));
        match (kind.as_str(), &claim.lock) {
            ("lock", _) => claim.lock = text("canonical_hash").map(|_| Some(record.clone()))?,
            ("run" | "verdict", None) => {
                return Err((Code::BeforeLock, format!("this {kind} comes before any lock")));
            }
            ("run", _) => text("stdout_sha256").map(drop)?,
            ("verdict", Some(lock)) => check_verdict(&record, &text("state")?, lock)?,
            _ => return Err((Code::UnknownType, format!("its type is {}", quoted(&kind)))),
        }
        match (is_in_order, is_new) {
            (false, _) => Err((Code::OutOfOrder, "it is older than the claim's record before it".into())),
            (_, false) => Err((Code::Repeated, "it repeats an earlier record".into())),
            _ => Ok(()),
        }
    }
}

/// A FAIL may rest on a criterion that the export leaves out, but a pass needs the first one too.
fn check_verdict(verdict: &Value, state: &str, lock: &Value) -> Result<(), Fault> {
    if verdict["locked_hash"] != lock["canonical_hash"] {
        return Err((Code::WrongLock, "this verdict names another lock than the one before it".into()));
    }
    let locked = &lock["spec_snippet"];
    let (figure, threshold) = (&verdict["metric_value"], &locked["threshold"]);
    match Direction::deserialize(&locked["direction"]) {
        Ok(direction)
            if matches!(state, "PASS" | "AMENDED") && direction.holds(figure, threshold) != Some(true) =>
        {
            let (figure, threshold) = (quoted(&shown(figure)), quoted(&shown(threshold)));
            Err((
                Code::UnsupportedPass,
                format!("it says {state} of {figure}, and the lock asks for {direction} {threshold}"),
            ))
        }
        _ => Ok(()),
    }
}
