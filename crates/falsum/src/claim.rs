//! `falsum claim`: say what would falsify a claim, lock it, and only then measure.
//!
//! Each verb is a function. [`init`], [`lock`], [`run`], [`verdict`] and [`replay`] take one claim
//! through its life; the others read what those left in the [`Project`].

pub use falsum_commands::claim::*;
use falsum_evidence::Result;

use crate::call::Commands;

/// Hashes a claim's spec and data, and seals them in the ledger.
pub fn lock(request: &LockRequest) -> Result<LockReport> {
    falsum_commands::claim::lock(request, &Commands)
}

/// Runs a locked claim's experiment, and records it.
pub fn run(request: &RunRequest) -> Result<RunReport> {
    falsum_commands::claim::run(request, &Commands)
}

/// Computes a run's figures again from its hashed inputs. An input that has changed is a drift error.
pub fn replay(request: &ReplayRequest) -> Result<ReplayReport> {
    falsum_commands::claim::replay(request, &Commands)
}
