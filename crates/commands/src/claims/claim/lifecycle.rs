//! The verbs that take one claim from a template to a replayed verdict.

use std::path::PathBuf;

use falsum_claims::claim::{self, Agreement, Judgement, LockSummary, Project, Replay, Ruling, RunSummary};
use falsum_evidence::{Code, Error, Finding, Outcome, Result};
use serde::Serialize;

use super::{Recompute, report};
use crate::FORMAT;

/// A claim to start.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct InitRequest {
    /// Where the claims are.
    pub project: Project,
    /// The claim's name.
    pub name: String,
    /// A template's name. Without one, the spec has blanks to fill in.
    pub template: Option<String>,
    /// Whether to replace a spec that is there. The claim's history stays.
    pub force: bool,
}

impl InitRequest {
    /// A request in the working directory.
    pub fn new(name: impl Into<String>) -> Self {
        Self { project: Project::default(), name: name.into(), template: None, force: false }
    }
}

/// The files of a new claim.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct InitReport {
    /// The version of this report.
    pub format: u32,
    /// The claim's name.
    pub name: String,
    /// What was written, the spec first.
    pub files: Vec<PathBuf>,
    /// What was noticed.
    pub findings: Vec<Finding>,
}
report!(InitReport);

/// Writes a spec, with example data if it is from a template.
pub fn init(request: &InitRequest) -> Result<InitReport> {
    let InitRequest { project, name, template, force } = request;
    let files = claim::init(project, name, template.as_deref(), *force)?;
    let note = "The data is made up, to show the layout. Point the spec at your own before you run it: \
                changing the data after a result marks any pass AMENDED.";
    let findings = template.iter().map(|_| Finding::info(Code::ExampleData, note)).collect();
    Ok(InitReport { format: FORMAT, name: name.clone(), files, findings })
}

/// A claim to lock.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct LockRequest {
    /// Where the claims are.
    pub project: Project,
    /// The claim's name.
    pub name: String,
    /// Whether to replace a lock that differs. The ledger keeps both.
    pub force: bool,
}

impl LockRequest {
    /// A request in the working directory.
    pub fn new(name: impl Into<String>) -> Self {
        Self { project: Project::default(), name: name.into(), force: false }
    }
}

/// The lock that is now in force.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct LockReport {
    /// The version of this report.
    pub format: u32,
    /// The lock.
    #[serde(flatten)]
    pub lock: LockSummary,
    /// What was noticed.
    pub findings: Vec<Finding>,
}
report!(LockReport);

/// Hashes a spec and its evaluation data, and seals the lock in the ledger.
pub fn lock(request: &LockRequest, commands: &dyn Recompute) -> Result<LockReport> {
    let mut findings = Vec::new();
    let lock = claim::lock(&request.project, &request.name, request.force, commands, &mut findings)?;
    Ok(LockReport { format: FORMAT, lock, findings })
}

/// A claim to run.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RunRequest {
    /// Where the claims are.
    pub project: Project,
    /// The claim's name.
    pub name: String,
}

impl RunRequest {
    /// A request in the working directory.
    pub fn new(name: impl Into<String>) -> Self {
        Self { project: Project::default(), name: name.into() }
    }
}

/// A recorded run.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct RunReport {
    /// The version of this report.
    pub format: u32,
    /// The run.
    #[serde(flatten)]
    pub run: RunSummary,
    /// What was noticed.
    pub findings: Vec<Finding>,
}
report!(RunReport, |report| if report.run.returncode == 0 { Outcome::Done } else { Outcome::Unexpected });

/// Runs a locked claim's experiment, and seals what it gave.
pub fn run(request: &RunRequest, commands: &dyn Recompute) -> Result<RunReport> {
    let mut findings = Vec::new();
    let run = claim::run(&request.project, &request.name, commands, &mut findings)?;
    Ok(RunReport { format: FORMAT, run, findings })
}

/// A claim to judge.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct VerdictRequest {
    /// Where the claims are.
    pub project: Project,
    /// The claim's name.
    pub name: String,
    /// Whether an AMENDED pass ends as a pass. It stays marked either way.
    pub accept_amended: bool,
}

impl VerdictRequest {
    /// A request in the working directory.
    pub fn new(name: impl Into<String>) -> Self {
        Self { project: Project::default(), name: name.into(), accept_amended: false }
    }
}

/// A claim's verdict.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct VerdictReport {
    /// The version of this report.
    pub format: u32,
    /// The verdict and its grounds.
    #[serde(flatten)]
    pub judgement: Judgement,
    /// Whether an AMENDED pass was to be accepted.
    pub accept_amended: bool,
    /// What was noticed.
    pub findings: Vec<Finding>,
}
report!(VerdictReport, |report| match report.judgement.verdict {
    Ruling::Pass => Outcome::Done,
    Ruling::Amended if report.accept_amended => Outcome::Done,
    Ruling::Amended => Outcome::Amended,
    Ruling::Fail => Outcome::Fail,
    _ => Outcome::Inconclusive,
});

/// Holds the latest run to the locked criteria, and seals the verdict.
pub fn verdict(request: &VerdictRequest) -> Result<VerdictReport> {
    let mut findings = Vec::new();
    let judgement = claim::verdict(&request.project, &request.name, &mut findings)?;
    Ok(VerdictReport { format: FORMAT, judgement, accept_amended: request.accept_amended, findings })
}

/// A run to compute again.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ReplayRequest {
    /// Where the claims are.
    pub project: Project,
    /// A claim's name, for its latest run, or a run's id.
    pub target: String,
    /// Whose run the id is, if several claims have it.
    pub claim: Option<String>,
    /// How far a figure may move, in place of the recorded tolerance.
    pub tolerance: Option<f64>,
}

impl ReplayRequest {
    /// A request in the working directory.
    pub fn new(target: impl Into<String>) -> Self {
        Self { project: Project::default(), target: target.into(), claim: None, tolerance: None }
    }
}

/// A run beside its replay.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ReplayReport {
    /// The version of this report.
    pub format: u32,
    /// The figures, then and now.
    #[serde(flatten)]
    pub replay: Replay,
    /// What was noticed.
    pub findings: Vec<Finding>,
}
report!(ReplayReport, |report| match report.replay.verdict {
    Agreement::Reproduced => Outcome::Done,
    Agreement::MethodChanged => Outcome::Blocked,
    _ => Outcome::Fail,
});

/// Computes a run's figures again from its hashed inputs. An input that has changed is a drift error.
pub fn replay(request: &ReplayRequest, commands: &dyn Recompute) -> Result<ReplayReport> {
    let ReplayRequest { project, target, claim, tolerance } = request;
    if tolerance.is_some_and(|tolerance| !(0.0..f64::INFINITY).contains(&tolerance)) {
        return Err(Error::usage(
            "the tolerance isn't a distance",
            "Give --tolerance a finite value from 0 up.",
        ));
    }
    let replay = claim::replay(project, target, claim.as_deref(), *tolerance, commands)?;
    let findings = replay.method_versions.filter(|[old, new]| old != new).map(|[old, new]| {
        let message = format!(
            "The run used version {old} of the method, and this Falsum has version {new}: one corrects the other. \
             Run and judge the claim again with the later one. The same output costs no attempt."
        );
        Finding::blocked(Code::MethodChanged, message)
    });
    Ok(ReplayReport { format: FORMAT, replay, findings: findings.into_iter().collect() })
}
