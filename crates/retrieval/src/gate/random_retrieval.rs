//! Null C in closed form.

use std::cell::LazyCell;

use falsum_evidence::{Error, Result};
use falsum_stats::sum;
use foldhash::HashMap;

use super::golds::Golds;
use super::{Bench, MOST_DRAWS, Pool};
use crate::{Judgement, Kind, Measure};

/// `depth` documents drawn without replacement from `pool`.
#[derive(Debug, Clone, Copy)]
pub(super) struct RandomRetrieval {
    pub pool: usize,
    pub depth: usize,
}

impl RandomRetrieval {
    /// Without a cutoff, random rankings are as long as the bench's longest.
    pub fn new(bench: &Bench, pool: &Pool, cutoff: Option<usize>) -> Result<Self> {
        let pool = pool.size(bench)?;
        let depth = cutoff.unwrap_or(bench.longest_ranking).min(pool);
        if depth > MOST_DRAWS {
            let cause =
                format!("null C would retrieve {depth} documents a query, and the limit is {MOST_DRAWS}");
            return Err(Error::usage(cause, "Give the measure a smaller cutoff."));
        }
        Ok(Self { pool, depth })
    }

    /// The expected mean over queries, if the measure has a closed form.
    ///
    /// Every rank holds a given document with chance 1/pool, which settles each measure that is a sum
    /// over ranks. AP also needs pairs of ranks, and RR and Success the rank of the first hit.
    pub fn expectation(self, measure: &Measure, golds: &Golds) -> Option<f64> {
        let (pool, depth) = (self.pool as f64, self.depth as f64);
        let over_ranks = |term: fn(f64) -> f64| sum((1..=self.depth).map(|rank| term(rank as f64)));
        let discounts = LazyCell::new(|| over_ranks(|rank| 1.0 / (rank + 1.0).log2()));
        let harmonic = LazyCell::new(|| over_ranks(|rank| 1.0 / rank));
        let mut first_hits = HashMap::default();
        let of_gold = |gold: &Vec<Judgement>| {
            let scorer = measure.scorer(gold.iter().map(Judgement::exact_grade));
            let relevant = gold.len() as f64;
            let gain_a_rank = sum(gold.iter().map(|judged| scorer.gain(judged.exact_grade()))) / pool;
            let found = depth * relevant / pool;
            let mut first_hit =
                || *first_hits.entry(gold.len()).or_insert_with(|| self.first_hit(gold.len()));
            let expectation = match measure.kind() {
                Kind::Ndcg(_) => gain_a_rank * *discounts / scorer.ideal_dcg(),
                Kind::AveragePrecision => self.average_precision(gold.len(), *harmonic),
                Kind::ReciprocalRank => first_hit().reciprocal_rank,
                Kind::Success => first_hit().chance,
                Kind::Precision => found / measure.cutoff()? as f64,
                Kind::Recall | Kind::SetRecall => depth / pool,
                Kind::RPrecision => depth.min(relevant) / pool,
                Kind::Rbp { persistence } => gain_a_rank * (1.0 - persistence.powf(depth)),
                Kind::SetPrecision => found / depth,
                Kind::SetF { beta } => (beta + 1.0) * found / (beta * relevant + depth),
                _ => return None,
            };
            Some(if gold.is_empty() || self.depth == 0 { 0.0 } else { expectation })
        };
        let by_gold: Vec<_> = golds.distinct.iter().map(of_gold).collect::<Option<_>>()?;
        Some(sum(golds.of_query.iter().map(|&gold| by_gold[gold as usize])) / golds.of_query.len() as f64)
    }

    /// The expected AP when all the relevant documents are in the pool. `harmonic` is Σ 1 / rank to the depth.
    pub fn average_precision(self, relevant: usize, harmonic: f64) -> f64 {
        let (pool, depth) = (self.pool as f64, self.depth as f64);
        let another_is_relevant = (relevant as f64 - 1.0) / (pool - 1.0).max(1.0);
        (harmonic + another_is_relevant * (depth - harmonic)) / pool
    }

    pub fn first_hit(self, relevant: usize) -> FirstHit {
        let (mut first, mut none_yet) = (FirstHit::default(), 1.0);
        for drawn in 0..self.depth {
            let here = none_yet * relevant as f64 / (self.pool - drawn) as f64;
            first.chance += here;
            first.reciprocal_rank += here / (drawn + 1) as f64;
            none_yet -= here;
            if none_yet < f64::EPSILON * f64::EPSILON {
                break;
            }
        }
        first
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct FirstHit {
    pub chance: f64,
    pub reciprocal_rank: f64,
}
