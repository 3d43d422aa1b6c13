//! Attention within each packed sequence, one head and a few vectors of queries at a time.

use std::f32::consts::LOG2_E;
use std::ops::Range;

use rten_simd::ops::{BitOps, FloatOps, NumOps};
use rten_simd::{Isa, SimdOp};

use super::Panels;
use super::distances::{Distances, HeadDistances, KeyTerms};
use super::functions::exp2;
use super::product::{LINE, add_products, load_vectors, store_vectors};
use crate::encoder::parts::DistanceBias;

/// 2 to this power changes no sum, and keeps products clear of subnormal numbers, which are slow.
const LOWEST_EXPONENT: f32 = -72.0;

/// Where one sequence's tokens are in a batch. Its queries are all its tokens, or one of them.
pub(super) struct Span {
    pub queries: Range<usize>,
    pub keys: Range<usize>,
    /// The first query's position in the sequence.
    pub first_position: usize,
}

impl Span {
    pub fn end_to_end(lengths: impl Iterator<Item = usize>) -> Vec<Self> {
        let spans = lengths.scan(0, |end, length| {
            *end += length;
            Some(Self { queries: *end - length..*end, keys: *end - length..*end, first_position: 0 })
        });
        spans.collect()
    }
}

/// One head's features, a row for each, so that any run of tokens is contiguous.
#[derive(Default)]
struct Rows {
    values: Vec<f32>,
    stride: usize,
}

/// Such rows, from one of their columns on.
#[derive(Clone, Copy)]
pub(super) struct Strip<'a> {
    pub values: &'a [f32],
    pub stride: usize,
    pub first: usize,
}

impl Strip<'_> {
    pub fn starting_at(self, column: usize) -> Self {
        Self { first: self.first + column, ..self }
    }
}

/// One head's working space.
#[derive(Default)]
pub(super) struct Workspace {
    queries: Rows,
    keys: Rows,
    values: Rows,
    mixed: Rows,
    /// By query − key, from the most negative; empty if the model has none.
    bias: Vec<f32>,
    /// A row for each key, in powers of two.
    scores: Panels,
    key_terms: KeyTerms,
    query_terms: Vec<f32>,
}

/// Replaces each query by its mix of its sequence's values.
pub(super) struct Attention<'a> {
    pub heads: usize,
    /// What makes a query's product with a key a power of two.
    pub query_factor: f32,
    pub distance_bias: Option<&'a DistanceBias>,
    pub distances: Option<&'a Distances>,
    pub spans: &'a [Span],
    pub queries: &'a mut Panels,
    pub keys: &'a Panels,
    pub values: &'a Panels,
    pub workspace: &'a mut Workspace,
}

impl SimdOp for Attention<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let Self { heads, query_factor, distance_bias, distances, spans, queries, keys, values, workspace } =
            self;
        let (size, width, lanes) = (queries.features() / heads, queries.width(), isa.f32().len());
        for head in 0..heads {
            let features = head * size..(head + 1) * size;
            workspace.queries.read(isa, queries, &features, query_factor);
            workspace.keys.read(isa, keys, &features, 1.0);
            workspace.values.read(isa, values, &features, 1.0);
            workspace.mixed.reshape(size, queries.tokens(), width);
            let distances = distances.map(|distances| distances.of_head(&features));
            // A vector may run past its sequence's end. Sequences go in order, so the next overwrites that.
            for span in spans {
                workspace.bias.clear();
                workspace
                    .bias
                    .extend(distance_bias.iter().flat_map(|bias| bias.of_head(head, span.keys.len())));
                if let Some(distances) = distances {
                    let (keys, terms) =
                        (workspace.keys.starting_at(span.keys.start), &mut workspace.key_terms);
                    let counts = [span.keys.len(), span.first_position + span.queries.len()];
                    match width / lanes {
                        2 => distances.meet_keys::<I, 6, 2>(isa, keys, counts, width, terms),
                        _ => distances.meet_keys::<I, 8, 3>(isa, keys, counts, width, terms),
                    }
                }
                for first in span.queries.clone().step_by(width) {
                    match (width / lanes, (span.queries.end - first).div_ceil(lanes)) {
                        (_, 1) => workspace.attend::<I, 8, 1>(isa, span, first, distances),
                        (2, _) => workspace.attend::<I, 6, 2>(isa, span, first, distances),
                        (_, 2) => workspace.attend::<I, 8, 2>(isa, span, first, distances),
                        _ => workspace.attend::<I, 8, 3>(isa, span, first, distances),
                    }
                }
            }
            workspace.mixed.write(isa, queries, &features);
        }
    }
}

impl Rows {
    fn starting_at(&self, first: usize) -> Strip<'_> {
        Strip { values: &self.values, stride: self.stride, first }
    }

    /// Rows have a panel to spare, and an odd number of cache lines, so that they don't evict each other.
    fn reshape(&mut self, features: usize, tokens: usize, width: usize) {
        self.stride = ((tokens.next_multiple_of(width) + width).div_ceil(LINE) | 1) * LINE;
        self.values.resize(features * self.stride, 0.0);
    }

    #[inline(always)]
    fn read<I: Isa>(&mut self, isa: I, panels: &Panels, features: &Range<usize>, factor: f32) {
        let (ops, width) = (isa.f32(), panels.width());
        self.reshape(features.len(), panels.tokens(), width);
        for (panel, values) in panels.values().chunks_exact(panels.features() * width).enumerate() {
            let from = values[features.start * width..].chunks_exact(width);
            for (row, from) in self.values.chunks_exact_mut(self.stride).zip(from) {
                for (slots, from) in
                    row[panel * width..].chunks_exact_mut(ops.len()).zip(from.chunks_exact(ops.len()))
                {
                    ops.store(ops.mul(ops.load(from), ops.splat(factor)), slots);
                }
            }
        }
    }

    #[inline(always)]
    fn write<I: Isa>(&self, isa: I, panels: &mut Panels, features: &Range<usize>) {
        let (ops, width, length) = (isa.f32(), panels.width(), panels.features() * panels.width());
        for (panel, values) in panels.values_mut().chunks_exact_mut(length).enumerate() {
            let to = values[features.start * width..].chunks_exact_mut(width);
            for (row, to) in self.values.chunks_exact(self.stride).zip(to) {
                for (from, slots) in
                    row[panel * width..].chunks_exact(ops.len()).zip(to.chunks_exact_mut(ops.len()))
                {
                    ops.store(ops.load(from), slots);
                }
            }
        }
    }
}

