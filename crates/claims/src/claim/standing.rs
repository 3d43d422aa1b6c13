//! Where each claim stands, from its records and the hashes of its files. Nothing is run.

use std::fmt;

use falsum_evidence::wording::{quoted, shell_word};
use falsum_evidence::{Error, ErrorKind, Result};
use serde::Serialize;
use serde_json::Value;

use super::history::{Decision, Histories, History, Lock, Run};
use super::project::{Folder, SPEC, VERDICT};
use super::spec::{DEFAULT_KIND, Spec};
use super::verdict::{self, Ruling};
use super::{Direction, Project, inputs, locked, run};
use crate::time::{self, Timestamp};
use crate::yaml::{self, Node};

/// A verdict more than this many whole days old counts as stale in statistics and scores.
const FRESH_DAYS: i64 = 7;
const SECONDS_A_DAY: i64 = 86_400;

/// Where a claim stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
#[non_exhaustive]
pub enum State {
    /// It passed.
    Pass,
    /// It passed on loosened terms.
    Amended,
    /// Its run couldn't settle it.
    Inconclusive,
    /// It failed.
    Fail,
    /// Its files disagree with its lock or the ledger, or its verdict is old.
    Stale,
    /// It is locked, and has no verdict under that lock.
    Unrun,
    /// It has no lock.
    Unlocked,
    /// It was retracted in the ledger.
    Retracted,
    /// Its files can't be read.
    Unknown,
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_uppercase())
    }
}

impl From<Ruling> for State {
    fn from(ruling: Ruling) -> Self {
        match ruling {
            Ruling::Pass => Self::Pass,
            Ruling::Amended => Self::Amended,
            Ruling::Inconclusive => Self::Inconclusive,
            Ruling::Fail => Self::Fail,
        }
    }
}

/// One claim at a glance.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Standing {
    /// Its name.
    pub name: String,
    /// Where it stands.
    pub state: State,
    /// Why, in a sentence or two.
    pub reason: String,
    /// The command to type next, if one would help.
    pub next: Option<String>,
    /// What it says, as locked.
    pub claim: Option<String>,
    /// The spec's `kind`.
    pub kind: String,
    /// The locked hash.
    pub spec_hash: Option<String>,
    /// The first criterion's metric.
    pub metric: Option<String>,
    /// The first criterion's direction.
    pub direction: Option<Direction>,
    /// The first criterion's threshold.
    pub threshold: Value,
    /// The last verdict under any lock, which may no longer apply.
    pub last_verdict: Option<Ruling>,
    /// That verdict's figure.
    pub value: Value,
    /// That verdict's sample size.
    pub n: Option<u64>,
    /// When that verdict was given.
    pub last_run_iso: Option<String>,
    /// Its age in whole days.
    pub age_days: Option<i64>,
    /// The latest run's id.
    pub last_run: Option<String>,
    /// How many different outputs have been run.
    pub attempts: u32,
    /// What its spec says now, which a guard matches too.
    #[serde(skip)]
    pub(super) live_claim: Option<String>,
}

/// Every claim, by name, and those too whose folder was deleted.
pub fn survey(project: &Project) -> Result<Vec<Standing>> {
    let histories = Histories::read(project)?;
    let standing = |name: &String| match project.folder(name) {
        Ok(folder) => Files::read(folder, &histories).standing(project),
        Err(error) => Standing { reason: error.to_string(), ..Standing::blank(name) },
    };
    Ok(histories.with_deleted(project)?.iter().map(standing).collect())
}

/// Every claim, with those whose verdict is over a week old as STALE.
pub fn survey_by_age(project: &Project) -> Result<Vec<Standing>> {
    let mut standings = survey(project)?;
    for standing in &mut standings {
        let is_judged =
            matches!(standing.state, State::Pass | State::Amended | State::Inconclusive | State::Fail);
        if let Some(days) = standing.age_days.filter(|days| is_judged && *days > FRESH_DAYS) {
            standing.reason = format!("Its verdict, {}, is {days} days old.", standing.state);
            (standing.state, standing.next) =
                (State::Stale, Some(project.folder(&standing.name)?.command("run")));
        }
    }
    Ok(standings)
}

