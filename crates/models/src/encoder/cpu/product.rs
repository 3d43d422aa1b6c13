//! The matrix product, with the bias, the residual and the activation applied as each tile is stored.
//!
//! It is written once over rten-simd, which compiles it for AVX-512, AVX2 with FMA, Neon and plain
//! code, and chooses among them at run time.

use rayon::prelude::*;
use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp, SimdUnaryOp};
use rten_vecmath::{ApproxGelu, Silu, Tanh};

use super::functions::gelu;
use super::panels::Group;
use crate::encoder::Activation;

/// Floats in a cache line, and in the widest vector.
pub(super) const LINE: usize = 16;
/// This many rows are whole tiles on every processor.
const WHOLE_TILES: usize = 24;

/// A matrix stored row by row.
#[derive(Clone, Copy)]
pub(crate) struct Matrix<'a, T = f32> {
    pub values: &'a [T],
    pub columns: usize,
}

impl<T> Matrix<'_, T> {
    pub fn rows(&self) -> usize {
        self.values.len() / self.columns
    }
}

/// What happens to a product on its way to the output.
#[derive(Clone, Copy, Default)]
pub(crate) struct Finish<'a> {
    pub bias: Option<&'a [f32]>,
    /// Whether it is added to what the output holds.
    pub adds: bool,
    pub activation: Activation,
}

/// The sums of some rows of a matrix for some vectors of tokens, held in registers.
pub(super) type Tile<I, const ROWS: usize, const VECTORS: usize> = [[<I as Isa>::F32; VECTORS]; ROWS];

/// What one tile is computed from.
pub(super) struct Factors<'a, T, const ROWS: usize> {
    pub weights: [&'a [T]; ROWS],
    /// The same columns of one panel.
    pub input: &'a [T],
    pub width: usize,
    pub first_row: usize,
    pub first_token: usize,
    /// Weights of a later tile. They come from main memory, in runs too short for the processor to see
    /// coming, so the kernel asks for them as it goes.
    pub ahead: [&'a [T]; 2],
}

/// The arithmetic of a product.
pub(super) trait Kernel: Copy + Send {
    type Element: Copy + Sync;

    /// The most columns that are summed in one pass over the output, with vectors of so many lanes.
    fn depth_block(lanes: usize) -> usize;

    fn tile<I: Isa, const ROWS: usize, const VECTORS: usize>(
        self,
        isa: I,
        factors: &Factors<Self::Element, ROWS>,
    ) -> Tile<I, ROWS, VECTORS>;
}

/// A matrix times every token of a group.
pub(super) struct Product<'a, K: Kernel> {
    kernel: K,
    matrix: Matrix<'a, K::Element>,
    /// How many rows come before it, if it is one thread's part of a larger matrix.
    rows_before: usize,
    input: Group<'a, K::Element>,
    /// For each panel, the rows that the matrix gives.
    output: Vec<&'a mut [f32]>,
    finish: Finish<'a>,
}

/// The panel width that suits this processor: three vectors if it has 32 registers, otherwise two.
pub(crate) fn native_width() -> usize {
    struct Width;
    impl SimdOp for Width {
        type Output = usize;

        fn eval<I: Isa>(self, isa: I) -> usize {
            let lanes = isa.f32().len();
            lanes * if lanes == 16 || cfg!(target_arch = "aarch64") { 3 } else { 2 }
        }
    }
    Width.dispatch()
}

impl<K: Kernel> SimdOp for Product<'_, K> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        // The sums, one row of the panel and one weight fill 28 of 32 registers, or 15 of 16.
        match self.input.width / isa.f32().len() {
            3 => self.in_tiles::<I, 8, 3>(isa),
            2 => self.in_tiles::<I, 6, 2>(isa),
            _ => unreachable!("a panel is two or three vectors wide"),
        }
    }
}

impl<'a, K: Kernel> Product<'a, K> {
    pub fn new(
        kernel: K,
        matrix: Matrix<'a, K::Element>,
        input: Group<'a, K::Element>,
        output: &'a mut [f32],
        finish: Finish<'a>,
    ) -> Self {
        assert_eq!(
            input.values.len() * matrix.rows(),
            output.len() * matrix.columns,
            "the shapes must agree"
        );
        let output = output.chunks_exact_mut(matrix.rows() * input.width).collect();
        Self { kernel, matrix, rows_before: 0, input, output, finish }
    }

