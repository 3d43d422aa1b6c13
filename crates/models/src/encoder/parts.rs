//! The weights of a BERT-shaped encoder, checked against its config and named alike for every family.

use falsum_evidence::Result;

use super::Activation;
use super::relative::RelativePositions;
use crate::files::{Config, Family, Values, Weights};

/// transformers' default, and DistilBERT's only value.
const USUAL_EPSILON: f32 = 1e-12;
/// MPNet's biases: half for keys before the query, half for keys after it.
const DISTANCE_BUCKETS: usize = 32;

pub(super) struct Bert {
    pub hidden: usize,
    pub heads: usize,
    pub activation: Activation,
    pub position_origin: Option<u32>,
    pub words: Values,
    pub positions: Positions,
    pub segments: Option<Values>,
    pub norm: Norm,
    pub distance_bias: Option<DistanceBias>,
    pub layers: Vec<Layer>,
}

/// How a model knows the order of its tokens.
pub(super) enum Positions {
    /// A vector for each place, added to the word's.
    Absolute(Values),
    Relative(RelativePositions),
}

pub(super) struct Layer {
    pub query: Linear,
    pub key: Linear,
    pub value: Linear,
    pub mix: Linear,
    pub attention_norm: Norm,
    pub widen: Linear,
    pub narrow: Linear,
    pub output_norm: Norm,
}

pub(super) struct Linear {
    /// One row an output, as PyTorch stores it.
    pub weight: Values,
    pub bias: Vec<f32>,
    pub inputs: usize,
}

pub(super) struct Norm {
    pub scale: Vec<f32>,
    pub shift: Vec<f32>,
    pub epsilon: f32,
}

/// What MPNet adds to each attention score, by head and by the distance from the key to the query.
pub(super) struct DistanceBias {
    by_bucket: Values,
    heads: usize,
}

impl Bert {
    pub fn load(config: &Config, weights: &Weights) -> Result<Self> {
        let (sizes, prefix) = (&config.sizes, weights.prefix());
        let table = |name, rows| {
            weights.values(&format!("{prefix}embeddings.{name}.weight"), &[rows, sizes.hidden_size])
        };
        let heads = sizes.num_attention_heads;
        let distance_bias = || {
            let name = format!("{prefix}encoder.relative_attention_bias.weight");
            weights
                .values(&name, &[DISTANCE_BUCKETS, heads])
                .map(|by_bucket| DistanceBias { by_bucket, heads })
        };
        let segments = config.segment_types();
        Ok(Self {
            hidden: sizes.hidden_size,
            heads,
            activation: config.activation,
            position_origin: config.position_origin(),
            words: table("word_embeddings", sizes.vocab_size)?,
            positions: match config.family {
                Family::Deberta => Positions::Relative(RelativePositions::load(config, weights)?),
                _ => Positions::Absolute(table("position_embeddings", sizes.max_position_embeddings)?),
            },
            segments: (segments > 0).then(|| table("token_type_embeddings", segments)).transpose()?,
            norm: Norm::load(config, weights, &format!("{prefix}embeddings.LayerNorm"))?,
            distance_bias: (config.family == Family::Mpnet).then(distance_bias).transpose()?,
            layers: (0..sizes.num_hidden_layers)
                .map(|index| Layer::load(config, weights, prefix, index))
                .collect::<Result<_>>()?,
        })
    }
}

