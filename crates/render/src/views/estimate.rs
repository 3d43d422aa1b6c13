//! `falsum estimate`.

use falsum_commands::estimate::{Figures, Report};
use falsum_evidence::Verdict;

use super::score::{add_marked, shaded};
use crate::{Cell, Document, Forest, Table, Tone, View};

impl View for Report {
    fn document(&self) -> Document {
        let figures = &self.overall;
        let mut document = Document::new(format!("The stop rate of {}", self.labels.table));
        match self.verdict {
            Some(verdict) => document.verdict(verdict, verdict, reason(self, verdict)),
            None => document.answer(Tone::Plain, summary(self)),
        };

        let mut table = Table::new(["from", "stop rate", "rows"]);
        let rows = figures.labelled + figures.unlabelled;
        let scored = Cell::count(rows - figures.unscored);
        table.row([Cell::text("labels and critic"), combined(figures).strong(), Cell::count(rows)]);
        table.row([Cell::text("labels only"), labels_only(figures), Cell::count(figures.labelled)]);
        table.row([Cell::text("critic's mean score"), Cell::percent(figures.critic_mean), scored.clone()]);
        table.row([Cell::text("critic's votes"), Cell::percent(figures.critic_rate), scored]);
        table.note(format!(
            "Intervals have {} confidence{}. The critic's own figures carry its bias, so they have none.",
            super::level(self.confidence),
            if self.is_drawn { "" } else { " if the labelled rows are a random sample" }
        ));
        document.table(table);
        if !self.slices.is_empty() {
            document.heading("Slices").table(slices(self));
        }
        document.plot(forest(self));
        let texts = self.worst.iter().map(|answer| shaded(answer, Tone::Bad, &format!("by {}", self.critic)));
        add_marked(&mut document, "The likeliest bad answers", texts.collect());
        document
    }
}

fn combined(figures: &Figures) -> Cell {
    Cell::percent(figures.estimate).within(figures.ci)
}

fn labels_only(figures: &Figures) -> Cell {
    Cell::percent(figures.labels_only).within(figures.labels_only_ci)
}

fn summary(report: &Report) -> String {
    let figures = &report.overall;
    let rate = format!("{} of the items should be stopped.", combined(figures).shown());
    match figures.effective_labels.filter(|_| figures.weight > Some(0.0)) {
        Some(worth) => {
            format!("{rate} With {}, {} labels are worth about {worth:.0}.", report.critic, figures.labelled)
        }
        None => rate,
    }
}

fn reason(report: &Report, verdict: Verdict) -> String {
    let (Some(max), Some(_)) = (report.max, report.overall.estimate) else {
        return "The labelled rows aren't a random sample, so they can't give the rate.".into();
    };
    let (max, rate) = (Cell::percent(max).shown(), combined(&report.overall).shown());
    match verdict {
        Verdict::Pass => format!("{rate} of the items should be stopped, which is under {max}."),
        Verdict::Fail => format!("{rate} of the items should be stopped, which is over {max}."),
        _ => {
            let advice = next_round(report.more_labels, "labels", report.round, report.is_drawn);
            format!("{rate} of the items should be stopped, which may be under or over {max}. {advice}")
        }
    }
}

/// What would settle an INCONCLUSIVE, without being a second chance to be wrong.
pub(super) fn next_round(more: Option<usize>, unit: &str, round: u8, is_drawn: bool) -> String {
    let next = round.saturating_add(1);
    match (more, is_drawn) {
        (None, _) => "Labelling the rest of this table would probably not settle it.".into(),
        (Some(more), true) => {
            format!(
                "About {more} more {unit} would settle it: draw them with `falsum sample --labels SHEET -n {more}`."
            )
        }
        (Some(more), false) => format!(
            "About {more} more {unit} on random rows would settle it. Then add `--round {next}`, which allows for \
             asking again."
        ),
    }
}

fn slices(report: &Report) -> Table {
    let mut table =
        Table::new(["slice", "stop rate", "labels only", "critic's mean", "labelled", "unlabelled"]);
    for slice in &report.slices {
        let figures = &slice.figures;
        table.row([
            Cell::text(&slice.key),
            combined(figures),
            labels_only(figures),
            Cell::percent(figures.critic_mean),
            Cell::count(figures.labelled),
            Cell::count(figures.unlabelled),
        ]);
    }
    table.mark_as_main();
    table
}

fn forest(report: &Report) -> Forest {
    let figures = &report.overall;
    let overall = [
        ("labels and critic".to_owned(), figures.estimate.zip(figures.ci)),
        ("labels only".to_owned(), figures.labels_only.zip(figures.labels_only_ci)),
        ("critic's mean score".to_owned(), figures.critic_mean.map(|mean| (mean, [mean; 2]))),
    ];
    let slices = report
        .slices
        .iter()
        .map(|slice| (slice.key.to_string(), slice.figures.estimate.zip(slice.figures.ci)));
    let mut forest = Forest::new("Estimates of the stop rate", "share of items that should be stopped");
    forest.against(report.max.unwrap_or(0.0));
    for (name, row) in overall.into_iter().chain(slices) {
        if let Some((value, interval)) = row {
            forest.row(name, value, interval, Tone::Plain);
        }
    }
    forest
}
