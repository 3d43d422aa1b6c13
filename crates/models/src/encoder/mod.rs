//! The transformer: token sequences in, one vector a sequence out.
//!
//! `parts` holds a model's weights, `cpu` and `gpu` run them, and `head` finishes what either returns.

pub(crate) mod cpu;
mod gpu;
mod head;
#[cfg(test)]
mod oracles;
pub(crate) mod parts;
pub(crate) mod relative;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::mpsc;

use falsum_evidence::{Error, Result};

pub(crate) use falsum_cuda::protocol::Activation;
pub(crate) use head::Head;

use crate::Precision;
use crate::files::{Config, Weights};
use crate::runtime::Placement;
use crate::text::Sequence;

/// Receives a finished batch: which sequences it held, and their vectors end to end.
pub(crate) type Deliver<'a> = &'a (dyn Fn(Range<usize>, Vec<f32>) -> Result<()> + Sync);

pub(crate) trait Encoder: Send + Sync {
    /// Finishes loading. That is put off until there is work, since a run that is wholly cached has none.
    fn prepare(&self) {}

    /// Encodes `sequences`, which come longest first. Batches may finish in any order, on any thread.
    fn encode(&self, sequences: &[&Sequence], deliver: Deliver) -> Result<()>;

    /// The vectors of all `sequences`, end to end and in order.
    fn encode_all(&self, sequences: &[Sequence]) -> Result<Vec<f32>> {
        let (sender, receiver) = mpsc::channel();
        self.encode(&sequences.iter().collect::<Vec<_>>(), &|batch, vectors| {
            sender.send((batch.start, vectors)).map_err(Error::unexpected)
        })?;
        let mut batches: Vec<_> = receiver.try_iter().collect();
        batches.sort_by_key(|(start, _)| *start);
        Ok(batches.into_iter().flat_map(|(_, vectors)| vectors).collect())
    }
}

/// How a sequence's token vectors become one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pooling {
    First,
    Mean,
    Max,
    Last,
    /// They don't: each token from [`Sequence::pooled_from`] on gives its own, end to end.
    Each,
}

pub(crate) fn load(
    config: &Config,
    weights: &Weights,
    pooling: Pooling,
    placement: &Placement,
) -> Result<Box<dyn Encoder>> {
    if let Some(card) = &placement.card {
        return gpu::load(card, config, weights, pooling, placement.precision);
    }
    let parts = parts::Transformer::load(config, weights)?;
    let packed = cpu::Packed::new(parts, pooling, cpu::native_width());
    let is_int8 = placement.precision == Precision::Int8;
    Ok(Box::new(if is_int8 { packed.in_int8(cpu::Instructions::best()) } else { packed }))
}