    #[inline(always)]
    fn in_tiles<I: Isa, const ROWS: usize, const VECTORS: usize>(self, isa: I) {
        let Self { kernel, matrix, rows_before, input, mut output, finish } = self;
        let (rows, depth, lanes) = (matrix.rows(), matrix.columns, isa.f32().len());
        let width = VECTORS * lanes;
        let block = depth.div_ceil(depth.div_ceil(K::depth_block(lanes)));
        for start in (0..depth).step_by(block) {
            let end = depth.min(start + block);
            // A tile that hangs over the last row repeats it, and stores only the real rows.
            let row = |row: usize| &matrix.values[row.min(rows - 1) * depth..][start..end];
            for first_row in (0..rows).step_by(ROWS) {
                let last = rows.min(first_row + ROWS);
                let mut weights = [&[][..]; ROWS];
                for (index, weights) in weights.iter_mut().enumerate() {
                    *weights = row(first_row + index);
                }
                let finish = Finish {
                    bias: finish.bias.filter(|_| start == 0).map(|bias| &bias[first_row..last]),
                    adds: finish.adds || start > 0,
                    activation: if end == depth { finish.activation } else { Activation::Identity },
                };
                for (panel, output) in output.iter_mut().enumerate().take(input.tokens.div_ceil(width)) {
                    let factors = Factors {
                        weights,
                        input: &input.values[(panel * depth + start) * width..(panel * depth + end) * width],
                        width,
                        first_row: rows_before + first_row,
                        first_token: panel * width,
                        ahead: [row(last + 2 * panel), row(last + 2 * panel + 1)],
                    };
                    let tile = &mut output[first_row * width..last * width];
                    match (input.tokens - panel * width).div_ceil(lanes) {
                        1 => store(isa, &kernel.tile::<I, ROWS, 1>(isa, &factors), finish, tile, width),
                        2 => store(isa, &kernel.tile::<I, ROWS, 2>(isa, &factors), finish, tile, width),
                        _ => store(isa, &kernel.tile::<I, ROWS, VECTORS>(isa, &factors), finish, tile, width),
                    }
                    activate(isa, finish.activation, tile);
                }
            }
        }
    }

    /// Shares the matrix's rows among threads. Each sum is still one thread's, so no bit changes.
    pub fn dispatch_among(self, threads: usize) {
        if threads == 1 {
            return self.dispatch();
        }
        let Self { kernel, matrix, rows_before, input, output, finish } = self;
        let rows = matrix.rows().div_ceil(threads).next_multiple_of(WHOLE_TILES);
        let mut panels: Vec<_> =
            output.into_iter().map(|panel| panel.chunks_mut(rows * input.width)).collect();
        let parts = matrix.values.chunks(rows * matrix.columns).enumerate().map(|(part, values)| Product {
            kernel,
            matrix: Matrix { values, ..matrix },
            rows_before: rows_before + part * rows,
            input,
            output: panels.iter_mut().filter_map(Iterator::next).collect(),
            finish: Finish { bias: finish.bias.map(|bias| &bias[part * rows..]), ..finish },
        });
        parts.collect::<Vec<_>>().into_par_iter().for_each(SimdOp::dispatch);
    }
}

/// Multiply-adds in f32.
#[derive(Clone, Copy)]
pub(super) struct Floats;

impl Kernel for Floats {
    type Element = f32;

    /// A tile's weights stay in the first-level cache, and a group's inputs in the second, which is twice
    /// as large on processors with AVX-512.
    fn depth_block(lanes: usize) -> usize {
        if lanes == LINE { 768 } else { 384 }
    }

    #[inline(always)]
    fn tile<I: Isa, const ROWS: usize, const VECTORS: usize>(
        self,
        isa: I,
        factors: &Factors<f32, ROWS>,
    ) -> Tile<I, ROWS, VECTORS> {
        let ops = isa.f32();
        let (depth, weights) = factors.trimmed();
        let mut sums = [[ops.zero(); VECTORS]; ROWS];
        for (column, tokens) in (0..depth).zip(factors.input.chunks_exact(factors.width)) {
            factors.ahead.iter().for_each(|row| ops.prefetch(row.as_ptr().wrapping_add(column)));
            add_products(isa, &mut sums, |row| weights[row][column], tokens);
        }
        sums
    }
}

