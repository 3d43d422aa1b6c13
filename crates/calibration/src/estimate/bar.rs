//! Deciding on an interval, so that a further round of labels is no further chance to be wrong.

use falsum_evidence::Verdict;
use falsum_stats::{normal_quantile, power};

use super::Estimation;

/// The range that a true figure must be shown to be in.
///
/// Someone who is told INCONCLUSIVE labels more rows and asks again. So α is spent over the rounds: the first
/// has a share of it, and each later one half of what is left. A false PASS in any round has a chance of α at
/// most, and so has a false FAIL.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bar {
    range: [f64; 2],
    alpha: f64,
    first_share: f64,
}

/// Whether a figure clears a [`Bar`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ruling {
    /// PASS if the interval is inside the range, FAIL if it is outside, and otherwise INCONCLUSIVE.
    pub verdict: Verdict,
    /// The interval that decided.
    pub interval: Option<[f64; 2]>,
    /// When INCONCLUSIVE: about how many more labels would settle it in the next round with 80% power, if the
    /// estimate is the truth. `None` if the table has too few rows for that.
    pub more_labels: Option<usize>,
}

impl Bar {
    /// A bar that the first round decides by its usual interval, at confidence 1 − α.
    pub fn on_interval(range: [f64; 2], alpha: f64) -> Self {
        Self { range, alpha, first_share: 0.5 }
    }

    /// A bar that the first round decides by one-sided bounds, with most of α.
    pub fn on_bounds(range: [f64; 2], alpha: f64) -> Self {
        Self { range, alpha, first_share: 0.8 }
    }

    /// 1 − the confidence of the interval in a round, counted from 1.
    pub fn alpha_in(&self, round: u8) -> f64 {
        let later = || (1.0 - self.first_share) * 0.5f64.powi(i32::from(round) - 1);
        2.0 * self.alpha * if round <= 1 { self.first_share } else { later() }
    }

    /// Decides in a round.
    pub fn rule(&self, found: &Estimation, round: u8) -> Ruling {
        let Some([low, high]) = found.combined.interval(self.alpha_in(round)) else {
            return Ruling { verdict: Verdict::Inconclusive, interval: None, more_labels: None };
        };
        let ([floor, ceiling], mean) = (self.range, found.combined.mean);
        let verdict = match (low > floor && high < ceiling, high < floor || low > ceiling) {
            (true, _) => Verdict::Pass,
            (_, true) => Verdict::Fail,
            _ => Verdict::Inconclusive,
        };
        let nearer = if (mean - floor).abs() < (ceiling - mean).abs() { floor } else { ceiling };
        let reach = if nearer < mean { mean - low } else { high - mean };
        let z = |round| -normal_quantile(self.alpha_in(round) / 2.0);
        let spare = (z(round.saturating_add(1)) + normal_quantile(power::USUAL_POWER)) / z(round);
        let needed = found.labels_to_scale((nearer - mean).abs() / (spare * reach));
        let more_labels = needed.map(|needed| needed.saturating_sub(found.labelled).max(1));
        Ruling {
            verdict,
            interval: Some([low, high]),
            more_labels: more_labels.filter(|_| verdict == Verdict::Inconclusive),
        }
    }
}
