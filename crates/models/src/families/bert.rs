//! BERT (Devlin et al. 2019): a vector for each position, and a norm after each residual. RoBERTa,
//! DistilBERT, MPNet and DeBERTa are described by how they differ from it.

use falsum_evidence::Result;
use falsum_evidence::wording::quoted;
use serde_json::Value;

use super::{Family, Outline, activation};
use crate::encoder::parts::{Layer, Linear, Mask, Norm, Positions, Transformer};
use crate::encoder::{Activation, Head};
use crate::files::{Config, Sizes, Values, Weights};

/// transformers' default, and DistilBERT's only value.
const USUAL_EPSILON: f32 = 1e-12;

pub(super) const FAMILY: Family = Family {
    model_types: &["bert"],
    prefix: "bert.",
    words: "embeddings.word_embeddings.weight",
    outline,
    transformer: |config, weights| with_absolute_positions(config, weights, &LAYER),
    classifier: |config, weights| {
        classifier(config, weights, ("bert.pooler.dense", Activation::Tanh), "classifier")
    },
    token_classifier: |config, weights| Head::empty(config).with_logits(config, weights, "classifier"),
};

/// What a layer's tensors are called.
pub(crate) struct LayerNames {
    pub stack: &'static str,
    /// The queries, keys, values, their mix and the norm.
    pub attention: [&'static str; 5],
    /// The widening, the narrowing and the norm.
    pub mlp: [&'static str; 3],
}

pub(crate) const LAYER: LayerNames = LayerNames {
    stack: "encoder.layer",
    attention: [
        "attention.self.query",
        "attention.self.key",
        "attention.self.value",
        "attention.output.dense",
        "attention.output.LayerNorm",
    ],
    mlp: ["intermediate.dense", "output.dense", "output.LayerNorm"],
};

impl LayerNames {
    pub fn of(&self, prefix: &str, index: usize) -> [String; 8] {
        let names = [&self.attention[..], &self.mlp].concat();
        std::array::from_fn(|part| format!("{prefix}{}.{index}.{}", self.stack, names[part]))
    }
}

pub(super) fn outline(raw: &Value, sizes: &Sizes) -> Result<Outline, String> {
    if let Some(positions) = raw["position_embedding_type"].as_str().filter(|kind| *kind != "absolute") {
        return Err(format!("its positions are {}", quoted(positions)));
    }
    if raw["is_decoder"] == true {
        return Err("it is a decoder".into());
    }
    let plain = Outline::plain(activation(&raw["hidden_act"], "gelu")?);
    Ok(Outline { segment_types: sizes.type_vocab_size.unwrap_or(2), ..plain })
}

pub(super) fn with_absolute_positions(
    config: &Config,
    weights: &Weights,
    names: &LayerNames,
) -> Result<Transformer> {
    let places = table(config, weights, "position", config.sizes.max_position_embeddings)?;
    transformer(config, weights, names, Positions::Absolute(places))
}

pub(super) fn transformer(
    config: &Config,
    weights: &Weights,
    names: &LayerNames,
    positions: Positions,
) -> Result<Transformer> {
    let (sizes, prefix, segments) = (&config.sizes, config.family.prefix_in(weights), config.segment_types());
    let (hidden, wide, heads) = (sizes.hidden_size, sizes.intermediate_size, sizes.num_attention_heads);
    let layer = |index| {
        let [query, key, value, mix, attention_norm, widen, narrow, output_norm] = names.of(prefix, index);
        Ok(Layer {
            query: Linear::load(weights, &query, hidden, hidden)?,
            key: Linear::load(weights, &key, hidden, hidden)?,
            value: Linear::load(weights, &value, hidden, hidden)?,
            mix: Linear::load(weights, &mix, hidden, hidden)?,
            attention_norm: Some(norm(config, weights, &attention_norm)?),
            widen: Linear::load(weights, &widen, hidden, wide)?,
            gate: None,
            narrow: Linear::load(weights, &narrow, wide, hidden)?,
            output_norm: norm(config, weights, &output_norm)?,
            query_norm: None,
            key_norm: None,
            frequencies: None,
            mask: Mask::Whole,
        })
    };
    Ok(Transformer {
        hidden,
        heads,
        head_size: config.even_head_size(weights)?,
        activation: config.outline.activation,
        position_origin: config.outline.position_origin,
        words: table(config, weights, "word", sizes.vocab_size)?,
        segments: (segments > 0).then(|| table(config, weights, "token_type", segments)).transpose()?,
        positions,
        embedding_norm: Some(norm(config, weights, &format!("{prefix}embeddings.LayerNorm"))?),
        norms_first: false,
        final_norm: None,
        distance_bias: None,
        layers: (0..sizes.num_hidden_layers).map(layer).collect::<Result<_>>()?,
    })
}

fn table(config: &Config, weights: &Weights, name: &str, rows: usize) -> Result<Values> {
    let name = format!("{}embeddings.{name}_embeddings.weight", config.family.prefix_in(weights));
    weights.values(&name, &[rows, config.sizes.hidden_size])
}

pub(super) fn norm(config: &Config, weights: &Weights, name: &str) -> Result<Norm> {
    // Checkpoints that were converted from TensorFlow keep its names.
    let [scale, shift] =
        if weights.has(&format!("{name}.gamma")) { ["gamma", "beta"] } else { ["weight", "bias"] };
    let vector = |part| weights.vector(&format!("{name}.{part}"), config.sizes.hidden_size);
    let epsilon = config.sizes.layer_norm_eps.unwrap_or(USUAL_EPSILON);
    Ok(Norm { scale: vector(scale)?, shift: vector(shift)?, epsilon, centres: true })
}

/// One activated dense layer, and then the logits.
pub(super) fn classifier(
    config: &Config,
    weights: &Weights,
    (dense, activation): (&str, Activation),
    logits: &str,
) -> Result<Head> {
    let mut head = Head::empty(config);
    head.push(weights, dense, config.sizes.hidden_size, activation)?;
    head.with_logits(config, weights, logits)
}
