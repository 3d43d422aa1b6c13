//! A two-label checker, given the input that MiniCheck's are (Tang, Laban and Durrett 2024).

use std::sync::Arc;

use falsum_evidence::Result;

use super::doubt;
use crate::TooLong;
use crate::engine::{Engine, Fit, Found, Item, Output, Task};
use crate::nli::{LONGEST_SOURCE, SMALLEST_SHARE, windows};
use crate::text::Sequence;

/// MiniCheck's size of a chunk, for both of its encoders.
const CHUNK_TOKENS: usize = 400;

/// A model that reads a chunk of a source, one separator and a claim, as a single text.
#[derive(Clone)]
pub struct Checker {
    pub(super) engine: Arc<Engine>,
    /// Which logit says so.
    unsupported: usize,
}

impl Checker {
    pub(super) fn start(found: Found, unsupported: usize) -> Result<Self> {
        let mut engine = found.start_classifier("check")?;
        engine.tokenizer.ignore_special_tokens_in_text();
        Ok(Self { engine: engine.into(), unsupported })
    }

    /// All of a source, in runs of whole sentences. `sentences` splits one line.
    pub fn chunks(
        &self,
        source: &str,
        sentences: fn(&str) -> Vec<&str>,
    ) -> Result<Result<Vec<String>, TooLong>> {
        if source.len() > LONGEST_SOURCE {
            return Ok(Err(TooLong::Source));
        }
        let (mut runs, mut used) = (Vec::<Vec<&str>>::new(), 0);
        // A line break counts as a sentence.
        for sentence in source.split('\n').flat_map(|line| sentences(line).into_iter().chain(["\n"])) {
            let tokens = self.engine.tokenizer.ids(sentence)?.len();
            used += tokens;
            match runs.last_mut().filter(|_| used <= CHUNK_TOKENS) {
                Some(run) => run.push(sentence),
                None => {
                    runs.push(vec![sentence]);
                    used = tokens;
                }
            }
        }
        let chunks = runs.iter().map(|run| run.join(" ").replace(" \n ", "\n").trim().to_owned());
        Ok(Ok(chunks.filter(|chunk| !chunk.is_empty()).collect()))
    }

    /// For each chunk and claim, the probability that the chunk doesn't support the claim.
    pub fn doubts(&self, pairs: Vec<[&str; 2]>) -> Result<Vec<Result<f64, TooLong>>> {
        let least = |Output { fit, values }: Output| {
            let doubts = values.as_chunks().0.iter().map(|logits| doubt(logits, self.unsupported));
            if fit == Fit::Whole { Ok(doubts.fold(1.0, f64::min)) } else { Err(TooLong::Candidate) }
        };
        Ok(self.engine.run(self, pairs)?.into_iter().map(least).collect())
    }
}

impl Task for Checker {
    fn doing(&self) -> &'static str {
        "Checking against sources"
    }

    /// Where MiniCheck would cut off the claim's end, the chunk is read in windows.
    fn sequences(&self, [chunk, claim]: Item) -> Result<(Fit, Vec<Sequence>)> {
        let tokenizer = &self.engine.tokenizer;
        let (chunk, claim) = (tokenizer.ids(chunk)?, tokenizer.leading_ids(claim)?);
        let separator = Vec::from_iter(tokenizer.single(&[]).ids.pop());
        let needed = chunk.len().min(tokenizer.window / SMALLEST_SHARE);
        let room = tokenizer.room_for_one().checked_sub(separator.len() + claim.len());
        let Some(room) = room.filter(|room| *room >= needed) else {
            return Ok((Fit::SecondTooLong, Vec::new()));
        };
        let joined = |window| tokenizer.single(&[&chunk[window], &separator[..], &claim[..]].concat());
        Ok((Fit::Whole, windows(chunk.len(), room).map(joined).collect()))
    }
}
