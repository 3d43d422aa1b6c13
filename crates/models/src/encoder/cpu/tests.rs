//! Each kernel against plain arithmetic, on every instruction set that this machine has.

use falsum_stats::Rng;
use falsum_testkit::assert_close;
use rten_simd::ops::BitOps;
use rten_simd::{Isa, SimdOp, isa};

use super::int8::{BLOCK, COARSE, FINE, Limits, SIGN_BITS};
use super::norm::LayerNorm;
use super::product::{load_vectors, store_vectors};
use super::vnni::RUN;
use super::*;
use crate::encoder::parts::Norm;
use crate::files::{Config, Files, Weights};
use crate::synthetic::{self, Shape};

/// Both tile shapes run on every set, so the one that AVX-512 uses is tested without it too.
macro_rules! on_every_isa {
    ($check:ident) => {
        for vectors in [2, 3] {
            fn run<I: Isa>(isa: Option<I>, vectors: usize) {
                isa.into_iter().for_each(|isa| $check(isa, vectors * isa.f32().len()));
            }
            run(Some(isa::GenericIsa::new()), vectors);
            #[cfg(target_arch = "x86_64")]
            run(isa::Avx2Isa::new(), vectors);
            #[cfg(target_arch = "x86_64")]
            run(isa::Avx512Isa::new(), vectors);
            #[cfg(target_arch = "aarch64")]
            run(isa::ArmNeonIsa::new(), vectors);
        }
    };
}

fn random(count: usize, rng: &mut Rng) -> Vec<f32> {
    (0..count).map(|_| rng.normal() as f32).collect()
}

fn dot(first: &[f32], second: &[f32]) -> f64 {
    first.iter().zip(second).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum()
}

#[track_caller]
fn assert_token(panels: &Panels, token: usize, expected: impl Iterator<Item = f64>, tolerance: f64) {
    let expected: Vec<_> = expected.collect();
    assert_eq!(panels.token(token).count(), expected.len());
    panels
        .token(token)
        .zip(expected)
        .for_each(|(value, expected)| assert_close(value.into(), expected, tolerance));
}

fn check_product<I: Isa>(isa: I, width: usize) {
    type Plain = fn(f64) -> f64;
    let activations: [(Activation, Plain); 5] = [
        (Activation::Identity, |x| x),
        (Activation::Relu, |x| x.max(0.0)),
        (Activation::Tanh, f64::tanh),
        (Activation::Gelu, |x| x * falsum_stats::normal_cdf(x)),
        (Activation::ApproximateGelu, |x| {
            0.5 * x * (1.0 + (0.797_884_560_8 * (x + 0.044_715 * x.powi(3))).tanh())
        }),
    ];
    let shapes =
        [(1, 1, 1), (5, 3, 17), (7, 385, 49), (13, 770, 2), (48, 32, 16), (17, 1, 97), (9, 1153, 33)];
    let rng = &mut Rng::new(1);
    for (case, (rows, columns, tokens)) in shapes.into_iter().cycle().take(35).enumerate() {
        let (activation, plain) = activations[case % activations.len()];
        let [weights, bias, input, before] =
            [rows * columns, rows, tokens * columns, tokens * rows].map(|count| random(count, rng));
        let finish = Finish { bias: (case % 3 > 0).then_some(&bias[..]), adds: case % 2 == 0, activation };
        let (panels, mut output) =
            (Panels::from_vectors(&input, columns, width), Panels::from_vectors(&before, rows, width));
        let matrix = Matrix { values: &weights, columns };
        Product::new(Floats, matrix, panels.whole(), output.values_mut(), finish).eval(isa);
        for (token, vector) in input.chunks(columns).enumerate() {
            let expected = weights.chunks(columns).enumerate().map(|(row, weights)| {
                let residual = if finish.adds { before[token * rows + row] } else { 0.0 };
                plain(
                    dot(weights, vector)
                        + f64::from(finish.bias.map_or(0.0, |bias| bias[row]))
                        + f64::from(residual),
                )
            });
            assert_token(&output, token, expected, 1e-4);
        }
    }
}

#[test]
fn products_equal_plain_sums_on_awkward_shapes() {
    on_every_isa!(check_product);
}

fn check_layer_norm<I: Isa>(isa: I, width: usize) {
    let rng = &mut Rng::new(2);
    for (features, tokens) in [(1, 3), (7, 1), (385, 50)] {
        let norm =
            Norm { scale: random(features, rng), shift: random(features, rng), epsilon: 1e-5, centres: true };
        let input: Vec<f32> = random(features * tokens, rng).iter().map(|value| value + 10.0).collect();
        let mut panels = Panels::from_vectors(&input, features, width);
        LayerNorm { norm: &norm, panels: panels.values_mut(), width }.eval(isa);
        for (token, vector) in input.chunks(features).enumerate() {
            let values = || vector.iter().map(|&value| f64::from(value));
            let mean = values().sum::<f64>() / features as f64;
            let deviation =
                (values().map(|value| (value - mean).powi(2)).sum::<f64>() / features as f64 + 1e-5).sqrt();
            let expected = values().enumerate().map(|(feature, value)| {
                (value - mean) / deviation * f64::from(norm.scale[feature]) + f64::from(norm.shift[feature])
            });
            assert_token(&panels, token, expected, 1e-4);
        }
    }
}

