//! `falsum lock`: record the state of a folder, and find out later whether it has drifted.

use std::path::{Path, PathBuf};

use falsum_claims::state_lock::hash_folder;
pub use falsum_claims::state_lock::{Drift, FileState, GitState, StateLock};
use falsum_data::input::FileInput;
use falsum_data::{json, output};
use falsum_evidence::wording::counted;
use falsum_evidence::{Code, Error, Finding, Outcome, Result};
use serde::Serialize;

use crate::FORMAT;
use crate::report::report;

/// A folder to lock.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Request {
    /// The folder.
    pub folder: PathBuf,
    /// Where to write the lock. The report holds it either way.
    pub output: Option<PathBuf>,
    /// A score that was measured on this state.
    pub score: Option<f64>,
    /// The repository whose commit is recorded. By default it is the one that holds the folder, or
    /// else the one that holds the working directory.
    pub repository: Option<PathBuf>,
}

impl Request {
    /// Locks `folder`, and writes nothing.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), output: None, score: None, repository: None }
    }
}

/// A new lock.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this report.
    pub format: u32,
    /// The folder.
    pub folder: String,
    /// The file that the lock was written to.
    pub output: Option<String>,
    /// The size of all the files together.
    pub bytes: u64,
    /// The lock.
    pub lock: StateLock,
    /// What the command noticed.
    pub findings: Vec<Finding>,
}

/// A folder to compare with its lock.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct CheckRequest {
    /// The folder.
    pub folder: PathBuf,
    /// The lock file.
    pub lock: FileInput,
    /// The score measured now, which must equal the locked one.
    pub score: Option<f64>,
    /// As [`Request::repository`].
    pub repository: Option<PathBuf>,
}

impl CheckRequest {
    /// Compares the files of `folder` with `lock`.
    pub fn new(folder: impl Into<PathBuf>, lock: impl Into<FileInput>) -> Self {
        Self { folder: folder.into(), lock: lock.into(), score: None, repository: None }
    }
}

/// How a folder compares with its lock.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct CheckReport {
    /// The version of this report.
    pub format: u32,
    /// The folder.
    pub folder: String,
    /// Whether every file, and the score if one was given, is as it was locked.
    pub matches: bool,
    /// How many files the lock has.
    pub locked_files: usize,
    /// The files that differ.
    #[serde(flatten)]
    pub drift: Drift,
    /// The score in the lock.
    pub locked_score: Option<f64>,
    /// The commit in the lock.
    pub locked_git: Option<GitState>,
    /// What the command noticed.
    pub findings: Vec<Finding>,
}

report!(Report);

report!(CheckReport, |report| if report.matches { Outcome::Done } else { Outcome::Drift });

/// Hashes every file of the folder, and binds the hashes to the commit and the score.
pub fn run(request: &Request) -> Result<Report> {
    let _guard = crate::guard_outputs();
    check_score(request.score)?;
    request.output.as_deref().map(check_output).transpose()?;
    let git = git_state(&request.folder, request.repository.as_deref())?;
    let lock = StateLock::new(hash_folder(&request.folder, request.output.as_deref())?, git, request.score);
    request.output.as_deref().map(|path| json::write(path, &lock)).transpose()?;

    let mut findings = Vec::new();
    if lock.files.is_empty() {
        findings.push(Finding::warn(
            Code::NoFiles,
            "The folder has no files, so the lock proves nothing. Check the path.",
        ));
    }
    match &lock.git {
        None => findings.push(Finding::info(Code::NoCommit, "No git commit was found, so the lock is bound to none.")),
        Some(git) if git.dirty => findings.push(Finding::warn(
            Code::UncommittedChanges,
            "The repository has uncommitted changes, so its commit doesn't identify the code. Commit, then lock again.",
        )),
        Some(_) => {}
    }
    Ok(Report {
        format: FORMAT,
        folder: request.folder.display().to_string(),
        output: request.output.as_ref().map(|path| path.display().to_string()),
        bytes: lock.files.values().map(|file| file.bytes).sum(),
        lock,
        findings,
    })
}

/// Names what was added, removed or changed since the lock. Another commit alone is no drift.
pub fn check(request: &CheckRequest) -> Result<CheckReport> {
    check_score(request.score)?;
    let mut findings = Vec::new();
    let text = request.lock.read_text()?;
    let lock = StateLock::parse(&text).map_err(|error| error.in_file(request.lock.name()))?;
    let score_moved = score_drift(request, lock.score)?;
    let drift = lock.drift(&hash_folder(&request.folder, request.lock.path())?);
    let matches = drift.is_empty() && score_moved.is_none();

    let differing = drift.added.len() + drift.removed.len() + drift.changed.len();
    if differing > 0 {
        let files = counted(differing, "file differs", "files differ");
        let remedy = "Restore the locked state, or measure again and make a new lock.";
        findings.push(Finding::fail(Code::FilesDrifted, format!("{files} from the lock. {remedy}")));
    }
    findings.extend(score_moved);
    if let (Some(locked), Some(now)) = (&lock.git, git_state(&request.folder, request.repository.as_deref())?)
        && locked.commit != now.commit
    {
        let message =
            format!("The lock was made at commit {}, and {} is checked out.", locked.commit, now.commit);
        findings.push(Finding::info(Code::AnotherCommit, message));
    }
    Ok(CheckReport {
        format: FORMAT,
        folder: request.folder.display().to_string(),
        matches,
        locked_files: lock.files.len(),
        drift,
        locked_score: lock.score,
        locked_git: lock.git,
        findings,
    })
}

/// The lock leaves its own file out, so writing it over a file of the corpus would lose that unseen.
fn check_output(path: &Path) -> Result<()> {
    let is_lock = || std::fs::read_to_string(path).is_ok_and(|old| StateLock::parse(&old).is_ok());
    if path.metadata().is_ok_and(|old| old.is_file() && old.len() > 0) && !is_lock() {
        return Err(Error::usage("this file is not a lock", "Give -o another name, or remove the file.")
            .in_file(path));
    }
    output::check_writable(path)
}

fn check_score(score: Option<f64>) -> Result<()> {
    match score {
        Some(score) if !score.is_finite() => {
            Err(Error::usage(format!("the score is {score}"), "Give a finite --score."))
        }
        _ => Ok(()),
    }
}

fn score_drift(request: &CheckRequest, locked: Option<f64>) -> Result<Option<Finding>> {
    /// Allows for the last digits of a sum, and for nothing that could be a real change.
    const TOLERANCE: f64 = 1e-9;
    let Some(score) = request.score else { return Ok(None) };
    let unscored =
        || Error::usage("the lock holds no score", "Leave out --score.").in_file(request.lock.name());
    let locked = locked.ok_or_else(unscored)?;
    let moved =
        || Finding::fail(Code::ScoreDrifted, format!("The score is {score}, and {locked} was locked."));
    Ok(((score - locked).abs() > TOLERANCE).then(moved))
}

fn git_state(folder: &Path, repository: Option<&Path>) -> Result<Option<GitState>> {
    let Some(repository) = repository else {
        return Ok(GitState::of(folder).or_else(|| GitState::of(Path::new("."))));
    };
    let missing =
        || Error::input("git finds no commit here", "Give --repository a git checkout.").in_file(repository);
    GitState::of(repository).ok_or_else(missing).map(Some)
}
