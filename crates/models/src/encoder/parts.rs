//! A transformer as data: its weights, checked against its config, and how its layers use them.
//! `families` writes this description, and the back ends read it.

pub(crate) use falsum_cuda::protocol::Mask;
use falsum_evidence::Result;

use super::Activation;
use super::relative::RelativePositions;
use crate::files::{Config, Values, Weights};

/// MPNet's biases: half for keys before the query, half for keys after it.
const DISTANCE_BUCKETS: usize = 32;

pub(crate) struct Transformer {
    pub hidden: usize,
    /// Of queries. Keys and values may have fewer, each of which serves neighbouring heads of queries.
    pub heads: usize,
    /// `heads` of these need not make up `hidden`.
    pub head_size: usize,
    pub activation: Activation,
    pub position_origin: Option<u32>,
    pub words: Values,
    pub segments: Option<Values>,
    pub positions: Positions,
    pub embedding_norm: Option<Norm>,
    /// Whether a layer's norms come before attention and before the MLP, and leave the residual as it is.
    /// Otherwise each comes after its residual sum.
    pub norms_first: bool,
    pub final_norm: Option<Norm>,
    pub distance_bias: Option<DistanceBias>,
    pub layers: Vec<Layer>,
}

/// How a model knows the order of its tokens.
pub(crate) enum Positions {
    /// A vector for each place, added to the word's.
    Absolute(Values),
    Relative(RelativePositions),
    /// By each layer's `frequencies`.
    Rotary,
}

pub(crate) struct Layer {
    pub query: Linear,
    pub key: Linear,
    pub value: Linear,
    pub mix: Linear,
    pub attention_norm: Option<Norm>,
    pub widen: Linear,
    /// With a gate, the MLP is `narrow(activation(widen(x)) * gate(x))`.
    pub gate: Option<Linear>,
    pub narrow: Linear,
    pub output_norm: Norm,
    /// These two are over each head, before it is rotated.
    pub query_norm: Option<Norm>,
    pub key_norm: Option<Norm>,
    /// Feature `i` of a head of queries or keys turns toward feature `i + head_size / 2`, by the f32
    /// product of the token's position and frequency `i` (Su et al. 2021).
    pub frequencies: Option<Vec<f32>>,
    pub mask: Mask,
}

pub(crate) struct Linear {
    /// One row an output, as PyTorch stores it.
    pub weight: Values,
    /// Zeros, if the model has none.
    pub bias: Vec<f32>,
    pub inputs: usize,
}

pub(crate) struct Norm {
    pub scale: Vec<f32>,
    /// Zeros, if the model has none.
    pub shift: Vec<f32>,
    pub epsilon: f32,
    /// A layer norm takes the mean away, and an RMS norm neither does that nor shifts.
    pub centres: bool,
}

/// What MPNet adds to each attention score, by head and by the distance from the key to the query.
pub(crate) struct DistanceBias {
    by_bucket: Values,
    heads: usize,
}

impl Transformer {
    pub fn load(config: &Config, weights: &Weights) -> Result<Self> {
        (config.family.transformer)(config, weights)
    }

    /// An attention score is divided by the root of the number of products in it.
    pub fn score_divisor(&self) -> f32 {
        let terms = if matches!(self.positions, Positions::Relative(_)) { 3 } else { 1 };
        ((terms * self.head_size) as f32).sqrt()
    }
}

impl Linear {
    /// With a bias, if the weights have one.
    pub fn load(weights: &Weights, name: &str, inputs: usize, outputs: usize) -> Result<Self> {
        Self::declared(weights, name, [inputs, outputs], weights.has(&format!("{name}.bias")))
    }

    /// For a family whose config says whether there is a bias.
    pub fn declared(
        weights: &Weights,
        name: &str,
        [inputs, outputs]: [usize; 2],
        has_bias: bool,
    ) -> Result<Self> {
        let weight = weights.values(&format!("{name}.weight"), &[outputs, inputs])?;
        let bias =
            if has_bias { weights.vector(&format!("{name}.bias"), outputs)? } else { vec![0.0; outputs] };
        Ok(Self { weight, bias, inputs })
    }

    /// The layers of equal size that were stored as this one.
    pub fn split<const PARTS: usize>(&self) -> [Self; PARTS] {
        let size = self.outputs() / PARTS;
        std::array::from_fn(|part| {
            let rows = part * size..(part + 1) * size;
            Self {
                bias: self.bias[rows.clone()].to_vec(),
                weight: self.weight.rows(rows, self.inputs),
                inputs: self.inputs,
            }
        })
    }

    pub fn outputs(&self) -> usize {
        self.bias.len()
    }
}

impl DistanceBias {
    pub fn load(weights: &Weights, name: &str, heads: usize) -> Result<Self> {
        Ok(Self { by_bucket: weights.values(name, &[DISTANCE_BUCKETS, heads])?, heads })
    }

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
