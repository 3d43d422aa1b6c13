use falsum_evidence::{Finding, Outcome, Verdict};
use falsum_retrieval::compare::{Correction, PairedFigures, Reading, Requirement, Test};
use serde::Serialize;

use crate::Settings;
use crate::inputs::SliceKey;
use crate::inputs::runs::{Doubts, RunOptions};
use crate::report::report;

/// Every comparison of a call.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this layout.
    pub format: u32,
    /// With a requirement: PASS if every comparison shows it, FAIL if one shows the opposite, and
    /// otherwise INCONCLUSIVE.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// How many queries every system was scored on.
    pub queries: usize,
    /// How many clusters they make, if they were clustered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clusters: Option<usize>,
    /// Pair by pair, and within a pair measure by measure.
    pub comparisons: Vec<Comparison>,
    /// The same comparisons in each slice of `by`. All the slices' p-values are adjusted together.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub slices: Vec<Slice>,
    /// The systems, with the baseline first.
    pub systems: Vec<System>,
    /// The measures' names.
    pub measures: Vec<String>,
    /// The judgements, if runs were given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub qrels: Option<String>,
    /// The table of scores, if one was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scores: Option<String>,
    /// Whether every pair was compared.
    pub all_pairs: bool,
    /// The test of each pair.
    pub test: Test,
    /// How the p-values were adjusted.
    pub correction: Correction,
    /// How many resamples the test and the correction each drew.
    pub resamples: usize,
    /// What every comparison had to show.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub require: Option<Requirement>,
    /// Whether the requirement's bounds hold however often it is asked.
    pub sequential: bool,
    /// The smallest difference that matters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub margin: Option<f64>,
    /// The column that made the slices.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    /// The column that made the clusters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    /// How the files were read.
    pub options: RunOptions,
    /// The seed and the significance level.
    pub settings: Settings,
    /// What the command noticed.
    pub findings: Vec<Finding>,
}

report!(Report, |report| report.verdict.map_or(Outcome::Done, Outcome::from));

/// One run, or one column of scores.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct System {
    /// Its name, which no other system has.
    pub name: String,
    /// Its mean on each measure, in the order of [`Report::measures`]. In JSON, by name.
    #[serde(serialize_with = "by_measure")]
    pub means: Vec<(String, f64)>,
    /// The judged queries that a run lacks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missing_queries: Option<Vec<String>>,
    /// What could overturn a run's means.
    #[serde(flatten)]
    pub doubts: Option<Doubts>,
}

fn by_measure<S: serde::Serializer>(means: &[(String, f64)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(means.iter().map(|(measure, mean)| (measure, mean)))
}

/// One run against its baseline, on one measure.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The run's name.
    pub run: String,
    /// The baseline's name.
    pub baseline: String,
    /// The measure's name.
    pub measure: String,
    /// The difference, its test and its verdict.
    #[serde(flatten)]
    pub figures: PairedFigures,
    /// The queries that gained most, largest first.
    pub largest_gains: Vec<Movement>,
    /// The queries that lost most, largest first.
    pub largest_losses: Vec<Movement>,
    /// For runs: the verdict under the order of tied documents that is worst for the run, and the best.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tie_orders: Option<[Reading; 2]>,
    /// For runs: the verdict once unjudged documents are taken out of every ranking.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judged_only: Option<Reading>,
    /// Every query's difference, largest first, to plot. It is empty when there are too many comparisons to plot.
    #[serde(skip)]
    pub sorted_differences: Vec<f64>,
}

/// How one query's score changed.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Movement {
    /// The query's id, or its line in a table without ids.
    pub query: String,
    /// The baseline's score.
    pub baseline: f64,
    /// The run's score.
    pub run: f64,
    /// The second less the first, or the reverse where lower is better.
    pub difference: f64,
}

/// The comparisons on the queries that share one value of a column.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Slice {
    /// What its queries have in common.
    #[serde(flatten)]
    pub key: SliceKey,
    /// How many there are.
    pub queries: usize,
    /// In the order of [`Report::comparisons`].
    pub comparisons: Vec<Comparison>,
}
