//! A mean, or the difference of two, from a few labels and a judge's score on every row.
//!
//! This is PPI++ (Angelopoulos, Duchi and Zrnic 2023), which surveys call the regression estimator: the
//! labels' own mean, less a coefficient times the gap between the judge's mean on the labelled rows and
//! on all of them. The judge may be as biased as it likes. The labelled rows must be drawn at random,
//! with equal chances or by a [`Design`]. The target is the mean of the stream that the rows came from.
//!
//! ```
//! use falsum_stats::assisted::{Arm, AssistedMean, Labels};
//!
//! // The judge is 0.3 too high, and every tenth row has a label.
//! let truth: Vec<_> = (0..200).map(|row| f64::from(row) / 400.0).collect();
//! let scores: Vec<_> = truth.iter().map(|value| Some(value + 0.3)).collect();
//! let labels: Vec<_> = (0..200).map(|row| (row % 10 == 0).then_some(truth[row])).collect();
//! let found = AssistedMean::new(Arm::new(&labels, &scores), Labels::Unbounded, None).unwrap();
//! let [low, high] = found.interval(0.05).unwrap();
//! assert!(low < 0.249 && 0.249 < high && high - low < 0.05);
//! ```

mod spread;
mod terms;
#[cfg(test)]
mod tests;

use crate::distributions::t_tail;
use crate::{Clusters, normal_cdf, normal_quantile, sum, t_quantile};
use spread::Spread;
use terms::Terms;

/// With fewer labels than this, the judge's coefficient can't be estimated, and is 0.
pub const FEWEST_FOR_JUDGE: usize = 10;
/// With fewer labels than this in a class, or pairs that differ, an interval gets a continuity correction.
pub const SCARCE: usize = 10;
/// Two coefficients settle long before this many turns, unless either would serve alone.
const TURNS: usize = 100;

/// One system's labels and scores, one of each a row.
#[derive(Debug, Clone, Copy)]
pub struct Arm<'a> {
    /// The true values, on a few rows.
    pub labels: &'a [Option<f64>],
    /// The judge's values. A row without one stays in the population. Empty, the labels stand alone.
    pub scores: &'a [Option<f64>],
    /// How the labelled rows were drawn, unless every row had the same chance.
    pub design: Option<&'a Design>,
}

impl<'a> Arm<'a> {
    /// Labels on a simple random sample of the rows.
    pub fn new(labels: &'a [Option<f64>], scores: &'a [Option<f64>]) -> Self {
        Self { labels, scores, design: None }
    }

    /// The same labels, without the judge.
    #[must_use]
    pub fn labels_only(self) -> Self {
        Self { scores: &[], ..self }
    }
}

/// Unequal chances of being labelled. Each list has one entry a row, which counts only if it has a label.
#[derive(Debug, Clone, PartialEq)]
pub struct Design {
    /// How many rows each stands for, or any multiple of that. All are positive.
    pub weights: Vec<f64>,
    /// Small numbers for groups whose total weight was fixed before the draw.
    pub strata: Option<Vec<u32>>,
}

impl Design {
    /// The design of some rows. Their share of each stratum wasn't fixed, so they have no strata.
    #[must_use]
    pub fn only(&self, rows: &[usize]) -> Self {
        Self { weights: rows.iter().map(|&row| self.weights[row]).collect(), strata: None }
    }
}

/// What a label can be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Labels {
    /// Any number. The interval is Student's.
    Unbounded,
    /// From 0 to 1, and often at an end, as a verdict or a grade is. The interval allows for rows at the
    /// far end that the sample missed, and is Wilson's for verdicts without a judge.
    Shares,
}

/// An estimate, and how sure it is.
#[derive(Debug, Clone, PartialEq)]
pub struct AssistedMean {
    /// The mean, or the new arm's less the old one's.
    pub mean: f64,
    /// What each arm's scores were multiplied by, old before new. PPI++'s λ is this times the share of
    /// rows that have no label.
    pub coefficients: Vec<f64>,
    range: [f64; 2],
    /// `None` if the labels are in one cluster, or are one unbounded value.
    spread: Option<Spread>,
}

