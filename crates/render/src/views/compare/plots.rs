use falsum_commands::compare::Report;

use super::{confidence, name, tone};
use crate::{Chart, Forest};

pub(super) fn forest(report: &Report) -> Forest {
    let spans = if report.require.is_some() { "one-sided bounds" } else { "intervals" };
    let mut forest = Forest::new(
        format!("Differences, with {} {spans}", confidence(report.settings)),
        "run less baseline",
    );
    for comparison in &report.comparisons {
        let figures = &comparison.figures;
        let interval =
            figures.requirement.map_or(figures.ci, |check| check.bounds).unwrap_or([figures.difference; 2]);
        let tone = figures.requirement.map_or(tone(figures.verdict), |check| check.verdict.into());
        forest.row(name(report, comparison), figures.difference, interval, tone);
    }
    forest
}

pub(super) fn per_query(report: &Report) -> impl Iterator<Item = Chart> {
    report.comparisons.iter().filter(|comparison| !comparison.sorted_differences.is_empty()).map(
        |comparison| {
            let title = format!(
                "{}, query by query: {} less {}",
                comparison.measure, comparison.run, comparison.baseline
            );
            let mut chart = Chart::new(title, "queries, from the largest gain down", &comparison.measure);
            chart.bars(
                "",
                comparison.sorted_differences.iter().zip(1..).map(|(&gain, place)| [f64::from(place), gain]),
            );
            chart
        },
    )
}
