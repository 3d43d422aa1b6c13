//! `falsum compare`: is the new run better, and what could overturn that?
//!
//! ```
//! use falsum_commands::compare::{self, ComparisonVerdict, Request};
//! use falsum_commands::inputs::tables::TableInput;
//!
//! let scores = TableInput::memory("scores")
//!     .with_numbers("old", [0.2, 0.4, 0.1, 0.5, 0.3, 0.6])?
//!     .with_numbers("new", [0.3, 0.6, 0.4, 0.6, 0.5, 0.9])?;
//! let report = compare::run(&Request::of_scores(scores))?;
//! assert_eq!(report.comparisons[0].figures.verdict, ComparisonVerdict::Hit);
//! # Ok::<(), falsum_evidence::Error>(())
//! ```

mod findings;
mod human;
mod long_table;
mod report;
mod runs;
mod score_table;
mod scored;
mod suite;

use falsum_evidence::{Error, Result, Verdict};
use falsum_retrieval::compare::{Comparer, Pair};
pub use falsum_retrieval::compare::{
    ComparisonVerdict, Correction, ErasingFailure, PairedFigures, Reading, Requirement, RequirementCheck,
    Test,
};
use falsum_stats::Bootstrap;
pub use human::{CorrectedComparison, CorrectedReport, run_corrected};
pub use report::{Comparison, Movement, Report, Slice, System};
pub use suite::{SuiteComparison, SuiteReport, run_suite};

use self::runs::Runs;
use crate::inputs::runs::{Measure, QrelsInput, QueryGroups, RunInput, RunOptions};
use crate::inputs::tables::TableInput;
use crate::{FORMAT, Settings};

/// The limit on pairs times measures times groups in one call.
const MOST_COMPARISONS: usize = 100_000;

#[derive(Debug, Clone)]
enum Subject {
    Nothing,
    Runs(QrelsInput, Vec<RunInput>),
    Scores(TableInput),
}

/// What to compare.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Request {
    subject: Subject,
    /// Without any, nDCG@10. For a table of scores, one measure may be given as their name.
    pub measures: Vec<Measure>,
    /// Whether to compare every pair, and not only each system with the first.
    pub all_pairs: bool,
    /// The test of each pair.
    pub test: Test,
    /// By default max-T for three systems or more and for slices, and Holm's for two or under the t test.
    pub correction: Option<Correction>,
    /// How many resamples the test and the correction each draw.
    pub resamples: usize,
    /// What every comparison must show.
    pub require: Option<Requirement>,
    /// Whether the requirement may be asked again and again as queries are added.
    pub sequential: bool,
    /// The smallest difference that matters.
    pub margin: Option<f64>,
    /// How the files are read.
    pub options: RunOptions,
    /// Groups of queries to report apart, or to resample together. A table of scores may hold their
    /// columns itself.
    pub groups: QueryGroups,
    /// The seed and the significance level.
    pub settings: Settings,
}

impl Request {
    /// Runs and their judgements. The first run is the baseline.
    pub fn new<R: Into<RunInput>>(qrels: impl Into<QrelsInput>, runs: impl IntoIterator<Item = R>) -> Self {
        Self::of(Subject::Runs(qrels.into(), runs.into_iter().map(Into::into).collect()))
    }

    /// A table with one row a query and one column a system, where higher is better. The first is the baseline.
    pub fn of_scores(table: impl Into<TableInput>) -> Self {
        Self::of(Subject::Scores(table.into()))
    }

    fn of(subject: Subject) -> Self {
        Self {
            subject,
            measures: Vec::new(),
            all_pairs: false,
            test: Test::default(),
            correction: None,
            resamples: Bootstrap::DEFAULT_RESAMPLES,
            require: None,
            sequential: false,
            margin: None,
            options: RunOptions::default(),
            groups: QueryGroups::default(),
            settings: Settings::default(),
        }
    }

    fn comparer(&self, systems: usize) -> Comparer {
        Comparer {
            seed: self.settings.seed,
            alpha: self.settings.alpha,
            resamples: self.resamples,
            test: self.test,
            correction: self.correction.unwrap_or(Correction::for_systems(systems, self.test)),
            requirement: self.require,
            sequential: self.sequential,
            margin: self.margin,
        }
    }

