//! What each row adds to the error of one arm's estimate, to first order.

use super::{Arm, FEWEST_FOR_JUDGE};
use crate::{mean, sum, variance};

/// A smaller variance is the rounding of equal scores.
const CONSTANT: f64 = 1e-18;

/// A row with a label.
pub(super) struct Labelled {
    pub row: usize,
    pub label: f64,
    /// Its share of all the labels' weight.
    pub share: f64,
    /// Its score, less the mean of all rows.
    score: f64,
}

pub(super) struct Terms<'a> {
    /// 1, or −1 for the arm that is subtracted.
    pub sign: f64,
    pub labelled: Vec<Labelled>,
    /// Each row's term in the error of the labels' mean.
    pub of_labels: Vec<f64>,
    /// Each row's term in `score_gap`.
    pub of_scores: Vec<f64>,
    label_mean: f64,
    /// The judge's mean on the labelled rows, less that on all.
    score_gap: f64,
    score_variance: f64,
    strata: Option<&'a [u32]>,
}

impl<'a> Terms<'a> {
    pub fn new(arm: Arm<'a>, sign: f64) -> Option<Self> {
        let rows = arm.labels.len();
        let centre = mean(&arm.scores.iter().flatten().copied().collect::<Vec<_>>()).unwrap_or(0.0);
        // An unscored row has the mean, so it moves the estimate neither way.
        let centred = |row: usize| arm.scores.get(row).copied().flatten().map_or(0.0, |score| score - centre);
        let centred: Vec<_> = (0..rows).map(centred).collect();
        let weighted = |row: usize| {
            let label = arm.labels[row]?;
            let share = arm.design.map_or(1.0, |design| design.weights[row]);
            Some(Labelled { row, label, share, score: centred[row] })
        };
        let mut labelled: Vec<_> = (0..rows).filter_map(weighted).collect();
        let total = sum(labelled.iter().map(|one| one.share));
        let first = labelled.first()?.label;
        let label_mean = match labelled.iter().all(|one| one.label == first) {
            true => first,
            false => sum(labelled.iter().map(|one| one.share * one.label)) / total,
        };
        labelled.iter_mut().for_each(|one| one.share /= total);
        let score_gap = sum(labelled.iter().map(|one| one.share * one.score));

        let mut of_labels = vec![0.0; rows];
        let mut of_scores: Vec<_> = centred.iter().map(|score| -sign * score / rows as f64).collect();
        for one in &labelled {
            of_labels[one.row] = sign * one.share * (one.label - label_mean);
            of_scores[one.row] += sign * one.share * (one.score - score_gap);
        }
        Some(Self {
            sign,
            labelled,
            of_labels,
            of_scores,
            label_mean,
            score_gap,
            score_variance: variance(&centred).unwrap_or(0.0),
            strata: arm.design.and_then(|design| design.strata.as_deref()).filter(|_| !arm.scores.is_empty()),
        })
    }

    pub fn rows(&self) -> usize {
        self.of_labels.len()
    }

    pub fn can_use_judge(&self) -> bool {
        (FEWEST_FOR_JUDGE..self.rows()).contains(&self.labelled.len()) && self.score_variance >= CONSTANT
    }

    /// Cov(label, score) / Var(score), as PPI++ estimates it.
    pub fn papers_coefficient(&self) -> f64 {
        let products = self.labelled.iter().map(|one| one.share * (one.label - self.label_mean) * one.score);
        if self.can_use_judge() { (sum(products) / self.score_variance).max(0.0) + 0.0 } else { 0.0 }
    }

    /// The one at which PPI++'s λ is 1.
    pub fn largest_coefficient(&self) -> f64 {
        self.rows() as f64 / (self.rows() - self.labelled.len()) as f64
    }

    /// With its sign.
    pub fn mean(&self, coefficient: f64) -> f64 {
        self.sign * (self.label_mean - coefficient * self.score_gap)
    }

    /// Adds this arm's terms to `errors`.
    pub fn add_to(&self, errors: &mut [f64], coefficient: f64) {
        for ((error, label), score) in errors.iter_mut().zip(&self.of_labels).zip(&self.of_scores) {
            *error += label - coefficient * score;
        }
    }

    /// A stratum's share of the labels was fixed, so its mean residual adds only the error of having these
    /// rows and not the whole stream (Cochran 1977, 12.3). This takes the rest out of `errors`.
    pub fn stratify(&self, errors: &mut [f64], coefficient: f64) {
        let Some(strata) = self.strata else { return };
        let residual =
            |one: &Labelled| one.label - self.label_mean - coefficient * (one.score - self.score_gap);
        let mut members: Vec<_> = self.labelled.iter().collect();
        members.sort_by_key(|one| strata[one.row]);
        for stratum in members.chunk_by(|a, b| strata[a.row] == strata[b.row]).filter(|all| all.len() > 1) {
            let share = sum(stratum.iter().map(|one| one.share));
            let centre = sum(stratum.iter().map(|one| one.share * residual(one))) / share;
            let bessel = (stratum.len() as f64 / (stratum.len() - 1) as f64).sqrt();
            for one in stratum {
                let stands_for = (one.share * self.rows() as f64).max(1.0);
                let kept = (residual(one) - centre) * bessel + centre / stands_for.sqrt();
                errors[one.row] += self.sign * one.share * (kept - residual(one));
            }
        }
    }
}
