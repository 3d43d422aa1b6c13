//! Cascades of critics that keep a promise about their errors.
//!
//! A fit has two halves. First a sequence of ever bolder cascades is laid out, without a look at the
//! labels that will test it: from the scores alone (`symmetric`), or from rows set aside (`learned`).
//! Then binomial tests walk along it and stop at the first failure (`promise`). This is Learn
//! then Test (Angelopoulos et al. 2021), ordered as in Pareto testing (Laufer-Goldshtein et al. 2023).
//! The tests are exact for independent rows. Clusters count as the independent rows that they are worth ([`Rate`]).

mod advice;
mod cascade;
mod drift;
mod guide;
mod learned;
mod promise;
mod symmetric;
#[cfg(test)]
mod tests;

use rayon::prelude::*;

pub use crate::rate::Rate;
pub use advice::Advice;
pub use cascade::{Cascade, Decision, Rows, Stage, StageTally, Tally};
pub use drift::Profile;
pub use promise::Promise;

/// The share of rows that is set aside to learn from, when any is.
const LEARN_SHARE: f64 = 0.3;
/// More rows than this teach little more, and are better spent on the tests.
const MOST_ROWS_LEARNED_FROM: usize = 5_000;
/// From this many rows, even a lone critic gains more from learned thresholds than the split costs.
const PLENTY_OF_ROWS: usize = 4_000;
/// A critic with coarse scores learns its thresholds from this many times the rows that a test needs.
const ROOM_TO_LEARN: usize = 4;

/// What a fit is asked for. Critics are known by their place in [`Rows::scores`].
#[derive(Debug, Clone)]
pub struct Problem {
    /// What must hold.
    pub promise: Promise,
    /// Each critic's cost for one item.
    pub costs: Vec<f64>,
    /// The critic that votes on whatever the others leave. A cost of zero means that it has no price.
    pub fallback: Option<usize>,
    /// The cost of an item that no critic with a price decides.
    pub defer_cost: Option<f64>,
    /// The share of rows to learn from, in place of the usual one. Zero needs a lone critic.
    pub learn_share: Option<f64>,
    /// Which fit on a growing sample this is, counted from 1. See [`Promise::at_attempt`].
    pub attempt: Option<usize>,
    /// The seed of the split.
    pub seed: u64,
}

/// A cascade, and what it did with some rows.
#[derive(Debug, Clone)]
pub struct Trial {
    /// The cascade.
    pub cascade: Cascade,
    /// What it did.
    pub tally: Tally,
}

/// What a fit found.
#[derive(Debug, Clone)]
pub struct Fit {
    /// How many rows were set aside to learn from.
    pub learned_from: usize,
    /// The sequence on the test rows, from the most cautious cascade to the boldest.
    pub sequence: Vec<Trial>,
    /// The part of the sequence that passed its tests. Its last cascade is the policy.
    pub certified: std::ops::Range<usize>,
    /// For each set of critics, the boldest cascade that looked certifiable on the rows learned from.
    pub alternatives: Vec<Trial>,
}

/// Cascades in the order of testing, which begins at `start`.
struct Sequence {
    cascades: Vec<Cascade>,
    start: usize,
}

impl Problem {
    /// Finds the boldest cascade that can be shown to keep the promise.
    pub fn fit(&self, rows: &Rows) -> Fit {
        let (tested, to_learn_from) = (self.tested(), self.rows_to_learn_from(rows));
        if to_learn_from == 0 || rows.units() < 2 {
            return tested.test(symmetric::sequence(&tested, rows), rows, 0, Vec::new());
        }
        let [learning, testing] = rows.split(to_learn_from, self.seed);
        let (sequence, alternatives) = learned::sequence(&tested, &learning, testing.len());
        let mut fit = tested.test(sequence, &testing, learning.len(), alternatives);
        if rows.clusters.is_some() {
            // The test knows nothing of a large cluster that was set aside. A further condition costs no confidence.
            let learning = Rows { clusters: None, ..learning };
            let holds = |trial: &&Trial| {
                self.promise.is_kept_by([&trial.tally, &trial.cascade.clone().on(&learning).tally])
            };
            let kept = fit.sequence[fit.certified.clone()].iter().take_while(holds).count();
            fit.certified.end = fit.certified.start + kept;
        }
        fit
    }

