//! The card's encoder against the CPU's, on small random models.

use std::sync::Mutex;

use candle_core::{DType, Device, Tensor};
use falsum_evidence::ErrorKind;

use super::batches::Network;
use super::oracles::{Model, assert_all_close};
use super::*;

const POOLINGS: [Pooling; 3] = [Pooling::First, Pooling::Mean, Pooling::Max];

impl Model {
    /// The GPU's encoder, with Candle's operations on the CPU in place of its kernels.
    fn plain(&self, pooling: Pooling) -> gpu::Bert<gpu::Plain> {
        gpu::Bert::new(&self.parts(), pooling, DType::F32, &Device::Cpu, gpu::Plain).unwrap()
    }
}

#[test]
fn both_encoders_agree_on_mpnet_s_distance_biases() {
    let model = Model::new("mpnet");
    for pooling in POOLINGS {
        let sequences = model.sequences(pooling);
        let expected = Batches::new(model.plain(pooling), &Device::Cpu).encode_all(&sequences).unwrap();
        assert_all_close(model.packed(pooling).encode_all(&sequences), &expected, 2e-5);
    }
}

#[test]
#[ignore = "needs a CUDA card; `make gpu-check` runs it"]
fn the_card_s_kernels_equal_the_cpu_s_on_awkward_shapes() {
    use Activation::{ApproximateGelu, Gelu, Identity, Relu, Tanh};
    let card = crate::card::open().unwrap();
    let has_bf16 =
        Tensor::ones(1, DType::F32, &card).and_then(|one| one.to_dtype(DType::BF16)?.exp()).is_ok();
    let cases = [
        ("bert", 35, 5, Gelu),
        ("roberta", 96, 2, ApproximateGelu),
        ("mpnet", 128, 2, Relu),
        ("mpnet", 264, 11, Tanh),
        ("bert", 64, 2, Identity),
    ];
    for (model_type, hidden, heads, activation) in cases {
        let model = Model::of_size(model_type, hidden, heads);
        let parts = || parts::Transformer { activation, ..model.parts() };
        for pooling in POOLINGS {
            let sequences = model.sequences(pooling);
            let expected =
                cpu::Packed::new(parts(), pooling, cpu::native_width()).encode_all(&sequences).unwrap();
            // States reach 4, where f16 steps by 0.004 and bf16 by 0.03.
            let precisions = [(DType::F32, 2e-5), (DType::F16, 0.016), (DType::BF16, 0.12)];
            for &(dtype, tolerance) in &precisions[..2 + usize::from(has_bf16)] {
                println!("{model_type}, {hidden} features, {pooling:?}, {dtype:?}");
                let network = gpu::Bert::new(&parts(), pooling, dtype, &card, gpu::Fused).unwrap();
                assert_all_close(Batches::new(network, &card).encode_all(&sequences), &expected, tolerance);
            }
        }
    }
}

#[test]
fn a_card_that_disagrees_with_the_cpu_is_refused() {
    let model = Model::new("roberta");
    let check = |activation, precision| {
        let parts = parts::Transformer { activation, ..model.parts() };
        let card = Batches::new(model.plain(Pooling::Mean), &Device::Cpu);
        probe::check(
            &card,
            &cpu::Packed::new(parts, Pooling::Mean, cpu::native_width()),
            &model.config,
            precision,
        )
    };
    assert!(check(Activation::Gelu, Precision::F32).is_ok());
    assert_eq!(check(Activation::Relu, Precision::F32).unwrap_err().kind(), ErrorKind::Blocked);
    assert_eq!(check(Activation::Identity, Precision::F16).unwrap_err().kind(), ErrorKind::Blocked);
}

#[test]
fn a_head_that_no_kernel_takes_is_refused_on_a_card() {
    assert!(check_suits_card(&Model::of_size("bert", 64, 1).config).is_ok());
    assert_eq!(
        check_suits_card(&Model::of_size("bert", 65, 1).config).unwrap_err().kind(),
        ErrorKind::Blocked
    );
}

/// A card that holds only so many tokens, and fails as the CUDA driver does.
struct SmallCard<'a> {
    model: gpu::Bert<gpu::Plain>,
    tokens: usize,
    attempts: &'a Mutex<Vec<usize>>,
}

impl Network for SmallCard<'_> {
    fn pooled(&self, sequences: &[&Sequence]) -> candle_core::Result<Tensor> {
        self.attempts.lock().unwrap().push(sequences.len());
        if sequences.len() * sequences[0].len() > self.tokens {
            candle_core::bail!("DriverError(CUDA_ERROR_OUT_OF_MEMORY, \"out of memory\")");
        }
        self.model.pooled(sequences)
    }
}

#[test]
fn running_out_of_memory_halves_the_batch_and_loses_nothing() {
    let (model, attempts) = (Model::new("bert"), Mutex::default());
    let card = |tokens| {
        Batches::new(
            SmallCard { model: model.plain(Pooling::Mean), tokens, attempts: &attempts },
            &Device::Cpu,
        )
    };
    let sequences = &model.sequences(Pooling::Mean)[5..];
    assert_all_close(
        card(100).encode_all(sequences),
        &model.packed(Pooling::Mean).encode_all(sequences).unwrap(),
        2e-5,
    );
    assert_eq!(*attempts.lock().unwrap(), [9, 4, 2, 2, 5]);
    assert_eq!(card(10).encode_all(sequences).unwrap_err().kind(), ErrorKind::Blocked);
}
