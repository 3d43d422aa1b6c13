//! Claims' histories as JSON Lines, in the Falsification Engine's export format.

use std::io::Read;

use falsum_evidence::{Error, Result};
use serde_json::{Value, json};

use super::history::{Decision, Histories, Lock, Run};
use super::project::{self, RUN_META, STDOUT};
use super::standing::Files;
use super::{Project, Ruling, State};
use crate::json::{Fields, Json, Style};
use crate::ledger;
use crate::time::{self, Timestamp};

pub(super) const SCHEMA_VERSION: u64 = 1;
pub(super) const GENESIS: &str = "genesis";
/// Claims and output are cut to this many characters.
const SAMPLE: usize = 200;

/// What to export.
#[derive(Debug, Clone, Copy, Default)]
pub struct Selection<'a> {
    /// Only claims whose name holds this.
    pub name: Option<&'a str>,
    /// Only what happened from this date or time on, with the lock that it happened under.
    pub since: Option<&'a str>,
    /// Runs too.
    pub include_runs: bool,
}

/// One line a record, in order of time. The lines are chained, unless the ledger has nothing on
/// these claims: the engine's own folders export as the engine exports them.
pub fn export(project: &Project, selection: Selection) -> Result<Vec<String>> {
    let since = selection.since.map(|since| {
        time::parse(since)
            .ok_or_else(|| Error::usage("--since isn't a date or a time", "Write it as 2026-01-31."))
    });
    let (since, histories) = (since.transpose()?, Histories::read(project)?);
    let (mut records, mut is_chained) = (Vec::new(), false);
    for name in histories
        .with_deleted(project)?
        .iter()
        .filter(|name| name.contains(selection.name.unwrap_or_default()))
    {
        let files = Files::read(project.folder(name)?, &histories);
        is_chained |= files.history.is_sealed();
        records.extend(recent(records_of(project, &files, selection.include_runs), since));
    }
    records.sort_by_cached_key(|record| ["ts", "type", "name"].map(|key| record[key].to_string()));
    let mut head = GENESIS.to_owned();
    let line = |record: &Value| {
        let mut fields: Fields = Json::from_typed(record)?.as_object().cloned().unwrap_or_default();
        if is_chained {
            fields.set("prev_seal", &head);
            head = ledger::seal(&fields);
            fields.set("seal", &head);
        }
        Ok(fields.render(Style::ASCII))
    };
    records.iter().map(line).collect()
}

/// Every lock, and the last verdict under each, so that a forced lock hides nothing.
fn records_of(project: &Project, files: &Files, include_runs: bool) -> Vec<Value> {
    let (history, state) = (&files.history, files.standing(project).state);
    let mut records = Vec::new();
    for locking in &history.locks {
        records.push(lock_record(&locking.lock));
        let mut runs = history.runs_in_order();
        runs.retain(|run| run.lock_id == locking.lock_id);
        if let Some(decision) = runs.iter().rev().find_map(|run| history.decision(run)) {
            let is_amended = state == State::Amended
                && history.latest_run().is_some_and(|run| run.run_id == decision.run_ref);
            records.push(verdict_record(&locking.lock, decision, is_amended));
        }
        records.extend(runs.iter().filter(|_| include_runs).map(|run| run_record(files, run)));
    }
    for record in &mut records {
        (record["name"], record["schema_version"]) =
            (files.folder.name.clone().into(), SCHEMA_VERSION.into());
    }
    records
}

/// A verdict can't be checked without its lock, so the lock in force at `since` stays.
fn recent(mut records: Vec<Value>, since: Option<Timestamp>) -> Vec<Value> {
    let is_recent = |record: &Value| since.is_none() || record["ts"].as_str().and_then(time::parse) >= since;
    let in_force = records.iter().rfind(|record| record["type"] == "lock" && !is_recent(record)).cloned();
    records.retain(is_recent);
    in_force.filter(|_| !records.is_empty()).into_iter().chain(records).collect()
}

fn lock_record(lock: &Lock) -> Value {
    let snippet = lock.spec().map_or(json!({}), |spec| {
        let mut claim: String = spec.claim.chars().take(SAMPLE).collect();
        claim.extend((claim.len() < spec.claim.len()).then_some('…'));
        let first = &spec.criteria[0];
        json!({ "claim": claim, "metric": first.metric, "direction": first.direction, "threshold": first.threshold })
    });
    json!({ "type": "lock", "ts": lock.locked_at, "canonical_hash": lock.spec_hash, "spec_snippet": snippet })
}

fn verdict_record(lock: &Lock, decision: &Decision, is_amended: bool) -> Value {
    json!({
        "type": "verdict",
        "ts": decision.checked_at,
        "state": if is_amended { Ruling::Amended } else { decision.verdict },
        "metric_value": decision.observed_value,
        "threshold": decision.threshold,
        "direction": lock.spec().map(|spec| spec.criteria[0].direction),
        "n": decision.sample_size,
        "locked_hash": lock.spec_hash,
    })
}

fn run_record(files: &Files, run: &Run) -> Value {
    let folder = files.folder.run(&run.run_id);
    let meta = project::read_json(&folder.join(RUN_META)).ok().flatten().unwrap_or_default();
    let mut start = Vec::new();
    let _ = std::fs::File::open(folder.join(STDOUT))
        .and_then(|file| file.take(4 * SAMPLE as u64).read_to_end(&mut start));
    json!({
        "type": "run",
        "ts": run.started_at,
        "duration_s": meta["duration_s"],
        "exit_code": run.returncode,
        "stdout_sha256": run.files.get(STDOUT).map_or("", String::as_str),
        "stdout_sample": String::from_utf8_lossy(&start).chars().take(SAMPLE).collect::<String>(),
    })
}
