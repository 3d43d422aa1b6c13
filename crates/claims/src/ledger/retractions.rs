//! A copy of each retraction, in `LEDGER.retracted`.
//!
//! A chain that has lost its last lines is still valid, and a retraction is usually a claim's last line.
//! The copy shows the loss, as when version control brings back an older ledger.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use falsum_evidence::Result;

use super::write::add_line_to;
use super::{Chain, Entry, Writer, typed};
use crate::json::{self, Style};

/// Seals a retraction, and keeps its copy.
pub fn retract(ledger: &Path, claim_id: &str, reason: &str) -> Result<Entry> {
    let mut writer = Writer::open(ledger)?;
    let entry = writer.append(typed("retraction", claim_id).with("reason", reason))?;
    add_line_to(&copies_of(ledger), entry.fields.render(Style::SEALED).as_bytes())?;
    Ok(entry)
}

/// The seals of each claim's retractions.
#[derive(Default)]
pub(super) struct Copies(HashMap<String, Vec<String>>);

impl Copies {
    pub fn read(ledger: &Path) -> Result<Self> {
        let (path, mut copies) = (copies_of(ledger), Self::default());
        if !path.is_file() {
            return Ok(copies);
        }
        let text = falsum_data::input::read_text(&path)?;
        for copy in text.lines().filter_map(|line| json::parse(line).ok()) {
            let field = |key| Some(copy.as_object()?.text(key)?.to_owned());
            if let Some((claim, seal)) = field("claim_id").zip(field("seal")) {
                copies.0.entry(claim).or_default().push(seal);
            }
        }
        Ok(copies)
    }

    /// One for each claim is enough, so retracting it again mends a loss.
    pub fn are_in(&self, chain: &Chain) -> bool {
        self.0.values().all(|seals| seals.iter().any(|seal| chain.seals.contains(seal)))
    }
}

/// Beside the ledger itself, whichever link names it.
pub(super) fn copies_of(ledger: &Path) -> PathBuf {
    let real = ledger.is_symlink().then(|| falsum_data::output::real_path(ledger)).flatten();
    real.as_deref().unwrap_or(ledger).with_added_extension("retracted")
}
