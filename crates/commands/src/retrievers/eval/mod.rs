//! `falsum eval`: each run's figures with their intervals, and what could overturn them.
//!
//! ```
//! use falsum_commands::eval::{self, Request};
//! use falsum_commands::inputs::runs::{Qrels, QrelsInput, Run, RunInput};
//!
//! let qrels = Qrels::from_grades([("q1", "b", 1), ("q2", "c", 1)])?;
//! let run = Run::from_rankings([("q1", ["a", "b"]), ("q2", ["c", "a"])])?;
//! let report = eval::run(&Request::new(QrelsInput::memory(qrels), [RunInput::memory("mine", run)]))?;
//! assert_eq!(report.runs[0].figures.means.get(&"RR@10".parse()?), Some(&0.75));
//! # Ok::<(), falsum_evidence::Error>(())
//! ```

mod floors;
mod human;
mod report;
mod suite;

use falsum_evidence::{Code, Error, Finding, Result};
use falsum_retrieval::Evaluation;

pub use falsum_retrieval::IntervalMethod;
pub use floors::Floor;
pub use human::{CorrectedReport, run_corrected};
pub use report::{Figures, Report, RunReport, Slice};
pub use suite::{SuiteReport, run_suite, suite_interval};

use crate::inputs::SliceKey;
use crate::inputs::runs::{
    Aggregation, ByMeasure, Doubts, Grade, Groups, Judged, JudgedInput, Measure, Qrels, QrelsInput,
    QueryGroups, RunInput, RunOptions,
};
use crate::{FORMAT, Settings};

const DEFAULT_MEASURES: &str = "nDCG@10,RR@10,AP,R@100";

/// What to evaluate.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Request {
    /// The judgements.
    pub qrels: QrelsInput,
    /// One run or more.
    pub runs: Vec<RunInput>,
    /// Without any: nDCG@10, RR@10, AP and R@100.
    pub measures: Vec<Measure>,
    /// The relevance level of the binary measures that don't name a higher one than 1.
    pub relevance_level: Grade,
    /// Whether to report each query's scores too.
    pub per_query: bool,
    /// Whether to give each mean its interval, as is the default.
    pub intervals: bool,
    /// Figures that every run must reach. Their measures are added to the others.
    pub floors: Vec<Floor>,
    /// How the files are read.
    pub options: RunOptions,
    /// Groups of queries to report apart, or to resample together.
    pub groups: QueryGroups,
    /// The confidence of the intervals.
    pub settings: Settings,
}

impl Request {
    /// A request for the default measures.
    pub fn new<R: Into<RunInput>>(qrels: impl Into<QrelsInput>, runs: impl IntoIterator<Item = R>) -> Self {
        Self {
            qrels: qrels.into(),
            runs: runs.into_iter().map(Into::into).collect(),
            measures: Vec::new(),
            relevance_level: 1,
            per_query: false,
            intervals: true,
            floors: Vec::new(),
            options: RunOptions::default(),
            groups: QueryGroups::default(),
            settings: Settings::default(),
        }
    }

    /// The floors and the measures, each at its relevance level.
    fn plan(&self, default_measures: &str) -> Result<(Vec<Floor>, Vec<Measure>)> {
        self.settings.check()?;
        if self.relevance_level < 1 {
            let cause = format!("the relevance level is {}", self.relevance_level);
            return Err(Error::usage(cause, "Give --relevance-level a grade from 1 up."));
        }
        let floors = floors::at_level(&self.floors, self.relevance_level)?;
        let mut asked = self.measures.clone();
        if asked.is_empty() {
            asked = Measure::parse_list([default_measures])?;
        }
        let mut measures = Vec::new();
        for measure in asked.into_iter().chain(self.floors.iter().map(|floor| floor.measure)) {
            let measure = measure.raised_to(self.relevance_level);
            if !measures.contains(&measure) {
                measures.push(measure);
            }
        }
        Ok((floors, measures))
    }

    /// `mode` gives means over queries, and nothing else.
    fn refuse_all_but_means(&self, measures: &[Measure], mode: &str) -> Result<()> {
        let cause = match measures.iter().find(|measure| measure.aggregation() != Aggregation::Mean) {
            Some(measure) => format!("{mode} needs a mean over queries, which {measure} isn't"),
            None if self.per_query => format!("{mode} gives no table of queries"),
            None => return Ok(()),
        };
        Err(Error::usage(cause, "Ask `falsum eval QRELS RUN` for that."))
    }
}

/// A request without files, for [`run_suite`].
impl Default for Request {
    fn default() -> Self {
        Self::new(QrelsInput::memory(Qrels::default()), Vec::<RunInput>::new())
    }
}

