//! The one bootstrap.

use rayon::prelude::*;

use crate::random::TRIPLE_BOUND;
use crate::{Clusters, Rng, mean, normal_cdf, quantile, t_quantile};

/// Percentile bootstrap intervals, widened for small samples.
///
/// The plain percentile interval is too narrow: at 10 normal values its "95%" covers 90% of the time.
/// Hesterberg's expanded interval (2015) reads the percentiles further out, by as much as Student's
/// interval is wider than the normal one. With many rows the two agree.
///
/// An interval needs two clusters. Resample `i` is the same rows for every statistic, so intervals
/// of several statistics on the same rows are paired.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bootstrap {
    /// How many resamples to draw.
    pub resamples: usize,
    /// The seed of the resamples' streams.
    pub seed: u64,
    /// Intervals have confidence 1 − α.
    pub alpha: f64,
}

impl Bootstrap {
    /// How many resamples there are unless a caller chooses.
    pub const DEFAULT_RESAMPLES: usize = 10_000;

    /// A bootstrap with the default number of resamples.
    pub fn new(seed: u64, alpha: f64) -> Self {
        Self { resamples: Self::DEFAULT_RESAMPLES, seed, alpha }
    }

    /// The same bootstrap with another number of resamples.
    #[must_use]
    pub fn with_resamples(self, resamples: usize) -> Self {
        Self { resamples, ..self }
    }

    /// Whether an interval from these clusters can have its confidence. No resampled mean leaves
    /// the sample's range, and n values all fall on one side of their centre with a chance of 2 / 2ⁿ.
    pub fn has_enough(&self, clusters: &Clusters) -> bool {
        clusters.balance().effective_count() as f64 >= (2.0 / self.alpha).log2()
    }

    /// The interval of the mean of independent values.
    pub fn mean(&self, values: &[f64]) -> Option<[f64; 2]> {
        self.interval(self.means(values), values.len())
    }

    /// The mean of each resample of independent values. No values have no resamples.
    pub fn means(&self, values: &[f64]) -> Vec<f64> {
        // Centred values make every mean of equal values exactly that value.
        let Some(centre) = mean(values) else { return Vec::new() };
        let centred: Vec<_> = values.iter().map(|value| value - centre).collect();
        self.each_stream(
            || (),
            |(), rng| centre + resampled_total(&centred, values.len(), rng) / values.len() as f64,
        )
    }

    /// The interval of the mean over rows, when whole clusters are resampled.
    pub fn clustered_mean(&self, values: &[f64], clusters: &Clusters) -> Option<[f64; 2]> {
        if clusters.count() == values.len() {
            return self.mean(values);
        }
        let centre = mean(values)?;
        let centred: Vec<_> = values.iter().map(|value| value - centre).collect();
        let sizes = clusters.iter().map(|rows| rows.len() as f64);
        let parts: Vec<_> = clusters.totals(&centred).into_iter().zip(sizes).collect();
        let resampled_mean = |(): &mut (), rng: &mut Rng| {
            let (mut total, mut rows) = (0.0, 0.0);
            draw(parts.len(), parts.len(), rng, |_, cluster| {
                (total, rows) = (total + parts[cluster].0, rows + parts[cluster].1)
            });
            centre + total / rows
        };
        self.interval(self.each_stream(|| (), resampled_mean), clusters.balance().effective_count())
    }

    /// The interval of any statistic of the resampled rows. Resamples on which it is undefined are left out.
    pub fn statistic(
        &self,
        clusters: &Clusters,
        statistic: impl Fn(&[usize]) -> Option<f64> + Sync,
    ) -> Option<[f64; 2]> {
        self.interval(
            self.replicates(clusters, statistic).into_iter().flatten(),
            clusters.balance().effective_count(),
        )
    }

    /// What `statistic` makes of each resample's rows, which come in no order and with repeats.
    pub fn replicates<T: Send>(
        &self,
        clusters: &Clusters,
        statistic: impl Fn(&[usize]) -> T + Sync,
    ) -> Vec<T> {
        self.each_stream(Vec::new, |rows, rng| {
            rows.clear();
            draw(clusters.count(), clusters.count(), rng, |_, cluster| {
                rows.extend_from_slice(clusters.members(cluster))
            });
            statistic(rows)
        })
    }

