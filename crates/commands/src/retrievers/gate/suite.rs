//! `falsum gate --suite`: every run of a suite through the gate.

use falsum_evidence::{Code, Error, Finding, Result, Verdict};
use serde::Serialize;

use super::{PoolInput, Request, Rule, Ruling, Subject};
use crate::inputs::runs::{QueryGroups, RunOptions};
use crate::inputs::suites::{Contents, SuiteInput, SuiteReader, condensed};
use crate::report::report;
use crate::{FORMAT, Settings};

/// The gate's verdict on a suite.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct SuiteReport {
    /// The version of this layout.
    pub format: u32,
    /// PASS if every run is there and passes, FAIL if one fails, and otherwise INCONCLUSIVE. To ask that
    /// all pass is stricter than any one test, so it needs no correction.
    pub verdict: Verdict,
    /// Collection by collection.
    pub runs: Vec<SuiteRuling>,
    /// What the suite holds.
    #[serde(flatten)]
    pub contents: Contents,
    /// The measure's name.
    pub measure: String,
    /// The margin.
    pub tau: f64,
    /// The rule that gave each verdict.
    pub rule: Rule,
    /// How the files were read.
    pub options: RunOptions,
    /// The seed, and the level of the shuffle test.
    pub settings: Settings,
    /// What the command noticed.
    pub findings: Vec<Finding>,
}

/// The gate's verdict on one run of a suite.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct SuiteRuling {
    /// The system's name.
    pub system: String,
    /// The collection's name.
    pub collection: String,
    /// The seed, if the run has one.
    pub seed: Option<String>,
    /// The verdict and its figures.
    #[serde(flatten)]
    pub ruling: Ruling,
}

report!(SuiteReport, |report| report.verdict.into());

/// Puts every run of a suite through the gate, with the options of a [`Request::default`].
pub fn run_suite(suite: &SuiteInput, request: &Request) -> Result<SuiteReport> {
    if !matches!(request.pool, PoolInput::Seen) || request.candidates.is_some() {
        let remedy = "Gate that collection's run without `--suite`.";
        return Err(Error::usage("a pool or a run of candidates belongs to one collection", remedy));
    }
    let (mut findings, mut noticed, mut runs) = (Vec::new(), Vec::new(), Vec::new());
    let has_files = !matches!(request.subject, Subject::Nothing);
    let mut reader = SuiteReader::new(suite, has_files, &QueryGroups::default(), &mut findings)?;
    for collection in 0..reader.suite.collections.len() {
        let mut queries = 0;
        for (system, seed, run) in reader.runs(collection) {
            let name = run.name().to_owned();
            let mut report = super::run(&Request {
                subject: Subject::Run(reader.qrels(collection), run),
                ..request.clone()
            })?;
            // Its advice is to give a pool, which a suite can't.
            report.findings.retain(|finding| finding.code != Code::PoolAssumed);
            for finding in report.findings.iter_mut().filter(|finding| !finding.message.starts_with(&name)) {
                finding.message = format!("{name}: {}", finding.message);
            }
            noticed.extend(reader.of_collection(collection, report.findings));
            queries = queries.max(report.ruling.queries);
            runs.push(SuiteRuling {
                system: reader.suite.systems[system].name.clone(),
                collection: reader.suite.collections[collection].name.clone(),
                seed: (!seed.is_empty()).then(|| seed.into()),
                ruling: report.ruling,
            });
        }
        reader.count_queries(collection, queries);
    }
    findings.extend(condensed(noticed));
    let gap = reader.contents.missing_cells.first().map(|_| Verdict::Inconclusive);
    let verdicts = runs.iter().map(|run| run.ruling.verdict).chain(gap);
    Ok(SuiteReport {
        format: FORMAT,
        verdict: verdicts.fold(Verdict::Pass, Verdict::worse),
        runs,
        contents: reader.contents,
        measure: request.measure.to_string(),
        tau: request.tau,
        rule: request.rule,
        options: request.options.clone(),
        settings: request.settings,
        findings,
    })
}
