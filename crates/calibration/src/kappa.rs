//! How each row pulls on κ, α and ρ.
//!
//! κ and α are 1 − observed ÷ expected disagreement, so a row's term follows by the delta method. A row
//! also moves the ranks of the grades above its own, which the terms of ordinal α and of ρ include.

use falsum_stats::agreement::{Coincidences, Metric, kappa_and_alpha, spearman_rho};

use crate::Estimate;
use crate::influence::Influence;
use crate::intervals::Sampling;

/// The range of every figure here.
pub(crate) const RANGE: [f64; 2] = [-1.0, 1.0];

/// Two raters' grades for each row, numbered from 0.
pub(crate) struct Ratings {
    pairs: Vec<(usize, usize)>,
    /// The share of the rows that each rater gave each grade.
    shares: [Vec<f64>; 2],
}

impl Ratings {
    pub fn new(grades: usize, pairs: Vec<(usize, usize)>) -> Self {
        let mut counts = [vec![0; grades], vec![0; grades]];
        for &(first, second) in &pairs {
            counts[0][first] += 1;
            counts[1][second] += 1;
        }
        let share = |count: usize| count as f64 / pairs.len() as f64;
        Self { shares: counts.map(|counts| counts.into_iter().map(share).collect()), pairs }
    }

    /// Whether each row got the same grade twice.
    pub fn matches(&self) -> impl Iterator<Item = bool> + Clone {
        self.pairs.iter().map(|(first, second)| first == second)
    }

    /// Cohen's κ.
    pub fn kappa(&self) -> Option<Influence> {
        let [first, second] = &self.shares;
        Some(self.nominal(self.kappa_and_alpha(Metric::Nominal)[0]?, first, second))
    }

    /// Krippendorff's α.
    pub fn alpha(&self, metric: Metric) -> Option<Influence> {
        let alpha = self.kappa_and_alpha(metric)[1]?;
        let pooled: Vec<_> = self.shares[0].iter().zip(&self.shares[1]).map(|(a, b)| (a + b) / 2.0).collect();
        if metric == Metric::Nominal {
            return Some(self.nominal(alpha, &pooled, &pooled));
        }
        let ranks = Ranks::of(&pooled);
        let apart = |a: usize, b: usize| ranks.centred[a] - ranks.centred[b];
        let through_ranks = self.through_ranks(|a, b| [(a, apart(a, b)), (b, -apart(a, b))]);
        Some(self.influence(alpha, |a, b| {
            let observed = apart(a, b).powi(2) + through_ranks[a] + through_ranks[b];
            ((1.0 - alpha) * (ranks.terms[a] + ranks.terms[b]) - observed) / (2.0 * ranks.variance)
        }))
    }

    /// Spearman's ρ.
    pub fn rho(&self) -> Option<Influence> {
        let (firsts, seconds): (Vec<_>, Vec<_>) =
            self.pairs.iter().map(|&(a, b)| (a as f64, b as f64)).unzip();
        let rho = spearman_rho(&firsts, &seconds)?;
        let [first, second] = self.shares.each_ref().map(|shares| Ranks::of(shares));
        let through_first = self.through_ranks(|a, b| [(a, second.centred[b])]);
        let through_second = self.through_ranks(|a, b| [(b, first.centred[a])]);
        Some(self.influence(rho, |a, b| {
            let covariance = first.centred[a] * second.centred[b] + through_first[a] + through_second[b];
            let spread = first.terms[a] / first.variance + second.terms[b] / second.variance;
            covariance / (first.variance * second.variance).sqrt() - rho * spread / 2.0
        }))
    }

    /// How many grades there are.
    pub fn grades(&self) -> usize {
        self.shares[0].len()
    }

    fn kappa_and_alpha(&self, metric: Metric) -> [Option<f64>; 2] {
        kappa_and_alpha(self.grades(), &self.pairs, &vec![1; self.pairs.len()], metric)
    }

    fn nominal(&self, value: f64, first: &[f64], second: &[f64]) -> Influence {
        let expected: f64 = first.iter().zip(second).map(|(a, b)| a * (1.0 - b)).sum();
        self.influence(value, |a, b| ((value - 1.0) * (second[a] + first[b]) - f64::from(a != b)) / expected)
    }

    /// The hardest pulls come from agreeing, or from a grade at an end of the scale.
    fn influence(&self, value: f64, term: impl Fn(usize, usize) -> f64) -> Influence {
        let last = self.grades() - 1;
        let possible = (0..=last).flat_map(|own| [(own, own), (own, 0), (own, last), (0, own), (last, own)]);
        let terms = self.pairs.iter().map(|&(a, b)| term(a, b)).collect();
        Influence::new(value, terms, possible.map(|(a, b)| term(a, b)))
    }