    /// One interval for each of the statistics that every replicate lists, from resamples of this
    /// many clusters.
    pub fn intervals<R: AsRef<[Option<f64>]>>(
        &self,
        replicates: &[R],
        clusters: usize,
    ) -> Vec<Option<[f64; 2]>> {
        let statistics = replicates.first().map_or(0, |first| first.as_ref().len());
        let column = |index: usize| replicates.iter().filter_map(move |replicate| replicate.as_ref()[index]);
        (0..statistics).map(|index| self.interval(column(index), clusters)).collect()
    }

    /// The interval that these replicates of a statistic give, from resamples of this many clusters.
    pub fn interval(&self, replicates: impl IntoIterator<Item = f64>, clusters: usize) -> Option<[f64; 2]> {
        let freedom = clusters.checked_sub(1).filter(|&freedom| freedom > 0)?;
        let widening = (clusters as f64 / freedom as f64).sqrt();
        let tail = normal_cdf(widening * t_quantile(self.alpha / 2.0, freedom));
        let mut ascending: Vec<_> = replicates.into_iter().filter(|value| !value.is_nan()).collect();
        ascending.sort_unstable_by(f64::total_cmp);
        Some([quantile(&ascending, tail)?, quantile(&ascending, 1.0 - tail)?])
    }

    fn each_stream<S, T: Send>(
        &self,
        scratch: impl Fn() -> S + Sync + Send,
        resample: impl Fn(&mut S, &mut Rng) -> T + Sync,
    ) -> Vec<T> {
        let one =
            |scratch: &mut S, index: usize| resample(scratch, &mut Rng::stream(self.seed, index as u64));
        (0..self.resamples).into_par_iter().panic_fuse().map_init(scratch, one).collect()
    }
}

/// This many values fit in a processor's own cache.
const CACHED_VALUES: usize = 1 << 14;

/// The total of `draws` of the values, with replacement.
///
/// Draws from all over a long list would each miss the cache. So they are first shared between its
/// halves as chance would share them, and then made within each. The distribution is the same.
fn resampled_total(values: &[f64], draws: usize, rng: &mut Rng) -> f64 {
    if values.len() <= CACHED_VALUES {
        // Separate totals, so that no addition waits for the one before it.
        let mut totals = [0.0; LANES];
        draw(draws, values.len(), rng, |lane, row| totals[lane] += values[row]);
        return totals.iter().sum();
    }
    let (left, rest) = values.split_at(values.len() / 2);
    let (right, odd) = rest.split_at(left.len());
    let on_odd = if odd.is_empty() { 0 } else { rare_successes(draws, 1.0 / values.len() as f64, rng) };
    let on_left = heads(draws - on_odd, rng);
    resampled_total(left, on_left, rng)
        + resampled_total(right, draws - on_odd - on_left, rng)
        + odd.first().map_or(0.0, |value| value * on_odd as f64)
}

/// How many of `tosses` fair coins come up heads.
fn heads(tosses: usize, rng: &mut Rng) -> usize {
    let whole_words: usize = (0..tosses / 64).map(|_| rng.bits().count_ones() as usize).sum();
    whole_words + (rng.bits() & ((1 << (tosses % 64)) - 1)).count_ones() as usize
}

/// A binomial draw, from the geometric gaps between successes.
fn rare_successes(trials: usize, chance: f64, rng: &mut Rng) -> usize {
    let gaps = std::iter::repeat_with(|| ((-rng.uniform()).ln_1p() / (-chance).ln_1p()).floor() + 1.0);
    let reached = gaps.scan(0.0, |place, gap| {
        *place += gap;
        Some(*place)
    });
    reached.take_while(|&place| place <= trials as f64).count()
}

const LANES: usize = 6;

