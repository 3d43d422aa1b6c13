use std::collections::BTreeMap;

use falsum_evidence::{Finding, Outcome, Verdict};
use serde::Serialize;

use super::{Floor, IntervalMethod};
use crate::Settings;
use crate::inputs::SliceKey;
use crate::inputs::runs::{ByMeasure, Doubts, Grade, Measure, RunOptions};
use crate::report::report;

/// What `eval` found.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this layout.
    pub format: u32,
    /// Whether every run reaches every floor. `None` without floors.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// The runs, in the request's order.
    pub runs: Vec<RunReport>,
    /// Where the judgements came from.
    pub qrels: String,
    /// The measures, each at its relevance level.
    pub measures: Vec<Measure>,
    /// The level of the binary measures that named none.
    pub relevance_level: Grade,
    /// The figures that every run had to reach.
    pub floors: Vec<Floor>,
    /// The column that the groups come from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    /// The column whose queries were resampled together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    /// How the files were read.
    pub options: RunOptions,
    /// The seed and the confidence of the intervals.
    pub settings: Settings,
    /// What was noticed.
    pub findings: Vec<Finding>,
}

/// One run's results.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct RunReport {
    /// Distinct from the other runs' names.
    pub name: String,
    /// Its file, unless it was in memory.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The sixth column of a TREC run that was given no name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tag: Option<String>,
    /// Its figures over all the queries.
    #[serde(flatten)]
    pub figures: Figures,
    /// What could overturn them.
    #[serde(flatten)]
    pub doubts: Doubts,
    /// The judged queries that it lacks.
    pub missing_queries: Vec<String>,
    /// How many of its queries aren't judged.
    pub skipped_queries: usize,
    /// Its figures for each value of the `by` column.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub slices: Vec<Slice>,
    /// Each query's scores, if they were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub per_query: Option<BTreeMap<String, ByMeasure<f64>>>,
}

/// A run's figures on the queries that share a value of the `by` column.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Slice {
    /// What its queries have in common.
    #[serde(flatten)]
    pub key: SliceKey,
    /// The figures.
    #[serde(flatten)]
    pub figures: Figures,
}

/// A run's figures on some queries.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Figures {
    /// How many queries were scored.
    pub queries: usize,
    /// The mean over them: geometric for GMAP, and the total for a count.
    pub means: ByMeasure<f64>,
    /// Where the mean over all such queries lies, with confidence 1 − α. `None` for a count, and for a
    /// single query or cluster.
    pub ci: ByMeasure<Option<[f64; 2]>>,
    /// How each interval was found.
    pub ci_method: ByMeasure<Option<IntervalMethod>>,
}

report!(Report, |report| report.verdict.map_or(Outcome::Done, Outcome::from), sample_size: |report| report.runs.iter().map(|run| run.figures.queries).min());
