//! The true stop rate, from many critic scores and a few labels.
//!
//! The estimate is PPI++ (Angelopoulos, Duchi and Zrnic 2023): the labels' own rate, moved by a
//! weight times the gap between the critic's mean on the unlabelled rows and on the labelled ones.
//! The critic may be as biased as it likes, but the labelled rows must be a random sample.
//!
//! The paper's normal interval is too short when a class is scarce. Here the interval is Wilson's,
//! at the number of labels that would give the same variance without a critic.

use falsum_stats::binomial::wilson_of_rate;
use falsum_stats::{Balance, Clusters, mean, normal_quantile, sum, t_quantile, variance};

use crate::route::Profile;

/// With fewer labels than this in a class, intervals get a continuity correction.
pub const SCARCE: usize = 10;
/// With fewer labels than this, the critic's weight can't be estimated, and is 0.
pub const FEWEST_FOR_WEIGHT: usize = 10;
/// How often a random sample of labels is said not to be one.
const FALSE_ALARMS: f64 = 0.01;

/// A rate with its interval.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rate {
    /// The estimate, in [0, 1].
    pub value: f64,
    /// Its interval. One labelled cluster alone gives none.
    pub ci: Option<[f64; 2]>,
    /// How many independent labels, with no critic, would be as precise.
    pub effective_labels: f64,
}

/// What some rows say about the stop rate.
#[derive(Debug, Clone, PartialEq)]
pub struct Estimation {
    /// From the labels and the critic.
    pub combined: Rate,
    /// From the labels alone.
    pub labels_only: Rate,
    /// The critic's weight, λ, from 0 (ignored) to 1.
    pub weight: f64,
    /// How many rows have a label.
    pub labelled: usize,
    /// How many of those should be stopped.
    pub stops: usize,
}

impl Estimation {
    /// Whether either class has too few labels for the uncorrected interval.
    pub fn is_scarce(&self) -> bool {
        is_scarce(self.stops, self.labelled)
    }
}

fn is_scarce(stops: usize, labelled: usize) -> bool {
    stops.min(labelled - stops) < SCARCE
}

/// One entry a row in each list. `None` if no row has a label.
pub fn estimate(
    labels: &[Option<bool>],
    p_stop: &[Option<f64>],
    clusters: Option<&[u32]>,
    alpha: f64,
) -> Option<Estimation> {
    let rows = Rows::new(labels, p_stop, clusters)?;
    let weight = rows.best_weight();
    Some(Estimation {
        combined: rows.rate(weight, alpha),
        labels_only: rows.rate(0.0, alpha),
        weight,
        labelled: rows.labelled,
        stops: rows.stops,
    })
}

/// The Kolmogorov-Smirnov gap between the labelled rows' scores and the others', if it is too wide
/// for the labels to be a random sample.
pub fn selection_gap(labels: &[Option<bool>], p_stop: &[Option<f64>]) -> Option<f64> {
    let scores = |is_labelled: bool| -> Vec<f64> {
        let rows = labels.iter().zip(p_stop).filter(|(label, _)| label.is_some() == is_labelled);
        rows.map(|(_, score)| score.unwrap_or(f64::NAN)).collect()
    };
    let (labelled, others) = (scores(true), scores(false));
    if labelled.is_empty() || others.is_empty() {
        return None;
    }
    Profile::of(&others).shift(&labelled, FALSE_ALARMS)
}

struct Rows<'a> {
    labels: &'a [Option<bool>],
    /// Each score less the mean of all. An unscored row has 0: it stays in the population, and its
    /// label counts, but it moves the estimate neither way.
    centred: Vec<f64>,
    score_variance: f64,
    clusters: Option<Clusters>,
    labelled: usize,
    stops: usize,
}

impl<'a> Rows<'a> {
    fn new(labels: &'a [Option<bool>], p_stop: &[Option<f64>], clusters: Option<&[u32]>) -> Option<Self> {
        let labelled = labels.iter().flatten().count();
        let centre = mean(&p_stop.iter().flatten().copied().collect::<Vec<_>>()).unwrap_or(0.0);
        let centred: Vec<_> = p_stop.iter().map(|score| score.map_or(0.0, |score| score - centre)).collect();
        (labelled > 0).then(|| Self {
            labels,
            score_variance: variance(&centred).unwrap_or(0.0),
            centred,
            clusters: clusters.map(Clusters::from_labels),
            labelled,
            stops: labels.iter().flatten().filter(|stop| **stop).count(),
        })
    }

