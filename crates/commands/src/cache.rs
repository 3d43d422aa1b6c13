//! `falsum cache`: what the cache of embeddings, scores and LLM replies holds, and emptying it.

use std::path::PathBuf;

pub use falsum_data::cache::Holding;
use falsum_data::cache::Store;
use falsum_evidence::{Code, Finding, Result};
use serde::Serialize;

use crate::FORMAT;
use crate::report::report;

/// Asks about the cache that `FALSUM_CACHE` names, or else the user's.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Request {
    /// Whether to remove every result first. Data sets and models' weights stay.
    pub clear: bool,
}

/// The cache as it is now.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this report's layout.
    pub format: u32,
    /// Its file, which may not exist yet.
    pub file: PathBuf,
    /// The file's size.
    pub bytes: u64,
    /// The size beyond which results are evicted.
    pub limit_bytes: u64,
    /// The size of what earlier versions cached, which nothing reads now.
    pub old_bytes: u64,
    /// What clearing it freed, if it was cleared.
    pub freed_bytes: Option<u64>,
    /// Its results, by kind and model.
    pub holdings: Vec<Holding>,
    /// What the command noticed.
    pub findings: Vec<Finding>,
}

report!(Report);

/// Describes the cache, after clearing it if asked to.
pub fn run(request: &Request) -> Result<Report> {
    let store = Store::of_user()?;
    let before = request.clear.then(|| store.bytes() + store.old_bytes());
    if request.clear {
        store.clear()?;
    }
    let (holdings, findings) = match store.holdings() {
        Ok(holdings) => (holdings, Vec::new()),
        Err(error) => (Vec::new(), vec![Finding::warn(Code::CacheUnusable, error.to_string())]),
    };
    Ok(Report {
        format: FORMAT,
        file: store.file(),
        bytes: store.bytes(),
        limit_bytes: store.limit,
        old_bytes: store.old_bytes(),
        freed_bytes: before.map(|before| before.saturating_sub(store.bytes())),
        holdings,
        findings,
    })
}
