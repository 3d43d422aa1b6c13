//! ModernBERT (Warner et al. 2024): rotary positions, norms first, a gated MLP, and layers of which most
//! see only nearby tokens.

use falsum_evidence::Result;
use falsum_evidence::wording::quoted;
use serde::Deserialize;
use serde_json::Value;

use super::{Family, Outline, activation, check_has_no_own_code, rotary};
use crate::encoder::parts::{Layer, Linear, Mask, Norm, Positions, Transformer};
use crate::encoder::{Activation, Head, Pooling};
use crate::files::{Config, Sizes, Weights};

pub(super) const FAMILY: Family = Family {
    model_types: &["modernbert"],
    prefix: "model.",
    words: "embeddings.tok_embeddings.weight",
    outline,
    transformer,
    classifier: head,
    token_classifier: head,
};

/// A config's own fields, with transformers' defaults.
#[derive(Deserialize)]
#[serde(default)]
struct Fields {
    norm_eps: f32,
    norm_bias: bool,
    attention_bias: bool,
    mlp_bias: bool,
    classifier_bias: bool,
    /// The width of a local layer's view, over both sides.
    local_attention: usize,
    /// Its reach to one side, which overrides that.
    sliding_window: Option<usize>,
    /// transformers 5 lists the layers, where 4 gave a period.
    layer_types: Option<Vec<LayerType>>,
    global_attn_every_n_layers: usize,
    global_rope_theta: f64,
    /// If it is null, local layers rotate as global ones do.
    local_rope_theta: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
enum LayerType {
    #[serde(rename = "full_attention")]
    Global,
    #[serde(rename = "sliding_attention")]
    Local,
}

impl Default for Fields {
    fn default() -> Self {
        Self {
            norm_eps: 1e-5,
            norm_bias: false,
            attention_bias: false,
            mlp_bias: false,
            classifier_bias: false,
            local_attention: 128,
            sliding_window: None,
            layer_types: None,
            global_attn_every_n_layers: 3,
            global_rope_theta: 160_000.0,
            local_rope_theta: Some(10_000.0),
        }
    }
}

struct Settings {
    fields: Fields,
    global_base: f64,
    local_base: f64,
    head_activation: Activation,
    hidden: usize,
}

impl Settings {
    fn read(raw: &Value, sizes: &Sizes) -> Result<Self, String> {
        let fields = Fields::deserialize(raw).map_err(|why| format!("its config has {why}"))?;
        if fields.layer_types.as_ref().is_some_and(|types| types.len() != sizes.num_hidden_layers) {
            return Err("its `layer_types` aren't one a layer".into());
        }
        let by_type = &raw["rope_parameters"];
        let mut types = by_type.as_object().into_iter().flatten().map(|(name, _)| name);
        if let Some(other) =
            types.find(|name| !["full_attention", "sliding_attention"].contains(&name.as_str()))
        {
            return Err(format!(
                "its `rope_parameters` are for {}, which is no type of layer",
                quoted(other)
            ));
        }
        let older_local = fields.local_rope_theta.unwrap_or(fields.global_rope_theta);
        Ok(Self {
            global_base: rotary::base(raw, &by_type["full_attention"], fields.global_rope_theta)?,
            local_base: rotary::base(raw, &by_type["sliding_attention"], older_local)?,
            head_activation: activation(&raw["classifier_activation"], "gelu")?,
            hidden: sizes.hidden_size,
            fields,
        })
    }

    fn of(config: &Config, weights: &Weights) -> Result<Self> {
        Self::read(&config.raw, &config.sizes).map_err(|why| weights.damaged(why))
    }

    /// What a layer sees, and the base of its rotations.
    fn view(&self, layer: usize) -> (Mask, f64) {
        let Fields { layer_types, global_attn_every_n_layers, sliding_window, local_attention, .. } =
            &self.fields;
        let is_global = match layer_types {
            Some(types) => types[layer] == LayerType::Global,
            None => layer.is_multiple_of(*global_attn_every_n_layers),
        };
        match is_global {
            true => (Mask::Whole, self.global_base),
            false => (Mask::Near(sliding_window.unwrap_or(local_attention / 2)), self.local_base),
        }
    }

