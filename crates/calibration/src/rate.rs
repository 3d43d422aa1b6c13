//! A share of rows, and how many independent rows it is worth.

use falsum_stats::{Clusters, binomial, normal_quantile};

/// Keeps a count that is whole but for rounding from being rounded the wrong way.
const ROUNDING: f64 = 1e-9;

/// `hits` out of `trials`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rate {
    /// How many of the rows count.
    pub hits: usize,
    /// How many rows there are.
    pub trials: usize,
    pub(crate) clustering: Option<Clustering>,
}

/// How the rows of a rate fall into clusters.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Clustering {
    /// The mean, over rows, of the size of a row's cluster.
    size: f64,
    /// How many times the variance of independent rows the rate has.
    design_effect: f64,
}

/// The mean, over rows, of the size of a row's cluster.
pub(crate) fn usual_size(clusters: &Clusters) -> f64 {
    clusters.iter().map(|rows| (rows.len() as f64).powi(2)).sum::<f64>() / clusters.rows().max(1) as f64
}

impl Clustering {
    /// From each cluster's hits and trials.
    ///
    /// The sample's own design effect (Korn and Graubard 1998) misses clusters that go wrong together but
    /// seldom, and is 0 / 0 without a hit. So one such cluster, of a row's usual size, is imagined.
    pub fn of(clusters: impl Iterator<Item = [usize; 2]>) -> Option<Self> {
        let add = |sums: [u64; 5], counts: [usize; 2]| {
            let [hits, trials] = counts.map(|count| count as u64);
            let terms = [hits, trials, hits * hits, hits * trials, trials * trials];
            std::array::from_fn(|at| sums[at] + terms[at])
        };
        let [hits, rows, hits_squared, products, sizes_squared] =
            clusters.fold([0; 5], add).map(|sum| sum as f64);
        let (rate, size) = (hits / rows, sizes_squared / rows);
        let squares = hits_squared - 2.0 * rate * products + rate * rate * sizes_squared;
        let design_effect = (squares + size * size) / (rows * rate * (1.0 - rate) + size);
        (rows > 0.0).then(|| Self { size, design_effect: design_effect.max(1.0) })
    }
}

impl Rate {
    /// The hits and trials of independent rows that tell as much, for a one-sided test at `doubt`.
    ///
    /// The design effect is itself estimated, so it is raised by (t / z)², with Fisher's first term for t.
    /// That stops at the design effect of clusters of copies, which needs no estimate.
    pub(crate) fn effective(&self, doubt: f64) -> [f64; 2] {
        let counts = [self.hits as f64, self.trials as f64];
        let Some(Clustering { size, design_effect }) = self.clustering else { return counts };
        let freedom = (self.trials as f64 / size - 1.0).max(1.0);
        let t_over_z = 1.0 + (normal_quantile(doubt).powi(2) + 1.0) / (4.0 * freedom);
        let cautious = (design_effect * t_over_z * t_over_z).min(size).max(design_effect);
        counts.map(|count| count / cautious)
    }

    /// The same in whole rows, rounded toward more hits.
    pub(crate) fn whole(&self, doubt: f64) -> [usize; 2] {
        let [hits, trials] = self.effective(doubt);
        [(hits - ROUNDING).ceil() as usize, (trials + ROUNDING).floor() as usize]
    }

    /// The trials that it would be worth without a hit. This reads no label.
    pub(crate) fn faultless_trials(&self) -> f64 {
        self.trials as f64 / self.clustering.map_or(1.0, |clustering| clustering.size) + ROUNDING
    }

    /// The lowest limit that a binomial test would show at `doubt`, if there is a trial.
    pub fn upper_bound(&self, doubt: f64) -> Option<f64> {
        let [hits, trials] = self.whole(doubt);
        (self.trials > 0).then(|| binomial::upper_bound(hits, trials, doubt))
    }

    /// Clopper and Pearson's two-sided interval, if there is a trial.
    pub(crate) fn exact_interval(&self, alpha: f64) -> Option<[f64; 2]> {
        let others = Self { hits: self.trials - self.hits, ..*self };
        Some([1.0 - others.upper_bound(alpha / 2.0)?, self.upper_bound(alpha / 2.0)?])
    }

    /// Wilson's two-sided interval, if there is a trial.
    pub fn interval(&self, alpha: f64) -> Option<[f64; 2]> {
        let [hits, trials] = self.effective(alpha / 2.0);
        (self.trials > 0)
            .then(|| binomial::wilson_of_rate(hits / trials, trials, -normal_quantile(alpha / 2.0)))
    }
}
