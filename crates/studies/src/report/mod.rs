//! `falsum report`: measure the studies into the repository's files, or check those files.

mod check;
mod files;

use std::path::Path;

use falsum_commands::FORMAT;
use falsum_evidence::{Code, Finding, Result};
use serde::Serialize;

pub use check::{CheckReport, CheckRequest, Move, check};
pub use files::Research;

use crate::plan::{PartPlan, StudyPlan};
use crate::study::{self, Part};
use crate::{Lab, catalogue};

/// The studies to measure again. The default is all of them, into the working directory.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Request {
    /// Studies, or parts of them as `study/part`.
    pub only: Vec<String>,
    /// Also measure the lengthy parts, which are otherwise measured only by name.
    pub full: bool,
    /// Where to measure and write them.
    pub lab: Lab,
}

/// What was written.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this report.
    pub format: u32,
    /// Each part that was taken up.
    pub parts: Vec<PartStatus>,
    /// One for each part that was BLOCKED.
    pub findings: Vec<Finding>,
    /// Every committed study, as `artifacts/research_report.json` now has them.
    #[serde(skip)]
    pub research: Research,
}

/// What became of one part of a study.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct PartStatus {
    /// `study/part`.
    pub part: String,
    /// What became of it.
    pub status: Status,
    /// How many figures it has.
    pub figures: usize,
    /// Why it wasn't measured.
    pub reason: Option<String>,
}

/// What became of a part.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Status {
    /// It was measured and written.
    Measured,
    /// It can't be measured here. Its committed figures, if it has any, stay.
    Blocked,
    /// It was recomputed, and agrees.
    Holds,
    /// It was recomputed, and doesn't agree.
    Moved,
    /// It wasn't tried.
    LeftOut,
}

impl falsum_commands::Report for Report {
    fn findings(&self) -> &[Finding] {
        &self.findings
    }
}

/// Measures the studies, and tells `progress` the name of each part as it starts.
///
/// A study's file is written after each part, and model results are cached, so an interrupted run
/// loses little. A BLOCKED part never replaces committed figures.
pub fn run(request: &Request, mut progress: impl FnMut(&str)) -> Result<Report> {
    let lab = &request.lab;
    let (mut statuses, mut findings) = (Vec::new(), Vec::new());
    for (study, plan) in chosen(&request.only)? {
        let name = format!("{}/{}", study.name, plan.name);
        if !plan.work.is_measured(request.full)
            && !request.only.iter().any(|only| only.eq_ignore_ascii_case(&name))
        {
            let reason = Some("only --full measures it".into());
            statuses.push(PartStatus { part: name, status: Status::LeftOut, figures: 0, reason });
            continue;
        }
        progress(&name);
        let measured = Part::measure(plan, lab)?;
        findings.extend(
            measured.blocked.iter().map(|why| Finding::blocked(Code::Blocked, format!("{name}: {why}"))),
        );
        let status = if measured.blocked.is_some() { Status::Blocked } else { Status::Measured };
        statuses.push(PartStatus::new(name, status, &measured));
        commit(&lab.root, study, plan.name, measured)?;
    }
    let research = Research::gather(&lab.root)?;
    research.write(&lab.root)?;
    Ok(Report { format: FORMAT, parts: statuses, findings, research })
}

/// Rewrites a study's file with one part replaced, and with today's descriptions of the others.
fn commit(root: &Path, study: &StudyPlan, name: &str, measured: Part) -> Result<()> {
    let mut parts = files::read_study(root, study.name)?.map(|old| old.parts).unwrap_or_default();
    if measured.blocked.is_none() || parts.get(name).is_none_or(|old| old.blocked.is_some()) {
        parts.insert(name.to_owned(), measured);
    }
    let in_order = study.parts.iter().filter_map(|plan| {
        let (name, part) = parts.swap_remove_entry(plan.name)?;
        Some((name, Part::described(plan, part.blocked, part.sheet)))
    });
    files::write_study(root, &study::Report::new(study, in_order.collect()))
}

/// The parts that `only` names, in the catalogue's order.
fn chosen(only: &[String]) -> Result<Vec<(&'static StudyPlan, &'static PartPlan)>> {
    let mut wanted = Vec::new();
    for name in only {
        let (study, part) =
            name.split_once('/').map_or((name.as_str(), None), |(study, part)| (study, Some(part)));
        let study = study::named(study)?;
        wanted.push((study.name, part.map(|part| study.part(part)).transpose()?.map(|part| part.name)));
    }
    let is_wanted = |study, part| {
        only.is_empty() || wanted.contains(&(study, None)) || wanted.contains(&(study, Some(part)))
    };
    let all = catalogue::STUDIES.iter().flat_map(|study| study.parts.iter().map(move |part| (study, part)));
    Ok(all.filter(|(study, part)| is_wanted(study.name, part.name)).collect())
}

impl PartStatus {
    fn new(name: String, status: Status, part: &Part) -> Self {
        Self { part: name, status, figures: part.sheet.cells().count(), reason: part.blocked.clone() }
    }
}
