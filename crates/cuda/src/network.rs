//! The layers of a transformer. States are a row for each token, in f32.
//!
//! Half precision is for the matrix products alone. That keeps the residual from overflowing, and one build
//! serves every card: compiled for capability 7.5, Candle can convert bf16 but has no arithmetic for it.

use std::collections::HashMap;

use candle_core::{DType, Device, Result, Tensor};
use candle_nn::ops::{layer_norm, rms_norm};

use crate::attention::Attention;
use crate::protocol::{Activation, Batch, Handle, Layer, Linear, Model, Norm};

/// `index_select` gives zeros for this.
const NO_ROW: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(crate) struct Network<'a> {
    pub device: &'a Device,
    pub tensors: &'a HashMap<Handle, Tensor>,
    pub model: &'a Model,
}

impl Network<'_> {
    pub fn encode(self, batch: &Batch) -> Result<Tensor> {
        let attention = Attention::new(self, &batch.lengths)?;
        let mut states = self.embed(batch)?;
        for layer in &self.model.layers {
            let attend = |input: &Tensor| self.linear(&layer.mix, &attention.of(layer, input)?);
            states = self.residual(&states, layer.attention_norm.as_ref(), attend)?;
            states = self.residual(&states, Some(&layer.output_norm), |input| self.mlp(layer, input))?;
        }
        self.pool(&self.norm(self.model.final_norm.as_ref(), &states)?, batch)
    }

    fn embed(self, batch: &Batch) -> Result<Tensor> {
        let mut states = self.rows(&self.tensors[&self.model.words], &batch.ids)?;
        for (table, rows) in
            [(self.model.segments, &batch.segments), (self.model.positions, &batch.positions)]
        {
            if let Some(table) = table {
                states = (states + self.rows(&self.tensors[&table], rows)?)?;
            }
        }
        self.norm(self.model.embedding_norm.as_ref(), &states)
    }

    fn residual(
        self,
        states: &Tensor,
        norm: Option<&Norm>,
        block: impl Fn(&Tensor) -> Result<Tensor>,
    ) -> Result<Tensor> {
        match self.model.norms_first {
            true => states + block(&self.norm(norm, states)?)?,
            false => self.norm(norm, &(states + block(states)?)?),
        }
    }

    fn mlp(self, layer: &Layer, input: &Tensor) -> Result<Tensor> {
        let mut wide = self.linear(&layer.widen, input)?;
        wide = match self.model.activation {
            Activation::Identity => wide,
            Activation::Gelu => wide.gelu_erf()?,
            Activation::ApproximateGelu => wide.gelu()?,
            Activation::Relu => wide.relu()?,
            Activation::Tanh => wide.tanh()?,
            Activation::Silu => wide.silu()?,
        };
        if let Some(gate) = &layer.gate {
            wide = (wide * self.linear(gate, input)?)?;
        }
        self.linear(&layer.narrow, &wide)
    }

    /// Each vector's tokens are filled out to the most that any has, with rows that change nothing.
    fn pool(self, states: &Tensor, Batch { pooled, takes_max, .. }: &Batch) -> Result<Tensor> {
        let most = pooled.iter().map(ExactSizeIterator::len).max().unwrap_or(1);
        let mut rows = Vec::new();
        for tokens in pooled {
            rows.extend(tokens.clone());
            rows.resize(rows.len() + most - tokens.len(), if *takes_max { tokens.start } else { NO_ROW });
        }
        let states = self.rows(states, &rows)?.reshape((pooled.len(), most, ()))?;
        match most {
            1 => Ok(states),
            _ if *takes_max => states.max(1),
            _ => {
                let counts = Tensor::from_iter(pooled.iter().map(|tokens| tokens.len() as f32), self.device)?;
                states.sum(1)?.broadcast_div(&counts.unsqueeze(1)?)
            }
        }
    }

    fn rows(self, table: &Tensor, rows: &[u32]) -> Result<Tensor> {
        table.index_select(&Tensor::new(rows, self.device)?, 0)
    }

    pub fn linear(self, linear: &Linear, input: &Tensor) -> Result<Tensor> {
        let weight = &self.tensors[&linear.weight];
        let product = input.to_dtype(weight.dtype())?.matmul(&weight.t()?)?.to_dtype(DType::F32)?;
        match linear.bias {
            Some(bias) => product.broadcast_add(&self.tensors[&bias]),
            None => Ok(product),
        }
    }

    pub fn norm(self, norm: Option<&Norm>, input: &Tensor) -> Result<Tensor> {
        let Some(Norm { scale, shift, epsilon }) = norm else { return Ok(input.clone()) };
        match shift {
            Some(shift) => layer_norm(input, &self.tensors[scale], &self.tensors[shift], *epsilon),
            None => rms_norm(input, &self.tensors[scale], *epsilon),
        }
    }
}
