//! Products in int8, with a scale for each row of weights and for each token.
//!
//! A few features are far larger than the rest, and would set the scale for all. So weights and tokens
//! are both turned by one orthogonal matrix before they are rounded, which leaves their products as they
//! were and spreads each outlier over a block of features. As in QuaRot (Ashkboos et al. 2024), it is a
//! Hadamard transform with random signs. It needs no sample of data, and no token affects another.

use rten_simd::ops::{BitOps, FloatOps, IntOps, NumOps, ToFloat};
use rten_simd::{Isa, SimdOp};

use super::panels::{Group, Panels};
use super::product::{Factors, Finish, Kernel, Matrix, Product, Tile, native_width};
use super::vnni::Vnni;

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
/// A token's largest feature rounds to this.
const LARGEST: f32 = 127.0;
/// VNNI wants one side unsigned, so this is added to each byte of a token.
const SHIFT: i32 = 128;
/// The same for each byte of a word.
const SHIFTS: i32 = i32::from_le_bytes([SHIFT as u8; BYTES]);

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
    /// For each row, what 1 stands for, and what [`SHIFT`] adds to its sums.
    rows: Vec<(f32, i32)>,
}

pub(super) struct Rounding<'a> {
    input: Group<'a>,
    output: &'a mut RoundedTokens,
}

/// Multiply-adds in bytes, scaled back to f32.
#[derive(Clone, Copy)]
pub(super) struct Bytes<'a> {
    vnni: Vnni,
    rows: &'a [(f32, i32)],
    token_scales: &'a [f32],
}

impl RoundedTokens {
    pub fn of<'a>(&'a mut self, input: Group<'a>) -> Rounding<'a> {
        Rounding { input, output: self }
    }
}

impl RoundedMatrix {
    pub fn new(matrix: Matrix) -> Self {
        let (width, length) = (native_width(), matrix.columns.next_multiple_of(BLOCK) / BYTES);
        let (mut words, mut rows) = (Vec::with_capacity(matrix.rows() * length), Vec::new());
        let mut rounded = RoundedTokens::default();
        for vectors in matrix.values.chunks(width * matrix.columns) {
            let panel = Panels::from_vectors(vectors, matrix.columns, width);
            rounded.of(panel.whole()).dispatch();
            for row in 0..panel.tokens() {
                words.extend(rounded.words.token(row).map(|word| word ^ SHIFTS));
                let bytes: &[i8] = bytemuck::cast_slice(&words[words.len() - length..]);
                let sum: i32 = bytes.iter().map(|&byte| i32::from(byte)).sum();
                // Turning both sides makes a product BLOCK times as large.
                rows.push((rounded.scales[row] / BLOCK as f32, sum.wrapping_mul(SHIFT)));
            }
        }
        Self { words, rows }
    }

    pub fn times<'a>(
        &'a self,
        tokens: &'a RoundedTokens,
        vnni: Vnni,
        output: &'a mut [f32],
        finish: Finish<'a>,
    ) -> Product<'a, Bytes<'a>> {
        let kernel = Bytes { vnni, rows: &self.rows, token_scales: &tokens.scales };
        let matrix = Matrix { values: &self.words, columns: self.words.len() / self.rows.len() };
        Product::new(kernel, matrix, tokens.words.whole(), output, finish)
    }
}

impl Kernel for Bytes<'_> {
    type Element = i32;

    /// The shift is taken off a whole row's sum.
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
        let sums = self.vnni.sum::<ROWS, VECTORS>(lanes, factors);
        let token_scales = &self.token_scales[factors.first_token..][..VECTORS * lanes];
        let mut tile = [[ops.zero(); VECTORS]; ROWS];
        for (row, (slots, sums)) in tile.iter_mut().zip(&sums).enumerate() {
            let (scale, shift) = self.rows[(factors.first_row + row).min(self.rows.len() - 1)];
            for (index, slot) in slots.iter_mut().enumerate() {
                let sum = integers.sub(integers.load(&sums[index * lanes..]), integers.splat(shift));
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
        let Self { input: Group { values, tokens, width }, output: RoundedTokens { words, scales, turned } } =
            self;
        let (ops, integers, lanes) = (isa.f32(), isa.i32(), isa.f32().len());
        let features = values.len() / tokens.next_multiple_of(width);
        let padded = features.next_multiple_of(BLOCK);
        words.reshape(padded / BYTES, tokens, width);
        scales.resize(tokens.next_multiple_of(width), 0.0);
        turned.reshape(padded, lanes, lanes);
        for token in (0..tokens).step_by(lanes) {
            let (panel, lane) = (token / width, token % width);
            let input = &values[panel * features * width..][lane..features * width];
            let largest = turn(isa, input, width, turned.values_mut());
            ops.store(ops.div(largest, ops.splat(LARGEST)), &mut scales[token..]);
            // The floor keeps a token of zeros from being divided by zero.
            let factor = ops.div(ops.splat(LARGEST), ops.max(largest, ops.splat(1e-30)));
            let rows = words.values_mut()[panel * padded / BYTES * width..].chunks_exact_mut(width);
            for (row, features) in rows.zip(turned.values().chunks_exact(BYTES * lanes)) {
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

/// Turns one vector of tokens, whose features are `stride` apart, and returns each one's largest magnitude.
/// That is NaN if a feature isn't finite, so that rounding hides no damage.
#[inline(always)]
fn turn<I: Isa>(isa: I, input: &[f32], stride: usize, turned: &mut [f32]) -> I::F32 {
    let (ops, lanes) = (isa.f32(), isa.f32().len());
    let (mut largest, mut damage) = (ops.zero(), ops.zero());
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
            let mut own = ops.zero();
            for (index, &value) in far.iter().enumerate() {
                own = ops.max(own, ops.abs(value));
                ops.store(value, &mut turned[(first + index * NEAR) * lanes..]);
            }
            largest = ops.max(largest, own);
        }
        // Every feature of the block went into its first.
        damage = ops.mul_add(ops.load(turned), ops.zero(), damage);
    }
    ops.add(largest, damage)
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