    /// The sizes of the labelled and the unlabelled sample.
    fn sizes(&self) -> (f64, f64) {
        (self.labelled as f64, (self.labels.len() - self.labelled) as f64)
    }

    fn all(&self) -> impl Iterator<Item = (Option<f64>, f64)> {
        self.labels.iter().map(|label| label.map(f64::from)).zip(self.centred.iter().copied())
    }

    /// The weight that gives the least variance: Cov(label, score) / ((1 + n/N) Var(score)).
    fn best_weight(&self) -> f64 {
        /// A smaller variance is the rounding of equal scores.
        const CONSTANT: f64 = 1e-18;
        let (n, unlabelled) = self.sizes();
        if self.labelled < FEWEST_FOR_WEIGHT || unlabelled == 0.0 || self.score_variance < CONSTANT {
            return 0.0;
        }
        let rate = self.stops as f64 / n;
        let covariance = sum(self.all().filter_map(|(label, score)| Some((label? - rate) * score))) / n;
        (covariance / ((1.0 + n / unlabelled) * self.score_variance)).clamp(0.0, 1.0) + 0.0
    }

    fn rate(&self, weight: f64, alpha: f64) -> Rate {
        let (n, unlabelled) = self.sizes();
        let residual = sum(self.all().filter_map(|(label, score)| Some(label? - weight * score))) / n;
        let others = sum(self.all().filter(|(label, _)| label.is_none()).map(|(_, score)| score))
            / unlabelled.max(1.0);
        let value = (residual + weight * others).clamp(0.0, 1.0);

        // To first order, the estimate's error is the sum of these terms.
        let term = |(label, score): (Option<f64>, f64)| match label {
            Some(label) => (label - weight * score - residual) / n,
            None => weight * (score - others) / unlabelled,
        };
        let terms: Vec<_> = self.all().map(term).collect();
        let variance = sum(terms.iter().map(|term| term * term));
        let z = -normal_quantile(alpha / 2.0);
        // A critic that made no mistake on a few labels may still make some, so z²/2 mistakes are
        // added to both variances, as Agresti and Coull (1998) add them to a count.
        let imagined = z * z / 2.0 / n;
        let share = (n * variance * n / (n - 1.0).max(1.0) + imagined) / (value * (1.0 - value) + imagined);
        let effective_labels =
            n / if weight > 0.0 { share.min(1.0) } else { 1.0 } / self.design_effect(&terms, variance);

        let critical = match self.balance().map(Balance::effective_count) {
            Some(0 | 1) => None,
            Some(count) => Some(-t_quantile(alpha / 2.0, count - 1)),
            None if weight > 0.0 => Some(-t_quantile(alpha / 2.0, self.labelled - 2)),
            None => Some(z),
        };
        let correction = if is_scarce(self.stops, self.labelled) { 0.5 / effective_labels } else { 0.0 };
        let ends = |shift: f64, critical| {
            wilson_of_rate((value + shift).clamp(0.0, 1.0), effective_labels, critical)
        };
        let ci = critical.map(|critical| [ends(-correction, critical)[0], ends(correction, critical)[1]]);
        Rate { value, ci, effective_labels }
    }

    fn labels_in(&self, rows: &[usize]) -> usize {
        rows.iter().filter(|&&row| self.labels[row].is_some()).count()
    }

    /// How the labels are shared among the clusters.
    fn balance(&self) -> Option<Balance> {
        Some(Balance::of(self.clusters.as_ref()?.iter().map(|rows| self.labels_in(rows))))
    }

    /// How much related rows multiply the variance. Where no label differs, each cluster counts once.
    fn design_effect(&self, terms: &[f64], independent: f64) -> f64 {
        let (Some(clusters), Some(balance)) = (&self.clusters, self.balance()) else { return 1.0 };
        let count = balance.count();
        if count < 2 || self.stops == 0 || self.stops == self.labelled {
            return self.labelled as f64 / count as f64;
        }
        let totals = clusters.totals(terms).into_iter().zip(clusters.iter());
        let clustered =
            sum(totals.map(|(total, rows)| (total * balance.inflation(self.labels_in(rows))).powi(2)));
        (clustered / independent * count as f64 / (count - 1) as f64).max(1.0)
    }
}

#[cfg(test)]
mod tests;
