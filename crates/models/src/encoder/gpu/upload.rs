//! Puts a model's weights on the card. They cross as the file holds them, and the card converts them.

use falsum_cuda::protocol::{Format, Handle, Layer, Linear, Model, Norm, Relative};

use crate::card::{Card, OnCard};
use crate::encoder::parts::{self, Positions, Transformer};
use crate::encoder::relative::RelativePositions;
use crate::files::Values;

pub(super) struct Uploader<'a> {
    pub card: &'a Card,
    /// The format of the layers' matrix products.
    pub products: Format,
}

impl Uploader<'_> {
    pub fn model(&self, model: &Transformer) -> OnCard<Model> {
        let table = |values| self.matrix(values, model.hidden, Format::F32);
        let (positions, relative) = match &model.positions {
            Positions::Absolute(positions) => (Some(positions), None),
            Positions::Relative(relative) => (None, Some(self.relative(relative, model.hidden)?)),
            Positions::Rotary => (None, None),
        };
        let distance_bias = model.distance_bias.as_ref().zip(positions).map(|(bias, positions)| {
            let longest = positions.count() / model.hidden;
            let rows: Vec<_> = (0..model.heads).flat_map(|head| bias.of_head(head, longest)).collect();
            self.floats(&rows, &[model.heads, 2 * longest - 1])
        });
        Ok(Model {
            head_size: model.head_size,
            score_divisor: model.score_divisor(),
            activation: model.activation,
            words: table(&model.words)?,
            segments: model.segments.as_ref().map(table).transpose()?,
            positions: positions.map(table).transpose()?,
            relative,
            distance_bias: distance_bias.transpose()?,
            embedding_norm: self.optional_norm(&model.embedding_norm)?,
            norms_first: model.norms_first,
            final_norm: self.optional_norm(&model.final_norm)?,
            layers: model.layers.iter().map(|layer| self.layer(layer)).collect::<OnCard<_>>()?,
        })
    }

    fn relative(&self, positions: &RelativePositions, hidden: usize) -> OnCard<Relative> {
        let longest = positions.longest as isize;
        Ok(Relative {
            vectors: self.matrix(&positions.vectors, hidden, Format::F32)?,
            norm: self.optional_norm(&positions.norm)?,
            buckets: (1 - longest..longest).map(|distance| positions.bucket(distance) as u32).collect(),
        })
    }

    fn layer(&self, layer: &parts::Layer) -> OnCard<Layer> {
        Ok(Layer {
            query: self.linear(&layer.query)?,
            key: self.linear(&layer.key)?,
            value: self.linear(&layer.value)?,
            mix: self.linear(&layer.mix)?,
            attention_norm: self.optional_norm(&layer.attention_norm)?,
            widen: self.linear(&layer.widen)?,
            gate: layer.gate.as_ref().map(|gate| self.linear(gate)).transpose()?,
            narrow: self.linear(&layer.narrow)?,
            output_norm: self.norm(&layer.output_norm)?,
            query_norm: self.optional_norm(&layer.query_norm)?,
            key_norm: self.optional_norm(&layer.key_norm)?,
            frequencies: layer
                .frequencies
                .as_ref()
                .map(|frequencies| self.vector(frequencies))
                .transpose()?,
            mask: layer.mask,
        })
    }

    fn linear(&self, linear: &parts::Linear) -> OnCard<Linear> {
        let has_bias = linear.bias.iter().any(|&bias| bias != 0.0);
        Ok(Linear {
            weight: self.matrix(&linear.weight, linear.inputs, self.products)?,
            bias: has_bias.then(|| self.vector(&linear.bias)).transpose()?,
        })
    }

    fn norm(&self, norm: &parts::Norm) -> OnCard<Norm> {
        let shift = norm.centres.then(|| self.vector(&norm.shift)).transpose()?;
        Ok(Norm { scale: self.vector(&norm.scale)?, shift, epsilon: norm.epsilon })
    }

    fn optional_norm(&self, norm: &Option<parts::Norm>) -> OnCard<Option<Norm>> {
        norm.as_ref().map(|norm| self.norm(norm)).transpose()
    }

    fn matrix(&self, values: &Values, columns: usize, kept: Format) -> OnCard<Handle> {
        let (numbers, given) = values.stored();
        self.card.store(numbers, &[values.count() / columns, columns], [given, kept])
    }

    fn vector(&self, values: &[f32]) -> OnCard<Handle> {
        self.floats(values, &[values.len()])
    }

    fn floats(&self, values: &[f32], shape: &[usize]) -> OnCard<Handle> {
        self.card.store(bytemuck::cast_slice(values), shape, [Format::F32; 2])
    }
}
