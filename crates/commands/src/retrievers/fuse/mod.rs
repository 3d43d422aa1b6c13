//! `falsum fuse`: one run from several, with weights that are given or tuned out of fold.
//!
//! ```
//! use falsum_commands::fuse::{self, Request};
//! use falsum_commands::inputs::runs::{Run, RunInput};
//!
//! let words = RunInput::memory("words", Run::from_rankings([("q", ["a", "b"])])?);
//! let vectors = RunInput::memory("vectors", Run::from_rankings([("q", ["c", "b"])])?);
//! let fused = fuse::run(&Request::new([words, vectors]))?.run;
//! assert_eq!(fused.ranking("q").unwrap()[0].score, 2.0 / 62.0);
//! # Ok::<(), falsum_evidence::Error>(())
//! ```

mod request;
mod tuned;

use falsum_data::runs;
use falsum_evidence::wording::{counted, listed};
use falsum_evidence::{Code, Error, Finding, Result};
use falsum_retrieval::Ids;
use falsum_retrieval::fusion::{Fusion, Rule};
use serde::Serialize;

pub use request::{Method, Norm, Request};
pub use tuned::{Fold, Tuned};

use crate::inputs::runs::{Held, Run, RunOptions};
use crate::report::report;
use crate::{FORMAT, Settings};

/// The fused run, and how it was made.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this report.
    pub format: u32,
    /// What was summed.
    pub method: Method,
    /// How `sum` scaled the scores.
    pub norm: Option<Norm>,
    /// What `rrf` added to each rank.
    pub rrf_k: Option<f64>,
    /// The runs, in the order given.
    pub runs: Vec<Part>,
    /// How many queries the fused run has.
    pub queries: usize,
    /// The most hits that were kept for one, if they were cut.
    pub k: Option<usize>,
    /// What tuning chose, and what that scores.
    pub tuned: Option<Tuned>,
    /// The file that the run was written to.
    pub output: Option<String>,
    /// How the files were read.
    pub options: RunOptions,
    /// The seed of the folds.
    pub settings: Settings,
    /// What the command noticed.
    pub findings: Vec<Finding>,
    /// The run. After tuning, each judged query has its fold's weights.
    #[serde(skip)]
    pub run: Run,
}

/// One of the runs that were fused.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Part {
    /// Its name.
    pub name: String,
    /// Its file, unless it was in memory.
    pub file: Option<String>,
    /// How many queries it has.
    pub queries: usize,
    /// Its weight. After tuning, it is the one chosen on all the judged queries, to use on new ones.
    pub weight: f64,
}

report!(Report);

/// Fuses the runs, and writes the result.
pub fn run(request: &Request) -> Result<Report> {
    let _guard = crate::guard_outputs();
    let rule = request.rule()?;
    request.check()?;
    let held = Held::load(&request.runs, request.tune.as_ref(), &request.options)?;
    let mut findings = held.findings.clone();
    let fusion = Fusion::new(&held.runs, rule, request.k.unwrap_or(usize::MAX))?;
    check_overlap(&held, fusion.queries(), &mut findings)?;
    let (run, weights, tuned) = match &request.tune {
        Some(qrels) => {
            let (run, weights, tuned) = tuned::tune(request, qrels.name(), &held, &fusion, &mut findings)?;
            (run, weights, Some(tuned))
        }
        None => {
            let weights =
                if request.weights.is_empty() { vec![1.0; held.runs.len()] } else { request.weights.clone() };
            (fusion.run(|_| &weights)?, weights, None)
        }
    };
    request.output.as_deref().map(|path| runs::write_run(path, &run, "falsum-fuse")).transpose()?;
    let (method, norm, rrf_k) = match rule {
        Rule::ReciprocalRank { offset } => (Method::Rrf, None, Some(offset)),
        _ => (Method::Sum, Some(request.norm.unwrap_or_default()), None),
    };
    let part = |(number, weight): (usize, f64)| Part {
        name: held.names[number].clone(),
        file: request.runs[number].path().map(|path| path.display().to_string()),
        queries: held.runs[number].queries().len(),
        weight,
    };
    Ok(Report {
        format: FORMAT,
        method,
        norm,
        rrf_k,
        runs: weights.into_iter().enumerate().map(part).collect(),
        queries: run.queries().len(),
        k: request.k,
        tuned,
        output: request.output.as_ref().map(|path| path.display().to_string()),
        options: request.options.clone(),
        settings: request.settings,
        findings,
        run,
    })
}

/// Runs that spell their ids differently would be laid side by side, and not fused.
fn check_overlap(Held { runs, names, .. }: &Held, queries: &Ids, findings: &mut Vec<Finding>) -> Result<()> {
    for (number, (run, name)) in runs.iter().zip(names).enumerate() {
        let is_apart = |ids: fn(&Run) -> &Ids| {
            let mut others = runs.iter().enumerate().filter(|&(other, _)| other != number);
            !others.any(|(_, other)| ids(run).iter().any(|id| ids(other).find(id).is_some()))
        };
        if is_apart(Run::queries) {
            let cause =
                format!("{name} shares no query with another run: it has {}", listed(run.queries().iter()));
            return Err(Error::input(cause, "Fuse runs of the same queries, under the same ids."));
        }
        if is_apart(Run::documents) {
            let message = format!(
                "{name} shares no document with another run: it has {}. Check that they spell their ids alike.",
                listed(run.documents().iter())
            );
            findings.push(Finding::warn(Code::NoSharedDocuments, message));
        }
        let lacking: Vec<_> = queries.iter().filter(|query| run.ranking(query).is_none()).collect();
        if !lacking.is_empty() {
            let count = counted(lacking.len(), "query", "queries");
            let message = format!(
                "{name} lacks {count} ({}). There, the other runs are fused without it.",
                listed(lacking)
            );
            findings.push(Finding::warn(Code::QueriesInSomeRuns, message));
        }
    }
    Ok(())
}
