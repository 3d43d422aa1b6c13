//! `falsum route apply`.

use std::path::PathBuf;

use falsum_data::table::{self, Table};
use falsum_evidence::wording::{counted, listed, quoted};
use falsum_evidence::{Code, Error, Finding, Result};
use serde::Serialize;

use super::router::shifted;
use super::{FALSE_ALARMS, Policy, PolicyInput, PolicyStage, Promise, Router};
use crate::FORMAT;
use crate::inputs::examples::Examples;
use crate::inputs::labels::ScoredTable;
use crate::inputs::tables::TableInput;
use crate::report::report;
use crate::score::{
    CheckedAnswer, Critic, CriticOptions, CriticSummary, Scorer, check_room, explanation, setup, worst,
};

const NEW_COLUMNS: [&str; 2] = ["decision", "decided_by"];

/// A policy, and the items to route with it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ApplyRequest {
    /// The policy.
    pub policy: PolicyInput,
    /// The items. A built-in critic whose scores aren't there is run on those that reach it.
    pub input: ScoredTable,
    /// How to run such critics, and whether they explain. What is left empty, the candidate's column too, comes from the policy.
    pub scoring: CriticOptions,
    /// Where to write the table, with the columns `decision` and `decided_by`.
    pub output: Option<PathBuf>,
    /// Whether those may overwrite columns that already have their names.
    pub replace: bool,
    /// Whether the report holds the worst answers sentence by sentence, for a page to show.
    pub keep_worst: bool,
}

impl ApplyRequest {
    /// A request that writes no file.
    pub fn new(policy: impl Into<PolicyInput>, input: ScoredTable) -> Self {
        Self {
            policy: policy.into(),
            input,
            scoring: CriticOptions::new(""),
            output: None,
            replace: false,
            keep_worst: false,
        }
    }
}

/// What becomes of an item.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Decision {
    /// It must not go out.
    Stop,
    /// It may.
    Pass,
    /// A person should look at it.
    Defer,
}

impl Decision {
    /// `stop`, `pass` or `defer`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Stop => "stop",
            Self::Pass => "pass",
            Self::Defer => "defer",
        }
    }
}

/// What the policy did.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ApplyReport {
    /// The version of this report's layout.
    pub format: u32,
    /// The table's name.
    pub input: String,
    /// The SHA-256 of the policy as compact JSON.
    pub policy_sha256: String,
    /// What the policy promises.
    pub promise: Promise,
    /// How many rows there are.
    pub rows: usize,
    /// How many were passed.
    pub passed: usize,
    /// How many were stopped.
    pub stopped: usize,
    /// How many were deferred.
    pub deferred: usize,
    /// The share that weren't deferred.
    pub coverage: f64,
    /// The mean cost of the critics that a row met.
    pub cost_per_item: f64,
    /// What each stage did.
    pub stages: Vec<StageWork>,
    /// Where the table was written.
    pub output: Option<String>,
    /// What was noticed.
    pub findings: Vec<Finding>,
    /// Each row's decision. JSON leaves it to the table.
    #[serde(skip)]
    pub decisions: Vec<Decision>,
    /// The place in `stages` of the one that decided each row.
    #[serde(skip)]
    pub decided_by: Vec<Option<usize>>,
    /// The input's columns, and then `decision` and `decided_by`.
    #[serde(skip)]
    pub table: TableInput,
    /// If they were asked for: up to 1,000 answers, worst first, as the last critic to read each saw it.
    #[serde(skip)]
    pub worst: Vec<(CheckedAnswer, Decision)>,
}

/// What one stage did.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct StageWork {
    /// Its critic.
    pub critic: String,
    /// The rows that reached it.
    pub reached: usize,
    /// Those that it passed.
    pub passed: usize,
    /// Those that it stopped.
    pub stopped: usize,
    /// Those that it handed on for want of a score.
    pub unscored: usize,
    /// What the critic did, if it was run here.
    pub ran: Option<CriticSummary>,
}

report!(ApplyReport, sample_size: |report| Some(report.rows));