    fn norm(&self, weights: &Weights, name: &str) -> Result<Norm> {
        let vector = |part| weights.vector(&format!("{name}.{part}"), self.hidden);
        let scale = vector("weight")?;
        let shift = if self.fields.norm_bias { vector("bias")? } else { vec![0.0; self.hidden] };
        Ok(Norm { scale, shift, epsilon: self.fields.norm_eps, centres: true })
    }
}

fn outline(raw: &Value, sizes: &Sizes) -> Result<Outline, String> {
    check_has_no_own_code(raw)?;
    Settings::read(raw, sizes)?;
    let head_size = sizes.hidden_size / sizes.num_attention_heads;
    rotary::check_head_size(head_size)?;
    if raw["head_dim"].as_u64().is_some_and(|size| size != head_size as u64) {
        return Err("its `head_dim` isn't its heads' share of the hidden size".into());
    }
    if raw["is_decoder"] == true || raw["is_causal"] == true {
        return Err("it is a decoder".into());
    }
    let classifier_pooling = match raw["classifier_pooling"].as_str().unwrap_or("cls") {
        "cls" => Pooling::First,
        "mean" => Pooling::Mean,
        other => return Err(format!("its `classifier_pooling` is {}", quoted(other))),
    };
    Ok(Outline { classifier_pooling, ..Outline::plain(activation(&raw["hidden_activation"], "gelu")?) })
}

fn transformer(config: &Config, weights: &Weights) -> Result<Transformer> {
    let (sizes, settings, prefix) =
        (&config.sizes, Settings::of(config, weights)?, FAMILY.prefix_in(weights));
    let (hidden, wide, head_size) =
        (sizes.hidden_size, sizes.intermediate_size, config.even_head_size(weights)?);
    let Fields { attention_bias, mlp_bias, .. } = settings.fields;
    let layer = |index: usize| {
        let name = |part| format!("{prefix}layers.{index}.{part}");
        let linear = |part, shape, has_bias| Linear::declared(weights, &name(part), shape, has_bias);
        let [query, key, value] = linear("attn.Wqkv", [hidden, 3 * hidden], attention_bias)?.split();
        let [widen, gate] = linear("mlp.Wi", [hidden, wide.saturating_mul(2)], mlp_bias)?.split();
        let (mask, base) = settings.view(index);
        Ok(Layer {
            query,
            key,
            value,
            mix: linear("attn.Wo", [hidden, hidden], attention_bias)?,
            // The first layer's input has just been through the embeddings' norm.
            attention_norm: (index > 0).then(|| settings.norm(weights, &name("attn_norm"))).transpose()?,
            widen,
            gate: Some(gate),
            narrow: linear("mlp.Wo", [wide, hidden], mlp_bias)?,
            output_norm: settings.norm(weights, &name("mlp_norm"))?,
            query_norm: None,
            key_norm: None,
            frequencies: Some(rotary::frequencies(base, head_size)),
            mask,
        })
    };
    Ok(Transformer {
        hidden,
        heads: sizes.num_attention_heads,
        head_size,
        activation: config.outline.activation,
        position_origin: None,
        words: weights.values(&format!("{prefix}{}", FAMILY.words), &[sizes.vocab_size, hidden])?,
        segments: None,
        positions: Positions::Rotary,
        embedding_norm: Some(settings.norm(weights, &format!("{prefix}embeddings.norm"))?),
        norms_first: true,
        final_norm: Some(settings.norm(weights, &format!("{prefix}final_norm"))?),
        distance_bias: None,
        layers: (0..sizes.num_hidden_layers).map(layer).collect::<Result<_>>()?,
    })
}

/// Sequences and tokens are classified alike.
fn head(config: &Config, weights: &Weights) -> Result<Head> {
    let settings = Settings::of(config, weights)?;
    let dense =
        Linear::declared(weights, "head.dense", [settings.hidden; 2], settings.fields.classifier_bias)?;
    let head = Head::normed(dense, settings.head_activation, settings.norm(weights, "head.norm")?);
    head.with_logits(config, weights, "classifier")
}