#[test]
fn layer_norm_equals_its_definition() {
    on_every_isa!(check_layer_norm);
}

fn check_functions<I: Isa>(isa: I, _: usize) {
    let mut output = vec![0.0; isa.f32().len()];
    let mut at = |function: fn(I, [I::F32; 1]) -> [I::F32; 1], x: f32| {
        output.fill(x);
        store_vectors(isa, &function(isa, load_vectors(isa, &output)), &mut output);
        f64::from(output[0])
    };
    for x in (-12_000..12_000).map(|step| step as f32 / 997.0) {
        let (gelu, power) = (f64::from(x) * falsum_stats::normal_cdf(x.into()), f64::from(10.0 * x).exp2());
        assert_close(at(functions::gelu, x), gelu, 2e-7 * gelu.max(1.0) + 5e-8);
        assert_close(at(functions::exp2, 10.0 * x) / power, 1.0, 3e-7);
    }
    assert!(at(functions::gelu, 1e30) == f64::from(1e30f32) && at(functions::gelu, -1e30).abs() < 1e-8);
    assert!(at(functions::gelu, f32::NAN).is_nan());
}

#[test]
fn gelu_and_powers_of_two_are_right_to_their_last_bits() {
    on_every_isa!(check_functions);
}

fn check_attention<I: Isa>(isa: I, width: usize) {
    let (rng, workspace) = (&mut Rng::new(3), &mut Workspace::default());
    let lengths = [1, 97, 5, 48, 17, 33];
    let (spans, tokens) = (Span::end_to_end(lengths.into_iter()), lengths.iter().sum::<usize>());
    for (heads, size, spread, tolerance) in [(1, 1, 1.0, 1e-5), (3, 13, 1.0, 1e-5), (2, 8, 100.0, 3e-4)] {
        let hidden = heads * size;
        let [queries, keys, values] = [(); 3].map(|()| random(tokens * hidden, rng));
        let queries: Vec<f32> = queries.iter().map(|query| query * spread).collect();
        let [mut mixed, key_panels, value_panels] =
            [&queries, &keys, &values].map(|vectors| Panels::from_vectors(vectors, hidden, width));
        Attention {
            head_size: size,
            mask: crate::encoder::parts::Mask::Whole,
            query_factor: std::f32::consts::LOG2_E / (size as f32).sqrt(),
            distance_bias: None,
            distances: None,
            spans: &spans,
            keys: &key_panels,
            values: &value_panels,
        }
        .of(&mut mixed, workspace)
        .eval(isa);
        for (span, query) in
            spans.iter().flat_map(|span| span.queries.clone().map(move |query| (span, query)))
        {
            let expected = (0..hidden).map(|feature| {
                let head = |token: usize| token * hidden + feature / size * size;
                let score =
                    |key| dot(&queries[head(query)..][..size], &keys[head(key)..]) / (size as f64).sqrt();
                let highest = span.keys.clone().map(score).fold(f64::MIN, f64::max);
                let weights = || span.keys.clone().map(|key| (key, (score(key) - highest).exp()));
                weights().map(|(key, weight)| weight * f64::from(values[key * hidden + feature])).sum::<f64>()
                    / weights().map(|(_, weight)| weight).sum::<f64>()
            });
            assert_token(&mixed, query, expected, tolerance);
        }
    }
}

#[test]
fn attention_equals_its_definition_even_for_huge_scores() {
    on_every_isa!(check_attention);
}

/// The Hadamard matrix with its signs, written out.
fn turning(row: usize, column: usize) -> f32 {
    let flips = (row & column).count_ones() + (SIGN_BITS >> column & 1) as u32;
    if flips.is_multiple_of(2) { 1.0 } else { -1.0 }
}

fn in_blocks(vector: &[f32], matrix: impl Fn(usize, usize) -> f32) -> Vec<f32> {
    let times =
        |block: &[f32], row| block.iter().enumerate().map(|(at, value)| matrix(row, at) * value).sum();
    vector
        .chunks(BLOCK)
        .flat_map(|block| (0..BLOCK).map(|row| times(block, row)).collect::<Vec<_>>())
        .collect()
}

/// Which 16-bit sum each feature of a turned vector goes to.
fn sum_of(feature: usize, features: usize) -> usize {
    feature % (features / RUN) / 2
}

