//! Everything that is reported of one pair on one measure.

use falsum_evidence::Verdict;
use falsum_stats::power::{USUAL_POWER, detectable_effect, pairs_needed};
use falsum_stats::{MeanEstimate, cohens_d};
use serde::Serialize;

use super::bounds::{Difference, cost_of_failure};
use super::family::Tested;
use super::requirement::Trial;
use super::{Comparer, ComparisonVerdict, Pair, Panel, Reading, RequirementCheck};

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
    /// The interval of the difference, not adjusted for other comparisons. It needs two queries.
    /// With a requirement it is found as the bounds are, at α / 2 each side.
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
    /// While a requirement is INCONCLUSIVE, it is the queries that would settle that.
    pub queries_needed: Option<usize>,
    /// Without a margin: the queries needed at the far and at the near end of the interval. The second
    /// is undefined when the interval holds zero, since then no number may be enough.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub queries_needed_range: Option<[Option<usize>; 2]>,
    /// The smallest true gain that these queries would find with 80% power.
    pub detectable_gain: Option<f64>,
    /// For a significant difference: the rarest failure of the better system that would erase it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub erasing_failure: Option<ErasingFailure>,
    /// Whether the requirement is shown, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requirement: Option<RequirementCheck>,
}

/// A failure, such as a time-out, that gives a query the worst score. No test can tell a small steady
/// gain from one that is cancelled by failures too rare to be in the sample.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ErasingFailure {
    /// The share of queries that it would have to strike.
    pub share: f64,
    /// The chance that a sample of this size holds none of them.
    pub chance_unseen: f64,
}

impl ErasingFailure {
    pub(super) fn new(panel: &Panel, Pair { baseline, run }: Pair, difference: f64) -> Self {
        let [better, other] = if difference > 0.0 { [run, baseline] } else { [baseline, run] };
        let cost = cost_of_failure(panel.scores(better), panel.scores(other));
        let share = difference.abs() / (difference.abs() + cost);
        let count = panel.clusters.rows() as f64 / panel.clusters.typical_size();
        Self { share, chance_unseen: (1.0 - share).powf(count) }
    }
}

impl PairedFigures {
    /// It is one of `comparisons` in its call.
    pub(super) fn new(
        comparer: &Comparer,
        panel: &Panel,
        tested: &Tested,
        reading: Reading,
        comparisons: usize,
    ) -> Self {
        let differences = panel.differences(tested.pair);
        let count =
            |counts: fn(f64) -> bool| differences.iter().filter(|&&difference| counts(difference)).count();
        let (wins, losses) = (count(|difference| difference > 0.0), count(|difference| difference < 0.0));
        let seen = Difference::new(panel, tested.pair, &differences);
        let trial = seen.as_ref().and_then(|seen| Trial::new(comparer, seen));
        let check = trial.as_ref().map(|trial| trial.check(comparisons));
        let ci = match &trial {
            Some(trial) => Some(trial.bounds(comparer.alpha / 2.0)),
            None => seen.as_ref().map(|seen| seen.interval(comparer.alpha)),
        };
        let cohens_d = cohens_d(&differences);
        let power = cohens_d.and(seen.as_ref()).map(|seen| Power::new(seen.estimate, panel, comparer.alpha));

        let open = check.filter(|check| check.verdict == Verdict::Inconclusive);
        let needed = |gain: f64| power?.queries_needed(gain);
        let range = |[low, high]: [f64; 2]| match trial.as_ref().filter(|_| open.is_some()) {
            Some(trial) => [trial.queries_to_settle(if high > -low { high } else { low }), None],
            None => [needed(high.max(-low)), needed(low.max(-high).max(0.0))],
        };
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
            queries_needed: match open {
                Some(check) => check.queries_to_settle,
                None => needed(comparer.margin.unwrap_or(reading.difference)),
            },
            queries_needed_range: ci.filter(|_| comparer.margin.is_none() && power.is_some()).map(range),
            detectable_gain: power.and_then(Power::detectable_gain),
            erasing_failure: (reading.verdict.is_significant())
                .then(|| ErasingFailure::new(panel, tested.pair, reading.difference)),
            requirement: comparer.requirement.map(|_| check.unwrap_or(RequirementCheck::WITHOUT_BOUNDS)),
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
