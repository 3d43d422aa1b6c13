//! What a run must be shown to be, for a build to pass.

use std::fmt;

use falsum_evidence::Verdict;
use falsum_stats::{MeanEstimate, binomial, normal_quantile, power};
use serde::Serialize;

use super::{Comparer, Pair, Panel};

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
    /// The lower and the upper bound on the difference, each one-sided at α. Too few queries give none.
    pub bounds: Option<[f64; 2]>,
    /// When it is INCONCLUSIVE: roughly how many queries would settle it with 80% power, if the
    /// difference seen is the true one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub queries_to_settle: Option<usize>,
}

impl RequirementCheck {
    pub(super) fn new(
        comparer: &Comparer,
        panel: &Panel,
        pair: Pair,
        estimate: Option<MeanEstimate>,
        [wins, losses]: [usize; 2],
    ) -> Option<Self> {
        let [floor, ceiling] = comparer.requirement?.range(comparer.margin.unwrap_or(0.0));
        // Until n coin tosses can all agree with a chance under α, a bound rests on normality alone.
        let fewest = (1.0 / comparer.alpha).log2().ceil() as usize;
        let Some(estimate) = estimate.filter(|_| panel.clusters.count() >= fewest) else {
            return Some(Self { verdict: Verdict::Inconclusive, bounds: None, queries_to_settle: None });
        };
        let queries = panel.clusters.rows();
        let [low, high] = match panel.is_binary(pair) {
            true => binomial::paired_bounds(wins, losses, queries, comparer.alpha),
            false => estimate.one_sided_bounds(comparer.alpha),
        };
        let verdict = match (low > floor && high < ceiling, high <= floor || low >= ceiling) {
            (true, _) => Verdict::Pass,
            (_, true) => Verdict::Fail,
            _ => Verdict::Inconclusive,
        };
        let room = (estimate.mean - floor).abs().min((ceiling - estimate.mean).abs());
        let reach = (estimate.mean - low).max(high - estimate.mean);
        let queries_to_settle = (verdict == Verdict::Inconclusive)
            .then(|| scaled_to_settle(queries, reach / room, comparer.alpha));
        Some(Self { verdict, bounds: Some([low, high]), queries_to_settle: queries_to_settle.flatten() })
    }
}

/// A bound's reach shrinks with the root of the queries. It is now `overshoot` times the room that it
/// has, and for 80% power it must fit with some to spare.
fn scaled_to_settle(queries: usize, overshoot: f64, alpha: f64) -> Option<usize> {
    let z = -normal_quantile(alpha);
    let spare = (z + normal_quantile(power::USUAL_POWER)) / z;
    power::whole(queries as f64 * (overshoot * spare).powi(2))
}
