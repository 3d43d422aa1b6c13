//! What can be checked of the GPU's encoder without a card, and then its kernels on one.

use falsum_evidence::ErrorKind;
use rayon::prelude::*;

use super::*;
use crate::card::{Capability, Fault, libraries};
use crate::encoder::oracles::{Model, POOLINGS};
use crate::encoder::{Activation, cpu};
use crate::synthetic::{self, Shape};

const PRECISIONS: [Precision; 3] = [Precision::F32, Precision::F16, Precision::Bf16];
const SMALL: Shape = Shape { layers: 2, ..synthetic::EMBEDDER };

/// Every family and size of head, with heads to fill out and sizes that are no multiple of a warp's stride.
fn awkward_models() -> [(Model, Activation); 10] {
    use Activation::{ApproximateGelu, Gelu, Identity, Relu, Silu, Tanh};
    let long = Shape { window: 700, ..SMALL };
    [
        (Shape { hidden: 40, heads: 8, ..SMALL }, Gelu),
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

#[test]
#[ignore = "needs a CUDA card; `make gpu-check` runs it"]
fn the_card_s_kernels_equal_the_cpu_s_on_awkward_shapes() {
    let own = Card::open().unwrap();
    // No card has these, so they get the PTX of 7.5 and 8.0, and plain f32, as most cards do.
    let capabilities = [Capability(76), Capability(81), own.capability];
    let mut faults = Vec::new();
    for (model, activation) in awkward_models() {
        let parts = || Transformer { activation, ..model.parts() };
        let lengths = [model.config.longest_sequence(), 201, 129, 97, 65, 64, 49, 33, 17, 16, 15, 3, 2, 1];
        let cases = POOLINGS.map(|pooling| {
            let sequences = model.sequences_of(&lengths, pooling);
            let expected = cpu::Packed::new(parts(), pooling, cpu::native_width()).encode_all(&sequences);
            (pooling, sequences, expected.unwrap())
        });
        let settings = capabilities.iter().filter(|&&capability| capability <= own.capability);
        let settings: Vec<_> =
            settings.flat_map(|&capability| PRECISIONS.map(|each| (capability, each))).collect();
        let check = |(capability, precision)| {
            let layout = Layout::of(&parts(), precision, capability).ok()?;
            let mut card = own.clone();
            card.capability = capability;
            let mut network = OnGpu::new(&card, layout, &parts(), Pooling::First).unwrap();
            let mut worst = 0.0;
            for (pooling, sequences, expected) in &cases {
                network.pooling = *pooling;
                let actual = network.pooled(&sequences.iter().collect::<Vec<_>>()).unwrap();
                assert_eq!(actual.len(), expected.len());
                let vectors = actual.chunks(layout.hidden).zip(expected.chunks(layout.hidden));
                let errors = vectors.map(|(actual, expected)| probe::relative_error(actual, expected));
                worst = errors.chain([worst]).max_by(|a, b| a.abs().total_cmp(&b.abs()))?;
            }
            let name = &model.config.raw["model_type"];
            let line =
                format!("{name}, {} features, {precision} as on {capability}: {worst:.1e}", layout.hidden);
            println!("{line}");
            let most = [1e-5, 4e-3, 3e-2][precision as usize];
            (worst.is_nan() || worst > most).then_some(line)
        };
        faults.par_extend(settings.into_par_iter().filter_map(check));
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
#[cfg(target_os = "linux")]
fn the_kernels_compile_for_the_oldest_card_and_for_one_not_yet_made() {
    let Some(packages) = falsum_testkit::python(["-c", "import site; print(site.getsitepackages()[0])"])
    else {
        return;
    };
    libraries::look_in(vec![std::path::Path::new(packages.trim()).join("nvidia/cu13/lib")]);
    let (nvrtc, models) = (libraries::nvrtc().unwrap(), awkward_models());
    let compile = |model: usize, precision, capability| {
        let layout = Layout::of(&models[model].0.parts(), precision, Capability(capability)).unwrap();
        assert!(layout.shared_bytes() <= 64 << 10);
        nvrtc.compile(&layout.source(), Capability(capability)).unwrap()
    };
    let cases = [
        (2, Precision::F16, 75),
        (8, Precision::F32, 75),
        (4, Precision::F32, 90),
        (6, Precision::Bf16, 120),
    ];
    for (model, precision, capability) in cases {
        assert!(compile(model, precision, capability).starts_with(b"\x7fELF"));
    }
    assert!(String::from_utf8(compile(0, Precision::F16, 990)).unwrap().contains(".target sm_12"));
}

#[test]
fn what_no_kernel_takes_is_blocked_so_that_auto_takes_the_cpu() {
    let refusal = |model_type, hidden, precision, capability| {
        let parts = Model::of_size(model_type, hidden, 1).parts();
        Layout::of(&parts, precision, Capability(capability)).err().map(|error| error.kind())
    };
    assert_eq!(refusal("bert", 128, Precision::Bf16, 80), None);
    for (model_type, hidden, capability) in
        [("bert", 136, 80), ("deberta-v2", 72, 80), ("bert", 36, 80), ("bert", 64, 75)]
    {
        assert_eq!(refusal(model_type, hidden, Precision::Bf16, capability), Some(ErrorKind::Blocked));
    }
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
        let fits = sequences.iter().map(|sequence| sequence.len()).sum::<usize>() <= self.0;
        fits.then(|| sequences.iter().map(|sequence| sequence.ids[0] as f32).collect())
            .ok_or(Fault::OutOfMemory)
    }

    fn release(&self) {}
}

#[test]
fn running_out_of_memory_shrinks_the_batches_and_loses_nothing() {
    let sequence = |id: u32| Sequence { ids: vec![id; 500 - id as usize], second_from: 0, pooled_from: 0 };
    let sequences: Vec<_> = (0..400).map(sequence).collect();
    for tokens in [100_000, 16_000, 3000, 500] {
        let vectors = Batches::new(SmallCard(tokens)).encode_all(&sequences).unwrap();
        assert_eq!(vectors, (0..400).map(|id| id as f32).collect::<Vec<_>>());
    }
    assert_eq!(Batches::new(SmallCard(499)).encode_all(&sequences).unwrap_err().kind(), ErrorKind::Blocked);
}
