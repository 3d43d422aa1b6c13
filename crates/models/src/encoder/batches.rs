//! Feeds a model that is made of Candle's tensors, in the largest batches that its device can hold.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use candle_core::{Device, Tensor};
use falsum_evidence::Result;

use super::{Deliver, Encoder};
use crate::card::{device_error, is_out_of_memory};
use crate::text::Sequence;

/// Tokens in a batch, counting each sequence as the longest. A model of BERT-base's size then works
/// in under 1 GB beside its weights, which suits a 4 GB card.
const GPU_BUDGET: usize = 16_384;
const CPU_BUDGET: usize = 512;
/// Copying results back waits for the card, so this many batches are queued between copies.
const GPU_QUEUE: usize = 4;

pub(super) trait Network: Send + Sync {
    /// Sequences × features, in f32. The sequences come longest first. A card may still be working.
    fn pooled(&self, sequences: &[&Sequence]) -> candle_core::Result<Tensor>;
}

pub(super) struct Batches<N> {
    network: N,
    queue_length: usize,
    /// It only shrinks: what didn't fit once won't fit later.
    budget: AtomicUsize,
}

type Finished = Vec<(Range<usize>, Vec<f32>)>;

impl<N: Network> Encoder for Batches<N> {
    fn encode(&self, sequences: &[&Sequence], deliver: Deliver) -> Result<()> {
        let mut finished = self.run_queue(sequences, 0)?;
        while let Some(next) = finished.last().map(|(batch, _)| batch.end) {
            // The card goes on while the last results are handed over.
            let (following, delivered) = rayon::join(
                || self.run_queue(sequences, next),
                || finished.into_iter().try_for_each(|(batch, pooled)| deliver(batch, pooled)),
            );
            finished = delivered.and(following)?;
        }
        Ok(())
    }
}

impl<N: Network> Batches<N> {
    pub fn new(network: N, device: &Device) -> Self {
        let (budget, queue_length) = if device.is_cpu() { (CPU_BUDGET, 1) } else { (GPU_BUDGET, GPU_QUEUE) };
        Self { network, queue_length, budget: AtomicUsize::new(budget) }
    }

    fn run_queue(&self, sequences: &[&Sequence], mut next: usize) -> Result<Finished> {
        let mut queued = Vec::new();
        while next < sequences.len() && queued.len() < self.queue_length {
            let (batch, pooled) = self.start_batch(sequences, next)?;
            next = batch.end;
            queued.push((batch, pooled));
        }
        let copy = |(batch, pooled): (_, Tensor)| Ok((batch, pooled.flatten_all()?.to_vec1()?));
        queued.into_iter().map(copy).collect::<candle_core::Result<_>>().map_err(device_error)
    }

    /// Starts the largest batch from `start` that fits in memory.
    fn start_batch(&self, sequences: &[&Sequence], start: usize) -> Result<(Range<usize>, Tensor)> {
        let longest = sequences[start].len();
        loop {
            let count = (self.budget.load(Ordering::Relaxed) / longest).clamp(1, sequences.len() - start);
            match self.network.pooled(&sequences[start..start + count]) {
                Ok(pooled) => return Ok((start..start + count, pooled)),
                Err(error) if count > 1 && is_out_of_memory(&error) => {
                    self.budget.store(count / 2 * longest, Ordering::Relaxed);
                }
                Err(error) => return Err(device_error(error)),
            }
        }
    }
}
