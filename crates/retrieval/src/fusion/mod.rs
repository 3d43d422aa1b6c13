//! Fusing several runs into one, as ranx does, and choosing their weights without flattering the result.
//!
//! ```
//! use falsum_retrieval::Run;
//! use falsum_retrieval::fusion::{Fusion, Rule};
//!
//! let runs = [Run::from_rankings([("q", ["a", "b"])])?, Run::from_rankings([("q", ["c", "b"])])?];
//! let fused = Fusion::new(&runs, Rule::ReciprocalRank { offset: 60.0 }, usize::MAX)?.run(|_| &[1.0, 1.0])?;
//! assert_eq!(fused.documents().name(fused.ranking("q").unwrap()[0].document), "b");
//! # Ok::<(), falsum_evidence::Error>(())
//! ```

mod tune;

use std::cmp::Ordering;

use falsum_evidence::interrupt::checkpoint;
use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Result};
use rayon::prelude::*;

pub use tune::{Fold, Tuning};

use crate::{Hit, Ids, Run};

/// ranx's floor on the spread that it divides by, for a ranking whose scores are all equal.
const LEAST_SPREAD: f64 = 1e-9;

/// What a run gives a document that it retrieved. It gives 0 to any other.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Rule {
    /// 1 / (offset + rank) (Cormack, Clarke and Büttcher 2009).
    ReciprocalRank {
        /// It damps the very top ranks.
        offset: f64,
    },
    /// Its score, scaled so that the query's hits run from 0 to 1.
    MinMax,
    /// Its score, in standard deviations from the mean of the query's hits.
    Standardised,
}

impl Rule {
    fn values(self, hits: &[Hit]) -> Vec<f64> {
        let (scores, count) = (hits.iter().map(|hit| hit.score), hits.len() as f64);
        let (centre, spread) = match (self, hits.first().zip(hits.last())) {
            (_, None) => return Vec::new(),
            (Self::ReciprocalRank { offset }, _) => {
                return (1..=hits.len()).map(|rank| 1.0 / (offset + rank as f64)).collect();
            }
            (Self::MinMax, Some((best, worst))) => (worst.score, best.score - worst.score),
            (Self::Standardised, _) => {
                let mean = falsum_stats::sum(scores.clone()) / count;
                (mean, (falsum_stats::sum(scores.clone().map(|score| (score - mean).powi(2))) / count).sqrt())
            }
        };
        let spread = if spread.is_finite() { spread.max(LEAST_SPREAD) } else { f64::NAN };
        scores.map(|score| (score - centre) / spread).collect()
    }
}

/// Every document that some run retrieved for one query.
struct Pool<'a> {
    /// In descending order, so that the earlier of two wins a tie.
    documents: Vec<&'a str>,
    /// For each document, what each run gives it.
    values: Vec<f64>,
}

impl<'a> Pool<'a> {
    fn new(runs: &'a [Run], query: &str, rule: Rule) -> Result<Self> {
        let mut entries: Vec<(&str, usize, f64)> = Vec::new();
        for (number, run) in runs.iter().enumerate() {
            let hits = run.ranking(query).unwrap_or_default();
            let named = hits.iter().map(|hit| run.documents().name(hit.document));
            entries.extend(named.zip(rule.values(hits)).map(|(document, value)| (document, number, value)));
        }
        if let Some((_, run, _)) = entries.iter().find(|(.., value)| !value.is_finite()) {
            let cause =
                format!("run {} has a score for query {} that is too large to scale", run + 1, quoted(query));
            return Err(Error::input(cause, "Give finite scores, or fuse by rank with `--method rrf`."));
        }
        entries.sort_unstable_by(|a, b| b.0.cmp(a.0));
        let mut pool = Self { documents: Vec::new(), values: Vec::new() };
        for of_document in entries.chunk_by(|a, b| a.0 == b.0) {
            let start = pool.values.len();
            pool.documents.push(of_document[0].0);
            pool.values.resize(start + runs.len(), 0.0);
            of_document.iter().for_each(|&(_, run, value)| pool.values[start + run] = value);
        }
        Ok(pool)
    }

    /// Sets `ranked` to the best `depth` documents, by their places in the pool, with their scores.
    fn rank(&self, weights: &[f64], depth: usize, ranked: &mut Vec<(usize, f64)>) {
        let score = |values: &[f64]| {
            values.iter().zip(weights).fold(0.0, |sum, (value, weight)| sum + value * weight)
        };
        let best_first = |a: &(usize, f64), b: &(usize, f64)| {
            b.1.partial_cmp(&a.1).unwrap_or(Ordering::Equal).then(a.0.cmp(&b.0))
        };
        ranked.clear();
        ranked.extend(self.values.chunks_exact(weights.len()).map(score).enumerate());
        if depth < ranked.len() {
            ranked.select_nth_unstable_by(depth, best_first);
            ranked.truncate(depth);
        }
        ranked.sort_unstable_by(best_first);
    }
}

/// Runs that are ready to be fused with any weights.
pub struct Fusion<'a> {
    runs: usize,
    depth: usize,
    queries: Ids,
    pools: Vec<Pool<'a>>,
}

impl<'a> Fusion<'a> {
    /// Takes one run or more. The fusion has every query that any of them has, with at most `depth` hits.
    pub fn new(runs: &'a [Run], rule: Rule, depth: usize) -> Result<Self> {
        let mut queries = Ids::default();
        runs.iter().flat_map(|run| run.queries().iter()).for_each(|query| _ = queries.intern(query));
        let pool = |query: usize| Pool::new(runs, queries.name(query as u32), rule);
        // Collected before the first error is picked, so that it is the same on any number of threads.
        let pools: Vec<_> = (0..queries.len()).into_par_iter().map(pool).collect();
        Ok(Self { runs: runs.len(), depth, pools: pools.into_iter().collect::<Result<_>>()?, queries })
    }

    /// The queries, as they first appear.
    pub fn queries(&self) -> &Ids {
        &self.queries
    }

    /// The fused run. `weights` gives a weight for each run, from a query's number in [`Self::queries`].
    pub fn run<'w>(&self, weights: impl Fn(usize) -> &'w [f64]) -> Result<Run> {
        let (mut run, mut ranked) = (Run::default(), Vec::new());
        for (number, (query, pool)) in self.queries.iter().zip(&self.pools).enumerate() {
            checkpoint();
            pool.rank(weights(number), self.depth, &mut ranked);
            run.add(query, ranked.iter().map(|&(place, score)| (pool.documents[place], score)))?;
        }
        Ok(run)
    }
}
