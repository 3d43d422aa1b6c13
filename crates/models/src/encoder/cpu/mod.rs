//! The encoder on the CPU.
//!
//! Sequences are packed end to end without padding, and each thread takes a batch through every layer.
//! A vector register holds one feature of several tokens (see [`Panels`]), so no operation mixes its
//! lanes: a sequence gets the same bits alone, in any batch and on any number of threads.

mod attention;
mod distances;
mod functions;
mod int8;
mod norm;
mod panels;
mod product;
mod rotation;
#[cfg(test)]
mod tests;
mod vnni;

use std::f32::consts::LOG2_E;
use std::ops::Range;
use std::sync::{Mutex, OnceLock};

use falsum_evidence::Result;
use rayon::prelude::*;
use rten_simd::SimdOp;

pub(crate) use norm::normalize;
pub(crate) use panels::Panels;
pub(crate) use product::{Finish, Matrix, native_width};
pub(crate) use vnni::Instructions;

use super::parts::{Layer, Linear, Norm, Positions, Transformer};
use super::{Activation, Deliver, Encoder, Pooling};
use crate::text::Sequence;
use attention::{Attention, Span, Workspace};
use distances::Distances;
use int8::{Grain, RoundedMatrix, RoundedTokens};
use panels::Group;
use product::{Floats, Product};
use rotation::Rotations;

/// Larger batches gain nothing, and take longer to lose when a run is interrupted.
const LARGEST_BATCH: usize = 768;
/// Below this, reading the weights takes longer than using them.
const SMALLEST_BATCH: usize = 64;
/// Every batch reads all the weights, so none shrinks below this while each thread can have one.
const SMALLEST_THRIFTY_BATCH: usize = 192;
/// A product is cut into no more parts than this, or waking the threads would outweigh their work.
const MOST_SHARING: usize = 8;

pub(super) struct Packed {
    model: Transformer,
    pooling: Pooling,
    width: usize,
    /// For each layer, its weights in int8, in the order of [`Part`]. Empty in f32.
    rounded: Vec<Vec<RoundedMatrix>>,
    instructions: Instructions,
    /// For each layer of a model with relative positions.
    distances: Vec<OnceLock<Distances>>,
}

/// One of a layer's products.
#[derive(Clone, Copy)]
enum Part {
    Query,
    Key,
    Value,
    Mix,
    Widen,
    Narrow,
    Gate,
}

impl Part {
    /// A layer's products, in this order. It may have no gate.
    fn all(layer: &Layer) -> impl Iterator<Item = &Linear> {
        [&layer.query, &layer.key, &layer.value, &layer.mix, &layer.widen, &layer.narrow]
            .into_iter()
            .chain(&layer.gate)
    }

    fn of(self, layer: &Layer) -> &Linear {
        Self::all(layer).nth(self as usize).expect("only a layer with a gate is asked for it")
    }
}

/// A thread's activations. They are reused from batch to batch.
#[derive(Default)]
struct Buffers {
    states: Panels,
    /// A group's states after a norm that leaves the residual as it is.
    normed: Panels,
    queries: Panels,
    keys: Panels,
    values: Panels,
    wide: Panels,
    gates: Panels,
    products: Products,
    workspace: Workspace,
    rotations: Rotations,
}

/// How a thread does its products.
#[derive(Default)]
struct Products {
    rounded: RoundedTokens,
    /// Whether it offers parts of each to threads that have no batch, as when there is one short text.
    are_shared: bool,
}

impl Encoder for Packed {
    /// On all threads, or they would wait for each other at every layer of the first batch.
    fn prepare(&self) {
        self.model.layers.par_iter().enumerate().for_each(|(index, layer)| {
            Part::all(layer).for_each(|linear| _ = linear.matrix());
            self.distances(index);
        });
    }

