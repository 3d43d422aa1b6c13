//! What the families with rotary positions read alike.

use falsum_evidence::wording::quoted;
use serde_json::Value;

/// The base of some layers' rotations. transformers 5 gives it in `parameters`, and 4 gave it as `older`.
pub(super) fn base(raw: &Value, parameters: &Value, older: f64) -> Result<f64, String> {
    if !raw["rope_scaling"].is_null() {
        return Err("it sets `rope_scaling`".into());
    }
    if raw["partial_rotary_factor"].as_f64().is_some_and(|share| share != 1.0) {
        return Err("it rotates only part of each head".into());
    }
    let mut base = Some(older);
    for (name, value) in parameters.as_object().into_iter().flatten() {
        match name.as_str() {
            "rope_theta" => base = value.as_f64(),
            "rope_type" | "type" if value == "default" => {}
            "partial_rotary_factor" if value.as_f64() == Some(1.0) => {}
            _ => return Err(format!("its `rope_parameters` set {} to {value}", quoted(name))),
        }
    }
    base.filter(|&base| base >= 1.0).ok_or_else(|| "its `rope_theta` isn't a number of 1 or more".into())
}

pub(super) fn check_head_size(size: usize) -> Result<(), String> {
    match size > 0 && size.is_multiple_of(2) {
        true => Ok(()),
        false => Err(format!("its heads have {size} features, which can't be rotated in pairs")),
    }
}

/// Each step is rounded to f32 where transformers rounds it: a position in the thousands magnifies the
/// last bit of a frequency.
pub(super) fn frequencies(base: f64, head_size: usize) -> Vec<f32> {
    let power = |feature: usize| f64::from(base as f32).powf((feature as f32 / head_size as f32).into());
    (0..head_size).step_by(2).map(|feature| 1.0 / power(feature) as f32).collect()
}
