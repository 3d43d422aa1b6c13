//! Every figure of one critic, with its interval.

use falsum_stats::sum;
use serde::Serialize;

use crate::intervals::{Sampling, spanning};
use crate::recalibration::isotonic;
use crate::sample::doubt;
use crate::{CalibratedEce, Counts, Estimate, Item, Sample, kappa};

/// The mean squared distance between two items' placements among the other class, if both are at random.
const RANDOM_PLACEMENTS: f64 = 1.0 / 6.0;

/// How figures and their intervals are computed.
#[derive(Debug, Clone, Copy)]
pub struct Method<'a> {
    /// How many equal bins ECE has.
    pub bins: usize,
    /// Intervals have confidence 1 − α.
    pub alpha: f64,
    /// The cluster of each row of the table, when rows aren't independent.
    pub clusters: Option<&'a [u32]>,
}

/// One value for each figure: the figure itself, or its interval. Stop is the positive class.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Figures<T> {
    /// The share of votes that are right.
    pub accuracy: Option<T>,
    /// The mean of recall and specificity.
    pub balanced_accuracy: Option<T>,
    /// The share of stopped items that are bad.
    pub precision: Option<T>,
    /// The share of bad items that are stopped.
    pub recall: Option<T>,
    /// The share of good items that pass.
    pub specificity: Option<T>,
    /// The harmonic mean of precision and recall.
    pub f1: Option<T>,
    /// Cohen's κ between the votes and the labels.
    pub kappa: Option<T>,
    /// The chance that a bad item scores higher than a good one.
    pub auroc: Option<T>,
    /// The mean squared error of P(stop): miscalibration − discrimination + uncertainty.
    pub brier: Option<T>,
    /// The part of the Brier score that isotonic recalibration removes.
    pub miscalibration: Option<T>,
    /// How far the recalibrated critic beats always giving the stop rate.
    pub discrimination: Option<T>,
    /// The Brier score of always giving the stop rate.
    pub uncertainty: Option<T>,
    /// The mean of −ln P(label).
    pub log_loss: Option<T>,
    /// The expected calibration error: the mean gap, over bins, between P(stop) and the stop rate.
    pub ece: Option<T>,
}

/// What one critic's scores are worth on some labelled rows.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Assessment {
    /// How many rows have both a label and a score.
    pub n: usize,
    /// The figures.
    #[serde(flatten)]
    pub figures: Figures<f64>,
    /// Their intervals.
    pub ci: Figures<[f64; 2]>,
    /// The ECE that a perfectly calibrated critic with these scores would show.
    pub ece_if_calibrated: Option<CalibratedEce>,
    /// The votes against the labels.
    pub confusion: Counts,
}

impl<T: Copy> Figures<T> {
    /// Each figure by its name in JSON.
    pub fn named(&self) -> [(&'static str, Option<T>); 14] {
        [
            ("accuracy", self.accuracy),
            ("balanced_accuracy", self.balanced_accuracy),
            ("precision", self.precision),
            ("recall", self.recall),
            ("specificity", self.specificity),
            ("f1", self.f1),
            ("kappa", self.kappa),
            ("auroc", self.auroc),
            ("log_loss", self.log_loss),
            ("brier", self.brier),
            ("miscalibration", self.miscalibration),
            ("discrimination", self.discrimination),
            ("uncertainty", self.uncertainty),
            ("ece", self.ece),
        ]
    }

    /// The figure with this name in JSON.
    pub fn get(&self, name: &str) -> Option<T> {
        self.named().into_iter().find(|figure| figure.0 == name)?.1
    }

    fn combine<U>(&self, other: &Self, of: impl Fn(Option<T>, Option<T>) -> Option<U>) -> Figures<U> {
        Figures {
            accuracy: of(self.accuracy, other.accuracy),
            balanced_accuracy: of(self.balanced_accuracy, other.balanced_accuracy),
            precision: of(self.precision, other.precision),
            recall: of(self.recall, other.recall),
            specificity: of(self.specificity, other.specificity),
            f1: of(self.f1, other.f1),
            kappa: of(self.kappa, other.kappa),
            auroc: of(self.auroc, other.auroc),
            brier: of(self.brier, other.brier),
            miscalibration: of(self.miscalibration, other.miscalibration),
            discrimination: of(self.discrimination, other.discrimination),
            uncertainty: of(self.uncertainty, other.uncertainty),
            log_loss: of(self.log_loss, other.log_loss),
            ece: of(self.ece, other.ece),
        }
    }

    fn part<U>(&self, of: impl Fn(T) -> Option<U>) -> Figures<U> {
        self.combine(self, |own, _| own.and_then(&of))
    }
}

impl Figures<[f64; 2]> {
    /// These intervals, widened to hold the others.
    pub(crate) fn spanning(&self, others: &Self) -> Self {
        self.combine(others, spanning)
    }
}

impl Method<'_> {
    pub(crate) fn sampling(&self, items: &[Item]) -> Sampling {
        Sampling::new(items.iter().map(|item| item.row), self.clusters, self.alpha)
    }
}

