//! Texts to vectors, with a sentence-transformers model.

use std::sync::{Arc, Mutex};

use falsum_evidence::wording::quoted;
use falsum_evidence::{Code, Error, Finding, Result};
use ndarray::{Array2, ArrayView1, ArrayView2, s};
use serde::{Deserialize, Serialize};

use crate::encoder::{Head, Pooling};
use crate::engine::{Chunks, Engine, Fit, Found, Item, Output, Task};
use crate::files::{EMBEDDER, Prompts, Recipe, Weights};
use crate::similarity::length;
use crate::text::{Sequence, Tokenizer};
use crate::{Provenance, Runtime, Work, resident};

type Choice = (Option<String>, Runtime);

/// Which of a model's prompts goes before each text. Most models have none, and treat all three alike.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Prompt {
    /// The model's default, for texts that are compared with texts of the same kind.
    #[default]
    Default,
    /// For a search query.
    Query,
    /// For a document that queries will search.
    Document,
}

/// A model that embeds texts, with the pooling, window, prompts and similarity that it was saved with.
#[derive(Clone)]
pub struct Embedder {
    engine: Arc<Engine>,
    recipe: Recipe,
    provenance: Provenance,
}

impl Embedder {
    /// Loads a model by its name on the hub, as `NAME@REVISION`, or from a folder. `None` is MiniLM.
    pub fn load(name: Option<&str>, runtime: &Runtime) -> Result<Self> {
        static KEPT: Mutex<Vec<(Choice, Embedder)>> = Mutex::new(Vec::new());
        resident::or_load(&KEPT, (name.map(String::from), *runtime), || Self::read(name, runtime))
    }

    fn read(name: Option<&str>, runtime: &Runtime) -> Result<Self> {
        let mut found = Found::new(name, EMBEDDER, runtime)?;
        let recipe = Recipe::read(&mut found.files, &found.config)?;
        if !recipe.is_declared && found.config.is_classifier() {
            return Err(found.files.unsupported("it is a cross-encoder or a classifier, not an embedder"));
        }
        if !recipe.pools_prompt && recipe.pooling == Pooling::First {
            return Err(found.files.unsupported("it pools the first token after its prompt"));
        }
        let tokenizer = Tokenizer::load(&mut found.files, &found.config, recipe.window)?;
        let weights = found.weights()?;
        let mut head = Head::empty(&found.config);
        for dense in &recipe.dense {
            let weights = Weights::open(&found.files.require(&dense.weights_file)?)?;
            head.push(&weights, "linear", dense.outputs, dense.activation)?;
        }
        let engine = found.start("embed", tokenizer, &weights, recipe.pooling, head)?;
        Ok(Self { provenance: engine.provenance.clone(), engine: engine.into(), recipe })
    }

    /// Replaces the prompts that are given, for a model such as E5, whose files leave them out.
    #[must_use]
    pub fn with_prompts(mut self, query: Option<String>, document: Option<String>) -> Self {
        let prompts = &mut self.recipe.prompts;
        prompts.query = query.unwrap_or_else(|| prompts.query.clone());
        prompts.document = document.unwrap_or_else(|| prompts.document.clone());
        self
    }

    /// Keeps only the first dimensions of each vector, which suits a model that was trained for it
    /// (Kusupati et al. 2022). If the model gives unit vectors, so does this.
    pub fn with_dimensions(mut self, dimensions: usize) -> Result<Self> {
        let most = self.engine.outputs();
        if !(1..=most).contains(&dimensions) {
            return Err(Error::usage(
                format!(
                    "{} has {most} dimensions, so {dimensions} can't be kept",
                    quoted(&self.provenance.name)
                ),
                format!("Give --dimensions a value from 1 to {most}."),
            ));
        }
        self.provenance.dimensions = Some(dimensions);
        Ok(self)
    }

    /// One row a query.
    pub fn queries(&self, texts: &[impl AsRef<str>]) -> Result<Array2<f32>> {
        self.embed(Prompt::Query, texts)
    }

    /// One row a document.
    pub fn documents(&self, texts: &[impl AsRef<str>]) -> Result<Array2<f32>> {
        self.embed(Prompt::Document, texts)
    }

