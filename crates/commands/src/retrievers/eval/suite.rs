//! `falsum eval --suite`: each system's figure on each collection, and their macro average.

use falsum_evidence::{Finding, Outcome, Result, Verdict};
use falsum_stats::Clusters;
use falsum_stats::strata::{Replicates, StratifiedMean};
use serde::Serialize;

use super::{Floor, Request, floors, unreached_level};
use crate::inputs::runs::{ByMeasure, Grade, Measure, RunOptions};
use crate::inputs::suites::{Contents, SuiteInput, SuiteReader, SuiteSystem};
use crate::report::report;
use crate::{FORMAT, Settings};

/// What `eval` found of a suite.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct SuiteReport {
    /// The version of this layout.
    pub format: u32,
    /// Whether every macro average reaches every floor. `None` without floors.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// The systems, in the suite's order.
    pub runs: Vec<SuiteSystem>,
    /// What the suite holds.
    #[serde(flatten)]
    pub contents: Contents,
    /// The measures, each at its relevance level.
    pub measures: Vec<Measure>,
    /// The level of the binary measures that named none.
    pub relevance_level: Grade,
    /// The figures that every macro average had to reach.
    pub floors: Vec<Floor>,
    /// How the files were read.
    pub options: RunOptions,
    /// The seed and the confidence of the intervals.
    pub settings: Settings,
    /// What was noticed.
    pub findings: Vec<Finding>,
}

report!(SuiteReport, |report| report.verdict.map_or(Outcome::Done, Outcome::from));

/// Evaluates a suite, with the options of a [`Request::default`]. Without measures it takes nDCG@10.
pub fn run_suite(suite: &SuiteInput, request: &Request) -> Result<SuiteReport> {
    let (floors, measures) = request.plan("nDCG@10")?;
    request.refuse_all_but_means(&measures, "a suite")?;
    let mut findings = Vec::new();
    let mut reader = SuiteReader::new(suite, !request.runs.is_empty(), &request.groups, &mut findings)?;
    let mut grids = vec![reader.grid(); measures.len()];
    reader.each_collection(&request.options, &measures, &mut findings, |sitting, findings| {
        findings.extend(unreached_level(&sitting.judged.qrels, &measures));
        for (grid, measure) in grids.iter_mut().zip(&measures) {
            grid.push(sitting.scores(|run| run.scores(measure)));
        }
    })?;
    let grids: ByMeasure<_> = measures.iter().copied().zip(grids).collect();
    let interval =
        |measure: &Measure, strata: &[Replicates]| suite_interval(measure, strata, request.settings);
    let runs = reader.systems(&grids, if request.intervals { Some(&interval) } else { None });
    let means = runs.iter().map(|system| (system.name.as_str(), system.figures.means.clone()));
    Ok(SuiteReport {
        format: FORMAT,
        verdict: floors::verdict_of_means(&floors, means, &mut findings),
        runs,
        contents: reader.contents,
        measures,
        relevance_level: request.relevance_level,
        floors,
        options: request.options.clone(),
        settings: request.settings,
        findings,
    })
}

/// The interval of a mean over collections, seeds and queries. One run has the one that `eval` gives it alone.
#[doc(hidden)]
pub fn suite_interval(measure: &Measure, strata: &[Replicates], settings: Settings) -> Option<[f64; 2]> {
    match strata {
        [[scores]] => Some(measure.interval(scores, &Clusters::singletons(scores.len()), settings.alpha)?.1),
        _ => Some(
            StratifiedMean::of(strata)?.one_sided_bounds(settings.alpha / 2.0).map(|end| end.clamp(0.0, 1.0)),
        ),
    }
}
