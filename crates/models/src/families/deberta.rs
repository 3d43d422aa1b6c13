//! DeBERTa-v3 (He et al. 2021): BERT, with positions that enter each attention score by distance.

use falsum_evidence::Result;
use serde_json::Value;

use super::bert::{self, LayerNames};
use super::{Family, Outline, activation};
use crate::encoder::Head;
use crate::encoder::parts::{Positions, Transformer};
use crate::encoder::relative::RelativePositions;
use crate::files::{Config, Sizes, Weights};

pub(super) const FAMILY: Family = Family {
    model_types: &["deberta-v2"],
    prefix: "deberta.",
    outline,
    transformer,
    classifier,
    ..bert::FAMILY
};

pub(crate) const LAYER: LayerNames = LayerNames {
    attention: [
        "attention.self.query_proj",
        "attention.self.key_proj",
        "attention.self.value_proj",
        "attention.output.dense",
        "attention.output.LayerNorm",
    ],
    ..bert::LAYER
};

fn outline(raw: &Value, sizes: &Sizes) -> Result<Outline, String> {
    let of_bert = bert::outline(raw, sizes)?;
    if raw["conv_kernel_size"].as_u64().is_some_and(|size| size > 0) {
        return Err("it has a convolution layer".into());
    }
    if !has_v3_attention(raw) {
        return Err("its attention isn't DeBERTa-v3's".into());
    }
    Ok(Outline { segment_types: sizes.type_vocab_size.unwrap_or(0), ..of_bert })
}

/// Positions enter only through both relative terms, by the layer's own query and key weights.
fn has_v3_attention(raw: &Value) -> bool {
    // The terms are a list, or a string such as "p2c|c2p".
    let terms = raw["pos_att_type"].to_string();
    ["c2p", "p2c"].iter().all(|term| terms.contains(term))
        && raw["relative_attention"] == true
        && raw["share_att_key"] == true
        && raw["position_biased_input"] == false
}

fn transformer(config: &Config, weights: &Weights) -> Result<Transformer> {
    let name = |part| format!("{}encoder.{part}", FAMILY.prefix_in(weights));
    let positive = |key| config.raw[key].as_u64().filter(|&size| size > 0).map(|size| size as usize);
    let longest = config.longest_sequence();
    let (reach, buckets) =
        (positive("max_relative_positions").unwrap_or(longest), positive("position_buckets"));
    let span = buckets.unwrap_or(reach);
    let is_normed = config.raw["norm_rel_ebd"].as_str().is_some_and(|kinds| kinds.contains("layer_norm"));
    let positions = RelativePositions {
        vectors: weights.values(&name("rel_embeddings.weight"), &[2 * span, config.sizes.hidden_size])?,
        norm: is_normed.then(|| bert::norm(config, weights, &name("LayerNorm"))).transpose()?,
        longest,
        span,
        farthest: buckets.map(|_| reach - 1),
    };
    bert::transformer(config, weights, &LAYER, Positions::Relative(positions))
}

fn classifier(config: &Config, weights: &Weights) -> Result<Head> {
    let activation = activation(&config.raw["pooler_hidden_act"], "gelu");
    let activation = activation.map_err(|why| weights.damaged(format!("in its pooler, {why}")))?;
    bert::classifier(config, weights, ("pooler.dense", activation), "classifier")
}
