//! Architectures, one file each: which configs it accepts, what its tensors are called and how its layers
//! and heads are made. Each yields a [`Transformer`], which is all that the back ends know of it.

pub(crate) mod bert;
pub(crate) mod deberta;
mod distilbert;
mod modernbert;
pub(crate) mod mpnet;
mod qwen3;
mod roberta;
mod rotary;

use falsum_evidence::Result;
use falsum_evidence::wording::quoted;
use serde_json::Value;

use crate::encoder::parts::Transformer;
use crate::encoder::{Activation, Head, Pooling};
use crate::files::{Config, Sizes, Weights};

const ALL: [&Family; 7] = [
    &bert::FAMILY,
    &roberta::FAMILY,
    &distilbert::FAMILY,
    &mpnet::FAMILY,
    &deberta::FAMILY,
    &modernbert::FAMILY,
    &qwen3::FAMILY,
];

type Loader<T> = fn(&Config, &Weights) -> Result<T>;

#[derive(Debug)]
pub(crate) struct Family {
    /// Its names in `config.json`.
    pub model_types: &'static [&'static str],
    /// What comes before the transformer's tensors in a model that was saved with a head.
    pub prefix: &'static str,
    /// The tensor of word vectors.
    pub words: &'static str,
    /// Reads a config, or says what in it we don't compute.
    pub outline: fn(&Value, &Sizes) -> Result<Outline, String>,
    pub transformer: Loader<Transformer>,
    /// The head of its `ForSequenceClassification` model.
    pub classifier: Loader<Head>,
    /// The head of its `ForTokenClassification` model.
    pub token_classifier: Loader<Head>,
}

/// What is known of a model before its weights are fetched.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Outline {
    pub activation: Activation,
    /// Positions are numbered from one past this id, which is the padding's.
    pub position_origin: Option<u32>,
    pub segment_types: usize,
    /// What its classifier reads.
    pub classifier_pooling: Pooling,
}

impl Family {
    pub fn named(model_type: &str) -> Option<&'static Self> {
        ALL.into_iter().find(|family| family.model_types.contains(&model_type))
    }

    /// What comes before the transformer's tensors in these weights.
    pub fn prefix_in(&self, weights: &Weights) -> &'static str {
        if weights.has(&format!("{}{}", self.prefix, self.words)) { self.prefix } else { "" }
    }
}

impl Outline {
    /// Positions from 0, no segments, and a classifier that reads the first token.
    fn plain(activation: Activation) -> Self {
        Self { activation, position_origin: None, segment_types: 0, classifier_pooling: Pooling::First }
    }
}

/// Models that change a family's attention or add layers to it keep its name, and bring code that says so.
fn check_has_no_own_code(raw: &Value) -> Result<(), String> {
    match raw["auto_map"].as_object().is_some_and(|classes| !classes.is_empty()) {
        true => Err("it needs code of its own".into()),
        false => Ok(()),
    }
}

/// The activation that a config names in `value`, or else the `usual` one.
fn activation(value: &Value, usual: &str) -> Result<Activation, String> {
    let name = value.as_str().unwrap_or(usual);
    Activation::named(name).ok_or_else(|| format!("its activation is {}", quoted(name)))
}
