//! `falsum evidence`: the strongest class that an argument admits, and whether it claims more.

mod file;

use std::path::PathBuf;

use falsum_claims::yaml;
pub use falsum_evidence::EvidenceClass;
use falsum_evidence::{Finding, Result, Verdict};
use serde::Serialize;

use crate::FORMAT;
use crate::report::report;

/// An argument to judge.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Request {
    /// The YAML or JSON file, or only a name for messages if `text` is given.
    pub file: PathBuf,
    /// The file's content, if it is already in memory.
    pub text: Option<String>,
}

impl Request {
    /// The argument in a file.
    pub fn new(file: impl Into<PathBuf>) -> Self {
        Self { file: file.into(), text: None }
    }

    /// An argument in memory.
    pub fn from_text(name: impl Into<PathBuf>, text: impl Into<String>) -> Self {
        Self { file: name.into(), text: Some(text.into()) }
    }
}

/// What an argument may claim.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this report.
    pub format: u32,
    /// The argument's file.
    pub input: String,
    /// The conclusion, in words.
    pub claim: String,
    /// FAIL for an over-claim.
    pub verdict: Verdict,
    /// The class that the argument claims.
    pub claimed: EvidenceClass,
    /// The strongest class that its premises admit.
    pub admissible: EvidenceClass,
    /// Whether the claimed class is stronger than the admissible one, or incomparable with it.
    pub over_claim: bool,
    /// Whether neither class is at least as strong as the other.
    pub incomparable: bool,
    /// Whether the admissible class is at least SOURCE.
    pub admits_green: bool,
    /// Premises which, raised to the claimed class, would end the over-claim.
    pub strengthen: Vec<WeakPremise>,
    /// What the command noticed.
    pub findings: Vec<Finding>,
}

/// A premise that holds the conclusion down.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct WeakPremise {
    /// The premise, in words.
    pub premise: String,
    /// Its class now.
    pub class: EvidenceClass,
}

report!(Report, |report| report.verdict.into());

/// Judges the argument.
pub fn run(request: &Request) -> Result<Report> {
    let mut findings = Vec::new();
    let text = match &request.text {
        Some(text) => text.clone(),
        None => falsum_data::input::read_text(&request.file)?,
    };
    let file::Case { claimed, argument, conclusion } = yaml::parse(&text)
        .and_then(|document| file::read(&document, &mut findings))
        .map_err(|error| error.in_file(&request.file))?;

    let admissible = argument.class(conclusion);
    let over_claim = !admissible.admits(claimed);
    let weak =
        |premise| WeakPremise { premise: argument.name(premise).to_owned(), class: argument.class(premise) };
    Ok(Report {
        format: FORMAT,
        input: request.file.display().to_string(),
        claim: argument.name(conclusion).to_owned(),
        verdict: if over_claim { Verdict::Fail } else { Verdict::Pass },
        claimed,
        admissible,
        over_claim,
        incomparable: claimed.partial_cmp(&admissible).is_none(),
        admits_green: admissible.admits_green(),
        strengthen: argument.to_strengthen(conclusion, claimed).into_iter().map(weak).collect(),
        findings,
    })
}
