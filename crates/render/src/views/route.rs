//! The reports of `falsum route`.

use falsum_commands::route::{ApplyReport, Candidate, Decision, FitReport, OwnScale, Policy, PolicyStage};
use falsum_evidence::Verdict;
use falsum_evidence::wording::counted;

use super::score::{SHADING, shaded};
use crate::{Cell, Chart, Document, Table, Tone, View};

/// A table of the frontier has about this many rows; the plots and JSON have them all.
const FRONTIER_ROWS: usize = 8;
const MOST_ALTERNATIVES: usize = 8;

impl View for FitReport {
    fn document(&self) -> Document {
        let mut document = Document::new(format!("Routing fitted on {}", self.labels.table));
        match &self.policy {
            Some(policy) => {
                document.verdict(Tone::Good, "CERTIFIED", headline(self)).table(stages(self, policy))
            }
            None => document.verdict(Verdict::Inconclusive, "REFUSED", refusal(self)),
        };
        if self.certified {
            document.table(rates(self));
        }
        if !self.frontier.is_empty() {
            document.heading("Frontier").table(frontier(self));
            document.plot(errors_chart(self)).plot(cost_chart(self));
        }
        if self.alternatives.len() > 1 {
            document.heading("Other sets of critics").table(alternatives(self));
        }
        if let Some(output) = &self.output {
            document.paragraph(format!("Wrote the policy to {output}."));
        }
        document
    }
}

fn cost(value: impl Into<Option<f64>>) -> Cell {
    Cell::small(value).decimals(3)
}

fn headline(report: &FitReport) -> String {
    let saving = report.saving.filter(|&saving| saving > 0.0).map(|saving| {
        format!(
            " Its critics cost {} less than sending everything to the dearest.",
            Cell::percent(saving).shown()
        )
    });
    let (coverage, cost) = (Cell::percent(report.coverage).shown(), cost(report.cost_per_item).shown());
    format!(
        "The policy decides {coverage} of items, at a cost of {cost} an item.{}",
        saving.unwrap_or_default()
    )
}

fn refusal(report: &FitReport) -> String {
    let rows = counted(report.learned_from + report.tested_on, "label", "labels");
    let within = |clusters: Option<usize>| {
        clusters.map(|count| format!(" in {}", counted(count, "cluster", "clusters"))).unwrap_or_default()
    };
    let needed = report.labels_needed.map(|needed| match needed == report.learned_from + report.tested_on {
        true => " A second attempt on the same labels would probably do.".into(),
        false => format!(" About {needed}{} would do.", within(report.clusters_needed)),
    });
    format!(
        "{rows}{} can't certify any policy, so none was written.{}",
        within(report.clusters),
        needed.unwrap_or_default()
    )
}

fn stages(report: &FitReport, policy: &Policy) -> Table {
    let mut table =
        Table::new(["stage", "passes up to", "stops from", "reached", "passed", "stopped", "errors"]);
    let threshold = |value: Option<f64>| value.map_or_else(|| Cell::text("never"), Cell::small);
    for (stage, work) in policy.stages.iter().zip(&report.stages) {
        let lead = [Cell::text(&stage.critic), threshold(stage.pass_up_to), threshold(stage.stop_from)];
        table.row(
            lead.into_iter().chain([work.reached, work.passed, work.stopped, work.errors].map(Cell::count)),
        );
    }
    let learned = format!(" Another {} chose the critics and their thresholds.", report.learned_from);
    let scales: String = policy
        .stages
        .iter()
        .zip(&report.stages)
        .filter_map(|(stage, work)| on_own_scale(stage, work.own_scale))
        .collect();
    table.note(format!(
        "Thresholds are on P(stop).{scales} Counts are of the {} rows that tested the policy.{}",
        report.tested_on,
        if report.learned_from > 0 { &learned } else { "" }
    ));
    table
}

/// A sentence for a critic whose scores aren't P(stop) already.
fn on_own_scale(stage: &PolicyStage, OwnScale { pass, stop, .. }: OwnScale) -> Option<String> {
    let (beyond, better, worse) =
        if stage.reading.higher_is_better { ("above", "more", "less") } else { ("under", "less", "more") };
    let shown = |score: f64| Cell::small(score).shown();
    let passes = match pass {
        None => "never passes".into(),
        Some(score) if pass == stop => format!("passes {beyond} {}", shown(score)),
        Some(score) => format!("passes at {} or {better}", shown(score)),
    };
    let stops = stop.map_or("never stops".into(), |score| format!("stops at {} or {worse}", shown(score)));
    let is_converted = stage.reading.higher_is_better || stage.reading.scale.is_some();
    is_converted.then(|| format!(" On its own scale, {} {passes} and {stops}.", stage.critic))
}

