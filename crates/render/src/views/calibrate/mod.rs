//! The reports of `falsum calibrate`.

mod answer;

use falsum_commands::calibrate::{ApplyReport, Assessment, CriticReport, Ensemble, PanelReport, Report};
use falsum_evidence::wording::counted;

use super::gaps::{self, estimate};
use crate::{Cell, Chart, Document, Table, Tone, View};

/// The figures as people write them, in the order of their names in JSON.
const NAMES: [&str; 14] = [
    "accuracy",
    "balanced accuracy",
    "precision",
    "recall",
    "specificity",
    "F1",
    "κ with the labels",
    "AUROC",
    "log loss",
    "Brier",
    "= miscalibration",
    "− discrimination",
    "+ uncertainty",
    "ECE",
];
const HEADLINE: [&str; 4] = ["accuracy", "Brier", "ECE", "AUROC"];

impl View for Report {
    fn document(&self) -> Document {
        let mut document = Document::new(format!("Critics on {}", self.labels.table));
        answer::add_answer(&mut document, self);
        let rows = counted(self.labelled, "labelled row", "labelled rows");
        document.paragraph(format!("{rows}, of which {} should be stopped.", self.to_stop));
        document.table(summary(self)).heading("Every figure").table(every_figure(self));
        for critic in &self.critics {
            document.plot(reliability(critic));
        }
        document.plot(risk_coverage(&self.critics));
        if let Some(panel) = &self.panel {
            let leader = answer::leader(self).map(|critic| critic.name.as_str());
            document.heading("Is one better?").table(gaps::table(&panel.gaps, leader));
            document.heading("Together").table(ensembles(panel)).table(agreement(panel));
        }
        if !self.slices.is_empty() {
            document.heading("Slices").table(slices(self));
        }
        if self.critics.iter().any(|critic| !critic.recalibrations.is_empty()) {
            document.heading("Recalibrated").table(recalibrations(self));
        }
        answer::add_mistakes(&mut document, self);
        document
    }
}

fn cell(assessment: &Assessment, figure: &str) -> Cell {
    let Some(at) = NAMES.iter().position(|&name| name == figure) else { return Cell::figure(None) };
    Cell::figure(assessment.figures.named()[at].1).within(assessment.ci.named()[at].1)
}

/// An interval beside the first figure alone keeps a row narrow enough for a terminal.
fn brief<const N: usize>(assessment: &Assessment, figures: [&str; N]) -> [Cell; N] {
    figures.map(|figure| match figure == figures[0] {
        true => cell(assessment, figure),
        false => cell(assessment, figure).within(None),
    })
}

fn summary(report: &Report) -> Table {
    let figures = ["accuracy", "precision", "recall", "Brier", "ECE", "AUROC"];
    let mut table = Table::new(["critic", "n", "unscored"].into_iter().chain(figures));
    for critic in &report.critics {
        let lead = [Cell::text(&critic.name), Cell::count(critic.assessment.n), Cell::count(critic.unscored)];
        table.row(lead.into_iter().chain(brief(&critic.assessment, figures)));
    }
    let baseline = |name: String, accuracy, auroc| {
        let lead = [Cell::text(name), Cell::count(report.labelled), Cell::count(0), accuracy];
        lead.into_iter().chain([(); 4].map(|()| Cell::figure(None))).chain([auroc])
    };
    table.row(baseline("always pass".into(), estimate(report.baselines.always_pass), Cell::figure(0.5)));
    for length in &report.baselines.length {
        let auroc = estimate(length.auroc).within(None);
        table.row(baseline(format!("length of {}", length.column), Cell::figure(None), auroc));
    }
    table.note(
        "A critic votes stop from 0.5. Lower is better for Brier and ECE; an AUROC of 0.5 is chance. A critic is of \
         use only if it beats the rows under the critics, which need none.",
    );
    table
}

fn every_figure(report: &Report) -> Table {
    let mut table =
        Table::new(["figure"].into_iter().chain(report.critics.iter().map(|critic| &*critic.name)));
    let mut row = |name: &str, of: &dyn Fn(&Assessment) -> Cell| {
        table.row(
            [Cell::text(name)].into_iter().chain(report.critics.iter().map(|critic| of(&critic.assessment))),
        );
    };
    for figure in NAMES {
        row(figure, &|assessment| cell(assessment, figure));
    }
    row("ECE if calibrated", &|assessment| {
        let chance = assessment.ece_if_calibrated;
        Cell::figure(chance.map(|ece| ece.expected)).within(chance.map(|ece| [0.0, ece.up_to]))
    });
    if let Some(raters) = &report.raters {
        row("two raters' agreement", &|_| estimate(raters.concord.agreement));
        row("two raters' κ", &|_| estimate(raters.concord.kappa));
    }
    let confidence = super::confidence(report.settings);
    let clusters =
        report.cluster.as_ref().map_or_else(String::new, |column| format!(", clustered by {column}"));
    table.note(format!(
        "Intervals at {confidence}{clusters}. ECE has {} equal bins; the last row is what chance alone gives a \
         perfectly calibrated critic.",
        report.bins
    ));
    table
}