    fn encode(&self, sequences: &[&Sequence], deliver: Deliver) -> Result<()> {
        let threads = rayon::current_num_threads();
        let lengths: Vec<_> = sequences.iter().map(|sequence| sequence.len()).collect();
        let queue = Mutex::new(batches(&lengths, threads).into_iter());
        let next = || queue.lock().ok().and_then(|mut queue| Some((queue.next()?, queue.len())));
        (0..threads).into_par_iter().with_max_len(1).try_for_each(|_| {
            let mut buffers = Buffers::default();
            while let Some((batch, left)) = next() {
                buffers.products.are_shared = left < threads;
                deliver(batch.clone(), self.forward(&sequences[batch], &mut buffers))
                    .inspect_err(|_| while next().is_some() {})?;
            }
            Ok(())
        })
    }
}

/// Batches shrink toward the end of the work, so that the threads finish together.
fn batches(lengths: &[usize], threads: usize) -> Vec<Range<usize>> {
    let mut remaining: usize = lengths.iter().sum();
    let smallest = remaining.div_ceil(threads).clamp(SMALLEST_BATCH, SMALLEST_THRIFTY_BATCH);
    let mut batches = Vec::new();
    let mut start = 0;
    while start < lengths.len() {
        let budget = (remaining / (2 * threads)).clamp(smallest, LARGEST_BATCH);
        let (mut end, mut tokens) = (start + 1, lengths[start]);
        while end < lengths.len() && tokens + lengths[end] <= budget {
            tokens += lengths[end];
            end += 1;
        }
        batches.push(start..end);
        remaining -= tokens;
        start = end;
    }
    batches
}

impl Packed {
    pub fn new(model: Transformer, pooling: Pooling, width: usize) -> Self {
        let distances = model.layers.iter().map(|_| OnceLock::new()).collect();
        Self { model, pooling, width, rounded: Vec::new(), instructions: Instructions::default(), distances }
    }

    fn distances(&self, layer: usize) -> Option<&Distances> {
        let Positions::Relative(positions) = &self.model.positions else { return None };
        let compute =
            || Distances::new(positions, &self.model.layers[layer], self.query_factor(), self.width);
        Some(self.distances[layer].get_or_init(compute))
    }

    /// Scales a score, and turns it into a power of two.
    fn query_factor(&self) -> f32 {
        LOG2_E / self.model.score_divisor()
    }

    /// Does the layers' products in int8. Attention, layer norms and the residual stay in f32.
    pub fn in_int8(self, instructions: Instructions) -> Self {
        let grain = Grain::finest_for(instructions);
        let round =
            |layer| Part::all(layer).map(|linear| RoundedMatrix::new(linear.matrix(), grain)).collect();
        Self { rounded: self.model.layers.par_iter().map(round).collect(), instructions, ..self }
    }

    fn forward(&self, sequences: &[&Sequence], buffers: &mut Buffers) -> Vec<f32> {
        let mut spans = Span::end_to_end(sequences.iter().map(|sequence| sequence.len()));
        self.embed(sequences, &mut buffers.states);
        buffers.rotations.clear();
        for layer in 0..self.model.layers.len() {
            self.attend(layer, &mut spans, buffers);
            self.finish_layer(layer, buffers);
        }
        normalize(self.model.final_norm.as_ref(), buffers.states.values_mut(), self.width);
        let pooled = sequences
            .iter()
            .zip(spans)
            .map(|(sequence, span)| self.pool(sequence, span.queries, &buffers.states));
        pooled.flatten().collect()
    }

