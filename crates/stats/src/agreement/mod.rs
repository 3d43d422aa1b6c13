//! How far raters agree: κ and α on categories, τ and ρ on orders.
//!
//! A figure that has no value, as κ has none when everyone always gives one category, is `None`.
//!
//! ```
//! use falsum_stats::agreement::Confusion;
//!
//! let votes = [(1, 1), (1, 0), (0, 0), (0, 0)];
//! assert_eq!(Confusion::of(2, votes).cohen_kappa(), Some(0.5));
//! assert_eq!(Confusion::of(2, [(1, 1)]).cohen_kappa(), None);
//! ```

mod coincidences;
mod confusion;
mod order;
#[cfg(test)]
mod tests;

pub use coincidences::{Coincidences, Metric, fleiss_kappa};
pub use confusion::{Confusion, kappa_and_alpha};
pub use order::{kendall_tau, spearman_rho};

/// The share of the disagreement expected by chance that the raters avoided. Both κs and α have this form.
fn beyond_chance(observed: f64, expected: f64) -> Option<f64> {
    (expected > 0.0).then(|| (expected - observed) / expected)
}
