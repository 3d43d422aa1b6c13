//! The card's library with Candle's CPU for a card, so that the binary can be tested all the way through it.

/// See `falsum_cuda::SYMBOL`.
#[expect(unsafe_code)]
#[unsafe(no_mangle)]
pub static FALSUM_CUDA_1: falsum_cuda::Exports = falsum_cuda::Exports::ON_CPU;