    fn embed(&self, sequences: &[&Sequence], states: &mut Panels) {
        let Transformer { hidden, words, positions, segments, embedding_norm, position_origin, .. } =
            &self.model;
        let positions = if let Positions::Absolute(table) = positions { Some(table) } else { None };
        states.reshape(*hidden, sequences.iter().map(|sequence| sequence.len()).sum(), self.width);
        let tokens = sequences.iter().flat_map(|sequence| {
            sequence.ids.iter().zip(sequence.segments()).zip(sequence.positions(*position_origin))
        });
        for (token, ((&id, segment), position)) in tokens.enumerate() {
            let mut vector = words.row(id as usize, *hidden).into_owned();
            for (table, row) in [(segments.as_ref(), segment), (positions, position)] {
                if let Some(row) = table.map(|table| table.row(row as usize, *hidden)) {
                    vector.iter_mut().zip(&*row).for_each(|(sum, part)| *sum += part);
                }
            }
            states.set_token(token, vector.into_iter());
        }
        normalize(embedding_norm.as_ref(), states.values_mut(), self.width);
    }

    /// Leaves in `queries` what each token takes from the others.
    fn attend(&self, layer: usize, spans: &mut [Span], buffers: &mut Buffers) {
        let Buffers { states, normed, queries, keys, values, products, workspace, rotations, .. } = buffers;
        let parts = &self.model.layers[layer];
        let mut project = |states: &Panels, outputs: &mut [(Part, &mut Panels)]| {
            for (part, output) in &mut *outputs {
                output.reshape(part.of(parts).outputs(), states.tokens(), self.width);
            }
            for tokens in states.groups() {
                let input = self.before(parts.attention_norm.as_ref(), states.group(&tokens), normed);
                let outputs = outputs.iter_mut().map(|(part, output)| (*part, output.group_mut(&tokens)));
                self.multiply(layer, input, products, outputs);
            }
        };
        if matches!(self.pooling, Pooling::First | Pooling::Last) && layer + 1 == self.model.layers.len() {
            project(states, &mut [(Part::Key, keys), (Part::Value, values)]);
            keep_pooled_tokens(self.pooling, states, spans);
            project(states, &mut [(Part::Query, queries)]);
        } else {
            project(states, &mut [(Part::Key, keys), (Part::Value, values), (Part::Query, queries)]);
        }
        normalize(parts.query_norm.as_ref(), queries.values_mut(), self.width);
        normalize(parts.key_norm.as_ref(), keys.values_mut(), self.width);
        if let Some(frequencies) = &parts.frequencies {
            rotations.rotate(frequencies, spans.iter().flat_map(Span::positions).collect(), queries);
            rotations.rotate(frequencies, spans.iter().flat_map(|span| 0..span.keys.len()).collect(), keys);
        }
        let attention = Attention {
            head_size: self.model.head_size,
            query_factor: self.query_factor(),
            mask: parts.mask,
            distance_bias: self.model.distance_bias.as_ref(),
            distances: self.distances(layer),
            spans,
            keys,
            values,
        };
        let threads = if products.are_shared { rayon::current_num_threads() } else { 1 };
        attention.of(queries, workspace).dispatch_among(threads);
    }

    /// The rest of a layer needs no other token, so a group goes through all of it while it is in cache.
    fn finish_layer(&self, layer: usize, buffers: &mut Buffers) {
        let Buffers { states, normed, queries, wide, gates, products, .. } = buffers;
        let Layer { attention_norm, widen, gate, output_norm, .. } = &self.model.layers[layer];
        for tokens in states.groups() {
            self.multiply(layer, queries.group(&tokens), products, [(Part::Mix, states.group_mut(&tokens))]);
            self.after(attention_norm.as_ref(), states.group_mut(&tokens));
            let input = self.before(Some(output_norm), states.group(&tokens), normed);
            wide.reshape(widen.outputs(), tokens.len(), self.width);
            gates.reshape(gate.as_ref().map_or(0, Linear::outputs), tokens.len(), self.width);
            let gated = gate.as_ref().map(|_| (Part::Gate, gates.values_mut()));
            self.multiply(
                layer,
                input,
                products,
                [(Part::Widen, wide.values_mut())].into_iter().chain(gated),
            );
            wide.values_mut().iter_mut().zip(gates.values()).for_each(|(value, gate)| *value *= gate);
            self.multiply(layer, wide.whole(), products, [(Part::Narrow, states.group_mut(&tokens))]);
            self.after(Some(output_norm), states.group_mut(&tokens));
        }
    }

