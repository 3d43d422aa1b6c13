//! Many paired comparisons on the same rows, with about α chance of any false discovery.
//!
//! This is the studentised bootstrap with step-down max-T (Westfall and Young 1993; Romano and Wolf
//! 2005). Each comparison keeps its own spread and skew, and resampling them together keeps their
//! dependence, so near copies cost little.

use ndarray::Array2;
use rayon::prelude::*;

use crate::bootstrap::draw;
use crate::summary::ROUNDING;
use crate::{Clusters, MeanEstimate, Rng, derive_seed, sampled_p_value, sum};

/// A resample's variance counts as at least this share of the sample's. Without that, one comparison
/// whose spread is all in one row would set the bar for every other, whenever that row isn't drawn.
const LEAST_VARIANCE: f64 = 0.04;
/// With fewer clusters that differ, a resample often holds hardly any of them.
const MANY_MOVED: usize = 10;
/// Differences lean one way when their mean accounts for over this share of their squares.
const ONE_SIDED: f64 = 0.3;
/// A resample that ties with the data counts, whatever order its terms were added in.
const SLACK: f64 = 1e-9;
/// The most comparisons, and the most resamples, in one matrix product.
const MOST_AT_ONCE: usize = 128;
/// The most cells of either matrix, where the clusters are many.
const MOST_CELLS: usize = 1 << 21;

/// The adjusted two-sided p-value of each of `count` means against zero. `differences` gives each
/// comparison's values, one a row.
pub fn max_t(
    count: usize,
    differences: impl Fn(usize) -> Vec<f64> + Sync,
    clusters: &Clusters,
    resamples: usize,
    seed: u64,
) -> Vec<f64> {
    let observed: Vec<_> =
        (0..count).into_par_iter().map(|index| squared_t(&differences(index), clusters)).collect();
    let mut ascending: Vec<_> = (0..count).collect();
    ascending.sort_by(|&a, &b| observed[a].total_cmp(&observed[b]));

    // Each comparison is set against the largest t among itself and the weaker ones.
    let at_once = (MOST_CELLS / clusters.count()).clamp(1, MOST_AT_ONCE);
    let seed = derive_seed(seed, "max-t");
    let (mut largest, mut adjusted) = (vec![0.0; resamples], vec![1.0; count]);
    for members in ascending.chunks(at_once) {
        let block = Block::new(
            members
                .iter()
                .map(|&index| (observed[index], residuals(&differences(index), clusters)))
                .collect(),
        );
        let as_extreme = largest
            .par_chunks_mut(at_once)
            .enumerate()
            .panic_fuse()
            .map(|(batch, largest)| block.count_as_extreme(seed, batch * at_once, largest))
            .reduce(|| vec![0; members.len()], |a, b| a.iter().zip(b).map(|(a, b)| a + b).collect());
        for (&index, as_extreme) in members.iter().zip(as_extreme) {
            adjusted[index] = sampled_p_value(as_extreme, resamples);
        }
    }
    let mut highest = 0.0f64;
    for &index in ascending.iter().rev() {
        highest = highest.max(adjusted[index]);
        adjusted[index] = highest;
    }
    adjusted
}

fn squared_t(values: &[f64], clusters: &Clusters) -> f64 {
    let estimate = MeanEstimate::new(values, clusters).filter(|estimate| estimate.mean != 0.0);
    estimate.map_or(0.0, |estimate| (estimate.mean / estimate.standard_error).powi(2))
}

/// Each cluster's total, as it would be if the true mean were zero.
///
/// Ties stay ties: shifting them would make a steady difference out of none, and a huge t of a resample
/// that drew little else. But where many clusters moved one way, shifting only those would leave all
/// the spread to the few that didn't, so there the ties shift too.
fn residuals(values: &[f64], clusters: &Clusters) -> Vec<f64> {
    let totals = clusters.totals(values);
    let moved = totals.iter().filter(|&&total| total != 0.0).count();
    let (total, squares) = (sum(totals.iter().copied()), sum(totals.iter().map(|total| total * total)));
    let keeps_ties = moved < MANY_MOVED || total * total / moved as f64 <= ONE_SIDED * squares;
    let shifted_rows =
        |(&total, rows): (&f64, &[usize])| if keeps_ties && total == 0.0 { 0.0 } else { rows.len() as f64 };
    let sizes: Vec<_> = totals.iter().zip(clusters.iter()).map(shifted_rows).collect();
    let shift = total / sum(sizes.iter().copied()).max(1.0);
    let residual = |(total, size): (&f64, f64)| {
        let residual = total - shift * size;
        if residual.abs() <= ROUNDING * total.abs() { 0.0 } else { residual }
    };
    totals.iter().zip(sizes).map(residual).collect()
}

