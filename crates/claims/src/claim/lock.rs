//! Locking a spec and its evaluation data.

use falsum_evidence::wording::{listed, quoted};
use falsum_evidence::{Code, Error, ErrorKind, Finding, Result};
use serde::Serialize;

use super::history::{Histories, History, Lock, Locking};
use super::inputs::{self, Hashes};
use super::project::{self, Folder, LOCK, SPEC, VERDICT};
use super::recompute::{Job, Recompute};
use super::spec::{self, Spec};
use super::{Criterion, Project, locked};
use crate::time::{self, Timestamp};
use crate::yaml;

/// A lock that is in force.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct LockSummary {
    /// The claim's name.
    pub name: String,
    /// Whether it was made just now. If not, nothing had changed.
    pub is_new: bool,
    /// The SHA-256 of the spec's canonical text.
    pub spec_hash: String,
    /// When it was made.
    pub locked_at: String,
    /// What has to hold, as each attempt faces it.
    pub criteria: Vec<Criterion>,
    /// The SHA-256 of the evaluation data and of the metric's code.
    pub inputs: std::collections::BTreeMap<String, String>,
    /// How many attempts can pass. `None` is any number.
    pub attempts_allowed: Option<u32>,
    /// How it is looser than an earlier lock under which a result was seen.
    pub amendments: Vec<String>,
}

/// Locks a claim. Replacing a lock that differs, or that is damaged or missing, needs `force`.
pub fn lock(
    project: &Project,
    name: &str,
    force: bool,
    commands: &dyn Recompute,
    findings: &mut Vec<Finding>,
) -> Result<LockSummary> {
    let folder = project.claim(name)?;
    let spec = read_for_locking(project, &folder, commands)?;
    let histories = Histories::read(project)?;
    let sealed = histories.sealed(name);
    let (old, is_damaged) = match locked::read_lock(&folder, Some(&spec.tree)) {
        Err(error) if force && error.kind() == ErrorKind::Drift => (None, true),
        old => (old?, false),
    };
    let mut history = sealed.clone().with_folder(&folder, old.as_ref())?;
    let standing = old.as_ref().map(|old| {
        locked::check(project, &folder, &spec.tree, old, &sealed)?;
        inputs::check_evaluation(project, &spec, &history.pinned(&old.id())).map(|_| old.clone())
    });
    let (lock, is_new) = match standing {
        Some(Ok(lock)) => (lock, false),
        Some(Err(error)) if !force => return Err(error),
        None if !force && !history.locks.is_empty() => return Err(lock_is_gone(&folder)),
        _ => {
            check_strictly(&folder)?;
            let inputs = inputs::hash_evaluation(project, &spec)?;
            (Lock::new(&spec, inputs, time::to_microseconds(Timestamp::now())), true)
        }
    };
    history.seal_adopted(project, name)?;
    if is_new {
        let history_lost =
            old.as_ref().is_some_and(|old| old.format.is_some() && sealed.lock(&old.id()).is_none());
        let forced = is_damaged || old.is_some() || !history.locks.is_empty();
        history.seal_lock(project, name, Locking { forced, history_lost, ..Locking::new(lock.clone()) })?;
        // The old verdict was on other terms. Its copy stays in its run's folder.
        project::remove(&folder.file(VERDICT))?;
        project::write_json(&folder.file(LOCK), &lock)?;
    }
    let inputs = history.pinned(&lock.id());
    let amendments = history.amendments(&lock.id(), &spec, &inputs);
    if !is_new && let Err(fault) = check_strictly(&folder) {
        let message = format!("The lock stands, but the spec may not say what was meant: {fault}");
        findings.push(Finding::warn(Code::DoubtfulSpec, message));
    }
    findings.extend(cautions(&spec, &history, &inputs, &amendments));
    findings.extend(tried_before(histories.tried_under_other_names(name, &spec.claim)));
    Ok(LockSummary {
        name: folder.name,
        is_new,
        spec_hash: lock.spec_hash,
        locked_at: lock.locked_at,
        criteria: spec.criteria_per_attempt().collect(),
        inputs,
        attempts_allowed: spec.attempts,
        amendments,
    })
}

fn read_for_locking(project: &Project, folder: &Folder, commands: &dyn Recompute) -> Result<Spec> {
    let path = folder.file(SPEC);
    let tree = yaml::read(&path)?;
    spec::refuse_placeholders(&tree).map_err(|error| error.in_file(&path))?;
    let spec = Spec::from_file(tree, &path)?;
    if let Some(recipe) = spec.experiment.recipe() {
        commands.check(&Job::new(project, &spec, recipe)?).map_err(|error| error.in_file(&path))?;
    }
    Ok(spec)
}

fn check_strictly(folder: &Folder) -> Result<()> {
    let path = folder.file(SPEC);
    spec::strict::check(&yaml::read_strictly(&path)?).map_err(|error| error.in_file(&path))
}

pub(super) fn lock_is_gone(folder: &Folder) -> Error {
    Error::drift(
        format!("{} was locked before, and its lock is gone", quoted(&folder.name)),
        "Restore the lock, or lock again with --force. The claim keeps its history either way.",
    )
}

fn tried_before(names: Vec<&str>) -> Option<Finding> {
    let message = format!(
        "The same claim has been tried as {}. Those attempts and terms don't count here, so a pass shows \
         little unless the evaluation data is fresh.",
        listed(&names)
    );
    (!names.is_empty()).then(|| Finding::warn(Code::TriedBefore, message))
}

fn cautions(spec: &Spec, history: &History, inputs: &Hashes, amendments: &[String]) -> Vec<Finding> {
    let mut findings = Vec::new();
    if !amendments.is_empty() {
        let message = format!("Any pass will be marked AMENDED: {}.", amendments.join("; "));
        findings.push(Finding::warn(Code::Amended, message));
    }
    if spec.attempts.is_some_and(|allowed| history.attempts().count >= allowed) {
        let message = "Every attempt that this claim allows has been used, so new output can't pass.";
        findings.push(Finding::warn(Code::AttemptsUsed, message));
    }
    if inputs.is_empty() && spec.experiment.recipe().is_some_and(|recipe| !recipe.output.is_empty()) {
        let message =
            "No evaluation data is hashed, so the labels could change unseen. Name it under `data`.";
        findings.push(Finding::warn(Code::NoDataLocked, message));
    }
    findings
}