impl Sample {
    /// Every figure that these items define.
    pub fn assess(&self, method: &Method) -> Assessment {
        if self.is_empty() {
            return Assessment::default();
        }
        let (n, counts, sampling) = (self.len(), self.counts, method.sampling(&self.items));
        let rate = |hits, count, is_counted: fn(&Item) -> bool| {
            sampling.rate(
                hits,
                count,
                self.items.iter().map(|item| is_counted(item).then(|| item.is_right())),
            )
        };
        let recall = rate(counts.true_stops, counts.bad(), |item| item.stop);
        let specificity = rate(counts.true_passes, counts.good(), |item| !item.stop);
        let jaccard = rate(counts.true_stops, n - counts.true_passes, |item| item.stop || item.vote());
        let votes = self.items.iter().map(|item| (item.vote(), item.stop));
        let brier = brier(&sampling, self.items.iter().map(Item::squared_error), n);
        let [miscalibration, discrimination] = self.corp(&sampling);

        let estimates = Figures {
            accuracy: rate(counts.true_stops + counts.true_passes, n, |_| true),
            balanced_accuracy: recall.zip(specificity).map(|(recall, specificity)| {
                midway(recall, specificity, self.correlation(&sampling, [specificity.value, recall.value]))
            }),
            precision: rate(counts.true_stops, counts.true_stops + counts.false_stops, Item::vote),
            recall,
            specificity,
            f1: jaccard.map(|jaccard| jaccard.map(|share| 2.0 * share / (1.0 + share))),
            kappa: kappa::cohen(&sampling, votes).filter(|_| self.has_both_classes()),
            auroc: self.auroc_estimate(&sampling),
            brier: Some(brier),
            miscalibration: Some(miscalibration),
            discrimination: Some(discrimination),
            uncertainty: self.uncertainty(&sampling),
            log_loss: Some(self.log_loss(&sampling)),
            ece: Some(self.ece(method.bins, &sampling)),
        };
        Assessment {
            n,
            figures: estimates.part(|estimate| Some(estimate.value)),
            ci: estimates.part(|estimate| estimate.ci),
            ece_if_calibrated: Some(self.ece_if_calibrated(method)),
            confusion: counts,
        }
    }

    /// AUROC alone, for scores that only give an order.
    pub fn assess_order(&self, method: &Method) -> Option<Estimate> {
        self.has_both_classes().then(|| self.auroc_estimate(&method.sampling(&self.items)))?
    }

    /// The accuracy of passing every item, whatever its score.
    pub fn accuracy_of_passing(&self, method: &Method) -> Option<Estimate> {
        let passes = self.items.iter().map(|item| Some(!item.stop));
        (!self.is_empty())
            .then(|| method.sampling(&self.items).rate(self.counts.good(), self.len(), passes))?
    }

    /// DeLong's (1988) term for each item.
    pub(crate) fn auroc_terms(&self, auroc: f64) -> impl Iterator<Item = (&Item, f64)> {
        let (good, bad, rows) = (self.counts.good() as f64, self.counts.bad() as f64, self.len() as f64);
        let (per_win, centres) = (rows / (good * bad), [auroc * rows / good, auroc * rows / bad]);
        self.placements().map(move |(item, wins)| (item, wins * per_win - centres[usize::from(item.stop)]))
    }

    /// A few bad items often all fall alike, and DeLong's variance collapses. So each class has one more
    /// item, placed at random.
    fn auroc_estimate(&self, sampling: &Sampling) -> Option<Estimate> {
        let (auroc, [good, bad]) = (self.auroc()?, [self.counts.good(), self.counts.bad()]);
        let unseen = |class: usize| RANDOM_PLACEMENTS * (self.len() as f64 / class as f64).powi(2);
        let terms = self.auroc_terms(auroc).map(|(_, term)| term);
        Some(sampling.bounded_with_unseen(auroc, good.min(bad), terms, unseen(good) + unseen(bad)))
    }

