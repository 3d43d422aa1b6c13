//! Whether the latest scores of a stage, which come one at a time, still look like those it was fitted on.

use std::collections::VecDeque;

use falsum_calibration::route::Profile;

/// The short window shows a sudden change soon, and the long one a small change at all.
const WINDOWS: [usize; 2] = [100, 2000];
/// A window is tested each time that this share of it is new.
const LOOKS_A_WINDOW: usize = 10;
/// The tests never end, so each is far stricter than the one test of a batch.
const RAISED_AT: f64 = 1e-4;
/// An alarm lasts until the gap is unremarkable, so that it doesn't flicker.
const HELD_AT: f64 = 0.01;

#[derive(Default)]
pub(super) struct Watch {
    latest: VecDeque<f64>,
    seen: usize,
    gaps: [Option<f64>; 2],
}

impl Watch {
    /// NaN is unscored.
    pub fn add(&mut self, p_stop: f64, fitted: &Profile) {
        self.latest.truncate(WINDOWS[1] - 1);
        self.latest.push_front(p_stop);
        self.seen += 1;
        for (window, gap) in WINDOWS.into_iter().zip(&mut self.gaps) {
            if self.seen.is_multiple_of(window / LOOKS_A_WINDOW) {
                let scores: Vec<_> = self.latest.iter().take(window).copied().collect();
                *gap = fitted.shift(&scores, if gap.is_some() { HELD_AT } else { RAISED_AT });
            }
        }
    }

    /// The share of the latest scores that have moved, if it is more than chance would move.
    pub fn gap(&self) -> Option<f64> {
        self.gaps.into_iter().flatten().reduce(f64::max)
    }
}

#[cfg(test)]
mod tests {
    use falsum_stats::Rng;

    use super::*;

    /// In how many of 100 streams an alarm is raised, if each has 5,000 usual scores and then `moved` others.
    fn alarms(moved: usize, by: f64) -> usize {
        let is_raised = |&seed: &u64| {
            let (mut rng, mut watch) = (Rng::new(seed), Watch::default());
            let mut score = |shift: f64| 1.0 / (1.0 + (-rng.normal() - shift).exp());
            let fitted = Profile::of(&Vec::from_iter((0..1000).map(|_| score(0.0))));
            (0..5000 + moved).any(|row| {
                watch.add(score(if row < 5000 { 0.0 } else { by }), &fitted);
                watch.gap().is_some()
            })
        };
        (0..100).filter(is_raised).count()
    }

    #[test]
    fn a_sudden_change_and_a_small_one_both_show_and_steady_scores_seldom_do() {
        let [steady, sudden, small] = [alarms(0, 0.0), alarms(100, 1.0), alarms(2000, 0.35)];
        assert!(steady <= 5 && sudden >= 95 && small >= 95, "{steady} {sudden} {small}");
    }
}
