//! Intervals from one pass over the rows, so that a million cost no more than their figures do.
//!
//! To first order, each figure is the mean of one term a row: its influence function. The spread of
//! those terms, summed within each cluster, is what a bootstrap of the clusters would approach.

use std::cell::RefCell;
use std::collections::HashMap;

use falsum_stats::binomial::{modified_wilson, wilson_of_rate};
use falsum_stats::{Clusters, MeanEstimate, normal_cdf, normal_quantile, t_quantile, t_tail};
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

/// An interval, widened to hold another.
pub(crate) fn spanning(own: Option<[f64; 2]>, other: Option<[f64; 2]>) -> Option<[f64; 2]> {
    let ([low, high], other) = (own?, other.or(own)?);
    Some([low.min(other[0]), high.max(other[1])])
}

/// Student's critical value. It costs more than the rest of a small sample's interval, and bins and slices ask
/// for the same few again and again.
fn student(alpha: f64, freedom: usize) -> f64 {
    thread_local!(static KNOWN: RefCell<HashMap<(u64, usize), f64>> = RefCell::default());
    let find = || -t_quantile(alpha / 2.0, freedom);
    KNOWN.with_borrow_mut(|known| *known.entry((alpha.to_bits(), freedom)).or_insert_with(find))
}

/// How some rows vary from sample to sample. Terms are given in the order of those rows.
pub(crate) struct Sampling {
    rows: usize,
    clusters: Option<Clusters>,
    /// How many standard errors an interval reaches. One cluster alone gives no interval.
    critical: Option<f64>,
    /// Student's degrees of freedom, where there are clusters.
    freedom: Option<usize>,
}

/// How the mean of some terms varies.
#[derive(Clone, Copy)]
pub(crate) struct Spread {
    error: f64,
    /// The share of the sample that one more row would be, with the rows that come alike in its cluster.
    row: f64,
}

impl Spread {
    /// How far one more row with this pull moves the mean, and the standard error then.
    pub fn with_row(self, pull: f64) -> (f64, f64) {
        let step = pull * self.row / (1.0 + self.row);
        (step, self.error.hypot(step))
    }
}

impl Sampling {
    pub fn new(rows: impl ExactSizeIterator<Item = u32>, cluster_of: Option<&[u32]>, alpha: f64) -> Self {
        let count = rows.len();
        let clusters = cluster_of.map(|of| Clusters::from_labels(rows.map(|row| of[row as usize])));
        let freedom =
            clusters.as_ref().map(|clusters| clusters.balance().effective_count().saturating_sub(1));
        let critical = match freedom {
            None => Some(-normal_quantile(alpha / 2.0)),
            Some(0) => None,
            Some(freedom) => Some(student(alpha, freedom)),
        };
        Self { rows: count, clusters, critical, freedom }
    }

    /// This many independent rows, for a test.
    pub fn independent(rows: usize) -> Self {
        Self { rows, clusters: None, critical: None, freedom: None }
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
        self.error_if_independent(terms)
    }

    fn error_if_independent(&self, terms: impl Iterator<Item = f64>) -> Option<f64> {
        let mut terms = terms.peekable();
        // Measuring from the first term keeps the subtraction below from losing digits.
        let (origin, rows) = (*terms.peek()?, self.rows as f64);
        let add = |(total, squares): (f64, f64), term: f64| (total + term, squares + term * term);
        let (total, squares) = terms.map(|term| term - origin).fold((0.0, 0.0), add);
        (self.rows > 1).then(|| ((squares - total * total / rows).max(0.0) / (rows - 1.0) / rows).sqrt())
    }