/// One claim.
pub fn explain(project: &Project, name: &str) -> Result<Standing> {
    let histories = Histories::read(project)?;
    let folder = if histories.sealed(name).is_sealed() { project.folder(name) } else { project.claim(name) };
    Ok(Files::read(folder?, &histories).standing(project))
}

impl Standing {
    fn blank(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            state: State::Unknown,
            reason: String::new(),
            next: None,
            claim: None,
            kind: DEFAULT_KIND.into(),
            spec_hash: None,
            metric: None,
            direction: None,
            threshold: Value::Null,
            last_verdict: None,
            value: Value::Null,
            n: None,
            last_run_iso: None,
            age_days: None,
            last_run: None,
            attempts: 0,
            live_claim: None,
        }
    }
}

/// As much of a claim as can be read.
pub(super) struct Files {
    pub(super) folder: Folder,
    pub(super) tree: Result<Node>,
    pub(super) lock: Result<Option<Lock>>,
    pub(super) locked_spec: Option<Spec>,
    pub(super) history: History,
    sealed: History,
}

/// A state, its reason and the command to type next.
type Diagnosis = (State, String, Option<String>);

impl Files {
    pub(super) fn read(folder: Folder, histories: &Histories) -> Self {
        let tree = yaml::read(&folder.file(SPEC));
        let lock = locked::read_lock(&folder, tree.as_ref().ok());
        let current = lock.as_ref().ok().and_then(Option::as_ref);
        let sealed = histories.sealed(&folder.name);
        let history = sealed.clone().with_folder(&folder, current).unwrap_or_else(|_| sealed.clone());
        let locked_spec = current.or(history.locks.last().map(|locking| &locking.lock)).and_then(Lock::spec);
        Self { folder, tree, lock, locked_spec, history, sealed }
    }

    pub(super) fn standing(&self, project: &Project) -> Standing {
        let (state, reason, next) = self.diagnose(project).unwrap_or_else(|error| troubled(&error));
        let live = |key| self.tree.as_ref().ok().and_then(|tree| tree.get(key)?.text()).map(str::to_owned);
        let (spec, decision) =
            (self.locked_spec.as_ref(), self.history.latest_decision().map(|(_, last)| last));
        let first = spec.map(|spec| &spec.criteria[0]);
        let judged_at = decision.and_then(|decision| time::parse(&decision.checked_at));
        Standing {
            state,
            reason,
            next,
            claim: spec.map(|spec| spec.claim.clone()).or_else(|| live("claim")),
            kind: spec.map(|spec| spec.kind.clone()).or_else(|| live("kind")).unwrap_or(DEFAULT_KIND.into()),
            spec_hash: self.lock.clone().ok().flatten().map(|lock| lock.spec_hash),
            metric: first.map(|first| first.metric.clone()),
            direction: first.map(|first| first.direction),
            threshold: first.map(|first| first.threshold.clone()).unwrap_or_default(),
            last_verdict: decision.map(|decision| decision.verdict),
            value: decision.map(|decision| decision.observed_value.clone()).unwrap_or_default(),
            n: decision.and_then(|decision| decision.sample_size),
            last_run_iso: decision.map(|decision| decision.checked_at.clone()),
            age_days: judged_at.map(|then| (Timestamp::now().as_second() - then.as_second()) / SECONDS_A_DAY),
            last_run: self.history.latest_run().map(|run| run.run_id.clone()),
            attempts: self.history.attempts().count,
            live_claim: live("claim"),
            ..Standing::blank(&self.folder.name)
        }
    }

