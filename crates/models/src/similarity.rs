//! How near two embeddings are.

use falsum_cuda::protocol::Fault;
use falsum_evidence::{Error, Result};
use ndarray::{Array2, ArrayView1, ArrayView2, ArrayViewMut2, Axis};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::card::{Card, OnCard, blocked};
use crate::encoder::cpu::{Finish, Matrix, Panels, native_width};

/// Documents that one thread takes at a time.
const DOCUMENTS_A_TASK: usize = 192;
/// PyTorch's floor on a length that it divides by.
pub(crate) const SHORTEST_LENGTH: f32 = 1e-12;

/// The similarities of sentence-transformers. Distances are negated, so that higher is always nearer.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Similarity {
    /// The cosine of their angle.
    #[default]
    Cosine,
    /// Their inner product.
    Dot,
    /// Minus their distance.
    Euclidean,
    /// Minus the sum of their differences.
    Manhattan,
}

/// The cosine of the angle between two vectors; 0 if either is zero.
pub fn cosine(a: ArrayView1<f32>, b: ArrayView1<f32>) -> f64 {
    let dot = |a: ArrayView1<f32>, b: ArrayView1<f32>| -> f64 {
        a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum()
    };
    let lengths = (dot(a, a) * dot(b, b)).sqrt();
    if lengths > 0.0 { (dot(a, b) / lengths).clamp(-1.0, 1.0) } else { 0.0 }
}

/// A vector's length, never zero.
pub(crate) fn length(vector: ArrayView1<f32>) -> f32 {
    vector.dot(&vector).sqrt().max(SHORTEST_LENGTH)
}

impl Similarity {
    pub(crate) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "cosine" => Self::Cosine,
            "dot" | "dot_product" => Self::Dot,
            "euclidean" => Self::Euclidean,
            "manhattan" => Self::Manhattan,
            _ => return None,
        })
    }

    /// Queries × documents. For Falsum's own crates; no part of the public promise.
    #[doc(hidden)]
    pub fn on_cpu(self, queries: ArrayView2<f32>, documents: ArrayView2<f32>) -> Result<Array2<f32>> {
        self.between(queries, documents, None)
    }

    pub(crate) fn between(
        self,
        queries: ArrayView2<f32>,
        documents: ArrayView2<f32>,
        card: Option<&Card>,
    ) -> Result<Array2<f32>> {
        if queries.ncols() != documents.ncols() {
            return Err(Error::unexpected("the queries and the documents have different dimensions"));
        }
        let (queries, documents) = (queries.as_standard_layout(), documents.as_standard_layout());
        let (queries, documents) = (queries.view(), documents.view());
        if queries.is_empty() || documents.is_empty() {
            return Ok(Array2::zeros((queries.nrows(), documents.nrows())));
        }
        let mut scores = match (self, card) {
            (Self::Manhattan, _) => return Ok(manhattan(queries, documents)),
            (_, None) => dots_on_cpu(queries, documents),
            (_, Some(card)) => in_halves(queries, documents, &|queries, documents| {
                card.dots(in_row_order(queries), in_row_order(documents), queries.ncols())
            })?,
        };
        if self != Self::Dot {
            self.apply_lengths(queries, documents, &mut scores);
        }
        Ok(scores)
    }

    fn apply_lengths(self, queries: ArrayView2<f32>, documents: ArrayView2<f32>, dots: &mut Array2<f32>) {
        let lengths: Vec<f32> = documents.rows().into_iter().map(length).collect();
        let dots = dots.as_slice_mut().expect("a new matrix is in row order");
        dots.par_chunks_mut(lengths.len()).enumerate().for_each(|(query, row)| {
            let query = length(queries.row(query));
            for (score, document) in row.iter_mut().zip(&lengths) {
                *score = match self {
                    Self::Cosine => *score / (query * document),
                    _ => -(query * query + document * document - 2.0 * *score).max(0.0).sqrt(),
                };
            }
        });
    }
}

fn in_row_order<'a>(matrix: ArrayView2<'a, f32>) -> &'a [f32] {
    matrix.to_slice().expect("`between` put it in row order")
}

/// Fills a queries × documents matrix in parallel, a few documents at a time.
fn by_documents(
    queries: usize,
    documents: ArrayView2<f32>,
    fill: &(dyn Fn(ArrayView2<f32>, ArrayViewMut2<f32>) + Sync),
) -> Array2<f32> {
    let mut scores = Array2::zeros((queries, documents.nrows()));
    let columns = scores.axis_chunks_iter_mut(Axis(1), DOCUMENTS_A_TASK);
    let tasks: Vec<_> = documents.axis_chunks_iter(Axis(0), DOCUMENTS_A_TASK).zip(columns).collect();
    tasks.into_par_iter().for_each(|(documents, scores)| fill(documents, scores));
    scores
}

