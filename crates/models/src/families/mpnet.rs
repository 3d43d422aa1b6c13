//! MPNet (Song et al. 2020): RoBERTa without segments, and with a bias by distance in each attention score.

use falsum_evidence::Result;

use super::bert::{self, LayerNames};
use super::{Family, Outline, roberta};
use crate::encoder::parts::{DistanceBias, Transformer};
use crate::files::{Config, Weights};

pub(super) const FAMILY: Family = Family {
    model_types: &["mpnet"],
    prefix: "mpnet.",
    outline: |raw, sizes| Ok(Outline { segment_types: 0, ..roberta::outline(raw, sizes)? }),
    transformer,
    ..roberta::FAMILY
};

pub(crate) const LAYER: LayerNames = LayerNames {
    attention: [
        "attention.attn.q",
        "attention.attn.k",
        "attention.attn.v",
        "attention.attn.o",
        "attention.LayerNorm",
    ],
    ..bert::LAYER
};

fn transformer(config: &Config, weights: &Weights) -> Result<Transformer> {
    let name = format!("{}encoder.relative_attention_bias.weight", FAMILY.prefix_in(weights));
    let distance_bias = Some(DistanceBias::load(weights, &name, config.sizes.num_attention_heads)?);
    Ok(Transformer { distance_bias, ..bert::with_absolute_positions(config, weights, &LAYER)? })
}