/// A layer's tensors in a family's files, in the order of [`Layer`]'s fields.
pub(crate) fn layer_names(family: Family, index: usize) -> [String; 8] {
    let (stack, attention, feed_forward) = match family {
        Family::DistilBert => (
            "transformer",
            ["attention.q_lin", "attention.k_lin", "attention.v_lin", "attention.out_lin", "sa_layer_norm"],
            ["ffn.lin1", "ffn.lin2", "output_layer_norm"],
        ),
        Family::Mpnet => (
            "encoder",
            [
                "attention.attn.q",
                "attention.attn.k",
                "attention.attn.v",
                "attention.attn.o",
                "attention.LayerNorm",
            ],
            ["intermediate.dense", "output.dense", "output.LayerNorm"],
        ),
        Family::Deberta => (
            "encoder",
            [
                "attention.self.query_proj",
                "attention.self.key_proj",
                "attention.self.value_proj",
                "attention.output.dense",
                "attention.output.LayerNorm",
            ],
            ["intermediate.dense", "output.dense", "output.LayerNorm"],
        ),
        Family::Bert | Family::Roberta => (
            "encoder",
            [
                "attention.self.query",
                "attention.self.key",
                "attention.self.value",
                "attention.output.dense",
                "attention.output.LayerNorm",
            ],
            ["intermediate.dense", "output.dense", "output.LayerNorm"],
        ),
    };
    let names = [&attention[..], &feed_forward].concat();
    std::array::from_fn(|part| format!("{stack}.layer.{index}.{}", names[part]))
}

impl Layer {
    fn load(config: &Config, weights: &Weights, prefix: &str, index: usize) -> Result<Self> {
        let [query, key, value, mix, attention_norm, widen, narrow, output_norm] =
            layer_names(config.family, index).map(|name| format!("{prefix}{name}"));
        let (hidden, wide) = (config.sizes.hidden_size, config.sizes.intermediate_size);
        Ok(Self {
            query: Linear::load(weights, &query, hidden, hidden)?,
            key: Linear::load(weights, &key, hidden, hidden)?,
            value: Linear::load(weights, &value, hidden, hidden)?,
            mix: Linear::load(weights, &mix, hidden, hidden)?,
            attention_norm: Norm::load(config, weights, &attention_norm)?,
            widen: Linear::load(weights, &widen, hidden, wide)?,
            narrow: Linear::load(weights, &narrow, wide, hidden)?,
            output_norm: Norm::load(config, weights, &output_norm)?,
        })
    }
}

impl Linear {
    pub fn load(weights: &Weights, name: &str, inputs: usize, outputs: usize) -> Result<Self> {
        let weight = weights.values(&format!("{name}.weight"), &[outputs, inputs])?;
        let bias = match format!("{name}.bias") {
            bias if weights.has(&bias) => weights.values(&bias, &[outputs])?.as_slice().to_vec(),
            _ => vec![0.0; outputs],
        };
        Ok(Self { weight, bias, inputs })
    }

    pub fn outputs(&self) -> usize {
        self.bias.len()
    }
}

impl Norm {
    pub fn load(config: &Config, weights: &Weights, name: &str) -> Result<Self> {
        // Checkpoints that were converted from TensorFlow keep its names.
        let [scale, shift] =
            if weights.has(&format!("{name}.gamma")) { ["gamma", "beta"] } else { ["weight", "bias"] };
        let vector = |part| weights.values(&format!("{name}.{part}"), &[config.sizes.hidden_size]);
        Ok(Self {
            scale: vector(scale)?.as_slice().to_vec(),
            shift: vector(shift)?.as_slice().to_vec(),
            epsilon: config.sizes.layer_norm_eps.unwrap_or(USUAL_EPSILON),
        })
    }
}

impl DistanceBias {
    /// One head's biases for query − key from 1 − `tokens` up to `tokens` − 1.
    pub fn of_head(&self, head: usize, tokens: usize) -> impl Iterator<Item = f32> {
        let (by_bucket, reach) = (self.by_bucket.as_slice(), tokens as isize);
        (1 - reach..reach).map(move |distance| by_bucket[bucket(distance) * self.heads + head])
    }
}

/// T5's buckets (Raffel et al. 2020): one for each distance under 8, then two for each doubling.
fn bucket(query_minus_key: isize) -> usize {
    let distance = query_minus_key.unsigned_abs();
    let within_side = if distance < 8 { distance } else { 8 + (distance * distance / 64).ilog2() as usize };
    let side = DISTANCE_BUCKETS / 2;
    within_side.min(side - 1) + if query_minus_key < 0 { side } else { 0 }
}
