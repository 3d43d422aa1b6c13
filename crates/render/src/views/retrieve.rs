//! The report of `falsum retrieve`.

use falsum_commands::retrieve::Report;
use falsum_evidence::wording::shell_word;

use crate::{Cell, Document, Table, Tone, View};

impl View for Report {
    fn document(&self) -> Document {
        let mut document = Document::new(format!("Retrieval from {}", self.corpus));
        document.page_answer(
            Tone::Plain,
            format!(
                "Each of {} queries has its top {} of {} documents.",
                self.queries, self.k, self.documents
            ),
        );
        let method = match self.rerank_depth {
            Some(depth) => format!("{}, top {depth} reranked", self.method),
            None => self.method.to_string(),
        };
        let mut table = Table::new(["method", "documents", "passages", "queries", "k"]);
        let counts = [self.documents, self.passages, self.queries, self.k].map(Cell::count);
        table.row([Cell::text(method)].into_iter().chain(counts));
        document.table(table);
        for model in &self.models {
            document.paragraph(model.to_string());
        }
        if let Some(similarity) = self.similarity {
            let source = match (&self.embeddings, &self.server) {
                (Some([documents, queries]), _) => format!("{documents} and {queries}"),
                (_, server) => server.as_ref().map(ToString::to_string).unwrap_or_default(),
            };
            document.paragraph(format!(
                "Vectors from {source}, by {} similarity.",
                format!("{similarity:?}").to_lowercase()
            ));
        }
        if let Some(output) = &self.output {
            let files =
                format!("{} {}", shell_word(self.qrels.as_deref().unwrap_or("QRELS")), shell_word(output));
            document.paragraph(format!("Wrote {output}. To score it, and to test that it reads the query:"));
            let candidates = if self.rerank_depth.is_some() { " --candidates FIRST_STAGE" } else { "" };
            document.verbatim([
                format!("falsum eval {files}"),
                format!("falsum gate {files} --pool-size {}{candidates}", self.documents),
            ]);
            if let Some(depth) = self.rerank_depth {
                document.paragraph(format!(
                    "FIRST_STAGE is the run that this command writes without `--rerank` and with `-k {}`. \
                     Without it, the gate would pass even a reranker that only shuffles.",
                    depth.max(self.k)
                ));
            }
        }
        document
    }
}