    /// The same problem, at the confidence that this attempt's tests must reach.
    pub fn tested(&self) -> Self {
        Self { promise: self.promise.at_attempt(self.attempt), attempt: None, ..self.clone() }
    }

    /// The mean cost of the critics that an item meets.
    pub fn critic_cost(&self, trial: &Trial) -> f64 {
        let stages = trial.cascade.stages.iter().zip(&trial.tally.stages);
        let total: f64 = stages.map(|(stage, tally)| self.costs[stage.critic] * tally.reached as f64).sum();
        total / trial.tally.rows as f64
    }

    /// The mean cost of an item, with its deferral where that has a price.
    pub fn cost(&self, trial: &Trial) -> f64 {
        self.critic_cost(trial) + self.defer_cost.unwrap_or(0.0) * (1.0 - self.priced_coverage(trial))
    }

    /// A fallback without a price is spared as a person is, or it would always be the cheapest critic.
    fn priced_coverage(&self, trial: &Trial) -> f64 {
        let unpriced =
            self.fallback.filter(|&fallback| self.costs[fallback] == 0.0).and(trial.tally.stages.last());
        (trial.tally.decided() - unpriced.map_or(0, StageTally::decided)) as f64 / trial.tally.rows as f64
    }

    /// The critics that may be stages, cheapest first.
    fn candidates(&self) -> Vec<usize> {
        let mut critics: Vec<_> =
            (0..self.costs.len()).filter(|&critic| Some(critic) != self.fallback).collect();
        critics.sort_by(|&a, &b| self.costs[a].total_cmp(&self.costs[b]));
        critics
    }

    /// Stages that decide nothing are left out, and the fallback comes last.
    fn cascade(&self, stages: impl IntoIterator<Item = Stage>) -> Cascade {
        let stages = stages.into_iter().filter(|stage| stage.pass_up_to.or(stage.stop_from).is_some());
        Cascade { stages: stages.chain(self.fallback.map(Stage::voting)).collect() }
    }

    /// This reads no label, so it spends no confidence.
    fn rows_to_learn_from(&self, rows: &Rows) -> usize {
        let has_room = rows.units() / ROOM_TO_LEARN >= self.promise.fewest_trials(self.promise.max_error);
        // Taking the critic at its word has already failed, by a second attempt.
        let is_plain = self.costs.len() == 1
            && self.promise.max_missed.is_none()
            && self.attempt.is_none_or(|attempt| attempt == 1)
            && !(has_room && symmetric::is_coarse(&rows.scores[0]));
        let rows = rows.len();
        match self.learn_share {
            Some(share) => ((share * rows as f64).ceil() as usize).min(rows - 1),
            None if is_plain && rows < PLENTY_OF_ROWS => 0,
            None => ((LEARN_SHARE * rows as f64) as usize).min(MOST_ROWS_LEARNED_FROM),
        }
    }

    fn test(&self, sequence: Sequence, rows: &Rows, learned_from: usize, alternatives: Vec<Trial>) -> Fit {
        let start = sequence.start;
        let sequence: Vec<_> = sequence.cascades.into_par_iter().map(|cascade| cascade.on(rows)).collect();
        let passed =
            sequence[start..].iter().take_while(|trial| self.promise.is_shown_by(&trial.tally)).count();
        Fit { learned_from, sequence, certified: start..start + passed, alternatives }
    }
}

impl Fit {
    /// The boldest cascade that was certified, if any was.
    pub fn policy(&self) -> Option<&Trial> {
        self.sequence[self.certified.clone()].last()
    }
}