    fn diagnose(&self, project: &Project) -> Result<Diagnosis> {
        let next = |verb| Some(self.folder.command(verb));
        if let Some(reason) = &self.history.retraction {
            return Ok((State::Retracted, format!("It was retracted: {}.", quoted(reason)), None));
        }
        let lock = match self.lock.clone()? {
            Some(lock) => lock,
            None if self.history.locks.is_empty() => {
                return Ok((
                    State::Unlocked,
                    "Until it is locked, it could be fitted to any result.".into(),
                    next("lock"),
                ));
            }
            None if !self.folder.holds_a_claim() => return Err(deleted(&self.folder)),
            None => return Err(super::lock::lock_is_gone(&self.folder)),
        };
        locked::check(project, &self.folder, &self.tree.clone()?, &lock, &self.sealed)?;
        let copy = self.folder.file(VERDICT);
        if Decision::read(&copy)?.is_some_and(|copy| copy.format.is_some() && !self.sealed.has_sealed(&copy))
        {
            let remedy = format!(
                "Restore the ledger if it was cut short, or run `{}`.",
                self.folder.command("verdict")
            );
            return Err(Error::drift("the ledger doesn't hold this verdict", remedy).in_file(copy));
        }
        let (state, mut reason, next) = self.diagnose_runs(&lock.id());
        match self.check_files(project, &lock.id(), state) {
            Err(error) if error.kind() == ErrorKind::Drift => return Err(error),
            // A public data set needn't be on every machine.
            Err(error) => reason += &format!(" Its data wasn't checked: {error}"),
            Ok(()) => {}
        }
        Ok((state, reason, next))
    }

    /// The locked files, and for a pass, the output that passed. That is often kept out of version
    /// control, so only other content counts, and not its absence.
    fn check_files(&self, project: &Project, lock_id: &str, state: State) -> Result<()> {
        let Some(spec) = &self.locked_spec else { return Ok(()) };
        inputs::check_evaluation(project, spec, &self.history.pinned(lock_id))?;
        let has_passed = matches!(state, State::Pass | State::Amended);
        let Some(passed) = self.history.latest_run().filter(|_| has_passed) else { return Ok(()) };
        let kept = self.folder.run(&passed.run_id);
        if kept.is_dir() {
            run::check_files(&kept, passed)?;
        }
        let Some(recipe) = spec.experiment.recipe() else { return Ok(()) };
        let changed = inputs::changed(project, &recipe.output, &passed.outputs)?;
        match changed.iter().find(|file| project.root.join(file).exists()) {
            Some(file) => Err(Error::drift(
                format!("{} has changed since the run that passed", quoted(file)),
                format!("Restore it, or judge the new output with `{}`.", self.folder.command("run")),
            )),
            None => Ok(()),
        }
    }

    /// A newer run unsettles a pass, but only a verdict lifts a failure.
    fn diagnose_runs(&self, lock_id: &str) -> Diagnosis {
        let next = |verb| Some(self.folder.command(verb));
        let Some(latest) = self.history.latest_run().filter(|run| run.lock_id == lock_id) else {
            return (State::Unrun, "It has not been run under its present lock.".into(), next("run"));
        };
        let applies = |(run, decision): &(&Run, &Decision)| {
            run.lock_id == lock_id && (run.run_id == latest.run_id || decision.verdict == Ruling::Fail)
        };
        let Some((_, decision)) = self.history.latest_decision().filter(applies) else {
            return match latest.returncode {
                0 => (State::Unrun, "Its latest run has not been judged.".into(), next("verdict")),
                code => (State::Unrun, format!("Its latest run exited with {code}."), next("run")),
            };
        };
        let Some(summary) = &decision.summary else { return self.diagnose_adopted(lock_id, decision) };
        (decision.verdict.into(), summary.clone(), None)
    }

    /// The engine calls a pass on loosened terms a plain one.
    fn diagnose_adopted(&self, lock_id: &str, decision: &Decision) -> Diagnosis {
        let spec = self.locked_spec.as_ref().filter(|_| decision.verdict == Ruling::Pass);
        let amendments =
            spec.map(|spec| self.history.amendments(lock_id, spec, &self.history.pinned(lock_id)));
        match amendments.filter(|amendments| !amendments.is_empty()) {
            Some(amendments) => (State::Amended, verdict::amended(&amendments), None),
            None => {
                let reason =
                    "That is the Falsification Engine's verdict; Falsum has not judged the run.".into();
                (decision.verdict.into(), reason, Some(self.folder.command("verdict")))
            }
        }
    }
}

fn deleted(folder: &Folder) -> Error {
    Error::drift(
        format!("the ledger has a lock of {}, and its folder is gone", quoted(&folder.name)),
        format!("Restore it, or withdraw it with `falsum ledger retract {}`.", shell_word(&folder.name)),
    )
}

fn troubled(error: &Error) -> Diagnosis {
    (if error.kind() == ErrorKind::Drift { State::Stale } else { State::Unknown }, error.to_string(), None)
}
