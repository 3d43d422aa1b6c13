//! Student's test of a mean, and one-sided bounds that allow for skew.

use crate::distributions::t_tail;
use crate::{Clusters, mean, sum, t_quantile};

/// A mean with its standard error.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct MeanEstimate {
    /// The mean over rows.
    pub mean: f64,
    /// Its standard error, which allows for the clusters.
    pub standard_error: f64,
    /// The degrees of freedom: one fewer than the clusters' effective count.
    pub freedom: usize,
    /// The skewness of the mean's own distribution.
    skewness: f64,
}

impl MeanEstimate {
    /// The mean of one value a row, with the cluster-robust standard error of Liang and Zeger. For
    /// [`Clusters::singletons`] that is the usual one. It needs two clusters.
    pub fn new(values: &[f64], clusters: &Clusters) -> Option<Self> {
        let (count, balance) = (clusters.count(), clusters.balance());
        let freedom = balance.effective_count().checked_sub(1).filter(|&freedom| freedom > 0)?;
        let mean = mean(values)?;
        let mut residuals = clusters.totals(&values.iter().map(|value| value - mean).collect::<Vec<_>>());
        for (residual, rows) in residuals.iter_mut().zip(clusters.iter()) {
            *residual *= balance.inflation(rows.len());
        }
        let squares = sum(residuals.iter().map(|residual| residual * residual));
        let standard_error = (squares * count as f64 / (count - 1) as f64).sqrt() / values.len() as f64;
        Some(Self { mean, standard_error, freedom, skewness: skewness_of_total(&residuals) })
    }

    /// The two-sided p-value against a mean of zero. On differences, this is the paired t test.
    pub fn p_value(&self) -> f64 {
        match (self.mean == 0.0, self.standard_error == 0.0) {
            (true, _) => 1.0,
            (false, true) => 0.0,
            (false, false) => 2.0 * t_tail(self.mean.abs() / self.standard_error, self.freedom),
        }
    }

    /// A lower and an upper bound on the true mean, each wrong about α of the time.
    ///
    /// Student's bound is too bold on the side of a long tail, since a sample that misses the tail
    /// also underrates the spread. So each bound is the more cautious of Student's and Hall's (1992),
    /// which removes the skew from the t statistic with a cubic. A small sample underrates its skew
    /// as well, so the skew is taken to be one standard error worse than it looks.
    pub fn one_sided_bounds(&self, alpha: f64) -> [f64; 2] {
        let reaches =
            skewed_bounds(-t_quantile(alpha, self.freedom), self.skewness, (self.freedom + 1) as f64);
        reaches.map(|reach| self.mean + reach * self.standard_error)
    }
}

/// How many standard errors from a mean of `count` values its two bounds lie, where Student's lie `t` away.
pub(crate) fn skewed_bounds(t: f64, skewness: f64, count: f64) -> [f64; 2] {
    let reach = |skewness: f64| {
        // Hall's inverse, 3 (∛(1 + γu) − 1) / γ, in a form that doesn't divide by a γ near zero.
        let shifted = t - skewness / 6.0;
        let root = (1.0 + skewness * shifted).cbrt();
        t.max(3.0 * shifted / (root * root + root + 1.0))
    };
    [-reach(doubted(skewness, count)), reach(doubted(-skewness, count))]
}

/// The inverse of that: the `t` at which a bound just reaches zero, from a mean so many standard errors away.
pub(crate) fn without_skew(errors: f64, skewness: f64, count: f64) -> f64 {
    let (t, skewness) = (errors.abs(), doubted(skewness * errors.signum(), count));
    t.min(t + skewness * t * t / 3.0 + (skewness * t).powi(2) * t / 27.0 + skewness / 6.0).max(0.0)
}

/// A sample's skewness has a standard error of about √(6/n), and the mean's is that over √n.
fn doubted(skewness: f64, count: f64) -> f64 {
    skewness - 6f64.sqrt() / count
}

/// The skewness of a sum of these centred values: their adjusted sample skewness over √n.
fn skewness_of_total(residuals: &[f64]) -> f64 {
    let count = residuals.len() as f64;
    let moment = |power: i32| sum(residuals.iter().map(|residual| residual.powi(power)));
    let skewness = moment(3) / moment(2).powf(1.5) * (count * (count - 1.0)).sqrt() / (count - 2.0);
    if skewness.is_finite() { skewness } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use falsum_testkit::assert_close;

    use super::*;

    fn estimate(values: &[f64]) -> MeanEstimate {
        MeanEstimate::new(values, &Clusters::singletons(values.len())).unwrap()
    }

    #[test]
    fn on_many_values_without_skew_the_bounds_are_students() {
        let estimate = estimate(&[1.0, 3.0].repeat(5000));
        let [low, high] = estimate.one_sided_bounds(0.05);
        assert_close((high - 2.0) / estimate.standard_error, 1.645, 1e-3);
        assert_close(low, 4.0 - high, 1e-12);
    }

    #[test]
    fn a_long_tail_pushes_out_only_its_own_bound() {
        let skewed = estimate(&[0.0, 0.1, 0.0, 0.1, 0.0, 0.1, 0.0, -0.9]);
        let students = t_quantile(0.95, 7) * skewed.standard_error;
        let [low, high] = skewed.one_sided_bounds(0.05);
        assert!(low < skewed.mean - 1.5 * students);
        assert_close(high, skewed.mean + students, 1e-9);
    }

    #[test]
    fn copies_of_a_row_add_nothing_to_its_cluster() {
        let values = [0.3, -0.1, 0.5, 0.2];
        let copies: Vec<_> = values.iter().flat_map(|&value| [value; 3]).collect();
        let clustered = MeanEstimate::new(&copies, &Clusters::from_labels((0..12).map(|row| row / 3)));
        assert_close(clustered.unwrap().p_value(), estimate(&values).p_value(), 1e-12);
    }
}