    /// A certain mistake costs −ln ε, as in scikit-learn. For the interval, losses are shares of the worst
    /// that these scores risk, and the mistake that the sample may lack is their mean risk, weighted by itself.
    fn log_loss(&self, sampling: &Sampling) -> Estimate {
        let cost = |p_label: f64| -p_label.clamp(f64::EPSILON, 1.0 - f64::EPSILON).ln();
        let loss = |item: &Item| cost([1.0 - item.p_stop, item.p_stop][usize::from(item.stop)]);
        let (losses, rows): (Vec<_>, _) = (self.items.iter().map(loss).collect(), self.len() as f64);
        let value = sum(losses.iter().copied()) / rows;
        let risks = self.items.iter().map(|item| cost(doubt(item.p_stop)));
        let add = |[worst, total, squares]: [f64; 3], risk: f64| {
            [worst.max(risk), total + risk, squares + risk * risk]
        };
        let [worst, total, squares] = risks.fold([2.0 * value, 0.0, 0.0], add);
        let shares = losses.iter().map(|loss| loss / worst);
        let estimate = sampling.loss(value / worst, shares, (squares / total - value).abs() / worst);
        Estimate { value, ..estimate.map(|share| share * worst) }
    }

    /// How far specificity and recall, which are `rates`, rise together: a hard cluster lowers both.
    fn correlation(&self, sampling: &Sampling, rates: [f64; 2]) -> f64 {
        let terms = |item: &Item| {
            let residual = f64::from(item.is_right()) - rates[usize::from(item.stop)];
            if item.stop { [0.0, residual] } else { [residual, 0.0] }
        };
        sampling.correlation_through_clusters(self.items.iter().map(terms)).unwrap_or(0.0).clamp(0.0, 1.0)
    }

    fn uncertainty(&self, sampling: &Sampling) -> Option<Estimate> {
        let rate =
            sampling.rate(self.counts.bad(), self.len(), self.items.iter().map(|item| Some(item.stop)))?;
        let of = |rate: f64| rate * (1.0 - rate);
        let ci = rate.ci.map(|[low, high]| [of(low).min(of(high)), of(0.5f64.clamp(low, high))]);
        Some(Estimate { value: of(rate.value), ci })
    }

    /// Miscalibration and discrimination, by Dimitriadis, Gneiting and Jordan's CORP (2021).
    ///
    /// The isotonic fit learns some noise, which inflates both figures: by up to twice an outcome's
    /// variance for each block (Meyer and Woodroofe 2000). Their intervals reach that much lower.
    fn corp(&self, sampling: &Sampling) -> [Estimate; 2] {
        let (blocks, rows) = (isotonic::blocks(self), self.len() as f64);
        let fitted = || {
            blocks.iter().flat_map(|block| {
                let rate = block.rate();
                self.items[block.items.clone()]
                    .iter()
                    .map(move |item| (item, (rate - item.outcome()).powi(2)))
            })
        };
        let noise = 2.0 * sum(blocks.iter().map(isotonic::Block::variance)) / rows;
        let stop_rate = self.counts.bad() as f64 / rows;
        let gain_over = |forecast: Option<f64>| {
            let gains = || {
                fitted().map(move |(item, loss)| {
                    (forecast.unwrap_or(item.p_stop) - item.outcome()).powi(2) - loss
                })
            };
            let value = (sum(gains()) / rows).max(0.0);
            let floor = value - noise * sampling.rows_per_unit();
            let reach = sampling.reach_with(gains(), [1.0; 2]);
            let ci = reach.map(|[down, up]| [(floor - down).max(0.0), (value + up).min(1.0)]);
            Estimate { value, ci }
        };
        [gain_over(None), gain_over(Some(stop_rate))]
    }
}

/// The mean of this many squared errors.
pub(crate) fn brier(sampling: &Sampling, errors: impl Iterator<Item = f64> + Clone, rows: usize) -> Estimate {
    let mean = sum(errors.clone()) / rows as f64;
    sampling.loss(mean, errors, 1.0 - mean)
}

/// The mean of two rates on different rows, by Zou and Donner's (2008) recovery of their variances.
fn midway(a: Estimate, b: Estimate, correlation: f64) -> Estimate {
    let value = (a.value + b.value) / 2.0;
    let ci = a.ci.zip(b.ci).map(|(a_ends, b_ends)| {
        let reach = |end: usize| {
            let (a, b) = (a_ends[end] - a.value, b_ends[end] - b.value);
            (a * a + b * b + 2.0 * correlation * a * b).sqrt() / 2.0
        };
        [value - reach(0), value + reach(1)]
    });
    Estimate { value, ci }
}
