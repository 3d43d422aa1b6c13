use falsum_evidence::Result;

use crate::ranking::best_first;
use crate::{Corpus, Hit, Ranking};

/// Which passages of a document the reranker reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reread {
    /// The one that the first stage found.
    Found,
    /// All of them. The best one counts.
    All,
}

/// Reorders each ranking's first `depth` hits by `relevance`, which scores (query, passage) pairs.
///
/// Deeper hits keep their order. Their old scores are on another scale, so each gets one that is a
/// whole step under the hit above it.
pub fn rerank<S: AsRef<str>>(
    corpus: &Corpus,
    queries: &[S],
    rankings: &mut [Ranking],
    depth: usize,
    reread: Reread,
    relevance: impl FnOnce(&[(&str, &str)]) -> Result<Vec<f32>>,
) -> Result<()> {
    let passages = |hit: &Hit| match reread {
        Reread::Found => hit.passage..hit.passage + 1,
        Reread::All => corpus.passages_of(hit.document),
    };
    let mut pairs = Vec::new();
    for (query, ranking) in queries.iter().zip(rankings.iter()) {
        let read = ranking.iter().take(depth).flat_map(passages);
        pairs.extend(read.map(|passage| (query.as_ref(), corpus.passages()[passage].as_str())));
    }
    let mut scores = relevance(&pairs)?.into_iter();
    for ranking in rankings {
        let depth = depth.min(ranking.len());
        let (head, tail) = ranking.split_at_mut(depth);
        for hit in head.iter_mut() {
            hit.score = scores.by_ref().take(passages(hit).len()).fold(f32::MIN, f32::max).into();
        }
        head.sort_unstable_by(best_first);
        let lowest = head.last().map_or(0.0, |hit| hit.score);
        for (hit, steps) in tail.iter_mut().zip(1u32..) {
            hit.score = lowest - f64::from(steps);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_head_moves_and_scores_still_fall() {
        let corpus = Corpus::new(
            ["dddd", "ccc", "bb", "a"].map(|text| (text.to_owned(), vec![text.to_owned()])).to_vec(),
        );
        let hit = |document| Hit { document, passage: document, score: 50.0 };
        let mut rankings = [vec![hit(3), hit(2), hit(1), hit(0)], vec![], vec![hit(1)]];
        let by_length =
            |pairs: &[(&str, &str)]| Ok(pairs.iter().map(|(_, passage)| passage.len() as f32).collect());
        rerank(&corpus, &["q", "r", "s"], &mut rankings, 2, Reread::Found, by_length).unwrap();
        let found =
            rankings.map(|ranking| ranking.iter().map(|hit| (hit.document, hit.score)).collect::<Vec<_>>());
        assert_eq!(found, [vec![(2, 2.0), (3, 1.0), (1, 0.0), (0, -1.0)], vec![], vec![(1, 3.0)]]);
    }
}
