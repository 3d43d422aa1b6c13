//! Each step of the encoder as one launch. The arguments are in the order that `kernels/` declares.

use std::f32::consts::LOG2_E;

use super::lane::{Batch, Lane};
use super::layout::{Layout, PACK, QUERIES, THREADS};
use super::upload::{Layer, Linear, Model, Norm, Table};
use crate::card::Argument::{self, Float, Integer, Pointer};
use crate::card::{Address, Buffer, Card, Kernel, Matrix, OnCard};
use crate::encoder::parts::Mask;

const WARP: usize = 32;
/// Further than any two tokens lie apart, and safe to add to a place in an i32.
const ANY_DISTANCE: usize = 1 << 29;

pub(super) struct Kernels {
    embed: Kernel,
    add_norm: Kernel,
    adjust_heads: Kernel,
    attend: Kernel,
    activate: Kernel,
    pool: Kernel,
    arrange: Kernel,
    arrange_distances: Kernel,
}

impl Kernels {
    pub fn compile(card: &Card, layout: &Layout) -> OnCard<Self> {
        let wanted = [
            ("embed", 0),
            ("add_norm", 0),
            ("adjust_heads", 0),
            ("attend", layout.shared_bytes()),
            ("activate", 0),
            ("pool", 0),
            ("arrange", 0),
            ("arrange_distances", 0),
        ];
        let [embed, add_norm, adjust_heads, attend, activate, pool, arrange, arrange_distances] =
            card.kernels(&layout.source(), wanted)?;
        Ok(Self { embed, add_norm, adjust_heads, attend, activate, pool, arrange, arrange_distances })
    }
}

/// Steps on `rows` tokens. Products go from the lane's `operand` to its `product`, and kernels the other way.
#[derive(Clone, Copy)]
pub(super) struct Steps<'a> {
    pub layout: &'a Layout,
    pub kernels: &'a Kernels,
    pub lane: &'a Lane,
    /// The residual stream.
    pub states: &'a Buffer,
    pub rows: usize,
}

/// Which side of a matrix is made of attention heads.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Heads {
    Neither,
    Rows,
    Columns,
}

fn or_null(buffer: Option<&Buffer>) -> Argument {
    Pointer(buffer.map(|buffer| buffer.start).unwrap_or_default())
}

