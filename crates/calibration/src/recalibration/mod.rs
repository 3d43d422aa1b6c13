//! Maps from a critic's P(stop) to one that comes true as often as it says.

pub(crate) mod isotonic;
mod platt;

use std::fmt;

use falsum_stats::{Rng, derive_seed};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Assessment, Item, Method, Sample};

/// Cross-validation has this many folds.
pub const FOLDS: usize = 5;

/// A way to recalibrate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Recalibrator {
    /// A logistic curve in the score's log-odds. Its two parameters need few labels.
    Platt,
    /// Any curve that never falls. It needs many labels.
    Isotonic,
}

impl fmt::Display for Recalibrator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Platt => "platt",
            Self::Isotonic => "isotonic",
        })
    }
}

/// A fitted map.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "method", rename_all = "lowercase")]
pub enum Curve {
    /// The log-odds become `slope` times the score's, plus `intercept`.
    Platt {
        /// Under 1, the critic was too sure.
        slope: f64,
        /// Above 0, it stopped too little.
        intercept: f64,
    },
    /// Straight lines between points, and level beyond the ends.
    Isotonic {
        /// Ascending `[score, probability]` pairs.
        points: Vec<[f64; 2]>,
    },
}

impl Recalibrator {
    /// The map that fits `sample`. It needs both classes.
    pub fn fit(self, sample: &Sample) -> Option<Curve> {
        sample.has_both_classes().then(|| match self {
            Self::Platt => platt::fit(sample),
            Self::Isotonic => Curve::Isotonic { points: isotonic::points(sample) },
        })
    }

    /// The cross-validated figures. They are those of five fits, each on fewer rows than the one that is kept,
    /// so each interval also spans that of the kept fit on its own rows, which errs the other way.
    pub fn assess(self, sample: &Sample, method: &Method, seed: u64) -> Option<Assessment> {
        let (held_out, curve) = (self.cross_validate(sample, method.clusters, seed)?, self.fit(sample)?);
        let kept =
            Sample::of(sample.items.iter().map(|item| Item { p_stop: curve.apply(item.p_stop), ..*item }));
        let assessment = held_out.assess(method);
        Some(Assessment { ci: assessment.ci.spanning(&kept.assess(method).ci), ..assessment })
    }

    /// The sample with each score mapped by a fit to the other folds, if each such fit has both classes.
    pub fn cross_validate(self, sample: &Sample, clusters: Option<&[u32]>, seed: u64) -> Option<Sample> {
        let fold_of = folds(sample, clusters, seed);
        let fit_without = |fold| {
            let others = sample.items.iter().zip(&fold_of).filter(|(_, own)| **own != fold);
            self.fit(&Sample::of(others.map(|(item, _)| *item)))
        };
        let curves: Vec<_> = (0..FOLDS).into_par_iter().map(fit_without).collect::<Option<_>>()?;
        let mapped =
            |(item, &fold): (&Item, &usize)| Item { p_stop: curves[fold].apply(item.p_stop), ..*item };
        Some(Sample::of(sample.items.iter().zip(&fold_of).map(mapped)))
    }
}

/// Each item's fold. Clusters are dealt out whole, in a seeded order.
fn folds(sample: &Sample, clusters: Option<&[u32]>, seed: u64) -> Vec<usize> {
    let unit = |item: &Item| clusters.map_or(item.row, |of| of[item.row as usize]) as usize;
    let mut units: Vec<_> = sample.items.iter().map(unit).collect();
    units.sort_unstable();
    units.dedup();
    let mut fold_of = vec![0; units.last().map_or(0, |last| last + 1)];
    Rng::new(derive_seed(seed, "folds")).shuffle(&mut units);
    units.iter().enumerate().for_each(|(place, &unit)| fold_of[unit] = place % FOLDS);
    sample.items.iter().map(|item| fold_of[unit(item)]).collect()
}

impl Curve {
    /// The recalibrated P(stop).
    pub fn apply(&self, p_stop: f64) -> f64 {
        match self {
            Self::Platt { slope, intercept } => platt::logistic(slope * platt::log_odds(p_stop) + intercept),
            Self::Isotonic { points } => isotonic::interpolate(points, p_stop),
        }
    }

    /// Whether a curve that was read from a file gives a probability for every score.
    pub fn is_valid(&self) -> bool {
        match self {
            Self::Platt { slope, intercept } => slope.is_finite() && intercept.is_finite(),
            Self::Isotonic { points } => {
                !points.is_empty()
                    && points.as_flattened().iter().all(|value| (0.0..=1.0).contains(value))
                    && points.is_sorted_by(|a, b| a[0] < b[0] && a[1] <= b[1])
            }
        }
    }
}
