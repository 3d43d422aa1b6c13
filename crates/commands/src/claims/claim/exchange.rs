//! Handing claims' histories to someone else, and checking what was handed over.

use std::path::PathBuf;

use falsum_claims::claim::{self, Project, Selection};
use falsum_data::input::FileInput;
use falsum_evidence::{Finding, Level, Outcome, Result};
use serde::Serialize;

use super::report;
use crate::FORMAT;

/// The histories to export.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ExportRequest {
    /// Where the claims are.
    pub project: Project,
    /// Only claims whose name holds this.
    pub name: Option<String>,
    /// Only what happened from this ISO 8601 date or time on, with the lock it happened under.
    pub since: Option<String>,
    /// Whether to export runs too.
    pub include_runs: bool,
    /// A file to write the lines to.
    pub output: Option<PathBuf>,
}

/// An export.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ExportReport {
    /// The version of this report.
    pub format: u32,
    /// One JSON object each, exactly as the file holds them.
    pub lines: Vec<String>,
    /// The file that was written.
    pub output: Option<PathBuf>,
    /// What was noticed.
    pub findings: Vec<Finding>,
}
report!(ExportReport);

impl ExportReport {
    /// The export as JSON Lines.
    pub fn text(&self) -> String {
        self.lines.iter().flat_map(|line| [line, "\n"]).collect()
    }
}

/// Exports every lock, and the last verdict under each.
pub fn export(request: &ExportRequest) -> Result<ExportReport> {
    let _guard = crate::guard_outputs();
    request.output.as_deref().map(falsum_data::output::check_writable).transpose()?;
    let ExportRequest { project, name, since, include_runs, output } = request;
    let selection = Selection { name: name.as_deref(), since: since.as_deref(), include_runs: *include_runs };
    let lines = claim::export(project, selection)?;
    let report = ExportReport { format: FORMAT, lines, output: output.clone(), findings: Vec::new() };
    if let Some(path) = output {
        falsum_data::output::write_bytes(path, report.text().as_bytes())?;
    }
    Ok(report)
}

/// An export to check.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct VerifyRequest {
    /// The export.
    pub file: FileInput,
    /// Whether a warning makes it invalid too.
    pub strict: bool,
}

impl VerifyRequest {
    /// A request with the defaults.
    pub fn new(file: impl Into<FileInput>) -> Self {
        Self { file: file.into(), strict: false }
    }
}

/// Whether an export holds together.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct VerifyReport {
    /// The version of this report.
    pub format: u32,
    /// Whether nothing is wrong with it.
    pub valid: bool,
    /// How many records it has.
    pub records: usize,
    /// What was noticed.
    pub findings: Vec<Finding>,
}
report!(VerifyReport, |report| if report.valid { Outcome::Done } else { Outcome::Fail });

/// Checks an export's order and seals, and that each pass meets its lock's first criterion.
pub fn verify(request: &VerifyRequest) -> Result<VerifyReport> {
    let mut findings = Vec::new();
    let records = claim::verify_export(&request.file, &mut findings)?;
    let too_much = if request.strict { Level::Warn } else { Level::Fail };
    Ok(VerifyReport {
        format: FORMAT,
        valid: findings.iter().all(|finding| finding.level < too_much),
        records,
        findings,
    })
}
