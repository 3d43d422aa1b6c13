//! What a comparison of answers found.

use falsum_evidence::{Finding, Outcome, Verdict};
use falsum_retrieval::compare::{ComparisonVerdict, Requirement};
use serde::Serialize;

use super::WorseAnswer;
use crate::Settings;
use crate::estimate::Figures;
use crate::inputs::SliceKey;
use crate::inputs::labels::LabelSource;

/// Each version's rate of bad answers, and its change from the baseline's.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this report's layout.
    pub format: u32,
    /// Whether every comparison shows what was required. Labels that aren't a random sample are INCONCLUSIVE
    /// even where nothing was.
    pub verdict: Option<Verdict>,
    /// How many items every version answered.
    pub items: usize,
    /// The baseline, and then the others.
    pub versions: Vec<Version>,
    /// One for each version but the baseline.
    pub comparisons: Vec<Comparison>,
    /// The changes for each value of the `by` columns. Their intervals share α.
    pub slices: Vec<Slice>,
    /// The round of labels, from 1.
    pub round: u8,
    /// That of the comparisons' intervals, which decide. It allows for the round and for their number.
    pub confidence: f64,
    /// Whether `sample` drew the labelled items.
    pub is_drawn: bool,
    /// Where the baseline's labels came from.
    pub labels: LabelSource,
    /// The worst and the best grade. With them, a rate is the mean distance from the best, as a share of that.
    pub grades: Option<[f64; 2]>,
    /// The critic's name.
    pub critic: String,
    /// What every comparison had to show.
    pub require: Option<Requirement>,
    /// The smallest change that matters.
    pub margin: Option<f64>,
    /// The column that grouped related items.
    pub cluster: Option<String>,
    /// The significance level.
    pub settings: Settings,
    /// What the command noticed.
    pub findings: Vec<Finding>,
}

/// One version's rate, as `estimate` gives it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Version {
    /// Its name.
    pub name: String,
    /// Its figures.
    #[serde(flatten)]
    pub figures: Figures,
}

/// One version against the baseline.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The version's name.
    pub version: String,
    /// The figures.
    #[serde(flatten)]
    pub change: Change,
    /// Whether it shows what was required.
    pub requirement: Option<Verdict>,
    /// About how many more labelled pairs would settle it, unless the table has too few items for that.
    pub more_labels: Option<usize>,
    /// The answers that got worse, up to 50: first by their labels, then by the critic alone.
    pub worse: Vec<WorseAnswer>,
}

/// A version's rate of bad answers less the baseline's, so that under zero is better.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// HIT if the interval is under zero, and WORSE if it is over.
    pub verdict: Option<ComparisonVerdict>,
    /// The change, from the labels and the critic.
    pub difference: Option<f64>,
    /// Its interval.
    pub ci: Option<[f64; 2]>,
    /// The two-sided p-value, as if this were the only comparison and the only round.
    pub p_value: Option<f64>,
    /// The change, from the labels alone.
    pub labels_only: Option<f64>,
    /// Its interval.
    pub labels_only_ci: Option<[f64; 2]>,
    /// The change in the critic's mean score, which carries its bias.
    pub critic_only: Option<f64>,
    /// How many items there are.
    pub items: usize,
    /// How many have a label in both versions.
    pub labelled_pairs: usize,
    /// In how many of those the new label is better.
    pub got_better: usize,
    /// In how many it is worse.
    pub got_worse: usize,
}

/// The items that share one value of a column.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Slice {
    /// What they have in common.
    #[serde(flatten)]
    pub key: SliceKey,
    /// The version's name.
    pub version: String,
    /// The figures for those items.
    #[serde(flatten)]
    pub change: Change,
}

impl crate::Report for Report {
    fn findings(&self) -> &[Finding] {
        &self.findings
    }

    fn sample_size(&self) -> Option<u64> {
        self.versions.iter().map(|version| version.figures.labelled as u64).min()
    }

    fn outcome(&self) -> Outcome {
        self.verdict.map_or(Outcome::Done, Outcome::from)
    }
}
