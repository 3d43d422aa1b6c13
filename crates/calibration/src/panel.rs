//! Several critics on the same rows: how far they agree, and whether together they beat the best one.

use falsum_stats::sum;
use rayon::prelude::*;
use serde::Serialize;

use crate::assessment::brier;
use crate::gaps::each_pair;
use crate::influence::Influence;
use crate::intervals::{Sampling, spanning};
use crate::{Assessment, Estimate, Gap, Item, Method, Sample, kappa};

/// Scores this close differ only by rounding, as a mean of equal ones may.
const SAME_SCORE: f64 = 1e-9;

/// How far the critics' votes agree, beyond chance.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Agreement {
    /// Fleiss' κ over all of them.
    pub fleiss_kappa: Option<Estimate>,
    /// Each pair.
    pub pairs: Vec<PairAgreement>,
}

/// How far two critics' votes agree.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PairAgreement {
    /// Their names.
    pub critics: [String; 2],
    /// Cohen's κ.
    pub cohen_kappa: Option<Estimate>,
}

/// A weighted mean of the critics' P(stop).
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Ensemble {
    /// Each critic's weight, in the critics' order.
    pub weights: Vec<f64>,
    /// Its figures.
    #[serde(flatten)]
    pub assessment: Assessment,
    /// Its accuracy less the best single critic's.
    pub accuracy_lift: Estimate,
    /// The best single critic's Brier score less its own.
    pub brier_lift: Estimate,
}

/// The critic with the lowest Brier score, and what choosing it that way is worth. Any critic might have
/// been chosen, so the intervals are as wide as they must be to hold for all at once.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Selection {
    /// Its name.
    pub critic: String,
    /// Its accuracy on the rows that chose it, which flatters it.
    pub in_sample_accuracy: Estimate,
    /// Its Brier score on those rows.
    pub in_sample_brier: Estimate,
    /// The accuracy when each row, or cluster, is given to the critic that the others choose.
    pub held_out_accuracy: Estimate,
    /// The Brier score of the same.
    pub held_out_brier: Estimate,
}

/// The labelled rows that every critic scored.
pub struct Panel<'a> {
    names: Vec<&'a str>,
    scores: Vec<&'a [Option<f64>]>,
    labels: &'a [Option<bool>],
    rows: Vec<u32>,
    method: Method<'a>,
    sampling: Sampling,
    /// Each critic's summed squared error.
    losses: Vec<f64>,
    /// By cluster: its number of rows, and then each critic's summed squared error in it.
    cluster_losses: Vec<(usize, Vec<f64>)>,
}

impl<'a> Panel<'a> {
    /// It needs a critic and a row.
    pub fn new(
        labels: &'a [Option<bool>],
        critics: impl IntoIterator<Item = (&'a str, &'a [Option<f64>])>,
        method: Method<'a>,
    ) -> Option<Self> {
        let (names, scores): (Vec<_>, Vec<_>) = critics.into_iter().unzip();
        let is_whole =
            |&row: &usize| labels[row].is_some() && scores.iter().all(|column| column[row].is_some());
        let rows: Vec<_> = (0..labels.len()).filter(is_whole).map(|row| row as u32).collect();
        if names.is_empty() || rows.is_empty() {
            return None;
        }
        let sampling = Sampling::new(rows.iter().copied(), method.clusters, method.alpha);
        let (losses, cluster_losses) = Default::default();
        let mut panel = Self { names, scores, labels, rows, method, sampling, losses, cluster_losses };
        panel.losses =
            panel.critics().map(|at| sum(panel.items(at).map(|item| item.squared_error()))).collect();
        panel.cluster_losses = method.clusters.map_or_else(Vec::new, |clusters| panel.losses_by(clusters));
        Some(panel)
    }

    /// How many rows there are.
    pub fn rows(&self) -> usize {
        self.rows.len()
    }

    /// Fleiss' and Cohen's κ.
    pub fn agreement(&self) -> Agreement {
        let votes: Vec<Vec<_>> =
            self.critics().map(|at| self.items(at).map(|item| item.vote()).collect()).collect();
        let stop_votes: Vec<_> =
            (0..self.rows()).map(|row| votes.iter().filter(|votes| votes[row]).count()).collect();
        let pair = |(a, b): (usize, usize)| PairAgreement {
            critics: [a, b].map(|at| self.names[at].to_owned()),
            cohen_kappa: kappa::cohen(&self.sampling, votes[a].iter().copied().zip(votes[b].iter().copied())),
        };
        Agreement {
            fleiss_kappa: kappa::fleiss(&self.sampling, votes.len(), &stop_votes),
            pairs: each_pair(votes.len()).into_par_iter().map(pair).collect(),
        }
    }

