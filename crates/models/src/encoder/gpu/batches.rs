//! Feeds a card the largest batches that it can hold.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use falsum_cuda::protocol::Fault;
use falsum_evidence::Result;

use crate::card::{OnCard, blocked};
use crate::encoder::{Deliver, Encoder};
use crate::text::Sequence;

/// Padding included.
const MOST_TOKENS: usize = 16_384;

pub(super) trait Network: Send + Sync {
    /// The sequences' vectors, end to end.
    fn pooled(&self, sequences: &[&Sequence]) -> OnCard<Vec<f32>>;
}

pub(super) struct Batches<N> {
    network: N,
    /// It only shrinks: what didn't fit once won't fit later.
    tokens: AtomicUsize,
}

impl<N: Network> Encoder for Batches<N> {
    /// The card has a thread of its own, so that it works while the last batch is cached.
    fn encode(&self, sequences: &[&Sequence], deliver: Deliver) -> Result<()> {
        std::thread::scope(|scope| {
            let (sender, finished) = mpsc::sync_channel(1);
            scope.spawn(move || {
                let mut next = Some(0);
                while let Some(start) = next.filter(|&start| start < sequences.len()) {
                    let outcome = self.run_from(start, sequences);
                    next = outcome.as_ref().ok().map(|(batch, _)| batch.end);
                    if sender.send(outcome).is_err() {
                        return;
                    }
                }
            });
            finished.into_iter().try_for_each(|outcome| {
                let (batch, vectors) = outcome.map_err(blocked)?;
                deliver(batch, vectors)
            })
        })
    }
}

impl<N: Network> Batches<N> {
    pub fn new(network: N) -> Self {
        Self { network, tokens: AtomicUsize::new(MOST_TOKENS) }
    }

    /// One batch. Its first sequence is its longest, and none is more padding than tokens.
    fn run_from(&self, start: usize, sequences: &[&Sequence]) -> OnCard<(Range<usize>, Vec<f32>)> {
        let longest = sequences[start].len().max(1);
        let alike = sequences[start + 1..].iter().take_while(|other| 2 * other.len() >= longest);
        loop {
            let room = self.tokens.load(Ordering::Relaxed) / longest;
            let batch = start..start + 1 + alike.clone().take(room.saturating_sub(1)).count();
            match self.network.pooled(&sequences[batch.clone()]) {
                Err(Fault::OutOfMemory) if batch.len() > 1 => {
                    self.tokens.fetch_min(batch.len() * longest / 2, Ordering::Relaxed);
                }
                vectors => return Ok((batch, vectors?)),
            }
        }
    }
}
