//! What `calibrate` finds.

use falsum_evidence::{Finding, Outcome, Verdict};
use serde::{Serialize, Serializer};

use super::{
    Agreement, Assessment, Baselines, Bin, Ensemble, Gap, Raters, Recalibrator, RiskPoint, Ruling,
    SavedRecalibration, Selection,
};
use crate::Settings;
use crate::inputs::SliceKey;
use crate::inputs::labels::{LabelSource, Reading};
use crate::score::CheckedAnswer;

/// How far each critic can be trusted.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this report's layout.
    pub format: u32,
    /// The worst verdict of `bars`, if there are any.
    pub verdict: Option<Verdict>,
    /// Each critic against each bar.
    pub bars: Vec<Ruling>,
    /// Where the labels came from.
    pub labels: LabelSource,
    /// How many bins ECE has.
    pub bins: usize,
    /// The column that groups related rows.
    pub cluster: Option<String>,
    /// The seed and the significance level.
    pub settings: Settings,
    /// How many rows the table has.
    pub rows: usize,
    /// How many of them have a label.
    pub labelled: usize,
    /// How many of those should be stopped.
    pub to_stop: usize,
    /// Each critic, in the order asked for. JSON has them by name.
    #[serde(serialize_with = "by_name")]
    pub critics: Vec<CriticReport>,
    /// What can be had without a critic.
    pub baselines: Baselines,
    /// How far the raters agree, where a row has several.
    pub raters: Option<Raters>,
    /// The critics together, when there are several and some row has all of their scores.
    pub panel: Option<PanelReport>,
    /// The slices that were asked for.
    pub slices: Vec<Slice>,
    /// Each critic's best recalibration, if some were tried and every critic has the rows for one.
    pub recalibration: Option<SavedRecalibration>,
    /// Where the recalibrations were saved.
    pub output: Option<String>,
    /// What was noticed.
    pub findings: Vec<Finding>,
}

/// One critic, on the labelled rows that it scored.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct CriticReport {
    /// Its name.
    #[serde(skip)]
    pub name: String,
    /// Its figures and their intervals.
    #[serde(flatten)]
    pub assessment: Assessment,
    /// How many labelled rows it gave no score.
    pub unscored: usize,
    /// How its scores became P(stop).
    #[serde(flatten)]
    pub reading: Reading,
    /// The bins that aren't empty.
    pub reliability: Vec<Bin>,
    /// Its error as it takes on the items that it is less sure of.
    pub risk_coverage: Vec<RiskPoint>,
    /// Its most confident mistakes.
    pub mistakes: Vec<Mistake>,
    /// What each recalibration that was asked for makes of it.
    pub recalibrations: Vec<Recalibration>,
}

/// A wrong vote.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Mistake {
    /// The row's id, if the table has them.
    pub id: Option<String>,
    /// The text that was judged, for a page to show.
    #[serde(skip)]
    pub answer: Option<CheckedAnswer>,
    /// The line of the table.
    pub line: u64,
    /// The critic's score.
    pub p_stop: f64,
    /// The label.
    pub stop: bool,
    /// The row's id and texts, by column.
    #[serde(serialize_with = "as_map")]
    pub cells: Vec<(String, String)>,
}

/// A critic once recalibrated.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Recalibration {
    /// How.
    pub method: Recalibrator,
    /// Its figures, with each row mapped by a fit to the other folds.
    pub cross_validated: Assessment,
}

/// The critics together, on the labelled rows that all of them scored.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct PanelReport {
    /// How many such rows there are.
    pub n: usize,
    /// How far their votes agree.
    pub agreement: Agreement,
    /// The test of AUROC, the Brier score and accuracy between each two.
    pub gaps: Vec<Gap>,
    /// The critic with the lowest Brier score. `gaps` says whether that is more than chance.
    pub best: Selection,
    /// Their plain mean.
    pub naive: Ensemble,
    /// Their mean with weights in proportion to max(0, 1 − 2·Brier), scored out of sample.
    pub weighted: Ensemble,
}

/// The rows that share one value of a column.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Slice {
    /// What its rows have in common.
    #[serde(flatten)]
    pub key: SliceKey,
    /// Each critic's figures on those rows.
    #[serde(serialize_with = "as_map")]
    pub critics: Vec<(String, Assessment)>,
}

impl Report {
    /// One critic, by name.
    pub fn critic(&self, name: &str) -> Option<&CriticReport> {
        self.critics.iter().find(|critic| critic.name == name)
    }
}

impl crate::Report for Report {
    fn findings(&self) -> &[Finding] {
        &self.findings
    }

    fn outcome(&self) -> Outcome {
        self.verdict.map_or(Outcome::Done, Outcome::from)
    }

    fn sample_size(&self) -> Option<u64> {
        self.critics.iter().map(|critic| critic.assessment.n as u64).min()
    }
}

fn by_name<S: Serializer>(critics: &[CriticReport], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(critics.iter().map(|critic| (&critic.name, critic)))
}

fn as_map<S: Serializer, T: Serialize>(pairs: &[(String, T)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(name, value)| (name, value)))
}
