//! The verbs that look into one claim.

use falsum_claims::claim::{self, Difference, PastRun, Project, Standing, Trend};
use falsum_data::input::FileInput;
use falsum_evidence::{Code, Error, Finding, Outcome, Result};
use serde::Serialize;

use super::report;
use crate::FORMAT;

/// Two specs to compare.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum DiffRequest {
    /// A claim's lock, and its spec and data as they are now.
    Claim(Project, String),
    /// Two spec files, the older first.
    Files(FileInput, FileInput),
}

/// How two specs differ.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct DiffReport {
    /// The version of this report.
    pub format: u32,
    /// What differs.
    #[serde(flatten)]
    pub difference: Difference,
    /// What was noticed.
    pub findings: Vec<Finding>,
}
report!(DiffReport, |report| if report.difference.differs { Outcome::Drift } else { Outcome::Done });

/// Compares two specs, value by value.
pub fn diff(request: &DiffRequest) -> Result<DiffReport> {
    let difference = match request {
        DiffRequest::Claim(project, name) => claim::diff(project, name)?,
        DiffRequest::Files(old, new) => claim::diff_files(old, new)?,
    };
    Ok(DiffReport { format: FORMAT, difference, findings: Vec::new() })
}

/// A claim to explain.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct WhyRequest {
    /// Where the claims are.
    pub project: Project,
    /// The claim's name.
    pub name: String,
    /// How many of its runs to list.
    pub last: usize,
}

impl WhyRequest {
    /// A request in the working directory.
    pub fn new(name: impl Into<String>) -> Self {
        Self { project: Project::default(), name: name.into(), last: 5 }
    }
}

/// Where a claim stands, why, and what to do next.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct WhyReport {
    /// The version of this report.
    pub format: u32,
    /// Where it stands.
    #[serde(flatten)]
    pub standing: Standing,
    /// Its last runs, oldest first.
    pub runs: Vec<PastRun>,
    /// What was noticed.
    pub findings: Vec<Finding>,
}
report!(WhyReport);

/// Explains a claim's state. Whatever that is, this ends well.
pub fn why(request: &WhyRequest) -> Result<WhyReport> {
    let standing = claim::explain(&request.project, &request.name)?;
    let runs = claim::past_runs(&request.project, &request.name, request.last)?;
    Ok(WhyReport { format: FORMAT, standing, runs, findings: Vec::new() })
}

/// A claim whose figure to follow.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct TrendRequest {
    /// Where the claims are.
    pub project: Project,
    /// The claim's name.
    pub name: String,
    /// How many of its judged runs to take.
    pub last: usize,
    /// The most characters that a sparkline may have.
    pub width: usize,
    /// Whether the sparkline keeps to ASCII.
    pub ascii: bool,
}

impl TrendRequest {
    /// A request in the working directory.
    pub fn new(name: impl Into<String>) -> Self {
        Self { project: Project::default(), name: name.into(), last: 20, width: 40, ascii: false }
    }
}

/// A claim's figure over its runs.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct TrendReport {
    /// The version of this report.
    pub format: u32,
    /// The runs and their course.
    #[serde(flatten)]
    pub trend: Trend,
    /// As requested.
    #[serde(skip)]
    pub width: usize,
    /// As requested.
    #[serde(skip)]
    pub ascii: bool,
    /// What was noticed.
    pub findings: Vec<Finding>,
}
report!(TrendReport);

/// Follows a claim's first metric over its judged runs.
pub fn trend(request: &TrendRequest) -> Result<TrendReport> {
    let TrendRequest { project, name, last, width, ascii } = request;
    if *last == 0 || *width == 0 {
        return Err(Error::usage("there would be nothing to show", "Give --last and --width 1 or more."));
    }
    let trend = claim::trend(project, name, *last)?;
    let too_few =
        (trend.runs.len() < 2).then(|| Finding::info(Code::TooFewRuns, "A trend needs two judged runs."));
    Ok(TrendReport {
        format: FORMAT,
        trend,
        width: *width,
        ascii: *ascii,
        findings: too_few.into_iter().collect(),
    })
}
