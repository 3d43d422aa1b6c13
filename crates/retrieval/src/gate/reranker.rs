//! The gate for a reranker: it must beat a shuffle of its candidates, and their own order.

use falsum_evidence::{Error, Result, Verdict};
use falsum_stats::{Rng, derive_seed, mean, paired_permutation, sum};
use rayon::prelude::*;
use serde::Serialize;

use super::reordering::{Query, Reordering};
use super::ruling::{delta, share_as_high};
use super::{Bench, Candidates, Gate, GateMeasure, Pool, Reason, Ruling};

/// This many shuffles share a stream, and each query's preparation.
const BATCH: usize = 128;

/// A reranker's score beside its candidates'.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Reranking {
    /// How many of each query's candidates are shuffled: down to the deepest that the reranker moved.
    pub depth: usize,
    /// Null E: the mean with each query's candidates in a random order.
    pub shuffled_mean: f64,
    /// Whether that mean is over every order, in place of a sample.
    pub is_exact: bool,
    /// The real mean less null E's.
    pub delta: f64,
    /// Whether that is at least τ.
    pub beats_shuffled: bool,
    /// The share of random orders that score at least the real mean, counting the real order as one.
    pub p_value: f64,
    /// The mean with the candidates in their own order, cut to the reranker's longest ranking.
    pub own_order_mean: f64,
    /// The real mean less that.
    pub gain: f64,
    /// The one-sided p-value of the gain, from the paired permutation test. It is 1 without a gain.
    pub gain_p_value: f64,
    /// The mean with the candidates in their best order: no reranker can score more.
    pub best_order_mean: f64,
}

impl Gate {
    /// Puts a reranker's bench through the gate, and sets it against its candidates too.
    pub fn judge_reranker(
        &self,
        bench: &Bench,
        candidates: &Candidates,
        measure: &GateMeasure,
        pool: &Pool,
    ) -> Result<Ruling> {
        let mut ruling = self.judge(bench, measure, pool)?;
        let reranking = self.reranking(bench, candidates, measure, ruling.shuffles);
        if !(reranking.delta + reranking.gain + reranking.best_order_mean).is_finite() {
            let cause = format!("the measure {measure} gave a score that isn't a finite number");
            return Err(Error::input(cause, "Make it score every order of the candidates."));
        }
        if let Some(objection) = self.objection(&reranking, ruling.verdict) {
            (ruling.verdict, ruling.reason) = objection;
            ruling.queries_needed = None;
        }
        ruling.candidates = Some(reranking);
        Ok(ruling)
    }

    /// What the candidates add to the four nulls' verdict. They never improve it.
    fn objection(&self, reranking: &Reranking, so_far: Verdict) -> Option<(Verdict, Reason)> {
        let has_room = self.clears(reranking.best_order_mean - reranking.shuffled_mean);
        if so_far == Verdict::Fail {
            None
        } else if has_room && !reranking.beats_shuffled {
            Some((Verdict::Fail, Reason::NoBetterThanShuffled))
        } else if reranking.gain < 0.0 || (has_room && reranking.gain == 0.0) {
            Some((Verdict::Fail, Reason::NoBetterThanCandidates))
        } else if so_far != Verdict::Pass {
            None
        } else if !reranking.beats_shuffled {
            Some((Verdict::Inconclusive, Reason::NoRoomToRerank))
        } else {
            let could_be_luck = reranking.p_value.max(reranking.gain_p_value) > self.alpha;
            could_be_luck.then_some((Verdict::Inconclusive, Reason::RerankingCouldBeLuck))
        }
    }

    fn reranking(
        &self,
        bench: &Bench,
        candidates: &Candidates,
        measure: &GateMeasure,
        shuffles: usize,
    ) -> Reranking {
        let queries: Vec<_> =
            bench.judgements.iter().map(|gold| Query::new(gold, measure, &candidates.documents)).collect();
        let (mut scores, mut gains, mut best, mut reorderings) = (vec![], vec![], vec![], vec![]);
        for (number, (query, ranking)) in queries.iter().zip(&bench.rankings).enumerate() {
            let score = query.score(ranking, ranking.len());
            scores.push(score);
            gains.push(delta(score, query.score(&candidates.rankings[number], bench.longest_ranking)));
            let (head, tail) = candidates.head_and_tail(number);
            reorderings.push(Reordering::new(query, &head, tail, ranking.len()));
            let mut all = [&head[..], tail].concat();
            all.sort_by(|&a, &b| query.grade(b).total_cmp(&query.grade(a)));
            best.push(query.score(&all, bench.longest_ranking).max(score));
        }
        let average = |values: &[f64]| sum(values.iter().copied()) / values.len() as f64;
        let real_mean = average(&scores);
        let shuffled = self.reordered_means(&reorderings, shuffles);
        let exact: Option<Vec<_>> = reorderings.par_iter().map(Reordering::expectation).collect();
        let shuffled_mean = mean(exact.as_deref().unwrap_or(&shuffled)).unwrap_or_default();
        let own_order_mean = real_mean - average(&gains);
        let gain = delta(real_mean, own_order_mean);
        // The signed totals are symmetric about zero, so half of the two-sided p-value lies on each side.
        let tail = || paired_permutation(&gains, shuffles, self.seed).p_value / 2.0;
        Reranking {
            depth: candidates.depth,
            shuffled_mean,
            is_exact: exact.is_some(),
            delta: delta(real_mean, shuffled_mean),
            beats_shuffled: self.clears(delta(real_mean, shuffled_mean)),
            p_value: share_as_high(&shuffled, real_mean),
            own_order_mean,
            gain,
            gain_p_value: if gain > 0.0 { tail() } else { 1.0 },
            best_order_mean: average(&best),
        }
    }

    /// The mean after each shuffle of every query's candidates.
    fn reordered_means(&self, reorderings: &[Reordering], shuffles: usize) -> Vec<f64> {
        let seed = derive_seed(self.seed, "candidates");
        let mut totals = vec![0.0; shuffles];
        totals.par_chunks_mut(BATCH).enumerate().panic_fuse().for_each(|(batch, totals)| {
            let mut rng = Rng::stream(seed, batch as u64);
            reorderings.iter().for_each(|reordering| reordering.add_scores(totals, &mut rng));
        });
        totals.into_iter().map(|total| total / reorderings.len() as f64).collect()
    }
}
