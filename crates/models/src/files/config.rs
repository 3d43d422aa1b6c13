//! A model's `config.json`.

use std::collections::BTreeMap;

use falsum_evidence::Result;
use falsum_evidence::wording::quoted;
use serde::Deserialize;
use serde_json::Value;

use super::{Files, Weights, damaged, read_json};
use crate::families::{Family, Outline};

#[derive(Debug, Clone)]
pub(crate) struct Config {
    pub family: &'static Family,
    pub outline: Outline,
    pub sizes: Sizes,
    pub raw: Value,
}

/// The aliases are DistilBERT's names.
#[derive(Debug, Clone, Deserialize)]
pub(crate) struct Sizes {
    pub vocab_size: usize,
    #[serde(alias = "dim")]
    pub hidden_size: usize,
    #[serde(alias = "n_layers")]
    pub num_hidden_layers: usize,
    #[serde(alias = "n_heads")]
    pub num_attention_heads: usize,
    #[serde(alias = "hidden_dim")]
    pub intermediate_size: usize,
    pub max_position_embeddings: usize,
    pub type_vocab_size: Option<usize>,
    pub pad_token_id: Option<u32>,
    pub layer_norm_eps: Option<f32>,
    pub id2label: Option<BTreeMap<usize, String>>,
}

impl Config {
    pub fn read(files: &mut Files) -> Result<Self> {
        let path = files.require("config.json")?;
        let raw: Value = read_json(&path)?;
        let model_type = raw["model_type"].as_str().unwrap_or("unnamed");
        let unknown = || files.unsupported(format!("its architecture is {}", quoted(model_type)));
        let family = Family::named(model_type).ok_or_else(unknown)?;
        let sizes = Sizes::deserialize(&raw).map_err(|error| damaged(&path, error))?;
        let Sizes { hidden_size, num_attention_heads, num_hidden_layers, intermediate_size, .. } = sizes;
        if [hidden_size, num_attention_heads, num_hidden_layers, intermediate_size].contains(&0) {
            return Err(damaged(&path, "a size is zero"));
        }
        let outline = (family.outline)(&raw, &sizes).map_err(|why| files.unsupported(why))?;
        Ok(Self { family, outline, sizes, raw })
    }

    /// The size of a head, in a family whose heads share the hidden features among them.
    pub fn even_head_size(&self, weights: &Weights) -> Result<usize> {
        let Sizes { hidden_size, num_attention_heads, .. } = self.sizes;
        match hidden_size % num_attention_heads {
            0 => Ok(hidden_size / num_attention_heads),
            _ => Err(weights.damaged("its config's heads don't divide the hidden size".into())),
        }
    }

    /// The most tokens that have a position.
    pub fn longest_sequence(&self) -> usize {
        let unused = self.outline.position_origin.map_or(0, |origin| origin as usize + 1);
        self.sizes.max_position_embeddings.saturating_sub(unused)
    }

    pub fn segment_types(&self) -> usize {
        self.outline.segment_types
    }

    /// The labels in the order of the logits. transformers leaves them out when there are two unnamed ones.
    pub fn labels(&self) -> Vec<String> {
        let unnamed = || vec!["LABEL_0".into(), "LABEL_1".into()];
        self.sizes.id2label.as_ref().map_or_else(unnamed, |labels| labels.values().cloned().collect())
    }

    /// Whether the model was saved with a head that classifies a text or a pair.
    pub fn is_classifier(&self) -> bool {
        self.class().ends_with("ForSequenceClassification")
    }

    /// Whether it was saved with a head that classifies each token.
    pub fn is_token_classifier(&self) -> bool {
        self.class().ends_with("ForTokenClassification")
    }

    /// Whether it was saved as a model that predicts the next token.
    pub fn is_generator(&self) -> bool {
        self.class().ends_with("ForCausalLM") && self.raw["is_causal"] != false
    }

    fn class(&self) -> &str {
        self.raw["architectures"][0].as_str().unwrap_or_default()
    }
}
