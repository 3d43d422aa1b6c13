//! `falsum data`.

use falsum_commands::data::{Report, Status};

use crate::{Cell, Document, Table, Tone, View};

impl View for Report {
    fn document(&self) -> Document {
        let mut table = Table::new(["data set", "status", "folder"]);
        for set in &self.datasets {
            let tone = if set.status == Status::Absent { Tone::Plain } else { Tone::Good };
            let status = Cell::text(format!("{:?}", set.status).to_lowercase()).toned(tone);
            let folder = set.folder.as_ref().map(|folder| folder.display().to_string());
            table.row([Cell::text(&set.name), status, Cell::text(folder.unwrap_or_default())]);
        }
        if self.datasets.iter().any(|set| set.status == Status::Absent) {
            table.note("`falsum data get NAME` downloads one. --json gives each file's address and SHA-256.");
        }
        let mut document = Document::new("Data sets");
        let statuses = self.datasets.iter().map(|set| format!("{:?}", set.status).to_lowercase());
        document.page_answer(Tone::Plain, super::tally("data set", statuses));
        document.table(table);
        for set in &self.datasets {
            document.paragraph(format!(
                "{}: {}. By {}. Licence: {}.",
                set.name, set.description, set.credit, set.licence
            ));
        }
        document
    }
}
