//! A model's `config.json`.

use std::collections::BTreeMap;

use falsum_evidence::Result;
use falsum_evidence::wording::quoted;
use serde::Deserialize;
use serde_json::Value;

use super::{Files, damaged, read_json};
use crate::encoder::Activation;

/// Architectures that differ in more than their sizes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Family {
    Bert,
    Roberta,
    DistilBert,
    Mpnet,
    Deberta,
}

#[derive(Debug, Clone)]
pub(crate) struct Config {
    pub family: Family,
    pub activation: Activation,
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
        let (family, activation) = architecture(&raw).map_err(|why| files.unsupported(why))?;
        let sizes = Sizes::deserialize(&raw).map_err(|error| damaged(&path, error))?;
        let Sizes { hidden_size, num_attention_heads, num_hidden_layers, intermediate_size, .. } = sizes;
        if [hidden_size, num_attention_heads, num_hidden_layers, intermediate_size].contains(&0)
            || hidden_size % num_attention_heads != 0
        {
            return Err(damaged(&path, "a size is zero, or the heads don't divide the hidden size"));
        }
        Ok(Self { family, activation, sizes, raw })
    }

    /// RoBERTa and MPNet number their positions from one past this id.
    pub fn position_origin(&self) -> Option<u32> {
        matches!(self.family, Family::Roberta | Family::Mpnet).then(|| self.sizes.pad_token_id.unwrap_or(1))
    }

    /// The most tokens that have a position.
    pub fn longest_sequence(&self) -> usize {
        let unused = self.position_origin().map_or(0, |origin| origin as usize + 1);
        self.sizes.max_position_embeddings.saturating_sub(unused)
    }

    pub fn segment_types(&self) -> usize {
        match self.family {
            Family::DistilBert | Family::Mpnet => 0,
            Family::Deberta => self.sizes.type_vocab_size.unwrap_or(0),
            Family::Bert | Family::Roberta => self.sizes.type_vocab_size.unwrap_or(2),
        }
    }

    /// The labels in the order of the logits. transformers leaves them out when there are two unnamed ones.
    pub fn labels(&self) -> Vec<String> {
        let unnamed = || vec!["LABEL_0".into(), "LABEL_1".into()];
        self.sizes.id2label.as_ref().map_or_else(unnamed, |labels| labels.values().cloned().collect())
    }

    /// Whether the model was saved with a head that classifies a text or a pair.
    pub fn is_classifier(&self) -> bool {
        self.raw["architectures"][0]
            .as_str()
            .is_some_and(|class| class.ends_with("ForSequenceClassification"))
    }
}

fn architecture(raw: &Value) -> Result<(Family, Activation), String> {
    let family = match raw["model_type"].as_str().unwrap_or("unnamed") {
        "bert" => Family::Bert,
        "roberta" | "xlm-roberta" | "camembert" => Family::Roberta,
        "distilbert" => Family::DistilBert,
        "mpnet" => Family::Mpnet,
        "deberta-v2" => Family::Deberta,
        other => return Err(format!("its architecture is {}", quoted(other))),
    };
    if let Some(positions) = raw["position_embedding_type"].as_str().filter(|kind| *kind != "absolute") {
        return Err(format!("its positions are {}", quoted(positions)));
    }
    if raw["is_decoder"] == true {
        return Err("it is a decoder".into());
    }
    if raw["conv_kernel_size"].as_u64().is_some_and(|size| size > 0) {
        return Err("it has a convolution layer".into());
    }
    if family == Family::Deberta && !has_deberta_v3_attention(raw) {
        return Err("its attention isn't DeBERTa-v3's".into());
    }
    let name = raw["hidden_act"].as_str().or(raw["activation"].as_str()).unwrap_or("gelu");
    let activation = Activation::named(name).ok_or_else(|| format!("its activation is {}", quoted(name)))?;
    Ok((family, activation))
}

/// Positions enter only through both relative terms, by the layer's own query and key weights.
fn has_deberta_v3_attention(raw: &Value) -> bool {
    // The terms are a list, or a string such as "p2c|c2p".
    let terms = raw["pos_att_type"].to_string();
    ["c2p", "p2c"].iter().all(|term| terms.contains(term))
        && raw["relative_attention"] == true
        && raw["share_att_key"] == true
        && raw["position_biased_input"] == false
}