/// Draws `count` numbers in `0..bound`, with replacement. `visit` is also told a lane in `0..LANES`,
/// which the draws take in turn.
#[inline]
pub(crate) fn draw(count: usize, bound: usize, rng: &mut Rng, mut visit: impl FnMut(usize, usize)) {
    let rounds = if bound <= TRIPLE_BOUND { count / LANES } else { 0 };
    for _ in 0..rounds {
        for first_lane in [0, 3] {
            for (lane, drawn) in rng.below_each([bound; 3]).into_iter().enumerate() {
                visit(first_lane + lane, drawn);
            }
        }
    }
    for _ in rounds * LANES..count {
        visit(0, rng.below(bound));
    }
}

#[cfg(test)]
mod tests {
    use falsum_testkit::assert_close;

    use super::*;

    fn normal_values(count: usize, mut rng: Rng) -> Vec<f64> {
        (0..count).map(|_| rng.normal()).collect()
    }

    #[test]
    fn rows_and_the_fast_mean_are_the_same_resamples() {
        let values = normal_values(40, Rng::new(1));
        let bootstrap = Bootstrap::new(7, 0.05).with_resamples(300);
        for clusters in [Clusters::singletons(40), Clusters::from_labels((0..40).map(|row| row * row % 23))] {
            let by_rows = bootstrap
                .statistic(&clusters, |rows| mean(&rows.iter().map(|&row| values[row]).collect::<Vec<_>>()));
            let fast = bootstrap.clustered_mean(&values, &clusters).unwrap();
            for (end, expected) in fast.into_iter().enumerate() {
                assert_close(by_rows.unwrap()[end], expected, 1e-12);
            }
        }
    }

    #[test]
    fn intervals_cover_the_mean_of_ten_values() {
        let covers = |&sample: &u64| {
            let values = normal_values(10, Rng::stream(2, sample));
            let [low, high] = Bootstrap::new(sample, 0.05).with_resamples(1000).mean(&values).unwrap();
            low <= 0.0 && 0.0 <= high
        };
        assert_close((0..2000).filter(covers).count() as f64 / 2000.0, 0.95, 0.015);
    }

    #[test]
    fn copies_of_a_row_add_nothing_to_its_cluster() {
        let values = normal_values(30, Rng::new(3));
        let copies: Vec<_> = values.iter().flat_map(|&value| [value; 4]).collect();
        let bootstrap = Bootstrap::new(7, 0.05).with_resamples(300);
        let clustered =
            bootstrap.clustered_mean(&copies, &Clusters::from_labels((0..120).map(|row| row / 4)));
        assert_close(clustered.unwrap()[0], bootstrap.mean(&values).unwrap()[0], 1e-12);
    }

    #[test]
    fn one_value_has_no_interval_and_equal_values_have_no_width() {
        let bootstrap = Bootstrap::new(7, 0.05).with_resamples(50);
        assert_eq!((bootstrap.mean(&[]), bootstrap.mean(&[0.3])), (None, None));
        assert_eq!(bootstrap.mean(&[0.1; 7]), Some([0.1, 0.1]));
    }

    #[test]
    fn a_long_list_is_resampled_with_the_exact_mean_and_variance() {
        // Odd at two levels of halving, with a trend and with its largest value in the odd place.
        let count = 2 * CACHED_VALUES + 3;
        let mut values: Vec<_> = (0..count).map(|row| row as f64 / count as f64).collect();
        values[count - 1] = 50.0;
        let resample = |index| resampled_total(&values, count, &mut Rng::stream(1, index));
        let totals: Vec<_> = (0..1000).into_par_iter().map(resample).collect();
        let variance = (count - 1) as f64 * crate::variance(&values).unwrap();
        assert!(
            (mean(&totals).unwrap() - values.iter().sum::<f64>()).abs() < 4.0 * (variance / 1000.0).sqrt()
        );
        assert!((crate::variance(&totals).unwrap() / variance - 1.0).abs() < 0.2);
        assert_eq!(resampled_total(&vec![1.0; count], count, &mut Rng::new(2)), count as f64);
    }
}
