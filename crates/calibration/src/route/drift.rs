//! Whether new scores still look like those that a policy was fitted on.

use falsum_stats::Clusters;
use serde::{Deserialize, Serialize};

use crate::rate::usual_size;

/// A profile has a point at each of this many even shares of the scores, or fewer where they are tied.
const POINTS: usize = 20;
/// A gap under this is no news, however many rows show it.
const LEAST_GAP: f64 = 0.02;

/// The distribution of the scores that reach one stage.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// How many rows it describes.
    rows: usize,
    /// Ascending scores. The last is 1, so that a change in the share of unscored rows shows too.
    scores: Vec<f64>,
    /// The share of rows that score at most each of those.
    shares: Vec<f64>,
    /// Where rows come in clusters: the mean, over rows, of the size of a row's cluster.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    cluster_size: Option<f64>,
}

impl Profile {
    /// Describes one score a row. NaN is unscored.
    pub fn of(p_stop: &[f64]) -> Self {
        let sorted = ascending(p_stop);
        let quantile = |step| sorted.get(step * sorted.len() / POINTS).copied();
        let mut scores: Vec<_> = (0..POINTS).filter_map(quantile).chain([1.0]).collect();
        scores.dedup();
        let shares = scores.iter().map(|&score| share_up_to(score, &sorted, p_stop.len())).collect();
        Self { rows: p_stop.len(), scores, shares, cluster_size: None }
    }

    /// Says that the rows come in clusters like these, as new ones will. A cluster's rows may all score alike.
    #[must_use]
    pub fn in_clusters(self, clusters: Option<&Clusters>) -> Self {
        Self { cluster_size: clusters.map(usual_size), ..self }
    }

    /// The widest gap between the two distributions, if chance would give one so wide at most `alpha` of
    /// the time. This is the two-sample Kolmogorov-Smirnov test, at the profile's points.
    pub fn shift(&self, p_stop: &[f64], alpha: f64) -> Option<f64> {
        let sorted = ascending(p_stop);
        let gap = |(&score, share): (&f64, &f64)| (share_up_to(score, &sorted, p_stop.len()) - share).abs();
        let widest = self.scores.iter().zip(&self.shares).map(gap).fold(0.0, f64::max);
        let sizes = 1.0 / self.rows as f64 + 1.0 / p_stop.len() as f64;
        let by_chance = (-(alpha / 2.0).ln() / 2.0 * sizes * self.cluster_size.unwrap_or(1.0)).sqrt();
        (widest > by_chance.max(LEAST_GAP)).then_some(widest)
    }
}

fn ascending(p_stop: &[f64]) -> Vec<f64> {
    let mut scored: Vec<_> = p_stop.iter().copied().filter(|p| !p.is_nan()).collect();
    scored.sort_unstable_by(f64::total_cmp);
    scored
}

fn share_up_to(score: f64, sorted: &[f64], rows: usize) -> f64 {
    sorted.partition_point(|&other| other <= score) as f64 / rows.max(1) as f64
}
