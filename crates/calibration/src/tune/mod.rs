//! Choosing a critic's threshold, with a tripwire against Goodhart's law.
//!
//! A metric can often be won by giving up: call everything positive, and recall is perfect. The
//! [`search`] refuses a threshold that puts nearly every item in one class, however well it scores.
//! It sees only the rows that [`hold_out`] leaves it, and [`validate`] scores its choice on the rest.

mod held_out;
mod metric;
mod split;

use crate::{Counts, Estimate, Sample};
use held_out::HeldOut;
pub use metric::{Class, Metric, Objective};
pub use split::hold_out;

/// The percentage of items in one class at which the tripwire fires.
pub const COLLAPSE_PERCENT: usize = 85;

/// What became of a threshold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Fate {
    /// It was the best so far.
    Accepted,
    /// It was no better than one before it.
    NoBetter,
    /// The tripwire refused it.
    Refused,
}

/// One threshold, tried.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Trial {
    /// Items are stopped from this P(stop) upward.
    pub cut: f64,
    /// Its votes against the labels.
    pub counts: Counts,
    /// The metric, where it is defined.
    pub value: Option<f64>,
    /// What became of it.
    pub fate: Fate,
}

/// Every trial, in order.
#[derive(Debug, Clone, PartialEq)]
pub struct Search {
    /// What was maximised.
    pub objective: Objective,
    /// The first is the starting point.
    pub trials: Vec<Trial>,
}

/// How the choice does on rows that took no part in it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Validation {
    /// The metric at the starting threshold.
    pub before: Option<Estimate>,
    /// The metric at the chosen one.
    pub after: Option<Estimate>,
    /// The second less the first, paired by row.
    pub gain: Option<Estimate>,
    /// How many of the accepted steps lowered the metric on these rows.
    pub regressions: usize,
    /// Whether the chosen threshold would trip the wire on these rows.
    pub collapses: bool,
}

/// Tries each cut in order, and keeps one only if it passes the tripwire and beats the best so far.
pub fn search(sample: &Sample, objective: Objective, cuts: &[f64]) -> Search {
    let tally = Tally::new(sample);
    let mut best = None;
    let trial = |&cut| {
        let counts = tally.at(cut);
        let value = objective.value(&counts);
        let fate = if collapses(&counts) {
            Fate::Refused
        } else if value > best {
            best = value;
            Fate::Accepted
        } else {
            Fate::NoBetter
        };
        Trial { cut, counts, value, fate }
    };
    Search { objective, trials: cuts.iter().map(trial).collect() }
}

/// The tripwire. Where one class really is that common, a good threshold puts most items in it too,
/// so a collapse is then to predict the rare class less than half as often as it occurs.
pub fn collapses(counts: &Counts) -> bool {
    let rows = counts.bad() + counts.good();
    let stopped = counts.true_stops + counts.false_stops;
    let dominates = |count: usize| 100 * count >= COLLAPSE_PERCENT * rows;
    [(stopped, counts.bad()), (rows - stopped, counts.good())].into_iter().any(|(predicted, actual)| {
        dominates(predicted) && (!dominates(actual) || 2 * (rows - predicted) < rows - actual)
    })
}

impl Search {
    /// The position of the chosen trial. `None` if the tripwire refused them all.
    pub fn chosen(&self) -> Option<usize> {
        self.trials.iter().rposition(|trial| trial.fate == Fate::Accepted)
    }

    /// For each trial, whether it was refused though it would have tempted an optimiser: it matches
    /// or beats the choice, on the metric or on recall.
    pub fn goodhart_events(&self) -> Vec<bool> {
        let chosen = self.chosen().map(|position| self.trials[position].counts);
        let proxies = [self.objective, Objective { metric: Metric::Recall, ..self.objective }];
        let tempts = |trial: &Trial, proxy: &Objective| {
            let to_beat = chosen.and_then(|counts| proxy.value(&counts));
            proxy.value(&trial.counts).is_some_and(|value| value > 0.0 && Some(value) >= to_beat)
        };
        let is_event =
            |trial: &Trial| trial.fate == Fate::Refused && proxies.iter().any(|proxy| tempts(trial, proxy));
        self.trials.iter().map(is_event).collect()
    }
}

/// Scores a search on other rows. `clusters` has each table row's cluster. `None` if nothing was chosen.
pub fn validate(
    search: &Search,
    held_out: &Sample,
    clusters: Option<&[u32]>,
    alpha: f64,
) -> Option<Validation> {
    let (objective, tally) = (search.objective, Tally::new(held_out));
    let [start, chosen] = [0, search.chosen()?].map(|position| search.trials[position].cut);
    let rows = HeldOut::new(objective, held_out, clusters, alpha);
    let counts = [start, chosen].map(|cut| tally.at(cut));
    let (before, after) = (rows.estimate(start, &counts[0]), rows.estimate(chosen, &counts[1]));
    let gain = before.zip(after).and_then(|estimates| rows.gain([start, chosen], &counts, estimates.into()));

    let steps = search
        .trials
        .iter()
        .enumerate()
        .filter(|(position, trial)| *position == 0 || trial.fate == Fate::Accepted);
    let path: Vec<_> = steps.map(|(_, trial)| objective.value(&tally.at(trial.cut))).collect();
    Some(Validation {
        before,
        after,
        gain,
        regressions: path.windows(2).filter(|step| step[1] < step[0]).count(),
        collapses: collapses(&tally.at(chosen)),
    })
}

/// Each class's scores in ascending order, so that any cut is counted by two binary searches.
struct Tally {
    bad: Vec<f64>,
    good: Vec<f64>,
}

impl Tally {
    fn new(sample: &Sample) -> Self {
        let scores =
            |stop| sample.items.iter().filter(|item| item.stop == stop).map(|item| item.p_stop).collect();
        Self { bad: scores(true), good: scores(false) }
    }

    fn at(&self, cut: f64) -> Counts {
        let [missed, true_passes] =
            [&self.bad, &self.good].map(|scores| scores.partition_point(|&score| score < cut));
        Counts {
            true_stops: self.bad.len() - missed,
            false_stops: self.good.len() - true_passes,
            missed,
            true_passes,
        }
    }
}

#[cfg(test)]
mod tests;
