//! Whether the labelled rows' scores are those of a random sample.

use falsum_stats::assisted::Arm;
use falsum_stats::{Clusters, binomial, sum};

/// How often, at most, a random sample is said not to be one.
const FALSE_ALARMS: f64 = 0.01;
/// The shares of the rows under the scores at which the labelled rows are counted. The ends are close
/// together, since that is where people look for items to label.
const POINTS: [f64; 13] = [0.01, 0.03, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97, 0.99];

/// The widest gap in cumulative share between the labelled rows' scores and all rows', if chance doesn't
/// explain it. Each point has a binomial test, and they share [`FALSE_ALARMS`] with the others of `tests`.
pub fn selection_gap(arm: Arm<'_>, clusters: Option<&Clusters>, tests: usize) -> Option<f64> {
    let score = |row: usize| arm.scores.get(row).copied().flatten().unwrap_or(f64::INFINITY);
    let weight = |row: usize| arm.design.map_or(1.0, |design| design.weights[row]);
    let rows = 0..arm.labels.len();
    let labelled: Vec<_> = rows.clone().filter(|&row| arm.labels[row].is_some()).collect();
    if labelled.is_empty() || labelled.len() == rows.len() {
        return None;
    }
    let total = sum(labelled.iter().map(|&row| weight(row)));
    let kish = total * total / sum(labelled.iter().map(|&row| weight(row).powi(2)));
    let trials = (kish / clusters.map_or(1.0, |clusters| clumping(arm, clusters))).round();

    let mut scores: Vec<_> = rows.map(score).collect();
    scores.sort_unstable_by(f64::total_cmp);
    // The last point sets the unscored rows apart.
    let cuts = POINTS.iter().map(|share| scores[(share * scores.len() as f64) as usize]).chain([f64::MAX]);
    let level = FALSE_ALARMS / (2 * (POINTS.len() + 1) * tests) as f64;
    let gap = |cut: f64| {
        let expected = scores.partition_point(|&score| score <= cut) as f64 / scores.len() as f64;
        let seen = sum(labelled.iter().filter(|&&row| score(row) <= cut).map(|&row| weight(row))) / total;
        let count = (seen * trials).round() as usize;
        let tail = |tail: fn(usize, usize, f64) -> f64| tail(count, trials as usize, expected);
        let is_odd =
            0.0 < expected && expected < 1.0 && tail(binomial::cdf).min(tail(binomial::at_least)) < level;
        is_odd.then_some((seen - expected).abs())
    };
    cuts.filter_map(gap).reduce(f64::max)
}

/// How many rows were drawn at a time: a label's companions in its cluster, beyond those that chance gives.
fn clumping(arm: Arm<'_>, clusters: &Clusters) -> f64 {
    let labelled = arm.labels.iter().flatten().count() as f64;
    let rate = labelled / arm.labels.len() as f64;
    let companions = |rows: &[usize]| {
        let own = rows.iter().filter(|&&row| arm.labels[row].is_some()).count() as f64;
        own * (own - 1.0 - rate * (rows.len() - 1) as f64)
    };
    1.0 + (sum(clusters.iter().map(companions)) / labelled).max(0.0)
}
