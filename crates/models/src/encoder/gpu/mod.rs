//! The encoder on a CUDA card.
//!
//! cuBLASLt does the matrix products, and each step between two of them is one kernel from `kernels/`.
//! `layout` fits the kernels to a model, `upload` puts its weights on the card, `batches` shares the work
//! among `lane`s, and `probe` checks the result against the CPU's.

mod batches;
mod lane;
mod layout;
mod probe;
mod steps;
#[cfg(test)]
mod tests;
mod upload;

use std::sync::{Mutex, MutexGuard, PoisonError};

use falsum_evidence::Result;

use super::parts::{Positions, Transformer};
use super::{Encoder, Pooling};
use crate::Precision;
use crate::card::{Card, OnCard};
use crate::files::{Config, Weights};
use crate::text::Sequence;
use batches::{Batches, Network};
use lane::Lane;
use layout::Layout;
use probe::Probe;
use steps::{Kernels, Steps};
use upload::{Model, Uploader};

pub(super) fn load(
    card: &Card,
    config: &Config,
    weights: &Weights,
    pooling: Pooling,
    precision: Precision,
) -> Result<Box<dyn Encoder>> {
    let (model, for_probe) = (Transformer::load(config, weights)?, Transformer::load(config, weights)?);
    let layout = Layout::of(&model, precision, card.capability)?;
    let (network, probe) = rayon::join(
        || OnGpu::new(card, layout, &model, pooling),
        || Probe::on_cpu(for_probe, config, pooling),
    );
    let network = network?;
    probe?.check(precision, |sequences, layers| network.run(sequences, layers))?;
    Ok(Box::new(Batches::new(network)))
}

struct OnGpu {
    card: Card,
    layout: Layout,
    kernels: Kernels,
    model: Model,
    pooling: Pooling,
    idle: Mutex<Vec<Lane>>,
}

impl Network for OnGpu {
    fn pooled(&self, sequences: &[&Sequence]) -> OnCard<Vec<f32>> {
        self.run(sequences, self.model.layers.len())
    }

    fn release(&self) {
        self.idle().clear();
    }
}

impl OnGpu {
    fn new(card: &Card, layout: Layout, model: &Transformer, pooling: Pooling) -> OnCard<Self> {
        let kernels = Kernels::compile(card, &layout)?;
        let rows = match &model.positions {
            Positions::Relative(positions) => positions.vectors.as_slice().len() / layout.hidden,
            _ => 1,
        };
        let lane = Lane::new(card, &layout, rows)?;
        let steps = Steps { layout: &layout, kernels: &kernels, lane: &lane, states: &lane.states, rows };
        let model = Uploader { card, steps }.model(model)?;
        Ok(Self { card: card.clone(), layout, kernels, model, pooling, idle: Mutex::new(vec![lane]) })
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Lane>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The pooled vectors after so many layers.
    fn run(&self, sequences: &[&Sequence], layers: usize) -> OnCard<Vec<f32>> {
        let rows = sequences.iter().map(|sequence| sequence.len()).sum();
        let lane = self.idle().pop();
        let lane = match lane.filter(|lane| lane.room >= rows) {
            Some(lane) => lane,
            None => Lane::new(&self.card, &self.layout, rows)?,
        };
        let steps =
            Steps { layout: &self.layout, kernels: &self.kernels, lane: &lane, states: &lane.states, rows };
        let pooled = self.forward(steps, sequences, layers)?;
        self.idle().push(lane);
        Ok(pooled)
    }

    fn forward(&self, mut steps: Steps, sequences: &[&Sequence], layers: usize) -> OnCard<Vec<f32>> {
        let (model, layers) = (&self.model, &self.model.layers[..layers]);
        let batch = steps.lane.send(sequences, model.position_origin, self.pooling)?;
        steps.embed(model, &batch)?;
        steps.add_norm(None, model.embedding_norm.as_ref(), true)?;
        if model.norms_first {
            steps.add_norm(None, layers[0].attention_norm.as_ref(), false)?;
        }
        for (index, layer) in layers.iter().enumerate() {
            let next = layers.get(index + 1);
            // When only the first token is read, the last layer needs the others only as keys and values.
            let only_first = self.pooling == Pooling::First && next.is_none();
            steps.project(layer, batch.positions)?;
            steps.attend(model, layer, &batch, only_first)?;
            if only_first {
                steps = steps.pool(&batch, false)?;
            }
            let (middle, last) = match model.norms_first {
                true => (Some(&layer.output_norm), next.and_then(|next| next.attention_norm.as_ref())),
                false => (layer.attention_norm.as_ref(), Some(&layer.output_norm)),
            };
            steps.add_norm(Some(&layer.mix), middle, !model.norms_first)?;
            steps.widen(&layer.widen)?;
            steps.add_norm(Some(&layer.narrow), last, !model.norms_first)?;
        }
        if let Some(norm) = &model.final_norm {
            steps.add_norm(None, Some(norm), true)?;
        }
        if self.pooling != Pooling::First {
            steps = steps.pool(&batch, self.pooling == Pooling::Max)?;
        }
        steps.lane.multiplier.stream.download(steps.states, steps.rows * self.layout.hidden)
    }
}