fn short_sums(first: &[f32], second: &[f32]) -> Vec<f32> {
    let mut sums = vec![0.0; first.len() / (2 * RUN)];
    (0..first.len()).for_each(|at| sums[sum_of(at, first.len())] += first[at] * second[at]);
    sums
}

fn largest(values: impl IntoIterator<Item = f32>) -> f32 {
    values.into_iter().fold(0.0, |largest, value| value.abs().max(largest))
}

fn largest_pair(vector: &[f32]) -> f32 {
    largest(vector.chunks(2).map(|pair| pair[0] + pair[1]))
}

/// A vector as int8 holds it: whole numbers, and what 1 stands for.
fn turned_and_rounded(vector: &[f32], limits: Limits) -> (Vec<f32>, f64) {
    let turned = in_blocks(vector, turning);
    let size = largest(turned.iter().copied().chain(limits.holds_pairs.then(|| largest_pair(&turned))));
    let scale = (size / 127.0).max(largest(short_sums(&turned, &turned)).sqrt() / limits.length).max(1e-17);
    (turned.iter().map(|value| (value * (1.0 / scale)).round_ties_even()).collect(), scale.into())
}

fn int8_product<I: Isa>(
    isa: I,
    instructions: Instructions,
    grain: Grain,
    weights: &[f32],
    input: &Panels,
) -> Panels {
    let (matrix, mut rounded) =
        (Matrix { values: weights, columns: input.features() }, RoundedTokens::default());
    let mut output = Panels::default();
    output.reshape(matrix.rows(), input.tokens(), input.width());
    rounded.of(input.whole(), grain).eval(isa);
    RoundedMatrix::new(matrix, grain)
        .times(&rounded, instructions, output.values_mut(), Finish::default())
        .eval(isa);
    output
}

/// The product in plain code, which every set of instructions that takes this grain must equal to the bit.
#[track_caller]
fn agreed_int8_product<I: Isa>(isa: I, grain: Grain, weights: &[f32], input: &Panels) -> Panels {
    let [plain, others @ ..] = Instructions::all();
    let plain = int8_product(isa, plain, grain, weights, input);
    for other in others.into_iter().filter(|each| grain.of_weights.holds_pairs || !each.sum_in_16_bits()) {
        let other = int8_product(isa, other, grain, weights, input);
        (0..input.tokens())
            .for_each(|token| assert!(other.token(token).eq(plain.token(token)), "token {token}"));
    }
    plain
}

fn check_int8<I: Isa>(isa: I, width: usize) {
    [FINE, COARSE].into_iter().for_each(|grain| check_int8_at(grain, isa, width));
}

fn check_int8_at<I: Isa>(grain: Grain, isa: I, width: usize) {
    let rng = &mut Rng::new(4);
    for (rows, columns, tokens) in
        [(1, 1, 1), (5, 3, 17), (7, 385, 49), (50, 128, 33), (13, 1600, 2), (9, 127, 97)]
    {
        // Eighths are turned and squared without error, so that both sides round the same numbers.
        let [weights, mut input] = [rows, tokens].map(|count| {
            random(count * columns, rng).iter().map(|value| (value * 8.0).round() / 8.0).collect::<Vec<_>>()
        });
        input[columns..].iter_mut().take(columns).for_each(|value| *value = 0.0);
        let product =
            agreed_int8_product(isa, grain, &weights, &Panels::from_vectors(&input, columns, width));
        let rounded_rows: Vec<_> =
            weights.chunks(columns).map(|row| turned_and_rounded(row, grain.of_weights)).collect();
        for (token, vector) in input.chunks(columns).enumerate() {
            let (rounded, scale) = turned_and_rounded(vector, grain.of_tokens);
            let sums = rounded_rows.iter().map(|(row, own)| dot(row, &rounded) * own * scale / BLOCK as f64);
            assert_token(&product, token, sums, 1e-4);
            let exact = weights.chunks(columns).map(|row| dot(row, vector));
            assert_token(&product, token, exact, 0.05 * (columns as f64).sqrt());
        }
    }
}

#[test]
fn int8_products_equal_plain_sums_of_rounded_numbers_with_any_instructions() {
    on_every_isa!(check_int8);
}

