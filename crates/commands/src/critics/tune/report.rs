use falsum_evidence::{Finding, Outcome};
use serde::Serialize;

use super::{Class, Estimate, Fate, Metric};
use crate::Settings;
use crate::inputs::labels::LabelSource;
use crate::report::report;

/// The chosen threshold, and how it does on rows that took no part in the choice.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this report's layout.
    pub format: u32,
    /// Where the labels came from.
    pub labels: LabelSource,
    /// The critic's name.
    pub critic: String,
    /// If true, a score at or above a threshold passes. If false, it is stopped.
    pub higher_is_better: bool,
    /// What was maximised.
    pub metric: Metric,
    /// The metric's positive class.
    pub positive: Class,
    /// The column that named the held-out rows, unless they were drawn at random.
    pub split: Option<String>,
    /// The column that grouped related rows.
    pub cluster: Option<String>,
    /// The seed and the significance level.
    pub settings: Settings,
    /// The threshold that the loop started from, in the critic's own units.
    pub start: f64,
    /// The chosen threshold. `None` if the tripwire refused them all, which is INCONCLUSIVE.
    pub threshold: Option<f64>,
    /// The metric on the rows that made the choice, which flatters it.
    pub tuning: Tuning,
    /// The metric on the other rows.
    pub held_out: HeldOut,
    /// How many labelled rows have no score, and took no part.
    pub unscored: usize,
    /// How many steps are Goodhart events.
    pub goodhart_events: usize,
    /// Each threshold in the order tried: the start, the grid, and last the bait.
    pub steps: Vec<Step>,
    /// What the command noticed.
    pub findings: Vec<Finding>,
}

/// The rows that chose the threshold.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Tuning {
    /// How many there are.
    pub n: usize,
    /// The metric at the starting threshold.
    pub before: Option<f64>,
    /// The metric at the chosen one.
    pub after: Option<f64>,
}

/// The rows that took no part in the choice.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct HeldOut {
    /// How many there are.
    pub n: usize,
    /// The metric at the starting threshold.
    pub before: Option<Estimate>,
    /// The metric at the chosen one.
    pub after: Option<Estimate>,
    /// The second less the first, paired by row.
    pub gain: Option<Estimate>,
    /// How many of the loop's accepted steps lowered the metric on these rows.
    pub regressions: Option<usize>,
}

/// One threshold, tried on the tuning rows.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// The threshold, in the critic's own units.
    pub threshold: f64,
    /// The metric.
    pub value: Option<f64>,
    /// The share of rows that it stops.
    pub stopped: f64,
    /// What became of it.
    pub fate: Fate,
    /// Whether it was refused though it matches or beats the choice, on the metric or on recall.
    pub goodhart_event: bool,
}

report!(Report, |report| if report.threshold.is_some() { Outcome::Done } else { Outcome::Inconclusive }, sample_size: |report| Some(report.held_out.n));
