//! The report of `falsum rerank`.

use falsum_commands::rerank::Report;
use falsum_evidence::wording::{counted, shell_word};

use crate::{Document, Tone, View};

impl View for Report {
    fn document(&self) -> Document {
        let mut document = Document::new(format!("Reranking of {}", self.first_stage));
        let (queries, hits) = (counted(self.queries, "query", "queries"), counted(self.hits, "hit", "hits"));
        let written = self.output.as_ref().map(|output| format!(" Wrote {output}.")).unwrap_or_default();
        let done = format!("Reordered {hits}: up to {} for each of {queries}.{written}", self.depth);
        // The gate's verdict is the answer, if there is one.
        match self.gate {
            Some(_) => document.paragraph(done),
            None => document.answer(Tone::Plain, done),
        };
        document.paragraph(self.model.to_string());
        if let Some(gate) = &self.gate {
            document.paragraph(format!("The gate, on {}:", gate.measure)).append(gate.document());
        } else if let Some(output) = &self.output {
            let [run, candidates] = [output, &self.first_stage].map(|name| shell_word(name));
            document.paragraph("To test that it beats its candidates, both shuffled and in their own order:");
            document.verbatim([format!("falsum gate QRELS {run} --candidates {candidates}")]);
        }
        document
    }
}