impl Workspace {
    /// Mixes the values for the vectors of queries that start at `first`.
    #[inline(always)]
    fn attend<I: Isa, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        isa: I,
        span: &Span,
        first: usize,
        distances: Option<HeadDistances>,
    ) {
        let (count, width) = (span.keys.len(), VECTORS * isa.f32().len());
        self.scores.reshape(count.next_multiple_of(ROWS), width, width);
        let (keys, queries) = (self.keys.starting_at(span.keys.start), self.queries.starting_at(first));
        for (tile, rows) in self.scores.values_mut().chunks_exact_mut(ROWS * width).enumerate() {
            dot_products::<I, ROWS, VECTORS>(isa, keys.starting_at(tile * ROWS), queries, rows, width);
        }
        let (scores, position) = (
            &mut self.scores.values_mut()[..count * width],
            span.first_position + first - span.queries.start,
        );
        if let Some(distances) = distances {
            let terms = (&self.key_terms, &mut self.query_terms);
            distances.add_terms::<I, ROWS, VECTORS>(isa, (queries, position), terms, scores, width);
        }
        if !self.bias.is_empty() {
            for (key, scores) in scores.chunks_exact_mut(width).enumerate() {
                let biases = &self.bias[position + count - 1 - key..];
                scores.iter_mut().zip(biases).for_each(|(score, bias)| *score += bias * LOG2_E);
            }
        }
        let factors = exponentiate::<I, VECTORS>(isa, scores);
        self.mix::<I, ROWS, VECTORS>(isa, &span.keys, first, factors);
    }

    #[inline(always)]
    fn mix<I: Isa, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        isa: I,
        keys: &Range<usize>,
        first: usize,
        factors: [I::F32; VECTORS],
    ) {
        let (ops, width, count) = (isa.f32(), VECTORS * isa.f32().len(), keys.len());
        let features = self.values.values.len() / self.values.stride;
        for first_feature in (0..features).step_by(ROWS) {
            let mut values = [&[][..]; ROWS];
            for (row, values) in values.iter_mut().enumerate() {
                let feature = (first_feature + row).min(features - 1);
                *values = &self.values.values[feature * self.values.stride + keys.start..][..count];
            }
            let mut sums = [[ops.zero(); VECTORS]; ROWS];
            for (key, weights) in (0..count).zip(self.scores.values().chunks_exact(width)) {
                add_products(isa, &mut sums, |row| values[row][key], weights);
            }
            for (row, sums) in sums.iter().enumerate() {
                let feature = (first_feature + row).min(features - 1);
                let slots = &mut self.mixed.values[feature * self.mixed.stride + first..][..width];
                for (index, (&sum, &factor)) in sums.iter().zip(&factors).enumerate() {
                    ops.store(ops.mul(sum, factor), &mut slots[index * ops.len()..]);
                }
            }
        }
    }
}

/// The products of `ROWS` columns of `left` with some vectors of `right`'s, in rows of `output`.
#[inline(always)]
pub(super) fn dot_products<I: Isa, const ROWS: usize, const VECTORS: usize>(
    isa: I,
    left: Strip,
    right: Strip,
    output: &mut [f32],
    stride: usize,
) {
    let ops = isa.f32();
    let mut sums = [[ops.zero(); VECTORS]; ROWS];
    for (of_left, of_right) in
        left.values.chunks_exact(left.stride).zip(right.values.chunks_exact(right.stride))
    {
        let weights = &of_left[left.first..][..ROWS];
        add_products(isa, &mut sums, |row| weights[row], &of_right[right.first..]);
    }
    for (row, sums) in sums.iter().enumerate() {
        store_vectors(isa, sums, &mut output[row * stride..]);
    }
}

/// Softmax down each column, in place, but for its last step: returns what each is to be multiplied by.
#[inline(always)]
fn exponentiate<I: Isa, const VECTORS: usize>(isa: I, scores: &mut [f32]) -> [I::F32; VECTORS] {
    let (ops, width) = (isa.f32(), VECTORS * isa.f32().len());
    let (mut highest, mut sums) = ([ops.splat(f32::MIN); VECTORS], [ops.zero(); VECTORS]);
    for row in scores.chunks_exact(width) {
        for (index, highest) in highest.iter_mut().enumerate() {
            *highest = ops.max(*highest, ops.load(&row[index * ops.len()..]));
        }
    }
    for row in scores.chunks_exact_mut(width) {
        let mut powers = load_vectors::<I, VECTORS>(isa, row);
        for (power, &highest) in powers.iter_mut().zip(&highest) {
            *power = ops.max(ops.splat(LOWEST_EXPONENT), ops.sub(*power, highest));
        }
        let weights = exp2(isa, powers);
        for (sum, &weight) in sums.iter_mut().zip(&weights) {
            *sum = ops.add(*sum, weight);
        }
        store_vectors(isa, &weights, row);
    }
    for sum in &mut sums {
        *sum = ops.reciprocal(*sum);
    }
    sums
}
