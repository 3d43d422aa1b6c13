use std::path::PathBuf;

use falsum_claims::ledger::{Anchor, Ledger, append};
use falsum_evidence::{Error, Finding, Outcome, Result};
use serde::Serialize;

use super::{DEFAULT_PATH, done_unless, has_failed, report, require_text, save, to_value};
use crate::FORMAT;

/// Which ledger to anchor.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct AnchorRequest {
    /// The ledger.
    pub ledger: PathBuf,
    /// Where to save the anchor.
    pub output: Option<PathBuf>,
}

impl Default for AnchorRequest {
    fn default() -> Self {
        Self { ledger: DEFAULT_PATH.into(), output: None }
    }
}

/// A ledger's state. As JSON, the report is itself an anchor.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct AnchorReport {
    /// The version of this report's fields.
    pub format: u32,
    /// The anchor, with `entry_count`, `head_seal`, `anchor_hash` and `chain_ok`.
    #[serde(flatten)]
    pub anchor: serde_json::Value,
    /// Where it was saved.
    pub output: Option<String>,
    /// The state of the chain.
    pub findings: Vec<Finding>,
}

report!(AnchorReport, |report| done_unless(has_failed(&report.findings), Outcome::Drift));

/// Records a ledger's state, to be kept where the ledger's owner can't change it.
pub fn anchor(request: &AnchorRequest) -> Result<AnchorReport> {
    let _guard = crate::guard_outputs();
    request.output.as_deref().map(falsum_data::output::check_writable).transpose()?;
    let ledger = Ledger::read_keeping(&request.ledger, |_| false)?.existing()?;
    let fields = Anchor::of(&ledger).to_fields(&ledger);
    // The file may hold an earlier anchor, which is the evidence of what happened to a broken chain.
    let output = request.output.as_ref().filter(|_| ledger.chain.is_intact());
    output.map(|path| save(&fields, path)).transpose()?;
    Ok(AnchorReport {
        format: FORMAT,
        anchor: to_value(&fields)?,
        output: output.map(|path| path.display().to_string()),
        findings: ledger.chain.findings(&request.ledger),
    })
}

/// Another ledger to bear witness to.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct PeerRequest {
    /// The ledger that the entry goes in.
    pub ledger: PathBuf,
    /// The other ledger.
    pub peer: PathBuf,
    /// What to call it: by default, its path.
    pub name: Option<String>,
}

impl PeerRequest {
    /// A witness to `peer`, in the usual ledger.
    pub fn new(peer: impl Into<PathBuf>) -> Self {
        Self { ledger: DEFAULT_PATH.into(), peer: peer.into(), name: None }
    }
}

/// The state of a peer, as it was sealed.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct PeerReport {
    /// The version of this report's fields.
    pub format: u32,
    /// The ledger that holds the entry.
    pub ledger: String,
    /// The peer's name.
    pub peer: String,
    /// How many entries it had.
    pub peer_entries: usize,
    /// The seal of its last.
    pub peer_head_seal: String,
    /// The seal of the new entry.
    pub seal: String,
    /// What was noticed.
    pub findings: Vec<Finding>,
}

report!(PeerReport, |_| Outcome::Done);

/// Seals another ledger's state into this one, so that cutting or rewriting the other shows.
pub fn peer(request: &PeerRequest) -> Result<PeerReport> {
    let name = request.name.clone().unwrap_or_else(|| request.peer.display().to_string());
    require_text("peer's name", &name)?;
    let peer = Ledger::read_keeping(&request.peer, |_| false)?.unbroken()?;
    if !peer.chain.is_intact() {
        return Err(Error::input("this ledger is missing or empty", "Check the path.").in_file(&request.peer));
    }
    let state = Anchor::of(&peer);
    let entry = append(&request.ledger, state.to_peer_witness(&name))?;
    Ok(PeerReport {
        format: FORMAT,
        ledger: request.ledger.display().to_string(),
        peer: name,
        peer_entries: state.entries,
        peer_head_seal: state.head,
        seal: entry.seal().to_owned(),
        findings: Vec::new(),
    })
}
