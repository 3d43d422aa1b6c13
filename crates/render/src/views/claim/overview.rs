use falsum_commands::claim::{
    Course, ListReport, PastRun, ScoreReport, ScoreStatus, Standing, State, StatsReport, TrendReport,
    WhyReport,
};

use super::{count_cell, short, state_cell, text_cell, tone, value_cell};
use crate::views::tally;
use crate::{Badge, Cell, Chart, Document, Format, Table, Tone, View};

impl View for ListReport {
    fn document(&self) -> Document {
        let mut table = Table::new(["name", "state", "lock", "attempts", "latest run"]);
        for claim in &self.claims {
            table.row([
                Cell::text(&claim.name),
                state_cell(claim.state),
                text_cell(claim.spec_hash.as_deref().map(short)),
                count_cell(Some(claim.attempts)),
                text_cell(claim.last_run.as_ref()),
            ]);
        }
        let mut document = Document::new("Claims");
        document.page_answer(Tone::Plain, tally("claim", self.claims.iter().map(|claim| claim.state)));
        if !self.claims.is_empty() {
            document.table(table);
        }
        document
    }
}

impl View for StatsReport {
    fn document(&self) -> Document {
        let mut document = Document::new("Claims");
        document.page_answer(Tone::Plain, tally("claim", self.claims.iter().map(|claim| claim.state)));
        let mut figures = Table::new([
            "name",
            "state",
            "metric",
            "value",
            "must be",
            "threshold",
            "n",
            "attempts",
            "days old",
        ]);
        for claim in &self.claims {
            figures.row([
                Cell::text(&claim.name),
                state_cell(claim.state),
                text_cell(claim.metric.as_ref()),
                value_cell(&claim.value),
                text_cell(claim.direction),
                value_cell(&claim.threshold),
                count_cell(claim.n),
                count_cell(Some(claim.attempts)),
                count_cell(claim.age_days),
            ]);
        }
        if !self.claims.is_empty() {
            document.table(figures);
        }
        for claim in &self.claims {
            document.verdict(tone(claim.state), claim.state, says(claim));
        }
        document
    }
}

/// A claim's name and its words.
pub(super) fn says(claim: &Standing) -> String {
    claim
        .claim
        .as_ref()
        .map_or_else(|| claim.name.clone(), |text| format!("{}: {}", claim.name, text.trim_end()))
}

impl View for WhyReport {
    fn document(&self) -> Document {
        let claim = &self.standing;
        let mut document = Document::new(format!("Why {} is {}", claim.name, claim.state));
        document.paragraph(says(claim)).verdict(tone(claim.state), claim.state, &claim.reason);
        if !self.runs.is_empty() {
            document.table(runs_table(&self.runs, claim.metric.as_deref()));
        }
        if let Some(next) = &claim.next {
            document.paragraph("Next:").verbatim([next]);
        } else if claim.state == State::Fail {
            document.paragraph("Improve the system and run it again, or retract the claim in the ledger.");
        }
        document
    }
}

fn runs_table(runs: &[PastRun], metric: Option<&str>) -> Table {
    let mut table = Table::new(["run", "attempt", metric.unwrap_or("value"), "n", "verdict", "lock"]);
    for run in runs {
        let unjudged = || text_cell((run.returncode != 0).then(|| format!("exit {}", run.returncode)));
        table.row([
            Cell::text(&run.run_id),
            count_cell(run.attempt),
            value_cell(&run.value),
            count_cell(run.n),
            run.verdict.map_or_else(unjudged, state_cell),
            text_cell(run.spec_hash.as_deref().map(short)),
        ]);
    }
    table
}

