use falsum_commands::eval::SuiteReport;
use falsum_commands::inputs::runs::Measure;
use falsum_commands::inputs::suites::SuiteFigures;
use falsum_evidence::Verdict;

use super::{MOST_PLOTS, Paper, columns, extent, mean, scope};
use crate::views::confidence;
use crate::{Cell, Document, Forest, Table, Tone, View};

impl View for SuiteReport {
    fn document(&self) -> Document {
        let mut document =
            Document::new(format!("Evaluation of {}, on {}", self.contents.suite, extent(&self.contents)));
        let means =
            self.runs.iter().filter_map(|run| Some((run, mean(&run.figures, self.measures.first()?)?)));
        if let Some((run, highest)) = means.min_by(|a, b| b.1.total_cmp(&a.1)) {
            let found = Cell::figure(highest).within(interval(&run.figures, &self.measures[0])).shown();
            let floors =
                self.verdict.map(|verdict| format!(" Against the floors, the verdict is {verdict}."));
            let sentence = format!(
                "The highest macro {} is {found}, of {}.{}",
                self.measures[0],
                run.name,
                floors.unwrap_or_default()
            );
            document.page_answer(self.verdict.map_or(Tone::Plain, Tone::from), sentence);
        }
        let paper =
            Paper { systems: &self.runs, contents: &self.contents, measures: &self.measures, keys: None };
        document.table(paper.table(|_, _, _| String::new(), ""));
        if self.runs.iter().any(|system| system.figures.ci.is_some()) {
            document.heading("Intervals").table(intervals(self));
            let scopes = [None].into_iter().chain((0..self.contents.collections.len()).map(Some));
            let plots = scopes
                .flat_map(|place| self.measures.iter().map(move |measure| forest(self, place, measure)));
            for plot in plots.take(MOST_PLOTS) {
                document.plot(plot);
            }
        }
        if let Some(verdict) = self.verdict {
            let reason = match verdict {
                Verdict::Pass => "Every macro average reaches every floor.",
                Verdict::Fail => "A macro average is under a floor.",
                _ => "A system lacks a run, so it has no macro average.",
            };
            document.verdict(verdict, verdict, reason);
        }
        document
    }
}

fn interval(figures: &SuiteFigures, measure: &Measure) -> Option<[f64; 2]> {
    *figures.ci.as_ref()?.get(measure)?
}

fn intervals(report: &SuiteReport) -> Table {
    let leading = ["system", "collection", "seeds"].map(String::from);
    let mut table = Table::new(leading.into_iter().chain(report.measures.iter().map(Measure::to_string)));
    for system in &report.runs {
        for figures in columns(system) {
            let names = [
                Cell::text(&system.name),
                Cell::text(scope(figures.collection.as_deref())),
                Cell::count(figures.seeds),
            ];
            let cell = |measure| Cell::figure(mean(figures, measure)).within(interval(figures, measure));
            table.row(names.into_iter().chain(report.measures.iter().map(cell)));
        }
    }
    table.note(format!(
        "In brackets, {} intervals over queries and seeds. Systems can differ even where they overlap: \
         `falsum compare` pairs the queries.",
        confidence(report.settings)
    ));
    table
}

fn forest(report: &SuiteReport, collection: Option<usize>, measure: &Measure) -> Forest {
    let name = collection.map_or("Macro average", |place| &report.contents.collections[place].name);
    let title = format!("{name}: {measure}, with {} intervals", confidence(report.settings));
    let mut forest = Forest::new(title, measure.to_string());
    for system in &report.runs {
        let figures = collection.map_or(&system.figures, |place| &system.collections[place]);
        if let Some((mean, interval)) = mean(figures, measure).zip(interval(figures, measure)) {
            forest.row(&system.name, mean, interval, Tone::Plain);
        }
    }
    forest
}
