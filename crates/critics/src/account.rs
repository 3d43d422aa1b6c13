//! What a critic has done, and what that cost.

use std::collections::BTreeMap;

use falsum_models::{Provenance, Work};
use serde::Serialize;

use crate::llm::{Client, LlmProvenance};

/// One critic's work so far. It is kept by the caller, so that several can share a critic.
#[derive(Debug, Clone, Default)]
pub struct Account {
    /// What it cost.
    pub cost: Cost,
    /// The local model, if one ran.
    pub model: Option<Provenance>,
    /// The LLM, if one was asked.
    pub llm: Option<LlmProvenance>,
    /// The windows of sources that an NLI model read.
    pub windows: Option<usize>,
    /// How many sources needed several windows, and how many those came to.
    pub windowed: [usize; 2],
    /// The statements that were checked.
    pub statements: Option<usize>,
    /// The candidates that make no statement.
    pub without_statements: usize,
    /// How many of an LLM's verdicts came without token probabilities.
    pub mapped: Option<usize>,
    /// The items that each category of patterns was the first to stop.
    pub categories: BTreeMap<String, usize>,
}

/// What a critic or a judge cost in this run. Cached and repeated items cost nothing, and aren't counted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Cost {
    /// How many items were computed, or requests answered.
    pub computed: usize,
    /// The time that they took, without loading the model.
    pub seconds: f64,
    /// That time for each, if there were any.
    pub seconds_per_item: Option<f64>,
    /// The tokens that an LLM read, where its server counted them.
    pub input_tokens: Option<u64>,
    /// The tokens that it wrote.
    pub output_tokens: Option<u64>,
}

impl Cost {
    fn new(computed: usize, seconds: f64) -> Self {
        let seconds_per_item = (computed > 0).then(|| seconds / computed as f64);
        Self { computed, seconds, seconds_per_item, ..Self::default() }
    }

    /// Adds some items, and the time that they took.
    pub(crate) fn add(&mut self, computed: usize, seconds: f64) {
        *self = Self::new(self.computed + computed, self.seconds + seconds);
    }

    /// `inputs_per_item` is how many of the model's inputs one item takes.
    pub(crate) fn of_model(work: Work, inputs_per_item: usize) -> Self {
        Self::new(work.computed.div_ceil(inputs_per_item), work.seconds)
    }
}

impl Client {
    /// What its queries have cost so far.
    pub fn cost(&self) -> Cost {
        let spending = self.spending();
        let [input_tokens, output_tokens] = [0, 1].map(|side| spending.tokens.map(|tokens| tokens[side]));
        Cost { input_tokens, output_tokens, ..Cost::new(spending.answered, spending.seconds) }
    }
}