    /// What attention or the MLP reads: the states, normalised into `normed` if norms come first.
    fn before<'a>(&self, norm: Option<&Norm>, states: Group<'a>, normed: &'a mut Panels) -> Group<'a> {
        if !self.model.norms_first {
            return states;
        }
        normed.copy_from(states, self.model.hidden);
        normalize(norm, normed.values_mut(), self.width);
        normed.whole()
    }

    /// Normalises a residual sum, unless norms come first.
    fn after(&self, norm: Option<&Norm>, states: &mut [f32]) {
        normalize(norm.filter(|_| !self.model.norms_first), states, self.width);
    }

    /// Puts one input through some of a layer's products.
    fn multiply<'a>(
        &self,
        layer: usize,
        input: Group,
        Products { rounded, are_shared }: &mut Products,
        outputs: impl IntoIterator<Item = (Part, &'a mut [f32])>,
    ) {
        let matrices = self.rounded.get(layer);
        let threads = if *are_shared { rayon::current_num_threads().min(MOST_SHARING) } else { 1 };
        if matrices.is_some() {
            rounded.of(input, Grain::finest_for(self.instructions)).dispatch();
        }
        for (part, output) in outputs {
            let linear = part.of(&self.model.layers[layer]);
            let finish = Finish {
                bias: Some(&linear.bias),
                adds: matches!(part, Part::Mix | Part::Narrow),
                activation: if matches!(part, Part::Widen) {
                    self.model.activation
                } else {
                    Activation::Identity
                },
            };
            match matrices {
                Some(matrices) => matrices[part as usize]
                    .times(rounded, self.instructions, output, finish)
                    .dispatch_among(threads),
                None => Product::new(Floats, linear.matrix(), input, output, finish).dispatch_among(threads),
            }
        }
    }

    fn pool(&self, sequence: &Sequence, tokens: Range<usize>, states: &Panels) -> Vec<f32> {
        let tokens = match self.pooling {
            Pooling::First | Pooling::Last => tokens,
            _ => tokens.start + sequence.pooled_from..tokens.end,
        };
        if self.pooling == Pooling::Each {
            return tokens.flat_map(|token| states.token(token)).collect();
        }
        let mut pooled: Vec<f32> = states.token(tokens.start).collect();
        for token in tokens.clone().skip(1) {
            for (pooled, value) in pooled.iter_mut().zip(states.token(token)) {
                *pooled = if self.pooling == Pooling::Max { pooled.max(value) } else { *pooled + value };
            }
        }
        if self.pooling == Pooling::Mean {
            pooled.iter_mut().for_each(|sum| *sum /= tokens.len() as f32);
        }
        pooled
    }
}

/// When only each sequence's first or last token is read, the last layer needs the others only as keys and
/// values.
fn keep_pooled_tokens(pooling: Pooling, states: &mut Panels, spans: &mut [Span]) {
    let mut kept = Vec::with_capacity(spans.len() * states.features());
    for (index, span) in spans.iter_mut().enumerate() {
        span.first_position = if pooling == Pooling::Last { span.keys.len() - 1 } else { 0 };
        span.queries = index..index + 1;
        kept.extend(states.token(span.keys.start + span.first_position));
    }
    states.reshape(states.features(), spans.len(), states.width());
    for (token, vector) in kept.chunks_exact(states.features()).enumerate() {
        states.set_token(token, vector.iter().copied());
    }
}

/// Applies a linear layer to every token.
pub(super) fn project(linear: &Linear, activation: Activation, input: &Panels, output: &mut Panels) {
    input.multiply(linear.matrix(), Finish { bias: Some(&linear.bias), adds: false, activation }, output);
}

impl Linear {
    fn matrix(&self) -> Matrix<'_> {
        Matrix { values: self.weight.as_slice(), columns: self.inputs }
    }
}
