//! Every lock, run and verdict of a claim. The ledger is the record; the claim's files are copies.

mod adopt;
mod amendment;
mod records;

use std::collections::{BTreeSet, HashMap};

use falsum_evidence::{Error, Result};
use serde::Serialize;

pub(super) use records::{Decision, Lock, Locking, Run};

use super::inputs::Hashes;
use super::project::{Folder, refuse_newer};
use super::reading::Reading;
use super::{Project, Ruling};
use crate::json::{Fields, Json, Object};
use crate::ledger::{self, Ledger, Writer};

const LOCK_ENTRY: &str = "claim_lock";
const RUN_ENTRY: &str = "claim_run";
pub(super) const VERDICT_ENTRY: &str = "claim_verdict";
const RETRACTION: &str = "retraction";

#[derive(Debug, Clone, Default)]
pub(super) struct History {
    /// In the order sealed.
    pub(super) locks: Vec<Locking>,
    /// In the order sealed. Ids give the order in time.
    pub(super) runs: Vec<Run>,
    /// Falsum's verdicts on each run, oldest first.
    decisions: HashMap<String, Vec<Decision>>,
    /// Why the claim was retracted, if it was.
    pub(super) retraction: Option<String>,
    /// How many of the last locks and runs were adopted and are not in the ledger yet.
    unsealed_locks: usize,
    unsealed_runs: usize,
}

/// The history that the ledger has of each claim.
pub(super) struct Histories(HashMap<String, History>);

impl Histories {
    /// A broken chain is a drift error.
    pub(super) fn read(project: &Project) -> Result<Self> {
        let is_ours = |fields: &Object| {
            fields
                .text("_type")
                .is_some_and(|kind| [LOCK_ENTRY, RUN_ENTRY, VERDICT_ENTRY, RETRACTION].contains(&kind))
        };
        let path = project.ledger_path();
        let mut histories = HashMap::<_, History>::new();
        for entry in Ledger::read_keeping(&path, is_ours)?.unbroken()?.entries {
            let history = histories.entry(entry.claim_id().unwrap_or_default().to_owned()).or_default();
            history.add(entry.fields).map_err(|error| error.in_file(&path))?;
        }
        Ok(Self(histories))
    }

    /// What the ledger has of one claim.
    pub(super) fn sealed(&self, name: &str) -> History {
        self.0.get(name).cloned().unwrap_or_default()
    }

    /// The names of the project's claims, and of those that were locked and have no folder now, sorted. In a
    /// ledger that may be shared, such a claim may be another project's, and counts only if it failed.
    pub(super) fn with_deleted(&self, project: &Project) -> Result<BTreeSet<String>> {
        let is_own = project.holds_its_ledger();
        let has_failed = |history: &History| {
            history.latest_decision().is_some_and(|(_, last)| last.verdict == Ruling::Fail)
        };
        let sealed =
            self.0.iter().filter(|(_, history)| history.is_sealed() && (is_own || has_failed(history)));
        Ok(project.names()?.into_iter().chain(sealed.map(|(name, _)| name.clone())).collect())
    }

    /// The other claims that were locked in these same words and have been tried, sorted.
    pub(super) fn tried_under_other_names(&self, name: &str, words: &str) -> Vec<&str> {
        let was_tried = |history: &History| {
            history.runs.iter().any(Run::is_an_attempt)
                && history.locks.iter().any(|locking| locking.claim.as_deref() == Some(words))
        };
        let tried = self.0.iter().filter(|(other, history)| other.as_str() != name && was_tried(history));
        let mut names: Vec<_> = tried.map(|(other, _)| other.as_str()).collect();
        names.sort_unstable();
        names
    }
}

impl History {
    fn add(&mut self, fields: Fields) -> Result<()> {
        refuse_newer(fields.count("format"))?;
        let kind = fields.text("_type").unwrap_or_default().to_owned();
        let unreadable = |error| {
            Error::new(
                falsum_evidence::ErrorKind::Version,
                format!("a `{kind}` entry can't be read: {error}"),
                "Upgrade Falsum.",
            )
        };
        match kind.as_str() {
            LOCK_ENTRY => self.locks.push(Json::Object(fields).to_typed().map_err(unreadable)?),
            RUN_ENTRY => self.runs.push(Json::Object(fields).to_typed().map_err(unreadable)?),
            VERDICT_ENTRY => {
                let decision: Decision = Json::Object(fields).to_typed().map_err(unreadable)?;
                self.decisions.entry(decision.run_ref.clone()).or_default().push(decision);
            }
            _ => self.retraction = Some(fields.text("reason").unwrap_or("no reason was given").to_owned()),
        }
        Ok(())
    }

    /// Adds what only the claim's folder has. [`Self::seal_adopted`] puts that in the ledger.
    pub(super) fn with_folder(mut self, folder: &Folder, current: Option<&Lock>) -> Result<Self> {
        self.adopt(folder, current)?;
        Ok(self)
    }

    pub(super) fn seal_adopted(&mut self, project: &Project, name: &str) -> Result<()> {
        if self.unsealed_locks + self.unsealed_runs == 0 {
            return Ok(());
        }
        let mut writer = Writer::open(&project.ledger_path())?;
        for locking in &self.locks[self.locks.len() - self.unsealed_locks..] {
            writer.append(entry(LOCK_ENTRY, name, locking)?)?;
        }
        for run in &self.runs[self.runs.len() - self.unsealed_runs..] {
            writer.append(entry(RUN_ENTRY, name, run)?)?;
        }
        (self.unsealed_locks, self.unsealed_runs) = (0, 0);
        Ok(())
    }

