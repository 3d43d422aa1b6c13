//! Feeds a card the largest batches that it can hold.

use std::ops::Range;
use std::sync::mpsc;

use falsum_cuda::protocol::Fault;
use falsum_evidence::{Error, Result};

use crate::card::{OnCard, blocked};
use crate::encoder::{Deliver, Encoder};
use crate::text::Sequence;

/// Padding included.
const MOST_TOKENS: usize = 16_384;

pub(super) trait Network: Send + Sync {
    /// The sequences' vectors, end to end.
    fn pooled(&self, sequences: &[&Sequence]) -> OnCard<Vec<f32>>;
}

pub(super) struct Batches<N>(pub N);

impl<N: Network> Encoder for Batches<N> {
    /// The card has a thread of its own, so that it works while the last batch is cached.
    fn encode(&self, sequences: &[&Sequence], deliver: Deliver) -> Result<()> {
        std::thread::scope(|scope| {
            let (sender, finished) = mpsc::sync_channel(1);
            scope.spawn(move || {
                // Each call starts afresh, as another program may have freed its memory since.
                let (mut next, mut tokens) = (Some(0), MOST_TOKENS);
                while let Some(start) = next.filter(|&start| start < sequences.len()) {
                    let outcome = self.run_from(start, sequences, &mut tokens);
                    next = outcome.as_ref().ok().map(|(batch, _)| batch.end);
                    if sender.send(outcome).is_err() {
                        return;
                    }
                }
            });
            finished
                .into_iter()
                .try_for_each(|outcome| outcome.and_then(|(batch, vectors)| deliver(batch, vectors)))
        })
    }
}

impl<N: Network> Batches<N> {
    /// One batch. Its first sequence is its longest, and none is more padding than tokens.
    fn run_from(
        &self,
        start: usize,
        sequences: &[&Sequence],
        tokens: &mut usize,
    ) -> Result<(Range<usize>, Vec<f32>)> {
        let longest = sequences[start].len().max(1);
        let alike = sequences[start + 1..].iter().take_while(|other| 2 * other.len() >= longest);
        loop {
            let batch = start..start + 1 + alike.clone().take((*tokens / longest).saturating_sub(1)).count();
            match self.0.pooled(&sequences[batch.clone()]) {
                Err(Fault::OutOfMemory) if batch.len() > 1 => *tokens = batch.len() * longest / 2,
                Err(Fault::OutOfMemory) => {
                    return Err(Error::blocked(
                        format!("the GPU has too little free memory for a text of {longest} tokens"),
                        "Close other programs that use it, split long texts, or use --device cpu.",
                    ));
                }
                vectors => return Ok((batch, vectors.map_err(blocked)?)),
            }
        }
    }
}
