//! `falsum eval --human`: figures from an LLM's judgements, corrected by people's.

use falsum_evidence::{Finding, Outcome, Result, Verdict};
use serde::Serialize;

use super::{Floor, Request, floors};
use crate::inputs::runs::{CorrectedRun, DoublyJudged, Grade, Judges, Measure, QrelsInput, RunOptions};
use crate::{FORMAT, Settings};

/// What `eval` found, by an LLM's judgements and by people's.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct CorrectedReport {
    /// The version of this layout.
    pub format: u32,
    /// Whether every corrected figure reaches every floor. `None` without floors.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// The runs, in the request's order.
    pub runs: Vec<CorrectedRun>,
    /// Whose judgements were used.
    #[serde(flatten)]
    pub judges: Judges,
    /// The measures, each at its relevance level.
    pub measures: Vec<Measure>,
    /// The level of the binary measures that named none.
    pub relevance_level: Grade,
    /// The figures that every run had to reach.
    pub floors: Vec<Floor>,
    /// How the files were read.
    pub options: RunOptions,
    /// The confidence of the intervals.
    pub settings: Settings,
    /// What was noticed.
    pub findings: Vec<Finding>,
}

impl crate::Report for CorrectedReport {
    fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The LLM's many queries can't stand in for people's few.
    fn sample_size(&self) -> Option<u64> {
        Some(self.judges.human_queries as u64)
    }

    fn outcome(&self) -> Outcome {
        self.verdict.map_or(Outcome::Done, Outcome::from)
    }
}

/// Takes the request's qrels to be an LLM's, and corrects them with people's on a random few of the queries.
pub fn run_corrected(request: &Request, human: &QrelsInput) -> Result<CorrectedReport> {
    let (floors, measures) = request.plan(super::DEFAULT_MEASURES)?;
    request.refuse_all_but_means(&measures, "`--human`")?;
    let judged = DoublyJudged::load(
        [&request.qrels, human],
        &request.runs,
        &request.options,
        &request.groups,
        &measures,
    )?;
    let (runs, mut findings) = (judged.runs(request.settings.alpha), judged.findings);
    let means = runs.iter().map(|run| (run.name.as_str(), run.corrected.means.map(|_, &mean| Some(mean))));
    Ok(CorrectedReport {
        format: FORMAT,
        verdict: floors::verdict_of_means(&floors, means, &mut findings),
        runs,
        judges: judged.judges,
        measures,
        relevance_level: request.relevance_level,
        floors,
        options: request.options.clone(),
        settings: request.settings,
        findings,
    })
}