impl View for TrendReport {
    fn document(&self) -> Document {
        let trend = &self.trend;
        let mut document = Document::new(format!("Trend of {}", trend.name));
        let values: Vec<_> = trend.runs.iter().filter_map(|run| run.value.as_f64()).collect();
        let Some(criterion) = trend.criterion.as_ref().filter(|_| !values.is_empty()) else {
            return document;
        };
        let points = || values.iter().zip(1..).map(|(&value, run)| [f64::from(run), value]);
        let mut chart = Chart::new(criterion.to_string(), "run", &criterion.metric);
        chart.line("", points()).dots("", points());
        if let Some(threshold) = criterion.threshold.as_f64() {
            chart.include([1.0, threshold]).guide([1.0, threshold], [values.len() as f64, threshold]);
        }
        let (tone, label) = match trend.trend {
            Course::Improving => (Tone::Good, "improving"),
            Course::Degrading => (Tone::Bad, "degrading"),
            Course::Flat => (Tone::Plain, "flat"),
            _ => (Tone::Doubtful, "mixed"),
        };
        document.verbatim([sparkline(&values, self.width, self.ascii)]).plot(chart);
        document.table(runs_table(&trend.runs, Some(&criterion.metric)));
        document.verdict(tone, label, format!("The claim needs {criterion}."));
        document
    }
}

/// One mark a value, or evenly chosen values where they don't all fit. The last is always shown.
fn sparkline(values: &[f64], width: usize, is_ascii: bool) -> String {
    let marks: Vec<char> = if is_ascii { "_.oO#" } else { "▁▂▃▄▅▆▇█" }.chars().collect();
    let (low, high) = values.iter().fold((f64::MAX, f64::MIN), |(low, high), &x| (low.min(x), high.max(x)));
    let shown = values.len().min(width);
    let mark = |place: usize| {
        let height =
            if high > low { (values[place * values.len() / shown - 1] - low) / (high - low) } else { 0.5 };
        marks[(height * (marks.len() - 1) as f64).round() as usize]
    };
    (1..=shown).map(mark).collect()
}

impl View for ScoreReport {
    const OWN_FORMATS: &'static [Format] = &[Format::Shields, Format::Svg];

    fn document(&self) -> Document {
        let score = &self.score;
        let mut table = Table::new(["state", "claims"]);
        for (state, count) in [
            (State::Pass, score.pass),
            (State::Amended, score.amended),
            (State::Inconclusive, score.inconclusive),
            (State::Fail, score.fail),
            (State::Stale, score.stale),
            (State::Unrun, score.unrun),
            (State::Retracted, score.retracted),
            (State::Unlocked, score.unlocked),
        ] {
            if count > 0 {
                table.row([state_cell(state), Cell::count(count)]);
            }
        }
        let reason = format!("The score is {:.3}, against a threshold of {}.", score.score, score.threshold);
        let mut document = Document::new("Claims' score");
        document.table(table).verdict(
            score_tone(score.status),
            format!("{:?}", score.status).to_uppercase(),
            reason,
        );
        document
    }

    fn print_own(&self, format: Format) -> Option<String> {
        let score = &self.score;
        let (amended, tone) = match (score.amended, score.status) {
            (0, status) => (String::new(), score_tone(status)),
            (count, ScoreStatus::Fail) => (format!(", {count} AMENDED"), Tone::Bad),
            (count, _) => (format!(", {count} AMENDED"), Tone::Doubtful),
        };
        let badge = Badge::new("claims", format!("{:.2}{amended}", score.score), tone);
        Some(if format == Format::Svg { badge.svg() } else { badge.shields() })
    }
}

fn score_tone(status: ScoreStatus) -> Tone {
    match status {
        ScoreStatus::Ok => Tone::Good,
        ScoreStatus::Warn => Tone::Doubtful,
        _ => Tone::Bad,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sparkline_spans_its_marks_and_ends_on_the_last_value() {
        assert_eq!(sparkline(&[0.0, 1.0, 2.0, 3.0, 4.0], 40, true), "_.oO#");
        assert_eq!(sparkline(&[0.0, 1.0, 2.0, 3.0, 4.0], 2, true), ".#");
        assert_eq!(sparkline(&[7.0, 7.0], 40, true), "oo");
    }
}
