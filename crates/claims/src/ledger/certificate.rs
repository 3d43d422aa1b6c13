//! A sealed statement of where one claim stood in one state of a ledger.

use std::fmt;

use falsum_data::input::FileInput;
use falsum_evidence::wording::{listed, quoted};
use falsum_evidence::{Code, EvidenceClass, Finding, Level, Result};
use serde::{Serialize, Serializer};

use super::anchor::read_saved;
use super::entry::stamped_and_sealed;
use super::{Anchor, Continuity, Entry, History, Ledger, is_sealed, typed};
use crate::json::Fields;
use crate::probes;

/// What a certificate says of a claim. Where several apply, the earliest here wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Standing {
    /// The chain is broken, the claim is retracted or has drifted, or a check failed.
    Rejected,
    /// It was never registered, or its locked spec has yet to pass.
    Unverified,
    /// It passed, under criteria that were loosened after a result was seen.
    Amended,
    /// A claim that it rests on has fallen, or a check warned.
    CertifiedWithWarnings,
    /// Every check is clean.
    Certified,
}

impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Rejected => "REJECTED",
            Self::Unverified => "UNVERIFIED",
            Self::Amended => "AMENDED",
            Self::CertifiedWithWarnings => "CERTIFIED-WITH-WARNINGS",
            Self::Certified => "CERTIFIED",
        })
    }
}

impl Serialize for Standing {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A certificate, with the reasons for it.
#[derive(Debug, Clone)]
pub struct Certificate {
    /// Its verdict.
    pub standing: Standing,
    /// How the claim is known.
    pub evidence_class: EvidenceClass,
    /// Whether the claim passed only under loosened criteria.
    pub is_amended: bool,
    /// Everything that the verdict rests on.
    pub findings: Vec<Finding>,
    /// The sealed document.
    pub fields: Fields,
}

/// A result that the user typed in, and what the probes made of it.
#[derive(Debug, Clone)]
pub struct Audited {
    /// The figures.
    pub reported: Fields,
    /// The probes' findings.
    pub findings: Vec<Finding>,
}

impl Certificate {
    /// Judges the claim `id` by what `ledger` holds, and by an audit of its result if there is one.
    /// `of_files` is what was found in the files of the claim, and of those that it rests on.
    pub fn issue(ledger: &Ledger, id: &str, audited: Option<Audited>, of_files: Vec<Finding>) -> Self {
        let history = History::of(&ledger.entries);
        let (record, cascade) = (history.record(id), probes::cascade(&history, id));
        let mut findings = ledger.chain.findings(&ledger.path);
        findings.push(cascade.clone());
        findings.extend(sealed_results(&history, id));
        findings.extend(of_files);
        findings.extend(audited.iter().flat_map(|audited| audited.findings.iter().cloned()));

        let has = |level| findings.iter().any(|finding| finding.level == level);
        let is_amended = record.verdict_name() == Some("AMENDED");
        let awaits_a_pass = record.lock.is_some() && !is_amended && record.verdict_name() != Some("PASS");
        let standing = match () {
            _ if has(Level::Fail) => Standing::Rejected,
            _ if record.commitment().is_none() || awaits_a_pass => Standing::Unverified,
            _ if is_amended => Standing::Amended,
            _ if has(Level::Warn) => Standing::CertifiedWithWarnings,
            _ => Standing::Certified,
        };
        let evidence_class =
            if standing == Standing::Rejected { EvidenceClass::Unknown } else { history.evidence_class(id) };

        let anchor = Anchor::of(ledger);
        let fields = typed("certificate", id)
            .with("verdict", standing.to_string())
            .with("prereg_seal", record.commitment().map(Entry::seal))
            .with("prereg_seal_ok", record.commitment().map(|entry| is_sealed(&entry.fields)))
            .with("cascade", cascade.level.to_string())
            .with("chain_ok", ledger.chain.is_intact())
            .with("ledger_entries", anchor.entries)
            .with("head_seal", anchor.head)
            .with("anchor_hash", anchor.hash)
            .with("findings", audited.as_ref().map(|audited| tally(&audited.findings)))
            .with("evidence_class", evidence_class.name())
            .with("amended", is_amended)
            .with_optional("reported", audited.map(|audited| audited.reported))
            .with_optional("claim_verdict", record.verdict_name())
            .with_optional("attempts", record.verdict.and_then(|entry| entry.fields.count("attempts")));
        Self { standing, evidence_class, is_amended, findings, fields: stamped_and_sealed(fields) }
    }

