//! Bounds on the mean of values that have a known range.
//!
//! A sample can't show a value that it lacks, so each bound imagines one more cluster at that end of
//! the range, and is a quantile of the mean under random (Dirichlet) weights. This is Gaffke's bound
//! (2005; Learned-Miller and Thomas 2019). On values of 0 and 1 it is Clopper and Pearson's. The
//! quantile comes from the weighted mean's first three moments, so nothing is sampled.

use crate::{Clusters, normal_quantile, sum};

/// The interval of the mean over rows, for values within `range`. There is at least one row.
pub fn bounded_mean(values: &[f64], clusters: &Clusters, range: [f64; 2], alpha: f64) -> [f64; 2] {
    [(range[0], alpha / 2.0), (range[1], 1.0 - alpha / 2.0)]
        .map(|(end, share)| mean_with_imagined(values, clusters, end, share).clamp(range[0], range[1]))
}

/// The quantile `share` of the randomly weighted mean, once a cluster of `imagined` values joins the rest.
pub fn mean_with_imagined(values: &[f64], clusters: &Clusters, imagined: f64, share: f64) -> f64 {
    let (added, balance, totals) = (clusters.typical_size(), clusters.balance(), clusters.totals(values));
    let (count, rows) = (clusters.count() as f64 + 1.0, clusters.rows() as f64 + added);
    let centre = (sum(totals.iter().copied()) + added * imagined) / rows;
    let pull = |(total, members): (&f64, &[usize])| {
        (total - centre * members.len() as f64) * balance.inflation(members.len()) / rows
    };
    let pulls: Vec<_> =
        totals.iter().zip(clusters.iter()).map(pull).chain([added * (imagined - centre) / rows]).collect();
    let moment = |power: i32| sum(pulls.iter().map(|pull| pull.powi(power)));
    let variance = moment(2) * count / (count + 1.0);
    let skewness = 2.0 * moment(3) * count * count / ((count + 1.0) * (count + 2.0)) / variance.powf(1.5);
    if skewness.is_finite() { centre + variance.sqrt() * skewed_quantile(share, skewness) } else { centre }
}

/// Wilson and Hilferty's quantile of a standardised gamma distribution, in a form that doesn't divide
/// by a skewness near zero.
fn skewed_quantile(share: f64, skewness: f64) -> f64 {
    let shifted = normal_quantile(share) / 6.0 - skewness / 36.0;
    let bend = skewness * shifted;
    2.0 * shifted * (3.0 + 3.0 * bend + bend * bend)
}

#[cfg(test)]
mod tests {
    use falsum_testkit::assert_close;

    use super::*;
    use crate::{Rng, binomial, quantile};

    fn interval(values: &[f64]) -> [f64; 2] {
        bounded_mean(values, &Clusters::singletons(values.len()), [0.0, 1.0], 0.05)
    }

    #[test]
    fn on_coins_it_is_close_to_clopper_and_pearsons() {
        for (heads, tosses) in [(10, 10), (3, 10), (49, 50), (20, 50), (2, 400)] {
            let [low, high] = interval(&[vec![1.0; heads], vec![0.0; tosses - heads]].concat());
            let exact = binomial::clopper_pearson(heads, tosses, 0.05);
            assert_close(low, exact[0], 0.03 * (exact[1] - exact[0]));
            assert_close(high, exact[1], 0.03 * (exact[1] - exact[0]));
        }
    }

    #[test]
    fn three_moments_give_the_quantile_that_sampling_gives() {
        let mut rng = Rng::new(1);
        let values: Vec<_> = (0..30).map(|_| rng.uniform().powi(3)).collect();
        for (end, share) in [(0, 0.025), (1, 0.975)] {
            let weighted_mean = |_| {
                let weights: Vec<_> = (0..=30).map(|_| -(-rng.uniform()).ln_1p()).collect();
                let all = values.iter().copied().chain([end as f64]);
                sum(all.zip(&weights).map(|(value, weight)| value * weight)) / sum(weights)
            };
            let mut means: Vec<_> = (0..40_000).map(weighted_mean).collect();
            means.sort_by(f64::total_cmp);
            assert_close(interval(&values)[end], quantile(&means, share).unwrap(), 0.003);
        }
    }

    #[test]
    fn copies_of_a_row_add_nothing_to_its_cluster() {
        let values = [0.3, 0.1, 0.5, 0.9, 0.7];
        let copies: Vec<_> = values.iter().flat_map(|&value| [value; 3]).collect();
        let clusters = Clusters::from_labels((0..15).map(|row| row / 3));
        let clustered = bounded_mean(&copies, &clusters, [0.0, 1.0], 0.05);
        (0..2).for_each(|end| assert_close(clustered[end], interval(&values)[end], 1e-12));
    }
}
