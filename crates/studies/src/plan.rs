//! What a study sets out to measure.

use falsum_evidence::wording::{did_you_mean, quoted};
use falsum_evidence::{Error, Result};

use crate::Lab;
use crate::sheet::Sheet;

/// How far a figure that a model took part in may move on another processor or device.
pub const MODEL_TOLERANCE: f64 = 0.002;

/// A study: one file of `reports/`.
pub(crate) struct StudyPlan {
    pub name: &'static str,
    pub title: &'static str,
    pub parts: &'static [PartPlan],
}

/// One table of a study. It is measured, BLOCKED or checked as a whole.
pub(crate) struct PartPlan {
    pub name: &'static str,
    pub title: &'static str,
    /// What the rows are.
    pub rows: &'static str,
    /// How the figures are measured, and what they don't show.
    pub method: &'static str,
    pub work: Work,
    pub measure: fn(&Lab, &mut Sheet) -> Result<()>,
}

/// What a part needs, which decides when it is checked and how closely.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Work {
    /// No model: it reproduces byte for byte.
    Pure,
    /// A model on a few hundred items.
    SmallSample,
    /// A model on a whole data set. Only `--full` checks it.
    FullSize,
    /// The same, where that takes many minutes. It is measured only by name, or with `--full`.
    Lengthy,
    /// Timings, which are recorded and never checked.
    Timing,
}

impl StudyPlan {
    pub(crate) fn part(&self, name: &str) -> Result<&'static PartPlan> {
        self.parts.iter().find(|part| part.name == name).ok_or_else(|| {
            let cause = format!("the study {} has no part {}", quoted(self.name), quoted(name));
            Error::usage(cause, did_you_mean(name, self.parts.iter().map(|part| part.name)))
        })
    }
}

impl Work {
    /// Whether it is measured when only its study is named, or none.
    pub(crate) fn is_measured(self, full: bool) -> bool {
        full || self != Self::Lengthy
    }

    pub(crate) fn is_checked(self, full: bool) -> bool {
        match self {
            Self::Pure | Self::SmallSample => true,
            Self::FullSize | Self::Lengthy => full,
            Self::Timing => false,
        }
    }

    pub(crate) fn tolerance(self) -> Option<f64> {
        match self {
            Self::Pure => Some(0.0),
            Self::SmallSample | Self::FullSize | Self::Lengthy => Some(MODEL_TOLERANCE),
            Self::Timing => None,
        }
    }
}
