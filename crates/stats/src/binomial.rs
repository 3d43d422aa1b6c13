//! Counts of successes in independent trials. Everywhere, `successes ≤ trials` and a rate is in [0, 1].

use statrs::function::factorial::ln_binomial;

use crate::distributions::{bisect, normal_quantile};

/// Probabilities this close count as equal in the two-sided test, as in R and SciPy.
const AS_LIKELY: f64 = 1e-7;

/// Wilson's score interval for a rate. Without trials it is [0, 1].
pub fn wilson(successes: usize, trials: usize, alpha: f64) -> [f64; 2] {
    wilson_of_rate(successes as f64 / trials as f64, trials as f64, -normal_quantile(alpha / 2.0))
}

/// Wilson's interval at `z` standard errors, for a rate or a size that isn't a whole count: a reported
/// accuracy, or an effective sample size.
pub fn wilson_of_rate(rate: f64, trials: f64, z: f64) -> [f64; 2] {
    if trials <= 0.0 {
        return [0.0, 1.0];
    }
    let pull = z * z / trials;
    let centre = (rate + pull / 2.0) / (1.0 + pull);
    let reach = (pull * (rate * (1.0 - rate) + pull / 4.0)).sqrt() / (1.0 + pull);
    [if rate <= 0.0 { 0.0 } else { centre - reach }, if rate >= 1.0 { 1.0 } else { centre + reach }]
}

/// Wilson's interval, with an end moved out by half a count where it rests on three counts or fewer.
/// Without that, a rate near 0 or 1 is covered as little as 84% of the time. The ends are then close to
/// those of Brown, Cai and DasGupta's (2001) modified interval, and need no whole counts.
pub fn modified_wilson(rate: f64, trials: f64, z: f64) -> [f64; 2] {
    let half = |share: f64| if share * trials < 3.5 { (0.5 / trials).min(share) } else { 0.0 };
    [wilson_of_rate(rate - half(rate), trials, z)[0], wilson_of_rate(rate + half(1.0 - rate), trials, z)[1]]
}

/// The probability of exactly `successes`.
pub fn pmf(successes: usize, trials: usize, rate: f64) -> f64 {
    ln_pmf(successes, trials, rate).exp()
}

fn ln_pmf(successes: usize, trials: usize, rate: f64) -> f64 {
    let times = |count: usize, ln: f64| if count == 0 { 0.0 } else { count as f64 * ln };
    ln_binomial(trials as u64, successes as u64)
        + times(successes, rate.ln())
        + times(trials - successes, (-rate).ln_1p())
}

/// The probability of at most `successes`.
pub fn cdf(successes: usize, trials: usize, rate: f64) -> f64 {
    if successes >= trials {
        1.0
    } else if (successes as f64) < trials as f64 * rate {
        lower_tail(successes, trials, rate)
    } else {
        1.0 - lower_tail(trials - successes - 1, trials, 1.0 - rate)
    }
}

/// The probability of at least `successes`.
pub fn at_least(successes: usize, trials: usize, rate: f64) -> f64 {
    cdf(trials - successes, trials, 1.0 - rate)
}

/// Sums a tail that starts under the mean, outward until its terms vanish, so that a tiny probability
/// keeps its digits and the time grows only with the square root of the trials.
fn lower_tail(successes: usize, trials: usize, rate: f64) -> f64 {
    let mut term = pmf(successes, trials, rate);
    let mut total = term;
    for count in (1..=successes).rev() {
        term *= count as f64 * (1.0 - rate) / ((trials - count + 1) as f64 * rate);
        if term <= total * f64::EPSILON / 16.0 {
            break;
        }
        total += term;
    }
    total.min(1.0)
}

/// The exact two-sided p-value against `rate`: the probability of every outcome no likelier than this one.
pub fn two_sided_test(successes: usize, trials: usize, rate: f64) -> f64 {
    let expected = trials as f64 * rate;
    if successes as f64 == expected {
        return 1.0;
    }
    let (successes, rate) =
        if (successes as f64) < expected { (successes, rate) } else { (trials - successes, 1.0 - rate) };
    let observed = ln_pmf(successes, trials, rate) + AS_LIKELY;
    // Above the mean, outcomes only grow less likely.
    let (mut low, mut high) = (((trials as f64 * rate).ceil() as usize).max(successes + 1), trials + 1);
    while low < high {
        let middle = low + (high - low) / 2;
        if ln_pmf(middle, trials, rate) <= observed { high = middle } else { low = middle + 1 }
    }
    let other_side = if low > trials { 0.0 } else { at_least(low, trials, rate) };
    (cdf(successes, trials, rate) + other_side).min(1.0)
}

