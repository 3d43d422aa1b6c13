//! `falsum gate`: does a retrieval score come from reading the query?
//!
//! ```
//! use falsum_commands::gate::{self, Bench, Request};
//! use falsum_evidence::Verdict;
//!
//! // A system that gives every query the commonest answer.
//! let mut bench = Bench::default();
//! for gold in ["a", "a", "a", "a", "b", "c", "d", "e"] {
//!     bench.add(["a"], [gold], 1)?;
//! }
//! let mut request = Request::of_bench("constant", bench);
//! request.measure = "P@1".parse::<falsum_commands::inputs::runs::Measure>()?.into();
//! let ruling = gate::run(&request)?.ruling;
//! assert_eq!((ruling.real_mean, ruling.deltas.marginal, ruling.verdict), (0.5, 0.0, Verdict::Fail));
//! # Ok::<(), falsum_evidence::Error>(())
//! ```

mod bench;
mod findings;
mod pool;
mod suite;

use std::sync::Arc;

use falsum_evidence::{Error, Finding, Result};
pub use falsum_retrieval::gate::{
    Bench, ByNull, GateMeasure, Null, OwnMeasure, Reason, Reranking, Rule, Ruling,
};
use falsum_retrieval::gate::{Candidates, Gate};
pub use pool::PoolInput;
use serde::Serialize;
pub use suite::{SuiteReport, SuiteRuling, run_suite};

use crate::inputs::foreign_options::refuse_all_but;
use crate::inputs::runs::{Measure, QrelsInput, RunInput, RunOptions, Whole};
use crate::inputs::tables::TableInput;
use crate::report::report;
use crate::{FORMAT, Settings};

#[derive(Debug, Clone)]
enum Subject {
    Nothing,
    Run(QrelsInput, RunInput),
    Table(TableInput),
    Bench(String, Arc<Bench>),
}

/// What to put through the gate.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Request {
    subject: Subject,
    /// nDCG@10, unless another [`Measure`] or an [`OwnMeasure`] is given.
    pub measure: GateMeasure,
    /// The documents that null C retrieves from.
    pub pool: PoolInput,
    /// For a reranker: the run that it was given. It must then beat a shuffle of that run, and its own order.
    pub candidates: Option<RunInput>,
    /// τ, the margin by which the real mean must beat every null.
    pub tau: f64,
    /// Samples each null this many times, in place of its exact expectation.
    pub trials: Option<usize>,
    /// How many shuffles. The default is 9,999, or 999 above 2,000 queries.
    pub shuffles: Option<usize>,
    /// How the figures become a verdict.
    pub rule: Rule,
    /// How the files are read.
    pub options: RunOptions,
    /// The seed, and the level of the shuffle test.
    pub settings: Settings,
}

impl Request {
    /// A run and its judgements.
    pub fn new(qrels: impl Into<QrelsInput>, run: impl Into<RunInput>) -> Self {
        Self::of(Subject::Run(qrels.into(), run.into()))
    }

    /// A table with one row a query: a list in `retrieved`, a label in `gold`, and optionally its grade in `rel`.
    pub fn of_table(table: impl Into<TableInput>) -> Self {
        Self::of(Subject::Table(table.into()))
    }

    /// A bench in memory, with the name of its system.
    pub fn of_bench(name: impl Into<String>, bench: impl Into<Arc<Bench>>) -> Self {
        Self::of(Subject::Bench(name.into(), bench.into()))
    }

    fn of(subject: Subject) -> Self {
        Self {
            subject,
            measure: Measure::default().into(),
            pool: PoolInput::default(),
            candidates: None,
            tau: Gate::DEFAULT_TAU,
            trials: None,
            shuffles: None,
            rule: Rule::default(),
            options: RunOptions::default(),
            settings: Settings::default(),
        }
    }

