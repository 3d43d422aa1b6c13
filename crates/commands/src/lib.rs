//! Each command as a function from a typed request to a typed report. Internal to Falsum: use the
//! `falsum` crate.
//!
//! `retrievers`, `critics` and `claims` hold the commands of the three questions that Falsum answers, a
//! module each. A command reads its inputs, calls the mathematics and gathers the findings; it prints
//! nothing. The command line, the studies and claim replay all go through these functions.
//! One that writes starts by taking [`guard_outputs`], and checks each output before its work.

mod claims;
mod critics;
mod retrievers;

pub mod cache;
pub mod data;
pub mod doctor;
pub mod inputs;
mod report;
mod settings;
mod stored;

pub use claims::*;
pub use critics::*;
pub use retrievers::*;

#[doc(hidden)]
pub use falsum_claims::records::guard as guard_outputs;
pub use report::{FORMAT, Report};
pub use settings::Settings;
