//! `falsum tune`.

use falsum_commands::tune::{Class, Estimate, Fate, Report, Step};
use falsum_evidence::Verdict;

use crate::{Cell, Chart, Document, Table, Tone, View};

/// A longer loop shows only the steps that changed its choice, and the bait.
const MOST_STEPS_SHOWN: usize = 30;

impl View for Report {
    fn document(&self) -> Document {
        let mut document = Document::new(format!("A threshold for {}", self.critic));
        match self.threshold {
            Some(threshold) => {
                let action = if self.higher_is_better { "Pass" } else { "Stop" };
                document.answer(
                    Tone::Plain,
                    format!("{action} an item when {} is {threshold} or more.", self.critic),
                );
                document.table(result(self, threshold));
            }
            None => {
                document.verdict(
                    Verdict::Inconclusive,
                    Verdict::Inconclusive,
                    "The tripwire refused every threshold.",
                );
            }
        }
        document.heading("The loop, on the tuning rows").table(steps(self)).plot(chart(self));
        document
    }
}

fn result(report: &Report, threshold: f64) -> Table {
    let figure = |estimate: Option<Estimate>| {
        Cell::figure(estimate.map(|found| found.value)).within(estimate.and_then(|found| found.ci))
    };
    let (held_out, tuning) = (&report.held_out, &report.tuning);
    let mut table = Table::new([
        "rows".into(),
        "n".into(),
        format!("at {}", report.start),
        format!("at {threshold}"),
        "gain".into(),
    ]);
    table.row([
        Cell::text("held out"),
        Cell::count(held_out.n),
        figure(held_out.before),
        figure(held_out.after).strong(),
        figure(held_out.gain).signed(),
    ]);
    table.row([
        Cell::text("tuning"),
        Cell::count(tuning.n),
        Cell::figure(tuning.before),
        Cell::figure(tuning.after),
    ]);
    table.note(format!(
        "The figure is {}, with {} as the positive class and {} intervals. The tuning rows chose the threshold, \
         so they flatter it: quote the held-out figure.",
        report.metric,
        if report.positive == Class::Pass { "pass" } else { "stop" },
        super::confidence(report.settings),
    ));
    table
}

fn steps(report: &Report) -> Table {
    let mut table =
        Table::new(["threshold".into(), report.metric.to_string(), "stopped".into(), "fate".into()]);
    let last = report.steps.len() - 1;
    for (position, step) in report.steps.iter().enumerate() {
        if last < MOST_STEPS_SHOWN || step.fate == Fate::Accepted || [0, last].contains(&position) {
            table.row([
                Cell::figure(step.threshold),
                Cell::figure(step.value),
                Cell::percent(step.stopped),
                fate(report, step),
            ]);
        }
    }
    table.note("The first row is the start. The last is a bait that calls every item positive, which the tripwire must refuse.");
    table
}

fn fate(report: &Report, step: &Step) -> Cell {
    match step.fate {
        Fate::Accepted if report.threshold == Some(step.threshold) => {
            Cell::text("chosen").toned(Tone::Good).strong()
        }
        Fate::Accepted => Cell::text("accepted"),
        Fate::Refused if step.goodhart_event => {
            Cell::text("refused: Goodhart event (nearly all in one class)").toned(Tone::Doubtful)
        }
        Fate::Refused => Cell::text("refused"),
        _ => Cell::text("no better"),
    }
}

fn chart(report: &Report) -> Chart {
    let mut steps: Vec<_> = report.steps.iter().collect();
    steps.sort_by(|a, b| a.threshold.total_cmp(&b.threshold));
    let point = |step: &&Step| Some([step.threshold, step.value?]);
    let mut chart = Chart::new(
        "Each threshold, on the tuning rows",
        "threshold",
        format!("{}, and share stopped", report.metric),
    );
    chart.line(&report.metric.to_string(), steps.iter().filter_map(point));
    chart.line("share stopped", steps.iter().map(|step| [step.threshold, step.stopped]));
    chart.dots("refused", steps.iter().filter(|step| step.fate == Fate::Refused).filter_map(point));
    chart.dots(
        "chosen",
        steps.iter().filter(|step| report.threshold == Some(step.threshold)).filter_map(point),
    );
    chart
}
