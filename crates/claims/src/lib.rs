//! What makes a claim hard to move after the fact. Internal to Falsum: use the `falsum` crate.
//!
//! The [`ledger`] is a chain of sealed entries, and a [`claim`] is a locked spec whose history goes
//! into it. The [`probes`] check a reported result against what was registered and against
//! arithmetic. Seals and locks are hashes of text that Python tools also write, so [`json`]
//! renders exactly as Python does.
//!
//! ```
//! use falsum_claims::ledger::{self, Ledger};
//!
//! let folder = tempfile::tempdir().unwrap();
//! let path = folder.path().join("ledger.jsonl");
//! ledger::append(&path, ledger::typed("retraction", "v1").with("reason", "the test set leaked"))?;
//! assert!(Ledger::read(&path)?.chain.is_intact());
//! # Ok::<(), falsum_evidence::Error>(())
//! ```

pub mod claim;
pub mod json;
pub mod ledger;
pub mod metric;
pub mod probes;
pub mod process;
pub mod records;
pub mod state_lock;
pub mod time;
pub mod yaml;
