//! `falsum ledger`: criteria sealed before the result, in a chain that shows any later edit.
//!
//! Every request has a `ledger` path, which starts as [`DEFAULT_PATH`].

mod anchor;
mod certify;
mod list;
mod negative;
mod register;
mod retract;
mod verify;
mod witness;

use std::path::Path;

use falsum_claims::json::{Fields, Style};
use falsum_evidence::{Error, Finding, Level, Outcome, Result};

pub use anchor::{AnchorReport, AnchorRequest, PeerReport, PeerRequest, anchor, peer};
pub use certify::{CertifyReport, CertifyRequest, certify};
pub use falsum_claims::ledger::{Continuity, DEFAULT_PATH, KillDirection, Standing};
pub use falsum_evidence::EvidenceClass;
pub use list::{ListReport, ListRequest, ListedClaim, list};
pub use negative::{NegativeRequest, negative};
pub use register::{LintReport, LintRequest, RegisterReport, RegisterRequest, lint, register};
pub use retract::{RetractReport, RetractRequest, retract};
pub use verify::{RepairReport, RepairRequest, VerifyReport, VerifyRequest, repair, verify};
pub use witness::{WitnessReport, WitnessRequest, witness};

use crate::report::report;

/// Blank text in a ledger would stay there for good.
fn require_text(what: &str, text: &str) -> Result<()> {
    match text.trim().is_empty() {
        true => Err(Error::usage(format!("the {what} is blank"), "Give one.")),
        false => Ok(()),
    }
}

fn has_failed(findings: &[Finding]) -> bool {
    findings.iter().any(|finding| finding.level == Level::Fail)
}

fn done_unless(is_bad: bool, outcome: Outcome) -> Outcome {
    if is_bad { outcome } else { Outcome::Done }
}

fn to_value(fields: &Fields) -> Result<serde_json::Value> {
    serde_json::to_value(fields).map_err(Error::unexpected)
}

/// Saves an anchor or a certificate as one line.
fn save(fields: &Fields, path: &Path) -> Result<()> {
    falsum_data::output::write_bytes(path, (fields.render(Style::SEALED) + "\n").as_bytes())
}
