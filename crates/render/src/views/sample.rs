//! `falsum sample`.

use falsum_commands::sample::{Forecast, Report};
use falsum_evidence::wording::{counted, listed, quoted};

use crate::{Cell, Document, Table, Tone, View};

impl View for Report {
    fn document(&self) -> Document {
        let mut document = Document::new(format!("A sample of {}", self.versions.join(" and ")));
        if let Some(forecast) = &self.forecast {
            document.answer(Tone::Plain, needs(self, forecast));
            if self.output.is_none() {
                return document;
            }
        }
        document.answer(Tone::Plain, summary(self));
        if self.critic.is_some() && self.strata.len() > 1 {
            document.table(strata(self));
        }
        document.paragraph(what_next(self));
        document
    }
}

fn items(report: &Report, count: usize) -> String {
    if report.versions.len() == 1 { counted(count, "row", "rows") } else { counted(count, "item", "items") }
}

fn needs(report: &Report, forecast: &Forecast) -> String {
    let wanted = format!("An interval {} wide needs", Cell::percent(forecast.width).shown());
    let labels = match forecast.labels {
        Some(labels) => format!("labels on about {} in all", items(report, labels)),
        None => format!("more than the {} that there are", items(report, report.rows)),
    };
    let basis = match (forecast.width_now, &report.critic) {
        (Some(now), _) => format!("The labels so far give {}.", Cell::percent(now).shown()),
        (None, Some(critic)) => format!(
            "That takes the mean of {critic} for the rate, and expects no help from it. A first round, given to \
             `--labels`, will tell better."
        ),
        (None, None) => "That is for a rate of 50%, which needs the most.".into(),
    };
    format!("{wanted} {labels}. {basis}")
}

fn summary(report: &Report) -> String {
    let drawn = format!("Drew {} of {}", report.drawn, items(report, report.rows));
    let added = match report.drawn_before {
        0 => String::new(),
        before => format!(" in round {}, after the {before} that the sheet had", report.round),
    };
    let answers = match report.versions.len() {
        1 => String::new(),
        count => format!(" Each has a row for each of its {count} answers, which doesn't say whose it is."),
    };
    format!("{drawn}{added}.{answers}")
}

fn strata(report: &Report) -> Table {
    let mut table = Table::new(["P(stop) from", "to", "rows", "drawn"]);
    for stratum in &report.strata {
        let [low, high] =
            [0, 1].map(|end| Cell::figure(stratum.scores.map(|scores| scores[end])).decimals(2));
        table.row([low, high, Cell::count(stratum.rows), Cell::count(stratum.drawn)]);
    }
    table.note("Suspect rows are drawn more often, and count for less in the estimate.");
    table
}

fn what_next(report: &Report) -> String {
    let sheet = report.output.as_deref().map_or_else(|| "The sheet".into(), quoted);
    let shows = if report.shown.is_empty() { "only ids".into() } else { listed(&report.shown) };
    let choices = match report.choices.split_last() {
        Some((last, others)) => format!(" with {} or {last}", others.join(", ")),
        None => String::new(),
    };
    let command = if report.versions.len() == 1 { "estimate" } else { "compare --answers" };
    format!(
        "{sheet} shows {shows}. Fill in its column {}{choices}, and keep `design`. Then give it to `falsum \
         {command}` as `--labels`.",
        quoted(&report.label)
    )
}
