//! The encoder on a CUDA card.
//!
//! Sequences are packed end to end without padding, one row a token. Candle holds the tensors and does
//! the matrix products, and each step between two products is one kernel of ours (`fused`).
//! candle-transformers' own models serve only f32: in half precision BERT's mask overflows, and
//! RoBERTa's positions are rounded.

mod deberta;
mod fused;
#[cfg(test)]
mod plain;
mod upload;

use candle_core::{DType, Result, Tensor};

pub(super) use deberta::Deberta;
pub(super) use fused::Fused;
#[cfg(test)]
pub(super) use plain::Plain;

use super::batches::Network;
use super::{Activation, Pooling};
use crate::text::Sequence;

/// The sizes of attention head that have a kernel. A smaller head is filled out with zeros.
const HEAD_SIZES: [usize; 2] = [32, 64];
pub(super) const LARGEST_HEAD: usize = HEAD_SIZES[1];

pub(super) struct Bert<S> {
    steps: S,
    heads: usize,
    activation: Activation,
    pooling: Pooling,
    position_origin: Option<u32>,
    words: Tensor,
    positions: Tensor,
    segments: Option<Tensor>,
    norm: Norm,
    /// Heads × distances, by query − key from the most negative, in f32.
    distance_bias: Option<Tensor>,
    layers: Vec<Layer>,
}

/// Weights are outputs × inputs in the model's precision, and biases are in f32.
struct Layer {
    /// Queries, keys and values in one product. The queries come out already scaled.
    attention: Tensor,
    query_bias: Tensor,
    mix: Tensor,
    attention_norm: Norm,
    widen: Tensor,
    widen_bias: Tensor,
    narrow: Tensor,
    output_norm: Norm,
}

pub(super) struct Norm {
    /// Three rows in f32: the bias of the product before it, the scale and the shift.
    vectors: Tensor,
    epsilon: f32,
}

/// Where a batch's sequences lie among its rows. The tensors are in u32.
pub(super) struct Spans {
    /// Each sequence's first row, and then the number of rows.
    starts: Tensor,
    /// How many of each sequence's tokens the pooling leaves out.
    pooled_from: Tensor,
    count: usize,
    longest: usize,
}

pub(super) struct Attention<'a> {
    /// A token's queries, keys and values, head by head.
    joined: &'a Tensor,
    query_bias: &'a Tensor,
    distance_bias: Option<&'a Tensor>,
    heads: usize,
    /// Whether only each sequence's first token asks, and gets a row.
    only_first: bool,
}

/// What happens between the matrix products.
pub(super) trait Steps: Send + Sync {
    fn add_norm(&self, input: &Tensor, residual: &Tensor, norm: &Norm) -> Result<Tensor>;

    fn activate(&self, input: &Tensor, bias: &Tensor, activation: Activation) -> Result<Tensor>;

    fn attend(&self, attention: &Attention, spans: &Spans) -> Result<Tensor>;

    /// Each sequence's mean or maximum, in f32.
    fn pool(&self, states: &Tensor, spans: &Spans, takes_max: bool) -> Result<Tensor>;
}

impl<S: Steps> Network for Bert<S> {
    fn pooled(&self, sequences: &[&Sequence]) -> Result<Tensor> {
        let (steps, (mut states, spans)) = (&self.steps, self.embed(sequences)?);
        let times = |input: &Tensor, weight: &Tensor| input.matmul(&weight.t()?);
        for (index, layer) in self.layers.iter().enumerate() {
            let only_first = self.pooling == Pooling::First && index + 1 == self.layers.len();
            let context = steps.attend(
                &Attention {
                    joined: &times(&states, &layer.attention)?,
                    query_bias: &layer.query_bias,
                    distance_bias: self.distance_bias.as_ref(),
                    heads: self.heads,
                    only_first,
                },
                &spans,
            )?;
            if only_first {
                states = states.index_select(&spans.starts.narrow(0, 0, spans.count)?, 0)?;
            }
            states = steps.add_norm(&times(&context, &layer.mix)?, &states, &layer.attention_norm)?;
            let wide = steps.activate(&times(&states, &layer.widen)?, &layer.widen_bias, self.activation)?;
            states = steps.add_norm(&times(&wide, &layer.narrow)?, &states, &layer.output_norm)?;
        }
        match self.pooling {
            Pooling::First => states.to_dtype(DType::F32),
            pooling => steps.pool(&states, &spans, pooling == Pooling::Max),
        }
    }
}

impl<S: Steps> Bert<S> {
    fn embed(&self, sequences: &[&Sequence]) -> Result<(Tensor, Spans)> {
        // Everything crosses to the card in one copy.
        let mut numbers: Vec<u32> = sequences.iter().flat_map(|sequence| &sequence.ids).copied().collect();
        let (tokens, count) = (numbers.len(), sequences.len());
        numbers.extend(sequences.iter().flat_map(|sequence| sequence.positions(self.position_origin)));
        numbers.extend(sequences.iter().flat_map(|sequence| sequence.segments()));
        numbers.extend(sequences.iter().map(|sequence| sequence.pooled_from as u32));
        numbers.push(0);
        for sequence in sequences {
            numbers.push(numbers[numbers.len() - 1] + sequence.len() as u32);
        }
        let numbers = Tensor::new(numbers, self.words.device())?;
        let spans = Spans {
            pooled_from: numbers.narrow(0, 3 * tokens, count)?,
            starts: numbers.narrow(0, 3 * tokens + count, count + 1)?,
            count,
            longest: sequences[0].len(),
        };
        let rows = |table: &Tensor, part| table.index_select(&numbers.narrow(0, part * tokens, tokens)?, 0);
        let mut places = rows(&self.positions, 1)?;
        if let Some(segments) = &self.segments {
            places = (places + rows(segments, 2)?)?;
        }
        Ok((self.steps.add_norm(&rows(&self.words, 0)?, &places, &self.norm)?, spans))
    }
}