/// Vectors whose turned features all lie in a few 16-bit sums, or fill every one, and are of nearly one size.
/// Each is both a token and a row, beside its negative, so that products pile up and never cancel.
fn check_int8_extremes<I: Isa>(isa: I, width: usize) {
    let (rng, mut reached) = (&mut Rng::new(8), [0.0; 2]);
    for (features, size) in [(128, 1.0), (384, 1e-9), (256, 1e12), (128, 1e-22)] {
        let mut vectors = Vec::new();
        for case in 0..32 {
            let (sums, count, spread) =
                ([1, 3, features][case % 3], 1 + case % 16, [0.0, 0.01, 0.3][case / 11]);
            let feature = |at: usize| {
                let is_used = sum_of(at, features) < sums && at / (features / RUN) * 2 + at % 2 < count;
                let sign = if case % 5 == 4 && rng.below(2) == 0 { -size } else { size };
                if is_used { sign * (1.0 + spread * rng.normal() as f32) } else { 0.0 }
            };
            let turned: Vec<f32> = (0..features).map(feature).collect();
            let vector = in_blocks(&turned, |row, column| turning(column, row));
            let [(token, _), (row, _)] =
                [COARSE.of_tokens, COARSE.of_weights].map(|each| turned_and_rounded(&vector, each));
            reached = [largest(short_sums(&token, &row)).max(reached[0]), largest_pair(&row).max(reached[1])];
            vectors.extend(vector.iter().copied().chain(vector.iter().map(|value| -value)));
        }
        agreed_int8_product(isa, COARSE, &vectors, &Panels::from_vectors(&vectors, features, width));
    }
    assert!((32_000.0..=32_767.0).contains(&reached[0]) && reached[1] == 128.0, "{reached:?}");
}

#[test]
fn no_16_bit_sum_overflows_on_vectors_that_reach_the_bounds() {
    on_every_isa!(check_int8_extremes);
}

fn check_int8_damage<I: Isa>(isa: I, width: usize) {
    for damage in [f32::NAN, f32::INFINITY, 1e30] {
        let mut vectors = random(2 * 300, &mut Rng::new(5));
        vectors[7] = damage;
        for grain in [FINE, COARSE] {
            let input = Panels::from_vectors(&vectors, 300, width);
            let output = int8_product(isa, Instructions::best(), grain, &vectors, &input);
            assert!(
                output.token(0).all(f32::is_nan) && output.token(1).map(f32::is_finite).eq([false, true])
            );
        }
    }
}

#[test]
fn rounding_hides_no_damaged_number_and_spreads_it_to_no_other_token() {
    on_every_isa!(check_int8_damage);
}

#[test]
fn a_whole_model_in_int8_is_near_f32_and_gives_the_same_bits_in_any_batch_and_on_any_threads() {
    for model_type in ["bert", "deberta-v2"] {
        Instructions::all().into_iter().for_each(|each| check_whole_model_in_int8(model_type, each));
    }
}

fn check_whole_model_in_int8(model_type: &'static str, instructions: Instructions) {
    // A sum of two weights is √2 times as large as one, and so are their steps where such sums must fit.
    let tolerance = 0.06 * if instructions.sum_in_16_bits() { std::f64::consts::SQRT_2 } else { 1.0 };
    let folder = tempfile::tempdir().unwrap();
    Shape { model_type, hidden: 35, heads: 5, layers: 2, ..synthetic::EMBEDDER }
        .save(folder.path(), 7)
        .unwrap();
    let config = Config::read(&mut Files::locate(folder.path().to_str(), "").unwrap()).unwrap();
    let weights = Weights::open(&folder.path().join("model.safetensors")).unwrap();
    let mut rng = Rng::new(6);
    let sequences = [201, 49, 17, 2].map(|length| Sequence {
        ids: (0..length).map(|_| rng.below(config.sizes.vocab_size) as u32).collect(),
        second_from: length,
        pooled_from: 0,
    });
    for pooling in [Pooling::First, Pooling::Mean] {
        let load = || Packed::new(Transformer::load(&config, &weights).unwrap(), pooling, native_width());
        let (int8, buffers) = (load().in_int8(instructions), &mut Buffers::default());
        let together = int8.forward(&sequences.each_ref(), buffers);
        assert_eq!(sequences.each_ref().map(|one| int8.forward(&[one], buffers)).concat(), together);
        buffers.products.are_shared = true;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        assert_eq!(pool.install(|| int8.forward(&sequences.each_ref(), buffers)), together);
        let exact = load().forward(&sequences.each_ref(), buffers);
        assert_ne!(together, exact);
        together
            .iter()
            .zip(exact)
            .for_each(|(&near, exact)| assert_close(near.into(), exact.into(), tolerance));
    }
}

#[test]
fn batches_take_each_sequence_once_and_share_out_small_jobs() {
    let lengths: Vec<_> = (1..400).rev().map(|length| length * 3).collect();
    let all = batches(&lengths, 2);
    assert!(all.iter().cloned().flatten().eq(0..lengths.len()));
    assert!(
        all.into_iter()
            .all(|batch| batch.len() == 1 || lengths[batch].iter().sum::<usize>() <= LARGEST_BATCH)
    );
    assert!(batches(&[60; 8], 8).len() == 8);
}
