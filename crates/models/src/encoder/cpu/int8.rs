//! Products in int8, with a scale for each row of weights and for each token.
//!
//! A few features are far larger than the rest, and would set the scale for all. So weights and tokens
//! are both turned by one orthogonal matrix before they are rounded, which leaves their products as they
//! were and spreads each outlier over a block of features. As in QuaRot (Ashkboos et al. 2024), it is a
//! Hadamard transform with random signs. It needs no sample of data, and no token affects another.
//!
//! Without VNNI, products are first summed in 16 bits (see [`super::vnni`]). Each scale is then the finest at
//! which no such sum can overflow.

use rten_simd::ops::{BitOps, FloatOps, IntOps, NumOps, ToFloat};
use rten_simd::{Isa, Simd, SimdOp};

use super::panels::{Group, Panels};
use super::product::{Factors, Finish, Kernel, LINE, Matrix, Product, Tile, load_vectors, native_width};
use super::vnni::{Instructions, RUN, SHIFT, Starts, row_start, run_start};

/// Features are turned in blocks of this many, in a pass over neighbours and a pass across them.
pub(super) const BLOCK: usize = NEAR * FAR;
const NEAR: usize = 16;
const FAR: usize = 8;
/// A bit for each feature of a block: the start of π's fraction. Without signs, the transform would gather
/// the features' mean into one outlier.
pub(super) const SIGN_BITS: u128 = 0x243f_6a88_85a3_08d3_1319_8a2e_0370_7344;
const SIGNS: [f32; BLOCK] = {
    let (mut signs, mut feature) = ([0.0; BLOCK], 0);
    while feature < BLOCK {
        signs[feature] = if SIGN_BITS >> feature & 1 == 1 { -1.0 } else { 1.0 };
        feature += 1;
    }
    signs
};
/// Features in a word.
const BYTES: usize = 4;
/// No feature rounds to more than this.
const LARGEST: f32 = 127.0;
/// [`SHIFT`] for each byte of a word.
const SHIFTS: i32 = i32::from_le_bytes([SHIFT as u8; BYTES]);

/// What one side of a product may come to, before it is rounded.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    /// The Euclidean length of the features that one 16-bit sum takes from a run.
    pub length: f32,
    /// Whether the sum of two neighbours is also held to [`LARGEST`].
    pub holds_pairs: bool,
}

/// How finely each side is rounded.
#[derive(Clone, Copy)]
pub(super) struct Grain {
    pub of_tokens: Limits,
    pub of_weights: Limits,
}

const UNLIMITED: Limits = Limits { length: f32::INFINITY, holds_pairs: false };
pub(super) const FINE: Grain = Grain { of_tokens: UNLIMITED, of_weights: UNLIMITED };
pub(super) const COARSE: Grain = Grain {
    // Rounding moves 16 features by a length of 2 at most, so by Cauchy–Schwarz a run's sum is at most
    // (201 + 2)(159 + 2) = 32,683. With normal features, all the limits bind at about the same scale.
    of_tokens: Limits { length: 201.0, holds_pairs: false },
    // Rounded, two neighbours of one sign sum to 128 at most, and 128 × 255 = 32,640.
    of_weights: Limits { length: 159.0, holds_pairs: true },
};
const _: () =
    assert!(2 * RUN == 16 && (COARSE.of_tokens.length + 2.0) * (COARSE.of_weights.length + 2.0) < 32_700.0);
/// No scale is finer, so that a vector of zeros isn't divided by zero, and a square that underflows is of a
/// feature that rounds to zero.
const FINEST_SCALE: f32 = 1e-17;

/// Some tokens, turned and rounded.
#[derive(Default)]
pub(super) struct RoundedTokens {
    words: Panels<i32>,
    /// What 1 stands for in each token.
    scales: Vec<f32>,
    /// One vector of tokens, between being turned and being rounded.
    turned: Panels,
}

/// A matrix whose rows are turned and rounded.
pub(super) struct RoundedMatrix {
    words: Vec<i32>,
    /// For each run of each row, its [`run_start`].
    starts: Vec<i32>,
    /// For each row, what 1 stands for, and its [`row_start`].
    rows: Vec<(f32, i32)>,
}

pub(super) struct Rounding<'a> {
    input: Group<'a>,
    limits: Limits,
    output: &'a mut RoundedTokens,
}

/// Multiply-adds in bytes, scaled back to f32.
#[derive(Clone, Copy)]
pub(super) struct Bytes<'a> {
    instructions: Instructions,
    starts: &'a [i32],
    rows: &'a [(f32, i32)],
    token_scales: &'a [f32],
}

