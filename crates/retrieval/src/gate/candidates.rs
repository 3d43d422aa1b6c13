//! Null E, for a reranker: each query's candidates in a random order.
//!
//! A first stage has already read the query, so even a shuffle of its hits beats nulls A to D.

use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Result};
use foldhash::HashMap;

use super::Bench;
use crate::{Ids, Qrels, Run};

/// What a reranker was given: a first stage's ranking for each query of a bench.
#[derive(Debug, Clone)]
pub struct Candidates {
    /// The bench's documents under their own numbers, and then the candidates that it lacks.
    pub(super) documents: Ids,
    pub(super) rankings: Vec<Vec<u32>>,
    /// For each query, the documents that the reranker returned though it wasn't given them.
    pub(super) strays: Vec<Vec<u32>>,
    /// The deepest candidate that the reranker moved, on any query. A first stage's file often runs deeper
    /// than what was reranked, and a shuffle of all of it would be too easy to beat.
    pub(super) depth: usize,
}

impl Candidates {
    /// The first stage's rankings for a bench that [`Bench::of_run`] made from the same `qrels` and `queries`.
    pub fn of_run(bench: &Bench, qrels: &Qrels, first_stage: &Run, queries: &[usize]) -> Result<Self> {
        let remedy = "Give `--candidates` the run that the reranker was given.";
        let mut documents = bench.documents.clone();
        let (mut rankings, mut strays, mut depth) = (Vec::new(), Vec::new(), 0);
        for (&query, reranked) in queries.iter().zip(&bench.rankings) {
            let query = qrels.queries().name(query as u32);
            let hits = first_stage.ranking(query).unwrap_or_default();
            if hits.is_empty() && !reranked.is_empty() {
                let cause =
                    format!("it has no candidates for the query {}, which is reranked", quoted(query));
                return Err(Error::input(cause, remedy));
            }
            let ranking: Vec<_> =
                hits.iter().map(|hit| documents.intern(first_stage.documents().name(hit.document))).collect();
            let old_ranks: HashMap<u32, usize> = ranking.iter().copied().zip(1..).collect();
            let moved_from = |(document, rank): (&u32, usize)| {
                old_ranks.get(document).copied().filter(|&old_rank| old_rank != rank)
            };
            depth = reranked.iter().zip(1..).filter_map(moved_from).fold(depth, usize::max);
            strays.push(reranked.iter().copied().filter(|id| !old_ranks.contains_key(id)).collect());
            rankings.push(ranking);
        }
        let depth = if depth == 0 { bench.longest_ranking } else { depth };
        let candidates = Self { documents, rankings, strays, depth };
        let returned: usize = bench.rankings.iter().map(Vec::len).sum();
        if returned > 0 && candidates.stray_count() == returned {
            return Err(Error::input("it holds none of the documents that the reranker returned", remedy));
        }
        Ok(candidates)
    }

    /// How many of the reranker's hits aren't among their query's candidates.
    pub fn stray_count(&self) -> usize {
        self.strays.iter().map(Vec::len).sum()
    }

    /// The documents that null E shuffles for a query, and those that stay in order under them.
    pub(super) fn head_and_tail(&self, query: usize) -> (Vec<u32>, &[u32]) {
        let ranking = &self.rankings[query];
        let (head, tail) = ranking.split_at(self.depth.min(ranking.len()));
        ([head, &self.strays[query]].concat(), tail)
    }
}
