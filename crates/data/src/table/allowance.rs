//! How much a file's cells may take once they are spelt out.
//!
//! Parquet and xlsx store a repeated value once, so a file of a few kilobytes can hold gigabytes of cells.

use std::sync::atomic::{AtomicU64, Ordering};

use falsum_evidence::{Error, Result};

use crate::input::GREATEST_EXPANSION;

/// Any file may take this many bytes. Tables that repeat a long passage in each row do expand greatly.
const ALWAYS_ALLOWED: u64 = 1_000_000_000;

#[derive(Debug)]
pub(super) struct Allowance {
    most: u64,
    spent: AtomicU64,
}

impl Allowance {
    pub(super) fn for_file(length: u64) -> Self {
        Self { most: ALWAYS_ALLOWED.max(length.saturating_mul(GREATEST_EXPANSION)), spent: 0.into() }
    }

    /// For a file that was written a moment ago, from cells in memory.
    pub(super) fn unlimited() -> Self {
        Self { most: u64::MAX, spent: 0.into() }
    }

    /// The same allowance, with nothing spent.
    pub(super) fn renewed(&self) -> Self {
        Self { most: self.most, spent: 0.into() }
    }

    /// Refuses an amount that is too much by itself.
    pub(super) fn check(&self, bytes: u64) -> Result<()> {
        if bytes <= self.most {
            return Ok(());
        }
        let cause = format!("its cells expand to more than {GREATEST_EXPANSION} times its size");
        Err(Error::input(cause, "If it is the right file, split it, or leave out the columns that repeat."))
    }

    pub(super) fn spend(&self, bytes: u64) -> Result<()> {
        self.check(self.spent.fetch_add(bytes, Ordering::Relaxed).saturating_add(bytes))
    }
}
