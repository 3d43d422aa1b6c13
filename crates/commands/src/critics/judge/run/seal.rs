//! A judge's result as an entry in a ledger, with the fields that Measurement Mirror gives it.

use std::path::PathBuf;

use falsum_claims::ledger;
use falsum_evidence::{Level, Result};

use super::RunReport;

/// Where to record the result.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Seal {
    /// The ledger, which is created if need be.
    pub ledger: PathBuf,
    /// The claim that the entry is about.
    pub claim_id: String,
}

impl Seal {
    /// An entry about this claim, in this ledger.
    pub fn new(ledger: impl Into<PathBuf>, claim_id: impl Into<String>) -> Self {
        Self { ledger: ledger.into(), claim_id: claim_id.into() }
    }

    /// Returns the new entry's seal.
    pub(super) fn append(&self, report: &RunReport, unparsed_items: usize) -> Result<String> {
        let (check, overall) = (&report.check, &report.check.overall);
        let all = overall.checks.iter().chain(check.slices.iter().flat_map(|slice| &slice.checks.checks));
        let count = |level: Level| all.clone().filter(|check| check.finding.level == level).count();
        let rate = |code| overall.get(code)?.figure.map(|rate| (rate * 1e4).round_ties_even() / 1e4);
        let fields = ledger::typed("judge_run", &self.claim_id)
            .with("n_items", overall.items)
            .with("runs", report.repeats)
            .with("pairwise", check.pairwise)
            .with("parse_failures", unparsed_items)
            .with("findings_ok", count(Level::Ok))
            .with("findings_warn", count(Level::Warn))
            .with("findings_fail", count(Level::Fail))
            .with_optional("flip_count", overall.get("judge-consistency").and_then(|flips| flips.count))
            .with_optional("flip_rate", rate("judge-consistency"))
            .with_optional("a_win_rate", rate("judge-bias"))
            .with_optional("swap_lock_rate", rate("judge-swap"))
            .with("model", report.llm.name.as_str())
            .with_optional("prompt_sha256", report.prompt_sha256.as_deref());
        Ok(ledger::append(&self.ledger, fields)?.seal().to_owned())
    }
}
