//! Intervals for a metric on the held-out rows, where a class or a kind of mistake may have only a few.
//!
//! Each metric rises with one or two binomial shares, which have exact intervals. Those are combined by
//! recovering variances from their ends (MOVER: Newcombe 1998, Zou and Donner 2008).

use falsum_stats::Clusters;

use super::Objective;
use crate::rate::{Clustering, Rate, usual_size};
use crate::{Counts, Estimate, Item, Sample};

/// The weight of the row, or cluster, that is imagined for each way in which two cuts can treat an item.
const IMAGINED: f64 = 0.5;

pub(super) struct HeldOut<'a> {
    objective: Objective,
    items: &'a [Item],
    clusters: Clusters,
    alpha: f64,
}

/// An item's place in the confusion matrix at a cut.
fn cell(matrix: &[[f64; 2]; 2], item: &Item, cut: f64) -> f64 {
    matrix[usize::from(item.p_stop >= cut)][usize::from(item.stop)]
}

impl<'a> HeldOut<'a> {
    pub fn new(objective: Objective, sample: &'a Sample, cluster_of: Option<&[u32]>, alpha: f64) -> Self {
        let items = &sample.items[..];
        let clusters = match cluster_of {
            Some(of) => Clusters::from_labels(items.iter().map(|item| of[item.row as usize])),
            None => Clusters::singletons(items.len()),
        };
        Self { objective, items, clusters, alpha }
    }

    /// Each cluster's total of the weights of its items' cells.
    fn totals(&self, weights: &[[f64; 2]; 2], cut: f64) -> Vec<f64> {
        let total = |rows: &[usize]| rows.iter().map(|&row| cell(weights, &self.items[row], cut)).sum();
        self.clusters.iter().map(total).collect()
    }

    /// The metric at a cut, which gave these counts. One cluster alone gives no interval.
    pub fn estimate(&self, cut: f64, counts: &Counts) -> Option<Estimate> {
        let value = self.objective.value(counts)?;
        let shares = self.objective.shares();
        let (mut mean, mut squared_reach) = (0.0, [0.0; 2]);
        for share in &shares {
            let [hits, trials] = [&share.above, &share.below].map(|weights| self.totals(weights, cut));
            let clusters = hits.iter().zip(&trials).map(|(&hits, &trials)| [hits as usize, trials as usize]);
            let [hits, trials] = [&hits, &trials].map(|totals| totals.iter().sum::<f64>());
            let rate =
                Rate { hits: hits as usize, trials: trials as usize, clustering: Clustering::of(clusters) };
            let (ends, weight) = (rate.exact_interval(self.alpha)?, 1.0 / shares.len() as f64);
            mean += weight * hits / trials;
            for (squared, end) in squared_reach.iter_mut().zip(ends) {
                *squared += (weight * (end - hits / trials)).powi(2);
            }
        }
        let ends = [mean - squared_reach[0].sqrt(), mean + squared_reach[1].sqrt()];
        let ci = ends.map(|share| self.objective.of_share(share.clamp(0.0, 1.0)));
        Some(Estimate { value, ci: (self.clusters.count() > 1).then_some(ci) })
    }

    /// The metric at the second cut less that at the first.
    pub fn gain(
        &self,
        cuts: [f64; 2],
        counts: &[Counts; 2],
        [before, after]: [Estimate; 2],
    ) -> Option<Estimate> {
        let value = after.value - before.value;
        let correlation = self.correlation(cuts, counts)?;
        let reach = |a: f64, b: f64| (a * a + b * b - 2.0 * correlation * a * b).max(0.0).sqrt();
        let ends = |(old, new): ([f64; 2], [f64; 2])| {
            let low = value - reach(after.value - new[0], old[1] - before.value);
            let high = value + reach(new[1] - after.value, before.value - old[0]);
            if cuts[0] == cuts[1] { [0.0; 2] } else { [low.max(-1.0), high.min(1.0)] }
        };
        Some(Estimate { value, ci: before.ci.zip(after.ci).map(ends) })
    }

    /// Of the metric at two cuts, from each cluster's influence on both. The imagined rows keep a lack of
    /// items between the cuts from being taken for proof that there are none.
    fn correlation(&self, cuts: [f64; 2], counts: &[Counts; 2]) -> Option<f64> {
        let (old, new) = (self.objective.influence(&counts[0])?, self.objective.influence(&counts[1])?);
        let seen = self.totals(&old, cuts[0]).into_iter().zip(self.totals(&new, cuts[1]));
        let scale = IMAGINED.sqrt() * usual_size(&self.clusters);
        let between = if cuts[0] < cuts[1] { (1, 0) } else { (0, 1) };
        let imagined = [(0, 0), between, (1, 1)].into_iter().flat_map(|(before, after)| {
            [0, 1].map(|label| (scale * old[before][label], scale * new[after][label]))
        });
        let add = |[aa, bb, ab]: [f64; 3], (a, b): (f64, f64)| [aa + a * a, bb + b * b, ab + a * b];
        let [aa, bb, ab] = seen.chain(imagined).fold([0.0; 3], add);
        Some(if aa * bb > 0.0 { ab / (aa * bb).sqrt() } else { 0.0 })
    }
}
