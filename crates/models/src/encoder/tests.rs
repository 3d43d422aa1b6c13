//! The CPU's encoder against candle-transformers, on small random models.

use super::oracles::{Model, POOLINGS, assert_all_close};
use super::*;
use crate::synthetic::{self, Shape};

/// Keys are taken 512 at a time, and a local layer's queries see 64 to each side.
const LONG: [usize; 5] = [1100, 577, 513, 512, 30];

fn long_models() -> [Model; 3] {
    let small = Shape { hidden: 20, heads: 2, layers: 2, window: LONG[0], ..synthetic::EMBEDDER };
    ["bert", "modernbert", "qwen3"].map(|model_type| Model::of(Shape { model_type, ..small }))
}

#[track_caller]
fn assert_equals_candle_transformers(model: &Model, sequences: &[Sequence], pooling: Pooling) {
    let expected = model.expected(sequences, pooling);
    // Panels of two vectors and of three are tiled differently, and each processor takes one kind.
    let lanes = 1 << (cpu::native_width() / 2).ilog2();
    for width in [2 * lanes, 3 * lanes] {
        let packed = cpu::Packed::new(model.parts(), pooling, width);
        assert_all_close(packed.encode_all(sequences), &expected, 2e-5);
    }
}

#[test]
fn every_family_equals_candle_transformers() {
    for model in ["bert", "roberta", "deberta-v2", "modernbert", "qwen3"].map(Model::new) {
        for pooling in POOLINGS {
            assert_equals_candle_transformers(&model, &model.sequences(pooling), pooling);
        }
    }
}

#[test]
fn sequences_of_several_blocks_of_keys_equal_candle_transformers() {
    for model in long_models() {
        for pooling in [Pooling::Each, Pooling::Last] {
            assert_equals_candle_transformers(&model, &model.sequences_of(&LONG, pooling), pooling);
        }
    }
}

#[track_caller]
fn assert_same_bits_however_run(encoder: &cpu::Packed, sequences: &[Sequence]) {
    let alone: Vec<_> = sequences.chunks(1).flat_map(|one| encoder.encode_all(one).unwrap()).collect();
    for threads in [1, 2, 8] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert_eq!(pool.install(|| encoder.encode_all(sequences)).unwrap(), alone);
    }
}

#[test]
fn a_sequence_gets_the_same_bits_alone_in_a_batch_and_on_any_threads() {
    for pooling in POOLINGS {
        for model in ["bert", "deberta-v2", "modernbert", "qwen3"].map(Model::new) {
            assert_same_bits_however_run(&model.packed(pooling), &model.sequences(pooling));
        }
    }
    for model in long_models() {
        assert_same_bits_however_run(&model.packed(Pooling::Each), &model.sequences_of(&LONG, Pooling::Each));
    }
}

#[test]
fn gated_models_in_int8_are_near_f32() {
    for model in ["modernbert", "qwen3"].map(Model::new) {
        let sequences = model.sequences(Pooling::Mean);
        let expected = model.expected(&sequences, Pooling::Mean);
        for &instructions in &cpu::Instructions::all()[1..] {
            let int8 = model.packed(Pooling::Mean).in_int8(instructions);
            assert_all_close(int8.encode_all(&sequences), &expected, 0.12);
            assert_same_bits_however_run(&int8, &sequences);
        }
    }
}
