use std::path::PathBuf;

use falsum_claims::ledger::{History, Ledger};
use falsum_evidence::{Finding, Outcome, Result};
use serde::Serialize;

use super::{DEFAULT_PATH, report};
use crate::FORMAT;

/// Which ledger to list.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ListRequest {
    /// The ledger.
    pub ledger: PathBuf,
}

impl Default for ListRequest {
    fn default() -> Self {
        Self { ledger: DEFAULT_PATH.into() }
    }
}

/// Every claim that a ledger names.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ListReport {
    /// The version of this report's fields.
    pub format: u32,
    /// The ledger.
    pub ledger: String,
    /// The claims, in order of name.
    pub claims: Vec<ListedClaim>,
    /// What was noticed.
    pub findings: Vec<Finding>,
}

/// One claim of a ledger.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ListedClaim {
    /// Its name.
    pub claim_id: String,
    /// `RETRACTED`, `STALE`, its spec's verdict, `LOCKED`, `REGISTERED` or `UNREGISTERED`: the first that applies.
    pub state: String,
    /// The metric that it registered.
    pub metric: Option<String>,
    /// When its criteria were sealed.
    pub sealed_at: Option<String>,
    /// The claims that it rests on directly.
    pub depends_on: Vec<String>,
}

report!(ListReport, |_| Outcome::Done);

/// Lists the claims of a ledger whose chain holds.
pub fn list(request: &ListRequest) -> Result<ListReport> {
    let ledger = Ledger::read(&request.ledger)?.unbroken()?;
    let history = History::of(&ledger.entries);
    let stale =
        history.dependants(history.records().filter_map(|(id, record)| record.retraction.and(Some(id))));
    let claims = history.records().map(|(id, record)| {
        let state = match record.verdict_name() {
            _ if record.retraction.is_some() => "RETRACTED",
            _ if stale.contains(id) => "STALE",
            Some(verdict) => verdict,
            None if record.lock.is_some() => "LOCKED",
            None if record.registered.is_some() => "REGISTERED",
            None => "UNREGISTERED",
        };
        ListedClaim {
            claim_id: id.to_owned(),
            state: state.to_owned(),
            metric: record.registration().map(|registration| registration.metric),
            sealed_at: record.commitment().and_then(|entry| entry.fields.text("ts")).map(str::to_owned),
            depends_on: record.depends_on(),
        }
    });
    let (name, claims) = (request.ledger.display().to_string(), claims.collect());
    Ok(ListReport { format: FORMAT, ledger: name, claims, findings: Vec::new() })
}
