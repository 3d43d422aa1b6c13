//! The card's encoder against the CPU's: on Candle's CPU here, and on a card in `make gpu-check`.

use falsum_cuda::protocol::Fault;
use falsum_evidence::ErrorKind;

use super::*;
use crate::encoder::oracles::{Model, POOLINGS};
use crate::encoder::{Activation, cpu};
use crate::synthetic::{self, Shape};

const SMALL: Shape = Shape { layers: 2, ..synthetic::EMBEDDER };

/// Every family and activation, in odd sizes.
fn awkward_models() -> [(Model, Activation); 10] {
    use Activation::{ApproximateGelu, Gelu, Identity, Relu, Silu, Tanh};
    let long = Shape { window: 300, ..SMALL };
    [
        (Shape { hidden: 35, heads: 7, ..SMALL }, Gelu),
        (Shape { model_type: "roberta", hidden: 96, heads: 2, ..SMALL }, ApproximateGelu),
        (Shape { model_type: "mpnet", hidden: 264, heads: 11, ..SMALL }, Tanh),
        (Shape { hidden: 192, heads: 2, ..SMALL }, Identity),
        (Shape { model_type: "deberta-v2", hidden: 128, heads: 2, ..SMALL }, Gelu),
        (Shape { model_type: "deberta-v2", hidden: 56, heads: 8, window: 300, ..SMALL }, Relu),
        (Shape { model_type: "modernbert", hidden: 128, heads: 2, ..long }, Gelu),
        (Shape { model_type: "modernbert", hidden: 40, heads: 4, ..SMALL }, Gelu),
        (Shape { model_type: "qwen3", hidden: 72, heads: 4, head_size: Some(128), ..long }, Silu),
        (Shape { model_type: "qwen3", hidden: 48, heads: 6, head_size: Some(40), ..SMALL }, Silu),
    ]
    .map(|(shape, activation)| (Model::of(shape), activation))
}

/// Prints the worst vector's relative error for each model and precision.
fn assert_equals_the_cpu(card: &Card, precisions: &[Precision]) {
    let mut faults = Vec::new();
    for (model, activation) in awkward_models() {
        let parts = || Transformer { activation, ..model.parts() };
        let lengths = [model.config.longest_sequence(), 201, 129, 128, 97, 65, 64, 17, 16, 3, 2, 1];
        let cases = POOLINGS.map(|pooling| {
            let sequences = model.sequences_of(&lengths, pooling);
            let expected = cpu::Packed::new(parts(), pooling, cpu::native_width()).encode_all(&sequences);
            (pooling, sequences, expected.unwrap())
        });
        for &precision in precisions {
            let network = OnGpu::new(card, &parts(), Pooling::First, precision).unwrap();
            let (hidden, mut errors) = (model.config.sizes.hidden_size, Vec::new());
            for (pooling, sequences, expected) in &cases {
                let network = OnGpu { pooling: *pooling, ..network.clone() };
                // In one batch too, where most of some sequences is padding.
                let together =
                    (*pooling == Pooling::Mean).then(|| network.pooled(&Vec::from_iter(sequences)));
                let in_batches = Batches(network).encode_all(sequences).unwrap();
                for actual in together.map(Result::unwrap).into_iter().chain([in_batches]) {
                    assert_eq!(actual.len(), expected.len());
                    let vectors = actual.chunks(hidden).zip(expected.chunks(hidden));
                    errors.extend(vectors.map(|(actual, expected)| probe::relative_error(actual, expected)));
                }
            }
            let worst = errors.into_iter().map(f32::abs).max_by(f32::total_cmp).unwrap();
            let line =
                format!("{}, {hidden} features, {precision}: {worst:.1e}", model.config.raw["model_type"]);
            println!("{line}");
            faults.extend((worst.is_nan() || worst > [1e-5, 4e-3, 3e-2][precision as usize]).then_some(line));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn candle_s_operations_equal_the_cpu_s_encoder() {
    assert_equals_the_cpu(&Card::stand_in(), &[Precision::F32, Precision::F16]);
}

#[test]
#[ignore = "needs a CUDA card; `make gpu-check` runs it"]
fn the_card_s_operations_equal_the_cpu_s_encoder() {
    let card = Card::open().unwrap();
    let count = if card.capability >= FIRST_WITH_BF16 { 3 } else { 2 };
    assert_equals_the_cpu(&card, &[Precision::F32, Precision::F16, Precision::Bf16][..count]);
}

#[test]
fn bf16_on_an_older_card_is_blocked_so_that_auto_takes_the_cpu() {
    let refusal = OnGpu::new(&Card::stand_in(), &Model::new("bert").parts(), Pooling::Mean, Precision::Bf16);
    assert_eq!(refusal.err().map(|error| error.kind()), Some(ErrorKind::Blocked));
}

#[test]
fn a_card_that_disagrees_with_the_cpu_is_refused() {
    let model = Model::new("roberta");
    let probe = Probe::on_cpu(model.parts(), &model.config, Pooling::Mean).unwrap();
    let check = |factor: f32, precision| {
        let card = |sequences: &[&Sequence], _| {
            let sequences: Vec<_> = sequences.iter().copied().cloned().collect();
            Ok(model.expected(&sequences, Pooling::Mean).iter().map(|value| value * factor).collect())
        };
        probe.check(precision, card).err().map(|error| error.kind())
    };
    assert_eq!((check(1.0, Precision::F32), check(1.001, Precision::F16)), (None, None));
    for (factor, precision) in [(1.001, Precision::F32), (1.02, Precision::F16), (f32::NAN, Precision::Bf16)]
    {
        assert_eq!(check(factor, precision), Some(ErrorKind::Blocked));
    }
}

/// A card that holds only so many tokens. A sequence's vector is its first token.
struct SmallCard(usize);

impl Network for SmallCard {
    fn pooled(&self, sequences: &[&Sequence]) -> OnCard<Vec<f32>> {
        let fits = sequences.len() * sequences[0].len() <= self.0;
        fits.then(|| sequences.iter().map(|sequence| sequence.ids[0] as f32).collect())
            .ok_or(Fault::OutOfMemory)
    }
}

#[test]
fn running_out_of_memory_shrinks_the_batches_and_loses_nothing() {
    let sequence = |id: u32| Sequence { ids: vec![id; 500 - id as usize], second_from: 0, pooled_from: 0 };
    let sequences: Vec<_> = (0..400).map(sequence).collect();
    for tokens in [100_000, 16_000, 3000, 500] {
        let vectors = Batches(SmallCard(tokens)).encode_all(&sequences).unwrap();
        assert_eq!(vectors, (0..400).map(|id| id as f32).collect::<Vec<_>>());
    }
    assert_eq!(Batches(SmallCard(499)).encode_all(&sequences).unwrap_err().kind(), ErrorKind::Blocked);
}

#[test]
fn a_failure_to_deliver_stops_the_card() {
    let sequences = vec![Sequence { ids: vec![1; 10_000], second_from: 0, pooled_from: 0 }; 50];
    let refuse = |_, _| Err(Error::usage("no room", "Make some."));
    let outcome = Batches(SmallCard(10_000)).encode(&Vec::from_iter(&sequences), &refuse);
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Usage);
}
