//! Qwen3 (Yang et al. 2025), as an embedder: a decoder with rotary positions, RMS norms first and on each
//! head, fewer heads of keys than of queries, and a gated MLP.

use falsum_evidence::Result;
use serde::Deserialize;
use serde_json::Value;

use super::{Family, Outline, activation, check_has_no_own_code, rotary};
use crate::encoder::parts::{Layer, Linear, Mask, Norm, Positions, Transformer};
use crate::files::{Config, Sizes, Weights};

const ONLY_EMBEDDERS: &str = "it is a classifier, and of Qwen3 only embedders are run";

pub(super) const FAMILY: Family = Family {
    model_types: &["qwen3"],
    prefix: "model.",
    words: "embed_tokens.weight",
    outline,
    transformer,
    classifier: |_, weights| Err(weights.damaged(ONLY_EMBEDDERS.into())),
    token_classifier: |_, weights| Err(weights.damaged(ONLY_EMBEDDERS.into())),
};

/// A config's own fields, with transformers' defaults.
#[derive(Deserialize)]
#[serde(default)]
struct Fields {
    /// If it is null, each head of queries has its own.
    num_key_value_heads: Option<usize>,
    head_dim: usize,
    rms_norm_eps: f32,
    attention_bias: bool,
    rope_theta: f64,
    is_causal: bool,
    use_sliding_window: bool,
    layer_types: Option<Vec<String>>,
}

impl Default for Fields {
    fn default() -> Self {
        Self {
            num_key_value_heads: Some(32),
            head_dim: 128,
            rms_norm_eps: 1e-6,
            attention_bias: false,
            rope_theta: 10_000.0,
            is_causal: true,
            use_sliding_window: false,
            layer_types: None,
        }
    }
}

struct Settings {
    fields: Fields,
    key_heads: usize,
    base: f64,
}

impl Settings {
    fn read(raw: &Value, sizes: &Sizes) -> Result<Self, String> {
        let fields = Fields::deserialize(raw).map_err(|why| format!("its config has {why}"))?;
        if fields.use_sliding_window
            || fields.layer_types.iter().flatten().any(|kind| kind != "full_attention")
        {
            return Err("it has a sliding window".into());
        }
        let key_heads = fields.num_key_value_heads.unwrap_or(sizes.num_attention_heads);
        if !sizes.num_attention_heads.is_multiple_of(key_heads) {
            return Err("its heads of keys don't divide its heads of queries".into());
        }
        rotary::check_head_size(fields.head_dim)?;
        Ok(Self { base: rotary::base(raw, &raw["rope_parameters"], fields.rope_theta)?, key_heads, fields })
    }
}

fn outline(raw: &Value, sizes: &Sizes) -> Result<Outline, String> {
    check_has_no_own_code(raw)?;
    Settings::read(raw, sizes)?;
    if raw["architectures"][0].as_str().is_some_and(|class| class.ends_with("Classification")) {
        return Err(ONLY_EMBEDDERS.into());
    }
    // transformers' Qwen3 ignores this field, so the model was trained with other code.
    if raw["use_bidirectional_attention"] == true && raw["is_causal"] != false {
        return Err("it sets `use_bidirectional_attention`".into());
    }
    activation(&raw["hidden_act"], "silu").map(Outline::plain)
}

fn transformer(config: &Config, weights: &Weights) -> Result<Transformer> {
    let (sizes, prefix) = (&config.sizes, FAMILY.prefix_in(weights));
    let Settings { fields, key_heads, base } =
        Settings::read(&config.raw, sizes).map_err(|why| weights.damaged(why))?;
    let (hidden, wide, heads, head_size) =
        (sizes.hidden_size, sizes.intermediate_size, sizes.num_attention_heads, fields.head_dim);
    let [queries, keys] = [heads, key_heads].map(|heads| heads.saturating_mul(head_size));
    let norm = |name: String, features| -> Result<Norm> {
        let scale = weights.vector(&format!("{name}.weight"), features)?;
        Ok(Norm { scale, shift: vec![0.0; features], epsilon: fields.rms_norm_eps, centres: false })
    };
    let layer = |index: usize| {
        let name = |part| format!("{prefix}layers.{index}.{part}");
        let attention = |part, shape| Linear::declared(weights, &name(part), shape, fields.attention_bias);
        let mlp = |part, shape| Linear::declared(weights, &name(part), shape, false);
        Ok(Layer {
            query: attention("self_attn.q_proj", [hidden, queries])?,
            key: attention("self_attn.k_proj", [hidden, keys])?,
            value: attention("self_attn.v_proj", [hidden, keys])?,
            mix: attention("self_attn.o_proj", [queries, hidden])?,
            attention_norm: Some(norm(name("input_layernorm"), hidden)?),
            // Qwen calls the activated half the gate.
            widen: mlp("mlp.gate_proj", [hidden, wide])?,
            gate: Some(mlp("mlp.up_proj", [hidden, wide])?),
            narrow: mlp("mlp.down_proj", [wide, hidden])?,
            output_norm: norm(name("post_attention_layernorm"), hidden)?,
            query_norm: Some(norm(name("self_attn.q_norm"), head_size)?),
            key_norm: Some(norm(name("self_attn.k_norm"), head_size)?),
            frequencies: Some(rotary::frequencies(base, head_size)),
            mask: if fields.is_causal { Mask::Causal } else { Mask::Whole },
        })
    };
    Ok(Transformer {
        hidden,
        heads,
        head_size,
        activation: config.outline.activation,
        position_origin: None,
        words: weights.values(&format!("{prefix}{}", FAMILY.words), &[sizes.vocab_size, hidden])?,
        segments: None,
        positions: Positions::Rotary,
        embedding_norm: None,
        norms_first: true,
        final_norm: Some(norm(format!("{prefix}norm"), hidden)?),
        distance_bias: None,
        layers: (0..sizes.num_hidden_layers).map(layer).collect::<Result<_>>()?,
    })
}