fn reliability(critic: &CriticReport) -> Chart {
    let mut chart =
        Chart::new(format!("Reliability of {}", critic.name), "P(stop)", "share that should be stopped");
    let points = || critic.reliability.iter().map(|bin| [bin.p_stop, bin.stop_rate.value]);
    let band = critic
        .reliability
        .iter()
        .filter_map(|bin| bin.stop_rate.ci.map(|[low, high]| [bin.p_stop, low, high]));
    chart.guide([0.0, 0.0], [1.0, 1.0]).band("", band).line("", points()).dots("", points());
    chart
}

fn risk_coverage(critics: &[CriticReport]) -> Chart {
    let mut chart = Chart::new("Risk against coverage", "share of items decided, surest first", "error rate");
    for critic in critics {
        let points = || critic.risk_coverage.iter().map(|point| [point.coverage, point.risk]);
        chart.line(&critic.name, points()).dots(&critic.name, points());
    }
    chart.include([0.0, 0.0]);
    chart
}

fn ensembles(panel: &PanelReport) -> Table {
    let mut table = Table::new(["verdict from", "accuracy", "Brier", "accuracy over the lowest Brier"]);
    let best = &panel.best;
    for (name, accuracy, brier) in [
        (format!("lowest Brier: {}", best.critic), best.in_sample_accuracy, best.in_sample_brier),
        ("the same choice, held out".into(), best.held_out_accuracy, best.held_out_brier),
    ] {
        table.row([Cell::text(name), estimate(Some(accuracy)), estimate(Some(brier))]);
    }
    for (name, Ensemble { assessment, accuracy_lift, .. }) in
        [("their mean", &panel.naive), ("their weighted mean", &panel.weighted)]
    {
        let lift = estimate(Some(*accuracy_lift)).signed();
        table.row([Cell::text(name), cell(assessment, "accuracy"), cell(assessment, "Brier"), lift]);
    }
    table.note(format!(
        "On the {} that every critic scored. Held out, no row helps to choose its own critic.",
        counted(panel.n, "row", "rows")
    ));
    table
}

fn agreement(panel: &PanelReport) -> Table {
    let mut table = Table::new(["agreement of", "κ"]);
    for pair in &panel.agreement.pairs {
        table
            .row([Cell::text(format!("{} (Cohen)", pair.critics.join(" and "))), estimate(pair.cohen_kappa)]);
    }
    table.row([Cell::text("all (Fleiss)"), estimate(panel.agreement.fleiss_kappa)]);
    table
}

fn slices(report: &Report) -> Table {
    let mut table = Table::new(["slice", "critic", "n"].into_iter().chain(HEADLINE));
    for slice in &report.slices {
        for (critic, assessment) in &slice.critics {
            let name = slice.key.to_string();
            let lead = [Cell::text(name), Cell::text(critic), Cell::count(assessment.n)];
            table.row(lead.into_iter().chain(HEADLINE.map(|figure| cell(assessment, figure))));
        }
    }
    table.mark_as_main();
    table
}

fn recalibrations(report: &Report) -> Table {
    let figures = ["Brier", "log loss", "ECE", "accuracy"];
    let mut table = Table::new(["critic", "method"].into_iter().chain(figures));
    for critic in &report.critics {
        let tried =
            critic.recalibrations.iter().map(|tried| (tried.method.to_string(), &tried.cross_validated));
        for (method, assessment) in [("none".into(), &critic.assessment)].into_iter().chain(tried) {
            table.row(
                [Cell::text(&critic.name), Cell::text(method)]
                    .into_iter()
                    .chain(figures.map(|figure| cell(assessment, figure))),
            );
        }
    }
    let saved = report
        .output
        .as_ref()
        .map(|file| format!(" The method with the lower Brier score is saved in {file}."));
    table.note(format!(
        "Cross-validated: no row is scored by a fit that saw it.{}",
        saved.unwrap_or_default()
    ));
    table
}

impl View for ApplyReport {
    fn document(&self) -> Document {
        let mut document = Document::new(format!("Recalibrated {}", self.input));
        document.page_answer(
            Tone::Plain,
            format!("{} recalibrated scores.", counted(self.rows, "row has", "rows have")),
        );
        let mut table = Table::new(["critic", "new column", "unscored"]);
        for column in &self.columns {
            table.row([Cell::text(&column.critic), Cell::text(&column.column), Cell::count(column.unscored)]);
        }
        document.table(table);
        if let Some(output) = &self.output {
            document.paragraph(format!("Wrote {} to {output}.", counted(self.rows, "row", "rows")));
        }
        document
    }
}
