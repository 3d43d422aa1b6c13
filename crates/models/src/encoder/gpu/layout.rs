//! How one model lies on a card, and the source of the kernels, which are compiled for its sizes.

use std::fmt::Write;

use falsum_evidence::{Error, Result};

use crate::Precision;
use crate::card::{Capability, Format};
use crate::encoder::Activation;
use crate::encoder::parts::{Positions, Transformer};

pub(super) const THREADS: usize = 128;
/// The queries of a block of attention: 16 for each warp.
pub(super) const QUERIES: usize = 64;
/// The numbers in a thread's widest access.
pub(super) const PACK: usize = 8;
/// The sizes of attention head that have a kernel. A smaller head is filled out with zeros.
const HEAD_SIZES: [usize; 3] = [32, 64, 128];
const FIRST_WITH_BF16: Capability = Capability(80);
/// A100, H100 and B200, whose matrix units are over ten times as fast as their f32 units. On other cards they
/// are two to four times as fast, and three products there would gain nothing.
const FAST_MATRIX_UNITS: [Capability; 4] = [Capability(80), Capability(90), Capability(100), Capability(103)];
const KERNELS: [&str; 5] = [
    include_str!("kernels/numbers.cuh"),
    include_str!("kernels/rowwise.cuh"),
    include_str!("kernels/fragments.cuh"),
    include_str!("kernels/distances.cuh"),
    include_str!("kernels/attention.cuh"),
];

#[derive(Debug, Clone, Copy)]
pub(super) struct Layout {
    /// Of what the matrix products read.
    pub format: Format,
    pub hidden: usize,
    pub heads: usize,
    pub key_heads: usize,
    /// A head's features, before and after it is filled out.
    pub unfilled_head: usize,
    pub head: usize,
    /// A rotated head is filled out in two halves, since feature i of one turns with feature i of the other.
    pub pieces: usize,
    pub wide: usize,
    pub is_gated: bool,
    pub is_relative: bool,
    /// How far the tables of distances go each way; 0 without any.
    pub reach: usize,
    has_distance_bias: bool,
    activation: Activation,
}

impl Layout {
    pub fn of(model: &Transformer, precision: Precision, capability: Capability) -> Result<Self> {
        let refused = |cause: String| Error::blocked(cause, "Use --device cpu.");
        let format = match precision {
            Precision::F16 => Format::F16,
            Precision::Bf16 if capability >= FIRST_WITH_BF16 => Format::Bf16,
            Precision::Bf16 => {
                let cause =
                    format!("bf16 needs compute capability {FIRST_WITH_BF16}, and the card has {capability}");
                return Err(Error::blocked(cause, "Use --precision f16."));
            }
            _ if FAST_MATRIX_UNITS.contains(&capability) => Format::Split,
            _ => Format::F32,
        };
        let (layer, is_relative) = (&model.layers[0], matches!(model.positions, Positions::Relative(_)));
        let (hidden, wide, size) = (model.hidden, layer.widen.outputs(), model.head_size);
        if hidden % PACK != 0 || wide % PACK != 0 {
            return Err(refused(format!(
                "CUDA takes layers in multiples of {PACK} features, not {hidden} and {wide}"
            )));
        }
        // DeBERTa's terms take the shared memory that the largest head needs.
        let sizes = &HEAD_SIZES[..HEAD_SIZES.len() - usize::from(is_relative)];
        let Some(&head) = sizes.iter().find(|&&filled| filled >= size) else {
            let largest = sizes[sizes.len() - 1];
            return Err(refused(format!(
                "CUDA takes attention heads of up to {largest} features, not {size}"
            )));
        };
        Ok(Self {
            format,
            hidden,
            heads: model.heads,
            key_heads: model.key_heads,
            unfilled_head: size,
            head,
            pieces: 1 + usize::from(matches!(model.positions, Positions::Rotary)),
            wide,
            is_gated: layer.gate.is_some(),
            is_relative,
            reach: match &model.positions {
                Positions::Relative(positions) => positions.longest.next_multiple_of(QUERIES),
                Positions::Absolute(table) if model.distance_bias.is_some() => {
                    table.as_slice().len() / hidden
                }
                _ => 0,
            },
            has_distance_bias: model.distance_bias.is_some(),
            activation: model.activation,
        })
    }

    /// The features of a token's queries, keys and values together.
    pub fn joined(&self) -> usize {
        (self.heads + 2 * self.key_heads) * self.head
    }

    /// The bytes of one number in attention: f16, or two of them for f32.
    fn attention_bytes(&self) -> usize {
        self.format.of_product().bytes()
    }

    /// The keys of a tile. Keys and values must fit the 64 KiB of compute capability 7.5.
    fn keys(&self) -> usize {
        if self.attention_bytes() * self.head > 256 { 32 } else { 64 }
    }

    /// Two `Tile`s, and DeBERTa's `Terms`.
    pub fn shared_bytes(&self) -> usize {
        let terms = if self.is_relative { QUERIES * (self.keys() + 4) * size_of::<f32>() } else { 0 };
        2 * self.keys() * (self.head + PACK) * self.attention_bytes() + terms
    }

    /// One layer's table of DeBERTa's distances, as keys and as queries.
    pub fn distance_bytes(&self) -> usize {
        2 * self.heads * 2 * self.reach * self.head * self.attention_bytes()
    }

    /// Puts zeros after each piece of a head, in a vector of whole pieces.
    pub fn fill_heads(&self, values: &[f32]) -> Vec<f32> {
        let (piece, filled) = (self.unfilled_head / self.pieces, self.head / self.pieces);
        let fill = |piece: &[f32]| [piece, &vec![0.0; filled - piece.len()]].concat();
        values.chunks(piece).flat_map(fill).collect()
    }

    pub fn source(&self) -> String {
        let mut source = format!(
            "enum Format {{ F32, F16, Bf16, Split }};\n\
             enum Activation {{ Identity, Gelu, ApproximateGelu, Relu, Tanh, Silu }};\n\
             constexpr Format OPERAND = {:?};\n\
             constexpr Activation ACTIVATION = {:?};\n",
            self.format, self.activation
        );
        let sizes = [
            ("THREADS", THREADS),
            ("PACK", PACK),
            ("QUERIES", QUERIES),
            ("KEYS", self.keys()),
            ("HIDDEN", self.hidden),
            ("HEADS", self.heads),
            ("KEY_HEADS", self.key_heads),
            ("HEAD", self.head),
            ("UNFILLED_HEAD", self.unfilled_head),
            ("PIECE", self.unfilled_head / self.pieces),
            ("FILLED_PIECE", self.head / self.pieces),
            ("JOINED", self.joined()),
            ("WIDE", self.wide),
            ("REACH", self.reach),
            ("IS_GATED", self.is_gated.into()),
            ("IS_RELATIVE", self.is_relative.into()),
            ("HAS_DISTANCE_BIAS", self.has_distance_bias.into()),
        ];
        for (name, size) in sizes {
            writeln!(source, "constexpr int {name} = {size};").expect("a string takes any text");
        }
        source + &KERNELS.concat()
    }
}
