//! The report of `falsum judge qrels`.

use falsum_commands::judge::QrelsReport;
use falsum_evidence::wording::counted;

use super::score::spent;
use crate::{Cell, Document, Table, Tone, View};

impl View for QrelsReport {
    fn document(&self) -> Document {
        let runs = counted(self.runs.len(), "run", "runs");
        let mut document =
            Document::new(format!("Model-labelled qrels for the top {} of {runs}", self.depth));
        let (documents, queries) =
            (counted(self.graded, "document", "documents"), counted(self.queries, "query", "queries"));
        document.answer(
            Tone::Plain,
            format!("{} graded {documents} for {queries}. {}", self.llm, spent(&self.timings)),
        );
        if self.graded > 0 {
            let mut table = Table::new(["grade", "documents", "share"]);
            for (grade, &count) in self.grades.iter().enumerate() {
                table.row([
                    Cell::text(grade),
                    Cell::count(count),
                    Cell::percent(count as f64 / self.graded as f64),
                ]);
            }
            document.table(table);
        }
        if let Some(qrels) = &self.completed {
            document
                .paragraph(format!("Kept {} from {qrels}.", counted(self.kept, "judgement", "judgements")));
        }
        if let Some(output) = &self.output {
            document.paragraph(format!(
                "Wrote {output}, where each of the model's grades is marked as its own. `falsum judge agree` sets them \
                 against people's."
            ));
        }
        document
    }
}
