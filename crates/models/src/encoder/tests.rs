//! The CPU's encoder against candle-transformers, on small random models.

use super::oracles::{Model, POOLINGS, assert_all_close};
use super::*;

#[test]
fn every_family_equals_candle_transformers() {
    for model in ["bert", "roberta", "deberta-v2"].map(Model::new) {
        for pooling in POOLINGS {
            let sequences = model.sequences(pooling);
            let expected = model.expected(&sequences, pooling);
            // Panels of two vectors and of three are tiled differently, and each processor takes one kind.
            let lanes = 1 << (cpu::native_width() / 2).ilog2();
            for width in [2 * lanes, 3 * lanes] {
                let packed = cpu::Packed::new(model.parts(), pooling, width);
                assert_all_close(packed.encode_all(&sequences), &expected, 2e-5);
            }
        }
    }
}

#[test]
fn a_sequence_gets_the_same_bits_alone_in_a_batch_and_on_any_threads() {
    let models = ["bert", "deberta-v2"].map(Model::new);
    for (model, pooling) in models.iter().flat_map(|model| POOLINGS.map(|pooling| (model, pooling))) {
        let (encoder, sequences) = (model.packed(pooling), model.sequences(pooling));
        let alone: Vec<_> = sequences.chunks(1).flat_map(|one| encoder.encode_all(one).unwrap()).collect();
        for threads in [1, 2, 8] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            assert_eq!(pool.install(|| encoder.encode_all(&sequences)).unwrap(), alone);
        }
    }
}
