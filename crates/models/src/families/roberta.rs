//! RoBERTa (Liu et al. 2019) and its kin: BERT, with positions numbered from one past the padding's id.

use serde_json::Value;

use super::{Family, Outline, bert};
use crate::encoder::Activation;
use crate::files::Sizes;

pub(super) const FAMILY: Family = Family {
    model_types: &["roberta", "xlm-roberta", "camembert"],
    prefix: "roberta.",
    outline,
    classifier: |config, weights| {
        bert::classifier(config, weights, ("classifier.dense", Activation::Tanh), "classifier.out_proj")
    },
    ..bert::FAMILY
};

pub(super) fn outline(raw: &Value, sizes: &Sizes) -> Result<Outline, String> {
    Ok(Outline { position_origin: Some(sizes.pad_token_id.unwrap_or(1)), ..bert::outline(raw, sizes)? })
}
