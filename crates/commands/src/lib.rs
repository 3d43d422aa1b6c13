//! Each command as a function from a typed request to a typed report. Internal to Falsum: use the
//! `falsum` crate.
//!
//! A module is a command. It reads its inputs, calls the mathematics and gathers the findings; it
//! prints nothing. The command line, the studies and claim replay all go through these functions.
//! One that writes starts by taking [`guard_outputs`], and checks each output before its work.

pub mod audit;
pub mod calibrate;
pub mod claim;
pub mod compare;
pub mod data;
pub mod doctor;
pub mod embed;
pub mod estimate;
pub mod eval;
pub mod evidence;
pub mod gate;
pub mod judge;
pub mod ledger;
pub mod lock;
pub mod retrieve;
pub mod route;
pub mod score;
pub mod tune;

pub mod inputs;
mod report;
mod settings;
mod stored;

#[doc(hidden)]
pub use falsum_claims::records::guard as guard_outputs;
pub use report::{FORMAT, Report};
pub use settings::Settings;
