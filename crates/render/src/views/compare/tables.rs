use falsum_commands::Settings;
use falsum_commands::compare::{Comparison, ComparisonVerdict, PairedFigures, Reading, Report};

use super::{Named, confidence, name, tone};
use crate::{Cell, Table, Tone};

/// A table with one row a comparison, named in its first column.
fn by_comparison<const N: usize>(
    report: &Report,
    header: [&str; N],
    cells: impl Fn(&Comparison) -> Option<[Cell; N]>,
) -> Table {
    let mut table = Table::new(["run"].into_iter().chain(header));
    for comparison in &report.comparisons {
        table.row(
            [Cell::text(name(report, comparison))].into_iter().chain(cells(comparison).into_iter().flatten()),
        );
    }
    table
}

fn verdict(verdict: ComparisonVerdict) -> Cell {
    Cell::text(verdict).toned(tone(verdict))
}

fn difference(figures: &PairedFigures) -> Cell {
    // A requirement's bounds decide, so no other interval stands beside them.
    Cell::figure(figures.difference).signed().within(figures.ci.filter(|_| figures.requirement.is_none()))
}

fn count(count: Option<usize>) -> Cell {
    count.map_or(Cell::figure(None), Cell::count)
}

pub(super) fn differences(report: &Report) -> Table {
    let header = ["difference", "p", "adjusted p", "d", "win/tie/loss", "verdict"];
    let mut table = by_comparison(report, header, |Comparison { figures, .. }| {
        Some([
            difference(figures),
            Cell::small(figures.p_value),
            Cell::small(figures.p_adjusted),
            Cell::figure(figures.cohens_d).decimals(3),
            Cell::text(format!("{}/{}/{}", figures.wins, figures.ties, figures.losses)),
            verdict(figures.verdict),
        ])
    });
    let lead = match report.require {
        Some(_) => "These tests are for one look, and don't decide the requirement. d is Cohen's".into(),
        None => format!("Brackets hold a {} interval, and d is Cohen's", confidence(report.settings)),
    };
    table.note(format!(
        "{lead}. HIT: better. UNDER-NS: ahead, but not significantly. MISS: not better. WORSE: worse."
    ));
    table
}

/// `advice` ends the sentence under the table.
pub(in crate::views) fn bounds_table(rows: &[Named], settings: Settings, advice: &str) -> Table {
    let mut table =
        Table::new(["run", "difference", "lower bound", "upper bound", "verdict", "queries to settle it"]);
    let cells = |figures: &PairedFigures| {
        let check = figures.requirement?;
        let [low, high] = [0, 1].map(|end| Cell::figure(check.bounds.map(|bounds| bounds[end])).signed());
        let needed = check.queries_to_settle.map_or(Cell::text(""), Cell::count);
        Some([
            Cell::figure(figures.difference).signed(),
            low,
            high,
            Cell::text(check.verdict).toned(check.verdict),
            needed,
        ])
    };
    for (name, figures) in rows {
        table.row([Cell::text(name)].into_iter().chain(figures.and_then(cells).into_iter().flatten()));
    }
    table.note(format!("Each bound is one-sided, with {} confidence{advice}", confidence(settings)));
    table
}

pub(super) fn bounds_advice(report: &Report) -> String {
    let looks = if report.sequential { " over any number of looks" } else { "" };
    let is_open = |comparison: &Comparison| {
        comparison.figures.requirement.is_some_and(|check| check.queries_to_settle.is_some())
    };
    let advice = match report.comparisons.iter().any(is_open) {
        true => " The queries are a total, for 80% power with `--sequential` if the difference seen is true.",
        false => "",
    };
    format!("{looks}.{advice}")
}

