//! A model's weights on the card. They cross as the file holds them, and the card converts them.

use bytemuck::Pod;

use super::steps::{Heads, Steps};
use crate::card::{Address, Buffer, Card, Format, Matrix, OnCard};
use crate::encoder::parts::{self, Mask, Positions, Transformer};
use crate::encoder::relative::RelativePositions;
use crate::files::Values;

pub(super) struct Model {
    pub words: Table,
    pub positions: Option<Table>,
    pub segments: Option<Table>,
    pub position_origin: Option<u32>,
    pub embedding_norm: Option<Norm>,
    pub norms_first: bool,
    pub final_norm: Option<Norm>,
    pub distance_bias: Option<Buffer>,
    pub layers: Vec<Layer>,
}

pub(super) struct Layer {
    /// Queries, keys and values in one product.
    pub joined: Linear,
    /// Its vectors are the queries' scale and the keys'.
    pub head_norms: Option<Norm>,
    pub frequencies: Option<Buffer>,
    pub distances: Option<Buffer>,
    pub mask: Mask,
    pub mix: Linear,
    pub attention_norm: Option<Norm>,
    /// With the gate after it, in one product.
    pub widen: Linear,
    pub narrow: Linear,
    pub output_norm: Norm,
}

pub(super) struct Table {
    pub numbers: Buffer,
    pub format: Format,
}

/// The weight is an operand, one row an output. Every vector is in f32.
pub(super) struct Linear {
    pub weight: Buffer,
    pub bias: Buffer,
    pub inputs: usize,
    pub outputs: usize,
}

pub(super) struct Norm {
    /// The scale and the shift.
    pub vectors: Buffer,
    pub epsilon: f32,
    pub centres: bool,
}

pub(super) struct Uploader<'a> {
    pub card: &'a Card,
    /// Its lane has room for DeBERTa's buckets.
    pub steps: Steps<'a>,
}

impl Uploader<'_> {
    pub fn model(&self, model: &Transformer) -> OnCard<Model> {
        let layout = self.steps.layout;
        let mut layers = model.layers.iter().map(|layer| self.layer(layer)).collect::<OnCard<Vec<_>>>()?;
        if let Positions::Relative(positions) = &model.positions {
            self.project_distances(positions, &mut layers)?;
        }
        let distance_bias = |bias: &parts::DistanceBias| {
            self.copy(
                &(0..layout.heads).flat_map(|head| bias.of_head(head, layout.reach)).collect::<Vec<_>>(),
            )
        };
        let model = Model {
            words: self.table(&model.words)?,
            positions: if let Positions::Absolute(table) = &model.positions {
                Some(self.table(table)?)
            } else {
                None
            },
            segments: model.segments.as_ref().map(|table| self.table(table)).transpose()?,
            position_origin: model.position_origin,
            embedding_norm: self.optional_norm(&model.embedding_norm)?,
            norms_first: model.norms_first,
            final_norm: self.optional_norm(&model.final_norm)?,
            distance_bias: model.distance_bias.as_ref().map(distance_bias).transpose()?,
            layers,
        };
        // Other lanes will read it.
        self.steps.lane.multiplier.stream.wait()?;
        Ok(model)
    }

    fn layer(&self, layer: &parts::Layer) -> OnCard<Layer> {
        let fill = |values| self.steps.layout.fill_heads(values);
        let head_norms = layer.query_norm.as_ref().zip(layer.key_norm.as_ref()).map(|(query, key)| {
            let vectors = self.copy(&[fill(&query.scale), fill(&key.scale)].concat());
            vectors.map(|vectors| Norm { vectors, epsilon: query.epsilon, centres: false })
        });
        let widening: Vec<_> = std::iter::once(&layer.widen).chain(&layer.gate).collect();
        Ok(Layer {
            joined: self.linear(&[&layer.query, &layer.key, &layer.value], Heads::Rows)?,
            head_norms: head_norms.transpose()?,
            frequencies: layer
                .frequencies
                .as_ref()
                .map(|frequencies| self.copy(&fill(frequencies)))
                .transpose()?,
            distances: None,
            mask: layer.mask,
            mix: self.linear(&[&layer.mix], Heads::Columns)?,
            attention_norm: self.optional_norm(&layer.attention_norm)?,
            widen: self.linear(&widening, Heads::Neither)?,
            narrow: self.linear(&[&layer.narrow], Heads::Neither)?,
            output_norm: self.norm(&layer.output_norm)?,
        })
    }

    /// Stacks layers that have one input.
    fn linear(&self, parts: &[&parts::Linear], heads: Heads) -> OnCard<Linear> {
        let layout = self.steps.layout;
        let filled =
            |size, side| if heads == side { size / layout.unfilled_head * layout.head } else { size };
        let mut bias: Vec<f32> = parts.iter().flat_map(|part| &part.bias).copied().collect();
        if heads == Heads::Rows {
            bias = layout.fill_heads(&bias);
        }
        let (inputs, outputs) = (filled(parts[0].inputs, Heads::Columns), bias.len());
        let weight = self.card.allocate(inputs * outputs * layout.format.bytes())?;
        let mut start = weight.start;
        for part in parts {
            let rows = filled(part.outputs(), Heads::Rows);
            let source = self.table(&part.weight)?;
            self.steps.arrange(&source, heads, Matrix { start, rows, columns: inputs })?;
            // Before the source is freed.
            self.steps.lane.multiplier.stream.wait()?;
            start = start.plus(rows * inputs * layout.format.bytes());
        }
        Ok(Linear { weight, bias: self.copy(&bias)?, inputs, outputs })
    }

    /// A layer's projections of the distances depend on no text, so they are computed once.
    fn project_distances(&self, positions: &RelativePositions, layers: &mut [Layer]) -> OnCard<()> {
        let (layout, vectors) = (self.steps.layout, positions.vectors.as_slice());
        let (states, norm) = (self.copy(vectors)?, self.optional_norm(&positions.norm)?);
        let steps = Steps { states: &states, rows: vectors.len() / layout.hidden, ..self.steps };
        let reach = layout.reach as isize;
        let buckets: Vec<_> = (-reach..reach).map(|distance| positions.bucket(distance) as u32).collect();
        let buckets = self.copy(&buckets)?;
        steps.add_norm(None, norm.as_ref(), true)?;
        for layer in layers {
            let table = self.card.allocate(layout.distance_bytes())?;
            steps.project(layer, Address::default())?;
            steps.arrange_distances(&table, &buckets)?;
            layer.distances = Some(table);
        }
        steps.lane.multiplier.stream.wait()
    }

    fn norm(&self, norm: &parts::Norm) -> OnCard<Norm> {
        let vectors = self.copy(&[&norm.scale[..], &norm.shift].concat())?;
        Ok(Norm { vectors, epsilon: norm.epsilon, centres: norm.centres })
    }

    fn optional_norm(&self, norm: &Option<parts::Norm>) -> OnCard<Option<Norm>> {
        norm.as_ref().map(|norm| self.norm(norm)).transpose()
    }

    fn table(&self, values: &Values) -> OnCard<Table> {
        let (bytes, format) = values.stored();
        Ok(Table { numbers: self.copy(bytes)?, format })
    }

    fn copy<T: Pod>(&self, values: &[T]) -> OnCard<Buffer> {
        let buffer = self.card.allocate(size_of_val(values))?;
        self.steps.lane.multiplier.stream.upload(values, &buffer)?;
        Ok(buffer)
    }
}
