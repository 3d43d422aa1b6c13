//! The report of `falsum fuse`.

use falsum_commands::fuse::{Norm, Report, Tuned};
use falsum_evidence::wording::{counted, shell_word};

use crate::{Cell, Document, Table, Tone, View};

impl View for Report {
    fn document(&self) -> Document {
        let rule = match self.norm {
            None => "reciprocal rank",
            Some(Norm::Z) => "the sum of z-scores",
            Some(_) => "the sum of min-max scores",
        };
        let mut document = Document::new(format!("Fusion of {} runs, by {rule}", self.runs.len()));
        let tuned = self.tuned.as_ref();
        let header = ["run", "queries", "weight"].map(String::from);
        let mut parts = Table::new(header.into_iter().chain(tuned.map(|tuned| tuned.measure.to_string())));
        for (number, run) in self.runs.iter().enumerate() {
            let cells =
                [Cell::text(&run.name), Cell::count(run.queries), Cell::figure(run.weight).decimals(2)];
            parts.row(cells.into_iter().chain(tuned.map(|tuned| Cell::figure(tuned.alone[number]))));
        }
        document.table(parts);
        let mut best = 0;
        if let Some(tuned) = tuned {
            document.table(figures(tuned));
            best = (0..tuned.alone.len())
                .max_by(|&a, &b| tuned.alone[a].total_cmp(&tuned.alone[b]))
                .unwrap_or(0);
            let [honest, alone] = [tuned.honest, tuned.alone[best]].map(|mean| Cell::figure(mean).shown());
            let (measure, name) = (tuned.measure, &self.runs[best].name);
            document.page_answer(
                Tone::Plain,
                format!("Out of fold, the fusion has {measure} {honest}. The best run, {name}, has {alone}."),
            );
        } else {
            document.page_answer(Tone::Plain, format!("{} runs are fused, by {rule}.", self.runs.len()));
        }
        if let Some(output) = &self.output {
            let which = if tuned.is_some() { ", the out-of-fold run" } else { "" };
            let (best, qrels) = (&self.runs[best], tuned.map_or("QRELS", |tuned| &tuned.qrels));
            let words = [qrels, best.file.as_ref().unwrap_or(&best.name), output].map(shell_word);
            document.paragraph(format!("Wrote {output}{which}. To test whether it beats {}:", best.name));
            document.verbatim([format!("falsum compare {}", words.join(" "))]);
        }
        document
    }
}

fn figures(tuned: &Tuned) -> Table {
    let mut table =
        Table::new(["fused with".to_owned(), tuned.measure.to_string(), "against the best run".to_owned()]);
    let best = tuned.alone.iter().copied().fold(f64::MIN, f64::max);
    for (weights, mean) in [
        ("equal weights", tuned.equal_weights),
        ("weights tuned on other queries (honest)", tuned.honest),
        ("weights tuned on the same queries (flattering)", tuned.flattering),
    ] {
        table.row([Cell::text(weights), Cell::figure(mean), Cell::figure(mean - best).signed()]);
    }
    table.mark_as_main().note(format!(
        "Report the honest figure. It is over {} in {} folds, each with the best of {} sets of weights on the \
         other folds. The weights above are the best on all of them: use those for new queries.",
        counted(tuned.queries, "judged query", "judged queries"),
        tuned.folds.len(),
        tuned.candidates
    ));
    table
}
