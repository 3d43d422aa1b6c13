//! The vocabulary that every other crate reports in. Internal to Falsum: use the `falsum` crate.
//!
//! A command ends in an [`Outcome`], and says what it noticed on the way as [`Finding`]s. A FAIL is
//! an outcome; an [`Error`] means that no result could be had at all.
//!
//! ```
//! use falsum_evidence::{Error, Outcome};
//!
//! let error = Error::input("the score is `nan`", "Give every hit a finite score.").in_file("run.txt").at_line(7);
//! assert!(error.to_string().starts_with("run.txt, line 7: the score is `nan`"));
//! assert_eq!(error.outcome(), Outcome::BadInput);
//! ```

pub mod argument;
mod code;
mod error;
mod finding;
pub mod interrupt;
mod lattice;
mod outcome;
pub mod wording;

pub use code::Code;
pub use error::{Error, ErrorKind, Result};
pub use finding::{Finding, Level};
pub use lattice::EvidenceClass;
pub use outcome::{Outcome, Verdict};