/// Evaluates each run.
pub fn run(request: &Request) -> Result<Report> {
    let (floors, measures) = request.plan(DEFAULT_MEASURES)?;
    let Judged { qrels, runs, mut findings, .. } =
        Judged::load(&request.qrels, &request.runs, &request.options, &measures)?;
    findings.extend(unreached_level(&qrels, &measures));
    let groups = request.groups.read(&qrels, &mut findings)?;
    let bench = Bench { request, qrels: &qrels, measures: &measures, groups: &groups };
    let runs: Vec<_> =
        request.runs.iter().zip(runs).map(|(input, run)| bench.evaluate(input, run, &mut findings)).collect();
    match request.intervals {
        true => findings.extend(undefined_intervals(&runs)),
        false => findings.push(Finding::info(Code::NoInterval, "No interval was asked for.")),
    }
    Ok(Report {
        format: FORMAT,
        verdict: floors::verdict(&floors, &runs, &mut findings),
        runs,
        qrels: request.qrels.name(),
        measures,
        relevance_level: request.relevance_level,
        floors,
        by: request.groups.by.clone(),
        cluster: request.groups.cluster.clone(),
        options: request.options.clone(),
        settings: request.settings,
        findings,
    })
}

/// What every run of a request is evaluated against.
struct Bench<'a> {
    request: &'a Request,
    qrels: &'a Qrels,
    measures: &'a [Measure],
    groups: &'a Groups,
}

impl Bench<'_> {
    fn evaluate(&self, input: &RunInput, judged: JudgedInput, findings: &mut Vec<Finding>) -> RunReport {
        let queries = &judged.queries;
        let evaluation = Evaluation::new(self.qrels, &judged.run, queries);
        let scores: ByMeasure<_> =
            self.measures.iter().map(|measure| (*measure, evaluation.scores(measure))).collect();
        let slice = |(value, positions): (String, Vec<usize>)| {
            let queries: Vec<_> = positions.iter().map(|&position| queries[position]).collect();
            let scores = scores.map(|_, scores| positions.iter().map(|&position| scores[position]).collect());
            let key = SliceKey { column: self.request.groups.by.clone().unwrap_or_default(), value };
            Slice { key, figures: self.figures(&queries, &scores) }
        };
        let of_query = |(position, &query): (usize, &usize)| {
            (self.qrels.queries().name(query as u32).to_owned(), scores.map(|_, scores| scores[position]))
        };
        RunReport {
            figures: self.figures(queries, &scores),
            doubts: Doubts::of(&judged.name, evaluation, self.measures, findings),
            slices: self.groups.slices(queries).into_iter().map(slice).collect(),
            per_query: self.request.per_query.then(|| queries.iter().enumerate().map(of_query).collect()),
            name: judged.name,
            file: input.path().map(|path| path.display().to_string()),
            tag: judged.tag,
            missing_queries: judged.missing,
            skipped_queries: judged.skipped,
        }
    }

    fn figures(&self, queries: &[usize], scores: &ByMeasure<Vec<f64>>) -> Figures {
        let clusters = self.groups.clusters(queries);
        let intervals = scores.map(|measure, scores| {
            self.request
                .intervals
                .then(|| measure.interval(scores, &clusters, self.request.settings.alpha))?
        });
        Figures {
            queries: queries.len(),
            means: scores.map(|measure, scores| measure.aggregate(scores)),
            ci: intervals.map(|_, interval| interval.map(|(_, ends)| ends)),
            ci_method: intervals.map(|_, interval| interval.map(|(method, _)| method)),
        }
    }
}

fn unreached_level(qrels: &Qrels, measures: &[Measure]) -> Option<Finding> {
    let highest = qrels.exact_rows().map(|(_, _, grade)| grade).reduce(f64::max)?;
    let measure =
        measures.iter().find(|measure| !measure.is_relevant(if highest > 0.0 { highest } else { 1.0 }))?;
    let remedy =
        if measure.relevance_level() > 1 { "Lower its level" } else { "Use nDCG, or scale the grades" };
    let message = format!("The highest grade is {highest}, so nothing is relevant to {measure}. {remedy}.");
    Some(Finding::warn(Code::RelevanceLevelUnreached, message))
}

fn undefined_intervals(runs: &[RunReport]) -> Vec<Finding> {
    let all = runs.iter().flat_map(|run| run.slices.iter().map(|slice| &slice.figures).chain([&run.figures]));
    let undefined = all.flat_map(|figures| figures.ci.iter()).filter(|(_, interval)| interval.is_none());
    let is_count = undefined.map(|(measure, _)| measure.aggregation() == Aggregation::Sum);
    let reasons = [
        (true, "Counts are totals over the queries, and have no interval."),
        (false, "A figure from a single query, or a single cluster of them, has no interval."),
    ];
    let given = reasons
        .into_iter()
        .filter(|(for_counts, _)| is_count.clone().any(|is_count| is_count == *for_counts));
    given.map(|(_, reason)| Finding::info(Code::NoInterval, reason)).collect()
}
