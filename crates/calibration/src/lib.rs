//! Scoring rules, recalibration, routing, estimation, tuning and judge checks. Internal to Falsum: use
//! the `falsum` crate.
//!
//! A critic gives each item P(stop), a number in [0, 1] or `None`, and a label of `true` means stop.
//! A [`Sample`] holds one critic's labelled scores in order, from which its [`Assessment`] follows. A
//! [`Panel`] sets several critics side by side, and [`route`] chains them under a promise.
//!
//! ```
//! use falsum_calibration::{Method, Sample};
//!
//! let sample = Sample::new(&[Some(true), Some(false), Some(true)], &[Some(0.9), Some(0.2), None]);
//! let assessment = sample.assess(&Method { bins: 10, alpha: 0.05, clusters: None });
//! assert_eq!((assessment.n, assessment.figures.auroc), (2, Some(1.0)));
//! ```

mod assessment;
pub mod bars;
mod counts;
pub mod estimate;
mod gaps;
pub mod grades;
mod influence;
mod intervals;
pub mod judge;
mod kappa;
pub mod labelling;
mod panel;
mod rate;
pub mod recalibration;
mod reliability;
pub mod route;
mod sample;
mod selective;
#[cfg(test)]
mod tests;
pub mod tune;

pub use assessment::{Assessment, Figures, Method};
pub use counts::{Counts, VOTE_THRESHOLD};
pub use gaps::Gap;
pub use intervals::Estimate;
pub use panel::{Agreement, Ensemble, PairAgreement, Panel, Selection};
pub use reliability::{Bin, CalibratedEce};
pub use sample::{Item, Sample};
pub use selective::RiskPoint;
