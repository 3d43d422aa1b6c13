//! Exact nearest neighbours, one block of passages at a time.

use falsum_evidence::Result;
use falsum_evidence::interrupt::checkpoint;
use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;

use crate::ranking::TopK;
use crate::{Corpus, Hit, Ranking};

/// With these two, a tile of scores takes 16 MiB however large the job is.
const PASSAGE_BLOCK: usize = 4096;
const QUERY_BLOCK: usize = 1024;

/// The best `k` documents for each row of `queries`.
///
/// `embed` gives a row for each passage. `similarity` takes queries and passages, and gives a row of
/// scores for each query. Only one block of passages is ever held as embeddings.
pub fn dense_search(
    corpus: &Corpus,
    queries: ArrayView2<f32>,
    k: usize,
    mut embed: impl FnMut(&[String]) -> Result<Array2<f32>>,
    similarity: impl Fn(ArrayView2<f32>, ArrayView2<f32>) -> Result<Array2<f32>>,
) -> Result<Vec<Ranking>> {
    let mut tops: Vec<_> = (0..queries.nrows()).map(|_| TopK::new(k)).collect();
    for (block, texts) in corpus.passages().chunks(PASSAGE_BLOCK).enumerate() {
        let passages = embed(texts)?;
        for (tops, queries) in
            tops.chunks_mut(QUERY_BLOCK).zip(queries.axis_chunks_iter(Axis(0), QUERY_BLOCK))
        {
            checkpoint();
            let scores = similarity(queries, passages.view())?;
            tops.par_iter_mut().enumerate().for_each(|(query, top)| {
                for (passage, &score) in (block * PASSAGE_BLOCK..).zip(scores.row(query)) {
                    top.offer(Hit { document: corpus.document_of(passage), passage, score: score.into() });
                }
            });
        }
    }
    Ok(tops.into_par_iter().map(TopK::into_ranking).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_nearest_points_on_a_line_across_block_edges() {
        let count = PASSAGE_BLOCK + 100;
        let corpus =
            Corpus::new((0..count).map(|index| (format!("{index:05}"), vec![index.to_string()])).collect());
        let points =
            |places: Vec<usize>| Array2::from_shape_fn((places.len(), 1), |(row, _)| places[row] as f32);
        let targets: Vec<_> = (0..QUERY_BLOCK + 3).map(|query| 1 + query * 4).collect();
        let rankings = dense_search(
            &corpus,
            points(targets.clone()).view(),
            3,
            |texts| Ok(points(texts.iter().map(|text| text.parse().unwrap()).collect())),
            |queries, passages| Ok(-(&queries - &passages.t()).mapv(f32::abs)),
        );
        for (ranking, target) in rankings.unwrap().iter().zip(targets) {
            let found: Vec<usize> =
                ranking.iter().map(|hit| corpus.id(hit.document).parse().unwrap()).collect();
            assert_eq!(found, [target, target + 1, target - 1]);
        }
    }
}
