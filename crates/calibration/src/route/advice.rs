//! After a refusal: how many labels would do, and which attempt the fit on them is.

use falsum_stats::power;
use rayon::prelude::*;

use super::{Cascade, Fit, MOST_ROWS_LEARNED_FROM, Problem, Rows, Stage, learned};

/// A further attempt is worth making only with this many times the labels.
const LEAST_GROWTH: f64 = 1.5;

/// The next fit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Advice {
    /// How many labelled rows in all would probably do.
    pub labels: usize,
    /// Its [`Problem::attempt`].
    pub attempt: Option<usize>,
}

impl Problem {
    /// What would probably be certified, if the rates stay as they are in the rows that `refused` was fitted
    /// on. `None` when no cascade is inside the bounds. It reads all the rows, so the seed doesn't move it.
    pub fn advice(&self, rows: &Rows, refused: &Fit) -> Option<Advice> {
        self.finishing(rows, refused)
            .or_else(|| self.starting_again(rows, refused))
            .or_else(|| self.too_few_to_tell(rows))
    }

    /// A critic without a fault, on too few rows for any test to pass, has spent no confidence.
    fn finishing(&self, rows: &Rows, refused: &Fit) -> Option<Advice> {
        let voting = Cascade { stages: vec![Stage::voting(self.candidates()[0])] }.on(rows);
        let labels = self.tested().promise.faultless_rows_needed(&voting.tally)?;
        let is_untouched = refused.learned_from == 0 && self.costs.len() == 1;
        is_untouched.then_some(Advice { labels, attempt: self.attempt })
    }

    fn next_attempt(&self) -> Self {
        let attempt = Some(self.attempt.unwrap_or(1).saturating_add(1));
        Self { attempt, learn_share: self.learn_share.filter(|&share| share > 0.0), ..self.clone() }
    }

    fn starting_again(&self, rows: &Rows, refused: &Fit) -> Option<Advice> {
        let next = self.next_attempt();
        let (tested, stride) = (next.tested(), rows.len().div_ceil(MOST_ROWS_LEARNED_FROM));
        let learning = rows.select(&(0..rows.len()).step_by(stride).collect::<Vec<_>>());
        let cascades = learned::sequence(&tested, &learning, rows.len()).0.cascades;
        let tallies: Vec<_> = cascades.into_par_iter().map(|cascade| cascade.on(rows).tally).collect();
        let fewest = |charged: fn(f64) -> f64| {
            tallies.iter().filter_map(|tally| tested.promise.rows_needed(tally, charged)).min()
        };
        // The cascade that looks best is a lucky one, so it is charged for a fault and half a standard error.
        // That caution alone is no reason to say that no number would do.
        let needed =
            fewest(|faults| faults + 1.0 + faults.sqrt() / 2.0).or_else(|| fewest(|faults| faults + 0.5))?;
        let labels = next.labels_for(needed);
        // Learned thresholds may succeed on the very rows where the critic's own word failed.
        match refused.learned_from == 0 && labels <= rows.len() as f64 {
            true => Some(Advice { labels: rows.len(), attempt: next.attempt }),
            false => next.on_more_labels(labels, rows),
        }
    }

    /// With fewer rows than any test needs, even one charged fault can put every cascade outside the bounds.
    /// The rates are then taken to be half of their limits.
    fn too_few_to_tell(&self, rows: &Rows) -> Option<Advice> {
        let next = self.next_attempt();
        let (promise, bad) = (next.tested().promise, rows.stops.iter().filter(|&&stop| stop).count());
        let bounds = [(Some(promise.max_error), rows.units()), (promise.max_missed, bad.min(rows.units()))];
        let rows_for = |(limit, units): (Option<f64>, usize)| {
            let limit = limit.filter(|&limit| units < self.promise.fewest_trials(limit))?;
            let trials = power::trials_needed(limit, limit / 2.0, 2.0 * promise.doubt(), power::USUAL_POWER)?;
            power::whole(trials as f64 * rows.len() as f64 / units.max(1) as f64)
        };
        next.on_more_labels(next.labels_for(bounds.into_iter().filter_map(rows_for).max()?), rows)
    }

    /// Adds the rows that would be set aside.
    fn labels_for(&self, tested: usize) -> f64 {
        let share = self.learn_share.unwrap_or(super::LEARN_SHARE);
        let most = if self.learn_share.is_some() { f64::INFINITY } else { MOST_ROWS_LEARNED_FROM as f64 };
        tested as f64 + (tested as f64 * share / (1.0 - share)).min(most)
    }

    /// Rounds up to two digits, since the estimate has no more.
    fn on_more_labels(&self, labels: f64, rows: &Rows) -> Option<Advice> {
        let labels = power::whole(labels.max(LEAST_GROWTH * rows.len() as f64))?;
        let unit = 10usize.pow(labels.ilog10().saturating_sub(1));
        Some(Advice { labels: labels.next_multiple_of(unit), attempt: self.attempt })
    }
}