/// Some comparisons, weakest first.
struct Block {
    observed: Vec<f64>,
    least_squares: Vec<f64>,
    /// One row a cluster. Each comparison has a column of residuals, and then one of their squares.
    powers: Array2<f64>,
}

impl Block {
    fn new(comparisons: Vec<(f64, Vec<f64>)>) -> Self {
        let (observed, residuals): (Vec<_>, Vec<_>) = comparisons.into_iter().unzip();
        let least = |residuals: &Vec<f64>| {
            (LEAST_VARIANCE * sum(residuals.iter().map(|value| value * value))).max(f64::MIN_POSITIVE)
        };
        let power = |(cluster, column): (usize, usize)| {
            let residual: f64 = residuals[column / 2][cluster];
            if column.is_multiple_of(2) { residual } else { residual * residual }
        };
        let powers = Array2::from_shape_fn((residuals[0].len(), 2 * residuals.len()), power);
        Self { observed, least_squares: residuals.iter().map(least).collect(), powers }
    }

    /// `largest` holds each resample's largest squared t so far, from resample `first` on.
    fn count_as_extreme(&self, seed: u64, first: usize, largest: &mut [f64]) -> Vec<usize> {
        let clusters = self.powers.nrows();
        let mut draws = vec![0.0; largest.len() * clusters];
        for (index, times) in (first..).zip(draws.chunks_mut(clusters)) {
            let mut rng = Rng::stream(seed, index as u64);
            draw(clusters, clusters, &mut rng, |_, cluster| times[cluster] += 1.0);
        }
        let draws =
            Array2::from_shape_vec((largest.len(), clusters), draws).expect("the shape is the length");
        let (sums, share) = (draws.dot(&self.powers), 1.0 / clusters as f64);
        let mut as_extreme = vec![0; self.observed.len()];
        for (sums, largest) in sums.rows().into_iter().zip(largest) {
            for (place, count) in as_extreme.iter_mut().enumerate() {
                let square = sums[2 * place] * sums[2 * place];
                let spread = (sums[2 * place + 1] - square * share).max(self.least_squares[place]);
                *largest = largest.max(square / spread * (1.0 - share));
                *count += usize::from(*largest >= self.observed[place] * (1.0 - SLACK));
            }
        }
        as_extreme
    }
}

#[cfg(test)]
mod tests {
    use falsum_testkit::assert_close;

    use super::*;

    const ROWS: usize = 200;

    fn adjusted(comparisons: &[Vec<f64>]) -> Vec<f64> {
        max_t(comparisons.len(), |index| comparisons[index].clone(), &Clusters::singletons(ROWS), 10_000, 1)
    }

    /// Normal values whose mean is exactly `t` nominal standard errors.
    fn with_t(t: f64, seed: u64) -> Vec<f64> {
        let mut rng = Rng::new(seed);
        let values: Vec<_> = (0..ROWS).map(|_| rng.normal()).collect();
        let found = MeanEstimate::new(&values, &Clusters::singletons(ROWS)).unwrap();
        values.iter().map(|value| value - found.mean + t * found.standard_error).collect()
    }

    #[test]
    fn one_comparison_gets_students_p_and_its_copies_cost_nothing() {
        let alone = adjusted(&[with_t(1.972, 1)])[0];
        assert_close(alone, 0.05, 0.007);
        assert_eq!(adjusted(&vec![with_t(1.972, 1); 300]), [alone; 300]);
    }

    #[test]
    fn independent_comparisons_get_sidaks_steps() {
        // Student's p is 0.01 at 2.601, and 0.05 at 1.972.
        let found = adjusted(&[with_t(1.972, 1), with_t(-2.601, 2), with_t(0.0, 3), with_t(9.0, 4)]);
        assert_close(found[1], 1.0 - 0.99f64.powi(3), 0.006);
        assert_close(found[0], 1.0 - 0.95f64.powi(2), 0.01);
        assert_eq!([found[2], found[3]], [1.0, 1.0 / 10_001.0]);
    }

    #[test]
    fn many_wins_and_two_losses_are_a_clear_difference() {
        let tosses = [vec![1.0; 30], vec![-1.0; 2], vec![0.0; ROWS - 32]].concat();
        assert!(adjusted(&[tosses, with_t(0.5, 1)])[0] < 0.002);
    }

    #[test]
    fn comparisons_that_are_nearly_all_ties_dont_hide_a_clear_one() {
        let sparse = |moved: &[f64]| [moved, &vec![0.0; ROWS - moved.len()]].concat();
        let found = adjusted(&[sparse(&[]), sparse(&[1.0]), sparse(&[0.5, 0.1, 0.2]), with_t(3.0, 1)]);
        assert!(found[0] == 1.0 && found[3] < 0.02, "{found:?}");
    }
}