fn dots_on_cpu(queries: ArrayView2<f32>, documents: ArrayView2<f32>) -> Array2<f32> {
    let columns = queries.ncols();
    let panels = Panels::from_vectors(in_row_order(queries), columns, native_width());
    by_documents(queries.nrows(), documents, &|documents, mut scores| {
        let mut dots = Panels::default();
        panels.multiply(Matrix { values: in_row_order(documents), columns }, Finish::default(), &mut dots);
        for (query, mut row) in scores.rows_mut().into_iter().enumerate() {
            row.iter_mut().zip(dots.token(query)).for_each(|(score, dot)| *score = dot);
        }
    })
}

type Dots<'a> = &'a dyn Fn(ArrayView2<f32>, ArrayView2<f32>) -> OnCard<Vec<f32>>;

/// Halves the longer side of the product until the card has the memory for it.
fn in_halves(queries: ArrayView2<f32>, documents: ArrayView2<f32>, dots: Dots) -> Result<Array2<f32>> {
    let (rows, columns) = (queries.nrows(), documents.nrows());
    let (axis, first, second) = match dots(queries, documents) {
        Ok(dots) => return Array2::from_shape_vec((rows, columns), dots).map_err(Error::unexpected),
        Err(fault) if rows * columns == 1 || fault != Fault::OutOfMemory => return Err(blocked(fault)),
        Err(_) if rows > columns => {
            let (first, second) = queries.split_at(Axis(0), rows / 2);
            (Axis(0), in_halves(first, documents, dots)?, in_halves(second, documents, dots)?)
        }
        Err(_) => {
            let (first, second) = documents.split_at(Axis(0), columns / 2);
            (Axis(1), in_halves(queries, first, dots)?, in_halves(queries, second, dots)?)
        }
    };
    let joined = ndarray::concatenate(axis, &[first.view(), second.view()]).map_err(Error::unexpected)?;
    Ok(joined.as_standard_layout().into_owned())
}

pub(crate) fn manhattan(queries: ArrayView2<f32>, documents: ArrayView2<f32>) -> Array2<f32> {
    by_documents(queries.nrows(), documents, &|documents, mut scores| {
        for ((query, document), score) in scores.indexed_iter_mut() {
            let pairs = queries.row(query).into_iter().zip(documents.row(document));
            *score = -pairs.map(|(a, b)| (a - b).abs()).sum::<f32>();
        }
    })
}

#[cfg(test)]
mod tests {
    use falsum_testkit::assert_close;

    use super::*;

    #[test]
    fn every_similarity_equals_its_definition() {
        let mut rng = falsum_stats::Rng::new(5);
        let queries = Array2::from_shape_simple_fn((19, 13), || rng.normal() as f32);
        // Column order, and more rows than one task takes.
        let documents = Array2::from_shape_simple_fn((13, 401), || rng.normal() as f32).reversed_axes();
        let (card, all) = (Card::stand_in(), <Similarity as clap::ValueEnum>::value_variants());
        for (similarity, card) in all.iter().flat_map(|each| [(each, None), (each, Some(&card))]) {
            let scores = similarity.between(queries.view(), documents.view(), card).unwrap();
            assert_eq!(scores.dim(), (19, 401));
            for ((query, document), &score) in scores.indexed_iter() {
                let (a, b) = (queries.row(query), documents.row(document));
                let expected = match similarity {
                    Similarity::Cosine => cosine(a, b) as f32,
                    Similarity::Dot => a.dot(&b),
                    Similarity::Euclidean => -(&a - &b).pow2().sum().sqrt(),
                    Similarity::Manhattan => -(&a - &b).abs().sum(),
                };
                assert_close(score.into(), expected.into(), 2e-5);
            }
        }
    }

    #[test]
    fn a_product_is_the_same_however_little_memory_a_card_has() {
        let matrix = Array2::from_shape_fn((7, 5), |(row, column)| (row * 3 + column) as f32);
        let queries = matrix.slice(ndarray::s![..3, ..]);
        let with_room_for = |scores: usize| {
            in_halves(queries, matrix.view(), &|queries, documents| {
                if queries.nrows() * documents.nrows() > scores {
                    return Err(Fault::OutOfMemory);
                }
                Ok(dots_on_cpu(queries, documents).into_iter().collect())
            })
        };
        for scores in [21, 20, 5, 1] {
            let dots = with_room_for(scores).unwrap();
            assert!(dots.is_standard_layout());
            assert_eq!(dots, dots_on_cpu(queries, matrix.view()));
        }
        assert_eq!(with_room_for(0).unwrap_err().kind(), falsum_evidence::ErrorKind::Blocked);
    }

    #[test]
    fn a_zero_vector_is_near_nothing() {
        let (zero, one) = (Array2::zeros((1, 2)), Array2::ones((1, 2)));
        assert_eq!(cosine(zero.row(0), one.row(0)), 0.0);
        assert_eq!(Similarity::Cosine.between(zero.view(), one.view(), None).unwrap()[[0, 0]], 0.0);
    }
}