impl Steps<'_> {
    fn launch(&self, kernel: &Kernel, threads: usize, arguments: &[Argument]) -> OnCard<()> {
        self.lane.multiplier.stream.launch(kernel, [threads.div_ceil(THREADS), THREADS], arguments)
    }

    pub fn embed(&self, model: &Model, batch: &Batch) -> OnCard<()> {
        let mut arguments = vec![Pointer(self.states.start), Pointer(batch.tokens), Integer(self.rows)];
        for table in [Some(&model.words), model.positions.as_ref(), model.segments.as_ref()] {
            let format = table.map_or(0, |table| table.format as usize);
            arguments.extend([or_null(table.map(|table| &table.numbers)), Integer(format)]);
        }
        self.launch(&self.kernels.embed, self.rows * self.layout.hidden, &arguments)
    }

    pub fn multiply(&self, linear: &Linear) -> OnCard<()> {
        let columns = linear.inputs;
        let input = Matrix { start: self.lane.operand.start, rows: self.rows, columns };
        let weight = Matrix { start: linear.weight.start, rows: linear.outputs, columns };
        self.lane.multiplier.multiply(self.layout.format, input, weight, &self.lane.product)
    }

    /// Adds what `linear` makes of the operand to the states. Their norm is the next operand, and with
    /// `keeps_norm` it replaces them too.
    pub fn add_norm(&self, linear: Option<&Linear>, norm: Option<&Norm>, keeps_norm: bool) -> OnCard<()> {
        linear.map(|linear| self.multiply(linear)).transpose()?;
        let arguments = [
            Pointer(self.states.start),
            Pointer(self.lane.operand.start),
            Integer(self.rows),
            or_null(linear.map(|_| &self.lane.product)),
            or_null(linear.map(|linear| &linear.bias)),
            or_null(norm.map(|norm| &norm.vectors)),
            Float(norm.map_or(0.0, |norm| norm.epsilon)),
            Integer(norm.is_some_and(|norm| norm.centres).into()),
            Integer(keeps_norm.into()),
        ];
        self.launch(&self.kernels.add_norm, self.rows * WARP, &arguments)
    }

    /// Leaves the queries, keys and values as the product.
    pub fn project(&self, layer: &Layer, positions: Address) -> OnCard<()> {
        self.multiply(&layer.joined)?;
        if !self.adjusts_heads(layer) {
            return Ok(());
        }
        let arguments = [
            Pointer(self.lane.product.start),
            Integer(self.rows),
            Pointer(layer.joined.bias.start),
            or_null(layer.head_norms.as_ref().map(|norms| &norms.vectors)),
            Float(layer.head_norms.as_ref().map_or(0.0, |norms| norms.epsilon)),
            or_null(layer.frequencies.as_ref()),
            Pointer(positions),
        ];
        self.launch(&self.kernels.adjust_heads, self.rows * self.layout.head / PACK, &arguments)
    }

    /// Otherwise the keys' bias has no effect, and attention adds the queries' as it reads them.
    fn adjusts_heads(&self, layer: &Layer) -> bool {
        self.layout.is_relative || layer.head_norms.is_some() || layer.frequencies.is_some()
    }

    /// With `only_first`, only each sequence's first token asks, and gets a row.
    pub fn attend(&self, model: &Model, layer: &Layer, batch: &Batch, only_first: bool) -> OnCard<()> {
        let tiles = if only_first { 1 } else { batch.longest.div_ceil(QUERIES) };
        let (before, after) = match layer.mask {
            Mask::Whole => (ANY_DISTANCE, ANY_DISTANCE),
            Mask::Near(reach) => (reach.min(ANY_DISTANCE), reach.min(ANY_DISTANCE)),
            Mask::Causal => (ANY_DISTANCE, 0),
        };
        let terms = if self.layout.is_relative { 3 } else { 1 };
        let arguments = [
            Pointer(self.lane.operand.start),
            Pointer(self.lane.product.start),
            Pointer(layer.joined.bias.start),
            Integer((!self.adjusts_heads(layer)).into()),
            Pointer(batch.starts),
            Integer(tiles),
            Integer(only_first.into()),
            Integer(before),
            Integer(after),
            Float(LOG2_E / ((terms * self.layout.unfilled_head) as f32).sqrt()),
            or_null(layer.distances.as_ref().or(model.distance_bias.as_ref())),
        ];
        self.launch(&self.kernels.attend, batch.sequences * tiles * self.layout.heads * THREADS, &arguments)
    }

    pub fn widen(&self, linear: &Linear) -> OnCard<()> {
        self.multiply(linear)?;
        let Lane { operand, product, .. } = self.lane;
        let arguments =
            [Pointer(operand.start), Integer(self.rows), Pointer(product.start), Pointer(linear.bias.start)];
        self.launch(&self.kernels.activate, self.rows * self.layout.wide / PACK, &arguments)
    }

    /// Returns the steps on the pooled vectors.
    pub fn pool(self, batch: &Batch, takes_max: bool) -> OnCard<Self> {
        let arguments = [
            Pointer(self.lane.pooled.start),
            Integer(batch.vectors),
            Pointer(self.states.start),
            Pointer(batch.ranges),
            Integer(takes_max.into()),
        ];
        self.launch(&self.kernels.pool, batch.vectors * self.layout.hidden, &arguments)?;
        Ok(Self { states: &self.lane.pooled, rows: batch.vectors, ..self })
    }

    /// Writes a matrix of the model's file as `weight`, whose sizes are those with its heads filled out.
    pub fn arrange(&self, source: &Table, heads: Heads, weight: Matrix) -> OnCard<()> {
        let arguments = [
            Pointer(weight.start),
            Integer(weight.rows),
            Integer(weight.columns),
            Pointer(source.numbers.start),
            Integer(source.format as usize),
            Integer((heads == Heads::Rows).into()),
            Integer((heads == Heads::Columns).into()),
        ];
        self.launch(&self.kernels.arrange, weight.rows * weight.columns / 2, &arguments)
    }

    /// Fills a layer's table from the product, which is its projection of each bucket of distances.
    pub fn arrange_distances(&self, table: &Buffer, buckets: &Buffer) -> OnCard<()> {
        let Layout { heads, reach, head, .. } = self.layout;
        let arguments = [Pointer(table.start), Pointer(self.lane.product.start), Pointer(buckets.start)];
        // A thread writes four numbers.
        self.launch(&self.kernels.arrange_distances, 2 * heads * 2 * reach * head / 4, &arguments)
    }
}