impl Grain {
    pub fn finest_for(instructions: Instructions) -> Self {
        if instructions.sum_in_16_bits() { COARSE } else { FINE }
    }
}

impl RoundedTokens {
    pub fn of<'a>(&'a mut self, input: Group<'a>, grain: Grain) -> Rounding<'a> {
        Rounding { input, limits: grain.of_tokens, output: self }
    }
}

impl RoundedMatrix {
    pub fn new(matrix: Matrix, grain: Grain) -> Self {
        let (width, length) = (native_width(), matrix.columns.next_multiple_of(BLOCK) / BYTES);
        let (mut words, mut rows) = (Vec::with_capacity(matrix.rows() * length), Vec::new());
        let mut rounded = RoundedTokens::default();
        for vectors in matrix.values.chunks(width * matrix.columns) {
            let panel = Panels::from_vectors(vectors, matrix.columns, width);
            Rounding { input: panel.whole(), limits: grain.of_weights, output: &mut rounded }.dispatch();
            for row in 0..panel.tokens() {
                words.extend(rounded.words.token(row).map(|word| word ^ SHIFTS));
                // Turning both sides makes a product BLOCK times as large.
                rows.push((rounded.scales[row] / BLOCK as f32, row_start(&words[words.len() - length..])));
            }
        }
        Self { starts: words.as_chunks().0.iter().map(run_start).collect(), words, rows }
    }

    pub fn times<'a>(
        &'a self,
        tokens: &'a RoundedTokens,
        instructions: Instructions,
        output: &'a mut [f32],
        finish: Finish<'a>,
    ) -> Product<'a, Bytes<'a>> {
        let kernel =
            Bytes { instructions, starts: &self.starts, rows: &self.rows, token_scales: &tokens.scales };
        let matrix = Matrix { values: &self.words, columns: self.words.len() / self.rows.len() };
        Product::new(kernel, matrix, tokens.words.whole(), output, finish)
    }
}

impl Kernel for Bytes<'_> {
    type Element = i32;

    /// A row's start is for its whole sum.
    fn depth_block(_: usize) -> usize {
        usize::MAX
    }

    #[inline(always)]
    fn tile<I: Isa, const ROWS: usize, const VECTORS: usize>(
        self,
        isa: I,
        factors: &Factors<i32, ROWS>,
    ) -> Tile<I, ROWS, VECTORS> {
        let (ops, integers, lanes) = (isa.f32(), isa.i32(), isa.f32().len());
        let (runs, last_row) = (factors.weights[0].len() / RUN, self.rows.len() - 1);
        let rows: [_; ROWS] = std::array::from_fn(|row| (factors.first_row + row).min(last_row));
        let starts = rows.map(|row| Starts { of_row: self.rows[row].1, of_runs: &self.starts[row * runs..] });
        let sums = self.instructions.sum::<ROWS, VECTORS>(lanes, factors, starts);
        let token_scales = &self.token_scales[factors.first_token..][..VECTORS * lanes];
        let mut tile = [[ops.zero(); VECTORS]; ROWS];
        for (row, (slots, sums)) in tile.iter_mut().zip(&sums).enumerate() {
            let scale = self.rows[rows[row]].0;
            for (index, slot) in slots.iter_mut().enumerate() {
                let sum = integers.load(&sums[index * lanes..]);
                let scale = ops.mul(ops.splat(scale), ops.load(&token_scales[index * lanes..]));
                *slot = ops.mul(integers.to_float(sum), scale);
            }
        }
        tile
    }
}

impl SimdOp for Rounding<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let (Group { values, tokens, width }, RoundedTokens { words, scales, turned }) =
            (self.input, self.output);
        let (ops, integers, lanes) = (isa.f32(), isa.i32(), isa.f32().len());
        let features = values.len() / tokens.next_multiple_of(width);
        let padded = features.next_multiple_of(BLOCK);
        words.reshape(padded / BYTES, tokens, width);
        scales.resize(tokens.next_multiple_of(width), 0.0);
        turned.reshape(padded, lanes, lanes);
        for token in (0..tokens).step_by(lanes) {
            let (panel, lane) = (token / width, token % width);
            let input = &values[panel * features * width..][lane..features * width];
            turn(isa, input, width, turned.values_mut());
            let scale = scale(isa, turned.values(), self.limits);
            ops.store(scale, &mut scales[token..]);
            let factor = ops.div(ops.one(), scale);
            let panel = &mut words.values_mut()[panel * padded / BYTES * width..][..padded / BYTES * width];
            for (run, rows) in panel.chunks_exact_mut(RUN * width).enumerate() {
                for (row, features) in rows.chunks_exact_mut(width).zip(words_of(run, turned.values(), lanes))
                {
                    let mut word = integers.zero();
                    for byte in (0..BYTES).rev() {
                        let rounded = ops.to_int_round(ops.mul(ops.load(&features[byte * lanes..]), factor));
                        word = integers.add(integers.shift_left::<8>(word), rounded);
                    }
                    integers.store(integers.add(word, integers.splat(SHIFTS)), &mut row[lane..]);
                }
            }
        }
    }
}

