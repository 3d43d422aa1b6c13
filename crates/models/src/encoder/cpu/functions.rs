//! Powers of two and GELU, on several vectors at once.
//!
//! Each is a long chain of dependent steps. rten-vecmath takes one vector down the chain at a time, which
//! leaves a wide processor waiting; here each step is done for every vector before the next.

use rten_simd::ops::{BitOps, FloatOps, IntOps, NumOps};
use rten_simd::{Isa, Simd};

/// The minimax polynomial for 2^x on [−½, ½], from its constant up. Its relative error is under 1e-7.
#[expect(clippy::approx_constant, reason = "the fit moves it off ln 2")]
const EXP2: [f32; 6] = [1.0, 0.693_147, 0.240_222_42, 0.055_507_336, 0.009_671_517, 0.001_326_473_9];
/// The same for log₂ Φ(−x) on [0, 6], weighted so that the error in x Φ(−x) is under 1.1e-7.
const LOG_TAIL: [f32; 7] =
    [-1.0, -1.151_133_8, -0.458_971_02, -0.053_156_137, 0.007_922_359, -0.000_722_886_9, 2.798_113_4e-5];
/// Beyond this, x Φ(−x) is under 1e-8.
const TAIL_END: f32 = 6.0;
/// Adding 1.5 × 2²³ rounds a small number to a whole one, and leaves that in the lowest bits.
const ROUNDER: f32 = 12_582_912.0;

/// 2 to each power, which must be between −125 and 125.
#[inline(always)]
pub(super) fn exp2<I: Isa, const N: usize>(isa: I, powers: [I::F32; N]) -> [I::F32; N] {
    let (ops, integers) = (isa.f32(), isa.i32());
    let (mut rounded, mut fractions) = (powers, powers);
    for (rounded, fraction) in rounded.iter_mut().zip(&mut fractions) {
        *rounded = ops.add(*rounded, ops.splat(ROUNDER));
        *fraction = ops.sub(*fraction, ops.sub(*rounded, ops.splat(ROUNDER)));
    }
    let mut values = polynomial(isa, EXP2, fractions);
    for (value, rounded) in values.iter_mut().zip(rounded) {
        let exponent = integers.shift_left::<23>(rounded.reinterpret_cast());
        *value = ops.mul(*value, integers.add(exponent, ops.one().reinterpret_cast()).reinterpret_cast());
    }
    values
}

/// x Φ(x), as max(0, x) − |x| Φ(−|x|).
#[inline(always)]
pub(super) fn gelu<I: Isa, const N: usize>(isa: I, mut values: [I::F32; N]) -> [I::F32; N] {
    let (ops, mut sizes) = (isa.f32(), values);
    for size in &mut sizes {
        *size = ops.min(ops.splat(TAIL_END), ops.abs(*size));
    }
    let tails = exp2(isa, polynomial(isa, LOG_TAIL, sizes));
    for (index, value) in values.iter_mut().enumerate() {
        // A plain `max` may drop a NaN, and so hide damaged weights.
        let positive = ops.mul(ops.add(*value, ops.abs(*value)), ops.splat(0.5));
        *value = ops.mul_sub_from(sizes[index], tails[index], positive);
    }
    values
}

#[inline(always)]
fn polynomial<I: Isa, const TERMS: usize, const N: usize>(
    isa: I,
    coefficients: [f32; TERMS],
    points: [I::F32; N],
) -> [I::F32; N] {
    let ops = isa.f32();
    let mut values = [ops.splat(coefficients[TERMS - 1]); N];
    for term in (0..TERMS - 1).rev() {
        for (value, &point) in values.iter_mut().zip(&points) {
            *value = ops.mul_add(*value, point, ops.splat(coefficients[term]));
        }
    }
    values
}
