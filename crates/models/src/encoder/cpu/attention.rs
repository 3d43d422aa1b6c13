//! Attention within each packed sequence, one head and a few vectors of queries at a time.
//!
//! A long sequence's keys are taken in blocks that stay in cache, with a running softmax (Milakov and
//! Gimelshein 2018). Keys that the mask hides from a whole panel of queries are never read.

use std::f32::consts::LOG2_E;
use std::ops::Range;

use rayon::prelude::*;
use rten_simd::ops::{BitOps, FloatOps, NumOps};
use rten_simd::{Isa, SimdOp};

use super::Panels;
use super::distances::{Distances, HeadDistances, KeyTerms};
use super::functions::exp2;
use super::product::{LINE, add_products, load_vectors, store_vectors};
use crate::encoder::parts::{DistanceBias, Mask};

/// 2 to this power changes no sum, and keeps products clear of subnormal numbers, which are slow.
const LOWEST_EXPONENT: f32 = -72.0;
/// A head's keys and values for so many tokens fit in the second-level cache.
const KEY_BLOCK: usize = 512;
/// With fewer tokens than this, attention is too small a part of a layer to share among threads.
const SHARED_FROM: usize = 256;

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

    /// Where the queries are in the sequence.
    pub fn positions(&self) -> Range<usize> {
        self.first_position..self.first_position + self.queries.len()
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
    /// Between blocks of keys, each query's highest score so far, and the sum of its weights.
    highest: Vec<f32>,
    totals: Vec<f32>,
    /// By query − key, from the most negative; empty if the model has none.
    bias: Vec<f32>,
    /// A row for each key, in powers of two.
    scores: Panels,
    key_terms: KeyTerms,
    query_terms: Vec<f32>,
}

/// What a layer's queries attend to, and how.
#[derive(Clone, Copy)]
pub(super) struct Attention<'a> {
    pub head_size: usize,
    /// What makes a query's product with a key a power of two.
    pub query_factor: f32,
    pub mask: Mask,
    pub distance_bias: Option<&'a DistanceBias>,
    pub distances: Option<&'a Distances>,
    pub spans: &'a [Span],
    pub keys: &'a Panels,
    pub values: &'a Panels,
}

/// Replaces each query of some heads by its mix of its sequence's values.
pub(super) struct Heads<'a> {
    attention: Attention<'a>,
    /// Each head's number, and its share of each panel.
    queries: Vec<(usize, Vec<&'a mut [f32]>)>,
    heads_a_key_head: usize,
    workspace: &'a mut Workspace,
}

/// Some vectors of one sequence's queries, against some of its keys.
struct Meeting<'a> {
    span: &'a Span,
    /// The first query's place in the batch, and its position in the sequence.
    first: usize,
    position: usize,
    /// By position.
    keys: Range<usize>,
    /// Whether these are the first keys that the queries see, and the last.
    opens: bool,
    closes: bool,
    mask: Mask,
    distances: Option<HeadDistances<'a>>,
}

impl<'a> Attention<'a> {
    pub fn of(self, queries: &'a mut Panels, workspace: &'a mut Workspace) -> Heads<'a> {
        let heads_a_key_head = queries.features() / self.keys.features();
        let queries = queries.heads_mut(self.head_size).into_iter().enumerate().collect();
        Heads { attention: self, queries, heads_a_key_head, workspace }
    }
}

impl Heads<'_> {
    /// Shares the heads among threads. Each is still one thread's, so no bit changes.
    pub fn dispatch_among(self, threads: usize) {
        if threads == 1 || self.attention.keys.tokens() < SHARED_FROM {
            return self.dispatch();
        }
        let Self { attention, queries, heads_a_key_head, .. } = self;
        let share = queries.len().div_ceil(threads);
        queries.into_par_iter().chunks(share).for_each(|queries| {
            Heads { attention, queries, heads_a_key_head, workspace: &mut Workspace::default() }.dispatch();
        });
    }
}

