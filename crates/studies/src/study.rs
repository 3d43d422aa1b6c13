//! `falsum study`: measure one study, and report it.

use falsum_commands::Settings;
use falsum_evidence::wording::{did_you_mean, quoted};
use falsum_evidence::{Code, Error, ErrorKind, Finding, Outcome, Result};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::catalogue;
pub use crate::figure::{Figure, Measured};
pub use crate::lab::Lab;
use crate::plan::{PartPlan, StudyPlan};
pub use crate::sheet::{Curve, Sheet};

/// The version of a study's file.
pub(crate) const FORMAT: u32 = 1;

/// A study to measure.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Request {
    /// One of [`names`].
    pub name: String,
    /// The parts to measure. The default is all but the lengthy ones.
    pub parts: Vec<String>,
    /// Whether the default takes in the lengthy ones too.
    pub full: bool,
    /// Where to measure them.
    pub lab: Lab,
}

impl Request {
    /// The whole study.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), parts: Vec::new(), full: false, lab: Lab::default() }
    }
}

/// A study's results: the content of its file in `reports/`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this format.
    pub format: u32,
    /// The study's name.
    pub study: String,
    /// Its subject.
    pub title: String,
    /// The seed and the significance level, which studies fix.
    pub settings: Settings,
    /// Its tables, by name.
    pub parts: IndexMap<String, Part>,
    /// One for each part that is BLOCKED.
    pub findings: Vec<Finding>,
}

/// One table of a study.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Part {
    /// Its subject.
    pub title: String,
    /// How the figures are measured, and what they don't show.
    pub method: String,
    /// What the rows are.
    pub rows: String,
    /// How far a recomputed figure may be from this one. `None` marks timings, which aren't checked.
    pub tolerance: Option<f64>,
    /// Why it couldn't be measured, and the remedy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blocked: Option<String>,
    /// The figures.
    #[serde(flatten)]
    pub sheet: Sheet,
}

impl falsum_commands::Report for Report {
    fn findings(&self) -> &[Finding] {
        &self.findings
    }

    fn outcome(&self) -> Outcome {
        if self.findings.is_empty() { Outcome::Done } else { Outcome::Blocked }
    }
}

/// The name of every study.
pub fn names() -> impl Iterator<Item = &'static str> {
    catalogue::STUDIES.iter().map(|study| study.name)
}

/// Measures the study. A part that lacks its data, its model or its device is BLOCKED.
pub fn run(request: &Request) -> Result<Report> {
    let study = named(&request.name)?;
    let plans = match request.parts.as_slice() {
        [] => study.parts.iter().filter(|part| part.work.is_measured(request.full)).collect(),
        names => names.iter().map(|name| study.part(name)).collect::<Result<Vec<_>>>()?,
    };
    let parts = plans.into_iter().map(|plan| Ok((plan.name.to_owned(), Part::measure(plan, &request.lab)?)));
    Ok(Report::new(study, parts.collect::<Result<_>>()?))
}

pub(crate) fn named(name: &str) -> Result<&'static StudyPlan> {
    let unknown = || Error::usage(format!("there is no study {}", quoted(name)), did_you_mean(name, names()));
    catalogue::STUDIES.iter().find(|study| study.name.eq_ignore_ascii_case(name)).ok_or_else(unknown)
}

impl Report {
    pub(crate) fn new(study: &StudyPlan, parts: IndexMap<String, Part>) -> Self {
        let blocked = |(name, part): (&String, &Part)| {
            Some(Finding::blocked(
                Code::Blocked,
                format!("{}/{name}: {}", study.name, part.blocked.as_ref()?),
            ))
        };
        Self {
            format: FORMAT,
            study: study.name.to_owned(),
            title: study.title.to_owned(),
            settings: Settings::default(),
            findings: parts.iter().filter_map(blocked).collect(),
            parts,
        }
    }
}

impl Part {
    pub(crate) fn measure(plan: &PartPlan, lab: &Lab) -> Result<Self> {
        let mut sheet = Sheet::default();
        match (plan.measure)(lab, &mut sheet) {
            Ok(()) => Ok(Self::described(plan, None, sheet)),
            Err(error) if error.kind() == ErrorKind::Blocked => {
                Ok(Self::described(plan, Some(error.to_string()), Sheet::default()))
            }
            Err(error) => Err(error),
        }
    }

    pub(crate) fn described(plan: &PartPlan, blocked: Option<String>, sheet: Sheet) -> Self {
        let [title, method, rows] = [plan.title, plan.method, plan.rows].map(str::to_owned);
        Self { title, method, rows, tolerance: plan.work.tolerance(), blocked, sheet }
    }
}
