//! The report of `falsum eval`.

mod trec;

use falsum_commands::eval::{Figures, Report, RunReport};
use falsum_commands::inputs::runs::{Aggregation, Measure};
use falsum_evidence::Verdict;

use super::{View, confidence};
use crate::{Cell, Document, Forest, Format, Table, Tone};

/// More measures than this go down the page.
const MOST_ACROSS: usize = 4;
const WORST_SHOWN: usize = 5;

impl View for Report {
    const OWN_FORMATS: &'static [Format] = &[Format::Trec];

    fn document(&self) -> Document {
        let mut document = Document::new(format!("Evaluation against {}", self.qrels));
        add_answer(&mut document, self);
        let mut overall = figures_table(self, None);
        if self.runs.iter().flat_map(|run| run.figures.ci.iter()).any(|(_, interval)| interval.is_some()) {
            overall.note(interval_note(self));
        }
        document.table(overall);
        for measure in self.measures.iter().filter(|measure| !is_count(measure)).take(MOST_ACROSS) {
            document.plot(forest(self, measure));
        }
        // The most detailed table that was asked for is the one that CSV and LaTeX print.
        let has_queries = self.runs.iter().any(|run| run.per_query.is_some());
        if let Some(column) = &self.by {
            let mut table = figures_table(self, Some(column));
            if !has_queries {
                table.mark_as_main();
            }
            document.heading(format!("By {column}")).table(table);
        }
        if has_queries {
            document.heading("Each query").table(queries_table(self));
        }
        document.heading("What could overturn it").table(doubts_table(self));
        match self.verdict {
            Some(Verdict::Pass) => {
                document.verdict(Tone::Good, Verdict::Pass, "Every run reaches every floor.")
            }
            Some(verdict) => document.verdict(verdict, verdict, "A run is under a floor."),
            None => &mut document,
        };
        document
    }

    fn print_own(&self, _: Format) -> Option<String> {
        Some(trec::print(self))
    }
}

/// The first measure of the run that has most of it.
fn add_answer(document: &mut Document, report: &Report) {
    let measure = report.measures.iter().find(|measure| !is_count(measure)).unwrap_or(&report.measures[0]);
    let means = report.runs.iter().filter_map(|run| Some((run, *run.figures.means.get(measure)?)));
    let Some((run, mean)) = means.min_by(|a, b| b.1.total_cmp(&a.1)) else { return };
    let found = figure(measure, mean).within(run.figures.ci.get(measure).copied().flatten()).shown();
    let others = match report.runs.len() {
        1 => String::new(),
        runs => {
            format!(" That is the highest of {runs} runs; `falsum compare` tells whether its lead is real.")
        }
    };
    let floors = match report.verdict {
        None => "",
        Some(Verdict::Pass) => "Every run reaches every floor. ",
        Some(_) => "A run is under a floor. ",
    };
    let sentence =
        format!("{floors}{} has {measure} {found} on {} queries.{others}", run.name, run.figures.queries);
    document.page_answer(report.verdict.map_or(Tone::Plain, Tone::from), sentence);

    let mut scores: Vec<_> =
        run.per_query.iter().flatten().filter_map(|(query, all)| Some((query, *all.get(measure)?))).collect();
    scores.sort_by(|a, b| a.1.total_cmp(&b.1));
    let mut table = Table::new(["query".to_owned(), measure.to_string()]);
    for &(query, score) in scores.iter().take(WORST_SHOWN) {
        table.row([Cell::text(query), figure(measure, score)]);
    }
    if !scores.is_empty() {
        document.page_examples(format!("The worst queries of {}", run.name), table);
    }
}

fn is_count(measure: &Measure) -> bool {
    measure.aggregation() == Aggregation::Sum
}

fn figure(measure: &Measure, value: f64) -> Cell {
    if is_count(measure) { Cell::count(value as usize) } else { Cell::figure(value) }
}

fn header(leading: &[&str], measures: &[Measure]) -> Vec<String> {
    leading.iter().map(|name| name.to_string()).chain(measures.iter().map(Measure::to_string)).collect()
}

