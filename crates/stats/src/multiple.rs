//! Many tests at once, with at most α chance of any false discovery.

use ndarray::ArrayView2;
use rayon::prelude::*;

use crate::summary::ROUNDING;
use crate::{Rng, derive_seed, sampled_p_value};

/// Holm's step-down adjustment (1979), in the order given. It holds under any dependence.
pub fn holm(p_values: &[f64]) -> Vec<f64> {
    weighted_holm(p_values, &vec![1.0; p_values.len()])
}

/// The same, where each test's share of α is in proportion to its weight. The weights are fixed beforehand.
pub fn weighted_holm(p_values: &[f64], weights: &[f64]) -> Vec<f64> {
    let weighted = |test: usize| p_values[test] / weights[test];
    let mut ascending: Vec<_> = (0..p_values.len()).collect();
    ascending.sort_by(|&a, &b| weighted(a).total_cmp(&weighted(b)));
    let mut adjusted = vec![0.0; p_values.len()];
    let (mut highest, mut left) = (0.0f64, weights.iter().sum::<f64>());
    for test in ascending {
        highest = highest.max(left * weighted(test)).min(1.0);
        adjusted[test] = highest;
        left -= weights[test];
    }
    adjusted
}

/// The randomised Tukey test (Carterette 2012), which adjusts for looking at every pair of systems.
///
/// Each resample shuffles every query's scores among the systems, and notes the gap between the best
/// and the worst total. A real pair's gap is then set against those.
#[derive(Debug, Clone)]
pub struct RandomisedTukey {
    ascending_gaps: Vec<f64>,
    slack: f64,
}

impl RandomisedTukey {
    /// `scores` has one column a system, and one row an independent query or a cluster's totals.
    pub fn new(scores: ArrayView2<'_, f64>, resamples: usize, seed: u64) -> Self {
        let seed = derive_seed(seed, "tukey");
        let widest_gap = |index: usize| {
            let mut rng = Rng::stream(seed, index as u64);
            let mut totals = vec![0.0; scores.ncols()];
            for row in scores.rows() {
                // Shuffling the totals under the row is the same as shuffling the row over the totals.
                rng.shuffle(&mut totals);
                totals.iter_mut().zip(row).for_each(|(total, score)| *total += score);
            }
            totals.iter().copied().fold(f64::MIN, f64::max) - totals.iter().copied().fold(f64::MAX, f64::min)
        };
        let mut ascending_gaps: Vec<_> =
            (0..resamples).into_par_iter().panic_fuse().map(widest_gap).collect();
        ascending_gaps.sort_unstable_by(f64::total_cmp);
        Self { ascending_gaps, slack: ROUNDING * scores.iter().map(|score| score.abs()).sum::<f64>() }
    }

    /// The adjusted p-value of two systems whose totals differ by `gap`.
    pub fn p_value(&self, gap: f64) -> f64 {
        let narrower = self.ascending_gaps.partition_point(|&shuffled| shuffled < gap.abs() - self.slack);
        sampled_p_value(self.ascending_gaps.len() - narrower, self.ascending_gaps.len())
    }
}

#[cfg(test)]
mod tests {
    use falsum_testkit::assert_close;
    use ndarray::{Array2, Axis};

    use super::*;
    use crate::paired_permutation;

    #[test]
    fn holm_steps_down_and_keeps_the_order() {
        assert_eq!(holm(&[0.125, 0.5, 0.0625, 0.15]), [0.375, 0.5, 0.25, 0.375]);
        assert_eq!(holm(&[0.9, 0.8]), [1.0, 1.0]);
        assert_eq!(weighted_holm(&[0.125, 0.5, 0.125], &[2.0, 1.0, 1.0]), [0.25, 0.5, 0.25]);
    }

    #[test]
    fn with_two_systems_tukey_is_the_paired_test() {
        let mut rng = Rng::new(1);
        let scores = Array2::from_shape_fn((15, 2), |(_, system)| rng.normal() + 0.5 * system as f64);
        let differences = (&scores.column(1) - &scores.column(0)).to_vec();
        let tukey = RandomisedTukey::new(scores.view(), 40_000, 2);
        assert_close(
            tukey.p_value(differences.iter().sum()),
            paired_permutation(&differences, 0, 0).p_value,
            0.008,
        );
        assert_eq!(tukey.p_value(0.0), 1.0);
    }

    #[test]
    fn among_equal_systems_tukey_finds_a_pair_at_the_rate_alpha() {
        let finds_a_pair = |&sample: &u64| {
            let mut rng = Rng::stream(3, sample);
            let scores = Array2::from_shape_fn((12, 5), |(query, _)| query as f64 + rng.uniform().powi(3));
            let (tukey, totals) = (RandomisedTukey::new(scores.view(), 99, sample), scores.sum_axis(Axis(0)));
            totals.iter().any(|a| totals.iter().any(|b| tukey.p_value(a - b) <= 0.05))
        };
        assert_close((0..2000).filter(finds_a_pair).count() as f64 / 2000.0, 0.05, 0.015);
    }
}
