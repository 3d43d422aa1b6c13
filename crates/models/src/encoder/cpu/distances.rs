//! DeBERTa's two terms of an attention score: the query against the distance as a key, and the key
//! against the distance as a query.
//!
//! A layer's projections of the distances depend on no text, so they are computed once. They are laid out
//! by distance and not by bucket, which makes each term a plain product, read along its diagonals.

use std::ops::Range;

use rten_simd::{Isa, SimdOp};

use super::attention::{Strip, dot_products};
use super::norm::LayerNorm;
use super::product::LINE;
use super::{Panels, project};
use crate::encoder::Activation;
use crate::encoder::parts::{Layer, Linear};
use crate::encoder::relative::RelativePositions;

/// Tiles hang over both ends of a sequence by less than this many tokens.
const MARGIN: usize = 4 * LINE;

/// One layer's projections of every distance: a row for each feature, by query − key.
pub(super) struct Distances {
    as_keys: Vec<f32>,
    as_queries: Vec<f32>,
    stride: usize,
    /// The place of distance 0 in a row.
    origin: usize,
}

/// One head's share of [`Distances`].
#[derive(Clone, Copy)]
pub(super) struct HeadDistances<'a> {
    as_keys: Strip<'a>,
    as_queries: Strip<'a>,
    origin: usize,
}

impl Distances {
    /// `factor` is what the tokens' queries are multiplied by.
    pub fn new(positions: &RelativePositions, layer: &Layer, factor: f32, width: usize) -> Self {
        let features = layer.key.inputs;
        let mut buckets = Panels::from_vectors(positions.vectors.as_slice(), features, width);
        if let Some(norm) = &positions.norm {
            LayerNorm { norm, panels: buckets.values_mut(), width }.dispatch();
        }
        let origin = positions.longest + MARGIN;
        // An odd number of cache lines, so that the rows don't evict each other.
        let stride = ((2 * origin).div_ceil(LINE) | 1) * LINE;
        let order: Vec<_> =
            (0..stride).map(|place| positions.bucket(place as isize - origin as isize)).collect();
        let by_distance = |linear: &Linear, factor: f32| {
            let mut projected = Panels::default();
            project(linear, Activation::Identity, &buckets, &mut projected);
            let mut rows = Vec::with_capacity(features * stride);
            for feature in 0..features {
                let by_bucket: Vec<_> = projected.feature(feature).collect();
                rows.extend(order.iter().map(|&bucket| by_bucket[bucket] * factor));
            }
            rows
        };
        Self {
            as_keys: by_distance(&layer.key, 1.0),
            as_queries: by_distance(&layer.query, factor),
            stride,
            origin,
        }
    }

    pub fn of_head(&self, features: &Range<usize>) -> HeadDistances<'_> {
        let rows = features.start * self.stride..features.end * self.stride;
        let [as_keys, as_queries] = [&self.as_keys, &self.as_queries].map(|values| Strip {
            values: &values[rows.clone()],
            stride: self.stride,
            first: 0,
        });
        HeadDistances { as_keys, as_queries, origin: self.origin }
    }
}

/// Each key of one sequence against every distance at which it has a query.
#[derive(Default)]
pub(super) struct KeyTerms {
    /// A row for each key. The rows of a tile all start at the distance of its last key from query 0.
    values: Vec<f32>,
    stride: usize,
    tile: usize,
}

impl HeadDistances<'_> {
    /// Computes the keys' terms, for `counts` of keys and of queries.
    #[inline(always)]
    pub fn meet_keys<I: Isa, const ROWS: usize, const VECTORS: usize>(
        self,
        isa: I,
        keys: Strip,
        [key_count, query_count]: [usize; 2],
        width: usize,
        terms: &mut KeyTerms,
    ) {
        let reach = query_count + ROWS - 1;
        // The last vector of queries is read whole, so a row has a panel to spare.
        (terms.stride, terms.tile) = (reach.next_multiple_of(width) + width, ROWS);
        terms.values.resize(key_count.next_multiple_of(ROWS) * terms.stride, 0.0);
        for (tile, rows) in terms.values.chunks_exact_mut(ROWS * terms.stride).enumerate() {
            let nearest = self.origin - (tile * ROWS + ROWS - 1);
            for column in (0..reach).step_by(width) {
                let (keys, distances) =
                    (keys.starting_at(tile * ROWS), self.as_queries.starting_at(nearest + column));
                dot_products::<I, ROWS, VECTORS>(isa, keys, distances, &mut rows[column..], terms.stride);
            }
        }
    }

    /// Adds both terms to `scores`, which has a row of `width` for each key. The queries start at `position`.
    #[inline(always)]
    pub fn add_terms<I: Isa, const ROWS: usize, const VECTORS: usize>(
        self,
        isa: I,
        (queries, position): (Strip, usize),
        (key_terms, query_terms): (&KeyTerms, &mut Vec<f32>),
        scores: &mut [f32],
        width: usize,
    ) {
        let keys = scores.len() / width;
        // Row r holds each query against the distance of the first query from the last key, plus r.
        query_terms.resize((keys + width - 1).next_multiple_of(ROWS) * width, 0.0);
        let nearest = self.origin + position - (keys - 1);
        for (tile, rows) in query_terms.chunks_exact_mut(ROWS * width).enumerate() {
            dot_products::<I, ROWS, VECTORS>(
                isa,
                self.as_keys.starting_at(nearest + tile * ROWS),
                queries,
                rows,
                width,
            );
        }
        for (key, scores) in scores.chunks_exact_mut(width).enumerate() {
            let diagonal = &query_terms[(keys - 1 - key) * width..][..width * width];
            let start = key * key_terms.stride + position + key_terms.tile - 1 - key % key_terms.tile;
            for (lane, (score, of_key)) in
                scores.iter_mut().zip(&key_terms.values[start..][..width]).enumerate()
            {
                *score += of_key + diagonal[lane * (width + 1)];
            }
        }
    }
}
