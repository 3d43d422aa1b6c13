//! A lone critic taken at its word: it decides the items that it is surest of, on either side.
//!
//! No label is read here, so all of them are left for the tests.

use super::{Cascade, Problem, Promise, Rows, Sequence, Stage};
use crate::sample::doubt;

/// Testing starts at this coverage. Much lower, too few items are decided for any test to pass.
const FIRST_COVERAGE: f64 = 0.2;
/// A sequence has at most about this many cascades.
const MOST_STEPS: usize = 200;
/// Below the first test, a cascade is laid out at each this-many-th of the rows, for the report alone.
const UNTESTED_STEPS: usize = 20;
/// Votes and ratings, up to 0 to 10, have at most this many values.
const MOST_COARSE_VALUES: usize = 11;

/// Whether ties leave this sequence too few steps. A yes/no judge has one, which is to decide everything,
/// though it may be reliable on only one side.
pub(super) fn is_coarse(scores: &[f64]) -> bool {
    let mut scores: Vec<_> = scores.iter().copied().filter(|p| !p.is_nan()).collect();
    scores.sort_unstable_by(f64::total_cmp);
    let mut ties: Vec<_> = scores.chunk_by(|a, b| a == b).map(<[f64]>::len).collect();
    ties.sort_unstable();
    ties.len() <= MOST_COARSE_VALUES || 2 * ties.iter().rev().take(2).sum::<usize>() > scores.len()
}

pub(super) fn sequence(problem: &Problem, rows: &Rows) -> Sequence {
    let critic = problem.candidates()[0];
    let mut doubts: Vec<_> = rows.scores[critic].iter().filter(|p| !p.is_nan()).map(|&p| doubt(p)).collect();
    doubts.sort_unstable_by(f64::total_cmp);
    let deciding = |count: usize| {
        let Some(&doubt) = doubts.get(count - 1).filter(|_| count < doubts.len()) else {
            return problem.cascade([Stage::voting(critic)]);
        };
        problem.cascade([Stage { critic, pass_up_to: Some(doubt), stop_from: Some(1.0 - doubt) }])
    };

    let counts = counts_to_test(&problem.promise, doubts.len());
    let stride = doubts.len().div_ceil(UNTESTED_STEPS).max(1);
    let mut cascades: Vec<_> = (stride..counts[0]).step_by(stride).map(deciding).collect();
    let mut start = cascades.len();
    cascades.extend(counts.into_iter().map(deciding));
    if rows.clusters.is_some() {
        // The counts are of rows, and a test on too few clusters would fail whatever their labels.
        let fewest = problem.promise.fewest_trials(problem.promise.max_error) as f64;
        let could_pass =
            |cascade: &Cascade| cascade.clone().on(rows).tally.rates()[1].faultless_trials() >= fewest;
        start = (start..cascades.len()).find(|&at| could_pass(&cascades[at])).unwrap_or(cascades.len() - 1);
    }
    Sequence { cascades, start }
}

/// The numbers of items at which the test first allows one more error, and then all of them. A count
/// in between would face the same allowance with more items, so it could only end the sequence early.
fn counts_to_test(promise: &Promise, items: usize) -> Vec<usize> {
    let (mut counts, mut allowed) = (Vec::new(), 0);
    let mut due = FIRST_COVERAGE * items as f64;
    for count in 1..items {
        if promise.allows(allowed, count, promise.max_error) {
            allowed += 1;
            if count as f64 >= due {
                counts.push(count);
                due = (count + items / MOST_STEPS) as f64;
            }
        }
    }
    counts.push(items.max(1));
    counts
}
