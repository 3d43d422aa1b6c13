//! The report of `falsum sample --qrels`.

use falsum_commands::judging::Report;
use falsum_evidence::wording::{counted, listed};

use crate::{Cell, Document, Table, Tone, View};

impl View for Report {
    fn document(&self) -> Document {
        let rows = counted(self.rows, "document", "documents");
        let mut document = Document::new(match self.chosen_queries.len() {
            0 => format!("To judge: {rows}"),
            chosen => format!("To judge: {rows}, for {chosen} of {} queries", self.queries),
        });
        document.page_answer(Tone::Plain, format!("People should judge {rows} next."));
        if !self.chosen_queries.is_empty() {
            document.paragraph(format!("Drawn at random: {}.", listed(&self.chosen_queries)));
        }
        document.paragraph(match (&self.output, self.chosen_queries.is_empty()) {
            (None, _) => "Give `--output` to write them as a table for people to fill in.".into(),
            (Some(path), false) => {
                format!("Have people fill in every grade of {path}, and give it as `--human`.")
            }
            (Some(path), true) => {
                format!("Have people fill in the grades of {path}, and add them to {}.", self.qrels)
            }
        });
        if self.unjudged.is_empty() {
            document.paragraph(format!(
                "No unjudged document in the top {} could move {}.",
                self.depth, self.measure
            ));
            return document;
        }
        let mut table = Table::new(["query", "document", "run", "swing"]);
        for one in &self.unjudged {
            let names = [&one.query, &one.document, &one.run].map(Cell::text);
            table.row(names.into_iter().chain([Cell::small(one.swing).signed()]));
        }
        let moved = if self.runs.len() > 1 { format!("lead over {}", self.runs[0]) } else { "mean".into() };
        table.note(format!(
            "Of {} in the top {}. The swing is how the run's {moved} on {} would change if the document got the highest grade.",
            counted(self.unjudged_count, "unjudged document", "unjudged documents"),
            self.depth,
            self.measure
        ));
        document.heading("The unjudged documents that matter most").table(table);
        document
    }
}
