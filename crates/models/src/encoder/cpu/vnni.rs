//! Sums of products of bytes, with the VNNI instructions where the processor has them.
//!
//! rten-simd doesn't reach those instructions, so this module holds the kernels' only `unsafe`. A word is
//! four consecutive features: unsigned bytes of a token, or signed bytes of a row of weights. The sums
//! are exact, so every path gives the same ones.

use super::product::{Factors, LINE};

/// For each row of a tile, its sum for each token of a panel.
pub(super) type Sums<const ROWS: usize> = [[i32; 3 * LINE]; ROWS];

/// The instructions to use. Only this module makes one, after asking the processor.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Vnni {
    has_512: bool,
    has_256: bool,
}

impl Vnni {
    #[cfg(any(test, not(target_arch = "x86_64")))]
    pub(super) const NONE: Self = Self { has_512: false, has_256: false };

    pub fn best() -> Self {
        #[cfg(target_arch = "x86_64")]
        return Self {
            has_512: is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512vnni"),
            has_256: is_x86_feature_detected!("avx2") && is_x86_feature_detected!("avxvnni"),
        };
        #[cfg(not(target_arch = "x86_64"))]
        Self::NONE
    }

    pub fn is_present(self) -> bool {
        self.has_512 || self.has_256
    }

    /// The sums of the panel's first `VECTORS` vectors, each of `lanes` tokens.
    #[inline(always)]
    #[cfg_attr(target_arch = "x86_64", expect(unsafe_code))]
    pub(super) fn sum<const ROWS: usize, const VECTORS: usize>(
        self,
        lanes: usize,
        factors: &Factors<i32, ROWS>,
    ) -> Sums<ROWS> {
        match lanes {
            // SAFETY: `best` sets `has_512` only if the processor has the features that the function enables.
            #[cfg(target_arch = "x86_64")]
            16 if self.has_512 => unsafe { x86::sum_512::<ROWS, VECTORS>(factors) },
            // SAFETY: likewise for `has_256`.
            #[cfg(target_arch = "x86_64")]
            8 if self.has_256 => unsafe { x86::sum_256::<ROWS, VECTORS>(factors) },
            _ => sum_plainly(VECTORS * lanes, factors),
        }
    }
}

#[inline(always)]
fn sum_plainly<const ROWS: usize>(tokens: usize, factors: &Factors<i32, ROWS>) -> Sums<ROWS> {
    let mut sums = [[0i32; 3 * LINE]; ROWS];
    for (row, weights) in sums.iter_mut().zip(factors.weights) {
        for (weight, words) in weights.iter().zip(factors.input.chunks_exact(factors.width)) {
            let [a, b, c, d] = weight.to_le_bytes().map(|byte| i32::from(byte.cast_signed()));
            for (sum, word) in row[..tokens].iter_mut().zip(&words[..tokens]) {
                let byte = |index: u32| (word >> (8 * index)) & 0xff;
                *sum = sum.wrapping_add(a * byte(0) + b * byte(1) + c * byte(2) + d * byte(3));
            }
        }
    }
    sums
}

#[cfg(target_arch = "x86_64")]
#[expect(unsafe_code)]
mod x86 {
    use std::arch::x86_64::*;
    use std::mem::transmute;

    use super::{Factors, Sums};

    macro_rules! kernel {
        ($name:ident, $features:literal, $vector:ty, $lanes:literal, $splat:ident, $dot:ident) => {
            #[target_feature(enable = $features)]
            pub fn $name<const ROWS: usize, const VECTORS: usize>(
                factors: &Factors<i32, ROWS>,
            ) -> Sums<ROWS> {
                let (depth, weights) = factors.trimmed();
                let mut sums = [[$splat(0); VECTORS]; ROWS];
                for (column, words) in (0..depth).zip(factors.input.chunks_exact(factors.width)) {
                    for row in factors.ahead {
                        _mm_prefetch::<_MM_HINT_T0>(row.as_ptr().wrapping_add(column).cast());
                    }
                    let mut vectors = [$splat(0); VECTORS];
                    for (vector, &words) in vectors.iter_mut().zip(&words.as_chunks().0[..VECTORS]) {
                        // SAFETY: the two types have one size, and any bits are a value of either.
                        *vector = unsafe { transmute::<[i32; $lanes], $vector>(words) };
                    }
                    for (sums, weights) in sums.iter_mut().zip(&weights) {
                        let weight = $splat(weights[column]);
                        for (sum, &vector) in sums.iter_mut().zip(&vectors) {
                            *sum = $dot(*sum, vector, weight);
                        }
                    }
                }
                std::array::from_fn(|row| {
                    let mut output = [0; _];
                    for (slots, &sum) in output.as_chunks_mut().0.iter_mut().zip(&sums[row]) {
                        // SAFETY: as above.
                        *slots = unsafe { transmute::<$vector, [i32; $lanes]>(sum) };
                    }
                    output
                })
            }
        };
    }

    kernel!(sum_512, "avx512f,avx512vnni", __m512i, 16, _mm512_set1_epi32, _mm512_dpbusd_epi32);
    kernel!(sum_256, "avx2,avxvnni", __m256i, 8, _mm256_set1_epi32, _mm256_dpbusd_avx_epi32);
}
