use std::path::PathBuf;

use falsum_claims::ledger::{self, Flaw, History, Ledger};
use falsum_claims::probes;
use falsum_evidence::wording::quoted;
use falsum_evidence::{Code, Finding, Outcome, Result};
use serde::Serialize;

use super::{DEFAULT_PATH, report, require_text};
use crate::FORMAT;

/// A claim to withdraw for good.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RetractRequest {
    /// The ledger.
    pub ledger: PathBuf,
    /// The claim.
    pub claim_id: String,
    /// Why.
    pub reason: String,
}

impl RetractRequest {
    /// A retraction in the usual ledger.
    pub fn new(claim_id: impl Into<String>, reason: impl Into<String>) -> Self {
        Self { ledger: DEFAULT_PATH.into(), claim_id: claim_id.into(), reason: reason.into() }
    }
}

/// A retraction, and what falls with it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct RetractReport {
    /// The version of this report's fields.
    pub format: u32,
    /// The ledger.
    pub ledger: String,
    /// The claim.
    pub claim_id: String,
    /// The retraction's seal.
    pub seal: String,
    /// The claims that rest on it, directly or not.
    pub stale: Vec<String>,
    /// What was noticed.
    pub findings: Vec<Finding>,
}

report!(RetractReport, |_| Outcome::Done);

/// Seals a retraction. A fault earlier in the chain is reported, and doesn't prevent one.
pub fn retract(request: &RetractRequest) -> Result<RetractReport> {
    let id = &request.claim_id;
    require_text("claim's name", id)?;
    require_text("reason", &request.reason)?;
    let ledger = Ledger::read(&request.ledger)?;
    let entry = ledger::retract(&request.ledger, id, &request.reason)?;

    let history = History::of(&ledger.entries);
    let (record, mut stale) = (history.record(id), history.dependants([id.as_str()]));
    stale.remove(id);
    let mut findings =
        Vec::from_iter(record.commitment().is_none().then(|| probes::unregistered(&history, id)));
    if record.retraction.is_some() {
        findings.push(Finding::info(Code::AlreadyRetracted, format!("{} was retracted before.", quoted(id))));
    }
    if ledger.chain.faults.iter().any(|fault| fault.flaw != Flaw::LostRetraction) {
        findings.push(Finding::warn(
            Code::BrokenChain,
            "The chain is broken earlier on. Run `falsum ledger verify`.",
        ));
    }
    Ok(RetractReport {
        format: FORMAT,
        ledger: request.ledger.display().to_string(),
        claim_id: id.clone(),
        seal: entry.seal().to_owned(),
        stale: stale.into_iter().collect(),
        findings,
    })
}
