use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use falsum_claims::ledger::{Anchor, Certificate, Ledger, set_torn_line_aside};
use falsum_data::input::FileInput;
use falsum_evidence::wording::{did_you_mean, quoted};
use falsum_evidence::{Code, Error, Finding, Level, Outcome, Result, Verdict};
use serde::Serialize;

use super::{Continuity, DEFAULT_PATH, done_unless, has_failed, report};
use crate::FORMAT;

/// A ledger, and the outside records to hold it against.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct VerifyRequest {
    /// The ledger.
    pub ledger: PathBuf,
    /// Files of anchors that were taken of it.
    pub anchors: Vec<FileInput>,
    /// Files of certificates that were issued from it.
    pub certificates: Vec<FileInput>,
    /// Ledgers that it has borne witness to. One needs a name only if it has moved and isn't the only peer.
    pub peers: Vec<(Option<String>, PathBuf)>,
}

impl Default for VerifyRequest {
    fn default() -> Self {
        Self { ledger: DEFAULT_PATH.into(), anchors: Vec::new(), certificates: Vec::new(), peers: Vec::new() }
    }
}

/// Whether a ledger is as it was written.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct VerifyReport {
    /// The version of this report's fields.
    pub format: u32,
    /// The ledger.
    pub ledger: String,
    /// FAIL if any finding is.
    pub verdict: Verdict,
    /// Whether it has entries, and every seal and link holds.
    pub chain_ok: bool,
    /// How many entries it has.
    pub entries: usize,
    /// The seal of the last.
    pub head_seal: Option<String>,
    /// How it compares with each anchor, in order.
    pub anchors: Vec<Continuity>,
    /// Each fault, with its line.
    pub findings: Vec<Finding>,
}

report!(VerifyReport, |report| done_unless(report.verdict == Verdict::Fail, Outcome::Drift));

/// Recomputes every seal and follows every link, then checks the outside records.
pub fn verify(request: &VerifyRequest) -> Result<VerifyReport> {
    let mut ledger =
        Ledger::read_keeping(&request.ledger, |fields| fields.text("_type") == Some("peer_witness"))?;
    let mut findings = ledger.chain.findings(&request.ledger);
    let mut anchors = Vec::new();
    if request.anchors.is_empty() && request.certificates.is_empty() {
        // With a record that it once existed, a missing ledger is tampering. Without, it is a wrong path.
        ledger = ledger.existing()?;
    } else {
        let now = Anchor::of(&ledger);
        for file in &request.anchors {
            let witness = format!("The anchor in {}", file.name().display());
            for anchor in Anchor::read_all(file)? {
                let (continuity, finding) = anchor.compare(&ledger, &now, Code::Anchor, &witness);
                anchors.push(continuity);
                findings.push(finding);
            }
        }
        for file in &request.certificates {
            findings.extend(Certificate::check_saved(file, &ledger, &now)?);
        }
    }
    for (name, path) in &request.peers {
        findings.extend(check_peer(&ledger, name.as_deref(), path)?);
    }
    Ok(VerifyReport {
        format: FORMAT,
        ledger: request.ledger.display().to_string(),
        verdict: if has_failed(&findings) { Verdict::Fail } else { Verdict::Pass },
        chain_ok: ledger.chain.is_intact(),
        entries: ledger.chain.seals.len(),
        head_seal: ledger.chain.head().map(str::to_owned),
        anchors,
        findings,
    })
}

fn check_peer(ledger: &Ledger, name: Option<&str>, path: &Path) -> Result<Vec<Finding>> {
    let witnessed: Vec<_> = ledger.entries.iter().filter_map(Anchor::from_peer_witness).collect();
    let names: BTreeSet<_> = witnessed.iter().map(|&(name, _)| name).collect();
    let by_path = path.display().to_string();
    let name = name.or(names.first().copied().filter(|_| names.len() == 1)).unwrap_or(&by_path);
    if !names.contains(name) {
        let remedy = format!("Give it as NAME=FILE. {}", did_you_mean(name, &names));
        return Err(Error::usage(format!("no peer called {} is witnessed here", quoted(name)), remedy)
            .in_file(&ledger.path));
    }
    let peer = Ledger::read_keeping(path, |_| false)?;
    let (now, witness) = (Anchor::of(&peer), format!("The witness to {}", quoted(name)));
    let states = witnessed.iter().filter(|(peer, _)| *peer == name);
    let compared = states.map(|(_, then)| then.compare(&peer, &now, Code::Peer, &witness).1);
    let mut findings = peer.chain.findings(path);
    findings.retain(|finding| finding.level == Level::Fail);
    // Of equals this takes the last, which is the latest witness.
    findings.extend(compared.max_by_key(|finding| finding.level));
    Ok(findings)
}

/// Which ledger to repair.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RepairRequest {
    /// The ledger.
    pub ledger: PathBuf,
}

impl Default for RepairRequest {
    fn default() -> Self {
        Self { ledger: DEFAULT_PATH.into() }
    }
}

/// What a repair moved, and the state of the chain after it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct RepairReport {
    /// The version of this report's fields.
    pub format: u32,
    /// The ledger.
    pub ledger: String,
    /// The file that the torn line was added to, if there was one.
    pub set_aside: Option<String>,
    /// How many entries the ledger has.
    pub entries: usize,
    /// The state of the chain.
    pub findings: Vec<Finding>,
}

report!(RepairReport, |report| done_unless(has_failed(&report.findings), Outcome::Drift));

/// Moves a torn last line to a file beside the ledger. Nothing else is ever changed.
pub fn repair(request: &RepairRequest) -> Result<RepairReport> {
    let set_aside = set_torn_line_aside(&request.ledger)?.map(|path| path.display().to_string());
    let chain = Ledger::read_keeping(&request.ledger, |_| false)?.chain;
    let mut findings = chain.findings(&request.ledger);
    findings.retain(|finding| finding.code != Code::EmptyLedger);
    let ledger = request.ledger.display().to_string();
    Ok(RepairReport { format: FORMAT, ledger, set_aside, entries: chain.seals.len(), findings })
}
