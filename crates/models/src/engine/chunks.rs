//! Works through any number of items a chunk at a time, so that memory stays level.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use falsum_data::cache::{self, Key};
use falsum_evidence::interrupt::checkpoint;
use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Result};
use indicatif::ProgressBar;
use rayon::prelude::*;

use super::{Engine, Fit, Item, Output, Task};
use crate::progress;
use crate::text::Sequence;

const CHUNK_ITEMS: usize = 4096;
const CHUNK_BYTES: usize = 2 << 20;

/// The outputs of some items, in order, a chunk at a time.
pub(crate) struct Chunks<'a> {
    engine: &'a Engine,
    task: &'a dyn Task,
    items: Vec<Item<'a>>,
    /// The first item that is in no chunk yet.
    next: usize,
    /// The chunk that was tokenised while the last one ran.
    ahead: Option<Chunk<'a>>,
    bar: ProgressBar,
}

#[derive(Default)]
struct Chunk<'a> {
    /// Each item's place in `distinct`.
    order: Vec<usize>,
    distinct: Vec<Entry<'a>>,
}

struct Entry<'a> {
    item: Item<'a>,
    key: Key,
    is_cached: bool,
    output: Output,
    sequences: Vec<Sequence>,
}

impl Iterator for Chunks<'_> {
    type Item = Result<Vec<Output>>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.ahead.is_none() && self.next == self.items.len() {
            self.bar.finish_and_clear();
            return None;
        }
        Some(self.advance().inspect_err(|_| (self.next, self.ahead) = (self.items.len(), None)))
    }
}

impl<'a> Chunks<'a> {
    pub fn new(engine: &'a Engine, task: &'a dyn Task, items: Vec<Item<'a>>) -> Self {
        Self { bar: progress::of_items(task.doing(), items.len()), engine, task, items, next: 0, ahead: None }
    }

    fn advance(&mut self) -> Result<Vec<Output>> {
        let (mut chunk, is_tokenised) =
            self.ahead.take().map_or_else(|| (self.look_up(), false), |chunk| (chunk, true));
        let mut following = self.look_up();
        checkpoint();
        if chunk.distinct.iter().any(|entry| !entry.is_cached) {
            self.engine.encoder().prepare();
        }
        let started = Instant::now();
        if !is_tokenised {
            chunk.tokenise(self.task)?;
        }
        let (computed, tokenised) =
            rayon::join(|| self.compute(&mut chunk), || following.tokenise(self.task));
        computed.and(tokenised)?;
        self.ahead = Some(following).filter(|following| !following.order.is_empty());

        let outputs: Vec<_> = chunk.order.iter().map(|&entry| chunk.distinct[entry].output.clone()).collect();
        let mut state = self.engine.state();
        state.work.seconds += started.elapsed().as_secs_f64();
        state.work.items += outputs.len();
        state.cut += outputs.iter().filter(|output| output.fit == Fit::Cut).count();
        Ok(outputs)
    }

    /// Takes the next chunk, with whatever the cache has for it.
    fn look_up(&mut self) -> Chunk<'a> {
        let (mut chunk, mut seen, mut bytes) = (Chunk::default(), HashMap::new(), 0);
        while self.next < self.items.len() && chunk.order.len() < CHUNK_ITEMS && bytes < CHUNK_BYTES {
            let item = self.items[self.next];
            let key = cache::key(item);
            let entry = *seen.entry(key).or_insert_with(|| {
                let output = Output { fit: Fit::Whole, values: Vec::new() };
                bytes += item[0].len() + item[1].len();
                chunk.distinct.push(Entry { item, key, is_cached: false, output, sequences: Vec::new() });
                chunk.distinct.len() - 1
            });
            chunk.order.push(entry);
            self.next += 1;
        }
        if let Some(cache) = &self.engine.cache {
            let keys: Vec<_> = chunk.distinct.iter().map(|entry| entry.key).collect();
            for (entry, found) in chunk.distinct.iter_mut().zip(cache.get(&keys)) {
                if let Some(output) = found.as_deref().and_then(Output::from_bytes) {
                    (entry.output, entry.is_cached) = (output, true);
                }
            }
        }
        chunk
    }

    /// Runs the chunk's sequences, and caches each item as soon as its last sequence is done.
    fn compute(&self, chunk: &mut Chunk) -> Result<()> {
        let sequences: Vec<_> =
            chunk.distinct.iter_mut().map(|entry| std::mem::take(&mut entry.sequences)).collect();
        // Each sequence with its entry, and its place in that entry's values.
        let mut places: Vec<(&Sequence, usize, Range<usize>)> = Vec::new();
        for (index, (entry, sequences)) in chunk.distinct.iter_mut().zip(&sequences).enumerate() {
            if !entry.is_cached {
                let mut end = 0;
                for sequence in sequences {
                    let start = end;
                    end += self.engine.outputs_of(sequence);
                    places.push((sequence, index, start..end));
                }
                entry.output.values = vec![0.0; end];
            }
        }
        places.sort_by_key(|(sequence, ..)| std::cmp::Reverse(sequence.len()));
        let sorted: Vec<&Sequence> = places.iter().map(|&(sequence, ..)| sequence).collect();
        let unfinished: Vec<usize> = sequences.iter().map(Vec::len).collect();
        self.bar.inc((chunk.order.len() - unfinished.iter().filter(|&&count| count > 0).count()) as u64);

        let shared = Mutex::new((&mut chunk.distinct, unfinished));
        self.engine.encoder().encode(&sorted, &|batch: Range<usize>, pooled| {
            let values = self.finite(self.engine.head.apply(pooled))?;
            let mut shared = shared.lock().unwrap_or_else(PoisonError::into_inner);
            let (entries, unfinished) = &mut *shared;
            let (mut finished, mut values) = (Vec::new(), &values[..]);
            for &(_, index, ref place) in &places[batch.clone()] {
                let entry = &mut entries[index];
                let own = values.split_off(..place.len());
                let own = own.ok_or_else(|| Error::unexpected("the encoder gave too few vectors"))?;
                entry.output.values[place.clone()].copy_from_slice(own);
                unfinished[index] -= 1;
                finished.extend((unfinished[index] == 0).then(|| (entry.key, entry.output.to_bytes())));
            }
            self.record(&finished, sorted[batch].iter().map(|sequence| sequence.len()).sum());
            // After the cache has the batch, so that the work resumes from here.
            drop(shared);
            checkpoint();
            Ok(())
        })
    }

    fn record(&self, finished: &[(Key, Vec<u8>)], tokens: usize) {
        // The shelf is for the card's results.
        if let Some(cache) = self.engine.cache.as_ref().filter(|_| self.engine.successor().is_none()) {
            cache.put(finished);
        }
        let mut state = self.engine.state();
        state.work.computed += finished.len();
        state.work.tokens += tokens;
        self.bar.inc(finished.len() as u64);
    }

    fn finite(&self, values: Vec<f32>) -> Result<Vec<f32>> {
        if values.iter().all(|value| value.is_finite()) {
            return Ok(values);
        }
        let model = &self.engine.provenance;
        Err(Error::input(
            format!(
                "the model {} gave a result that isn't a finite number in {}",
                quoted(&model.name),
                model.precision
            ),
            "Use --precision f32. If that fails too, its weights are damaged.",
        ))
    }
}

impl Chunk<'_> {
    fn tokenise(&mut self, task: &dyn Task) -> Result<()> {
        self.distinct.par_iter_mut().filter(|entry| !entry.is_cached).try_for_each(|entry| {
            (entry.output.fit, entry.sequences) = task.sequences(entry.item)?;
            Ok(())
        })
    }
}
