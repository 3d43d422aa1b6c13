mod paper;
mod plots;
mod tables;

use falsum_commands::compare::{Comparison, ComparisonVerdict, Report, Requirement};
use falsum_evidence::Verdict;
use falsum_evidence::wording::counted;

use super::confidence;
use crate::{Cell, Document, Tone, View};

/// With more comparisons than this, the queries that moved most are left to the JSON.
const MOST_WITH_MOVERS: usize = 3;

impl View for Report {
    fn document(&self) -> Document {
        let mut document = Document::new(title(self));
        if let (Some(verdict), Some(required)) = (self.verdict, self.require) {
            document.verdict(verdict, verdict, requirement_reason(self, verdict, required));
            document.table(tables::bounds(self));
        } else if let [only] = &self.comparisons[..] {
            document.verdict(tone(only.figures.verdict), only.figures.verdict, reason(only));
        }
        if is_lower_better(self) {
            document.paragraph("Lower is better, so each difference is the baseline's score less the run's.");
        }
        document.table(paper::table(self));
        document.heading("Differences").table(tables::differences(self)).plot(plots::forest(self));
        for chart in plots::per_query(self) {
            document.plot(chart);
        }
        if self.require.is_none() {
            document.heading("What these queries can detect").table(tables::power(self));
        }
        let erasable = self.require.is_none()
            && self.comparisons.iter().any(|comparison| comparison.figures.erasing_failure.is_some());
        if self.qrels.is_some() || erasable {
            document.heading("What could overturn it");
        }
        if erasable {
            document.table(tables::erasing_failures(self));
        }
        if self.qrels.is_some() {
            document.table(tables::other_readings(self)).table(tables::doubts(self));
        }
        if let Some(by) = &self.by {
            document.heading(format!("By {by}")).table(tables::groups(self, by));
        }
        let moved = |comparison: &Comparison| comparison.figures.wins + comparison.figures.losses > 0;
        if self.comparisons.len() <= MOST_WITH_MOVERS && self.comparisons.iter().any(moved) {
            document.heading("Queries that moved most").table(tables::movers(self));
        }
        document
    }
}

/// For runs, the same option is about the documents' scores.
fn is_lower_better(report: &Report) -> bool {
    report.scores.is_some() && report.options.lower_is_better
}

fn title(report: &Report) -> String {
    let subject = match &report.systems[..] {
        [baseline, run] => format!("{} against {}", run.name, baseline.name),
        systems if report.all_pairs => format!("every pair of {} systems", systems.len()),
        systems => format!("{} systems against {}", systems.len() - 1, systems[0].name),
    };
    let clusters = report.clusters.map(|count| format!(" in {}", counted(count, "cluster", "clusters")));
    format!(
        "Compare: {subject}, on {}{}",
        counted(report.queries, "query", "queries"),
        clusters.unwrap_or_default()
    )
}

fn reason(comparison: &Comparison) -> String {
    let Comparison { run, baseline, measure, figures, .. } = comparison;
    let standing = match figures.verdict {
        ComparisonVerdict::Hit => format!("is better than {baseline}"),
        ComparisonVerdict::Worse => format!("is worse than {baseline}"),
        ComparisonVerdict::UnderNs => format!("is ahead of {baseline}, but not significantly"),
        _ => format!("is no better than {baseline}, and not significantly worse"),
    };
    let difference = Cell::figure(figures.difference).signed().within(figures.ci).shown();
    format!("{run} {standing}: {measure} {difference}, p = {}.", Cell::small(figures.p_adjusted).shown())
}

fn requirement_reason(report: &Report, verdict: Verdict, required: Requirement) -> String {
    let margin = report.margin.unwrap_or_default();
    let claim = match required {
        Requirement::Better => "better than the baseline".into(),
        Requirement::NotWorse => format!("not worse than the baseline by {margin} or more"),
        _ => format!("within {margin} of the baseline"),
    };
    let checks = report.comparisons.iter().filter_map(|comparison| comparison.figures.requirement);
    let deciding = checks.filter(|check| check.verdict == verdict).count();
    let scope = match report.comparisons.len() {
        1 => String::new(),
        all => format!(" in {deciding} of {all} comparisons"),
    };
    let finding = match verdict {
        Verdict::Pass => "That is shown",
        Verdict::Fail => "The opposite is shown",
        _ => "These queries can't tell",
    };
    format!("Required: {claim}. {finding}{scope}.")
}

pub(super) fn tone(verdict: ComparisonVerdict) -> Tone {
    match verdict {
        ComparisonVerdict::Hit => Tone::Good,
        ComparisonVerdict::Worse => Tone::Bad,
        ComparisonVerdict::UnderNs => Tone::Doubtful,
        _ => Tone::Plain,
    }
}

/// Names a comparison by only those parts in which the report's comparisons differ.
fn name(report: &Report, comparison: &Comparison) -> String {
    let baseline = if report.all_pairs { format!(" − {}", comparison.baseline) } else { String::new() };
    let measure = if report.measures.len() > 1 { format!(", {}", comparison.measure) } else { String::new() };
    format!("{}{baseline}{measure}", comparison.run)
}