    /// The plain mean of the critics.
    pub fn naive_ensemble(&self) -> Ensemble {
        let count = self.names.len() as f64;
        let mean = |row| self.critics().map(|at| self.item(at, row).p_stop).sum::<f64>() / count;
        self.ensemble(vec![1.0 / count; self.names.len()], self.rows.iter().map(|&row| mean(row)).collect())
    }

    /// Weights in proportion to max(0, 1 − 2·Brier). Each row is scored with the other rows' weights.
    pub fn weighted_ensemble(&self) -> Ensemble {
        let mut weights = vec![0.0; self.names.len()];
        let mut mean = |row| {
            weigh(&mut weights, self.briers_without(row));
            self.critics().map(|at| weights[at] * self.item(at, row).p_stop).sum::<f64>().min(1.0)
        };
        let p_stop = self.rows.iter().map(|&row| mean(row)).collect();
        weigh(&mut weights, self.losses.iter().map(|loss| loss / self.rows() as f64));
        self.ensemble(weights, p_stop)
    }

    /// The best single critic, in sample and out of it.
    pub fn selection(&self) -> Selection {
        let held_out: Vec<_> =
            self.rows.iter().map(|&row| self.item(lowest(self.briers_without(row)), row)).collect();
        let sampling = self.sampling_of_any_choice();
        let in_sample = self.accuracy_and_brier(&sampling, self.items(self.best()));
        let held_out = self.accuracy_and_brier(&sampling, held_out.iter().copied());
        // Between near equals, leaving a row out hands it to the critic that is wrong on it.
        let [held_out_accuracy, held_out_brier] = [0, 1].map(|figure| Estimate {
            ci: spanning(held_out[figure].ci, in_sample[figure].ci),
            ..held_out[figure]
        });
        let [in_sample_accuracy, in_sample_brier] = in_sample;
        let critic = self.names[self.best()].to_owned();
        Selection { critic, in_sample_accuracy, in_sample_brier, held_out_accuracy, held_out_brier }
    }

    /// Tests each two critics' AUROC, Brier score and accuracy.
    pub fn gaps(&self) -> Vec<Gap> {
        let aurocs: Option<Vec<_>> = self.critics().into_par_iter().map(|at| self.auroc(at)).collect();
        let pairs = |a: usize, b: usize| self.items(a).zip(self.items(b));
        let family = |figure, is_higher_better, gap: &(dyn Fn(usize, usize) -> Influence + Sync)| {
            let test = |(a, b)| Gap::new(figure, [self.names[a], self.names[b]], &gap(a, b), &self.sampling);
            let tests = each_pair(self.names.len()).into_par_iter().map(test);
            Gap::decide(tests.collect(), is_higher_better, self.method.alpha)
        };
        [
            aurocs.map_or_else(Vec::new, |aurocs| family("auroc", true, &|a, b| aurocs[a].less(&aurocs[b]))),
            family("brier", false, &|a, b| brier_gap(pairs(a, b))),
            family("accuracy", true, &|a, b| accuracy_gap(pairs(a, b))),
        ]
        .concat()
    }

    /// Two critics' pulls add up to an item of the rarer class that they place half the range apart.
    fn auroc(&self, critic: usize) -> Option<Influence> {
        let sample = Sample::of(self.items(critic).zip(0..).map(|(item, row)| Item { row, ..item }));
        let (value, mut terms) = (sample.auroc()?, vec![0.0; self.rows()]);
        sample.auroc_terms(value).for_each(|(item, term)| terms[item.row as usize] = term);
        let pull = self.rows() as f64 / sample.counts.bad().min(sample.counts.good()) as f64 / 4.0;
        Some(Influence { value, terms, pulls: [pull; 2] })
    }

    /// Bonferroni's bound over the critics.
    fn sampling_of_any_choice(&self) -> Sampling {
        let alpha = self.method.alpha / self.names.len() as f64;
        Sampling::new(self.rows.iter().copied(), self.method.clusters, alpha)
    }

    fn critics(&self) -> std::ops::Range<usize> {
        0..self.names.len()
    }

    fn best(&self) -> usize {
        lowest(self.losses.iter().copied())
    }

