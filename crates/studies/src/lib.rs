//! The demo, and the studies that the repository commits. Internal to Falsum: use the `falsum` crate.
//!
//! A study in the `catalogue` is a plan of parts. Each part calls the product's own commands and
//! fills in a sheet of figures. [`study`] measures one study; [`report`] writes them all to the
//! repository's files, or checks those files against the code.
//!
//! ```
//! use falsum_studies::study::{self, Request};
//!
//! let report = study::run(&Request::new("transfer"))?;
//! let flagged = report.parts["domains"].sheet.get("all five", "over-claims").unwrap();
//! assert_eq!(flagged.as_number(), Some(4.0));
//! # Ok::<(), falsum_evidence::Error>(())
//! ```

mod catalogue;
pub mod demo;
mod figure;
mod lab;
mod own_data;
mod plan;
pub mod report;
mod sheet;
pub mod study;

#[doc(hidden)]
pub use plan::MODEL_TOLERANCE;

use lab::Lab;
