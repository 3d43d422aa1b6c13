//! The table for a paper: systems by measures, with significance marks.

use std::collections::HashMap;

use falsum_commands::compare::{ComparisonVerdict, Correction, Report, Test};
use falsum_evidence::wording::counted;

use crate::{Cell, Table};

pub(super) fn table(report: &Report) -> Table {
    let keys = report.all_pairs.then_some("#");
    let mut table =
        Table::new(keys.into_iter().chain(["run"]).chain(report.measures.iter().map(String::as_str)));
    let marks = marks(report);
    for (place, system) in report.systems.iter().enumerate() {
        let mean = |(measure, &(_, mean)): (usize, &(String, f64))| {
            let cell = Cell::figure(mean).marked(marks[place][measure].concat());
            let sign = if super::is_lower_better(report) { -1.0 } else { 1.0 };
            if report.systems.iter().all(|other| sign * other.means[measure].1 <= sign * mean) {
                cell.strong()
            } else {
                cell
            }
        };
        let names = keys.map(|_| key(place, report.systems.len())).into_iter().chain([system.name.clone()]);
        table.row(names.map(Cell::text).chain(system.means.iter().enumerate().map(mean)));
    }
    let meaning = match report.all_pairs {
        true => "A mark names a run that this one beats".into(),
        false => format!("▲ is better and ▼ worse than {}", report.systems[0].name),
    };
    table.note(format!("{meaning}, at α = {} ({}).", report.settings.alpha, method(report))).mark_as_main();
    table
}

/// The marks of each system on each measure.
fn marks(report: &Report) -> Vec<Vec<Vec<String>>> {
    let places: HashMap<_, _> =
        report.systems.iter().enumerate().map(|(place, system)| (&system.name, place)).collect();
    let mut marks = vec![vec![Vec::new(); report.measures.len()]; report.systems.len()];
    for (comparison, measure) in report.comparisons.iter().zip((0..report.measures.len()).cycle()) {
        let pair = [places[&comparison.baseline], places[&comparison.run]];
        if let Some((system, mark)) = mark(comparison.figures.verdict, pair, report.all_pairs, places.len()) {
            marks[system][measure].push(mark);
        }
    }
    marks
}

/// The place of the system that a verdict marks, and its mark.
pub(in crate::views) fn mark(
    verdict: ComparisonVerdict,
    [baseline, run]: [usize; 2],
    all_pairs: bool,
    systems: usize,
) -> Option<(usize, String)> {
    match (verdict, all_pairs) {
        (ComparisonVerdict::Hit, false) => Some((run, "▲".into())),
        (ComparisonVerdict::Worse, false) => Some((run, "▼".into())),
        (ComparisonVerdict::Hit, true) => Some((run, key(baseline, systems))),
        (ComparisonVerdict::Worse, true) => Some((baseline, key(run, systems))),
        _ => None,
    }
}

/// A letter, or a number where the alphabet would run out.
pub(in crate::views) fn key(place: usize, systems: usize) -> String {
    if systems <= 26 { char::from(b'a' + place as u8).into() } else { format!("({})", place + 1) }
}

fn method(report: &Report) -> String {
    let test = if report.test == Test::T { "paired t test" } else { "paired permutation test" };
    match (report.correction, report.comparisons.len(), report.measures.len()) {
        (Correction::Tukey, _, 1) => "randomised Tukey test".into(),
        (Correction::Tukey, ..) => {
            "randomised Tukey test, with Bonferroni's correction over the measures".into()
        }
        (Correction::MaxT, tests, 1) => {
            format!("step-down max-T bootstrap over {}", counted(tests, "comparison", "comparisons"))
        }
        (Correction::MaxT, _, measures) => {
            format!("step-down max-T bootstrap, corrected for {measures} measures")
        }
        (_, 1, _) => format!("two-sided {test}"),
        (_, tests, _) => format!("two-sided {test}, with Holm's correction over {tests} comparisons"),
    }
}