/// Clopper and Pearson's one-sided bound: the rate is above it at most α of the time.
pub fn upper_bound(successes: usize, trials: usize, alpha: f64) -> f64 {
    if successes >= trials { 1.0 } else { bisect([0.0, 1.0], |rate| cdf(successes, trials, rate) < alpha) }
}

/// Clopper and Pearson's interval, which holds any rate at least 1 − α of the time.
pub fn clopper_pearson(successes: usize, trials: usize, alpha: f64) -> [f64; 2] {
    [1.0 - upper_bound(trials - successes, trials, alpha / 2.0), upper_bound(successes, trials, alpha / 2.0)]
}

/// One-sided bounds on the gap between two rates measured on the same `pairs`, each wrong at most
/// about α of the time. The second succeeded alone in `wins` pairs, and the first alone in `losses`.
///
/// This is Tango's score bound (1998) with a continuity correction of half a pair. Unlike a bound
/// from the sample's spread, it doesn't take a lack of losses for proof that there are none.
pub fn paired_bounds(wins: usize, losses: usize, pairs: usize, alpha: f64) -> [f64; 2] {
    let (pairs, z) = (pairs as f64, -normal_quantile(alpha));
    let lower = |wins: f64, losses: f64| {
        bisect([-1.0, (wins - losses) / pairs], |gap| {
            // The likeliest rate of losses, given the gap.
            let linear = (2.0 * pairs - wins + losses) * gap - wins - losses;
            let root = (linear * linear + 8.0 * pairs * losses * gap * (1.0 - gap)).max(0.0).sqrt();
            let variance = pairs * ((root - linear) / (2.0 * pairs) + gap * (1.0 - gap));
            wins - losses - pairs * gap - 0.5 <= z * variance.max(0.0).sqrt()
        })
    };
    [lower(wins as f64, losses as f64), -lower(losses as f64, wins as f64)]
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The exact chance that the lower bound is above the true gap.
    fn paired_error_rate(pairs: usize, win_rate: f64, loss_rate: f64) -> f64 {
        let outcomes = (0..=pairs).flat_map(|losses| (0..=pairs - losses).map(move |wins| (wins, losses)));
        outcomes
            .filter(|&(wins, losses)| paired_bounds(wins, losses, pairs, 0.05)[0] > win_rate - loss_rate)
            .map(|(wins, losses)| {
                pmf(losses, pairs, loss_rate) * pmf(wins, pairs - losses, win_rate / (1.0 - loss_rate))
            })
            .sum()
    }

    #[test]
    fn the_modified_wilson_interval_covers_rare_rates() {
        for (trials, rate) in [(10, 0.015), (50, 0.99), (50, 0.003), (1000, 0.00055), (16, 0.989)] {
            let covers = |&count: &usize| {
                let [low, high] = modified_wilson(count as f64 / trials as f64, trials as f64, 1.96);
                (low..=high).contains(&rate)
            };
            assert!((0..=trials).filter(covers).map(|count| pmf(count, trials, rate)).sum::<f64>() > 0.95);
        }
        assert_eq!(modified_wilson(0.4, 10.0, 1.96), wilson_of_rate(0.4, 10.0, 1.96));
    }

    #[test]
    fn paired_bounds_keep_their_error_rate_when_losses_are_rare() {
        for pairs in [10, 25, 52, 70] {
            for (win_rate, loss_rate) in [(0.0, 0.05), (0.01, 0.03), (0.1, 0.15), (0.2, 0.2), (0.3, 0.1)] {
                let rate = paired_error_rate(pairs, win_rate, loss_rate);
                assert!(rate <= 0.05, "{pairs} pairs, {win_rate} and {loss_rate}: {rate}");
            }
        }
        assert!(paired_error_rate(70, 0.2, 0.2) > 0.035, "the bound is needlessly cautious");
    }
}
