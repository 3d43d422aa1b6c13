//! A cascade, and the count of what it does with labelled rows.

use falsum_stats::{Clusters, Rng, derive_seed};

use super::Trial;
use crate::VOTE_THRESHOLD;
use crate::rate::{Clustering, Rate};

/// A cluster with more than one in this many of the rows is the last to be set aside.
const HUGE_CLUSTER: usize = 5;

/// Labelled rows, by column.
#[derive(Debug, Clone)]
pub struct Rows {
    /// The labels.
    pub stops: Vec<bool>,
    /// Each critic's P(stop). NaN is unscored, since it is neither above nor below any threshold.
    pub scores: Vec<Vec<f64>>,
    /// The groups of related rows, unless every row is independent of the others.
    pub clusters: Option<Clusters>,
}

impl Rows {
    /// Independent rows.
    pub fn new(stops: Vec<bool>, scores: Vec<Vec<f64>>) -> Self {
        Self { stops, scores, clusters: None }
    }

    /// How many rows there are.
    pub fn len(&self) -> usize {
        self.stops.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.stops.is_empty()
    }

    /// These rows, in this order.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        let scores = self.scores.iter().map(|scores| rows.iter().map(|&row| scores[row]).collect());
        let clusters = self.clusters.as_ref().map(|clusters| {
            let mut cluster_of = vec![0; self.len()];
            for (cluster, members) in clusters.iter().enumerate() {
                members.iter().for_each(|&row| cluster_of[row] = cluster);
            }
            Clusters::from_labels(rows.iter().map(|&row| cluster_of[row]))
        });
        Self { stops: rows.iter().map(|&row| self.stops[row]).collect(), scores: scores.collect(), clusters }
    }

    /// About `count` rows at random, and the others. A cluster stays whole, and one at least is among the others.
    pub(super) fn split(&self, count: usize, seed: u64) -> [Self; 2] {
        let units = self.clusters.clone().unwrap_or_else(|| Clusters::singletons(self.len()));
        let mut order: Vec<_> = (0..units.count()).collect();
        Rng::new(derive_seed(seed, "routing split")).shuffle(&mut order);
        // Without a huge cluster, the tests would speak for only the small ones, and on some seeds only.
        order.sort_by_key(|&unit| units.members(unit).len() * HUGE_CLUSTER > self.len());
        // The number of clusters is fixed beforehand, so that those left are as random a sample as the whole.
        let taken = (count * units.count()).div_ceil(self.len()).min(units.count() - 1);
        let (first, others) = order.split_at(taken);
        [first, others].map(|side| {
            self.select(&side.iter().flat_map(|&unit| units.members(unit)).copied().collect::<Vec<_>>())
        })
    }

    /// How many independent rows or clusters there are.
    pub fn units(&self) -> usize {
        self.clusters.as_ref().map_or(self.len(), Clusters::count)
    }
}

/// What a stage can decide.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Decision {
    /// The item must not go out.
    Stop,
    /// It may.
    Pass,
}

/// One critic with its thresholds. Where they overlap, stop wins.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stage {
    /// The critic's place.
    pub critic: usize,
    /// The highest P(stop) that passes, if any does.
    pub pass_up_to: Option<f64>,
    /// The lowest P(stop) that stops, if any does.
    pub stop_from: Option<f64>,
}

impl Stage {
    /// A stage that decides every item that has a score.
    pub fn voting(critic: usize) -> Self {
        Self { critic, pass_up_to: Some(VOTE_THRESHOLD), stop_from: Some(VOTE_THRESHOLD) }
    }

    /// `None` hands the item on.
    pub fn decide(&self, p_stop: f64) -> Option<Decision> {
        match self.rule()(p_stop) {
            (true, _) => Some(Decision::Stop),
            (_, passes) => passes.then_some(Decision::Pass),
        }
    }

    /// Whether a score stops, and whether it passes. It has no branch, so that a column vectorises.
    fn rule(&self) -> impl Fn(f64) -> (bool, bool) + use<> {
        let stop_from = self.stop_from.unwrap_or(f64::INFINITY);
        let pass_up_to = self.pass_up_to.unwrap_or(f64::NEG_INFINITY).min(stop_from.next_down());
        move |p_stop| (p_stop >= stop_from, p_stop <= pass_up_to)
    }
}

/// Stages in the order that an item meets them. What the last hands on is deferred.
#[derive(Debug, Clone, PartialEq)]
pub struct Cascade {
    /// The stages.
    pub stages: Vec<Stage>,
}

/// What one stage did.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct StageTally {
    /// The rows that reached it.
    pub reached: usize,
    /// Those that it stopped.
    pub stopped: usize,
    /// Those that it passed.
    pub passed: usize,
    /// The good ones that it stopped.
    pub false_stops: usize,
    /// The bad ones that it passed.
    pub missed: usize,
}

