//! The one random generator. Its output never changes between versions: a test pins it.

use falsum_evidence::interrupt::checkpoint;
use foldhash::{HashMap, HashMapExt};
use rand_xoshiro::rand_core::{Rng as _, SeedableRng};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};

/// A stream of xoshiro256++ (Blackman and Vigna).
///
/// Parallel work takes one stream for each piece, by the piece's index, so that no draw depends on
/// which thread made it.
#[derive(Debug, Clone)]
pub struct Rng(Xoshiro256PlusPlus);

/// A seed for one purpose, whose streams are unrelated to those of `seed` and of other purposes.
pub fn derive_seed(seed: u64, purpose: &str) -> u64 {
    purpose.bytes().fold(scrambled(seed), |key, byte| scrambled(key ^ u64::from(byte)))
}

fn scrambled(value: u64) -> u64 {
    SplitMix64::seed_from_u64(value).next_u64()
}

impl Rng {
    /// The first stream of a seed.
    pub fn new(seed: u64) -> Self {
        Self::stream(seed, 0)
    }

    /// The stream with this index. Every resample begins here, so this is where an interrupt ends them.
    /// A parallel loop over many streams needs `panic_fuse`, or rayon would unwind from each in turn.
    pub fn stream(seed: u64, index: u64) -> Self {
        checkpoint();
        Self(Xoshiro256PlusPlus::seed_from_u64(scrambled(scrambled(seed) ^ index)))
    }

    /// 64 random bits.
    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// A whole number in `0..bound`, each exactly as likely.
    ///
    /// # Panics
    /// When `bound` is zero.
    #[inline]
    pub fn below(&mut self, bound: usize) -> usize {
        let [draw] = self.below_each([bound]);
        draw
    }

    /// One exactly uniform draw under each bound, all from one word of the generator (Brackett-Rozinsky
    /// and Lemire's batched method). The product of the bounds must fit in 64 bits.
    #[inline]
    pub(crate) fn below_each<const N: usize>(&mut self, bounds: [usize; N]) -> [usize; N] {
        let outcomes: u64 = bounds.iter().map(|&bound| bound as u64).product();
        assert!(outcomes > 0, "there is nothing to draw from");
        loop {
            let mut rest = self.bits();
            let mut draws = [0; N];
            for (draw, bound) in draws.iter_mut().zip(bounds) {
                let wide = u128::from(rest) * bound as u128;
                (*draw, rest) = ((wide >> 64) as usize, wide as u64);
            }
            // The first test nearly always spares the division.
            if rest >= outcomes || rest >= outcomes.wrapping_neg() % outcomes {
                return draws;
            }
        }
    }

    /// A number in [0, 1).
    #[inline]
    pub fn uniform(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// True with this probability.
    #[inline]
    pub fn chance(&mut self, probability: f64) -> bool {
        self.uniform() < probability
    }

    /// A standard normal draw, by Marsaglia's polar method.
    pub fn normal(&mut self) -> f64 {
        loop {
            let (x, y) = (2.0 * self.uniform() - 1.0, 2.0 * self.uniform() - 1.0);
            let square = x * x + y * y;
            if square > 0.0 && square < 1.0 {
                return x * (-2.0 * square.ln() / square).sqrt();
            }
        }
    }

    /// Puts the items in a uniformly random order (Fisher and Yates).
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        let mut left = items.len();
        while left > 1 {
            if left > 3 && left <= TRIPLE_BOUND {
                let [a, b, c] = self.below_each([left, left - 1, left - 2]);
                items.swap(left - 1, a);
                items.swap(left - 2, b);
                items.swap(left - 3, c);
                left -= 3;
            } else {
                items.swap(left - 1, self.below(left));
                left -= 1;
            }
        }
    }

    /// `count` different numbers in `0..population`, in random order, or all of them if there are
    /// fewer. Time and memory grow with `count`, however large the population.
    pub fn sample(&mut self, population: usize, count: usize) -> Vec<usize> {
        // Fisher and Yates's first steps, on an array of which only the changed places are stored.
        let count = count.min(population);
        let mut moved = HashMap::with_capacity(count);
        let draw = |place: usize| {
            let chosen = place + self.below(population - place);
            let displaced = moved.get(&place).copied().unwrap_or(place);
            moved.insert(chosen, displaced).unwrap_or(chosen)
        };
        (0..count).map(draw).collect()
    }
}

/// Up to this bound, three draws fit in one word and at most one word in 16 is rejected.
pub(crate) const TRIPLE_BOUND: usize = 1 << 20;

#[cfg(test)]
mod tests {
    use falsum_testkit::assert_close;

    use super::*;
    use crate::{mean, standard_deviation};

    /// Pearson's statistic for outcomes that should be equally likely.
    fn chi_square(outcomes: usize, draws: impl Iterator<Item = Vec<usize>>) -> f64 {
        let mut counts: HashMap<_, f64> = HashMap::new();
        draws.for_each(|draw| *counts.entry(draw).or_default() += 1.0);
        assert_eq!(counts.len(), outcomes);
        let expected = counts.values().sum::<f64>() / outcomes as f64;
        counts.values().map(|count| (count - expected).powi(2) / expected).sum()
    }

    #[test]
    fn the_output_never_changes() {
        let mut rng = Rng::stream(2026, 7);
        assert_eq!(rng.bits(), 16129960565230344602);
        assert_eq!([rng.below(1000), rng.below(1000)], [78, 128]);
        assert_eq!(rng.uniform(), 0.8093024918028208);
        assert_close(rng.normal(), 0.40929500326697643, 1e-14);
        let mut items = [0, 1, 2, 3, 4, 5];
        rng.shuffle(&mut items);
        assert_eq!(items, [0, 3, 4, 5, 2, 1]);
        assert_eq!(rng.sample(1_000_000, 3), [948976, 96624, 464498]);
        assert_eq!(derive_seed(2026, "gate"), 10869805546938662585);
    }

    #[test]
    fn every_order_is_equally_likely_across_streams() {
        let orders = (0..24_000).map(|index| {
            let mut items = vec![0, 1, 2, 3, 4];
            Rng::stream(1, index).shuffle(&mut items);
            items
        });
        // The 99.9th percentile with 119 degrees of freedom.
        assert!(chi_square(120, orders) < 172.4);
    }

    #[test]
    fn every_sample_is_equally_likely() {
        let mut rng = Rng::new(2);
        // The 99.9th percentile with 59 degrees of freedom.
        assert!(chi_square(60, (0..12_000).map(|_| rng.sample(5, 3))) < 98.3);
        assert_eq!(rng.sample(2, usize::MAX).len(), 2);
    }

    #[test]
    fn a_bound_near_the_word_size_is_unbiased() {
        // Without rejection, multiples of three would come up half of the time.
        let mut rng = Rng::new(3);
        let multiples = (0..9000).filter(|_| rng.below(3 << 62).is_multiple_of(3)).count();
        assert_close(multiples as f64 / 9000.0, 1.0 / 3.0, 0.02);
    }

    #[test]
    fn normal_draws_have_the_normal_moments_and_tails() {
        let mut rng = Rng::new(4);
        let draws: Vec<_> = (0..40_000).map(|_| rng.normal()).collect();
        assert_close(mean(&draws).unwrap(), 0.0, 0.02);
        assert_close(standard_deviation(&draws).unwrap(), 1.0, 0.02);
        assert_close(draws.iter().filter(|draw| draw.abs() > 1.96).count() as f64 / 40_000.0, 0.05, 0.004);
    }
}
