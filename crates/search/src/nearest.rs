//! The best documents for each query, from rows that come in any order of their ids.

use std::cmp::Ordering;

use rayon::prelude::*;

use crate::ranking::TopK;
use crate::{Hit, Ranking};

type IdOfRow<'a> = &'a (dyn Fn(usize) -> &'a str + Sync);

/// Keeps each query's best k rows. A tie goes to the higher id, as it does in a [`Corpus`](crate::Corpus).
pub struct Nearest<'a> {
    id: IdOfRow<'a>,
    tops: Vec<TopK>,
}

impl<'a> Nearest<'a> {
    /// `id` names a row.
    pub fn new(queries: usize, k: usize, id: IdOfRow<'a>) -> Self {
        Self { id, tops: (0..queries).map(|_| TopK::new(k)).collect() }
    }

    /// For each query, the score under which a row needn't be offered.
    pub fn floors(&self) -> Vec<f32> {
        self.tops.iter().map(|top| top.floor() as f32).collect()
    }

    /// Offers a row to a query that hasn't been offered it before.
    pub fn offer(&mut self, query: usize, row: usize, score: f32) {
        // Adding zero turns −0 into 0, which it ties with.
        let hit = Hit { document: row, passage: row, score: f64::from(score) + 0.0 };
        if hit.score >= self.tops[query].floor() {
            self.tops[query].push(hit, order(self.id));
        }
    }

    /// Each query's hits, whose documents are rows.
    pub fn into_rankings(self) -> Vec<Ranking> {
        let Self { id, tops } = self;
        tops.into_par_iter().map(|top| top.into_ranking_by(order(id))).collect()
    }
}

fn order(id: IdOfRow<'_>) -> impl Fn(&Hit, &Hit) -> Ordering {
    move |a, b| b.score.total_cmp(&a.score).then_with(|| id(b.document).cmp(id(a.document)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(2026), failure_persistence: None, ..Config::default() })]

        #[test]
        fn equals_sorting_by_score_and_id(scores in prop::collection::vec(0..4u8, 0..120), k in 1..9usize) {
            let ids: Vec<_> = (0..scores.len()).map(|row| (row * 37 % 121).to_string()).collect();
            let id = |row: usize| ids[row].as_str();
            let mut nearest = Nearest::new(1, k, &id);
            scores.iter().enumerate().for_each(|(row, &score)| nearest.offer(0, row, score.into()));
            let mut expected: Vec<_> = (0..scores.len()).collect();
            expected.sort_by_key(|&row| std::cmp::Reverse((scores[row], id(row))));
            expected.truncate(k);
            prop_assert_eq!(nearest.into_rankings()[0].iter().map(|hit| hit.document).collect::<Vec<_>>(), expected);
        }
    }
}
