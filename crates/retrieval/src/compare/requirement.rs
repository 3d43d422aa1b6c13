//! What a run must be shown to be, for a build to pass.

use std::fmt;

use falsum_evidence::Verdict;
use falsum_stats::{anytime_alpha, anytime_z, normal_quantile, power};
use serde::Serialize;

use super::Comparer;
use super::bounds::{Difference, SIDES, unseen_share};

/// A claim about the true difference, to be shown by one-sided bounds at α.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Requirement {
    /// The lower bound is above zero.
    Better,
    /// The lower bound is above minus the margin.
    NotWorse,
    /// Both bounds are within the margin.
    Equivalent,
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Better => "better",
            Self::NotWorse => "not-worse",
            Self::Equivalent => "equivalent",
        })
    }
}

impl Requirement {
    /// The open range that the true difference must be in.
    fn range(self, margin: f64) -> [f64; 2] {
        match self {
            Self::Better => [0.0, f64::INFINITY],
            Self::NotWorse => [-margin, f64::INFINITY],
            Self::Equivalent => [-margin, margin],
        }
    }
}

/// Whether one comparison shows the requirement.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RequirementCheck {
    /// PASS when it is shown, FAIL when the opposite is, and otherwise INCONCLUSIVE.
    pub verdict: Verdict,
    /// The lower and the upper bound on the difference, each one-sided at α. One that would fail the
    /// call shares α with the other comparisons. Too few queries give none.
    pub bounds: Option<[f64; 2]>,
    /// When it is INCONCLUSIVE: roughly how many queries in all would settle it with 80% power in the
    /// sequential mode, if the difference seen is the true one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub queries_to_settle: Option<usize>,
    /// When only the room left for failures that the sample lacks keeps it from passing: the share of
    /// queries that those could strike.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unseen_share: Option<f64>,
}

impl RequirementCheck {
    pub(super) const WITHOUT_BOUNDS: Self =
        Self { verdict: Verdict::Inconclusive, bounds: None, queries_to_settle: None, unseen_share: None };

    /// A bound that would fail the call gives way to the one from `shared`, which shares α with the other comparisons.
    pub(super) fn of_bounds(range: [f64; 2], mut bounds: [f64; 2], shared: impl Fn() -> [f64; 2]) -> Self {
        if verdict(range, bounds) == Verdict::Fail {
            let end = usize::from(bounds[1] <= range[0]);
            bounds[end] = shared()[end];
        }
        Self { verdict: verdict(range, bounds), bounds: Some(bounds), ..Self::WITHOUT_BOUNDS }
    }
}

fn verdict([floor, ceiling]: [f64; 2], [low, high]: [f64; 2]) -> Verdict {
    match (low > floor && high < ceiling, high <= floor || low >= ceiling) {
        (true, _) => Verdict::Pass,
        (_, true) => Verdict::Fail,
        _ => Verdict::Inconclusive,
    }
}

impl Comparer {
    /// The open range that the true difference must be in, if there is a requirement.
    pub(super) fn required_range(&self) -> Option<[f64; 2]> {
        Some(self.requirement?.range(self.margin.unwrap_or(0.0)))
    }
}

/// One requirement, put to one difference.
pub(super) struct Trial<'a> {
    difference: &'a Difference<'a>,
    range: [f64; 2],
    alpha: f64,
    sequential: bool,
}

impl<'a> Trial<'a> {
    /// `None` without a requirement, or with too few queries to bound the difference.
    pub fn new(comparer: &Comparer, difference: &'a Difference<'a>) -> Option<Self> {
        let (Comparer { alpha, sequential, .. }, range) = (*comparer, comparer.required_range()?);
        // Until n coin tosses can all agree with a chance under α, a bound rests on normality alone.
        let has_enough = difference.clusters.count() as f64 >= (1.0 / alpha).log2();
        has_enough.then_some(Self { difference, range, alpha, sequential })
    }

    /// Every one of a call's `comparisons` must pass, but any one can fail it. So those share α.
    pub fn check(&self, comparisons: usize) -> RequirementCheck {
        let shared = || self.bounds(self.alpha / comparisons as f64);
        let RequirementCheck { verdict, bounds, .. } =
            RequirementCheck::of_bounds(self.range, self.bounds(self.alpha), shared);
        let estimate = self.difference.estimate;
        let is_open = verdict == Verdict::Inconclusive;
        let unseen = self.unseen_share(self.alpha);
        let reach = -normal_quantile(self.level(self.alpha)) * estimate.standard_error;
        let rests_on_unseen = is_open
            && self.verdict(SIDES.map(|side| estimate.mean + side * reach)) == Verdict::Pass
            && self.verdict(self.difference.with_failures(estimate.mean, unseen)) != Verdict::Pass;
        RequirementCheck {
            verdict,
            bounds,
            queries_to_settle: self.queries_to_settle(estimate.mean).filter(|_| is_open),
            unseen_share: rests_on_unseen.then_some(unseen),
        }
    }

    /// Each bound is one-sided at `alpha`, and leaves room for failures too rare to be in the sample.
    pub fn bounds(&self, alpha: f64) -> [f64; 2] {
        let seen = self.difference.bounds(self.level(alpha));
        if self.difference.tosses.is_some() {
            // Tango's bounds have left that room already.
            return seen;
        }
        let unseen = self.difference.with_failures(self.difference.estimate.mean, self.unseen_share(alpha));
        [seen[0].min(unseen[0]), seen[1].max(unseen[1])]
    }

    /// The queries in all that give the sequential mode 80% power to settle it, if `mean` is the truth.
    pub fn queries_to_settle(&self, mean: f64) -> Option<usize> {
        let Difference { estimate, clusters, tosses, .. } = self.difference;
        let (now, luck) = (clusters.rows(), normal_quantile(power::USUAL_POWER));
        let settles = |queries: usize| {
            let growth = queries as f64 / now as f64;
            let (count, error) =
                (growth * self.difference.independent_queries(), estimate.standard_error / growth.sqrt());
            let z = anytime_z(count, self.alpha);
            // Where no query differs, Tango's bound is about z² + 1 queries from zero.
            let share = tosses.map_or(unseen_share(count, self.alpha / 2.0), |_| (z * z + 1.0) / count);
            let [low, high] = self.difference.with_failures(mean, share.min(1.0));
            let [low, high] = [low.min(mean - z * error), high.max(mean + z * error)];
            self.verdict([low - luck * error, high + luck * error]) != Verdict::Inconclusive
        };
        let (mut too_few, mut enough) = (now, 2 * now);
        while !settles(enough) {
            (too_few, enough) = (enough, power::whole(2.0 * enough as f64)?);
        }
        while enough - too_few > 1 {
            let middle = too_few.midpoint(enough);
            *if settles(middle) { &mut enough } else { &mut too_few } = middle;
        }
        Some(enough)
    }

    fn verdict(&self, bounds: [f64; 2]) -> Verdict {
        verdict(self.range, bounds)
    }

    /// The level of this look.
    fn level(&self, alpha: f64) -> f64 {
        if self.sequential { anytime_alpha(self.difference.independent_queries(), alpha) } else { alpha }
    }

    /// A failure that has been seen stays seen, so more looks don't raise the chance of missing it. But
    /// over many looks that chance adds to the other bound's, so it gets half of α.
    fn unseen_share(&self, alpha: f64) -> f64 {
        unseen_share(self.difference.independent_queries(), if self.sequential { alpha / 2.0 } else { alpha })
    }
}
