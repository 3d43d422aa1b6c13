//! The shuffle test and the sampled nulls, for any measure.

use falsum_stats::{Rng, derive_seed, mean, standard_deviation};
use rayon::prelude::*;

use super::Null;
use super::golds::Golds;
use super::random_retrieval::RandomRetrieval;

/// The cells of `M`, however they are scored.
pub(super) trait Cells: Sync {
    /// The total score when each query is given the gold at its place in `golds`.
    fn total(&self, golds: &[u32]) -> f64;

    /// The score of one random ranking against a gold.
    fn random_score(&self, gold: u32, random: RandomRetrieval, rng: &mut Rng) -> f64;

    /// Whether every query's ranking scores alike, so that no shuffle can change the total.
    fn has_one_row(&self) -> bool;
}

/// A null's mean, and what sampling it showed.
#[derive(Debug, Clone, Copy)]
pub(super) struct Spread {
    pub mean: f64,
    pub is_sampled: bool,
    /// The standard deviation of its trials.
    pub deviation: Option<f64>,
}

impl Spread {
    pub fn exactly(mean: f64) -> Self {
        Self { mean, is_sampled: false, deviation: None }
    }
}

pub(super) struct Sampler<'a> {
    pub golds: &'a Golds,
    pub random: RandomRetrieval,
    pub seed: u64,
    /// How many queries look like copies of others, if enough do to matter.
    pub copies: Option<usize>,
}

impl Sampler<'_> {
    pub fn real_mean(&self, cells: &impl Cells) -> f64 {
        cells.total(&self.golds.of_query) / self.golds.of_query.len() as f64
    }

    /// The mean after each shuffle of the golds among the queries.
    pub fn shuffled_means(&self, cells: &impl Cells, shuffles: usize) -> Vec<f64> {
        if cells.has_one_row() {
            return vec![self.real_mean(cells); shuffles];
        }
        self.means("shuffles", shuffles, |golds, rng| {
            golds.copy_from_slice(&self.golds.of_query);
            rng.shuffle(golds);
            cells.total(golds)
        })
    }

    pub fn null(&self, cells: &impl Cells, null: Null, trials: usize) -> Spread {
        let means = self.null_means(cells, null, trials);
        Spread { mean: mean(&means).unwrap_or(0.0), is_sampled: true, deviation: standard_deviation(&means) }
    }

    /// The mean in each trial of a null.
    pub fn null_means(&self, cells: &impl Cells, null: Null, trials: usize) -> Vec<f64> {
        let Golds { of_query, labels, .. } = self.golds;
        let gold_of_label = |label: usize, rng: &mut Rng| {
            let queries = labels.members(label);
            of_query[queries[rng.below(queries.len())]]
        };
        self.means(&null.to_string(), trials, |golds, rng| {
            match null {
                Null::Permuted => {
                    let mut renamed: Vec<_> = (0..labels.count()).collect();
                    rng.shuffle(&mut renamed);
                    for (queries, label) in labels.iter().zip(renamed) {
                        queries.iter().for_each(|&query| golds[query] = gold_of_label(label, rng));
                    }
                }
                Null::Uniform => golds.fill_with(|| gold_of_label(rng.below(labels.count()), rng)),
                Null::Marginal => golds.fill_with(|| of_query[rng.below(of_query.len())]),
                Null::Random => {
                    return of_query.iter().map(|&gold| cells.random_score(gold, self.random, rng)).sum();
                }
            }
            cells.total(golds)
        })
    }

    /// `count` means, each from its own stream. `total` is lent room for one gold a query.
    fn means(
        &self,
        purpose: &str,
        count: usize,
        total: impl Fn(&mut [u32], &mut Rng) -> f64 + Sync,
    ) -> Vec<f64> {
        let (seed, queries) = (derive_seed(self.seed, purpose), self.golds.of_query.len());
        let one = |golds: &mut Vec<u32>, index: usize| {
            total(golds, &mut Rng::stream(seed, index as u64)) / queries as f64
        };
        (0..count).into_par_iter().panic_fuse().map_init(|| vec![0; queries], one).collect()
    }
}
