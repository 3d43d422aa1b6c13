//! The guard, and the Git hooks that call it.

use std::path::PathBuf;
use std::process::Command;

use falsum_claims::claim::{self, Hook, HookChange, Project, Ruling, Standing, State};
use falsum_data::input::FileInput;
use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, ErrorKind, Finding, Outcome, Result};
use serde::Serialize;

use super::report;
use crate::FORMAT;

/// What to guard. Without a message, every claim is checked for a failure or drift.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct GuardRequest {
    /// Where the claims are.
    pub project: Project,
    /// Text that must not affirm an unsupported claim.
    pub message: Option<String>,
    /// A commit message to check in the same way. Git's comments in it are ignored.
    pub message_file: Option<FileInput>,
    /// A program and its arguments, which must succeed first.
    pub command: Vec<String>,
    /// Whether an AMENDED pass counts as a pass.
    pub accept_amended: bool,
}

/// What the guard found.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct GuardReport {
    /// The version of this report.
    pub format: u32,
    /// Whether it checked a message, rather than every claim.
    pub checked_message: bool,
    /// The claims that stand in the way.
    pub claims: Vec<Standing>,
    /// What was noticed.
    pub findings: Vec<Finding>,
}
report!(GuardReport, |report| match &report.claims[..] {
    [] => Outcome::Done,
    _ if report.checked_message => Outcome::Refused,
    claims if claims.iter().all(|claim| claim.state == State::Amended) => Outcome::Amended,
    _ => Outcome::Fail,
});

/// Checks a message against the claims, or the claims themselves.
pub fn guard(request: &GuardRequest) -> Result<GuardReport> {
    let findings = Vec::new();
    let read = |file: &FileInput| file.read_text().map(|text| claim::without_comments(&text));
    let from_file = request.message_file.as_ref().map(read).transpose()?;
    let message = request.message.clone().into_iter().chain(from_file).reduce(|a, b| format!("{a}\n\n{b}"));
    if let [program, arguments @ ..] = &request.command[..] {
        run_first(program, arguments)?;
    }
    let stands_in_the_way = |claim: &Standing| match claim.state {
        State::Amended => !request.accept_amended,
        // Locking again doesn't lift a failure.
        State::Unrun => claim.last_verdict == Some(Ruling::Fail),
        state => matches!(state, State::Fail | State::Stale | State::Unknown),
    };
    let claims = match &message {
        Some(message) => claim::contradicted(&request.project, message, request.accept_amended)?,
        None => claim::survey(&request.project)?.into_iter().filter(stands_in_the_way).collect(),
    };
    Ok(GuardReport { format: FORMAT, checked_message: message.is_some(), claims, findings })
}

fn run_first(program: &str, arguments: &[String]) -> Result<()> {
    let cause = match Command::new(program).args(arguments).status() {
        Ok(status) if status.success() => return Ok(()),
        Ok(status) => format!("{} failed ({status})", quoted(program)),
        Err(error) => format!("{} couldn't be run: {error}", quoted(program)),
    };
    Err(Error::new(ErrorKind::Unexpected, cause, "The claims are checked once it succeeds."))
}

/// What to do with Git's hooks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum HookAction {
    /// Add the guard. A hook that is there is kept, and runs first.
    Install,
    /// Remove the guard, and put that hook back.
    Uninstall,
}

/// Hooks to install or remove.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct HookRequest {
    /// Where the claims are.
    pub project: Project,
    /// Which of the two.
    pub action: HookAction,
    /// Which hooks; by default, both.
    pub hooks: Vec<Hook>,
    /// The `falsum` that they call while it exists, in place of the one on the path.
    pub program: Option<PathBuf>,
}

impl HookRequest {
    /// A request in the working directory.
    pub fn new(action: HookAction) -> Self {
        Self {
            project: Project::default(),
            action,
            hooks: vec![Hook::CommitMsg, Hook::PrePush],
            program: None,
        }
    }
}

/// What became of the hooks.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct HookReport {
    /// The version of this report.
    pub format: u32,
    /// What was asked.
    pub action: HookAction,
    /// Each hook.
    pub hooks: Vec<HookChange>,
    /// What was noticed.
    pub findings: Vec<Finding>,
}
report!(HookReport);

/// Installs or removes the Git hooks that call [`guard`].
pub fn hook(request: &HookRequest) -> Result<HookReport> {
    let change = |&hook: &Hook| match request.action {
        HookAction::Install => claim::install_hook(&request.project, hook, request.program.as_deref()),
        HookAction::Uninstall => claim::uninstall_hook(&request.project, hook),
    };
    let hooks = request.hooks.iter().map(change).collect::<Result<_>>()?;
    Ok(HookReport { format: FORMAT, action: request.action, hooks, findings: Vec::new() })
}