    /// Rows come as many at a time as the design effect says. Where no term varies, they come a cluster at a time.
    pub fn spread(&self, terms: impl Iterator<Item = f64>) -> Option<Spread> {
        let rows = self.rows as f64;
        let Some(clusters) = &self.clusters else {
            return Some(Spread { error: self.error_if_independent(terms)?, row: 1.0 / rows });
        };
        let terms: Vec<_> = terms.collect();
        let error = MeanEstimate::new(&terms, clusters)?.standard_error;
        let alone = self.error_if_independent(terms.into_iter())?;
        let most = clusters.iter().map(|members| (members.len() as f64).powi(2)).sum::<f64>() / rows;
        let alike = if alone > NO_SPREAD { (error / alone).powi(2) } else { self.rows_per_unit() };
        Some(Spread { error, row: alike.min(most).max(1.0) / rows })
    }

    /// How far the interval for the mean of `terms` reaches down and up, with one more row at each end
    /// that pulls as `pulls` says. [`crate::influence`] gives the reason.
    pub fn reach_with(&self, terms: impl Iterator<Item = f64>, pulls: [f64; 2]) -> Option<[f64; 2]> {
        let (critical, spread) = (self.critical?, self.spread(terms)?);
        Some(pulls.map(|pull| spread.with_row(pull)).map(|(step, error)| step + critical * error))
    }

    /// The correlation between the means of two sets of terms that no row has both of.
    pub fn correlation_through_clusters(&self, terms: impl Iterator<Item = [f64; 2]> + Clone) -> Option<f64> {
        self.clusters.as_ref()?;
        let error = |of: fn([f64; 2]) -> f64| self.standard_error(terms.clone().map(of));
        let (first, second, both) = (error(|[a, _]| a)?, error(|[_, b]| b)?, error(|[a, b]| a + b)?);
        (first.min(second) > NO_SPREAD)
            .then(|| (both * both - first * first - second * second) / (2.0 * first * second))
    }

    /// The two-sided p-value of a figure that is this many standard errors away.
    pub fn p_value(&self, errors: f64) -> Option<f64> {
        match self.freedom {
            None => Some(2.0 * normal_cdf(-errors)),
            Some(freedom) => (freedom > 0).then(|| 2.0 * t_tail(errors, freedom)),
        }
    }

    /// A mean of losses in [0, 1]. The worst are rare and a sample may hold none. So the spread includes half a
    /// row whose loss is `surprise` above the mean, and the upper end allows for a whole one.
    pub fn loss(&self, mean: f64, losses: impl Iterator<Item = f64>, surprise: f64) -> Estimate {
        let spread = self.spread(losses);
        let trials = self.trials_with_unseen(mean, self.rows, spread, surprise * surprise / 2.0);
        let (step, error) = spread.map_or((0.0, 0.0), |spread| spread.with_row(surprise));
        let interval = |critical| {
            let [low, high] = modified_wilson(mean, trials, critical);
            [low, high.max(mean + step + critical * error).min(1.0)]
        };
        Estimate { value: mean, ci: self.critical.map(interval) }
    }

    /// A figure in [0, 1], with Wilson's interval at the number of trials that would give a rate the same
    /// standard error. Rows that the sample may lack add `unseen` to the terms' sum of squares.
    pub fn bounded_with_unseen(
        &self,
        value: f64,
        count: usize,
        terms: impl Iterator<Item = f64>,
        unseen: f64,
    ) -> Estimate {
        self.wilson(value, self.trials_with_unseen(value, count, self.spread(terms), unseen))
    }

    /// Unseen rows never make a figure less sure than a rate of `count` rows, which is the worst case.
    fn trials_with_unseen(&self, value: f64, count: usize, spread: Option<Spread>, unseen: f64) -> f64 {
        let Some(Spread { error, row }) = spread else { return 1.0 };
        let fewest = (count as f64 / (row * self.rows as f64)).max(1.0);
        let at = |variance: f64| value * (1.0 - value) / variance;
        let floor = if error > NO_SPREAD { fewest.min(at(error * error)) } else { fewest };
        at(error * error + unseen * row * row).max(floor)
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
        let interval = |critical| modified_wilson(rate, trials, critical);
        (count > 0).then(|| Estimate { value: rate, ci: self.critical.map(interval) })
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