    /// One row a text.
    pub fn embed(&self, prompt: Prompt, texts: &[impl AsRef<str>]) -> Result<Array2<f32>> {
        let mut matrix = Array2::zeros((texts.len(), self.dimensions()));
        let mut start = 0;
        for block in self.blocks(prompt, texts) {
            let block = block?;
            matrix.slice_mut(s![start..start + block.nrows(), ..]).assign(&block);
            start += block.nrows();
        }
        Ok(matrix)
    }

    /// The rows of [`Self::embed`], a few thousand at a time, for callers that needn't hold them all.
    pub fn blocks<'a>(
        &'a self,
        prompt: Prompt,
        texts: &'a [impl AsRef<str>],
    ) -> impl Iterator<Item = Result<Array2<f32>>> {
        let items = texts.iter().map(|text| [self.prompt(prompt), text.as_ref()]).collect();
        Chunks::new(&self.engine, self, items).map(|outputs| Ok(self.matrix(&outputs?)))
    }

    fn matrix(&self, outputs: &[Output]) -> Array2<f32> {
        let mut matrix = Array2::zeros((outputs.len(), self.dimensions()));
        for (mut row, output) in matrix.rows_mut().into_iter().zip(outputs) {
            // sentence-transformers applies the files' `truncate_dim` after it has normalised.
            let measured = &output.values[..self.provenance.dimensions.unwrap_or(output.values.len())];
            let divisor = if self.recipe.normalizes { length(ArrayView1::from(measured)) } else { 1.0 };
            row.iter_mut().zip(&output.values).for_each(|(slot, value)| *slot = value / divisor);
        }
        matrix
    }

    /// Queries × documents, by the model's own similarity and on its device. Higher is nearer. Memory
    /// is that of the result, so a search passes a block of documents at a time.
    pub fn similarities(&self, queries: ArrayView2<f32>, documents: ArrayView2<f32>) -> Result<Array2<f32>> {
        self.recipe.similarity.between(queries, documents, self.engine.card())
    }

    /// The text that goes before each input; empty for most models.
    pub fn prompt(&self, prompt: Prompt) -> &str {
        let Prompts { default, query, document } = &self.recipe.prompts;
        match prompt {
            Prompt::Default => default,
            Prompt::Query => query,
            Prompt::Document => document,
        }
    }

    /// The length of an embedding.
    pub fn dimensions(&self) -> usize {
        self.engine
            .outputs()
            .min(self.provenance.dimensions.or(self.recipe.kept_dimensions).unwrap_or(usize::MAX))
    }

    /// How many tokens of a text the model reads.
    pub fn window(&self) -> usize {
        self.engine.tokenizer.window
    }

    /// Which model this is, and where it runs.
    pub fn provenance(&self) -> &Provenance {
        &self.provenance
    }

    /// How much it has done so far.
    pub fn work(&self) -> Work {
        self.engine.work()
    }

    /// What a report should say about the work so far.
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings = self.engine.findings();
        if !self.recipe.is_declared {
            let assumed = if self.recipe.pooling == Pooling::Last {
                "last token was taken"
            } else {
                "tokens were averaged"
            };
            let message = format!(
                "{} has no modules.json, so it may not have been trained to embed texts. Its {assumed}; a \
                 sentence-transformers model will probably do better.",
                quoted(&self.provenance().name)
            );
            findings.push(Finding::warn(Code::PoolingAssumed, message));
        }
        findings
    }
}

impl Task for Embedder {
    fn doing(&self) -> &'static str {
        "Embedding"
    }

    fn sequences(&self, [prompt, text]: Item) -> Result<(Fit, Vec<Sequence>)> {
        let tokenizer = &self.engine.tokenizer;
        let cased = |text: String| if self.recipe.lowercases { text.to_lowercase() } else { text };
        let ids = tokenizer.leading_ids(&cased([prompt, text].concat()))?;
        let kept = ids.len().min(tokenizer.room_for_one());
        let mut sequence = tokenizer.single(&ids[..kept]);
        if !self.recipe.pools_prompt && !prompt.is_empty() {
            sequence.pooled_from = tokenizer.prompt_length(&cased(prompt.into()))?.min(sequence.len() - 1);
        }
        Ok((if kept < ids.len() { Fit::Cut } else { Fit::Whole }, vec![sequence]))
    }
}
