//! How far raters agree: κ and α on categories, τ and ρ on orders.
//!
//! A figure that has no value, as κ has none when everyone always gives one category, is `None`.
//!
//! ```
//! use falsum_stats::agreement::cohen_kappa;
//!
//! let votes = [(true, true), (true, false), (false, false), (false, false)];
//! assert_eq!(cohen_kappa(votes), Some(0.5));
//! assert_eq!(cohen_kappa([(true, true)]), None);
//! ```

mod coincidences;
mod confusion;
mod order;
#[cfg(test)]
mod tests;

pub use coincidences::{Coincidences, Metric, fleiss_kappa};
pub use confusion::{Confusion, cohen_kappa, kappa_and_alpha};
pub use order::{kendall_tau, spearman_rho};

/// The share of the disagreement expected by chance that the raters avoided. Both κs and α have this form.
fn beyond_chance(observed: f64, expected: f64) -> Option<f64> {
    (expected > 0.0).then(|| (expected - observed) / expected)
}
