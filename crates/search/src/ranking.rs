use std::cmp::Ordering;

/// A document's place in a ranking.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Hit {
    /// The document's index in the corpus.
    pub document: usize,
    /// The index of the passage that earned the score.
    pub passage: usize,
    /// Higher is better.
    pub score: f64,
}

/// One query's hits, best first.
pub type Ranking = Vec<Hit>;

pub(crate) fn best_first(a: &Hit, b: &Hit) -> Ordering {
    b.score.total_cmp(&a.score).then(a.document.cmp(&b.document))
}

/// Keeps the best k documents in memory for at most 2k of them.
pub(crate) struct TopK {
    k: usize,
    kept: Vec<Hit>,
    /// The k-th best score at the last cut. Later documents lose a tie with it.
    floor: f64,
}

impl TopK {
    pub(crate) fn new(k: usize) -> Self {
        Self { k, kept: Vec::new(), floor: f64::NEG_INFINITY }
    }

    /// Hits must come in the order of their passages.
    pub(crate) fn offer(&mut self, hit: Hit) {
        if hit.score <= self.floor {
            return;
        }
        match self.kept.last_mut() {
            Some(last) if last.document == hit.document => {
                if hit.score > last.score {
                    *last = hit;
                }
            }
            _ => self.push(hit, best_first),
        }
    }

    /// Keeps a new document, having first dropped all but the best k if there are 2k.
    pub(crate) fn push(&mut self, hit: Hit, order: impl Fn(&Hit, &Hit) -> Ordering) {
        if self.k > 0 && self.kept.len() >= self.k.saturating_mul(2) {
            self.floor = self.kept.select_nth_unstable_by(self.k - 1, order).1.score;
            self.kept.truncate(self.k);
        }
        self.kept.push(hit);
    }

    /// No lower score can be among the best k.
    pub(crate) fn floor(&self) -> f64 {
        self.floor
    }

    pub(crate) fn into_ranking(self) -> Ranking {
        self.into_ranking_by(best_first)
    }

    pub(crate) fn into_ranking_by(mut self, order: impl Fn(&Hit, &Hit) -> Ordering) -> Ranking {
        self.kept.sort_unstable_by(order);
        self.kept.truncate(self.k);
        self.kept.shrink_to_fit();
        self.kept
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(2026), failure_persistence: None, ..Config::default() })]

        #[test]
        fn equals_sorting_every_documents_best_passage(
            documents in prop::collection::vec(prop::collection::vec(0..6u8, 1..4), 0..60),
            k in 0..12usize,
        ) {
            let mut top = TopK::new(k);
            for (document, scores) in documents.iter().enumerate() {
                scores.iter().for_each(|&score| top.offer(Hit { document, passage: 0, score: score.into() }));
            }
            let mut expected: Vec<_> = documents.iter().map(|scores| *scores.iter().max().unwrap()).enumerate().collect();
            expected.sort_by_key(|&(_, score)| std::cmp::Reverse(score));
            expected.truncate(k);
            let found: Vec<_> = top.into_ranking().iter().map(|hit| (hit.document, hit.score as u8)).collect();
            prop_assert_eq!(found, expected);
        }
    }
}