/// One row for each run, or for each run and value of the column `by`. Many measures go down the page.
fn figures_table(report: &Report, by: Option<&str>) -> Table {
    let labelled = |run| labelled_figures(run, by.is_some());
    let leading: Vec<_> = ["run"].into_iter().chain(by).chain(["queries"]).collect();
    let is_across = report.measures.len() <= MOST_ACROSS;
    let mut table = match is_across {
        true => Table::new(header(&leading, &report.measures)),
        false => Table::new(leading.into_iter().chain(["measure", "value"])),
    };
    for (mut labels, figures) in report.runs.iter().flat_map(labelled) {
        labels.push(Cell::count(figures.queries));
        let cells = figures.means.iter().zip(figures.ci.iter()).map(|((measure, &mean), (_, &interval))| {
            let is_under =
                report.floors.iter().any(|floor| floor.measure == *measure && !floor.is_reached_by(mean));
            let tone = if is_under && by.is_none() { Tone::Bad } else { Tone::Plain };
            figure(measure, mean).within(interval).toned(tone)
        });
        if is_across {
            table.row(labels.into_iter().chain(cells));
            continue;
        }
        for (measure, cell) in report.measures.iter().zip(cells) {
            table.row(labels.iter().cloned().chain([Cell::text(measure), cell]));
        }
    }
    table
}

fn labelled_figures(run: &RunReport, is_grouped: bool) -> Vec<(Vec<Cell>, &Figures)> {
    let name = || Cell::text(&run.name);
    match is_grouped {
        true => run
            .slices
            .iter()
            .map(|slice| (vec![name(), Cell::text(&slice.key.value)], &slice.figures))
            .collect(),
        false => vec![(vec![name()], &run.figures)],
    }
}

fn interval_note(report: &Report) -> String {
    let units =
        report.cluster.as_ref().map_or("queries".into(), |column| format!("clusters of queries by {column}"));
    let advice = match report.runs.len() {
        1 => "",
        _ => " Runs can differ even where they overlap: `falsum compare` pairs the queries.",
    };
    format!("In brackets, {} intervals over {units}.{advice}", confidence(report.settings))
}

fn forest(report: &Report, measure: &Measure) -> Forest {
    let mut forest = Forest::new(
        format!("{measure}, with {} intervals", confidence(report.settings)),
        measure.to_string(),
    );
    for run in &report.runs {
        let groups =
            run.slices.iter().map(|slice| (format!("{}: {}", run.name, slice.key.value), &slice.figures));
        for (name, figures) in [(run.name.clone(), &run.figures)].into_iter().chain(groups) {
            match (figures.means.get(measure), figures.ci.get(measure)) {
                (Some(&mean), Some(&Some(interval))) => forest.row(name, mean, interval, Tone::Plain),
                (Some(&mean), _) => forest.row(format!("{name} (no interval)"), mean, [mean; 2], Tone::Plain),
                _ => continue,
            };
        }
    }
    forest
}

fn queries_table(report: &Report) -> Table {
    let mut table = Table::new(header(&["run", "query"], &report.measures));
    for run in &report.runs {
        for (query, scores) in run.per_query.iter().flatten() {
            let scores = scores.iter().map(|(measure, &score)| figure(measure, score));
            table.row([Cell::text(&run.name), Cell::text(query)].into_iter().chain(scores));
        }
    }
    table.mark_as_main();
    table
}

fn doubts_table(report: &Report) -> Table {
    let shown = report.measures.iter().find(|measure| !is_count(measure)).unwrap_or(&report.measures[0]);
    let unjudged = format!("unjudged in top {}", report.runs[0].doubts.unjudged_depth);
    let mut table = Table::new(["run", "missing queries", &unjudged, "ties matter on", "worst", "best"]);
    for RunReport { name, missing_queries, doubts, .. } in &report.runs {
        let leading = [
            Cell::text(name),
            Cell::count(missing_queries.len()),
            Cell::percent(doubts.unjudged_share),
            Cell::percent(doubts.tie_share.get(shown).copied()),
        ];
        let ends = doubts.tie_range.get(shown).into_iter().flatten().map(|&end| figure(shown, end));
        table.row(leading.into_iter().chain(ends));
    }
    table.note(format!(
        "The last three are for {shown}: the share of queries that tie order changes, and its range."
    ));
    table
}
