use falsum_stats::{Clusters, mean};
use ndarray::Array2;

/// Scores this close, beside their size, are one score computed in two ways.
const ROUNDING: f64 = 1e-12;

/// Two systems, by their places in a [`Panel`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Pair {
    /// The system that is subtracted.
    pub baseline: usize,
    /// The system in question.
    pub run: usize,
}

impl Pair {
    /// Each later system against the first.
    pub fn with_first(systems: usize) -> Vec<Self> {
        (1..systems).map(|run| Self { baseline: 0, run }).collect()
    }

    /// Each system against each earlier one.
    pub fn all(systems: usize) -> Vec<Self> {
        (0..systems)
            .flat_map(|baseline| (baseline + 1..systems).map(move |run| Self { baseline, run }))
            .collect()
    }
}

/// One measure's finite scores for every system on the same queries.
#[derive(Debug, Clone)]
pub struct Panel {
    scores: Vec<Vec<f64>>,
    pub(super) clusters: Clusters,
}

impl Panel {
    /// `scores` has one list a system.
    ///
    /// # Panics
    /// Unless each list has one score for each row of `clusters`, and there is a row.
    pub fn new(scores: Vec<Vec<f64>>, clusters: Clusters) -> Self {
        assert!(clusters.rows() > 0 && scores.iter().all(|scores| scores.len() == clusters.rows()));
        Self { scores, clusters }
    }

    /// One system's scores.
    pub fn scores(&self, system: usize) -> &[f64] {
        &self.scores[system]
    }

    /// One system's mean.
    pub fn mean(&self, system: usize) -> f64 {
        mean(&self.scores[system]).expect("a panel has a query")
    }

    /// The run's score less the baseline's, on each query.
    pub fn differences(&self, pair: Pair) -> Vec<f64> {
        differences(&self.scores[pair.run], &self.scores[pair.baseline])
    }

    /// One row a cluster, and one column a system.
    pub(super) fn cluster_totals(&self) -> Array2<f64> {
        let totals: Vec<_> = self.scores.iter().map(|scores| self.clusters.totals(scores)).collect();
        Array2::from_shape_fn((self.clusters.count(), totals.len()), |(cluster, system)| {
            totals[system][cluster]
        })
    }
}

/// `run − baseline` for each query. A difference that is only rounding error is a tie.
pub fn differences(run: &[f64], baseline: &[f64]) -> Vec<f64> {
    run.iter().zip(baseline).map(|(run, baseline)| without_rounding(run - baseline, run.abs())).collect()
}

/// The mean difference. Gains and losses that cancel give exactly 0, so neither system is called better.
pub(super) fn mean_difference(differences: &[f64]) -> f64 {
    let largest = differences.iter().fold(0.0, |largest, difference| difference.abs().max(largest));
    without_rounding(mean(differences).unwrap_or(0.0), largest)
}

fn without_rounding(value: f64, scale: f64) -> f64 {
    if value.abs() <= ROUNDING * scale { 0.0 } else { value }
}
