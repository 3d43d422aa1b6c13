//! Where a model runs, and in what precision.

use std::fmt;

use falsum_evidence::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::card::Card;

/// The processor that runs a model.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Device {
    /// CUDA where a card answers, otherwise the CPU.
    #[default]
    Auto,
    /// The CPU.
    Cpu,
    /// The first visible CUDA card. Without one, the work is BLOCKED.
    Cuda,
}

/// The type of a model's weights and activations.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Precision {
    /// Single precision.
    #[default]
    F32,
    /// Half precision, on CUDA.
    F16,
    /// Brain floating point, on CUDA from compute capability 8.0.
    Bf16,
    /// Matrix products in 8-bit integers, on the CPU. They are fast where it has AVX2 or VNNI.
    Int8,
}

/// How to run a model.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Runtime {
    /// Where.
    pub device: Device,
    /// In what precision.
    pub precision: Precision,
    /// Whether results are read from and written to Falsum's cache.
    pub cache: bool,
}

impl Default for Runtime {
    fn default() -> Self {
        Self { device: Device::Auto, precision: Precision::F32, cache: true }
    }
}

/// A [`Runtime`]'s wishes, settled on this machine.
pub(crate) struct Placement {
    /// Without one, the CPU.
    pub card: Option<Card>,
    pub precision: Precision,
    pub reason: String,
}

impl Runtime {
    pub(crate) fn place(&self) -> Result<Placement> {
        let on_cpu = Placement::on_cpu;
        let on_cuda =
            |card: Card| Placement { reason: card.name.clone(), card: Some(card), precision: self.precision };
        let is_int8 = self.precision == Precision::Int8;
        let in_int8 = |reason: &str| Placement { precision: Precision::Int8, ..on_cpu(reason.into()) };
        match self.device {
            Device::Cpu if is_int8 => Ok(in_int8("as asked")),
            Device::Auto if is_int8 => Ok(in_int8("int8 runs only there")),
            Device::Cuda if is_int8 => Err(Error::usage(
                "CUDA runs models in f32, f16 or bf16, not int8",
                "Use --precision f16, or leave --device out.",
            )),
            Device::Cpu if self.precision != Precision::F32 => Err(Error::usage(
                format!("the CPU runs models in f32 or int8, not {}", self.precision),
                "Leave --precision out, or use --device cuda.",
            )),
            Device::Cpu => Ok(on_cpu("as asked".into())),
            Device::Cuda => Ok(on_cuda(Card::open()?)),
            Device::Auto => Ok(match Card::open() {
                Ok(card) => on_cuda(card),
                Err(why) if self.precision == Precision::F32 => on_cpu(why.cause().into()),
                Err(why) => on_cpu(format!("{}, and {} needs CUDA", why.cause(), self.precision)),
            }),
        }
    }
}

impl Placement {
    pub fn on_cpu(reason: String) -> Self {
        Self { card: None, precision: Precision::F32, reason }
    }
}

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::F32 => "f32",
            Self::F16 => "f16",
            Self::Bf16 => "bf16",
            Self::Int8 => "int8",
        })
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Auto => "auto",
            Self::Cpu => "cpu",
            Self::Cuda => "cuda",
        })
    }
}