impl<'a, T, const ROWS: usize> Factors<'a, T, ROWS> {
    /// The number of columns, and the rows cut to it, which lets the compiler drop a loop's bounds checks.
    #[inline(always)]
    pub fn trimmed(&self) -> (usize, [&'a [T]; ROWS]) {
        let (depth, mut weights) = (self.input.len() / self.width, self.weights);
        for row in &mut weights {
            *row = &row[..depth];
        }
        (depth, weights)
    }
}

/// Adds each row's weight times the first vectors of `tokens`.
#[inline(always)]
pub(super) fn add_products<I: Isa, const ROWS: usize, const VECTORS: usize>(
    isa: I,
    sums: &mut Tile<I, ROWS, VECTORS>,
    weight: impl Fn(usize) -> f32,
    tokens: &[f32],
) {
    let ops = isa.f32();
    let vectors = load_vectors::<I, VECTORS>(isa, tokens);
    for (row, sums) in sums.iter_mut().enumerate() {
        let weight = ops.splat(weight(row));
        for (sum, &vector) in sums.iter_mut().zip(&vectors) {
            *sum = ops.mul_add(weight, vector, *sum);
        }
    }
}

#[inline(always)]
fn store<I: Isa, const ROWS: usize, const VECTORS: usize>(
    isa: I,
    sums: &Tile<I, ROWS, VECTORS>,
    Finish { bias, adds, .. }: Finish,
    tile: &mut [f32],
    width: usize,
) {
    let ops = isa.f32();
    for (row, sums) in sums.iter().enumerate() {
        let Some(slots) = tile.get_mut(row * width..(row + 1) * width) else { return };
        let bias = ops.splat(bias.map_or(0.0, |bias| bias[row]));
        for (index, &sum) in sums.iter().enumerate() {
            let slot = &mut slots[index * ops.len()..];
            let value = ops.add(sum, bias);
            ops.store(if adds { ops.add(value, ops.load(slot)) } else { value }, slot);
        }
    }
}

#[inline(always)]
fn activate<I: Isa>(isa: I, activation: Activation, tile: &mut [f32]) {
    match activation {
        Activation::Identity => {}
        Activation::Gelu => {
            let rest = apply_gelu::<I, 6>(isa, tile);
            apply_gelu::<I, 1>(isa, rest);
        }
        Activation::ApproximateGelu => apply(isa, ApproxGelu {}, tile),
        Activation::Tanh => apply(isa, Tanh {}, tile),
        Activation::Silu => apply(isa, Silu {}, tile),
        Activation::Relu => tile.iter_mut().for_each(|value| *value = value.max(0.0)),
    }
}

/// Takes `N` vectors at a time, and returns those that are left.
#[inline(always)]
fn apply_gelu<I: Isa, const N: usize>(isa: I, tile: &mut [f32]) -> &mut [f32] {
    let mut chunks = tile.chunks_exact_mut(N * isa.f32().len());
    for slots in &mut chunks {
        store_vectors(isa, &gelu::<I, N>(isa, load_vectors(isa, slots)), slots);
    }
    chunks.into_remainder()
}

#[inline(always)]
pub(super) fn load_vectors<I: Isa, const N: usize>(isa: I, values: &[f32]) -> [I::F32; N] {
    let ops = isa.f32();
    let (mut vectors, values) = ([ops.zero(); N], &values[..N * ops.len()]);
    for (index, vector) in vectors.iter_mut().enumerate() {
        *vector = ops.load(&values[index * ops.len()..]);
    }
    vectors
}

#[inline(always)]
pub(super) fn store_vectors<I: Isa, const N: usize>(isa: I, vectors: &[I::F32; N], slots: &mut [f32]) {
    let ops = isa.f32();
    let slots = &mut slots[..N * ops.len()];
    for (index, &vector) in vectors.iter().enumerate() {
        ops.store(vector, &mut slots[index * ops.len()..]);
    }
}

#[inline(always)]
fn apply<I: Isa>(isa: I, function: impl SimdUnaryOp<f32>, tile: &mut [f32]) {
    let ops = isa.f32();
    for slot in tile.chunks_exact_mut(ops.len()) {
        ops.store(function.eval(isa, ops.load(slot)), slot);
    }
}