impl StageTally {
    /// The rows that went no further.
    pub fn decided(&self) -> usize {
        self.stopped + self.passed
    }

    /// Its wrong decisions.
    pub fn errors(&self) -> usize {
        self.false_stops + self.missed
    }
}

/// What a cascade did.
#[derive(Debug, Clone, PartialEq)]
pub struct Tally {
    /// How many rows there were.
    pub rows: usize,
    /// How many of them should be stopped.
    pub bad: usize,
    /// What each stage did.
    pub stages: Vec<StageTally>,
    /// Of the three [`rates`](Self::rates).
    clustering: [Option<Clustering>; 3],
}

impl Tally {
    /// The rows that are decided, the decisions that are wrong, and the bad rows that pass.
    pub fn rates(&self) -> [Rate; 3] {
        let counts =
            [[self.decided(), self.rows], [self.errors(), self.decided()], [self.missed(), self.bad]];
        [0, 1, 2].map(|at| Rate {
            hits: counts[at][0],
            trials: counts[at][1],
            clustering: self.clustering[at],
        })
    }

    /// The rows that weren't deferred.
    pub fn decided(&self) -> usize {
        self.stages.iter().map(StageTally::decided).sum()
    }

    /// The wrong decisions.
    pub fn errors(&self) -> usize {
        self.stages.iter().map(StageTally::errors).sum()
    }

    /// The bad rows that passed.
    pub fn missed(&self) -> usize {
        self.stages.iter().map(|stage| stage.missed).sum()
    }

    /// The share of rows that weren't deferred.
    pub fn coverage(&self) -> f64 {
        self.decided() as f64 / self.rows as f64
    }

    /// The share of decisions that are wrong, if there are any.
    pub fn error_rate(&self) -> Option<f64> {
        (self.decided() > 0).then(|| self.errors() as f64 / self.decided() as f64)
    }

    /// The share of bad rows that passed, if there are any.
    pub fn miss_rate(&self) -> Option<f64> {
        (self.bad > 0).then(|| self.missed() as f64 / self.bad as f64)
    }
}

impl Cascade {
    /// Runs the rows through the stages.
    pub fn on(self, rows: &Rows) -> Trial {
        let (mut is_open, mut reached) = (vec![true; rows.len()], rows.len());
        let run = |stage: &Stage| {
            let (rule, mut tally) = (stage.rule(), StageTally { reached, ..StageTally::default() });
            for ((is_open, &p_stop), &is_bad) in
                is_open.iter_mut().zip(&rows.scores[stage.critic]).zip(&rows.stops)
            {
                let (stops, passes) = rule(p_stop);
                let (stops, passes) = (stops & *is_open, passes & *is_open);
                tally.stopped += usize::from(stops);
                tally.passed += usize::from(passes);
                tally.false_stops += usize::from(stops & !is_bad);
                tally.missed += usize::from(passes & is_bad);
                *is_open &= !(stops | passes);
            }
            reached -= tally.decided();
            tally
        };
        let stages = self.stages.iter().map(run).collect();
        let bad = rows.stops.iter().filter(|&&is_bad| is_bad).count();
        let clustering = rows.clusters.as_ref().map_or([None; 3], |clusters| self.clustering(rows, clusters));
        Trial { cascade: self, tally: Tally { rows: rows.len(), bad, stages, clustering } }
    }

    fn clustering(&self, rows: &Rows, clusters: &Clusters) -> [Option<Clustering>; 3] {
        let mut outcomes = vec![(false, false); rows.len()];
        for stage in &self.stages {
            let rule = stage.rule();
            for ((stopped, passed), &p_stop) in outcomes.iter_mut().zip(&rows.scores[stage.critic]) {
                let ((stops, passes), is_open) = (rule(p_stop), !(*stopped | *passed));
                *stopped |= stops & is_open;
                *passed |= passes & is_open;
            }
        }
        let count = |members: &[usize]| {
            let [mut decided, mut errors, mut missed, mut bad] = [0; 4];
            for &row in members {
                let ((stopped, passed), is_bad) = (outcomes[row], rows.stops[row]);
                decided += usize::from(stopped | passed);
                errors += usize::from((stopped & !is_bad) | (passed & is_bad));
                missed += usize::from(passed & is_bad);
                bad += usize::from(is_bad);
            }
            [[decided, members.len()], [errors, decided], [missed, bad]]
        };
        let counts: Vec<_> = clusters.iter().map(count).collect();
        [0, 1, 2].map(|at| Clustering::of(counts.iter().map(|rates| rates[at])))
    }
}
