//! Everything that is reported of one pair on one measure.

use falsum_stats::power::{USUAL_POWER, detectable_effect, pairs_needed};
use falsum_stats::{Bootstrap, MeanEstimate, cohens_d};
use serde::Serialize;

use super::family::Tested;
use super::{Comparer, ComparisonVerdict, Panel, Reading, RequirementCheck};

/// The figures of a run against its baseline.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PairedFigures {
    /// The run's mean.
    pub run_mean: f64,
    /// The baseline's mean.
    pub baseline_mean: f64,
    /// The first less the second.
    pub difference: f64,
    /// The interval of the difference, not adjusted for other comparisons. It is the bootstrap's, or
    /// Student's with too few queries to resample. It needs two.
    pub ci: Option<[f64; 2]>,
    /// The two-sided p-value.
    pub p_value: f64,
    /// Whether the p-value counts every permutation.
    pub p_is_exact: bool,
    /// The p-value, adjusted for the other comparisons.
    pub p_adjusted: f64,
    /// The difference over the standard deviation of the queries' differences, if those vary.
    pub cohens_d: Option<f64>,
    /// The verdict.
    pub verdict: ComparisonVerdict,
    /// The queries on which the run scores higher.
    pub wins: usize,
    /// The queries on which the two score the same.
    pub ties: usize,
    /// The queries on which the run scores lower.
    pub losses: usize,
    /// The queries that give 80% power to find a gain of the margin, or without one a difference of
    /// the size seen. It is undefined when that is zero, or when the queries' differences don't vary.
    pub queries_needed: Option<usize>,
    /// Without a margin: the queries needed at the far and at the near end of the interval. The second
    /// is undefined when the interval holds zero, since then no number may be enough.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub queries_needed_range: Option<[Option<usize>; 2]>,
    /// The smallest true gain that these queries would find with 80% power.
    pub detectable_gain: Option<f64>,
    /// Whether the requirement is shown, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requirement: Option<RequirementCheck>,
}

impl PairedFigures {
    pub(super) fn new(comparer: &Comparer, panel: &Panel, tested: &Tested, reading: Reading) -> Self {
        let differences = panel.differences(tested.pair);
        let count =
            |counts: fn(f64) -> bool| differences.iter().filter(|&&difference| counts(difference)).count();
        let (wins, losses) = (count(|difference| difference > 0.0), count(|difference| difference < 0.0));
        let bootstrap = Bootstrap::new(comparer.seed, comparer.alpha).with_resamples(comparer.resamples);
        let estimate = MeanEstimate::new(&differences, &panel.clusters);
        let ci = match bootstrap.has_enough(&panel.clusters) {
            true => bootstrap.clustered_mean(&differences, &panel.clusters),
            false => estimate.map(|estimate| estimate.one_sided_bounds(comparer.alpha / 2.0)),
        };
        let cohens_d = cohens_d(&differences);
        let power = cohens_d.and(estimate).map(|estimate| Power::new(estimate, panel, comparer.alpha));
        let needed = |gain: f64| power?.queries_needed(gain);
        let range = |[low, high]: [f64; 2]| [needed(high.max(-low)), needed(low.max(-high).max(0.0))];
        Self {
            run_mean: panel.mean(tested.pair.run),
            baseline_mean: panel.mean(tested.pair.baseline),
            difference: reading.difference,
            ci,
            p_value: tested.p_value,
            p_is_exact: tested.is_exact,
            p_adjusted: reading.p_adjusted,
            cohens_d,
            verdict: reading.verdict,
            wins,
            ties: differences.len() - wins - losses,
            losses,
            queries_needed: needed(comparer.margin.unwrap_or(reading.difference)),
            queries_needed_range: ci.filter(|_| comparer.margin.is_none() && power.is_some()).map(range),
            detectable_gain: power.and_then(Power::detectable_gain),
            requirement: RequirementCheck::new(comparer, panel, tested.pair, estimate, [wins, losses]),
        }
    }
}

/// Power for one two-sided test at α. It counts in clusters, and answers in queries.
#[derive(Clone, Copy)]
struct Power {
    /// The standard deviation that one cluster would have to have to give the standard error seen.
    spread: f64,
    clusters: usize,
    queries: usize,
    alpha: f64,
}

impl Power {
    fn new(estimate: MeanEstimate, panel: &Panel, alpha: f64) -> Self {
        let (clusters, queries) = (panel.clusters.count(), panel.clusters.rows());
        Self { spread: estimate.standard_error * (clusters as f64).sqrt(), clusters, queries, alpha }
    }

    fn queries_needed(self, gain: f64) -> Option<usize> {
        // However large the gain, the permutation test's p is at least 2 / 2ⁿ.
        let fewest = (2.0 / self.alpha).log2().ceil() as usize;
        let clusters = pairs_needed(gain / self.spread, self.alpha, USUAL_POWER)?.max(fewest);
        Some((clusters as f64 * (self.queries as f64 / self.clusters as f64)).ceil() as usize)
    }

    fn detectable_gain(self) -> Option<f64> {
        Some(self.spread * detectable_effect(self.clusters, self.alpha, USUAL_POWER)?)
    }
}
