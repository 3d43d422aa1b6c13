//! A transformer in Candle's operations. Internal to Falsum: use the `falsum` crate.
//!
//! Candle's CUDA back end links NVIDIA's libraries, and a program that did so wouldn't start without them.
//! So `make cuda` builds this crate into a library of its own, which `falsum-models` opens where there is a
//! card. The two exchange the messages of [`protocol`], across `boundary`. `session` answers them, with
//! `network` and `attention`.
//!
//! Nothing here but the device is particular to CUDA, so the tests run all of it on Candle's CPU.

mod attention;
mod boundary;
mod network;
pub mod protocol;
mod session;

pub use boundary::{Client, Exports, SYMBOL};

/// What the library exports, under the name [`SYMBOL`].
#[cfg(feature = "cuda")]
#[expect(unsafe_code)]
#[unsafe(no_mangle)]
pub static FALSUM_CUDA_1: Exports = Exports::ON_CUDA;
