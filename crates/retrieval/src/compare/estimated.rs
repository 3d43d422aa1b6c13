//! The usual figures of a difference that is more than a plain mean over queries.

use falsum_evidence::Verdict;
use falsum_stats::power::{USUAL_POWER, whole};
use falsum_stats::{cohens_d, normal_quantile, t_quantile};

use super::bounds::{Difference, unseen_share};
use super::{Comparer, ErasingFailure, Pair, PairedFigures, Panel, Reading, RequirementCheck};

/// The baseline and the run, in a panel that holds only those.
pub(super) const ONLY_PAIR: Pair = Pair { baseline: 0, run: 1 };

pub(super) struct Estimated<'a> {
    /// The baseline's mean and the run's.
    pub means: [f64; 2],
    pub p_value: f64,
    /// The two systems' scores, in sets of queries that count equally.
    pub panels: Vec<Panel>,
    /// It needs two queries in each set.
    pub spread: Option<Spread<'a>>,
}

pub(super) struct Spread<'a> {
    pub standard_error: f64,
    /// The part of that which more queries would shrink.
    pub query_error: f64,
    pub freedom: usize,
    pub interval: [f64; 2],
    /// The lower and the upper bound, each one-sided at the α that it is given.
    pub bounds: Box<dyn Fn(f64) -> Option<[f64; 2]> + 'a>,
}

impl Estimated<'_> {
    /// It is one of `comparisons` that face the requirement.
    pub fn figures(&self, comparer: &Comparer, reading: Reading, comparisons: usize) -> PairedFigures {
        let differences: Vec<_> = self.panels.iter().flat_map(|panel| panel.differences(ONLY_PAIR)).collect();
        let count = |side: f64| differences.iter().filter(|&&difference| side * difference > 0.0).count();
        let check = comparer.requirement.map(|_| {
            self.check(comparer, reading.difference, comparisons).unwrap_or(RequirementCheck::WITHOUT_BOUNDS)
        });
        let detectable = |spread: &Spread| {
            let quantiles =
                [1.0 - comparer.alpha / 2.0, USUAL_POWER].map(|share| t_quantile(share, spread.freedom));
            (quantiles[0] + quantiles[1]) * spread.standard_error
        };
        PairedFigures {
            run_mean: self.means[1],
            baseline_mean: self.means[0],
            difference: reading.difference,
            ci: self.spread.as_ref().map(|spread| spread.interval),
            p_value: self.p_value,
            p_is_exact: false,
            p_adjusted: reading.p_adjusted,
            cohens_d: cohens_d(&differences),
            verdict: reading.verdict,
            wins: count(1.0),
            ties: differences.len() - count(1.0) - count(-1.0),
            losses: count(-1.0),
            queries_needed: match check.filter(|check| check.verdict == Verdict::Inconclusive) {
                Some(check) => check.queries_to_settle,
                None => {
                    self.queries_to_find(comparer.margin.unwrap_or(reading.difference), comparer.alpha / 2.0)
                }
            },
            queries_needed_range: None,
            detectable_gain: self.spread.as_ref().map(detectable),
            erasing_failure: reading
                .verdict
                .is_significant()
                .then(|| self.erasing_failure(reading.difference))
                .flatten(),
            requirement: check,
        }
    }

    /// In the set of queries where it is likeliest to go unseen.
    fn erasing_failure(&self, difference: f64) -> Option<ErasingFailure> {
        let within = |panel| ErasingFailure::new(panel, ONLY_PAIR, difference * self.panels.len() as f64);
        self.panels.iter().map(within).max_by(|a, b| a.chance_unseen.total_cmp(&b.chance_unseen))
    }

    fn check(&self, comparer: &Comparer, mean: f64, comparisons: usize) -> Option<RequirementCheck> {
        let (spread, range) = (self.spread.as_ref()?, comparer.required_range()?);
        let bounds = |alpha: f64| {
            let ([low, high], [loss, gain]) = ((spread.bounds)(alpha)?, self.unseen(alpha)?);
            Some([low.min(mean + loss), high.max(mean + gain)])
        };
        let at_alpha = bounds(comparer.alpha)?;
        let check = RequirementCheck::of_bounds(range, at_alpha, || {
            bounds(comparer.alpha / comparisons as f64).unwrap_or(at_alpha)
        });
        let room = (mean - range[0]).abs().min((range[1] - mean).abs());
        // The room that is left for unseen failures shrinks in proportion to the queries.
        let unseen =
            self.unseen(comparer.alpha)?[usize::from(mean - range[0] > range[1] - mean || mean < range[0])];
        let for_failures = whole(self.queries() * (unseen.abs() / room).max(1.0) + 1.0);
        let needed = self.queries_to_find(room, comparer.alpha).zip(for_failures).map(|(a, b)| a.max(b));
        Some(RequirementCheck {
            queries_to_settle: needed.filter(|_| check.verdict == Verdict::Inconclusive),
            ..check
        })
    }

    /// How far down and up the difference could be moved by failures that the sample lacks. They hide best
    /// all in one set of queries.
    fn unseen(&self, alpha: f64) -> Option<[f64; 2]> {
        self.panels.iter().try_fold([0.0f64; 2], |[loss, gain], panel| {
            let differences = panel.differences(ONLY_PAIR);
            let seen = Difference::new(panel, ONLY_PAIR, &differences)?;
            let (mean, share) = (seen.estimate.mean, unseen_share(seen.independent_queries(), alpha));
            let [low, high] =
                seen.with_failures(mean, share).map(|end| (end - mean) / self.panels.len() as f64);
            Some([loss.min(low), gain.max(high)])
        })
    }

    /// The queries in all, in today's proportions, that give a one-sided test 80% power. No number does
    /// where the seeds alone leave too much doubt.
    fn queries_to_find(&self, gain: f64, alpha: f64) -> Option<usize> {
        let Spread { standard_error, query_error, .. } = *self.spread.as_ref()?;
        let allowed = (gain / (normal_quantile(USUAL_POWER) - normal_quantile(alpha))).powi(2);
        let left = allowed - (standard_error.powi(2) - query_error.powi(2));
        (left > 0.0).then(|| whole(self.queries() * query_error.powi(2) / left))?
    }

    fn queries(&self) -> f64 {
        self.panels.iter().map(|panel| panel.clusters.rows() as f64).sum()
    }
}
