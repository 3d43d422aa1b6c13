//! Looking again as data arrives, without raising the chance of an error.

use crate::normal_cdf;

/// The bound is tightest at a few times this many observations. It must not depend on the data.
const TUNED_TO: f64 = 25.0;

/// How many standard errors a one-sided bound must reach after `count` observations, for the chance
/// that it is *ever* wrong to be about α. It is 2.8 at 200 observations and α = 0.05.
///
/// This is the one-sided asymptotic confidence sequence of Waudby-Smith and others (2024).
pub fn anytime_z(count: f64, alpha: f64) -> f64 {
    let time = count / TUNED_TO;
    (2.0 * (1.0 + 1.0 / time) * ((time + 1.0).sqrt() / (2.0 * alpha)).ln_1p()).sqrt()
}

/// The level to give any one-sided bound at this look, so that it reaches as far as [`anytime_z`].
pub fn anytime_alpha(count: f64, alpha: f64) -> f64 {
    normal_cdf(-anytime_z(count, alpha))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rng;

    #[test]
    fn a_walk_that_is_watched_at_every_step_crosses_under_alpha_of_the_time() {
        let limits: Vec<_> = (1..=2000).map(f64::from).map(|n| anytime_z(n, 0.05) * n.sqrt()).collect();
        let crosses = |&walk: &u64| {
            let (mut rng, mut total) = (Rng::stream(1, walk), 0.0);
            limits.iter().any(|&limit| {
                total += rng.normal();
                total > limit
            })
        };
        let crossed = (0..2000).filter(crosses).count();
        assert!((30..=100).contains(&crossed), "{crossed} of 2000");
    }
}
