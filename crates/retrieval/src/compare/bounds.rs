//! Bounds on the true difference between two systems.

use falsum_stats::{Clusters, MeanEstimate, binomial, mean_with_imagined, sum, t_quantile};

use super::{Pair, Panel};

/// The directions of the lower and the upper bound.
pub(super) const SIDES: [f64; 2] = [-1.0, 1.0];
/// A query that the sample lacks is imagined this many times as far from the mean as any that it holds.
const BEYOND_SEEN: f64 = 2.0;

/// The share of queries that a sample of `count` independent ones misses altogether α of the time.
pub(super) fn unseen_share(count: f64, alpha: f64) -> f64 {
    -(alpha.ln() / count).exp_m1()
}

/// What the queries show of one pair's difference.
pub(super) struct Difference<'a> {
    pub estimate: MeanEstimate,
    pub clusters: &'a Clusters,
    /// What the run loses where it fails outright, and what it gains at best where the baseline does.
    pub stakes: [f64; 2],
    /// The wins and the losses, if the queries are independent and each score is the worst or the best.
    pub tosses: Option<[usize; 2]>,
    values: &'a [f64],
    scale: Scale,
}

impl<'a> Difference<'a> {
    /// `values` are the pair's differences. It needs two clusters.
    pub fn new(panel: &'a Panel, pair: Pair, values: &'a [f64]) -> Option<Self> {
        let (baseline, run, clusters) =
            (panel.scores(pair.baseline), panel.scores(pair.run), &panel.clusters);
        let scale = Scale::of(baseline, run);
        let is_binary = clusters.count() == clusters.rows()
            && baseline.iter().chain(run).all(|&score| score == scale.worst || score == scale.best);
        let count = |side: f64| values.iter().filter(|&&value| side * value > 0.0).count();
        let gain = typical_distance(baseline, scale.best).max(typical_distance(run, scale.worst));
        Some(Self {
            estimate: MeanEstimate::new(values, clusters)?,
            clusters,
            stakes: if is_binary {
                [scale.width(); 2]
            } else {
                [typical_distance(baseline, scale.worst), gain]
            },
            tosses: is_binary.then(|| [count(1.0), count(-1.0)]),
            values,
            scale,
        })
    }

    /// How many independent queries would be as likely to meet a rare kind of query.
    pub fn independent_queries(&self) -> f64 {
        self.clusters.rows() as f64 / self.clusters.typical_size()
    }

    /// The interval with confidence 1 − α. Ties alone don't prove that no query can move.
    pub fn interval(&self, alpha: f64) -> [f64; 2] {
        let ([low, high], [loss, gain]) = (self.bounds(alpha / 2.0), self.unseen_moves());
        let (mean, unseen) = (self.estimate.mean, unseen_share(self.independent_queries(), alpha / 2.0));
        [low.min(mean - unseen * loss), high.max(mean + unseen * gain)].map(|end| self.scale.limit(end))
    }

    /// How far a query that the sample lacks may fall, and rise. Where most queries tie, the few that
    /// moved say little of that: the next goes further than all k of them with a chance of 1 / (k + 1).
    fn unseen_moves(&self) -> [f64; 2] {
        let moved = self.clusters.totals(self.values).iter().filter(|&&total| total != 0.0).count() as f64;
        self.stakes.map(|stake| stake * (1.0 - moved / self.clusters.count() as f64) / (moved + 1.0))
    }

    /// A lower and an upper bound from the differences seen, each wrong about α of the time.
    ///
    /// Each is Hall's. A large skew throws that far out, so it stops at the bound that one more query
    /// would give, well beyond those seen.
    pub fn bounds(&self, alpha: f64) -> [f64; 2] {
        if let Some([wins, losses]) = self.tosses {
            let bounds = binomial::paired_bounds(wins, losses, self.values.len(), alpha);
            return bounds.map(|bound| bound * self.scale.width());
        }
        let MeanEstimate { mean, standard_error, freedom, .. } = self.estimate;
        let (halls, unseen_moves) = (self.estimate.one_sided_bounds(alpha), self.unseen_moves());
        [0, 1].map(|end| {
            let (side, unseen_move) = (SIDES[end], unseen_moves[end]);
            let furthest = self.values.iter().fold(0.0, |far, value| (side * (value - mean)).max(far));
            let imagined = self.scale.limit(mean + side * (BEYOND_SEEN * furthest).max(unseen_move));
            let stop = mean_with_imagined(self.values, self.clusters, imagined, [alpha, 1.0 - alpha][end]);
            let mut reach = side * (halls[end] - mean);
            if side * (stop - mean) < reach {
                reach = (side * (stop - mean)).max(-t_quantile(alpha, freedom) * standard_error);
            }
            self.scale.limit(mean + side * reach)
        })
    }

    /// The true difference, if a `share` of the queries are outright failures that the sample lacks:
    /// the run's for the lower end, and the baseline's for the upper.
    pub fn with_failures(&self, mean: f64, share: f64) -> [f64; 2] {
        [0, 1].map(|end| (1.0 - share) * mean + share * SIDES[end] * self.stakes[end])
    }
}

/// What the better of two systems loses by failing outright on a query where it would have tied.
pub(super) fn cost_of_failure(better: &[f64], other: &[f64]) -> f64 {
    typical_distance(other, Scale::of(better, other).worst)
}

/// The mean distance of the scores from an end of their scale, weighted by that distance, since
/// failures may strike the queries that have most to lose.
fn typical_distance(scores: &[f64], end: f64) -> f64 {
    let distances = || scores.iter().map(|score| (score - end).abs());
    sum(distances().map(|distance| distance * distance)) / sum(distances()).max(f64::MIN_POSITIVE)
}

/// The worst and the best score that a query can have.
#[derive(Clone, Copy)]
struct Scale {
    worst: f64,
    best: f64,
    /// Whether the ends are a measure's own, and not merely the furthest seen.
    is_known: bool,
}

impl Scale {
    /// From 0 to 1 if the scores allow, or from −1 to 0 for negated ones. Otherwise it spans 0 and the scores.
    fn of(first: &[f64], second: &[f64]) -> Self {
        let widen = |(low, high): (f64, f64), &score: &f64| (low.min(score), high.max(score));
        match first.iter().chain(second).fold((0.0, 0.0), widen) {
            (low, high) if low == 0.0 && high <= 1.0 => Self { worst: 0.0, best: 1.0, is_known: true },
            (low, high) if high == 0.0 && low >= -1.0 => Self { worst: -1.0, best: 0.0, is_known: true },
            (worst, best) => Self { worst, best, is_known: false },
        }
    }

    fn width(self) -> f64 {
        self.best - self.worst
    }

    /// The nearest difference that two scores can have.
    fn limit(self, difference: f64) -> f64 {
        if self.is_known { difference.clamp(-self.width(), self.width()) } else { difference }
    }
}
