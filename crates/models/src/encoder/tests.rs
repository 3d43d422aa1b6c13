//! The two encoders against candle-transformers and each other, on small random models.

use std::sync::Mutex;

use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::{bert, xlm_roberta};
use falsum_evidence::ErrorKind;
use falsum_stats::Rng;
use serde::Deserialize;

use super::batches::Network;
use super::*;
use crate::files::Files;
use crate::synthetic::{self, Shape};

const POOLINGS: [Pooling; 3] = [Pooling::First, Pooling::Mean, Pooling::Max];

struct Model {
    config: Config,
    weights: Weights,
    _folder: tempfile::TempDir,
}

impl Model {
    /// No size is a multiple of a tile or a vector.
    fn new(model_type: &'static str) -> Self {
        Self::of_size(model_type, 35, 5)
    }

    fn of_size(model_type: &'static str, hidden: usize, heads: usize) -> Self {
        let folder = tempfile::tempdir().unwrap();
        Shape { model_type, hidden, heads, layers: 2, ..synthetic::EMBEDDER }.save(folder.path(), 7).unwrap();
        let config = Config::read(&mut Files::locate(folder.path().to_str(), "").unwrap()).unwrap();
        Self {
            config,
            weights: Weights::open(&folder.path().join("model.safetensors")).unwrap(),
            _folder: folder,
        }
    }

    fn parts(&self) -> parts::Bert {
        parts::Bert::load(&self.config, &self.weights).unwrap()
    }

    fn packed(&self, pooling: Pooling) -> cpu::Packed {
        cpu::Packed::new(self.parts(), pooling, cpu::native_width())
    }

    /// The GPU's encoder, with Candle's operations on the CPU in place of its kernels.
    fn plain(&self, pooling: Pooling) -> gpu::Bert<gpu::Plain> {
        gpu::Bert::new(&self.parts(), pooling, DType::F32, &Device::Cpu, gpu::Plain).unwrap()
    }

    fn sequences(&self, pooling: Pooling) -> Vec<Sequence> {
        let mut rng = Rng::new(11);
        let sequence = |length: usize| Sequence {
            ids: (0..length).map(|_| rng.below(self.config.sizes.vocab_size) as u32).collect(),
            second_from: if self.config.segment_types() > 1 { length / 2 } else { length },
            pooled_from: if pooling == Pooling::First { 0 } else { length / 5 },
        };
        [256, 201, 97, 65, 64, 49, 48, 47, 17, 16, 15, 3, 2, 1].map(sequence).into()
    }

    /// Each sequence alone through candle-transformers, pooled by hand.
    fn stock(&self, sequences: &[Sequence], pooling: Pooling) -> Vec<f32> {
        let variables =
            VarBuilder::from_tensors(self.weights.tensors(&Device::Cpu).unwrap(), DType::F32, &Device::Cpu);
        let mut raw = self.config.raw.clone();
        for unused in ["hidden_dropout_prob", "attention_probs_dropout_prob", "initializer_range"] {
            raw[unused] = 0.0.into();
        }
        raw["position_embedding_type"] = "absolute".into();
        let pooled = |sequence: &Sequence| {
            let row = |values: Vec<u32>| Tensor::from_vec(values, (1, sequence.len()), &Device::Cpu);
            let (ids, segments) = (row(sequence.ids.clone())?, row(sequence.segments().collect())?);
            let states = match self.config.family {
                Family::Bert => {
                    bert::BertModel::load(variables.clone(), &bert::Config::deserialize(&raw).unwrap())?
                        .forward(&ids, &segments, None)?
                }
                _ => xlm_roberta::XLMRobertaModel::new(
                    &Deserialize::deserialize(&raw).unwrap(),
                    variables.clone(),
                )?
                .forward(&ids, &ids.ones_like()?, &segments, None, None, None)?,
            };
            let states =
                states.get(0)?.narrow(0, sequence.pooled_from, sequence.len() - sequence.pooled_from)?;
            match pooling {
                Pooling::First => states.get(0)?.to_vec1::<f32>(),
                Pooling::Mean => states.mean(0)?.to_vec1(),
                Pooling::Max => states.max(0)?.to_vec1(),
            }
        };
        sequences.iter().flat_map(|sequence| pooled(sequence).unwrap()).collect()
    }
}

#[track_caller]
fn assert_all_close(actual: Result<Vec<f32>>, expected: &[f32], tolerance: f64) {
    let actual = actual.unwrap();
    assert_eq!(actual.len(), expected.len());
    actual
        .iter()
        .zip(expected)
        .for_each(|(&a, &b)| falsum_testkit::assert_close(a.into(), b.into(), tolerance));
}

#[test]
fn both_encoders_equal_candle_transformers() {
    for model in ["bert", "roberta"].map(Model::new) {
        for pooling in POOLINGS {
            let sequences = model.sequences(pooling);
            let expected = model.stock(&sequences, pooling);
            assert_all_close(model.packed(pooling).encode_all(&sequences), &expected, 2e-5);
            assert_all_close(
                Batches::new(model.plain(pooling), &Device::Cpu).encode_all(&sequences),
                &expected,
                2e-5,
            );
        }
    }
}

#[test]
fn deberta_on_the_cpu_equals_candle_transformers() {
    let model = Model::new("deberta-v2");
    for pooling in POOLINGS {
        let sequences = model.sequences(pooling);
        let stock = gpu::Deberta::load(&model.config, &model.weights, pooling, &Device::Cpu).unwrap();
        let expected = Batches::new(stock, &Device::Cpu).encode_all(&sequences).unwrap();
        // Panels of two vectors and of three are tiled differently, and each processor takes one kind.
        let lanes = 1 << (cpu::native_width() / 2).ilog2();
        for width in [2 * lanes, 3 * lanes] {
            let packed = cpu::Packed::new(model.parts(), pooling, width);
            assert_all_close(packed.encode_all(&sequences), &expected, 2e-5);
        }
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
        let parts = || parts::Bert { activation, ..model.parts() };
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
        let parts = parts::Bert { activation, ..model.parts() };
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
