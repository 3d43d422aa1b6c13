mod paper;
mod plots;
mod tables;

use std::fmt::Display;

use falsum_commands::compare::{Comparison, ComparisonVerdict, PairedFigures, Report, Requirement};
use falsum_evidence::Verdict;
use falsum_evidence::wording::counted;

pub(super) use self::paper::{key, mark};
pub(super) use self::tables::bounds_table;
use super::confidence;
use crate::{Cell, Document, Tone, View};

/// With more comparisons than this, the queries that moved most are left to the JSON.
const MOST_WITH_MOVERS: usize = 3;

impl View for Report {
    fn document(&self) -> Document {
        let mut document = Document::new(title(self));
        if let (Some(verdict), Some(required)) = (self.verdict, self.require) {
            let rows: Vec<_> =
                self.comparisons.iter().map(|one| (name(self, one), Some(&one.figures))).collect();
            document.verdict(verdict, verdict, requirement_reason(verdict, required, self.margin, &rows));
            document.table(bounds_table(&rows, self.settings, &tables::bounds_advice(self)));
        } else if let [only] = &self.comparisons[..] {
            document.verdict(
                tone(only.figures.verdict),
                only.figures.verdict,
                standing(&only.run, &only.baseline, &only.measure, &only.figures),
            );
        } else {
            document.page_answer(Tone::Plain, summary(self));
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
            document.examples("Queries that moved most", tables::movers(self));
        }
        document
    }
}

/// For runs, the same option is about the documents' scores.
fn is_lower_better(report: &Report) -> bool {
    report.scores.is_some() && report.options.lower_is_better
}

/// A comparison's name, and its figures unless a run is missing.
pub(super) type Named<'a> = (String, Option<&'a PairedFigures>);

pub(super) fn subject(systems: &[&str], all_pairs: bool) -> String {
    match systems {
        [baseline, run] => format!("{run} against {baseline}"),
        _ if all_pairs => format!("every pair of {} systems", systems.len()),
        _ => format!("{} systems against {}", systems.len() - 1, systems[0]),
    }
}

fn title(report: &Report) -> String {
    let names: Vec<_> = report.systems.iter().map(|system| system.name.as_str()).collect();
    let subject = subject(&names, report.all_pairs);
    let clusters = report.clusters.map(|count| format!(" in {}", counted(count, "cluster", "clusters")));
    format!(
        "Compare: {subject}, on {}{}",
        counted(report.queries, "query", "queries"),
        clusters.unwrap_or_default()
    )
}

/// How many comparisons show a difference, and the one that shows it most surely.
fn summary(report: &Report) -> String {
    let differs = |found: &&Comparison| {
        matches!(found.figures.verdict, ComparisonVerdict::Hit | ComparisonVerdict::Worse)
    };
    let (shown, all) = (report.comparisons.iter().filter(differs), report.comparisons.len());
    match shown.clone().min_by(|a, b| a.figures.p_adjusted.total_cmp(&b.figures.p_adjusted)) {
        Some(Comparison { run, baseline, measure, figures, .. }) => {
            let surest = standing(run, baseline, measure, figures);
            format!("A difference is shown in {} of {all} comparisons. {surest}", shown.count())
        }
        None => format!("None of the {all} comparisons shows a difference."),
    }
}

pub(super) fn standing(run: &str, baseline: &str, measure: &str, figures: &PairedFigures) -> String {
    let standing = match figures.verdict {
        ComparisonVerdict::Hit => format!("is better than {baseline}"),
        ComparisonVerdict::Worse => format!("is worse than {baseline}"),
        ComparisonVerdict::UnderNs => format!("is ahead of {baseline}, but not significantly"),
        _ => format!("is no better than {baseline}, and not significantly worse"),
    };
    let difference = Cell::figure(figures.difference).signed().within(figures.ci).shown();
    format!("{run} {standing}: {measure} {difference}, p = {}.", Cell::small(figures.p_adjusted).shown())
}

pub(super) fn requirement_reason(
    verdict: Verdict,
    required: Requirement,
    margin: Option<f64>,
    rows: &[Named],
) -> String {
    let margin = margin.unwrap_or_default();
    let claim = match required {
        Requirement::Better => "better than the baseline".into(),
        Requirement::NotWorse => format!("not worse than the baseline by {margin} or more"),
        _ => format!("within {margin} of the baseline"),
    };
    let checks = rows.iter().map(|(_, figures)| figures.and_then(|figures| figures.requirement));
    let deciding =
        checks.filter(|check| check.map_or(Verdict::Inconclusive, |check| check.verdict) == verdict).count();
    let scope = match rows.len() {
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
    let Comparison { run, baseline, measure, .. } = comparison;
    label(run, report.all_pairs.then_some(baseline), (report.measures.len() > 1).then_some(measure))
}

pub(super) fn label(run: &str, baseline: Option<&String>, measure: Option<impl Display>) -> String {
    let baseline = baseline.map(|baseline| format!(" − {baseline}")).unwrap_or_default();
    format!("{run}{baseline}{}", measure.map(|measure| format!(", {measure}")).unwrap_or_default())
}
