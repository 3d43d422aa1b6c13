//! Paired comparisons of systems on the same queries.
//!
//! A [`Panel`] holds every system's score on every query, for one measure. A [`Family`] tests the
//! same pairs of systems on each of several panels, and adjusts the p-values together.
//!
//! ```
//! use falsum_retrieval::compare::{Comparer, ComparisonVerdict, Pair, Panel};
//! use falsum_stats::Clusters;
//!
//! let (old, new) = (vec![0.2, 0.4, 0.1, 0.5, 0.3, 0.6], vec![0.3, 0.6, 0.4, 0.6, 0.5, 0.9]);
//! let panels = [Panel::new(vec![old, new], Clusters::singletons(6))];
//! let family = Comparer::new(2026, 0.05).family(&panels, &Pair::with_first(2));
//! assert_eq!(family.figures()[0].verdict, ComparisonVerdict::Hit);
//! ```

mod bounds;
mod corrected;
mod estimated;
mod family;
mod figures;
mod panel;
mod requirement;
mod suite;
#[cfg(test)]
mod tests;

use falsum_evidence::{Error, Result};
use falsum_stats::Bootstrap;
use serde::Serialize;

pub use corrected::TwiceJudged;
pub use family::{ComparisonVerdict, Family, Reading};
pub use figures::{ErasingFailure, PairedFigures};
pub use panel::{Pair, Panel, differences};
pub use requirement::{Requirement, RequirementCheck};
pub use suite::Member;

/// Fewer resamples can't give a p-value to two places, and more would gain nothing.
const RESAMPLES: std::ops::RangeInclusive<usize> = 99..=10_000_000;

/// How a pair of systems is tested. Both tests are two-sided.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Test {
    /// Swaps the two systems at random within each query.
    #[default]
    Permutation,
    /// Student's paired t test.
    T,
}

/// How p-values are adjusted, so that the chance of any false discovery in a call is at most α.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Correction {
    /// Holm's step-down method, over every pair and measure.
    Holm,
    /// The randomised Tukey test over every pair, with Bonferroni's factor for the measures.
    Tukey,
    /// The studentised bootstrap with step-down max-T over the pairs, with Bonferroni's factor for the
    /// measures, or Holm's steps if there is one pair.
    MaxT,
}

impl Correction {
    /// The default for this many systems. Two keep the field's p-value, which a reviewer can recompute.
    pub fn for_systems(systems: usize, test: Test) -> Self {
        if systems > 2 { Self::for_many(test) } else { Self::Holm }
    }

    /// The default among many systems or slices. Holm's method reads each test far out in its tail,
    /// where skewed differences make it too bold. Whoever names the t test gets its own p-values.
    pub fn for_many(test: Test) -> Self {
        if test == Test::T { Self::Holm } else { Self::MaxT }
    }
}

/// The parameters of a comparison.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Comparer {
    /// The seed of every resample.
    pub seed: u64,
    /// The significance level.
    pub alpha: f64,
    /// How many resamples the test and the correction each draw.
    pub resamples: usize,
    /// The test of each pair.
    pub test: Test,
    /// The adjustment for testing several.
    pub correction: Correction,
    /// What must be shown of every pair.
    pub requirement: Option<Requirement>,
    /// Whether the requirement may be asked again and again as queries are added.
    pub sequential: bool,
    /// The smallest difference that matters.
    pub margin: Option<f64>,
}

impl Comparer {
    /// The permutation test with Holm's correction, and no requirement.
    pub fn new(seed: u64, alpha: f64) -> Self {
        let (resamples, test, correction) = (Bootstrap::DEFAULT_RESAMPLES, Test::default(), Correction::Holm);
        Self { seed, alpha, resamples, test, correction, requirement: None, sequential: false, margin: None }
    }

    /// Refuses parameters that mean nothing, or that would never finish.
    pub fn check(&self) -> Result<()> {
        if !RESAMPLES.contains(&self.resamples) {
            let remedy =
                format!("Give --resamples a number from {} to {}.", RESAMPLES.start(), RESAMPLES.end());
            return Err(Error::usage(format!("there can't be {} resamples", self.resamples), remedy));
        }
        if self.sequential && self.requirement.is_none() {
            let remedy = "Say what must be shown, such as `--require better`.";
            return Err(Error::usage("`--sequential` needs a requirement", remedy));
        }
        let remedy =
            "Give --margin the smallest difference that matters, in the measure's units, such as 0.01.";
        match (self.margin, self.requirement) {
            (Some(margin), _) if !(margin >= 0.0 && margin.is_finite()) => {
                Err(Error::usage(format!("the margin is {margin}"), remedy))
            }
            (None, Some(required @ (Requirement::NotWorse | Requirement::Equivalent))) => {
                Err(Error::usage(format!("the requirement `{required}` needs a margin"), remedy))
            }
            _ => Ok(()),
        }
    }

    /// Tests every pair on every panel. Results come pair by pair, and within a pair panel by panel.
    pub fn family<'a>(&self, panels: &'a [Panel], pairs: &[Pair]) -> Family<'a> {
        Family::new(*self, panels, pairs)
    }
}
