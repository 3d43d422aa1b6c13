//! The true stop rate, or the change in it, from many critic scores and a few labels.
//!
//! The estimate and its interval are [`AssistedMean`]'s. A [`Bar`] decides on them.

mod bar;

use falsum_stats::assisted::{Arm, AssistedMean, Labels};
use falsum_stats::binomial::wilson_of_rate;
use falsum_stats::{Clusters, normal_quantile, power};

pub use bar::{Bar, Ruling};

/// What some rows say about the stop rate, or about the change in it.
#[derive(Debug, Clone, PartialEq)]
pub struct Estimation {
    /// From the labels and the critic.
    pub combined: AssistedMean,
    /// From the labels alone.
    pub labels_only: AssistedMean,
    /// How many rows have a label. For a change, that is in the version with fewer.
    pub labelled: usize,
    rows: usize,
}

impl Estimation {
    /// `None` if no row has a label.
    pub fn of_rate(arm: Arm<'_>, clusters: Option<&Clusters>) -> Option<Self> {
        Some(Self {
            combined: AssistedMean::new(arm, Labels::Shares, clusters)?,
            labels_only: AssistedMean::new(arm.labels_only(), Labels::Shares, clusters)?,
            labelled: arm.labels.iter().flatten().count(),
            rows: arm.labels.len(),
        })
    }

    /// The new rate less the old one. `None` unless both have a label.
    pub fn of_change(old: Arm<'_>, new: Arm<'_>, clusters: Option<&Clusters>) -> Option<Self> {
        let change = |old, new| AssistedMean::difference(old, new, Labels::Shares, clusters);
        Some(Self {
            combined: change(old, new)?,
            labels_only: change(old.labels_only(), new.labels_only())?,
            labelled: old.labels.iter().flatten().count().min(new.labels.iter().flatten().count()),
            rows: old.labels.len(),
        })
    }

    /// About how many labels in all would multiply the interval's width by `factor`. The table is itself a
    /// sample, so some width stays with every row labelled. `None` if that is already too much.
    pub fn labels_to_scale(&self, factor: f64) -> Option<usize> {
        let (labelled, rows) = (self.labelled as f64, self.rows as f64);
        let gain = (self.labels_only.standard_error()? / self.combined.standard_error()?).powi(2);
        let staying = labelled / rows * if gain.is_finite() { gain } else { 1.0 };
        let spare = (factor * factor - staying) / (1.0 - staying);
        if staying >= 1.0 || spare <= 0.0 {
            return (factor >= 1.0).then_some(self.labelled);
        }
        power::whole(1.0 / (1.0 / rows + spare * (1.0 / labelled - 1.0 / rows)))
    }
}

/// How many labels, drawn with equal chances and with no critic, would give a rate as narrow an interval.
pub fn effective_labels(rate: &AssistedMean, alpha: f64) -> Option<f64> {
    let [low, high] = rate.interval(alpha)?;
    let z = -normal_quantile(alpha / 2.0);
    let (mut fewer, mut more) = (0.01, 1e12);
    for _ in 0..60 {
        let labels = f64::sqrt(fewer * more);
        let correction = if rate.is_scarce() { 0.5 / labels } else { 0.0 };
        let ends = |shift: f64| wilson_of_rate((rate.mean + shift).clamp(0.0, 1.0), labels, z);
        *if ends(correction)[1] - ends(-correction)[0] > high - low { &mut fewer } else { &mut more } =
            labels;
    }
    Some((more * 1e6).round() / 1e6)
}

#[cfg(test)]
mod tests;
