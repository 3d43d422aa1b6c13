//! Feeds a card the largest batches that it can hold, several at a time.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use falsum_evidence::Result;
use rayon::prelude::*;

use crate::card::{Fault, OnCard};
use crate::encoder::{Deliver, Encoder};
use crate::text::Sequence;

/// A batch of this many tokens fills an H100, and takes under 600 MB in a model of BERT-base's size. With
/// three at once, the card works while results are copied and cached.
const FIRST_PLAN: Plan = Plan { tokens: 16_384, lanes: 3 };

pub(super) trait Network: Send + Sync {
    /// The sequences' vectors, end to end.
    fn pooled(&self, sequences: &[&Sequence]) -> OnCard<Vec<f32>>;

    /// Frees the memory that it keeps between batches.
    fn release(&self);
}

#[derive(Clone, Copy)]
struct Plan {
    tokens: usize,
    lanes: usize,
}

pub(super) struct Batches<N> {
    network: N,
    /// It only shrinks: what didn't fit once won't fit later.
    plan: Mutex<Plan>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<N: Network> Encoder for Batches<N> {
    fn encode(&self, sequences: &[&Sequence], deliver: Deliver) -> Result<()> {
        let mut left = Vec::from_iter(Some(0..sequences.len()));
        loop {
            let plan = *locked(&self.plan);
            let batches = left.into_iter().flat_map(|range| cut(sequences, range, plan.tokens)).collect();
            left = self.run(sequences, batches, plan.lanes, deliver)?;
            let Some(failed) = left.first().map(|batch| &sequences[batch.clone()]) else { return Ok(()) };
            self.network.release();
            *locked(&self.plan) = match plan {
                Plan { lanes: 2.., .. } => Plan { lanes: 1, ..plan },
                _ if failed.len() > 1 => {
                    Plan { tokens: failed.iter().map(|one| one.len()).sum::<usize>() / 2, ..plan }
                }
                _ => return Err(Fault::OutOfMemory.into()),
            };
        }
    }
}

impl<N: Network> Batches<N> {
    pub fn new(network: N) -> Self {
        Self { network, plan: Mutex::new(FIRST_PLAN) }
    }

    /// Returns the batches that the card had no memory for, and then those that weren't tried.
    fn run(
        &self,
        sequences: &[&Sequence],
        batches: Vec<Range<usize>>,
        lanes: usize,
        deliver: Deliver,
    ) -> Result<Vec<Range<usize>>> {
        let lanes = lanes.min(batches.len());
        let (queue, failed) = (Mutex::new(batches.into_iter()), Mutex::new(Vec::new()));
        let next = || locked(&queue).next();
        let work = || -> Result<()> {
            while let Some(batch) = next() {
                match self.network.pooled(&sequences[batch.clone()]) {
                    Err(Fault::OutOfMemory) => {
                        locked(&failed).push(batch);
                        break;
                    }
                    pooled => deliver(batch, pooled?)?,
                }
            }
            Ok(())
        };
        (0..lanes)
            .into_par_iter()
            .with_max_len(1)
            .try_for_each(|_| work().inspect_err(|_| while next().is_some() {}))?;
        let failed = std::mem::take(&mut *locked(&failed));
        Ok(failed.into_iter().chain(std::iter::from_fn(next)).collect())
    }
}

/// Batches of at most `budget` tokens, or of one sequence.
fn cut(sequences: &[&Sequence], range: Range<usize>, budget: usize) -> Vec<Range<usize>> {
    let (mut batches, mut tokens) = (Vec::<Range<usize>>::new(), 0);
    for index in range {
        tokens += sequences[index].len();
        match batches.last_mut() {
            Some(batch) if tokens <= budget => batch.end += 1,
            _ => {
                batches.push(index..index + 1);
                tokens = sequences[index].len();
            }
        }
    }
    batches
}
