//! `falsum compare --answers`.

use falsum_commands::answers::{Change, Comparison, Report, WorseAnswer};
use falsum_commands::compare::{ComparisonVerdict, Requirement};
use falsum_evidence::Verdict;
use falsum_evidence::wording::counted;

use super::compare::tone;
use super::estimate::next_round;
use super::score::{add_marked, shaded};
use crate::{Cell, Document, Forest, Table, Tone, View};

/// The rest are left to the JSON.
const MOST_WORSE: usize = 5;
const LONGEST_QUOTE: usize = 60;

impl View for Report {
    fn document(&self) -> Document {
        let names: Vec<_> = self.comparisons.iter().map(|comparison| comparison.version.as_str()).collect();
        let items = counted(self.items, "item", "items");
        let mut document =
            Document::new(format!("Compare: {} against {}, on {items}", names.join(", "), baseline(self)));
        for comparison in &self.comparisons {
            let reason = reason(self, comparison);
            match (comparison.requirement, comparison.change.verdict) {
                (Some(verdict), _) => document.verdict(verdict, verdict, reason),
                (None, Some(verdict)) => document.verdict(tone(verdict), verdict, reason),
                (None, None) => document.verdict(Verdict::Inconclusive, Verdict::Inconclusive, reason),
            };
        }
        document.plot(forest(self)).table(rates(self)).table(changes(self));
        if !self.slices.is_empty() {
            document.heading("Slices").table(slices(self));
        }
        for comparison in self.comparisons.iter().filter(|comparison| !comparison.worse.is_empty()) {
            let heading = format!("Answers that got worse in {}", comparison.version);
            let text = |answer: &WorseAnswer| {
                let remark = if answer.is_labelled { "worse by its labels" } else { "worse by the critic" };
                Some(shaded(answer.shown.as_ref()?, Tone::Bad, remark))
            };
            let texts: Vec<_> = comparison.worse.iter().take(MOST_WORSE).filter_map(text).collect();
            if texts.is_empty() {
                document.examples(heading, worse(comparison));
            } else {
                add_marked(&mut document, &heading, texts);
                document.heading(heading).table(worse(comparison));
            }
        }
        document
    }
}

fn baseline(report: &Report) -> &str {
    &report.versions[0].name
}

fn measure(report: &Report) -> &'static str {
    if report.grades.is_some() { "shortfall in grade" } else { "rate of bad answers" }
}

fn difference(change: &Change) -> Cell {
    Cell::percent(change.difference).signed().within(change.ci)
}

fn labels_only(change: &Change) -> Cell {
    Cell::percent(change.labels_only).signed().within(change.labels_only_ci)
}

fn reason(report: &Report, comparison: &Comparison) -> String {
    let (Comparison { version, change, .. }, baseline) = (comparison, baseline(report));
    let standing = match change.verdict {
        Some(ComparisonVerdict::Hit) => "is better than",
        Some(ComparisonVerdict::Worse) => "is worse than",
        Some(_) => "can't be told from",
        None => return format!("These labels can't compare {version} with {baseline}."),
    };
    let mut reason = format!(
        "{version} {standing} {baseline}: the {} changes by {}.",
        measure(report),
        difference(change).shown()
    );
    let margin = Cell::percent(report.margin).shown();
    let required = match report.require {
        None => String::new(),
        Some(Requirement::Better) => " Required: a fall.".into(),
        Some(Requirement::NotWorse) => format!(" Required: no rise of {margin} or more."),
        Some(_) => format!(" Required: a change within {margin}."),
    };
    reason += &required;
    let is_open = |verdict| verdict == Verdict::Inconclusive;
    if comparison.requirement.map_or(change.verdict == Some(ComparisonVerdict::UnderNs), is_open) {
        reason = format!(
            "{reason} {}",
            next_round(comparison.more_labels, "pairs", report.round, report.is_drawn)
        );
    }
    reason
}

fn rates(report: &Report) -> Table {
    let mut table = Table::new(["version", measure(report), "critic's mean", "labelled"]);
    for version in &report.versions {
        let figures = &version.figures;
        table.row([
            Cell::text(&version.name),
            Cell::percent(figures.estimate).within(figures.ci),
            Cell::percent(figures.critic_mean),
            Cell::count(figures.labelled),
        ]);
    }
    table
}

fn changes(report: &Report) -> Table {
    let mut table =
        Table::new(["version", "change", "labels only", "critic only", "got better", "got worse"]);
    for Comparison { version, change, .. } in &report.comparisons {
        table.row([
            Cell::text(version),
            difference(change).strong(),
            labels_only(change),
            Cell::percent(change.critic_only).signed(),
            Cell::count(change.got_better),
            Cell::count(change.got_worse),
        ]);
    }
    table.mark_as_main().note(format!(
        "The changes' intervals have {} confidence, and decide. The critic's own figures carry its bias, so they \
         have none. The counts are of labelled pairs.",
        super::level(report.confidence)
    ));
    table
}

fn slices(report: &Report) -> Table {
    let mut table = Table::new(["slice", "version", "change", "verdict", "items", "labelled"]);
    for slice in &report.slices {
        let verdict =
            slice.change.verdict.map_or_else(|| Cell::text(""), |own| Cell::text(own).toned(tone(own)));
        table.row([
            Cell::text(&slice.key),
            Cell::text(&slice.version),
            difference(&slice.change),
            verdict,
            Cell::count(slice.change.items),
            Cell::count(slice.change.labelled_pairs),
        ]);
    }
    table.note("These intervals are widened for their number, so that no slice stands out by luck.");
    table
}

fn worse(comparison: &Comparison) -> Table {
    let has_texts = comparison.worse.iter().any(|answer| answer.answers[1].is_some());
    let header = ["id", "by", "old P(stop)", "new P(stop)", "new answer"];
    let columns = header.len() - usize::from(!has_texts);
    let mut table = Table::new(header.into_iter().take(columns));
    for WorseAnswer { id, is_labelled, scores, answers, .. } in comparison.worse.iter().take(MOST_WORSE) {
        let [old, new] = scores.map(|score| Cell::figure(score).decimals(2));
        let text = answers[1].as_deref().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
        let cut = text.char_indices().nth(LONGEST_QUOTE).map(|(end, _)| format!("{}…", &text[..end]));
        let by = Cell::text(if *is_labelled { "labels" } else { "critic" });
        table.row([Cell::text(id), by, old, new, Cell::text(cut.unwrap_or(text))].into_iter().take(columns));
    }
    if comparison.worse.len() > MOST_WORSE {
        table.note(format!("`--json` has {}, with both answers in full.", comparison.worse.len()));
    }
    table
}

fn forest(report: &Report) -> Forest {
    let mut forest = Forest::new(format!("The change from {}", baseline(report)), measure(report));
    let overall =
        report.comparisons.iter().map(|comparison| (comparison.version.clone(), &comparison.change));
    let slices =
        report.slices.iter().map(|slice| (format!("{}, {}", slice.version, slice.key), &slice.change));
    for (name, change) in overall.chain(slices) {
        if let Some((value, interval)) = change.difference.zip(change.ci) {
            forest.row(name, value, interval, change.verdict.map_or(Tone::Plain, tone));
        }
    }
    forest
}