    pub(super) fn seal_lock(&mut self, project: &Project, name: &str, locking: Locking) -> Result<()> {
        self.seal_adopted(project, name)?;
        ledger::append(&project.ledger_path(), entry(LOCK_ENTRY, name, &locking)?)?;
        self.locks.push(locking);
        Ok(())
    }

    pub(super) fn seal_run(&mut self, project: &Project, name: &str, run: Run) -> Result<()> {
        self.seal_adopted(project, name)?;
        ledger::append(&project.ledger_path(), entry(RUN_ENTRY, name, &run)?)?;
        self.runs.push(run);
        Ok(())
    }

    /// Whether the ledger has anything on the claim.
    pub(super) fn is_sealed(&self) -> bool {
        self.locks.len() > self.unsealed_locks
    }

    pub(super) fn lock(&self, id: &str) -> Option<&Locking> {
        self.locks.iter().rfind(|locking| locking.lock_id == id)
    }

    /// Whether this lock is known, and no later one has replaced it.
    pub(super) fn is_in_force(&self, id: &str) -> bool {
        let mut since = self.locks.iter().rev().take_while(|locking| locking.lock_id != id);
        self.lock(id).is_some() && since.all(|later| later.adopted)
    }

    pub(super) fn runs_in_order(&self) -> Vec<&Run> {
        let mut runs: Vec<_> = self.runs.iter().collect();
        runs.sort_by_key(|run| &run.run_id);
        runs.dedup_by_key(|run| run.run_id.clone());
        runs
    }

    pub(super) fn latest_run(&self) -> Option<&Run> {
        self.runs.iter().max_by_key(|run| &run.run_id)
    }

    /// The last verdict on a run.
    pub(super) fn decision<'a>(&'a self, run: &'a Run) -> Option<&'a Decision> {
        self.decisions.get(&run.run_id).and_then(|all| all.last()).or(run.adopted_verdict.as_ref())
    }

    /// The newest run that has a verdict, with that verdict.
    pub(super) fn latest_decision(&self) -> Option<(&Run, &Decision)> {
        self.runs.iter().filter_map(|run| Some((run, self.decision(run)?))).max_by_key(|(run, _)| &run.run_id)
    }

    /// Whether the ledger has this very verdict.
    pub(super) fn has_sealed(&self, copy: &Decision) -> bool {
        let is_same =
            |sealed: &Decision| (sealed.verdict, &sealed.checked_at) == (copy.verdict, &copy.checked_at);
        self.decisions.get(&copy.run_ref).is_some_and(|all| all.iter().any(is_same))
    }

    /// The figures that Falsum first measured for a run.
    pub(super) fn reading<'a>(&'a self, run: &'a Run) -> Option<&'a Reading> {
        run.reading.as_ref().or_else(|| self.decisions.get(&run.run_id)?.first()?.reading.as_ref())
    }

    /// Those figures, or else the one in the verdict that an adopted run came with.
    pub(super) fn recorded(&self, run: &Run) -> Option<Reading> {
        self.reading(run).cloned().or_else(|| {
            let verdict = run.adopted_verdict.as_ref()?;
            let metric = self.lock(&run.lock_id)?.lock.spec()?.criteria[0].metric.clone();
            let figures = [(metric, verdict.observed_value.clone())].into();
            Some(Reading { figures, sample_size: verdict.sample_size })
        })
    }

    /// The hashes that a lock's files must keep. One that the lock lacks is fixed by its first use.
    pub(super) fn pinned(&self, lock_id: &str) -> Hashes {
        let mut pinned = self.lock(lock_id).map(|locking| locking.lock.inputs.clone()).unwrap_or_default();
        for run in self.runs.iter().filter(|run| run.lock_id == lock_id) {
            let measured = run.reading.as_ref().map(|_| &run.inputs);
            for (role, hash) in
                measured.or(self.decision(run).map(|decision| &decision.inputs)).into_iter().flatten()
            {
                pinned.entry(role.clone()).or_insert_with(|| hash.clone());
            }
        }
        pinned
    }

    /// Numbers the runs that gave a result by their output, across every lock.
    pub(super) fn attempts(&self) -> Attempts<'_> {
        let mut attempts = Attempts::default();
        let mut seen = HashMap::<&str, Vec<(Reading, u32)>>::new();
        for run in self.runs_in_order().into_iter().filter(|run| run.is_an_attempt()) {
            // A metric function may read any file, so equal printing with other figures is new output.
            let reading = self.recorded(run).filter(|_| run.method.is_none()).unwrap_or_default();
            let alike = seen.entry(&run.output_hash).or_default();
            let number = match alike.iter().position(|(earlier, _)| !earlier.contradicts(&reading)) {
                Some(index) => {
                    // Otherwise a run without figures would agree with every run after it.
                    alike[index].0.figures.extend(reading.figures);
                    alike[index].1
                }
                None => {
                    attempts.count += 1;
                    alike.push((reading, attempts.count));
                    attempts.count
                }
            };
            attempts.of_run.insert(&run.run_id, number);
        }
        attempts
    }
}

#[derive(Debug, Default)]
pub(super) struct Attempts<'a> {
    pub(super) count: u32,
    /// Counted from 1.
    pub(super) of_run: HashMap<&'a str, u32>,
}

/// A record as the fields of a ledger entry.
pub(super) fn entry(kind: &str, name: &str, record: &impl Serialize) -> Result<Fields> {
    match Json::from_typed(record)? {
        Json::Object(fields) => Ok(fields.with("_type", kind).with("claim_id", name)),
        _ => Err(Error::unexpected("a record isn't an object")),
    }
}
