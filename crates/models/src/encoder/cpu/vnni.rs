//! Sums of products of bytes, with the best instructions that the processor has.
//!
//! rten-simd doesn't reach those instructions, so this module holds the kernels' only `unsafe`. A word is
//! four features: unsigned bytes of a token, or signed bytes of a row of weights. The sums are exact, so
//! every path gives the same ones.
//!
//! VNNI adds a word's four products to 32 bits in one step. Without it, `vpmaddubsw` adds two products to
//! 16 bits, and `vpmaddwd` widens them on the same unit, which would leave int8 no faster than f32. So a run of
//! words is summed in 16 bits and widened once. That is exact if, for each half of the words,
//! - any two unsigned bytes times its two weights fit 16 bits, or `vpmaddubsw` would saturate, and
//! - its sum over a run, with the tokens' bytes unshifted, fits 16 bits. On the way the sum may wrap.
//!
//! [`super::int8`] then chooses scales that ensure both.

use super::product::{Factors, LINE};

/// Words that are summed in 16 bits.
pub(super) const RUN: usize = 8;
/// The instructions want one side unsigned, so this is added to each byte of a token.
pub(super) const SHIFT: i32 = 128;

/// For each row of a tile, its sum for each token of a panel.
pub(super) type Sums<const ROWS: usize> = [[i32; 3 * LINE]; ROWS];

/// The instructions to use. Only this module makes one, after asking the processor, so it is safe to obey.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Instructions {
    vnni_512: bool,
    vnni_256: bool,
    pairs_512: bool,
    pairs_256: bool,
}

impl Instructions {
    pub fn best() -> Self {
        #[cfg(target_arch = "x86_64")]
        {
            let vnni_512 = is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512vnni");
            let vnni_256 = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("avxvnni");
            if vnni_512 || vnni_256 {
                return Self { vnni_512, vnni_256, ..Self::default() };
            }
        }
        Self::without_vnni()
    }

    fn without_vnni() -> Self {
        Self {
            #[cfg(target_arch = "x86_64")]
            pairs_512: is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512bw"),
            #[cfg(target_arch = "x86_64")]
            pairs_256: is_x86_feature_detected!("avx2"),
            ..Self::default()
        }
    }

    /// Plain code, then the best without VNNI, then the best.
    #[cfg(test)]
    pub(in crate::encoder) fn all() -> [Self; 3] {
        [Self::default(), Self::without_vnni(), Self::best()]
    }

    /// Whether they need numbers rounded more coarsely.
    pub fn sum_in_16_bits(self) -> bool {
        self.pairs_512 || self.pairs_256
    }

    /// Whether they make int8 faster than f32.
    pub fn are_fast(self) -> bool {
        self.vnni_512 || self.vnni_256 || self.sum_in_16_bits()
    }

    /// The sums of the panel's first `VECTORS` vectors, each of `lanes` tokens, with their bytes unshifted.
    #[inline(always)]
    #[cfg_attr(target_arch = "x86_64", expect(unsafe_code))]
    pub(super) fn sum<const ROWS: usize, const VECTORS: usize>(
        self,
        lanes: usize,
        factors: &Factors<i32, ROWS>,
        starts: [Starts; ROWS],
    ) -> Sums<ROWS> {
        match lanes {
            // SAFETY: `best` sets `vnni_512` only if the processor has the features that the function enables.
            #[cfg(target_arch = "x86_64")]
            16 if self.vnni_512 => unsafe { x86::vnni_512::<ROWS, VECTORS>(factors, starts) },
            // SAFETY: likewise.
            #[cfg(target_arch = "x86_64")]
            8 if self.vnni_256 => unsafe { x86::vnni_256::<ROWS, VECTORS>(factors, starts) },
            // SAFETY: likewise.
            #[cfg(target_arch = "x86_64")]
            16 if self.pairs_512 => unsafe { x86::pairs_512::<ROWS, VECTORS>(factors, starts) },
            // SAFETY: likewise.
            #[cfg(target_arch = "x86_64")]
            8 if self.pairs_256 => unsafe { x86::pairs_256::<ROWS, VECTORS>(factors, starts) },
            _ => sum_plainly(VECTORS * lanes, factors, starts),
        }
    }
}

/// What the sums of a row of weights start from, so that [`SHIFT`] cancels.
#[derive(Clone, Copy)]
pub(super) struct Starts<'a> {
    pub of_row: i32,
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
    pub of_runs: &'a [i32],
}

pub(super) fn row_start(words: &[i32]) -> i32 {
    let bytes: &[i8] = bytemuck::cast_slice(words);
    bytes.iter().map(|&byte| i32::from(byte)).sum::<i32>().wrapping_mul(-SHIFT)
}

/// Two 16-bit starts, one for each half of the words.
pub(super) fn run_start(words: &[i32; RUN]) -> i32 {
    let half = |first: usize| {
        let pairs = words.iter().map(|word| word.to_le_bytes().map(|byte| i32::from(byte.cast_signed())));
        -SHIFT * pairs.map(|bytes| bytes[first] + bytes[first + 1]).sum::<i32>()
    };
    half(2) << 16 | half(0) & 0xffff
}

