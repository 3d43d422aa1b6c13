//! What Falsum asks of the library. A change here raises the number in [`SYMBOL`](crate::SYMBOL).

#![expect(missing_docs, reason = "`encoder/parts.rs` in falsum-models explains a transformer's parts")]

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// It crosses as JSON, with any numbers beside it as bytes. The answer is f32s or a [`Fault`].
#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Keeps the bytes as a tensor.
    Store { handle: Handle, shape: Vec<usize>, given: Format, kept: Format },
    /// Answers with the batch's pooled vectors, end to end.
    Encode(Box<Model>, Batch),
    /// The bytes are the rows of two f32 matrices. Answers with each row of one times each row of the other.
    Dots { rows: [usize; 2], columns: usize },
}

/// Why a card didn't do what it was asked.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fault {
    OutOfMemory,
    Forked,
    Other(String),
}

/// A stored tensor.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Handle(pub usize);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Format {
    F32,
    F16,
    Bf16,
}

/// Every tensor is in f32, but for the weights of a [`Linear`].
#[derive(Clone, Serialize, Deserialize)]
pub struct Model {
    pub head_size: usize,
    pub score_divisor: f32,
    pub activation: Activation,
    pub words: Handle,
    pub segments: Option<Handle>,
    pub positions: Option<Handle>,
    pub relative: Option<Relative>,
    /// A row for each head, by distance.
    pub distance_bias: Option<Handle>,
    pub embedding_norm: Option<Norm>,
    pub norms_first: bool,
    pub final_norm: Option<Norm>,
    pub layers: Vec<Layer>,
}

/// DeBERTa's positions.
#[derive(Clone, Serialize, Deserialize)]
pub struct Relative {
    pub vectors: Handle,
    pub norm: Option<Norm>,
    /// Each distance's vector, ascending. A table by distance has query − key = 0 in its middle.
    pub buckets: Vec<u32>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Layer {
    pub query: Linear,
    pub key: Linear,
    pub value: Linear,
    pub mix: Linear,
    pub attention_norm: Option<Norm>,
    pub widen: Linear,
    pub gate: Option<Linear>,
    pub narrow: Linear,
    pub output_norm: Norm,
    pub query_norm: Option<Norm>,
    pub key_norm: Option<Norm>,
    pub frequencies: Option<Handle>,
    pub mask: Mask,
}

/// Its product is done in the weight's format.
#[derive(Clone, Serialize, Deserialize)]
pub struct Linear {
    pub weight: Handle,
    pub bias: Option<Handle>,
}

/// An RMS norm, or with a shift a layer norm.
#[derive(Clone, Serialize, Deserialize)]
pub struct Norm {
    pub scale: Handle,
    pub shift: Option<Handle>,
    pub epsilon: f32,
}

/// Which keys of its sequence a query sees.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mask {
    Whole,
    /// Those at most this far from it.
    Near(usize),
    /// Its own, and those before it.
    Causal,
}

impl Mask {
    /// The keys that some of these queries see, by position. It may run past the sequence's end.
    #[inline]
    pub fn keys_of(self, queries: Range<usize>) -> Range<usize> {
        match self {
            Self::Whole => 0..usize::MAX,
            Self::Near(reach) => queries.start.saturating_sub(reach)..queries.end.saturating_add(reach),
            Self::Causal => 0..queries.end,
        }
    }

    /// The same for the queries that see a key.
    #[inline]
    pub fn queries_of(self, key: usize) -> Range<usize> {
        if self == Self::Causal { key..usize::MAX } else { self.keys_of(key..key + 1) }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Activation {
    #[default]
    Identity,
    Gelu,
    /// GELU by its tanh approximation.
    ApproximateGelu,
    Relu,
    Tanh,
    Silu,
}

impl Activation {
    /// By its name in transformers.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "identity" | "linear" => Self::Identity,
            "gelu" => Self::Gelu,
            "gelu_new" | "gelu_fast" | "gelu_pytorch_tanh" => Self::ApproximateGelu,
            "relu" => Self::Relu,
            "tanh" => Self::Tanh,
            "silu" | "swish" => Self::Silu,
            _ => return None,
        })
    }
}

/// Sequences end to end, each padded to the longest.
#[derive(Serialize, Deserialize)]
pub struct Batch {
    /// Without the padding.
    pub lengths: Vec<usize>,
    pub ids: Vec<u32>,
    pub segments: Vec<u32>,
    pub positions: Vec<u32>,
    /// The tokens of each vector to give.
    pub pooled: Vec<Range<u32>>,
    /// Whether a vector is its tokens' maximum, and not their mean.
    pub takes_max: bool,
}
