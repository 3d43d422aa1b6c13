//! `falsum tune`: a critic's threshold, chosen on some rows and scored on others.

mod findings;
mod report;
mod sides;

pub use falsum_calibration::Estimate;
use falsum_calibration::Sample;
use falsum_calibration::tune::{self, Objective, Search, Trial};
pub use falsum_calibration::tune::{Class, Fate, Metric};
use falsum_evidence::{Error, Result};

use crate::inputs::labels::{LabelledTable, Reading};
use crate::{FORMAT, Settings};
pub use report::{HeldOut, Report, Step, Tuning};

/// Where the loop starts, and how far past the end of the scale its bait lies, as shares of the scale.
const START: f64 = 0.9;
const BAIT_BEYOND: f64 = 0.01;
const MOST_STEPS: usize = 10_000;

/// Asks for the threshold that maximises a metric without collapsing the predictions.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Request {
    /// Labels, and one critic's scores.
    pub input: LabelledTable,
    /// What to maximise.
    pub metric: Metric,
    /// The class that F1, precision and recall call positive.
    pub positive: Class,
    /// The threshold in use today, in the critic's own units. By default, 0.9 of its scale.
    pub start: Option<f64>,
    /// How many equal steps the scale is cut into. 20 tries 0.05 to 0.95.
    pub steps: usize,
    /// The share of rows that is set aside at random.
    pub holdout: f64,
    /// A column that says which rows are set aside, in place of a random share.
    pub split: Option<String>,
    /// The column that groups related rows, which stay on one side.
    pub cluster: Option<String>,
    /// The seed of the split, and the significance level.
    pub settings: Settings,
}

impl Request {
    /// A request for the best F1 of stops, in steps of 0.05, with half of the rows held out.
    pub fn new(input: LabelledTable) -> Self {
        Self {
            input,
            metric: Metric::default(),
            positive: Class::default(),
            start: None,
            steps: 20,
            holdout: 0.5,
            split: None,
            cluster: None,
            settings: Settings::default(),
        }
    }

    fn check(&self) -> Result<()> {
        self.settings.check()?;
        if !(2..=MOST_STEPS).contains(&self.steps) {
            Err(Error::usage(
                format!("there are {} steps", self.steps),
                format!("Give --steps from 2 to {MOST_STEPS}."),
            ))
        } else if !(self.holdout > 0.0 && self.holdout < 1.0) {
            Err(Error::usage(
                format!("the held-out share is {}", self.holdout),
                "Give --holdout a share between 0 and 1, such as 0.3.",
            ))
        } else {
            Ok(())
        }
    }

    /// The start, the grid and the bait, in the critic's own units.
    fn thresholds(&self, reading: Reading) -> Result<Vec<f64>> {
        let [low, high] = reading.range();
        let start = self.start.unwrap_or(low + START * (high - low));
        if !(low..=high).contains(&start) {
            let remedy = format!("Give --start a score from {low} to {high}.");
            return Err(Error::usage(format!("the starting threshold is {start}"), remedy));
        }
        // Dividing last makes 3/20 the 0.15 that a file spells, so that a score on a threshold is level with it.
        let grid = (1..self.steps)
            .map(|step| (low * (self.steps - step) as f64 + high * step as f64) / self.steps as f64);
        let beyond = BAIT_BEYOND * (high - low);
        let is_positive_high = reading.higher_is_better == (self.positive == Class::Pass);
        let bait = if is_positive_high { low - beyond } else { high + beyond };
        Ok([start].into_iter().chain(grid.filter(|threshold| *threshold != start)).chain([bait]).collect())
    }
}

/// The P(stop) from which a threshold stops an item. A score on the threshold is on its high side.
fn cut(threshold: f64, reading: Reading) -> f64 {
    match reading.p_stop(threshold) {
        Some(p_stop) if reading.higher_is_better => p_stop.next_up(),
        Some(p_stop) => p_stop,
        None if (threshold < reading.range()[0]) == reading.higher_is_better => f64::INFINITY,
        None => f64::NEG_INFINITY,
    }
}

/// Runs the loop on one side of a split, and scores its choice on the other.
pub fn run(request: &Request) -> Result<Report> {
    request.check()?;
    let others: Vec<_> = request.split.iter().chain(&request.cluster).map(String::as_str).collect();
    let (mut labelled, critic) = request.input.read_one_critic(&others)?;
    let thresholds = request.thresholds(critic.reading)?;
    let clusters = labelled.clusters(request.cluster.as_deref())?.map(|groups| groups.of_row);
    let [tuning, held_out] = sides::of(request, &labelled, &critic.p_stop, clusters.as_deref())?;
    if let Some(reversal) = critic.reversal(&Sample::new(&labelled.labels, &critic.p_stop)) {
        return Err(reversal);
    }

    let cuts: Vec<_> = thresholds.iter().map(|&threshold| cut(threshold, critic.reading)).collect();
    let search =
        tune::search(&tuning, Objective { metric: request.metric, positive: request.positive }, &cuts);
    let validation = tune::validate(&search, &held_out, clusters.as_deref(), request.settings.alpha);
    let steps = steps(&search, &thresholds);
    let chosen = search.chosen().map(|position| &steps[position]);
    let mut report = Report {
        format: FORMAT,
        labels: request.input.provenance(),
        critic: critic.name,
        higher_is_better: critic.reading.higher_is_better,
        metric: request.metric,
        positive: request.positive,
        split: request.split.clone(),
        cluster: request.cluster.clone(),
        settings: request.settings,
        start: thresholds[0],
        threshold: chosen.map(|step| step.threshold),
        tuning: Tuning { n: tuning.len(), before: steps[0].value, after: chosen.and_then(|step| step.value) },
        held_out: HeldOut {
            n: held_out.len(),
            before: validation.and_then(|found| found.before),
            after: validation.and_then(|found| found.after),
            gain: validation.and_then(|found| found.gain),
            regressions: validation.map(|found| found.regressions),
        },
        unscored: labelled.labels.iter().flatten().count() - tuning.len() - held_out.len(),
        goodhart_events: steps.iter().filter(|step| step.goodhart_event).count(),
        steps,
        findings: Vec::new(),
    };
    let noticed = findings::of(&report, validation.is_some_and(|found| found.collapses));
    report.findings = labelled.findings.iter().cloned().chain(labelled.unlabelled()).chain(noticed).collect();
    Ok(report)
}

fn steps(search: &Search, thresholds: &[f64]) -> Vec<Step> {
    let step = |((trial, &threshold), goodhart_event): ((&Trial, _), _)| {
        let counts = &trial.counts;
        let stopped = (counts.true_stops + counts.false_stops) as f64 / (counts.bad() + counts.good()) as f64;
        Step { threshold, value: trial.value, stopped, fate: trial.fate, goodhart_event }
    };
    search.trials.iter().zip(thresholds).zip(search.goodhart_events()).map(step).collect()
}
