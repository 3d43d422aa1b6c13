//! `falsum report --check`: do the committed figures still follow from the code?

use falsum_commands::FORMAT;
use falsum_evidence::wording::listed;
use falsum_evidence::{Code, Error, Finding, Outcome, Result};
use serde::Serialize;

use super::{PartStatus, Research, Status, chosen};
use crate::Lab;
use crate::plan::{PartPlan, Work};
use crate::study::{Figure, Part, Sheet};

/// The studies to recompute. The default is the quick check of all of them, in the working directory.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct CheckRequest {
    /// Studies, or parts of them as `study/part`.
    pub only: Vec<String>,
    /// Also run the models on whole data sets.
    pub full: bool,
    /// Count a part that lacks its data or its model as BLOCKED, instead of skipping it.
    pub strict: bool,
    /// Where the studies are, and where to recompute them. Cached results are never used.
    pub lab: Lab,
}

/// What held, what moved and what was left out.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct CheckReport {
    /// The version of this report.
    pub format: u32,
    /// Every part.
    pub parts: Vec<PartStatus>,
    /// Each figure that no longer agrees.
    pub moved: Vec<Move>,
    /// What the check noticed.
    pub findings: Vec<Finding>,
    #[serde(skip)]
    outcome: Outcome,
}

/// A figure that no longer agrees.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Move {
    /// `study/part/row/column`.
    pub figure: String,
    /// The committed figure, if there is one.
    pub committed: Option<Figure>,
    /// The figure now, if there is one.
    pub recomputed: Option<Figure>,
}

impl falsum_commands::Report for CheckReport {
    fn findings(&self) -> &[Finding] {
        &self.findings
    }

    fn outcome(&self) -> Outcome {
        self.outcome
    }
}

/// Recomputes the committed figures, and tells `progress` the name of each part as it starts.
pub fn check(request: &CheckRequest, mut progress: impl FnMut(&str)) -> Result<CheckReport> {
    let lab = request.lab.uncached();
    let committed = Research::gather(&lab.root)?;
    if committed.studies.is_empty() {
        let remedy = "Run this in Falsum's repository, or name it with --root.";
        return Err(Error::input("there is no committed study", remedy).in_file(lab.root.join("reports")));
    }

    let (mut parts, mut moved) = (Vec::new(), Vec::new());
    for (study, plan) in chosen(&request.only)? {
        let name = format!("{}/{}", study.name, plan.name);
        let Some(old) = committed.studies.get(study.name).and_then(|study| study.parts.get(plan.name)) else {
            let status = if plan.work.is_checked(request.full) { Status::Moved } else { Status::LeftOut };
            let reason = Some("it has no committed figures".into());
            parts.push(PartStatus { part: name, status, figures: 0, reason });
            continue;
        };
        if let Some(reason) = reason_to_leave_out(plan, old, request.full) {
            parts.push(PartStatus {
                reason: Some(reason.into()),
                ..PartStatus::new(name, Status::LeftOut, old)
            });
            continue;
        }
        progress(&name);
        let new = Part::measure(plan, &lab)?;
        if new.blocked.is_some() {
            parts.push(PartStatus { reason: new.blocked, ..PartStatus::new(name, Status::Blocked, old) });
            continue;
        }
        let moves = differences(&name, &old.sheet, &new.sheet, new.tolerance.unwrap_or(0.0));
        parts.push(PartStatus::new(name, if moves.is_empty() { Status::Holds } else { Status::Moved }, &new));
        moved.extend(moves);
    }
    let is_gathered = Research::read(&lab.root)?.is_some_and(|gathered| gathered == committed);
    let (findings, outcome) = conclude(&parts, is_gathered, request.strict);
    Ok(CheckReport { format: FORMAT, parts, moved, findings, outcome })
}

fn reason_to_leave_out(plan: &PartPlan, committed: &Part, full: bool) -> Option<&'static str> {
    match plan.work {
        _ if committed.blocked.is_some() => Some("it is committed as BLOCKED"),
        work if work.is_checked(full) => None,
        Work::Timing => Some("timings are never checked"),
        _ => Some("only --full checks it"),
    }
}

fn differences(part: &str, old: &Sheet, new: &Sheet, tolerance: f64) -> Vec<Move> {
    let added = new.cells().filter(|(row, column, _)| old.get(row, column).is_none());
    let compare = |(row, column, _): (&str, &str, &Figure)| match (old.get(row, column), new.get(row, column))
    {
        (Some(old), Some(new)) if old.agrees_with(new, tolerance) => None,
        (old, new) => Some(Move {
            figure: format!("{part}/{row}/{column}"),
            committed: old.cloned(),
            recomputed: new.cloned(),
        }),
    };
    old.cells().chain(added).filter_map(compare).collect()
}

fn conclude(parts: &[PartStatus], is_gathered: bool, strict: bool) -> (Vec<Finding>, Outcome) {
    let named =
        |status| parts.iter().filter(|part| part.status == status).map(|part| &part.part).collect::<Vec<_>>();
    let (moved, blocked) = (named(Status::Moved), named(Status::Blocked));
    let (mut findings, mut outcome) = (Vec::new(), Outcome::Done);
    if !blocked.is_empty() {
        let message =
            format!("These lack their data or their model, and weren't checked: {}.", listed(blocked));
        findings.push(if strict {
            Finding::blocked(Code::NotChecked, message)
        } else {
            Finding::warn(Code::NotChecked, message)
        });
        outcome = if strict { Outcome::Blocked } else { Outcome::Done };
    }
    if !moved.is_empty() {
        let remedy = "Mend the code or, if the new figures are right, run `falsum report` and commit them.";
        findings.push(Finding::fail(
            Code::FiguresMoved,
            format!("These no longer follow from the code: {}. {remedy}", listed(moved)),
        ));
        outcome = Outcome::Drift;
    }
    if !is_gathered {
        let message = "artifacts/research_report.json doesn't match reports/. Run `falsum report`.";
        findings.push(Finding::fail(Code::StaleArtifact, message));
        outcome = Outcome::Drift;
    }
    (findings, outcome)
}
