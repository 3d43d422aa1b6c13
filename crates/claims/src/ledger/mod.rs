//! An append-only chain of sealed entries, in Measurement Mirror's format.
//!
//! Each line is a JSON object. Its `seal` is the SHA-256 of its other fields, and its `prev_seal` is
//! the seal of the line before, so an edit anywhere shows. Dropping the last lines, or replacing the
//! whole file, shows only against a record outside it: an anchor, a claim's files or a retraction's copy.

mod anchor;
mod certificate;
mod chain;
mod entry;
mod history;
mod read;
mod registration;
mod retractions;
#[cfg(test)]
mod tests;
mod witness;
mod write;

pub use anchor::{Anchor, Continuity};
pub use certificate::{Audited, Certificate, Standing};
pub use chain::{Chain, Fault, Flaw};
pub use entry::{Entry, is_sealed, seal, typed};
pub use history::{History, Record};
pub use read::Ledger;
pub use registration::{KillDirection, KillThreshold, PreSealCheck, Registration};
pub use retractions::retract;
pub use witness::witness_entry;
pub use write::{Writer, append, check_appendable, set_torn_line_aside};

/// Where a ledger is unless the user says otherwise. Measurement Mirror looks here too.
pub const DEFAULT_PATH: &str = "mm_ledger.jsonl";
