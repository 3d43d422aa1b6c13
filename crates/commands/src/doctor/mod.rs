//! `falsum doctor`: what this copy of Falsum can do here, and how to mend what it can't.
//!
//! It downloads nothing and changes nothing. Its one request goes to an LLM server that the user names.

mod llm;
mod machine;
mod project;

use falsum_claims::claim::Project;
use falsum_claims::probes::self_test;
use falsum_evidence::wording::listed;
use falsum_evidence::{Code, Error, Finding, Level, Outcome, Result};
use serde::Serialize;

use crate::FORMAT;
use crate::inputs::llm::LlmOptions;

/// In seconds. A list of models takes no thought, so a server that is slower than this has a fault.
const PATIENCE: f64 = 5.0;

/// What to check, besides the machine.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Request {
    /// Where the claims and their ledger are.
    pub project: Project,
    /// The LLM server. It is asked only if its `url` or its API's variable gives an address.
    pub llm: LlmOptions,
    /// A model that the server should have.
    pub model: Option<String>,
}

impl Default for Request {
    fn default() -> Self {
        let mut llm = LlmOptions::default();
        llm.timeout = PATIENCE;
        Self { project: Project::default(), llm, model: None }
    }
}

/// The state of this installation.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this report's fields.
    pub format: u32,
    /// Falsum's version.
    pub version: &'static str,
    /// One or more for each check, whose name is their code.
    pub findings: Vec<Finding>,
}

impl crate::Report for Report {
    fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// What will be fetched when it is needed is no fault, and neither is a claim's honest FAIL.
    fn outcome(&self) -> Outcome {
        match self.findings.iter().max_by_key(|finding| finding.level) {
            Some(Finding { level: Level::Fail, code, .. }) if *code == project::LEDGER => Outcome::Drift,
            Some(Finding { level: Level::Fail, .. }) => Outcome::Fail,
            Some(Finding { level: Level::Blocked, .. }) => Outcome::Blocked,
            _ => Outcome::Done,
        }
    }
}

/// Runs every check. One that finds a problem doesn't stop the others.
pub fn run(request: &Request) -> Result<Report> {
    let mut findings = vec![machine::device(), machine::instruction_set()];
    findings.extend(machine::models());
    findings.push(machine::cache());
    findings.extend(machine::data());
    findings.push(llm::server(&request.llm, request.model.as_deref())?);
    findings.extend(project::claims(&request.project)?);
    findings.extend(project::ledger(&request.project));
    findings.push(probes_self_test()?);
    Ok(Report { format: FORMAT, version: env!("CARGO_PKG_VERSION"), findings })
}

/// An error has its remedy already.
fn blocked(code: Code, what: &str, error: &Error) -> Finding {
    Finding::blocked(code, format!("{what} can't be used: {error}"))
}

pub(crate) fn probes_self_test() -> Result<Finding> {
    let test = self_test()?;
    let cases = format!("{} known good and known bad cases", test.tried.len());
    Ok(match test.wrong.is_empty() {
        true => Finding::ok(Code::SelfTest, format!("The probes got all {cases} right.")),
        false => Finding::fail(
            Code::SelfTest,
            format!(
                "Of {cases}, these probes got one wrong: {}. Trust no audit from this build, and install Falsum again.",
                listed(&test.wrong)
            ),
        ),
    })
}
