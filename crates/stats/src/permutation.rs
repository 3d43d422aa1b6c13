//! The paired permutation test.

use rayon::prelude::*;

use crate::summary::ROUNDING;
use crate::{Rng, derive_seed, sum};

/// With at most this many non-zero differences, every way to sign them is counted.
const MOST_FOR_EXACT: usize = 20;
/// This many resamples share the tables of one block of differences while they are in the cache.
const BATCH: usize = 1250;

/// The result of a permutation test.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Permutation {
    /// Two-sided, and never zero.
    pub p_value: f64,
    /// Whether every permutation was counted, in place of a sample.
    pub is_exact: bool,
}

/// The p-value when `as_extreme` of `resamples` random permutations match the data. The data counts
/// as one more, which keeps the test valid (Phipson and Smyth 2010).
pub fn sampled_p_value(as_extreme: usize, resamples: usize) -> f64 {
    (as_extreme + 1) as f64 / (resamples + 1) as f64
}

/// Tests whether two systems differ, by swapping them at random within each pair.
///
/// It assumes that the pairs are independent. For clustered pairs, pass each cluster's total.
pub fn paired_permutation(differences: &[f64], resamples: usize, seed: u64) -> Permutation {
    let moved: Vec<_> = differences.iter().copied().filter(|&difference| difference != 0.0).collect();
    // A permutation that ties with the data counts, whatever order its terms were added in.
    let slack = ROUNDING * sum(moved.iter().map(|difference| difference.abs()));
    let observed = sum(moved.iter().copied()).abs() - slack;
    if moved.len() <= MOST_FOR_EXACT {
        return Permutation { p_value: exact_share(&moved, observed), is_exact: true };
    }
    let seed = derive_seed(seed, "signs");
    let count = |batch: usize| {
        let streams = batch * BATCH..resamples.min((batch + 1) * BATCH);
        let totals = randomly_signed_totals(&moved, streams.map(|index| Rng::stream(seed, index as u64)));
        totals.filter(|total| total.abs() >= observed).count()
    };
    let as_extreme = (0..resamples.div_ceil(BATCH)).into_par_iter().map(count).sum();
    Permutation { p_value: sampled_p_value(as_extreme, resamples), is_exact: false }
}

fn exact_share(differences: &[f64], observed: f64) -> f64 {
    let totals = |half: &[f64]| {
        let mut totals = vec![0.0; 1 << half.len()];
        fill_signed_totals(half, &mut totals);
        totals
    };
    let (left, right) = differences.split_at(differences.len() / 2);
    let (left, mut right) = (totals(left), totals(right));
    right.sort_unstable_by(f64::total_cmp);
    let as_extreme = |first: &f64| {
        let low = right.partition_point(|second| first + second <= -observed);
        low + right.len() - right.partition_point(|second| first + second < observed).max(low)
    };
    left.iter().map(as_extreme).sum::<usize>() as f64 / (left.len() * right.len()) as f64
}

/// Sets `totals[signs]` to the total of `values`, with those negated whose bit is set in `signs`.
fn fill_signed_totals(values: &[f64], totals: &mut [f64]) {
    totals[0] = values.iter().sum();
    for bit in 0..totals.len().ilog2() as usize {
        let change = 2.0 * values.get(bit).unwrap_or(&0.0);
        let (kept, negated) = totals.split_at_mut(1 << bit);
        negated.iter_mut().zip(kept).for_each(|(negated, kept)| *negated = *kept - change);
    }
}

/// One total for each stream. A table holds the 256 signed totals of eight differences, so a random
/// byte and one addition stand for eight sign flips.
fn randomly_signed_totals(
    differences: &[f64],
    streams: impl Iterator<Item = Rng>,
) -> impl Iterator<Item = f64> {
    let mut resamples: Vec<_> = streams.map(|rng| (rng, 0.0)).collect();
    let mut tables = [[0.0; 256]; 8];
    for block in differences.chunks(64) {
        let mut eights = block.chunks(8);
        tables.iter_mut().for_each(|table| fill_signed_totals(eights.next().unwrap_or(&[]), table));
        for (rng, total) in &mut resamples {
            let signs = rng.bits().to_le_bytes();
            *total += tables.iter().zip(signs).map(|(table, signs)| table[usize::from(signs)]).sum::<f64>();
        }
    }
    resamples.into_iter().map(|(_, total)| total)
}

#[cfg(test)]
mod tests {
    use falsum_testkit::assert_close;

    use super::*;
    use crate::binomial;

    #[test]
    fn with_equal_sizes_it_is_the_sign_test() {
        for (wins, losses, tolerance) in [(13, 5, 1e-12), (3, 3, 1e-12), (0, 0, 0.0), (58, 42, 0.005)] {
            let differences = [vec![0.1; wins], vec![0.0; 30], vec![-0.1; losses]].concat();
            let test = paired_permutation(&differences, 50_000, 1);
            assert_eq!(test.is_exact, wins + losses <= 20);
            assert_close(test.p_value, binomial::two_sided_test(wins, wins + losses, 0.5), tolerance);
        }
    }

    #[test]
    fn sampling_agrees_with_counting() {
        let mut rng = Rng::new(2);
        let differences: Vec<_> = (0..22).map(|_| 0.3 + rng.normal()).collect();
        let counted = exact_share(&differences, differences.iter().sum::<f64>().abs());
        assert_close(paired_permutation(&differences, 100_000, 3).p_value, counted, 0.005);
    }

    #[test]
    fn a_sampled_p_value_is_never_zero() {
        assert_eq!(paired_permutation(&[1.0; 200], 999, 4).p_value, 0.001);
    }
}
