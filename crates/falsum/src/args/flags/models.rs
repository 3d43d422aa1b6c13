//! Which model to run, and where.

use crate::args::prelude::*;
use falsum_commands::inputs::models::{Device, ModelOptions, Precision};

#[derive(FromNamed, clap::Args)]
#[command(next_help_heading = "Models")]
pub struct ModelFlags {
    /// A model on the Hugging Face hub, NAME@REVISION, or a folder; CRITIC=NAME where there are several
    #[arg(long = "model", value_name = "[CRITIC=]NAME", value_delimiter = ',')]
    models: Vec<Pair>,
    /// Where models run; auto takes CUDA if a card answers
    #[arg(long, value_enum, ignore_case = true, default_value = "auto")]
    device: Device,
    /// f16 and bf16 are for CUDA; int8 is for a CPU with AVX2 or VNNI, and is faster but less exact
    #[arg(long, value_enum, ignore_case = true, default_value = "f32")]
    precision: Precision,
    /// Neither read nor write cached embeddings and scores
    #[arg(long)]
    no_cache: bool,
    /// What a model's outputs mean, in order, if it doesn't say: entailment,neutral,contradiction or supported,unsupported
    #[arg(long, value_name = "LABELS", value_delimiter = ',')]
    nli_labels: Vec<String>,
}

/// The flags of a command that embeds queries or documents.
#[derive(FromNamed, clap::Args)]
pub struct EmbedderFlags {
    #[command(flatten)]
    models: ModelFlags,
    /// Put this before each query, in place of the model's own prompt; E5 wants "query: "
    #[arg(long, value_name = "TEXT")]
    query_prompt: Option<String>,
    /// Put this before each document; E5 wants "passage: "
    #[arg(long, value_name = "TEXT")]
    document_prompt: Option<String>,
    /// Keep the first N dimensions of each vector, for a model that was trained for it (Matryoshka)
    #[arg(long, value_name = "N")]
    dimensions: Option<usize>,
}

impl ModelFlags {
    pub fn options(&self) -> ModelOptions {
        let mut options = ModelOptions::default();
        options.models = self.models.iter().map(|model| model.0.clone()).collect();
        options.device = self.device;
        options.precision = self.precision;
        options.cache = !self.no_cache;
        options.nli_labels.clone_from(&self.nli_labels);
        options
    }
}

impl EmbedderFlags {
    pub fn options(&self) -> ModelOptions {
        let mut options = self.models.options();
        options.query_prompt.clone_from(&self.query_prompt);
        options.document_prompt.clone_from(&self.document_prompt);
        options.dimensions = self.dimensions;
        options
    }
}
