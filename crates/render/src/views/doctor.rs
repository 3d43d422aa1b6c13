//! The report of `falsum doctor`.

use falsum_commands::doctor::Report;

use crate::{Document, Tone, View};

impl View for Report {
    fn document(&self) -> Document {
        let mut document = Document::new(format!("Falsum {}", self.version));
        document.page_answer(
            Tone::Plain,
            super::tally("check", self.findings.iter().map(|finding| finding.level)),
        );
        document.findings(&self.findings);
        document
    }
}
