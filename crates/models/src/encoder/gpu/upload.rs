//! Copies a model's weights to the card, arranged so that its kernels have the least to do.

use candle_core::{DType, Device, Result, Tensor};

use super::{Bert, HEAD_SIZES, Layer, Norm};
use crate::encoder::{Pooling, parts};
use crate::files::Values;

struct Uploader<'a> {
    dtype: DType,
    device: &'a Device,
    hidden: usize,
    head_size: usize,
    /// The size of head that the kernel takes.
    filled_size: usize,
}

impl<S> Bert<S> {
    pub fn new(
        model: &parts::Transformer,
        pooling: Pooling,
        dtype: DType,
        device: &Device,
        steps: S,
    ) -> Result<Self> {
        let (hidden, heads, head_size) = (model.hidden, model.heads, model.hidden / model.heads);
        let Some(filled_size) = HEAD_SIZES.into_iter().find(|&size| size >= head_size) else {
            candle_core::bail!("no kernel takes attention heads of {head_size} features");
        };
        let upload = Uploader { dtype, device, hidden, head_size, filled_size };
        let table = |values: &Values| upload.matrix(values.as_slice(), hidden);
        let parts::Positions::Absolute(positions) = &model.positions else {
            candle_core::bail!("no kernel takes relative positions");
        };
        let longest = positions.as_slice().len() / hidden;
        let distance_bias = |bias: &parts::DistanceBias| {
            let by_head = (0..heads).flat_map(|head| bias.of_head(head, longest));
            Tensor::from_iter(by_head, device)?.reshape((heads, ()))
        };
        Ok(Self {
            steps,
            heads,
            activation: model.activation,
            pooling,
            position_origin: model.position_origin,
            words: table(&model.words)?,
            positions: table(positions)?,
            segments: model.segments.as_ref().map(table).transpose()?,
            norm: upload.norm(&vec![0.0; hidden], model.embedding_norm.as_ref().expect("BERT has one"))?,
            distance_bias: model.distance_bias.as_ref().map(distance_bias).transpose()?,
            layers: model.layers.iter().map(|layer| upload.layer(layer)).collect::<Result<_>>()?,
        })
    }
}

impl Uploader<'_> {
    fn matrix(&self, values: &[f32], columns: usize) -> Result<Tensor> {
        Tensor::from_slice(values, ((), columns), self.device)?.to_dtype(self.dtype)
    }

    fn norm(&self, bias: &[f32], norm: &parts::Norm) -> Result<Norm> {
        let vectors = Tensor::from_vec([bias, &norm.scale, &norm.shift].concat(), (3, ()), self.device)?;
        Ok(Norm { vectors, epsilon: norm.epsilon })
    }

    /// Puts zeros after each head, where a feature of a head takes `each` values.
    fn fill_heads(&self, values: &[f32], each: usize) -> Vec<f32> {
        let mut filled = Vec::with_capacity(values.len() / self.head_size * self.filled_size);
        for head in values.chunks(self.head_size * each) {
            filled.extend_from_slice(head);
            filled.resize(filled.len().next_multiple_of(self.filled_size * each), 0.0);
        }
        filled
    }

    fn layer(&self, layer: &parts::Layer) -> Result<Layer> {
        let parts::Layer { query, key, value, mix, widen, narrow, .. } = layer;
        let root = (self.head_size as f32).sqrt();
        let scaled = |values: &[f32]| values.iter().map(|value| value / root).collect::<Vec<_>>();
        let joined =
            [&scaled(query.weight.as_slice()), key.weight.as_slice(), value.weight.as_slice()].concat();
        // The keys' bias moves all of a query's scores alike, which the softmax ignores. The values' bias
        // passes whole through weights that sum to 1, so it joins the next product's.
        let mix_bias: Vec<f32> = (mix.weight.as_slice().chunks(self.hidden).zip(&mix.bias))
            .map(|(row, bias)| bias + row.iter().zip(&value.bias).map(|(a, b)| a * b).sum::<f32>())
            .collect();
        let mix = self.fill_heads(mix.weight.as_slice(), 1);
        Ok(Layer {
            attention: self.matrix(&self.fill_heads(&joined, self.hidden), self.hidden)?,
            query_bias: Tensor::new(self.fill_heads(&scaled(&query.bias), 1), self.device)?,
            mix: self.matrix(&mix, mix.len() / self.hidden)?,
            attention_norm: self.norm(&mix_bias, layer.attention_norm.as_ref().expect("BERT has one"))?,
            widen: self.matrix(widen.weight.as_slice(), widen.inputs)?,
            widen_bias: Tensor::new(&widen.bias[..], self.device)?,
            narrow: self.matrix(narrow.weight.as_slice(), narrow.inputs)?,
            output_norm: self.norm(&narrow.bias, &layer.output_norm)?,
        })
    }
}