/// Sends each row through the policy's stages.
pub fn apply(request: &ApplyRequest) -> Result<ApplyReport> {
    let _guard = crate::guard_outputs();
    request.output.as_deref().map(table::check_output).transpose()?;
    let mut findings = Vec::new();
    let policy = request.policy.read()?;
    let names: Vec<_> = policy.stages.iter().map(|stage| stage.critic.as_str()).collect();
    let mut table = request.input.read(&names, &mut findings)?;
    request.output.as_deref().map(|path| table.check_output(path)).transpose()?;
    let may_replace = request.replace || request.output.is_none();
    check_room(&table, NEW_COLUMNS, may_replace)?;

    // Every column is read before any critic runs, so that a bad cell wastes no work.
    let source = |stage| Source::of(stage, request, &table, &mut findings);
    let sources = policy.stages.iter().map(source).collect::<Result<Vec<_>>>()?;
    check_given_scores(&policy, request, &table)?;
    let to_run: Vec<_> = sources.iter().filter_map(Source::critic).collect();
    let router = Router::new(policy.clone(), &request.scoring, &to_run)?;
    findings.extend(router.findings());
    let mut scorer = Scorer::of(&table, router.members.clone(), &router.scoring)?;
    let explanations = scorer.explanation_columns();
    check_room(&table, explanations.iter().map(String::as_str), may_replace)?;
    findings.extend(unexplained(&policy, &sources, &table).filter(|_| request.scoring.explain));

    let mut report = ApplyReport::start(request, &policy, table.len(), findings);
    let mut judged = Vec::new();
    for (stage, source) in policy.stages.iter().zip(&sources) {
        let open: Vec<_> = (0..table.len()).filter(|&row| report.decided_by[row].is_none()).collect();
        let scores: Vec<_> = match source {
            Source::Column(scores) => open.iter().map(|&row| scores[row]).collect(),
            Source::Run(critic) => {
                let judgements = scorer.judge(*critic, &open)?;
                let scores = open.iter().map(|&row| judgements[row].as_ref().map(|own| own.score)).collect();
                judged.push((*critic, judgements));
                scores
            }
        };
        report.add(stage, &open, &scores, FALSE_ALARMS / names.len() as f64);
    }
    let candidates = table.find(&[&router.scoring.candidate]).ok().flatten().filter(|_| request.keep_worst);
    report.add_decisions(&mut table)?;
    let mut shown = vec![None; candidates.as_ref().map_or(0, |column| column.len())];
    for (critic, judgements) in judged {
        scorer.explain(critic, &judgements, &mut table)?;
        for (shown, own) in shown.iter_mut().zip(judgements) {
            *shown = own.filter(|own| !own.remarks.is_empty()).or(shown.take());
        }
    }
    if let Some(candidates) = candidates {
        let mut answers = Vec::new();
        worst::add(
            &mut answers,
            shown,
            &candidates,
            &Examples::new(&table, request.input.id.as_deref(), None, None),
        );
        let decisions: Vec<_> = answers.iter().map(|answer| report.decisions[answer.row]).collect();
        report.worst = answers.into_iter().zip(decisions).collect();
    }
    let mut scored = scorer.finish();
    for (work, source) in report.stages.iter_mut().zip(&sources) {
        work.ran = source.critic().and_then(|critic| scored.critics.remove(&critic));
    }
    report.findings.extend(scored.findings);
    request.output.as_deref().map(|path| table.write(path)).transpose()?;
    report.table = TableInput::from_table(table);
    Ok(report)
}

/// Where a stage's scores come from.
enum Source {
    Column(Vec<Option<f64>>),
    Run(Critic),
}

impl Source {
    fn of(
        stage: &PolicyStage,
        request: &ApplyRequest,
        table: &Table,
        findings: &mut Vec<Finding>,
    ) -> Result<Self> {
        match stage.built_in.filter(|_| !request.input.has(table, &stage.critic)) {
            Some(critic) => Ok(Self::Run(critic)),
            None if stage.critic.parse::<Critic>().is_ok() && !request.input.has(table, &stage.critic) => {
                let cause = format!(
                    "there is no column {}, and the policy doesn't say how to score one",
                    quoted(&stage.critic)
                );
                let remedy = "Add it with `falsum score`, as the labelled rows were scored. Or fit again, and give \
                              `route fit` the flags that `score` had.";
                Err(Error::input(cause, remedy).in_file(table.name()))
            }
            None => request.input.scores(table, &stage.critic, stage.reading, findings).map(Self::Column),
        }
    }

    fn critic(&self) -> Option<Critic> {
        match self {
            Self::Run(critic) => Some(*critic),
            Self::Column(_) => None,
        }
    }
}

