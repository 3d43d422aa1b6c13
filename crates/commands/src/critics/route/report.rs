//! What `route fit` finds.

use falsum_evidence::{Finding, Outcome};
use serde::Serialize;

use super::{Policy, Promise};
use crate::Settings;
use crate::inputs::labels::LabelSource;

/// The policy, if one could be certified, and what it did on the rows that tested it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct FitReport {
    /// The version of this report's layout.
    pub format: u32,
    /// Whether the labels show that a policy keeps the promise.
    pub certified: bool,
    /// The share of items that it decides.
    pub coverage: Option<f64>,
    /// The share of its decisions that are wrong.
    pub error_rate: Option<f64>,
    /// The share of bad items that it passes.
    pub miss_rate: Option<f64>,
    /// The two-sided intervals of those three. They describe the test rows, and decide nothing.
    pub ci: FitIntervals,
    /// The one-sided bounds that the tests compared with the promise.
    pub bounds: FitBounds,
    /// The mean cost of an item, with deferrals where they have a price.
    pub cost_per_item: Option<f64>,
    /// The share that its critics' cost saves against sending everything to the dearest critic.
    pub saving: Option<f64>,
    /// After a refusal, how many labelled rows in all would probably do, if any number would.
    pub labels_needed: Option<usize>,
    /// How many clusters those rows would be in.
    pub clusters_needed: Option<usize>,
    /// The `attempt` to give the fit on those rows.
    pub next_attempt: Option<usize>,
    /// Which fit on a growing sample this was said to be.
    pub attempt: Option<usize>,
    /// How many clusters the labelled rows are in, if they are in any.
    pub clusters: Option<usize>,
    /// What was asked for.
    pub promise: Promise,
    /// The cost of a deferral.
    pub defer_cost: Option<f64>,
    /// Where the labels came from.
    pub labels: LabelSource,
    /// The seed, and the significance level of the intervals.
    pub settings: Settings,
    /// How many labelled rows chose the critics and their thresholds.
    pub learned_from: usize,
    /// How many others tested them.
    pub tested_on: usize,
    /// What each stage of the policy did.
    pub stages: Vec<StageReport>,
    /// The critics that the policy leaves out.
    pub dropped: Vec<String>,
    /// Cascades of the sequence on the test rows, from the most cautious to the boldest.
    pub frontier: Vec<Candidate>,
    /// Each set of critics at its best on the rows learned from. These are forecasts, and the first was tested.
    pub alternatives: Vec<Candidate>,
    /// The policy.
    pub policy: Option<Policy>,
    /// Where it was written.
    pub output: Option<String>,
    /// What was noticed.
    pub findings: Vec<Finding>,
}

/// Wilson's intervals for a policy's rates.
#[derive(Debug, Clone, Copy, Default, Serialize)]
#[non_exhaustive]
pub struct FitIntervals {
    /// Of its coverage.
    pub coverage: Option<[f64; 2]>,
    /// Of its error rate.
    pub error_rate: Option<[f64; 2]>,
    /// Of its miss rate.
    pub miss_rate: Option<[f64; 2]>,
}

/// The highest that a policy's rates are likely to be.
#[derive(Debug, Clone, Copy, Default, Serialize)]
#[non_exhaustive]
pub struct FitBounds {
    /// Its error rate's.
    pub error_rate: Option<f64>,
    /// Its miss rate's.
    pub miss_rate: Option<f64>,
}

/// A stage's thresholds as the critic's own scores. Where they meet, stop wins.
#[derive(Debug, Clone, Copy, Serialize)]
#[non_exhaustive]
pub struct OwnScale {
    /// The worst score that passes, if any does.
    pub pass: Option<f64>,
    /// The best score that stops, if any does.
    pub stop: Option<f64>,
}

/// What one stage did with the test rows.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct StageReport {
    /// Its critic.
    pub critic: String,
    /// Its thresholds, on the critic's own scale.
    pub own_scale: OwnScale,
    /// The rows that reached it.
    pub reached: usize,
    /// Those that it passed.
    pub passed: usize,
    /// Those that it stopped.
    pub stopped: usize,
    /// Its wrong decisions.
    pub errors: usize,
}

/// A cascade that was considered.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Candidate {
    /// Its critics, in order.
    pub critics: Vec<String>,
    /// The share of rows that it decided.
    pub coverage: f64,
    /// The share of its decisions that were wrong.
    pub error_rate: Option<f64>,
    /// The share of bad rows that it passed.
    pub miss_rate: Option<f64>,
    /// The mean cost of a row.
    pub cost_per_item: f64,
    /// Whether it passed its tests.
    pub certified: bool,
}

impl crate::Report for FitReport {
    fn findings(&self) -> &[Finding] {
        &self.findings
    }

    fn outcome(&self) -> Outcome {
        if self.certified { Outcome::Done } else { Outcome::Inconclusive }
    }

    fn sample_size(&self) -> Option<u64> {
        Some((self.learned_from + self.tested_on) as u64)
    }
}