    fn item(&self, critic: usize, row: u32) -> Item {
        let p_stop = self.scores[critic][row as usize].expect("every critic scored the panel's rows");
        Item { p_stop, stop: self.labels[row as usize] == Some(true), row }
    }

    fn items(&self, critic: usize) -> impl Iterator<Item = Item> + Clone {
        self.rows.iter().map(move |&row| self.item(critic, row))
    }

    fn losses_by(&self, clusters: &[u32]) -> Vec<(usize, Vec<f64>)> {
        let count = clusters.iter().max().map_or(0, |&last| last as usize + 1);
        let mut totals = vec![(0, vec![0.0; self.names.len()]); count];
        for &row in &self.rows {
            let (rows, losses) = &mut totals[clusters[row as usize] as usize];
            *rows += 1;
            self.critics().for_each(|at| losses[at] += self.item(at, row).squared_error());
        }
        totals
    }

    /// Each critic's Brier score on the rows that are independent of this one.
    fn briers_without(&self, row: u32) -> impl Iterator<Item = f64> {
        let cluster = self.method.clusters.map(|of| &self.cluster_losses[of[row as usize] as usize]);
        let others = (self.rows() - cluster.map_or(1, |(rows, _)| *rows)).max(1) as f64;
        self.critics().map(move |at| {
            let own = cluster.map_or_else(|| self.item(at, row).squared_error(), |(_, losses)| losses[at]);
            (self.losses[at] - own) / others
        })
    }

    fn accuracy_and_brier(
        &self,
        sampling: &Sampling,
        items: impl Iterator<Item = Item> + Clone,
    ) -> [Estimate; 2] {
        let (rows, right) = (self.rows(), items.clone().filter(Item::is_right).count());
        let accuracy = sampling.rate(right, rows, items.clone().map(|item| Some(item.is_right())));
        [accuracy.expect("a panel has rows"), brier(sampling, items.map(|item| item.squared_error()), rows)]
    }

    fn ensemble(&self, weights: Vec<f64>, p_stop: Vec<f64>) -> Ensemble {
        let pairs =
            self.items(self.best()).zip(&p_stop).map(|(best, &p_stop)| (best, Item { p_stop, ..best }));
        let sampling = self.sampling_of_any_choice();
        let swapped = pairs.clone().map(|(best, mean)| (mean, best));
        Ensemble {
            weights,
            accuracy_lift: accuracy_gap(swapped).estimate(&sampling, [-1.0, 1.0]),
            brier_lift: brier_gap(pairs.clone()).estimate(&sampling, [-1.0, 1.0]),
            assessment: Sample::of(pairs.map(|(_, mean)| mean)).assess(&self.method),
        }
    }
}

/// The first items' accuracy less the second's.
fn accuracy_gap(pairs: impl Iterator<Item = (Item, Item)>) -> Influence {
    let gap = |(a, b): (Item, Item)| f64::from(a.is_right()) - f64::from(b.is_right());
    Influence::of_mean(pairs.map(gap).collect(), [-1.0, 1.0])
}

/// The first items' Brier score less the second's. Any row might have had the other label. Near copies show
/// little of how far they differ, so the more rows they score alike, the harder an unseen one may pull.
fn brier_gap(pairs: impl Iterator<Item = (Item, Item)> + Clone) -> Influence {
    let gap = |(a, b): (Item, Item)| a.squared_error() - b.squared_error();
    let flipped = |item: Item| Item { stop: !item.stop, ..item };
    let widest = pairs.clone().map(|(a, b)| gap((a, b)).abs().max(gap((flipped(a), flipped(b))).abs()));
    let alike = pairs.clone().filter(|(a, b)| (a.p_stop - b.p_stop).abs() < SAME_SCORE).count();
    let widest = widest.fold(alike as f64 / pairs.clone().count() as f64, f64::max);
    Influence::of_mean(pairs.map(gap).collect(), [-widest, widest])
}

/// Where no critic earns a weight, they share equally.
fn weigh(weights: &mut [f64], briers: impl Iterator<Item = f64>) {
    weights.iter_mut().zip(briers).for_each(|(weight, brier)| *weight = (1.0 - 2.0 * brier).max(0.0));
    let (total, equal) = (weights.iter().sum::<f64>(), 1.0 / weights.len() as f64);
    weights.iter_mut().for_each(|weight| *weight = if total > 0.0 { *weight / total } else { equal });
}

/// The place of the lowest value, and of equal ones the first.
fn lowest(values: impl Iterator<Item = f64>) -> usize {
    values.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(place, _)| place)
}