    /// For a `mode` that has only Holm's correction, and only one look.
    fn holms_comparer(&self, mode: &str) -> Result<Comparer> {
        self.settings.check()?;
        let comparer =
            Comparer { correction: self.correction.unwrap_or(Correction::Holm), ..self.comparer(0) };
        comparer.check()?;
        if comparer.correction != Correction::Holm {
            return Err(Error::usage(
                format!("{mode} has only Holm's correction"),
                "Leave out `--correction`.",
            ));
        }
        if self.sequential {
            return Err(Error::usage(
                format!("{mode} has no sequential bounds"),
                "Fix the queries first, and leave out `--sequential`.",
            ));
        }
        Ok(comparer)
    }

    /// `panels` is how many times each pair will be compared.
    fn pairs(&self, systems: usize, panels: usize) -> Result<Vec<Pair>> {
        let count = panels * if self.all_pairs { systems * (systems - 1) / 2 } else { systems - 1 };
        if count > MOST_COMPARISONS {
            let cause = format!("that would be {count} comparisons, and the limit is {MOST_COMPARISONS}");
            return Err(Error::usage(
                cause,
                "Compare fewer systems, measures or groups, or leave out --all-pairs.",
            ));
        }
        Ok(if self.all_pairs { Pair::all(systems) } else { Pair::with_first(systems) })
    }
}

/// A request without files, for [`run_suite`].
impl Default for Request {
    fn default() -> Self {
        Self::of(Subject::Nothing)
    }
}

/// Compares each system with the baseline, or every pair.
pub fn run(request: &Request) -> Result<Report> {
    request.settings.check()?;
    request.comparer(0).check()?;
    let mut findings = Vec::new();
    let (runs, scored) = match &request.subject {
        Subject::Nothing => {
            return Err(Error::usage("there is nothing to compare", "Give runs, or a table of scores."));
        }
        Subject::Scores(table) => (None, score_table::read(table, request, &mut findings)?),
        Subject::Runs(qrels, inputs) => {
            let runs = Runs::load(qrels, inputs, request, &mut findings)?;
            let scored = runs.scored(&request.groups, &mut findings)?;
            (Some(runs), scored)
        }
    };
    let comparer = request.comparer(scored.systems.len());
    let pairs = request.pairs(scored.systems.len(), scored.measures.len() * (1 + scored.slices.len()))?;
    let family = comparer.family(&scored.panels, &pairs);
    let mut comparisons = scored.comparisons(&family);
    if let Some(runs) = &runs {
        runs.add_other_readings(&mut comparisons, &family, &comparer, &pairs, &scored.clusters);
        findings.extend(findings::of_other_readings(&comparisons, runs.judges_nonrelevant()));
    }
    let correction = request.correction.unwrap_or(Correction::for_many(request.test));
    let slices = scored.slices(
        request.groups.by.as_deref().unwrap_or_default(),
        &Comparer { requirement: None, correction, ..comparer },
        &pairs,
    );
    findings.extend(findings::of_figures(&comparisons, &slices, &comparer, scored.panels.len()));

    let (qrels, scores) = match &request.subject {
        Subject::Runs(qrels, _) => (Some(qrels.name()), None),
        Subject::Scores(table) => (None, Some(table.name())),
        Subject::Nothing => (None, None),
    };
    Ok(Report {
        format: FORMAT,
        verdict: comparisons
            .iter()
            .filter_map(|comparison| comparison.figures.requirement)
            .map(|check| check.verdict)
            .reduce(Verdict::worse),
        queries: scored.queries.len(),
        clusters: Some(scored.clusters.count())
            .filter(|&count| request.groups.cluster.is_some() || count < scored.queries.len()),
        comparisons,
        slices,
        systems: scored.systems,
        measures: scored.measures,
        qrels,
        scores,
        all_pairs: request.all_pairs,
        test: comparer.test,
        correction: comparer.correction,
        resamples: comparer.resamples,
        require: request.require,
        sequential: request.sequential,
        margin: request.margin,
        by: request.groups.by.clone(),
        cluster: request.groups.cluster.clone(),
        options: request.options.clone(),
        settings: request.settings,
        findings,
    })
}
