//! The parts of a request that several commands share, and how each is read.

pub(crate) mod chosen_rows;
pub mod collection;
pub(crate) mod examples;
pub(crate) mod few_clusters;
#[doc(hidden)]
pub mod foreign_options;
pub mod labels;
pub mod llm;
pub mod models;
pub(crate) mod raters;
pub mod runs;
pub(crate) mod slices;
pub mod suites;
pub mod tables;

pub use falsum_data::input::FileInput;
pub use falsum_data::table::{Condition, Conditions};
pub use slices::SliceKey;
