//! The inner loop of exact search: which of these documents reach each query's floor?
//!
//! The encoder's matrix product gives a small tile of scores, which is sifted while it is still in the
//! cache. Few pass, so no matrix of scores is ever stored.

use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;

use crate::Similarity;
use crate::encoder::cpu::{Finish, Matrix, Panels, native_width};
use crate::similarity::{SHORTEST_LENGTH, length, manhattan};

/// The queries and the documents of a tile. It is a multiple of every kernel's shape, and with vectors of
/// 384 numbers, both sides and their scores fit a 512 KiB cache.
const TILE: usize = 96;

/// Queries, laid out to meet any number of documents.
pub struct Scanner {
    similarity: Similarity,
    queries: Array2<f32>,
    tiles: Vec<Panels>,
}

/// A document that reached a query's floor.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Near {
    /// The query's row.
    pub query: u32,
    /// The document's row in its block.
    pub document: u32,
    /// It orders one query's documents as their scores do. See [`Scanner::scores`].
    pub key: f32,
}

/// What was found in one block of documents.
#[derive(Debug, Default)]
pub struct Scan {
    /// In the same order on any number of threads.
    pub near: Vec<Near>,
    /// The length of each document. It isn't finite if one of its numbers isn't.
    pub lengths: Vec<f32>,
}

impl Scanner {
    /// Takes a row for each query, of one number or more.
    pub fn new(queries: ArrayView2<f32>, similarity: Similarity) -> Self {
        let mut queries = queries.as_standard_layout().into_owned();
        if similarity == Similarity::Cosine {
            for mut query in queries.rows_mut() {
                let length = length(query.view());
                query /= length;
            }
        }
        let (values, columns) = (queries.as_slice().expect("it is in row order"), queries.ncols());
        let tiles =
            values.chunks(TILE * columns).map(|tile| Panels::from_vectors(tile, columns, native_width()));
        Self { similarity, tiles: tiles.collect(), queries }
    }

    /// Finds every document whose key for a query is at least that query's floor.
    pub fn scan(&self, documents: ArrayView2<f32>, floors: &[f32]) -> Scan {
        assert_eq!((floors.len(), documents.ncols()), self.queries.dim(), "the shapes must agree");
        let mut floors = floors.to_vec();
        floors.resize(self.tiles.len() * TILE, f32::INFINITY);
        let documents = documents.as_standard_layout();
        let tiles: Vec<_> = documents.axis_chunks_iter(Axis(0), TILE).collect();
        let scan = |dots: &mut Panels, (number, tile): (usize, ArrayView2<f32>)| {
            self.scan_tile(tile, number * TILE, &floors, dots)
        };
        let scans: Vec<Scan> =
            tiles.into_par_iter().enumerate().with_max_len(2).map_init(Panels::default, scan).collect();
        let mut all = Scan::default();
        for Scan { near, lengths } in scans {
            all.near.extend(near);
            all.lengths.extend(lengths);
        }
        all
    }

    fn scan_tile(&self, documents: ArrayView2<f32>, first: usize, floors: &[f32], dots: &mut Panels) -> Scan {
        let lengths: Vec<f32> = documents.rows().into_iter().map(|row| row.dot(&row).sqrt()).collect();
        let mut near = Vec::new();
        let mut offer = |query: usize, document: usize, key: f32| {
            if key >= floors[query] && query < self.queries.nrows() {
                near.push(Near { query: query as u32, document: (first + document) as u32, key });
            }
        };
        if self.similarity == Similarity::Manhattan {
            let keys = manhattan(self.queries.view(), documents);
            keys.indexed_iter().for_each(|((query, document), &key)| offer(query, document, key));
            return Scan { near, lengths };
        }
        // A key is scale · dot + shift.
        let line = |&length: &f32| match self.similarity {
            Similarity::Cosine => (1.0 / length.max(SHORTEST_LENGTH), 0.0),
            Similarity::Euclidean => (1.0, -0.5 * length * length),
            _ => (1.0, 0.0),
        };
        let lines: Vec<(f32, f32)> = lengths.iter().map(line).collect();
        let values = documents.to_slice().expect("`scan` put it in row order");
        for (number, queries) in self.tiles.iter().enumerate() {
            queries.multiply(Matrix { values, columns: documents.ncols() }, Finish::default(), dots);
            let width = dots.width();
            for (panel, dots) in dots.values().chunks_exact(width * lines.len()).enumerate() {
                let first_query = number * TILE + panel * width;
                let floors = &floors[first_query..][..width];
                for (document, (dots, &(scale, shift))) in dots.chunks_exact(width).zip(&lines).enumerate() {
                    let keys = dots.iter().map(|dot| scale * dot + shift);
                    // Without a branch, this compiles to vector instructions.
                    if keys.clone().zip(floors).fold(false, |any, (key, &floor)| any | (key >= floor)) {
                        keys.zip(first_query..).for_each(|(key, query)| offer(query, document, key));
                    }
                }
            }
        }
        Scan { near, lengths }
    }

    /// The function from a key of this query to the similarity that it stands for.
    pub fn scores(&self, query: usize) -> impl Fn(f64) -> f64 {
        let own: f64 = self.queries.row(query).iter().map(|&value| f64::from(value).powi(2)).sum();
        move |key| {
            // Rounding can make a tiny square negative. Its sign is kept, so that no two keys become a tie.
            let square = own - 2.0 * key;
            if self.similarity == Similarity::Euclidean { -square.abs().sqrt().copysign(square) } else { key }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_what_the_whole_matrix_has_above_each_floor() {
        let mut rng = falsum_stats::Rng::new(5);
        let queries = Array2::from_shape_simple_fn((TILE + 5, 13), || rng.normal() as f32);
        let documents = Array2::from_shape_simple_fn((2 * TILE + 7, 13), || rng.normal() as f32);
        for similarity in [Similarity::Cosine, Similarity::Dot, Similarity::Euclidean, Similarity::Manhattan]
        {
            let scores = similarity.between(queries.view(), documents.view(), None).unwrap();
            let scanner = Scanner::new(queries.view(), similarity);
            let all = scanner.scan(documents.view(), &[f32::NEG_INFINITY; TILE + 5]).near;
            assert_eq!(all.len(), scores.len());
            let mut floors = [0.0; TILE + 5];
            for &Near { query, document, key } in &all {
                let expected = scores[[query as usize, document as usize]];
                falsum_testkit::assert_close(
                    scanner.scores(query as usize)(key.into()),
                    expected.into(),
                    2e-5,
                );
                if query == document {
                    floors[query as usize] = key;
                }
            }
            let above: Vec<_> =
                all.into_iter().filter(|near| near.key >= floors[near.query as usize]).collect();
            assert_eq!(scanner.scan(documents.view(), &floors).near, above);
        }
    }
}
