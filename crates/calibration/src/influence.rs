//! Intervals and paired tests for figures that no rate resembles, such as κ or a gap between critics.
//!
//! A small sample often lacks the very rows that would move a figure most, and then shows too little
//! spread. So each end of an interval is that of the sample with one more row, of the kind that pulls
//! hardest toward that end. For a count this is close to Clopper and Pearson's interval, and it fades as
//! 1 / rows.

use falsum_stats::sum;

use crate::Estimate;
use crate::intervals::Sampling;

/// A figure, and how each row pulls on it: its influence function.
pub(crate) struct Influence {
    pub value: f64,
    /// One a row. A row moves the figure by its term over the number of rows.
    pub terms: Vec<f64>,
    /// The hardest that a row could pull down and up, whether or not the sample has one.
    pub pulls: [f64; 2],
}

impl Influence {
    /// `possible` are the terms of rows that might have been drawn, from the same origin as `terms`.
    pub fn new(value: f64, terms: Vec<f64>, possible: impl IntoIterator<Item = f64>) -> Self {
        let centre = sum(terms.iter().copied()) / terms.len() as f64;
        let widen = |[down, up]: [f64; 2], term: f64| [down.max(centre - term), up.max(term - centre)];
        let pulls = terms.iter().copied().chain(possible).fold([0.0; 2], widen);
        Self { value, terms, pulls }
    }

    /// The mean of `values`.
    pub fn of_mean(values: Vec<f64>, possible: impl IntoIterator<Item = f64>) -> Self {
        Self::new(sum(values.iter().copied()) / values.len() as f64, values, possible)
    }

    /// This figure less another on the same rows.
    pub fn less(&self, other: &Self) -> Self {
        Self {
            value: self.value - other.value,
            terms: self.terms.iter().zip(&other.terms).map(|(own, other)| own - other).collect(),
            pulls: [self.pulls[0] + other.pulls[1], self.pulls[1] + other.pulls[0]],
        }
    }

    /// The figure with its interval, cut to `range`.
    pub fn estimate(&self, sampling: &Sampling, [lowest, highest]: [f64; 2]) -> Estimate {
        let reach = sampling.reach_with(self.terms.iter().copied(), self.pulls);
        let ci = reach.map(|[down, up]| [(self.value - down).max(lowest), (self.value + up).min(highest)]);
        Estimate { value: self.value, ci }
    }

    /// The two-sided p-value against `truth`. It is under α just when the interval leaves `truth` out.
    pub fn p_value(&self, sampling: &Sampling, truth: f64) -> Option<f64> {
        let pull = self.pulls[usize::from(self.value < truth)];
        let (step, error) = sampling.spread(self.terms.iter().copied())?.with_row(pull);
        let distance = (self.value - truth).abs() - step;
        if distance > 0.0 { sampling.p_value(distance / error) } else { Some(1.0) }
    }
}