impl SimdOp for Heads<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let Self { attention, queries, heads_a_key_head, workspace } = self;
        let Attention { head_size: size, query_factor, distance_bias, distances, spans, keys, values, mask } =
            attention;
        let (width, mut loaded) = (keys.width(), None);
        for (head, mut panels) in queries {
            workspace.queries.read(isa, panels.iter().map(|panel| &**panel), [size, width], query_factor);
            let key_head = head / heads_a_key_head;
            if loaded.replace(key_head) != Some(key_head) {
                workspace.keys.read(isa, keys.head(key_head, size), [size, width], 1.0);
                workspace.values.read(isa, values.head(key_head, size), [size, width], 1.0);
            }
            workspace.mixed.reshape(size, panels.len() * width, width);
            workspace.highest.resize(workspace.mixed.stride, 0.0);
            workspace.totals.resize(workspace.mixed.stride, 0.0);
            let distances = distances.map(|distances| distances.of_head(&(head * size..(head + 1) * size)));
            // A vector may run past its sequence's end. Sequences go in order, so the next overwrites that.
            for span in spans {
                workspace.bias.clear();
                workspace
                    .bias
                    .extend(distance_bias.iter().flat_map(|bias| bias.of_head(head, span.keys.len())));
                workspace.attend_within(isa, span, mask, distances, width);
            }
            workspace.mixed.write(isa, &mut panels, width);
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
    fn read<'a, I: Isa>(
        &mut self,
        isa: I,
        panels: impl ExactSizeIterator<Item = &'a [f32]>,
        [features, width]: [usize; 2],
        factor: f32,
    ) {
        let ops = isa.f32();
        self.reshape(features, panels.len() * width, width);
        for (panel, values) in panels.enumerate() {
            let from = values.chunks_exact(width);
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
    fn write<I: Isa>(&self, isa: I, panels: &mut [&mut [f32]], width: usize) {
        let ops = isa.f32();
        for (panel, values) in panels.iter_mut().enumerate() {
            let to = values.chunks_exact_mut(width);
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
    /// One head of one sequence.
    #[inline(always)]
    fn attend_within<I: Isa>(
        &mut self,
        isa: I,
        span: &Span,
        mask: Mask,
        distances: Option<HeadDistances>,
        width: usize,
    ) {
        let (count, lanes) = (span.keys.len(), isa.f32().len());
        if let Some(distances) = distances {
            let (keys, counts) = (self.keys.starting_at(span.keys.start), [count, span.positions().end]);
            match width / lanes {
                2 => distances.meet_keys::<I, 6, 2>(isa, keys, counts, width, &mut self.key_terms),
                _ => distances.meet_keys::<I, 8, 3>(isa, keys, counts, width, &mut self.key_terms),
            }
        }
        // The terms of distances are laid out for all of a sequence's keys at once.
        let block = if distances.is_some() { count } else { KEY_BLOCK };
        for start in (0..count).step_by(block) {
            for (first, position) in span.queries.clone().zip(span.positions()).step_by(width) {
                let seen = mask.keys_of(position..span.positions().end.min(position + width));
                let keys = seen.start.max(start)..seen.end.min(count).min(start + block);
                if keys.is_empty() {
                    continue;
                }
                let (opens, closes) = (keys.start == seen.start, keys.end == seen.end.min(count));
                let meeting = Meeting { span, first, position, keys, opens, closes, mask, distances };
                match (width / lanes, (span.queries.end - first).div_ceil(lanes)) {
                    (_, 1) => self.attend::<I, 8, 1>(isa, &meeting),
                    (2, _) => self.attend::<I, 6, 2>(isa, &meeting),
                    (_, 2) => self.attend::<I, 8, 2>(isa, &meeting),
                    _ => self.attend::<I, 8, 3>(isa, &meeting),
                }
            }
        }
    }

    #[inline(always)]
    fn attend<I: Isa, const ROWS: usize, const VECTORS: usize>(&mut self, isa: I, meeting: &Meeting) {
        let &Meeting { span, first, position, ref keys, mask, distances, .. } = meeting;
        let (count, width) = (keys.len(), VECTORS * isa.f32().len());
        self.scores.reshape(count.next_multiple_of(ROWS), width, width);
        let (from, queries) =
            (self.keys.starting_at(span.keys.start + keys.start), self.queries.starting_at(first));
        for (tile, rows) in self.scores.values_mut().chunks_exact_mut(ROWS * width).enumerate() {
            dot_products::<I, ROWS, VECTORS>(isa, from.starting_at(tile * ROWS), queries, rows, width);
        }
        let scores = &mut self.scores.values_mut()[..count * width];
        if let Some(distances) = distances {
            let terms = (&self.key_terms, &mut self.query_terms);
            distances.add_terms::<I, ROWS, VECTORS>(isa, (queries, position), terms, scores, width);
        }
        if !self.bias.is_empty() {
            for (key, scores) in keys.clone().zip(scores.chunks_exact_mut(width)) {
                let biases = &self.bias[position + span.keys.len() - 1 - key..];
                scores.iter_mut().zip(biases).for_each(|(score, bias)| *score += bias * LOG2_E);
            }
        }
        if mask != Mask::Whole {
            for (key, scores) in keys.clone().zip(scores.chunks_exact_mut(width)) {
                let seeing = mask.queries_of(key);
                let [start, end] =
                    [seeing.start, seeing.end].map(|query| query.saturating_sub(position).min(width));
                scores[..start].fill(f32::MIN);
                scores[end..].fill(f32::MIN);
            }
        }
        let (highest, totals) = (&mut self.highest[first..][..width], &mut self.totals[first..][..width]);
        if meeting.opens {
            highest.fill(f32::MIN);
            totals.fill(0.0);
        }
        let shrinkage = exponentiate::<I, VECTORS>(isa, scores, highest, totals);
        self.mix::<I, ROWS, VECTORS>(isa, meeting, shrinkage);
    }

    /// Adds the weighted values to what earlier keys gave, and after the last keys divides by the weights.
    #[inline(always)]
    fn mix<I: Isa, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        isa: I,
        meeting: &Meeting,
        shrinkage: [I::F32; VECTORS],
    ) {
        let &Meeting { span, first, ref keys, opens, closes, .. } = meeting;
        let (ops, width, count) = (isa.f32(), VECTORS * isa.f32().len(), keys.len());
        let mut factors = load_vectors::<I, VECTORS>(isa, &self.totals[first..]);
        for factor in &mut factors {
            *factor = if closes { ops.reciprocal(*factor) } else { ops.one() };
        }
        let (features, first_key) =
            (self.values.values.len() / self.values.stride, span.keys.start + keys.start);
        for first_feature in (0..features).step_by(ROWS) {
            let mut values = [&[][..]; ROWS];
            for (row, values) in values.iter_mut().enumerate() {
                let feature = (first_feature + row).min(features - 1);
                *values = &self.values.values[feature * self.values.stride + first_key..][..count];
            }
            let mut sums = [[ops.zero(); VECTORS]; ROWS];
            for (key, weights) in (0..count).zip(self.scores.values().chunks_exact(width)) {
                add_products(isa, &mut sums, |row| values[row][key], weights);
            }
            for (row, sums) in sums.iter().enumerate() {
                if first_feature + row >= features {
                    break;
                }
                let slots =
                    &mut self.mixed.values[(first_feature + row) * self.mixed.stride + first..][..width];
                for (index, &sum) in sums.iter().enumerate() {
                    let slot = &mut slots[index * ops.len()..];
                    let sum = if opens { sum } else { ops.mul_add(ops.load(slot), shrinkage[index], sum) };
                    ops.store(ops.mul(sum, factors[index]), slot);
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

/// Turns each column of scores into weights under its highest score so far, and adds them to its total.
/// Returns what earlier weights are to be multiplied by, since that score may have risen.
#[inline(always)]
fn exponentiate<I: Isa, const VECTORS: usize>(
    isa: I,
    scores: &mut [f32],
    highest_so_far: &mut [f32],
    totals: &mut [f32],
) -> [I::F32; VECTORS] {
    let (ops, width) = (isa.f32(), VECTORS * isa.f32().len());
    let earlier = load_vectors::<I, VECTORS>(isa, highest_so_far);
    let (mut highest, mut sums) = (earlier, load_vectors::<I, VECTORS>(isa, totals));
    for row in scores.chunks_exact(width) {
        for (index, highest) in highest.iter_mut().enumerate() {
            *highest = ops.max(*highest, ops.load(&row[index * ops.len()..]));
        }
    }
    let shrinkage = weights_under(isa, earlier, &highest);
    for (sum, &shrinkage) in sums.iter_mut().zip(&shrinkage) {
        *sum = ops.mul(*sum, shrinkage);
    }
    for row in scores.chunks_exact_mut(width) {
        let weights = weights_under(isa, load_vectors::<I, VECTORS>(isa, row), &highest);
        for (sum, &weight) in sums.iter_mut().zip(&weights) {
            *sum = ops.add(*sum, weight);
        }
        store_vectors(isa, &weights, row);
    }
    store_vectors(isa, &highest, highest_so_far);
    store_vectors(isa, &sums, totals);
    shrinkage
}

#[inline(always)]
fn weights_under<I: Isa, const N: usize>(
    isa: I,
    mut scores: [I::F32; N],
    highest: &[I::F32; N],
) -> [I::F32; N] {
    let ops = isa.f32();
    for (score, &highest) in scores.iter_mut().zip(highest) {
        *score = ops.max(ops.splat(LOWEST_EXPONENT), ops.sub(*score, highest));
    }
    exp2(isa, scores)
}
