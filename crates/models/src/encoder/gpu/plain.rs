//! Each step in Candle's own operations, so that the rest of this encoder is tested without a card.

use candle_core::{DType, Result, Tensor};
use candle_nn::ops::{layer_norm, softmax_last_dim};

use super::{Attention, Norm, Spans, Steps};
use crate::encoder::Activation;

pub(in crate::encoder) struct Plain;

impl Spans {
    fn split(&self, rows: &Tensor) -> Result<Vec<Tensor>> {
        let starts = self.starts.to_vec1::<u32>()?;
        starts.windows(2).map(|span| rows.narrow(0, span[0] as usize, (span[1] - span[0]) as usize)).collect()
    }
}

impl Steps for Plain {
    fn add_norm(&self, input: &Tensor, residual: &Tensor, norm: &Norm) -> Result<Tensor> {
        let sum = (input + residual)?.broadcast_add(&norm.vectors.get(0)?)?;
        layer_norm(&sum, &norm.vectors.get(1)?, &norm.vectors.get(2)?, norm.epsilon)
    }

    fn activate(&self, input: &Tensor, bias: &Tensor, activation: Activation) -> Result<Tensor> {
        assert_eq!(activation, Activation::Gelu);
        input.broadcast_add(bias)?.gelu_erf()
    }

    fn attend(&self, attention: &Attention, spans: &Spans) -> Result<Tensor> {
        let &Attention { joined, query_bias, distance_bias, heads, only_first } = attention;
        let attend = |rows: &Tensor| {
            let (keys, queries) = (rows.dim(0)?, if only_first { 1 } else { rows.dim(0)? });
            let parts = rows.reshape((keys, 3, heads, ()))?.permute((1, 2, 0, 3))?.contiguous()?;
            let asking =
                parts.get(0)?.narrow(1, 0, queries)?.broadcast_add(&query_bias.reshape((heads, 1, ()))?)?;
            let mut scores = asking.matmul(&parts.get(1)?.t()?)?;
            if let Some(bias) = distance_bias {
                let centre = bias.dim(1)? / 2;
                let places = (0..queries * keys).map(|at| (centre + at / keys - at % keys) as u32);
                let biases = bias.index_select(&Tensor::from_iter(places, bias.device())?, 1)?;
                scores = (scores + biases.reshape((heads, queries, keys))?)?;
            }
            softmax_last_dim(&scores)?.matmul(&parts.get(2)?)?.transpose(0, 1)?.reshape((queries, ()))
        };
        Tensor::cat(&spans.split(joined)?.iter().map(attend).collect::<Result<Vec<_>>>()?, 0)
    }

    fn pool(&self, states: &Tensor, spans: &Spans, takes_max: bool) -> Result<Tensor> {
        let pool = |(rows, from): (&Tensor, u32)| {
            let rows = rows.narrow(0, from as usize, rows.dim(0)? - from as usize)?.to_dtype(DType::F32)?;
            if takes_max { rows.max(0) } else { rows.mean(0) }
        };
        let pooled: Result<Vec<_>> =
            spans.split(states)?.iter().zip(spans.pooled_from.to_vec1()?).map(pool).collect();
        Tensor::stack(&pooled?, 0)
    }
}
