//! The file that `route fit` writes and `route apply` reads.

use std::path::{Path, PathBuf};

use falsum_calibration::route::{self, Profile, Stage};
use falsum_data::hash;
use falsum_data::json::Versioned;
use falsum_evidence::Result;
use falsum_evidence::wording::quoted;
use serde::{Deserialize, Serialize};

use super::{Decision, Promise};
use crate::inputs::labels::{LabelSource, Reading};
use crate::score::Critic;
use crate::score::setup::Setup;
use crate::stored::{self, Stored};

/// A certified cascade.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Policy {
    pub(super) kind: String,
    pub(super) format: u32,
    /// What it promises.
    pub promise: Promise,
    /// The labels that certified it.
    pub fitted_on: LabelSource,
    /// The seed of the fit.
    pub seed: u64,
    /// How the built-in critics were run, if it has any.
    pub(super) scoring: Option<Setup>,
    /// The stages, in the order that an item meets them. What the last hands on is deferred.
    pub stages: Vec<PolicyStage>,
}

/// One critic with its thresholds, which are on P(stop). Where they overlap, stop wins.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PolicyStage {
    /// The critic's name, and its column's.
    pub critic: String,
    /// The highest P(stop) that passes, if any does.
    #[serde(deserialize_with = "Option::deserialize")]
    pub pass_up_to: Option<f64>,
    /// The lowest P(stop) that stops, if any does.
    #[serde(deserialize_with = "Option::deserialize")]
    pub stop_from: Option<f64>,
    /// How its scores become P(stop).
    #[serde(flatten)]
    pub reading: Reading,
    /// Its cost for one item.
    pub cost: f64,
    /// The built-in critic that can score raw text for it.
    pub built_in: Option<Critic>,
    /// The scores that reached it in the fit.
    pub(super) fitted_scores: Profile,
}

impl PolicyStage {
    /// `None` hands the item on.
    pub(super) fn decide(&self, p_stop: f64) -> Option<Decision> {
        let rule = Stage { critic: 0, pass_up_to: self.pass_up_to, stop_from: self.stop_from };
        rule.decide(p_stop).map(|decision| match decision {
            route::Decision::Stop => Decision::Stop,
            route::Decision::Pass => Decision::Pass,
        })
    }
}

/// A policy in a file or in memory.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum PolicyInput {
    /// The file that a fit wrote.
    File(PathBuf),
    /// The policy of a fit's report.
    Memory(Box<Policy>),
}

impl From<Policy> for PolicyInput {
    fn from(policy: Policy) -> Self {
        Self::Memory(Box::new(policy))
    }
}

impl From<PathBuf> for PolicyInput {
    fn from(path: PathBuf) -> Self {
        Self::File(path)
    }
}

impl From<&Path> for PolicyInput {
    fn from(path: &Path) -> Self {
        Self::File(path.into())
    }
}

impl PolicyInput {
    /// A file, or the policy that its content in memory holds.
    pub fn of_file(file: crate::inputs::FileInput) -> Result<Self> {
        file.path().map(Self::from).map_or_else(|| stored::read::<Policy>(file).map(Self::from), Ok)
    }

    pub(super) fn read(&self) -> Result<Policy> {
        match self {
            Self::File(path) => stored::read(path),
            Self::Memory(policy) => policy.check().map(|()| Policy::clone(policy)),
        }
    }
}

impl Stored for Policy {
    const FILE: Versioned = Versioned { kind: "routing policy", format: 1, written_by: "falsum route fit" };

    fn fault(&self) -> Option<String> {
        let is_broken = |stage: &&PolicyStage| {
            let thresholds = Vec::from_iter(stage.pass_up_to.into_iter().chain(stage.stop_from));
            !thresholds.is_sorted() || thresholds.iter().any(|threshold| !(0.0..=1.0).contains(threshold))
        };
        match self.stages.iter().find(is_broken) {
            Some(stage) => {
                Some(format!("the thresholds of {} aren't in order from 0 to 1", quoted(&stage.critic)))
            }
            None => self.stages.is_empty().then(|| "it has no stage".into()),
        }
    }
}

impl Policy {
    /// Names the policy in a report, wherever it was read from.
    pub fn sha256(&self) -> String {
        hash::sha256(serde_json::to_string(self).unwrap_or_default().as_bytes())
    }
}
