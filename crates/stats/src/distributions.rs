//! The normal and Student distributions.

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

/// The probability that a standard normal draw is at most `z`.
pub fn normal_cdf(z: f64) -> f64 {
    Normal::standard().cdf(z)
}

/// The `z` with `normal_cdf(z) = probability`: 1.96 for 0.975.
///
/// # Panics
/// When `probability` is outside [0, 1].
pub fn normal_quantile(probability: f64) -> f64 {
    Normal::standard().inverse_cdf(probability)
}

/// The probability that Student's t exceeds `t`. There is at least one degree of freedom.
pub fn t_tail(t: f64, freedom: usize) -> f64 {
    StudentsT::new(0.0, 1.0, freedom as f64).expect("there is a degree of freedom").sf(t)
}

/// The `t` under which Student's distribution has this probability, which is in (0, 1).
///
/// # Panics
/// When there is no degree of freedom.
pub fn t_quantile(probability: f64, freedom: usize) -> f64 {
    let tail = probability.min(1.0 - probability);
    let mut beyond = 2.0;
    while t_tail(beyond, freedom) > tail {
        beyond *= 2.0;
    }
    bisect([0.0, beyond], |t| t_tail(t, freedom) <= tail).copysign(probability - 0.5)
}

/// The point of a range at which `is_past` turns true, to the last bit that matters.
pub(crate) fn bisect([mut low, mut high]: [f64; 2], is_past: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..64 {
        let middle = (low + high) / 2.0;
        *if is_past(middle) { &mut high } else { &mut low } = middle;
    }
    (low + high) / 2.0
}