#[inline(always)]
fn sum_plainly<const ROWS: usize>(
    tokens: usize,
    factors: &Factors<i32, ROWS>,
    starts: [Starts; ROWS],
) -> Sums<ROWS> {
    let mut sums = starts.map(|starts| [starts.of_row; 3 * LINE]);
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

    use super::{Factors, RUN, Starts, Sums};

    /// The first `VECTORS` vectors of a row of a panel.
    macro_rules! load {
        ($words:expr, $vector:ty, $lanes:literal) => {{
            let words = &$words.as_chunks().0[..VECTORS];
            // SAFETY: the two types have one size, and any bits are a value of either.
            std::array::from_fn::<_, VECTORS, _>(|index| unsafe {
                transmute::<[i32; $lanes], $vector>(words[index])
            })
        }};
    }

    macro_rules! store {
        ($sums:expr, $vector:ty, $lanes:literal) => {
            std::array::from_fn(|row| {
                let mut output = [0; _];
                for (slots, &sum) in output.as_chunks_mut().0.iter_mut().zip(&$sums[row]) {
                    // SAFETY: as in `load`.
                    *slots = unsafe { transmute::<$vector, [i32; $lanes]>(sum) };
                }
                output
            })
        };
    }

    macro_rules! with_vnni {
        ($name:ident, $features:literal, $vector:ty, $lanes:literal, $splat:ident, $dot:ident) => {
            #[target_feature(enable = $features)]
            pub fn $name<const ROWS: usize, const VECTORS: usize>(
                factors: &Factors<i32, ROWS>,
                starts: [Starts; ROWS],
            ) -> Sums<ROWS> {
                let (depth, weights) = factors.trimmed();
                let mut sums = [[$splat(0); VECTORS]; ROWS];
                for (sums, starts) in sums.iter_mut().zip(&starts) {
                    *sums = [$splat(starts.of_row); VECTORS];
                }
                for (column, words) in (0..depth).zip(factors.input.chunks_exact(factors.width)) {
                    for row in factors.ahead {
                        _mm_prefetch::<_MM_HINT_T0>(row.as_ptr().wrapping_add(column).cast());
                    }
                    let vectors = load!(words, $vector, $lanes);
                    for (sums, weights) in sums.iter_mut().zip(&weights) {
                        let weight = $splat(weights[column]);
                        for (sum, &vector) in sums.iter_mut().zip(&vectors) {
                            *sum = $dot(*sum, vector, weight);
                        }
                    }
                }
                store!(sums, $vector, $lanes)
            }
        };
    }

    macro_rules! in_pairs {
        ($name:ident, $features:literal, $vector:ty, $lanes:literal, $splat:ident, $dot:ident, $add:ident, $widen:ident, $add_wide:ident) => {
            #[target_feature(enable = $features)]
            pub fn $name<const ROWS: usize, const VECTORS: usize>(
                factors: &Factors<i32, ROWS>,
                starts: [Starts; ROWS],
            ) -> Sums<ROWS> {
                let (depth, weights) = factors.trimmed();
                let mut sums = [[$splat(0); VECTORS]; ROWS];
                for (run, words) in (0..depth / RUN).zip(factors.input.chunks_exact(RUN * factors.width)) {
                    for row in factors.ahead {
                        _mm_prefetch::<_MM_HINT_T0>(row.as_ptr().wrapping_add(run * RUN).cast());
                    }
                    let mut halves = [[$splat(0); VECTORS]; ROWS];
                    for (halves, starts) in halves.iter_mut().zip(&starts) {
                        *halves = [$splat(starts.of_runs[run]); VECTORS];
                    }
                    for (column, words) in (run * RUN..depth).zip(words.chunks_exact(factors.width)) {
                        let vectors = load!(words, $vector, $lanes);
                        for (halves, weights) in halves.iter_mut().zip(&weights) {
                            let weight = $splat(weights[column]);
                            for (halves, &vector) in halves.iter_mut().zip(&vectors) {
                                *halves = $add(*halves, $dot(vector, weight));
                            }
                        }
                    }
                    for (sum, &halves) in sums.as_flattened_mut().iter_mut().zip(halves.as_flattened()) {
                        *sum = $add_wide(*sum, $widen(halves, $splat(0x1_0001)));
                    }
                }
                store!(sums, $vector, $lanes)
            }
        };
    }

    with_vnni!(vnni_512, "avx512f,avx512vnni", __m512i, 16, _mm512_set1_epi32, _mm512_dpbusd_epi32);
    with_vnni!(vnni_256, "avx2,avxvnni", __m256i, 8, _mm256_set1_epi32, _mm256_dpbusd_avx_epi32);
    in_pairs!(
        pairs_512,
        "avx512f,avx512bw",
        __m512i,
        16,
        _mm512_set1_epi32,
        _mm512_maddubs_epi16,
        _mm512_add_epi16,
        _mm512_madd_epi16,
        _mm512_add_epi32
    );
    in_pairs!(
        pairs_256,
        "avx2",
        __m256i,
        8,
        _mm256_set1_epi32,
        _mm256_maddubs_epi16,
        _mm256_add_epi16,
        _mm256_madd_epi16,
        _mm256_add_epi32
    );
}