pub(super) fn power(report: &Report) -> Table {
    let range = |[fewest, most]: [Option<usize>; 2]| match (fewest, most) {
        (Some(fewest), Some(most)) => format!("{fewest} to {most}"),
        (Some(fewest), None) => format!("{fewest} or more"),
        _ => String::new(),
    };
    let header =
        ["smallest gain", "queries needed", if report.margin.is_none() { "over the interval" } else { "" }];
    let mut table = by_comparison(report, header, |Comparison { figures, .. }| {
        let range = figures.queries_needed_range.map(range).unwrap_or_default();
        Some([Cell::figure(figures.detectable_gain), count(figures.queries_needed), Cell::text(range)])
    });
    let target = match report.margin {
        Some(margin) => format!("a gain of {margin}"),
        None => "the difference seen, which flatters it".into(),
    };
    table.note(format!(
        "Both are for 80% power in one test. The queries needed are a fresh set, to find {target}. To add \
         to these queries instead, use `--require better --sequential`."
    ));
    table
}

pub(super) fn erasing_failures(report: &Report) -> Table {
    let mut table = Table::new(["run", "failures that would erase it", "chance of seeing none"]);
    for comparison in &report.comparisons {
        if let Some(failure) = comparison.figures.erasing_failure {
            let shares = [failure.share, failure.chance_unseen].map(Cell::percent);
            table.row([Cell::text(name(report, comparison))].into_iter().chain(shares));
        }
    }
    table.note("A failure, such as a time-out, gives the better run the worst score on a query.");
    table
}

pub(super) fn other_readings(report: &Report) -> Table {
    let header = ["worst tie order", "best tie order", "judged documents only"];
    by_comparison(report, header, |comparison| {
        let reading = |reading: Reading| {
            let cell = Cell::text(format!(
                "{} {}",
                Cell::figure(reading.difference).signed().shown(),
                reading.verdict
            ));
            if reading.verdict == comparison.figures.verdict {
                cell
            } else {
                cell.toned(Tone::Doubtful).strong()
            }
        };
        let [worst, best] = comparison.tie_orders?;
        Some([worst, best, comparison.judged_only?].map(reading))
    })
}

pub(super) fn doubts(report: &Report) -> Table {
    let runs = || report.systems.iter().filter_map(|system| Some((system, system.doubts.as_ref()?)));
    let depth = runs().next().map_or(0, |(_, doubts)| doubts.unjudged_depth);
    let header = ["run".into(), "missing queries".into(), format!("unjudged in top {depth}")];
    let mut table = Table::new(
        header.into_iter().chain(report.measures.iter().map(|name| format!("{name} over tie orders"))),
    );
    for (system, doubts) in runs() {
        let missing = system.missing_queries.as_ref().map(Vec::len);
        let ranges =
            doubts.tie_range.iter().map(|(_, [worst, best])| Cell::text(format!("{worst:.4} to {best:.4}")));
        table.row(
            [Cell::text(&system.name), count(missing), Cell::percent(doubts.unjudged_share)]
                .into_iter()
                .chain(ranges),
        );
    }
    table
}

pub(super) fn groups(report: &Report, by: &str) -> Table {
    let mut table = Table::new([by, "queries", "run", "difference", "adjusted p", "verdict"]);
    for group in &report.slices {
        for comparison @ Comparison { figures, .. } in &group.comparisons {
            let names = [
                Cell::text(&group.key.value),
                Cell::count(group.queries),
                Cell::text(name(report, comparison)),
            ];
            table.row(names.into_iter().chain([
                difference(figures),
                Cell::small(figures.p_adjusted),
                verdict(figures.verdict),
            ]));
        }
    }
    table.note("These p-values are adjusted over all the slices together.");
    table
}

pub(super) fn movers(report: &Report) -> Table {
    let mut table = Table::new(["run", "query", "before", "after", "difference"]);
    for comparison in &report.comparisons {
        for moved in comparison.largest_gains.iter().chain(comparison.largest_losses.iter().rev()) {
            let names = [name(report, comparison), moved.query.clone()].map(Cell::text);
            let scores = [
                Cell::figure(moved.baseline),
                Cell::figure(moved.run),
                Cell::figure(moved.difference).signed(),
            ];
            table.row(names.into_iter().chain(scores));
        }
    }
    table
}