    fn load(&self, findings: &mut Vec<Finding>) -> Result<(Arc<Bench>, Option<Candidates>)> {
        match &self.subject {
            Subject::Nothing => {
                Err(Error::usage("there is no run", "Give judgements and a run, or a bench."))
            }
            Subject::Bench(..) | Subject::Table(_) if self.candidates.is_some() => Err(Error::usage(
                "`--candidates` is matched by query, and a bench's rows have no query ids",
                "Give the judgements and the reranked run in place of `--bench`.",
            )),
            Subject::Bench(_, bench) => {
                refuse_all_but(&[], &self.options, "a bench in memory", "Apply it as you build the bench.")?;
                Ok((bench.clone(), None))
            }
            Subject::Table(table) => Ok((Arc::new(bench::read(table, &self.options, findings)?), None)),
            Subject::Run(qrels, run) => {
                let mut whole = Whole::load(qrels, run, &self.options, &[])?;
                let bench = Bench::of_run(&whole.qrels, &whole.run, &whole.judged.queries);
                let candidates = self.load_candidates(&mut whole, &bench)?;
                findings.extend(whole.findings);
                Ok((Arc::new(bench), candidates))
            }
        }
    }

    fn load_candidates(&self, whole: &mut Whole, bench: &Bench) -> Result<Option<Candidates>> {
        let Some(input) = &self.candidates else { return Ok(None) };
        let run = whole.first_stage(input, &self.options)?;
        let candidates = Candidates::of_run(bench, &whole.qrels, &run, &whole.judged.queries)
            .map_err(|error| error.in_file(input.path().unwrap_or(input.name().as_ref())))?;
        whole.findings.extend(findings::strays(&candidates, input.name()));
        Ok(Some(candidates))
    }
}

/// A request without files, for [`run_suite`].
impl Default for Request {
    fn default() -> Self {
        Self::of(Subject::Nothing)
    }
}

/// The gate's verdict on one system.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this layout.
    pub format: u32,
    /// The run's name, or the bench's.
    pub system: String,
    /// The measure's name.
    pub measure: String,
    /// The verdict and its figures.
    #[serde(flatten)]
    pub ruling: Ruling,
    /// The margin.
    pub tau: f64,
    /// The rule that gave the verdict.
    pub rule: Rule,
    /// The judgements, unless a bench was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub qrels: Option<String>,
    /// The file that listed null C's pool, if one did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pool: Option<String>,
    /// The name of the run that was reranked, if one was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_stage: Option<String>,
    /// How the files were read.
    pub options: RunOptions,
    /// The seed, and the level of the shuffle test.
    pub settings: Settings,
    /// What the command noticed.
    pub findings: Vec<Finding>,
}

report!(Report, |report| report.ruling.verdict.into());

/// Puts one system through the gate.
pub fn run(request: &Request) -> Result<Report> {
    let &Request { tau, trials, shuffles, rule, settings, .. } = request;
    let gate = Gate { tau, trials, shuffles, rule, seed: settings.seed, alpha: settings.alpha };
    settings.check()?;
    gate.check()?;
    request.measure.check()?;

    let mut findings = Vec::new();
    let (bench, candidates) = request.load(&mut findings)?;
    let pool = request.pool.read(&bench, &mut findings)?;
    let ruling = match &candidates {
        Some(candidates) => gate.judge_reranker(&bench, candidates, &request.measure, &pool)?,
        None => gate.judge(&bench, &request.measure, &pool)?,
    };
    findings.extend(findings::of(&ruling, &gate, &request.measure, &bench));

    let (system, qrels) = match &request.subject {
        Subject::Run(qrels, run) => (run.name().to_owned(), Some(qrels.name())),
        Subject::Table(table) => (table.name(), None),
        Subject::Nothing => Default::default(),
        Subject::Bench(name, _) => (name.clone(), None),
    };
    Ok(Report {
        format: FORMAT,
        system,
        measure: request.measure.to_string(),
        ruling,
        tau,
        rule,
        qrels,
        pool: request.pool.file_name(),
        first_stage: request.candidates.as_ref().map(|run| run.name().to_owned()),
        options: request.options.clone(),
        settings,
        findings,
    })
}
