//! Intervals, resampling, tests, power and agreement. Internal to Falsum: use the `falsum` crate.
//!
//! Every resample draws from its own [`Rng`] stream and every sum has a fixed order, so a seed gives
//! the same bytes on any number of threads. Values are finite: readers refuse anything else. A figure
//! that the data doesn't define is `None`, and an interval is `[low, high]` with confidence 1 − α.
//!
//! ```
//! use falsum_stats::{Bootstrap, paired_permutation};
//!
//! let gains = [0.10, 0.05, 0.20, 0.15, 0.02, 0.08];
//! let [low, high] = Bootstrap::new(2026, 0.05).mean(&gains).unwrap();
//! assert!(0.0 < low && high < 0.2);
//! // Of the 64 ways to sign six gains, only all plus and all minus are this extreme.
//! assert_eq!(paired_permutation(&gains, 10_000, 2026).p_value, 2.0 / 64.0);
//! ```

pub mod agreement;
pub mod assisted;
pub mod binomial;
mod bootstrap;
mod bounded;
mod clusters;
mod distributions;
mod max_t;
mod multiple;
mod permutation;
pub mod power;
mod random;
mod sequential;
pub mod strata;
mod summary;
mod t_test;

pub use binomial::wilson;
pub use bootstrap::Bootstrap;
pub use bounded::{bounded_mean, mean_with_imagined};
pub use clusters::{Balance, Clusters};
pub use distributions::{normal_cdf, normal_quantile, t_quantile, t_tail};
pub use max_t::max_t;
pub use multiple::{RandomisedTukey, holm, weighted_holm};
pub use permutation::{Permutation, paired_permutation, sampled_p_value};
pub use random::{Rng, derive_seed};
pub use sequential::{anytime_alpha, anytime_z};
pub use summary::{cohens_d, mean, quantile, standard_deviation, sum, variance};
pub use t_test::MeanEstimate;
