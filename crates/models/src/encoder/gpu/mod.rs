//! The encoder on a CUDA card, where `falsum-cuda` runs it.
//!
//! `upload` puts a model's weights there, `probe` checks the result against the CPU's, and `batches` cuts the
//! work to fit.

mod batches;
mod probe;
#[cfg(test)]
mod tests;
mod upload;

use falsum_cuda::protocol::{Batch, Format, Model};
use falsum_evidence::{Error, Result};

use super::parts::Transformer;
use super::{Encoder, Pooling};
use crate::Precision;
use crate::card::{Capability, Card, OnCard, blocked};
use crate::files::{Config, Weights};
use crate::text::Sequence;
use batches::{Batches, Network};
use probe::Probe;
use upload::Uploader;

const FIRST_WITH_BF16: Capability = Capability(80);

pub(super) fn load(
    card: &Card,
    config: &Config,
    weights: &Weights,
    pooling: Pooling,
    precision: Precision,
) -> Result<Box<dyn Encoder>> {
    let (model, for_probe) = (Transformer::load(config, weights)?, Transformer::load(config, weights)?);
    let (network, probe) = rayon::join(
        || OnGpu::new(card, &model, pooling, precision),
        || Probe::on_cpu(for_probe, config, pooling),
    );
    let network = network?;
    probe?.check(precision, |sequences, layers| network.first_layers(layers).pooled(sequences))?;
    Ok(Box::new(Batches(network)))
}

#[derive(Clone)]
struct OnGpu {
    card: Card,
    model: Model,
    position_origin: Option<u32>,
    pooling: Pooling,
}

impl OnGpu {
    fn new(card: &Card, model: &Transformer, pooling: Pooling, precision: Precision) -> Result<Self> {
        let products = match precision {
            Precision::F16 => Format::F16,
            Precision::Bf16 if card.capability >= FIRST_WITH_BF16 => Format::Bf16,
            Precision::Bf16 => {
                let has = card.capability;
                let cause =
                    format!("bf16 needs compute capability {FIRST_WITH_BF16}, and the card has {has}");
                return Err(Error::blocked(cause, "Use --precision f16."));
            }
            _ => Format::F32,
        };
        let uploaded = Uploader { card, products }.model(model).map_err(blocked)?;
        Ok(Self { card: card.clone(), model: uploaded, position_origin: model.position_origin, pooling })
    }

    fn first_layers(&self, layers: usize) -> Self {
        let mut shorter = self.clone();
        shorter.model.layers.truncate(layers);
        shorter
    }

    fn batch(&self, sequences: &[&Sequence]) -> Batch {
        let lengths: Vec<_> = sequences.iter().map(|sequence| sequence.len()).collect();
        let longest = lengths.iter().copied().max().unwrap_or(0);
        let (mut ids, mut segments, mut positions, mut pooled) = (vec![], vec![], vec![], vec![]);
        for sequence in sequences {
            let start = ids.len();
            let [first, end] = [sequence.pooled_from, sequence.len()].map(|place| (start + place) as u32);
            match self.pooling {
                Pooling::First => pooled.push(start as u32..start as u32 + 1),
                Pooling::Last => pooled.push(end - 1..end),
                Pooling::Mean | Pooling::Max => pooled.push(first..end),
                Pooling::Each => pooled.extend((first..end).map(|token| token..token + 1)),
            }
            ids.extend(&sequence.ids);
            segments.extend(sequence.segments());
            positions.extend(sequence.positions(self.position_origin));
            // No token sees the padding. As a copy of the last token, it is no likelier to overflow.
            for numbers in [&mut ids, &mut segments, &mut positions] {
                numbers.resize(start + longest, numbers.last().copied().unwrap_or(0));
            }
        }
        Batch { lengths, ids, segments, positions, pooled, takes_max: self.pooling == Pooling::Max }
    }
}

impl Network for OnGpu {
    fn pooled(&self, sequences: &[&Sequence]) -> OnCard<Vec<f32>> {
        let batch = self.batch(sequences);
        if batch.pooled.is_empty() { Ok(Vec::new()) } else { self.card.encode(&self.model, batch) }
    }
}
