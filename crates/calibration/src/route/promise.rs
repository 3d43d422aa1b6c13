//! The promise, its test, and how many rows that test needs.

use falsum_stats::{binomial, normal_quantile, power};
use serde::{Deserialize, Serialize};

use super::{Rate, Tally};

/// The share of the doubt that all the fits after the first have between them.
const RESERVE: f64 = 0.2;

/// What a routing policy promises about items like those it was fitted on.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Promise {
    /// The highest error rate among decided items.
    pub max_error: f64,
    /// The highest share of bad items that pass.
    pub max_missed: Option<f64>,
    /// The least probability, over samples of labels, that a fit gives no policy which breaks a bound.
    pub confidence: f64,
}

impl Promise {
    /// A bound on errors alone, at 95% confidence.
    pub fn new(max_error: f64) -> Self {
        Self { max_error, max_missed: None, confidence: 0.95 }
    }

    /// The fewest faultless trials that show a rate to be at most `limit`: 59 for 5% at 95%.
    pub fn fewest_trials(&self, limit: f64) -> usize {
        ((self.doubt().ln() / (-limit).ln_1p()).ceil() as usize).max(1)
    }

    /// The chance of a false promise that it allows.
    pub fn doubt(&self) -> f64 {
        1.0 - self.confidence
    }

    /// What the tests must show when this is the `attempt`th fit on a growing sample, counted from 1.
    ///
    /// Attempt k > 1 gets 1 / (k (k − 1)) of a reserve, and those shares sum to 1. A first fit that is
    /// numbered leaves the reserve unspent, so that all the attempts together keep the confidence.
    #[must_use]
    pub fn at_attempt(self, attempt: Option<usize>) -> Self {
        let share = match attempt {
            None => return self,
            Some(0 | 1) => 1.0 - RESERVE,
            Some(attempt) => RESERVE / (attempt as f64 * (attempt - 1) as f64),
        };
        Self { confidence: 1.0 - share * self.doubt(), ..self }
    }

    /// Each limit, with the rate that it bounds.
    fn bounds(&self, tally: &Tally) -> impl Iterator<Item = (f64, Rate)> + use<> {
        let [_, errors, misses] = tally.rates();
        std::iter::once((self.max_error, errors)).chain(self.max_missed.map(|limit| (limit, misses)))
    }

    /// Whether so few faults would be a surprise if the rate were `limit` or more.
    pub(super) fn allows(&self, faults: usize, trials: usize, limit: f64) -> bool {
        binomial::cdf(faults, trials, limit) <= self.doubt()
    }

    /// Every bound must pass, so each may use the whole confidence (Berger's intersection-union test).
    pub(super) fn is_shown_by(&self, tally: &Tally) -> bool {
        self.bounds(tally).all(|(limit, rate)| {
            let [faults, trials] = rate.whole(self.doubt());
            self.allows(faults, trials, limit)
        })
    }

    /// Whether the rates over two sets of rows together are inside the bounds.
    pub(super) fn is_kept_by(&self, [first, second]: [&Tally; 2]) -> bool {
        self.bounds(first).zip(self.bounds(second)).all(|((limit, one), (_, other))| {
            (one.hits + other.hits) as f64 <= limit * (one.trials + other.trials) as f64
        })
    }

    /// By how many standard errors the test would pass on `rows` rows with this tally's rates.
    pub(super) fn forecast(&self, tally: &Tally, rows: usize) -> f64 {
        let score = |(limit, rate): (f64, Rate)| {
            let [faults, trials] = rate.effective(self.doubt());
            // Half a fault is added, so that a few clean rows don't look like a rate of zero.
            let rate = (faults + 0.5) / (trials + 1.0);
            let trials = trials.max(1.0) * rows as f64 / tally.rows as f64;
            (limit - rate) * (trials / (limit * (1.0 - limit))).sqrt()
        };
        self.bounds(tally).map(score).fold(f64::INFINITY, f64::min)
    }

    /// The forecast from which a test is likelier to pass than not.
    pub(super) fn passing_forecast(&self) -> f64 {
        normal_quantile(self.confidence)
    }

    /// How many test rows would show the promise at this tally's rates, if those are inside it. `charged`
    /// gives the faults to reckon with, from those that were seen.
    pub(super) fn rows_needed(&self, tally: &Tally, charged: fn(f64) -> f64) -> Option<usize> {
        let rows_for = |(limit, rate): (f64, Rate)| {
            let [faults, trials] = rate.effective(self.doubt());
            let rate = Some(charged(faults) / trials).filter(|&rate| rate < limit)?;
            // `trials_needed` is two-sided, and this test has one side.
            let needed = power::trials_needed(limit, rate, 2.0 * self.doubt(), power::USUAL_POWER)?;
            power::whole(needed.max(self.fewest_trials(limit)) as f64 * tally.rows as f64 / trials)
        };
        self.bounds(tally).try_fold(0, |most, bound| Some(rows_for(bound)?.max(most)))
    }

    /// The test rows that would show the promise without a fault, if this tally has none and has fewer.
    pub(super) fn faultless_rows_needed(&self, tally: &Tally) -> Option<usize> {
        let rows_for = |(limit, rate): (f64, Rate)| {
            let rows = self.fewest_trials(limit) as f64 * tally.rows as f64 / rate.faultless_trials();
            (rate.hits == 0 && rate.trials > 0).then(|| power::whole(rows)).flatten()
        };
        let needed = self.bounds(tally).try_fold(0, |most, bound| Some(rows_for(bound)?.max(most)));
        needed.filter(|&needed| needed > tally.rows)
    }
}
