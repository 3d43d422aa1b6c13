//! What a threshold is tuned for. Each metric is a ratio of counts, or the mean of two.

use std::fmt;

use serde::Serialize;

use crate::Counts;

/// A figure that a threshold can be tuned for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Metric {
    /// The harmonic mean of precision and recall.
    #[default]
    F1,
    /// The share of votes that are right.
    Accuracy,
    /// The mean of the two classes' recalls.
    BalancedAccuracy,
    /// The share of positive votes that are right.
    Precision,
    /// The share of positive items that are found.
    Recall,
}

/// One of the two things that can happen to an item.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Class {
    /// It is held back.
    #[default]
    Stop,
    /// It goes out.
    Pass,
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::F1 => "F1",
            Self::Accuracy => "accuracy",
            Self::BalancedAccuracy => "balanced accuracy",
            Self::Precision => "precision",
            Self::Recall => "recall",
        })
    }
}

/// A metric, and which class it calls positive.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Objective {
    /// The figure.
    pub metric: Metric,
    /// The positive class.
    pub positive: Class,
}

/// One number for each cell of the confusion matrix, by vote and then by label. Index 1 is stop.
type Matrix = [[f64; 2]; 2];

/// What each cell adds to a ratio's numerator and to its denominator.
pub(super) struct Ratio {
    pub above: Matrix,
    pub below: Matrix,
}

fn total(weights: &Matrix, counts: &Counts) -> f64 {
    let cells = [counts.true_passes, counts.missed, counts.false_stops, counts.true_stops];
    weights.as_flattened().iter().zip(cells).map(|(weight, count)| weight * count as f64).sum()
}

impl Ratio {
    fn value(&self, counts: &Counts) -> Option<f64> {
        let below = total(&self.below, counts);
        (below > 0.0).then(|| total(&self.above, counts) / below)
    }
}

impl Objective {
    fn ratios(self) -> Vec<Ratio> {
        // Weights are given as true positives, false positives, false negatives and true negatives.
        let matrix = |[tp, fp, fn_, tn]: [u8; 4]| {
            match self.positive {
                Class::Stop => [[tn, fn_], [fp, tp]],
                Class::Pass => [[tp, fp], [fn_, tn]],
            }
            .map(|row| row.map(f64::from))
        };
        let ratio = |above, below| Ratio { above: matrix(above), below: matrix(below) };
        let recall = ratio([1, 0, 0, 0], [1, 0, 1, 0]);
        match self.metric {
            Metric::F1 => vec![ratio([2, 0, 0, 0], [2, 1, 1, 0])],
            Metric::Accuracy => vec![ratio([1, 0, 0, 1], [1, 1, 1, 1])],
            Metric::BalancedAccuracy => vec![recall, ratio([0, 0, 0, 1], [0, 1, 0, 1])],
            Metric::Precision => vec![ratio([1, 0, 0, 0], [1, 1, 0, 0])],
            Metric::Recall => vec![recall],
        }
    }

    /// The metric, unless it would divide by zero.
    pub fn value(self, counts: &Counts) -> Option<f64> {
        let ratios = self.ratios();
        Some(ratios.iter().map(|ratio| ratio.value(counts)).sum::<Option<f64>>()? / ratios.len() as f64)
    }

    /// How much one row in each cell moves the metric, by the delta method.
    pub(super) fn influence(self, counts: &Counts) -> Option<Matrix> {
        let (ratios, mut influence) = (self.ratios(), Matrix::default());
        for ratio in &ratios {
            let value = ratio.value(counts)?;
            let mean_below = total(&ratio.below, counts) / (counts.bad() + counts.good()) as f64;
            let weights = ratio.above.as_flattened().iter().zip(ratio.below.as_flattened());
            for (cell, (above, below)) in influence.as_flattened_mut().iter_mut().zip(weights) {
                *cell += (above - value * below) / mean_below / ratios.len() as f64;
            }
        }
        Some(influence)
    }

    /// The ratios with each row counted once, so that they are binomial.
    pub(super) fn shares(self) -> Vec<Ratio> {
        let once = |weights: Matrix| weights.map(|row| row.map(|weight| weight.min(1.0)));
        self.ratios()
            .into_iter()
            .map(|ratio| Ratio { above: once(ratio.above), below: once(ratio.below) })
            .collect()
    }

    /// The metric, from the mean of its [`shares`](Self::shares). F1's share is Jaccard's index.
    pub(super) fn of_share(self, share: f64) -> f64 {
        if self.metric == Metric::F1 { 2.0 * share / (1.0 + share) } else { share }
    }
}