    /// Checks each certificate in a file: its own seal, and whether `ledger`, whose state is `now`,
    /// continues the one that it was issued from.
    pub fn check_saved(file: &FileInput, ledger: &Ledger, now: &Anchor) -> Result<Vec<Finding>> {
        Ok(read_saved(file, "certificate")?.iter().map(|fields| check(fields, ledger, now)).collect())
    }
}

/// What the ledger's own verdicts say of the claim and of those that it rests on.
fn sealed_results(history: &History, id: &str) -> Vec<Finding> {
    let (record, name) = (history.record(id), quoted(id));
    let mut findings = Vec::new();
    if record.commitment().is_none() {
        findings.push(probes::unregistered(history, id));
    } else if record.lock.is_some() {
        let (level, state) = match record.verdict_name() {
            Some("PASS") => (Level::Ok, "passed"),
            Some("FAIL") => (Level::Fail, "failed"),
            Some("AMENDED") => {
                (Level::Warn, "is AMENDED: it passed under criteria loosened after a result was seen")
            }
            Some(_) => (Level::Warn, "is INCONCLUSIVE"),
            None => (Level::Warn, "has no verdict since its last lock or run. Run `falsum claim verdict`"),
        };
        findings.push(Finding::new(level, Code::ClaimVerdict, format!("The locked spec of {name} {state}.")));
    }
    if record.judge_run.is_some_and(|run| run.fields.count("findings_fail") > Some(0)) {
        findings.push(Finding::fail(
            Code::JudgeRun,
            format!("The last sealed judge run of {name} failed a check."),
        ));
    }
    let mut fallen = history.dependencies(id);
    fallen.retain(|claim| {
        let record = history.record(claim);
        record.commitment().is_none() || matches!(record.verdict_name(), Some("FAIL" | "AMENDED"))
    });
    if !fallen.is_empty() {
        let message = format!("{name} rests on what is unregistered, failed or AMENDED: {}.", listed(fallen));
        findings.push(Finding::warn(Code::WeakDependency, message));
    }
    findings
}

fn tally(findings: &[Finding]) -> Fields {
    let count = |levels: &[Level]| findings.iter().filter(|finding| levels.contains(&finding.level)).count();
    Fields::new()
        .with("ok", count(&[Level::Ok, Level::Info]))
        .with("warn", count(&[Level::Warn]))
        .with("fail", count(&[Level::Fail]))
}

fn check(fields: &Fields, ledger: &Ledger, now: &Anchor) -> Finding {
    const CODE: Code = Code::Certificate;
    let subject = format!("The certificate of {}", quoted(fields.text("claim_id").unwrap_or_default()));
    if !is_sealed(fields) {
        return Finding::fail(
            CODE,
            format!("{subject} doesn't match its seal: it was edited. Issue it again."),
        );
    }
    if fields.text("anchor_hash") == Some(&now.hash) {
        return Finding::ok(CODE, format!("{subject} matches its seal, and the ledger as it is now."));
    }
    // Measurement Mirror's certificates have no head, so of them only a shorter ledger is a sure sign.
    let then = Anchor::from_keys(fields, ["ledger_entries", "head_seal", "anchor_hash"]);
    match then.map(|then| then.compare(ledger, now, CODE, &subject)) {
        Some((Continuity::Replaced, finding)) => finding,
        None if fields.count("ledger_entries") > Some(now.entries as u64) => Finding::fail(
            CODE,
            format!("{subject} saw more entries than the ledger has: it was truncated or replaced."),
        ),
        _ => Finding::warn(
            CODE,
            format!("{subject} matches its seal, but the ledger has changed since. Issue it again."),
        ),
    }
}
