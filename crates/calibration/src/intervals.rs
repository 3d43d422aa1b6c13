//! Intervals from one pass over the rows, so that a million cost no more than their figures do.
//!
//! To first order, each figure is the mean of one term a row: its influence function. The spread of
//! those terms, summed within each cluster, is what a bootstrap of the clusters would approach.

use falsum_stats::binomial::wilson_of_rate;
use falsum_stats::{Clusters, MeanEstimate, normal_quantile, t_quantile};
use serde::Serialize;

/// A standard error under this is rounding: the terms are all equal.
const NO_SPREAD: f64 = 1e-12;

/// A figure with its interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The figure.
    pub value: f64,
    /// Its interval, or `None` where the rows are too few to give one.
    pub ci: Option<[f64; 2]>,
}

impl Estimate {
    /// The same estimate of an increasing function of the figure.
    pub(crate) fn map(self, increasing: impl Fn(f64) -> f64) -> Self {
        Self { value: increasing(self.value), ci: self.ci.map(|ends| ends.map(&increasing)) }
    }
}

/// How some rows vary from sample to sample. Terms are given in the order of those rows.
pub(crate) struct Sampling {
    rows: usize,
    clusters: Option<Clusters>,
    /// How many standard errors an interval reaches. One cluster alone gives no interval.
    critical: Option<f64>,
}

impl Sampling {
    pub fn new(rows: impl ExactSizeIterator<Item = u32>, cluster_of: Option<&[u32]>, alpha: f64) -> Self {
        let count = rows.len();
        let clusters = cluster_of.map(|of| Clusters::from_labels(rows.map(|row| of[row as usize])));
        let critical = match clusters.as_ref().map(|clusters| clusters.balance().effective_count()) {
            None => Some(-normal_quantile(alpha / 2.0)),
            Some(0 | 1) => None,
            Some(count) => Some(-t_quantile(alpha / 2.0, count - 1)),
        };
        Self { rows: count, clusters, critical }
    }

    /// How many independent units there are.
    fn units(&self) -> usize {
        self.clusters.as_ref().map_or(self.rows, Clusters::count)
    }

    /// The most that clusters can multiply a variance by.
    pub fn rows_per_unit(&self) -> f64 {
        self.rows as f64 / self.units() as f64
    }

    /// The standard error of the mean of `terms`. It needs two units.
    fn standard_error(&self, terms: impl Iterator<Item = f64>) -> Option<f64> {
        if let Some(clusters) = &self.clusters {
            return MeanEstimate::new(&terms.collect::<Vec<_>>(), clusters).map(|mean| mean.standard_error);
        }
        let mut terms = terms.peekable();
        // Measuring from the first term keeps the subtraction below from losing digits.
        let (origin, rows) = (*terms.peek()?, self.rows as f64);
        let add = |(total, squares): (f64, f64), term: f64| (total + term, squares + term * term);
        let (total, squares) = terms.map(|term| term - origin).fold((0.0, 0.0), add);
        (self.rows > 1).then(|| ((squares - total * total / rows).max(0.0) / (rows - 1.0) / rows).sqrt())
    }

    /// Half the width of the normal interval for the mean of `terms`.
    pub fn reach(&self, terms: impl Iterator<Item = f64>) -> Option<f64> {
        Some(self.critical? * self.standard_error(terms)?)
    }

    /// A figure in [0, 1], with Wilson's interval at the number of trials that would give a rate the
    /// same standard error. Where the terms don't vary, `count` rows stand behind it.
    pub fn bounded(&self, value: f64, count: usize, terms: impl Iterator<Item = f64>) -> Estimate {
        self.wilson(value, self.effective_trials(value, count, terms))
    }

    /// `hits` out of `count`. `outcomes` says whether each row is a hit, if it is counted at all.
    pub fn rate(
        &self,
        hits: usize,
        count: usize,
        outcomes: impl Iterator<Item = Option<bool>>,
    ) -> Option<Estimate> {
        let (rate, mut trials) = (hits as f64 / count as f64, count as f64);
        if self.clusters.is_some() && count > 0 {
            // Korn and Graubard (1998): clusters are never credited with more than their rows.
            let term = |hit: bool| (f64::from(hit) - rate) * self.rows as f64 / count as f64;
            let terms = outcomes.map(|outcome| outcome.map_or(0.0, term));
            trials = trials.min(self.effective_trials(rate, count, terms));
        }
        (count > 0).then(|| self.wilson(rate, trials))
    }

    /// A gap between two figures in [0, 1], from each row's own gap.
    pub fn difference(&self, gaps: impl Iterator<Item = f64> + Clone) -> Estimate {
        let mean = falsum_stats::sum(gaps.clone()) / self.rows as f64;
        self.signed(mean, gaps)
    }

    /// A figure in [−1, 1].
    pub fn signed(&self, value: f64, terms: impl Iterator<Item = f64>) -> Estimate {
        let halved = self.bounded((value + 1.0) / 2.0, self.rows, terms.map(|term| term / 2.0));
        Estimate { value, ..halved.map(|share| 2.0 * share - 1.0) }
    }

    fn effective_trials(&self, value: f64, count: usize, terms: impl Iterator<Item = f64>) -> f64 {
        match self.standard_error(terms) {
            Some(error) if error > NO_SPREAD => value * (1.0 - value) / (error * error),
            _ => (count as f64 / self.rows_per_unit()).max(1.0),
        }
    }

    fn wilson(&self, value: f64, trials: f64) -> Estimate {
        Estimate { value, ci: self.critical.map(|critical| wilson_of_rate(value, trials, critical)) }
    }
}
