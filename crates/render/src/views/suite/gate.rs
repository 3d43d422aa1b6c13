use falsum_commands::gate::{Null, SuiteReport, SuiteRuling};
use falsum_evidence::Verdict;
use falsum_evidence::wording::counted;

use super::{MISSING, extent};
use crate::{Cell, Document, Table, Tone, View};

impl View for SuiteReport {
    fn document(&self) -> Document {
        let title = format!("Gate: {}, {} on {}", self.contents.suite, self.measure, extent(&self.contents));
        let mut document = Document::new(title);
        document.verdict(self.verdict, self.verdict, reason(self)).table(table(self));
        if self.runs.iter().any(|run| run.ruling.verdict != Verdict::Pass) {
            document.paragraph("To see why a run doesn't pass, give it and its qrels to `falsum gate`.");
        }
        document
    }
}

fn reason(report: &SuiteReport) -> String {
    let count = |verdict| report.runs.iter().filter(|run| run.ruling.verdict == verdict).count();
    if report.verdict == Verdict::Pass {
        return format!("Every run beats all four nulls by at least τ = {}.", report.tau);
    }
    format!(
        "Passed: {}. Failed: {}. Inconclusive: {}. Missing: {}.",
        counted(count(Verdict::Pass), "run", "runs"),
        count(Verdict::Fail),
        count(Verdict::Inconclusive),
        report.contents.missing_cells.len()
    )
}

fn table(report: &SuiteReport) -> Table {
    let missing = &report.contents.missing_cells;
    let has_seeds = report.runs.iter().any(|run| run.seed.is_some());
    let leading = ["collection", "system"].into_iter().chain(has_seeds.then_some("seed"));
    let mut table = Table::new(leading.chain(["verdict", "mean", "least Δ", "shuffle p"]));
    let names = |collection: &str, system: &str, seed: &Option<String>| {
        let seed = has_seeds.then(|| Cell::text(seed.as_deref().unwrap_or_default()));
        [Cell::text(collection), Cell::text(system)].into_iter().chain(seed)
    };
    for SuiteRuling { system, collection, seed, ruling, .. } in &report.runs {
        table.row(names(collection, system, seed).chain([
            Cell::text(ruling.verdict).toned(ruling.verdict),
            Cell::figure(ruling.real_mean),
            Cell::figure(Null::ALL.iter().map(|&null| ruling.deltas[null]).reduce(f64::min)).signed(),
            Cell::small(ruling.p_value),
        ]));
    }
    for cell in missing {
        table.row(
            names(&cell.collection, &cell.system, &cell.seed)
                .chain([Cell::text(MISSING).toned(Tone::Doubtful)]),
        );
    }
    table.note("The least Δ is the run's lead over the null that comes closest to it. Null C draws from the documents that are retrieved or judged.");
    table
}
