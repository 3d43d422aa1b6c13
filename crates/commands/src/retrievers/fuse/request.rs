use std::path::PathBuf;

use falsum_evidence::{Error, Result};
use falsum_retrieval::fusion::{Rule, Tuning};
use serde::{Deserialize, Serialize};

use crate::Settings;
use crate::inputs::runs::{Measure, QrelsInput, RunInput, RunOptions};

/// The constant of Cormack, Clarke and Büttcher (2009).
const RANK_OFFSET: f64 = 60.0;
/// No sum of weighted values can overflow under this.
const LARGEST_WEIGHT: f64 = 1e9;

/// What to fuse, and how.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Request {
    /// Two runs or more.
    pub runs: Vec<RunInput>,
    /// Without it: `sum` if there is a `norm`, and otherwise `rrf`.
    pub method: Option<Method>,
    /// How `sum` scales each ranking's scores. The default is `min-max`.
    pub norm: Option<Norm>,
    /// What `rrf` adds to each rank. The default is 60.
    pub rrf_k: Option<f64>,
    /// A weight for each run. Without them, each has 1.
    pub weights: Vec<f64>,
    /// Judgements to choose the weights on.
    pub tune: Option<QrelsInput>,
    /// What tuning raises.
    pub measure: Measure,
    /// Into how many folds tuning deals the judged queries.
    pub folds: usize,
    /// The most hits to keep for a query. Without it, all are kept.
    pub k: Option<usize>,
    /// Where to write the run. The report holds it either way.
    pub output: Option<PathBuf>,
    /// How the files are read.
    pub options: RunOptions,
    /// The seed of the folds.
    pub settings: Settings,
}

/// What is summed over the runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Method {
    /// One over a document's rank plus a constant.
    Rrf,
    /// A document's scaled score.
    Sum,
}

/// How one query's scores are put on a common scale.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Norm {
    /// From 0 for the lowest to 1 for the highest.
    #[default]
    MinMax,
    /// To a mean of 0 and a standard deviation of 1.
    Z,
}

impl Request {
    /// The default for [`Self::folds`].
    pub const DEFAULT_FOLDS: usize = 5;

    /// A request for reciprocal rank fusion.
    pub fn new<R: Into<RunInput>>(runs: impl IntoIterator<Item = R>) -> Self {
        Self {
            runs: runs.into_iter().map(Into::into).collect(),
            method: None,
            norm: None,
            rrf_k: None,
            weights: Vec::new(),
            tune: None,
            measure: Measure::default(),
            folds: Self::DEFAULT_FOLDS,
            k: None,
            output: None,
            options: RunOptions::default(),
            settings: Settings::default(),
        }
    }

    pub(super) fn rule(&self) -> Result<Rule> {
        match (self.method, self.norm, self.rrf_k) {
            (Some(Method::Rrf), Some(_), _) => Err(Error::usage(
                "rrf uses ranks, which need no scaling",
                "Leave out `--norm`, or give `--method sum`.",
            )),
            (None | Some(Method::Rrf), None, offset) => {
                Ok(Rule::ReciprocalRank { offset: offset.unwrap_or(RANK_OFFSET) })
            }
            (.., Some(_)) => Err(Error::usage(
                "a sum of scores uses no ranks",
                "Leave out `--rrf-k`, or give `--method rrf`.",
            )),
            (_, Some(Norm::Z), _) => Ok(Rule::Standardised),
            _ => Ok(Rule::MinMax),
        }
    }

    pub(super) fn check(&self) -> Result<()> {
        let Self { runs, weights, .. } = self;
        let is_in_range = |number: &f64| (0.0..=LARGEST_WEIGHT).contains(number);
        let (cause, remedy): (String, _) = if runs.len() < 2 {
            ("fusion takes two runs or more".into(), "Give another.")
        } else if !weights.is_empty() && self.tune.is_some() {
            ("the weights are both given and tuned".into(), "Leave out `--weights` or `--tune`.")
        } else if !weights.is_empty() && weights.len() != runs.len() {
            (
                format!("{} runs take as many weights, not {}", runs.len(), weights.len()),
                "Give `--weights` one for each, in order.",
            )
        } else if !weights.iter().all(is_in_range) || weights.iter().copied().reduce(f64::max) == Some(0.0) {
            (
                format!("the weights are {weights:?}"),
                "Give `--weights` numbers from 0 to a billion, and not all 0.",
            )
        } else if let Some(offset) = self.rrf_k.filter(|offset| !is_in_range(offset)) {
            (format!("rrf's constant is {offset}"), "Give `--rrf-k` a value from 0 up. It is usually 60.")
        } else if self.k == Some(0) {
            ("no hit would be kept".into(), "Give `-k` a value of 1 or more.")
        } else if self.folds < 2 {
            ("one fold leaves no other queries to tune on".into(), "Give `--folds` a value of 2 or more.")
        } else {
            Tuning::check(&self.measure)?;
            return self.output.as_deref().map_or(Ok(()), |path| falsum_data::runs::check_output(path, []));
        };
        Err(Error::usage(cause, remedy))
    }
}