impl AssistedMean {
    /// One arm's mean. It needs a label.
    pub fn new(arm: Arm<'_>, labels: Labels, clusters: Option<&Clusters>) -> Option<Self> {
        let terms = Terms::new(arm, 1.0)?;
        let coefficient = match arm.design {
            None => terms.papers_coefficient(),
            Some(_) => least_variance(&[&terms])[0],
        };
        let coefficient = coefficient.min(terms.largest_coefficient());
        Some(Self::of(&[&terms], vec![coefficient], labels, clusters))
    }

    /// The new arm's mean less the old one's, on the same rows. Each needs a label, on any rows.
    ///
    /// Each arm's judge is corrected by that arm's own labels, so one that favours an arm gains it nothing.
    pub fn difference(
        old: Arm<'_>,
        new: Arm<'_>,
        labels: Labels,
        clusters: Option<&Clusters>,
    ) -> Option<Self> {
        assert_eq!(old.labels.len(), new.labels.len(), "the arms have the same rows");
        let arms = [&Terms::new(old, -1.0)?, &Terms::new(new, 1.0)?];
        Some(Self::of(&arms, least_variance(&arms), labels, clusters))
    }

    fn of(arms: &[&Terms<'_>], coefficients: Vec<f64>, labels: Labels, clusters: Option<&Clusters>) -> Self {
        let range = match labels {
            Labels::Unbounded => [f64::NEG_INFINITY, f64::INFINITY],
            Labels::Shares => [1.0 - arms.len() as f64, 1.0],
        };
        let mean = sum(arms.iter().zip(&coefficients).map(|(arm, &coefficient)| arm.mean(coefficient)));
        let spread = Spread::new(arms, &coefficients, labels, clusters);
        Self { mean: mean.clamp(range[0], range[1]), coefficients, range, spread }
    }

    /// The standard error at the estimate.
    pub fn standard_error(&self) -> Option<f64> {
        self.spread.as_ref().map(|spread| spread.variance.sqrt())
    }

    /// The degrees of freedom, unless the variance follows from the mean, as that of verdicts does.
    pub fn freedom(&self) -> Option<usize> {
        self.spread.as_ref()?.freedom
    }

    /// Whether a class has too few labels, or too few pairs differ, for the uncorrected interval.
    pub fn is_scarce(&self) -> bool {
        self.spread.as_ref().is_some_and(|spread| spread.is_scarce)
    }

    /// The interval at confidence 1 − α. Each end is a one-sided bound at α/2.
    pub fn interval(&self, alpha: f64) -> Option<[f64; 2]> {
        let spread = self.spread.as_ref()?;
        let critical = -spread.freedom.map_or(normal_quantile(alpha / 2.0), |f| t_quantile(alpha / 2.0, f));
        let [below, above] = spread.reach(critical);
        Some([(self.mean - below).max(self.range[0]), (self.mean + above).min(self.range[1])])
    }

    /// The two-sided p-value against zero: the α at which the interval just reaches it.
    pub fn p_value(&self) -> Option<f64> {
        let spread = self.spread.as_ref()?;
        let critical = spread.critical_for(-self.mean);
        Some(2.0 * spread.freedom.map_or(normal_cdf(-critical), |freedom| t_tail(critical, freedom)))
    }
}

/// The coefficients, none negative, that give the least variance. They are chosen together, since the
/// judge's noise can cost a difference more than it saves where the arms' labels mostly agree.
fn least_variance(arms: &[&Terms<'_>]) -> Vec<f64> {
    let dot = |a: &[f64], b: &[f64]| sum(a.iter().zip(b).map(|(a, b)| a * b));
    let with_labels = |arm: &&Terms<'_>| sum(arms.iter().map(|other| dot(&arm.of_scores, &other.of_labels)));
    let with_scores =
        |arm: &&Terms<'_>| arms.iter().map(|other| dot(&arm.of_scores, &other.of_scores)).collect();
    let targets: Vec<f64> = arms.iter().map(with_labels).collect();
    let products: Vec<Vec<f64>> = arms.iter().map(with_scores).collect();
    let mut coefficients = vec![0.0; arms.len()];
    for _ in 0..TURNS {
        for at in (0..arms.len()).filter(|&at| arms[at].can_use_judge() && products[at][at] > 0.0) {
            let step = (targets[at] - dot(&products[at], &coefficients)) / products[at][at];
            coefficients[at] = (coefficients[at] + step).max(0.0) + 0.0;
        }
    }
    coefficients
}