/// The features of each word of a run. They are from all over the vector, so that a block that holds an outlier
/// adds to each run's length alike.
#[inline(always)]
fn words_of(run: usize, turned: &[f32], lanes: usize) -> impl Iterator<Item = &[f32]> {
    let part = turned.len() / RUN;
    (0..RUN).map(move |word| &turned[word * part + run * BYTES * lanes..][..BYTES * lanes])
}

/// What 1 is to stand for in each of a vector of turned tokens. That is NaN if a feature or its square isn't
/// finite, so that rounding hides no damage.
#[inline(always)]
fn scale<I: Isa>(isa: I, turned: &[f32], limits: Limits) -> I::F32 {
    let (ops, lanes) = (isa.f32(), isa.f32().len());
    let ([mut longest, mut damage], mut largest) = ([ops.zero(); 2], [ops.zero(); 2]);
    for run in 0..turned.len() / (RUN * BYTES * lanes) {
        let mut squares = [[ops.zero(); 2]; 2];
        for features in words_of(run, turned, lanes) {
            for (half, (squares, largest)) in squares.iter_mut().zip(&mut largest).enumerate() {
                let [a, b] = load_vectors::<I, 2>(isa, &features[2 * half * lanes..]);
                *squares = [ops.mul_add(a, a, squares[0]), ops.mul_add(b, b, squares[1])];
                *largest = ops.max(*largest, ops.max(ops.abs(a), ops.abs(b)));
                if limits.holds_pairs {
                    *largest = ops.max(*largest, ops.abs(ops.add(a, b)));
                }
            }
        }
        for [a, b] in squares {
            longest = ops.max(longest, ops.add(a, b));
            damage = ops.mul_add(ops.add(a, b), ops.zero(), damage);
        }
    }
    let mut lengths = [0.0; LINE];
    for (length, square) in lengths.iter_mut().zip(longest.to_array()) {
        *length = square.sqrt();
    }
    let by_length = ops.div(ops.load(&lengths), ops.splat(limits.length));
    let by_size = ops.div(ops.max(largest[0], largest[1]), ops.splat(LARGEST));
    ops.add(ops.max(ops.max(by_length, by_size), ops.splat(FINEST_SCALE)), damage)
}

/// Turns one vector of tokens, whose features are `stride` apart.
#[inline(always)]
fn turn<I: Isa>(isa: I, input: &[f32], stride: usize, turned: &mut [f32]) {
    let (ops, lanes) = (isa.f32(), isa.f32().len());
    for (block, turned) in turned.chunks_exact_mut(BLOCK * lanes).enumerate() {
        for (part, turned) in turned.chunks_exact_mut(NEAR * lanes).enumerate() {
            let mut near = [ops.zero(); NEAR];
            for (index, slot) in near.iter_mut().enumerate() {
                let start = (block * BLOCK + part * NEAR + index) * stride;
                if let Some(row) = input.get(start..start + lanes) {
                    *slot = ops.mul(ops.load(row), ops.splat(SIGNS[part * NEAR + index]));
                }
            }
            hadamard(isa, &mut near);
            for (index, &value) in near.iter().enumerate() {
                ops.store(value, &mut turned[index * lanes..]);
            }
        }
        for first in 0..NEAR {
            let mut far = [ops.zero(); FAR];
            for (index, slot) in far.iter_mut().enumerate() {
                *slot = ops.load(&turned[(first + index * NEAR) * lanes..]);
            }
            hadamard(isa, &mut far);
            for (index, &value) in far.iter().enumerate() {
                ops.store(value, &mut turned[(first + index * NEAR) * lanes..]);
            }
        }
    }
}

/// The fast Walsh–Hadamard transform, without its normalisation.
#[inline(always)]
fn hadamard<I: Isa, const SIZE: usize>(isa: I, values: &mut [I::F32; SIZE]) {
    let ops = isa.f32();
    for stage in 0..SIZE.ilog2() {
        for pair in 0..SIZE / 2 {
            let low = (pair >> stage << (stage + 1)) + pair % (1 << stage);
            let (a, b) = (values[low], values[low + (1 << stage)]);
            (values[low], values[low + (1 << stage)]) = (ops.add(a, b), ops.sub(a, b));
        }
    }
}
