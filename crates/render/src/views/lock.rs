//! The reports of `falsum lock`.

use falsum_commands::lock::{CheckReport, Report};
use falsum_evidence::wording::{counted, shell_word};

use crate::{Cell, Document, Table, Tone, View};

impl View for Report {
    fn document(&self) -> Document {
        let mut document = Document::new(format!("State lock of {}", self.folder));
        let files = falsum_evidence::wording::counted(self.lock.files.len(), "file is", "files are");
        document.page_answer(Tone::Plain, format!("{files} locked, so a later change to any will show."));
        let mut table = Table::new(["files", "bytes", "commit", "score"]);
        table.row([
            Cell::count(self.lock.files.len()),
            Cell::count(self.bytes as usize),
            Cell::text(self.lock.git.as_ref().map_or("none", |git| &git.commit)),
            Cell::figure(self.lock.score),
        ]);
        document.table(table);
        if let Some(output) = &self.output {
            document.paragraph(format!("Wrote {output}. Commit it, and check it before you report a score:"));
            document.verbatim([format!(
                "falsum lock {} --check {}",
                shell_word(&self.folder),
                shell_word(output)
            )]);
        }
        document
    }
}

impl View for CheckReport {
    fn document(&self) -> Document {
        let mut document = Document::new(format!("State of {}", self.folder));
        let mut table = Table::new(["change", "file"]);
        let changes = [
            ("added", &self.drift.added),
            ("removed", &self.drift.removed),
            ("changed", &self.drift.changed),
        ];
        for (change, files) in changes {
            for file in files {
                table.row([Cell::text(change).toned(Tone::Bad), Cell::text(file)]);
            }
        }
        match self.matches {
            true => document.verdict(
                Tone::Good,
                "MATCH",
                format!("{} as locked.", counted(self.locked_files, "file is", "files are")),
            ),
            false => document.verdict(Tone::Bad, "DRIFT", "This is not the state that was locked."),
        };
        if !self.drift.is_empty() {
            document.table(table);
        }
        document
    }
}
