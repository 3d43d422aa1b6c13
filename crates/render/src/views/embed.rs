//! The report of `falsum embed`.

use falsum_commands::embed::Report;
use falsum_evidence::wording::{counted, quoted};

use crate::{Document, Tone, View};

impl View for Report {
    fn document(&self) -> Document {
        let mut document = Document::new(format!("Embeddings of {}", self.input));
        let vectors =
            format!("{} of {} dimensions", counted(self.rows, "vector", "vectors"), self.dimensions);
        document.answer(
            Tone::Plain,
            format!(
                "{}. {} computed in {:.1} s; any others were cached or repeated.",
                self.output
                    .as_ref()
                    .map_or(format!("Made {vectors}"), |file| format!("Wrote {vectors} to {file}")),
                counted(self.timings.computed, "was", "were"),
                self.timings.seconds,
            ),
        );
        document.paragraph(format!("Model: {}.", self.model));
        if !self.prompt.is_empty() {
            document.paragraph(format!("Prompt: {}.", quoted(&self.prompt)));
        }
        document
    }
}
