//! The reports of `eval` and `compare` with `--human`.

use falsum_commands::compare::{CorrectedComparison, PairedFigures};
use falsum_commands::inputs::runs::{CorrectedRun, Judges, Means, Measure};
use falsum_commands::{Settings, compare, eval};
use falsum_evidence::Verdict;

use super::compare::{bounds_table, label, requirement_reason, standing, subject, tone};
use super::confidence;
use crate::{Cell, Document, Forest, Table, Tone, View};

const JUDGES: [&str; 3] = ["the LLM", "people", "corrected"];

impl View for eval::CorrectedReport {
    fn document(&self) -> Document {
        let mut document = Document::new(format!("Evaluation on {}", extent(&self.judges)));
        let corrected = self.runs.iter().filter_map(|run| Some((run, means(run, self.measures.first()?)[2])));
        if let Some((run, (mean, interval))) = corrected.min_by(|a, b| b.1.0.total_cmp(&a.1.0)) {
            let found = Cell::figure(mean).within(interval).shown();
            let sentence = format!("The highest corrected {} is {found}, of {}.", self.measures[0], run.name);
            document.page_answer(Tone::Plain, sentence);
        }
        document.table(means_table(&self.runs, &self.measures, self.settings));
        for measure in &self.measures {
            let title = format!("{measure}, with {} intervals", confidence(self.settings));
            let mut forest = Forest::new(title, measure.to_string());
            for run in &self.runs {
                for (judge, (mean, interval)) in JUDGES.iter().zip(means(run, measure)) {
                    forest.row(
                        format!("{}: {judge}", run.name),
                        mean,
                        interval.unwrap_or([mean; 2]),
                        Tone::Plain,
                    );
                }
            }
            document.plot(forest);
        }
        match self.verdict {
            Some(Verdict::Pass) => {
                document.verdict(Tone::Good, Verdict::Pass, "Every corrected figure reaches every floor.")
            }
            Some(verdict) => document.verdict(verdict, verdict, "A corrected figure is under a floor."),
            None => &mut document,
        };
        document
    }
}

impl View for compare::CorrectedReport {
    fn document(&self) -> Document {
        let names: Vec<_> = self.systems.iter().map(|run| run.name.as_str()).collect();
        let mut document = Document::new(format!(
            "Compare: {}, on {}",
            subject(&names, self.all_pairs),
            extent(&self.judges)
        ));
        let name = |one: &CorrectedComparison| {
            label(
                &one.run,
                self.all_pairs.then_some(&one.baseline),
                (self.measures.len() > 1).then_some(one.measure),
            )
        };
        if let (Some(verdict), Some(required)) = (self.verdict, self.require) {
            let rows: Vec<_> = self.comparisons.iter().map(|one| (name(one), Some(&one.figures))).collect();
            document.verdict(verdict, verdict, requirement_reason(verdict, required, self.margin, &rows));
            document.table(bounds_table(
                &rows,
                self.settings,
                ". The queries are those for people to judge.",
            ));
        } else if let [CorrectedComparison { run, baseline, measure, figures, .. }] = &self.comparisons[..] {
            let reason = standing(run, baseline, &format!("corrected {measure}"), figures);
            document.verdict(tone(figures.verdict), figures.verdict, reason);
        } else {
            let verdicts = self.comparisons.iter().map(|one| one.figures.verdict);
            document.page_answer(
                Tone::Plain,
                format!("Corrected by people's judgements: {}", super::tally("comparison", verdicts)),
            );
        }
        let mut table = Table::new(["run", "judged by", "queries", "difference", "adjusted p", "verdict"]);
        let mut forest = Forest::new(
            format!("Differences, with {} intervals", confidence(self.settings)),
            "run less baseline",
        );
        let queries = [self.judges.queries, self.judges.human_queries, self.judges.queries];
        for one in &self.comparisons {
            for ((judge, queries), figures) in
                JUDGES.iter().zip(queries).zip([&one.llm, &one.human, &one.figures])
            {
                let PairedFigures { difference, ci, p_adjusted, verdict, .. } = *figures;
                let tone = if *judge == JUDGES[2] { tone(verdict) } else { Tone::Plain };
                table.row([
                    Cell::text(name(one)),
                    Cell::text(judge),
                    Cell::count(queries),
                    Cell::figure(difference).signed().within(ci),
                    Cell::small(p_adjusted),
                    Cell::text(verdict).toned(tone),
                ]);
                forest.row(
                    format!("{}: {judge}", name(one)),
                    difference,
                    ci.unwrap_or([difference; 2]),
                    tone,
                );
            }
        }
        table.note("The corrected row decides. HIT: better. UNDER-NS: ahead, but not significantly. MISS: not better. WORSE: worse.");
        table.mark_as_main();
        document.table(table).plot(forest);
        document.heading("Each run on its own").table(means_table(
            &self.systems,
            &self.measures,
            self.settings,
        ));
        document
    }
}

fn extent(judges: &Judges) -> String {
    format!("{} queries that an LLM judged, and people {} of them", judges.queries, judges.human_queries)
}

/// In the order of [`JUDGES`].
fn means(run: &CorrectedRun, measure: &Measure) -> [(f64, Option<[f64; 2]>); 3] {
    [&run.llm, &run.human, &run.corrected].map(|Means { means, ci, .. }| {
        (means.get(measure).copied().unwrap_or(f64::NAN), ci.get(measure).copied().flatten())
    })
}

fn means_table(runs: &[CorrectedRun], measures: &[Measure], settings: Settings) -> Table {
    let mut table = Table::new(["run", "measure"].into_iter().chain(JUDGES));
    for run in runs {
        for measure in measures {
            let cells = means(run, measure).map(|(mean, interval)| Cell::figure(mean).within(interval));
            table.row([Cell::text(&run.name), Cell::text(measure)].into_iter().chain(cells));
        }
    }
    table.note(format!(
        "The corrected figure estimates what people would give if they judged every query. In brackets, {} intervals.",
        confidence(settings)
    ));
    table
}
