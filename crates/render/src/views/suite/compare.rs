use std::collections::HashMap;

use falsum_commands::compare::{PairedFigures, SuiteComparison, SuiteReport};
use falsum_commands::inputs::runs::Measure;

use super::{MISSING, MOST_PLOTS, Paper, extent, scope};
use crate::views::compare::{bounds_table, key, label, mark, requirement_reason, standing, subject, tone};
use crate::views::confidence;
use crate::{Cell, Document, Forest, Table, Tone, View};

impl View for SuiteReport {
    fn document(&self) -> Document {
        let names: Vec<_> = self.systems.iter().map(|system| system.name.as_str()).collect();
        let subject = subject(&names, self.all_pairs);
        let mut document = Document::new(format!("Compare: {subject}, on {}", extent(&self.contents)));
        let macros: Vec<_> = self.comparisons.iter().filter(|one| one.collection.is_none()).collect();
        if let (Some(verdict), Some(required)) = (self.verdict, self.require) {
            let rows: Vec<_> = macros.iter().map(|one| (name(self, one), one.figures.as_ref())).collect();
            let reason = requirement_reason(verdict, required, self.margin, &rows);
            document.verdict(verdict, verdict, format!("On the macro average. {reason}"));
            document.table(bounds_table(
                &rows,
                self.settings,
                ". The queries are for all the collections together.",
            ));
        } else if let [only @ SuiteComparison { figures: Some(figures), .. }] = macros[..] {
            let reason = standing(&only.run, &only.baseline, &format!("macro {}", only.measure), figures);
            document.verdict(tone(figures.verdict), figures.verdict, reason);
        } else {
            let verdicts = macros.iter().filter_map(|one| Some(one.figures.as_ref()?.verdict));
            document.page_answer(
                Tone::Plain,
                format!("On the macro average: {}", crate::views::tally("comparison", verdicts)),
            );
        }
        document.table(paper(self)).heading("Differences").table(differences(self));
        if macros.len() > 1 {
            document.plot(forest(self, "Macro average", macros.iter().map(|one| (name(self, one), *one))));
        }
        for index in 0..macros.len().min(MOST_PLOTS) {
            let scopes = self.comparisons[index..].iter().step_by(macros.len());
            let title =
                format!("{} less {}, {}", macros[index].run, macros[index].baseline, macros[index].measure);
            document.plot(forest(
                self,
                &title,
                scopes.map(|one| (scope(one.collection.as_deref()).into(), one)),
            ));
        }
        document
    }
}

/// Names a comparison by only those parts in which a collection's comparisons differ.
fn name(report: &SuiteReport, comparison: &SuiteComparison) -> String {
    let SuiteComparison { run, baseline, measure, .. } = comparison;
    label(run, report.all_pairs.then_some(baseline), (report.measures.len() > 1).then_some(measure))
}

fn paper(report: &SuiteReport) -> Table {
    let systems = &report.systems;
    let keys: Vec<_> = (0..systems.len()).map(|place| key(place, systems.len())).collect();
    let places: HashMap<_, _> =
        systems.iter().enumerate().map(|(place, system)| (&system.name, place)).collect();
    let mut marks: HashMap<_, String> = HashMap::new();
    for comparison in &report.comparisons {
        let pair = [places[&comparison.baseline], places[&comparison.run]];
        let marked = comparison
            .figures
            .as_ref()
            .and_then(|one| mark(one.verdict, pair, report.all_pairs, systems.len()));
        let Some((system, mark)) = marked else { continue };
        *marks.entry((system, comparison.collection.clone(), comparison.measure.to_string())).or_default() +=
            &mark;
    }
    let meaning = match report.all_pairs {
        true => "A mark names a system that this one beats".into(),
        false => format!("▲ is better and ▼ worse than {}", systems[0].name),
    };
    let legend = format!("{meaning}, at α = {} over the whole table (weighted Holm).", report.settings.alpha);
    let mark = |system: usize, collection: Option<&str>, measure: &Measure| {
        marks.get(&(system, collection.map(String::from), measure.to_string())).cloned().unwrap_or_default()
    };
    let keys = report.all_pairs.then_some(keys);
    Paper { systems, contents: &report.contents, measures: &report.measures, keys }.table(mark, &legend)
}

fn differences(report: &SuiteReport) -> Table {
    let mut table =
        Table::new(["collection", "run", "difference", "p", "adjusted p", "win/tie/loss", "verdict"]);
    let cells = |figures: &PairedFigures| {
        vec![
            Cell::figure(figures.difference).signed().within(figures.ci),
            Cell::small(figures.p_value),
            Cell::small(figures.p_adjusted),
            Cell::text(format!("{}/{}/{}", figures.wins, figures.ties, figures.losses)),
            Cell::text(figures.verdict).toned(tone(figures.verdict)),
        ]
    };
    for comparison in &report.comparisons {
        let names =
            [Cell::text(scope(comparison.collection.as_deref())), Cell::text(name(report, comparison))];
        let missing = || vec![Cell::text(MISSING).toned(Tone::Doubtful)];
        table.row(names.into_iter().chain(comparison.figures.as_ref().map_or_else(missing, cells)));
    }
    table.note(format!(
        "Brackets hold a {} interval. HIT: better. UNDER-NS: ahead, but not significantly. MISS: not better. \
         WORSE: worse.",
        confidence(report.settings)
    ));
    table
}

fn forest<'a>(
    report: &SuiteReport,
    title: &str,
    rows: impl Iterator<Item = (String, &'a SuiteComparison)>,
) -> Forest {
    let mut forest =
        Forest::new(format!("{title}, with {} intervals", confidence(report.settings)), "run less baseline");
    for (name, figures) in rows.filter_map(|(name, comparison)| Some((name, comparison.figures.as_ref()?))) {
        forest.row(
            name,
            figures.difference,
            figures.ci.unwrap_or([figures.difference; 2]),
            tone(figures.verdict),
        );
    }
    forest
}
