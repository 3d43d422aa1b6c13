//! A CUDA card. Nothing of NVIDIA's is linked: `libraries` finds it as the program runs, so one build
//! starts on any machine.
//!
//! `driver` holds memory and launches kernels, `compiler` builds them for this card, and `products`
//! multiplies matrices. Candle's own CUDA back end can't serve, as it links the driver at build time.

#![expect(unsafe_code)]

pub(crate) mod compiler;
mod driver;
pub(crate) mod libraries;
mod products;

use falsum_evidence::Error;

pub(crate) use driver::{Address, Argument, Buffer, Capability, Card, Kernel, Stream};
pub(crate) use products::{Matrix, Multiplier};

/// How numbers are stored on a card. The kernels know these by name and by number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    F32,
    F16,
    Bf16,
    /// An f32 as three f16, for the matrix units. See `store_operand` in the kernels.
    Split,
}

impl Format {
    pub fn bytes(self) -> usize {
        match self {
            Self::F32 => 4,
            Self::F16 | Self::Bf16 => 2,
            Self::Split => 6,
        }
    }

    /// The format of a product of two such matrices.
    pub fn of_product(self) -> Self {
        if self == Self::Split { Self::F32 } else { self }
    }
}

/// Why a card didn't do what it was asked.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Fault {
    OutOfMemory,
    Other(String),
}

pub(crate) type OnCard<T> = Result<T, Fault>;

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::OutOfMemory => Error::blocked(
                "the GPU has too little free memory for this model",
                "Close other programs that use it, or try --precision f16 or --device cpu.",
            ),
            Fault::Other(what) => Error::blocked(
                format!("the GPU failed ({what})"),
                "Use --device cpu. If other programs can use the card, report this with its name.",
            ),
        }
    }
}
