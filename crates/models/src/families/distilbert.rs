//! DistilBERT (Sanh et al. 2019): BERT without segments, under other names.

use super::bert::{self, LayerNames};
use super::{Family, Outline, activation};
use crate::encoder::Activation;

pub(super) const FAMILY: Family = Family {
    model_types: &["distilbert"],
    prefix: "distilbert.",
    outline: |raw, _| activation(&raw["activation"], "gelu").map(Outline::plain),
    transformer: |config, weights| bert::with_absolute_positions(config, weights, &LAYER),
    classifier: |config, weights| {
        bert::classifier(config, weights, ("pre_classifier", Activation::Relu), "classifier")
    },
    ..bert::FAMILY
};

const LAYER: LayerNames = LayerNames {
    stack: "transformer.layer",
    attention: [
        "attention.q_lin",
        "attention.k_lin",
        "attention.v_lin",
        "attention.out_lin",
        "sa_layer_norm",
    ],
    mlp: ["ffn.lin1", "ffn.lin2", "output_layer_norm"],
};
