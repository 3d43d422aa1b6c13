use std::hash::Hash;

use falsum_stats::Clusters;
use foldhash::HashMap;

use super::Bench;
use crate::Judgement;

/// A bench's golds, each kept once.
pub(super) struct Golds {
    /// Each gold's relevant documents, in the order of their numbers.
    pub distinct: Vec<Vec<Judgement>>,
    /// Each query's gold.
    pub of_query: Vec<u32>,
    /// The queries that share a gold: nulls A and B treat these groups as equally likely. Rows with
    /// one label and several grades are one group, though their golds are scored apart.
    pub labels: Clusters,
}

impl Golds {
    /// Documents whose grade isn't relevant are no part of a gold.
    pub fn new(bench: &Bench, is_relevant: impl Fn(f64) -> bool) -> Self {
        let relevant = |judgements: &Vec<Judgement>| -> Vec<_> {
            judgements.iter().copied().filter(|judged| is_relevant(judged.exact_grade())).collect()
        };
        let (distinct, of_query) = deduplicated(bench.judgements.iter().map(relevant));
        let ids = |judgements: &Vec<Judgement>| -> Vec<_> {
            judgements.iter().map(|judged| judged.document).collect()
        };
        let labels = match bench.grades_tell_golds_apart {
            true => Clusters::from_labels(&of_query),
            false => Clusters::from_labels(bench.judgements.iter().map(ids)),
        };
        Self { distinct, of_query, labels }
    }

    /// The chance of each gold for a query under null B, and under null D.
    pub fn chances(&self) -> Vec<[f64; 2]> {
        let mut shares = vec![[0.0; 2]; self.distinct.len()];
        for queries in self.labels.iter() {
            let mut golds: Vec<_> = queries.iter().map(|&query| self.of_query[query]).collect();
            golds.sort_unstable();
            for copies in golds.chunk_by(|a, b| a == b) {
                let [of_labels, of_queries] = &mut shares[copies[0] as usize];
                *of_labels += copies.len() as f64 / queries.len() as f64;
                *of_queries += copies.len() as f64;
            }
        }
        let (labels, queries) = (self.labels.count() as f64, self.of_query.len() as f64);
        shares.into_iter().map(|[of_labels, of_queries]| [of_labels / labels, of_queries / queries]).collect()
    }

    /// For each query, its own gold with the highest grade first.
    pub fn perfect_rankings(&self) -> Vec<Vec<u32>> {
        let ranking = |&gold: &u32| {
            let mut judgements = self.distinct[gold as usize].clone();
            judgements.sort_by(|a, b| b.exact_grade().total_cmp(&a.exact_grade()));
            judgements.iter().map(|judged| judged.document).collect()
        };
        self.of_query.iter().map(ranking).collect()
    }
}

/// The different items in the order in which they first come, and each item's index among them.
pub(super) fn deduplicated<T: Hash + Eq>(items: impl Iterator<Item = T>) -> (Vec<T>, Vec<u32>) {
    let mut numbers = HashMap::default();
    let number = |item| {
        let next = numbers.len() as u32;
        *numbers.entry(item).or_insert(next)
    };
    let indices = items.map(number).collect();
    let mut numbered: Vec<_> = numbers.into_iter().collect();
    numbered.sort_unstable_by_key(|(_, number)| *number);
    (numbered.into_iter().map(|(item, _)| item).collect(), indices)
}
