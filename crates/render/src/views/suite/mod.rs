//! The reports of `eval`, `compare` and `gate` on a suite.

mod compare;
mod eval;
mod gate;

use falsum_commands::inputs::runs::Measure;
use falsum_commands::inputs::suites::{Contents, SuiteFigures, SuiteSystem};
use falsum_evidence::wording::counted;

use crate::{Cell, Table, Tone};

const MACRO: &str = "macro";
const MISSING: &str = "missing";
/// A page with more plots than this is no use to anyone.
const MOST_PLOTS: usize = 24;

fn extent(contents: &Contents) -> String {
    let collections = counted(contents.collections.len(), "collection", "collections");
    format!("{collections} and {}", counted(contents.queries, "query", "queries"))
}

fn scope(collection: Option<&str>) -> &str {
    collection.unwrap_or(MACRO)
}

/// Each collection, and then the macro average.
fn columns(system: &SuiteSystem) -> impl Iterator<Item = &SuiteFigures> {
    system.collections.iter().chain([&system.figures])
}

fn mean(figures: &SuiteFigures, measure: &Measure) -> Option<f64> {
    figures.means.get(measure).copied().flatten()
}

/// The table for a paper: systems by collections.
struct Paper<'a> {
    systems: &'a [SuiteSystem],
    contents: &'a Contents,
    measures: &'a [Measure],
    /// What each system is called in the marks, if they name systems.
    keys: Option<Vec<String>>,
}

impl Paper<'_> {
    /// `mark` is given a system's place, a collection and a measure. `legend` explains the marks.
    fn table(&self, mark: impl Fn(usize, Option<&str>, &Measure) -> String, legend: &str) -> Table {
        let names_measures = self.measures.len() > 1;
        let leading = [names_measures.then_some("measure"), self.keys.as_ref().map(|_| "#"), Some("system")];
        let collections = self.contents.collections.iter().map(|collection| collection.name.as_str());
        let mut table = Table::new(leading.into_iter().flatten().chain(collections).chain([MACRO]));
        for measure in self.measures {
            let best = |column: usize| {
                let means =
                    self.systems.iter().filter_map(|system| mean(columns(system).nth(column)?, measure));
                // A figure without a rival has won nothing.
                let is_contest = means.clone().count() > 1 && !measure.rises_with_doubt();
                means.reduce(f64::max).filter(|_| is_contest)
            };
            for (place, system) in self.systems.iter().enumerate() {
                let cell = |(column, figures): (usize, &SuiteFigures)| {
                    let Some(mean) = mean(figures, measure) else {
                        return Cell::figure(None).toned(Tone::Doubtful);
                    };
                    let cell = Cell::figure(mean).spread(figures.sd.get(measure).copied().flatten());
                    let cell = cell.marked(mark(place, figures.collection.as_deref(), measure));
                    if best(column) == Some(mean) { cell.strong() } else { cell }
                };
                let key = self.keys.as_ref().map(|keys| keys[place].clone());
                let names = [names_measures.then(|| measure.to_string()), key, Some(system.name.clone())];
                table.row(
                    names.into_iter().flatten().map(Cell::text).chain(columns(system).enumerate().map(cell)),
                );
            }
        }
        let measure = if names_measures { String::new() } else { format!("{}. ", self.measures[0]) };
        let note = format!(
            "{measure}In the macro average every collection counts equally. {}{}{legend}",
            self.seeds(),
            self.gaps()
        );
        table.note(note.trim_end()).mark_as_main();
        table
    }

    fn seeds(&self) -> String {
        let most = |system: &SuiteSystem| columns(system).map(|figures| figures.seeds).max().unwrap_or(0);
        let mut counts: Vec<_> = self.systems.iter().map(most).filter(|&count| count > 0).collect();
        counts.sort_unstable();
        counts.dedup();
        let named = |count: &usize| {
            let systems = self.systems.iter().filter(|system| most(system) == *count);
            let names: Vec<_> = systems.map(|system| system.name.as_str()).collect();
            format!("{} for {}", counted(*count, "seed", "seeds"), names.join(", "))
        };
        match counts[..] {
            [1] => "One seed a system. ".into(),
            [count] => format!("Mean ± sd over {count} seeds. "),
            _ => format!("Mean ± sd, with {}. ", counts.iter().map(named).collect::<Vec<_>>().join("; ")),
        }
    }

    /// The table may be printed alone, so it names what it lacks.
    fn gaps(&self) -> String {
        let cells = self.contents.missing_cells.iter().map(|cell| match &cell.seed {
            Some(seed) => format!("{} (seed {seed}) on {}", cell.system, cell.collection),
            None => format!("{} on {}", cell.system, cell.collection),
        });
        let cells: Vec<_> = cells.collect();
        if cells.is_empty() { String::new() } else { format!("Missing: {}. ", cells.join("; ")) }
    }
}
