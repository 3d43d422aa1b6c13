//! Layer norm and RMS norm. Each works down a panel, for all its tokens at once.

use rten_simd::ops::{BitOps, FloatOps, NumOps};
use rten_simd::{Isa, Simd, SimdOp};

use super::product::LINE;
use crate::encoder::parts::Norm;

/// Normalises each token's features, in place.
pub(super) struct LayerNorm<'a> {
    pub norm: &'a Norm,
    pub panels: &'a mut [f32],
    pub width: usize,
}

/// Applies a norm, if there is one. A norm over a head is applied to each head.
pub(crate) fn normalize(norm: Option<&Norm>, panels: &mut [f32], width: usize) {
    if let Some(norm) = norm {
        LayerNorm { norm, panels, width }.dispatch();
    }
}

impl SimdOp for LayerNorm<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        match self.width / isa.f32().len() {
            3 => self.in_vectors::<I, 3>(isa),
            2 => self.in_vectors::<I, 2>(isa),
            _ => unreachable!("a panel is two or three vectors wide"),
        }
    }
}

impl LayerNorm<'_> {
    #[inline(always)]
    fn in_vectors<I: Isa, const VECTORS: usize>(self, isa: I) {
        let (Self { norm, panels, .. }, ops) = (self, isa.f32());
        let (features, lanes) = (norm.scale.len(), ops.len());
        let (width, count) = (VECTORS * lanes, ops.splat(features as f32));
        for panel in panels.chunks_exact_mut(features * width) {
            let [mut means, mut squares, mut factors] = [[ops.zero(); VECTORS]; 3];
            for row in panel.chunks_exact(width).take(if norm.centres { features } else { 0 }) {
                for (index, sum) in means.iter_mut().enumerate() {
                    *sum = ops.add(*sum, ops.load(&row[index * lanes..]));
                }
            }
            for sum in &mut means {
                *sum = ops.div(*sum, count);
            }
            for row in panel.chunks_exact(width) {
                for (index, squares) in squares.iter_mut().enumerate() {
                    let deviation = ops.sub(ops.load(&row[index * lanes..]), means[index]);
                    *squares = ops.mul_add(deviation, deviation, *squares);
                }
            }
            for (factor, squares) in factors.iter_mut().zip(squares) {
                let mut slots = [0.0; LINE];
                for (slot, variance) in slots.iter_mut().zip(ops.div(squares, count).to_array()) {
                    *slot = 1.0 / (variance + norm.epsilon).sqrt();
                }
                *factor = ops.load(&slots);
            }
            for (row, (&scale, &shift)) in
                panel.chunks_exact_mut(width).zip(norm.scale.iter().zip(&norm.shift))
            {
                for (index, (&mean, &factor)) in means.iter().zip(&factors).enumerate() {
                    let slots = &mut row[index * lanes..];
                    let standard = ops.mul(ops.sub(ops.load(slots), mean), factor);
                    ops.store(ops.mul_add(standard, ops.splat(scale), ops.splat(shift)), slots);
                }
            }
        }
    }
}