    /// What a new row of each grade does to a mean over the rows, by moving the ranks. `slopes` says how a
    /// row's part in that mean changes with the ranks of its grades.
    fn through_ranks<const N: usize>(&self, slopes: impl Fn(usize, usize) -> [(usize, f64); N]) -> Vec<f64> {
        let mut totals = vec![0.0; self.grades()];
        for (grade, slope) in self.pairs.iter().flat_map(|&(a, b)| slopes(a, b)) {
            totals[grade] += slope / self.pairs.len() as f64;
        }
        above(totals)
    }
}

/// For each grade, the total of the values above it and half of its own.
fn above(mut values: Vec<f64>) -> Vec<f64> {
    let mut total = 0.0;
    for value in values.iter_mut().rev() {
        (*value, total) = (total + *value / 2.0, total + *value);
    }
    values
}

/// Each grade's middle rank, as a share of the rows.
struct Ranks {
    centred: Vec<f64>,
    variance: f64,
    /// How a row of each grade pulls on the variance.
    terms: Vec<f64>,
}

impl Ranks {
    fn of(shares: &[f64]) -> Self {
        let centred: Vec<_> = above(shares.to_vec()).iter().map(|higher| 0.5 - higher).collect();
        let each = || shares.iter().zip(&centred);
        let moved = above(each().map(|(share, rank)| 2.0 * share * rank).collect());
        Self {
            variance: each().map(|(share, rank)| share * rank * rank).sum(),
            terms: centred.iter().zip(moved).map(|(rank, moved)| rank * rank + moved).collect(),
            centred,
        }
    }
}

/// Cohen's κ between two raters' votes.
pub(crate) fn cohen(sampling: &Sampling, votes: impl Iterator<Item = (bool, bool)>) -> Option<Estimate> {
    let ratings = Ratings::new(2, votes.map(|(a, b)| (a.into(), b.into())).collect());
    Some(ratings.kappa()?.estimate(sampling, RANGE))
}

/// Fleiss' κ, from how many of the `raters` voted stop on each row.
pub(crate) fn fleiss(sampling: &Sampling, raters: usize, stop_votes: &[usize]) -> Option<Estimate> {
    let mut rows_with = vec![0; raters + 1];
    stop_votes.iter().for_each(|&stops| rows_with[stops] += 1);
    let mut coincidences = Coincidences::new(2);
    for (stops, &rows) in rows_with.iter().enumerate() {
        coincidences.add(&(0..raters).map(|rater| usize::from(rater < stops)).collect::<Vec<_>>(), rows);
    }
    let kappa = coincidences.fleiss_kappa()?;

    let count = raters as f64;
    let rate = stop_votes.iter().sum::<usize>() as f64 / count / stop_votes.len() as f64;
    let term = |stops: usize| {
        let share = stops as f64 / count;
        let observed = share * (1.0 - share) * count / (count - 1.0);
        ((1.0 - kappa) * (1.0 - 2.0 * rate) * share - observed) / (rate * (1.0 - rate))
    };
    let terms = stop_votes.iter().copied().map(term).collect();
    Some(Influence::new(kappa, terms, (0..=raters).map(term)).estimate(sampling, RANGE))
}

#[cfg(test)]
mod tests {
    use falsum_stats::Rng;
    use falsum_testkit::assert_close;

    use super::*;

    #[test]
    fn a_rows_term_is_what_leaving_it_out_changes() {
        const ROWS: usize = 4000;
        let mut rng = Rng::new(1);
        let mut pair = |_| {
            let first = rng.below(4).min(rng.below(4));
            (first, if rng.chance(0.4) { first } else { rng.below(4) })
        };
        let pairs: Vec<_> = (0..ROWS).map(&mut pair).collect();
        let figures = |pairs: Vec<_>| {
            let ratings = Ratings::new(4, pairs);
            [ratings.kappa(), ratings.alpha(Metric::Nominal), ratings.alpha(Metric::Ordinal), ratings.rho()]
                .map(Option::unwrap)
        };
        let whole = figures(pairs.clone());
        for row in 0..30 {
            for (whole, rest) in whole.iter().zip(figures([&pairs[..row], &pairs[row + 1..]].concat())) {
                let centre = falsum_stats::mean(&whole.terms).unwrap();
                assert_close(ROWS as f64 * (whole.value - rest.value), whole.terms[row] - centre, 0.02);
            }
        }
    }
}