fn rates(report: &FitReport) -> Table {
    let mut table = Table::new(["share", "on the test rows", "at most", "promised"]);
    table.row([Cell::text("items decided"), Cell::percent(report.coverage).within(report.ci.coverage)]);
    let (promise, bounds) = (report.promise, report.bounds);
    for (name, rate, bound, promised) in [
        ("decisions that are wrong", report.error_rate, bounds.error_rate, Some(promise.max_error)),
        ("bad items that pass", report.miss_rate, bounds.miss_rate, promise.max_missed),
    ] {
        let promised = promised.map_or_else(|| Cell::text(""), Cell::percent);
        table.row([Cell::text(name), Cell::percent(rate), Cell::percent(bound), promised]);
    }
    let clusters = report.clusters.map(|count| format!(" It allows for the rows' {count} clusters."));
    table.note(format!(
        "“At most” is the one-sided bound that was tested against the promise.{}",
        clusters.unwrap_or_default()
    ));
    table
}

fn figures(candidate: &Candidate) -> [Cell; 4] {
    let Candidate { coverage, error_rate, miss_rate, cost_per_item, .. } = *candidate;
    [Cell::percent(coverage), Cell::percent(error_rate), Cell::percent(miss_rate), cost(cost_per_item)]
}

fn frontier(report: &FitReport) -> Table {
    let mut table = Table::new(["coverage", "errors", "bad items passed", "cost", "status"]);
    let chosen = report.frontier.iter().rposition(|step| step.certified);
    let (last, stride) = (report.frontier.len() - 1, report.frontier.len().div_ceil(FRONTIER_ROWS));
    for (place, step) in report.frontier.iter().enumerate() {
        let status = match step.certified {
            true if Some(place) == chosen => Cell::text("the policy").toned(Tone::Good).strong(),
            _ if (last - place) % stride != 0 => continue,
            true => Cell::text("certified"),
            false => Cell::text(""),
        };
        table.row(figures(step).into_iter().chain([status]));
    }
    table.note("Ever bolder thresholds, on the test rows. The policy is the last before a test fails.");
    table
}

fn alternatives(report: &FitReport) -> Table {
    let mut table = Table::new(["critics", "coverage", "errors", "bad items passed", "cost"]);
    for candidate in report.alternatives.iter().take(MOST_ALTERNATIVES) {
        table.row([Cell::text(candidate.critics.join(" → "))].into_iter().chain(figures(candidate)));
    }
    table.note(format!(
        "Forecasts from the {} rows learned from. Only the first was tested.",
        report.learned_from
    ));
    table
}

fn chart(report: &FitReport, title: &str, labels: [&str; 2], point: fn(&Candidate) -> [f64; 2]) -> Chart {
    let mut chart = Chart::new(title, labels[0], labels[1]);
    let certified = report.frontier.iter().filter(|step| step.certified);
    chart.line("the sequence", report.frontier.iter().map(point)).dots("certified", certified.map(point));
    chart.include([0.0, 0.0]);
    chart
}

fn errors_chart(report: &FitReport) -> Chart {
    let point = |step: &Candidate| [step.coverage, step.error_rate.unwrap_or(f64::NAN)];
    let mut chart = chart(report, "Errors against coverage", ["coverage", "error rate"], point);
    chart.guide([0.0, report.promise.max_error], [1.0, report.promise.max_error]);
    chart
}

fn cost_chart(report: &FitReport) -> Chart {
    let point = |step: &Candidate| [step.cost_per_item, step.error_rate.unwrap_or(f64::NAN)];
    chart(report, "Errors against cost", ["cost of an item", "error rate"], point)
}

impl View for ApplyReport {
    fn document(&self) -> Document {
        let mut document = Document::new(format!("Routed {}", self.input));
        document.answer(
            Tone::Plain,
            format!(
                "Of {}, {} passed, {} stopped and {} deferred, at a cost of {} an item.",
                counted(self.rows, "row", "rows"),
                self.passed,
                self.stopped,
                self.deferred,
                cost(self.cost_per_item).shown(),
            ),
        );
        let mut table = Table::new(["stage", "scores", "reached", "passed", "stopped", "unscored"]);
        for stage in &self.stages {
            let lead = [
                Cell::text(&stage.critic),
                Cell::text(if stage.ran.is_some() { "computed" } else { "given" }),
            ];
            let counts = [stage.reached, stage.passed, stage.stopped, stage.unscored].map(Cell::count);
            table.row(lead.into_iter().chain(counts));
        }
        document.table(table).paragraph(match &self.output {
            Some(output) => format!("Wrote each row's decision to {output}."),
            None => "Add -o TABLE to write each row's decision.".into(),
        });
        let answers = self.worst.iter().map(|(answer, decision)| match decision {
            Decision::Stop => shaded(answer, Tone::Bad, "stopped"),
            Decision::Pass => shaded(answer, Tone::Good, "passed"),
            _ => shaded(answer, Verdict::Inconclusive.into(), "deferred"),
        });
        if !self.worst.is_empty() {
            let shown = format!("The worst {} of {}", self.worst.len(), self.rows);
            let note = format!("{shown}. The darker a sentence, the likelier it is {SHADING}");
            document.shaded("The answers, worst first", note, answers.collect());
        }
        document
    }
}