/// Refuses a column that `score` recorded as made otherwise than the labelled one was.
fn check_given_scores(policy: &Policy, request: &ApplyRequest, table: &Table) -> Result<()> {
    let recorded = setup::Setup::of_scores_in(&request.input.table, table)?;
    let Some((fitted, given)) = policy.scoring.as_ref().zip(recorded) else { return Ok(()) };
    let mut critics = policy.stages.iter().filter_map(|stage| stage.built_in);
    let differs = |&own: &Critic| given.describes(own) && !fitted.spec(own).is_like(&given.spec(own));
    let Some(critic) = critics.find(differs) else { return Ok(()) };
    let cause =
        format!("`{critic}` scored it with another model, precision, prompt or patterns than the policy's");
    Err(Error::input(cause, "Give `route apply` the table without that column, or fit again.")
        .in_file(table.name()))
}

/// A critic explains only the scores that it computes.
fn unexplained(policy: &Policy, sources: &[Source], table: &Table) -> Option<Finding> {
    let given = policy.stages.iter().zip(sources).filter(|(_, source)| source.critic().is_none());
    let names: Vec<_> =
        given.map(|(stage, _)| &stage.critic).filter(|name| !explanation::is_in(table, name)).collect();
    let message = format!(
        "The scores of {} came with the table, and without an explanation. Give --explain to `score`, or give \
         `route apply` the raw text.",
        listed(&names)
    );
    (!names.is_empty()).then(|| Finding::warn(Code::ScoresUnexplained, message))
}

impl ApplyReport {
    fn start(request: &ApplyRequest, policy: &Policy, rows: usize, findings: Vec<Finding>) -> Self {
        Self {
            format: FORMAT,
            input: request.input.table.name(),
            policy_sha256: policy.sha256(),
            promise: policy.promise,
            rows,
            passed: 0,
            stopped: 0,
            deferred: rows,
            coverage: 0.0,
            cost_per_item: 0.0,
            stages: Vec::new(),
            output: request.output.as_ref().map(|path| path.display().to_string()),
            findings,
            decisions: vec![Decision::Defer; rows],
            decided_by: vec![None; rows],
            table: request.input.table.clone(),
            worst: Vec::new(),
        }
    }

    /// Runs the next stage on the `open` rows, which have these scores.
    fn add(&mut self, stage: &PolicyStage, open: &[usize], scores: &[Option<f64>], false_alarms: f64) {
        let unscored = scores.iter().filter(|score| score.is_none()).count();
        let scores: Vec<_> = scores.iter().map(|score| score.unwrap_or(f64::NAN)).collect();
        let mut work = StageWork {
            critic: stage.critic.clone(),
            reached: open.len(),
            passed: 0,
            stopped: 0,
            unscored,
            ran: None,
        };
        for (&row, &score) in open.iter().zip(&scores) {
            let Some(decision) = stage.decide(score) else { continue };
            *(if decision == Decision::Stop { &mut work.stopped } else { &mut work.passed }) += 1;
            (self.decisions[row], self.decided_by[row]) = (decision, Some(self.stages.len()));
        }
        (self.passed, self.stopped) = (self.passed + work.passed, self.stopped + work.stopped);
        self.deferred = self.rows - self.passed - self.stopped;
        self.coverage = (self.passed + self.stopped) as f64 / self.rows as f64;
        self.cost_per_item += stage.cost * open.len() as f64 / self.rows as f64;
        self.stages.push(work);

        let name = quoted(&stage.critic);
        if unscored > 0 {
            let message =
                format!("{name} has no score for {}, which it handed on.", counted(unscored, "row", "rows"));
            self.findings.push(Finding::warn(Code::UnscoredRows, message));
        }
        self.findings
            .extend(stage.fitted_scores.shift(&scores, false_alarms).map(|gap| shifted(&stage.critic, gap)));
    }

    fn add_decisions(&self, table: &mut Table) -> Result<()> {
        let decider = |stage: &Option<usize>| stage.map_or("", |stage| self.stages[stage].critic.as_str());
        table.set_texts(NEW_COLUMNS[0], self.decisions.iter().map(|decision| decision.name()))?;
        table.set_texts(NEW_COLUMNS[1], self.decided_by.iter().map(decider))
    }
}
