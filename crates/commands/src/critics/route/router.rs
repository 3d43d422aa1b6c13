//! A policy with its critics loaded.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use falsum_critics::{Account, Item, Judged};
use falsum_evidence::wording::quoted;
use falsum_evidence::{Code, Error, Finding, Result};
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde_json::Value;

use super::row::{Opinion, Routed, Row, Task};
use super::watch::Watch;
use super::{Decision, Policy, PolicyInput};
use crate::inputs::labels::{ScoreWords, ScoredTable};
use crate::inputs::tables::TableInput;
use crate::score::roster::{self, Member};
use crate::score::setup::{self, Setup};
use crate::score::{Critic, CriticOptions, CriticSpec, Explanation};

/// What each local model reads as it loads, so that the first real row is as quick as the rest.
const FIRST_ITEM: Item = Item::new("It opens at nine.", "It opens at ten.");

/// How a [`Router`] is set up, beyond what its policy records.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RouterOptions {
    /// How to run built-in critics. What is left empty comes from the policy. The cache is off by default.
    pub scoring: CriticOptions,
    /// Whether every row brings its scores, so that no model is loaded.
    pub scores_only: bool,
    /// The scores that critics' own words stand for.
    pub score_words: ScoreWords,
    /// How many threads a critic may use. `None` is every core.
    pub threads: Option<usize>,
}

impl Default for RouterOptions {
    fn default() -> Self {
        let mut scoring = CriticOptions::new("");
        scoring.models.cache = false;
        Self { scoring, scores_only: false, score_words: ScoreWords::default(), threads: None }
    }
}

/// A policy that stays loaded, and decides rows as they come. Threads may share one.
///
/// A row is a JSON object with each critic's score, or with the texts that a built-in critic reads.
///
/// ```
/// use falsum_commands::inputs::labels::LabelledTable;
/// use falsum_commands::inputs::tables::TableInput;
/// use falsum_commands::route::{self, Decision, FitRequest, Router};
///
/// let labelled = TableInput::memory("labelled")
///     .with_numbers("stop", [0.0, 1.0].repeat(100))?
///     .with_numbers("judge", [0.1, 0.9].repeat(100))?;
/// let fit = route::fit(&FitRequest::new(LabelledTable::new(labelled, "stop", ["judge"]), 0.05))?;
///
/// let router = Router::load(fit.policy.expect("200 items without an error show 5%"))?;
/// assert_eq!(router.decide(&serde_json::json!({ "judge": 0.95 }))?.decision, Decision::Stop);
/// # Ok::<(), falsum_evidence::Error>(())
/// ```
pub struct Router {
    pub(super) policy: Policy,
    pub(super) scoring: CriticOptions,
    pub(super) members: BTreeMap<Critic, Member>,
    /// How a row's ready scores are read.
    pub(super) given: ScoredTable,
    setup: Setup,
    threads: Option<usize>,
    noticed: Vec<Finding>,
    states: Vec<Mutex<State>>,
}

/// What one stage keeps from row to row.
#[derive(Default)]
struct State {
    watch: Watch,
    fault: Option<String>,
    /// The latest warning, until it has been told.
    news: Option<Finding>,
    /// Its own, so that a cheap critic never waits for a dear one's threads, with the process that has them.
    pool: Option<(u32, Arc<ThreadPool>)>,
}

impl Router {
    /// Reads the policy, and loads its models as they were when it was fitted.
    pub fn load(policy: impl Into<PolicyInput>) -> Result<Self> {
        Self::load_with(policy, &RouterOptions::default())
    }

    /// The same, with other columns, another device or an LLM's server.
    pub fn load_with(policy: impl Into<PolicyInput>, options: &RouterOptions) -> Result<Self> {
        let policy = policy.into().read()?;
        let built_in = policy.stages.iter().filter_map(|stage| stage.built_in);
        let to_run: Vec<_> = built_in.filter(|_| !options.scores_only).collect();
        let mut router = Self::new(policy, &options.scoring, &to_run)?;
        (router.threads, router.given.score_words) = (options.threads, options.score_words.clone());
        for stage in (0..router.states.len()).filter(|&stage| router.member(stage).is_some()) {
            if router.requests_at_once(stage).is_none() {
                router.run(stage, &[FIRST_ITEM])?;
            }
        }
        Ok(router)
    }

    /// Sets up the critics `to_run`. No model is loaded until a row needs it.
    pub(super) fn new(policy: Policy, scoring: &CriticOptions, to_run: &[Critic]) -> Result<Self> {
        let (mut noticed, mut scoring) =
            (Vec::new(), if to_run.is_empty() { CriticOptions::new("") } else { scoring.clone() });
        if let Some(saved) = policy.scoring.as_ref().filter(|_| !to_run.is_empty()) {
            saved.complete(&mut scoring, &mut noticed)?;
        }
        if let Some(first) = to_run.first().filter(|_| scoring.candidate.is_empty()) {
            let cause = format!("the policy doesn't say which texts `{first}` reads");
            return Err(Error::input(cause, "Name them with `--source` and `--candidate`."));
        }
        // The models of the critics that were dropped, or whose scores are given, have nothing to do here.
        scoring.models.models.retain(|choice| setup::user(choice).is_none_or(|user| to_run.contains(&user)));
        let members = roster::assemble(to_run, &scoring)?;
        let is_asked = members.get(&Critic::Ungrounded).is_some_and(|own| own.critic.reads().question);
        Ok(Self {
            members,
            states: policy.stages.iter().map(|_| Mutex::default()).collect(),
            given: ScoredTable::new(TableInput::memory("rows")),
            setup: Setup::of(&scoring, is_asked)?,
            threads: None,
            policy,
            scoring,
            noticed,
        })
    }

    /// Decides one row. An error means that the row is malformed: a critic that fails defers it.
    pub fn decide(&self, row: &Value) -> Result<Routed> {
        Ok(self.decide_many(std::slice::from_ref(row))?.remove(0))
    }

    /// Decides each row, in order. A model gets all that reach it as one batch.
    pub fn decide_many(&self, rows: &[Value]) -> Result<Vec<Routed>> {
        self.read(rows).map(|rows| self.settle(rows))
    }

    /// The policy that it follows.
    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// How it runs each built-in critic.
    pub fn critics(&self) -> BTreeMap<Critic, CriticSpec> {
        self.members.keys().map(|&critic| (critic, self.setup.spec(critic))).collect()
    }

    /// The fields that hold the texts, if it runs a critic: the source, the question and the candidate.
    pub fn text_fields(&self) -> Vec<&str> {
        if self.members.is_empty() { Vec::new() } else { self.scoring.columns() }
    }

    /// What is amiss now: critics set up otherwise than in the fit, a failing one, and scores that have moved.
    pub fn findings(&self) -> Vec<Finding> {
        let of_stage = |stage: usize| {
            let (state, critic) = (self.state(stage), &self.policy.stages[stage].critic);
            let shifted = state.watch.gap().map(|gap| shifted(critic, gap));
            let of_model = self.member(stage).map(|member| member.critic.findings(&Account::default()));
            let left_card = of_model.into_iter().flatten().filter(|finding| finding.code == Code::Device);
            shifted
                .into_iter()
                .chain(state.fault.as_deref().map(|fault| failing(critic, fault)))
                .chain(left_card)
        };
        self.noticed.iter().cloned().chain((0..self.states.len()).flat_map(of_stage)).collect()
    }

    /// The findings that have arisen since this was last called, for a log.
    pub fn news(&self) -> Vec<Finding> {
        (0..self.states.len()).filter_map(|stage| self.state(stage).news.take()).collect()
    }

    pub(super) fn member(&self, stage: usize) -> Option<&Member> {
        self.members.get(&self.policy.stages[stage].built_in?)
    }

    fn state(&self, stage: usize) -> MutexGuard<'_, State> {
        self.states[stage].lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn run(&self, stage: usize, items: &[Item]) -> Result<Vec<Judged>> {
        let member = self.member(stage).ok_or_else(|| Error::unexpected("the stage has no critic to run"))?;
        let judge = || member.critic.judge(items, &mut Account::default());
        if self.requests_at_once(stage).is_some() { judge() } else { self.pool(stage)?.install(judge) }
    }

    fn pool(&self, stage: usize) -> Result<Arc<ThreadPool>> {
        let (mut state, process) = (self.state(stage), std::process::id());
        if let Some((_, pool)) = state.pool.as_ref().filter(|(owner, _)| *owner == process) {
            return Ok(pool.clone());
        }
        let pool = ThreadPoolBuilder::new().num_threads(self.threads.unwrap_or(0)).build();
        let pool = Arc::new(pool.map_err(Error::unexpected)?);
        // A forked process has none of the old pool's threads to wind up.
        std::mem::forget(state.pool.replace((process, pool.clone())));
        Ok(pool)
    }
}

/// The steps of [`Router::decide_many`], for a server that puts a queue before each critic. They are no part
/// of the public promise.
#[doc(hidden)]
impl Router {
    /// Takes rows through the stages together.
    pub fn settle(&self, mut rows: Vec<Row>) -> Vec<Routed> {
        for stage in 0..self.states.len() {
            let waiting = rows.iter_mut().filter_map(|row| {
                self.next_task(row).filter(|task| task.stage == stage).map(|task| (row, task))
            });
            let (waiting, tasks): (Vec<_>, Vec<_>) = waiting.unzip();
            for (row, opinion) in waiting.into_iter().zip(self.judge(&tasks)) {
                row.hear(stage, opinion);
            }
        }
        rows.into_iter().map(|row| self.finish(row)).collect()
    }

    /// For a stage that asks an LLM, how many requests may be in flight. Any other takes batches.
    pub fn requests_at_once(&self, stage: usize) -> Option<usize> {
        let kind = self.policy.stages[stage].built_in?.kind_of_model();
        (kind == Some("llm")).then_some(self.scoring.llm.concurrency)
    }

    /// Runs tasks of one stage as a batch.
    pub fn judge(&self, tasks: &[Task]) -> Vec<Opinion> {
        let Some(Task { stage, .. }) = tasks.first() else { return Vec::new() };
        let items: Vec<_> = tasks.iter().map(Task::item).collect();
        let judged = catch_unwind(AssertUnwindSafe(|| self.run(*stage, &items)));
        let opinion = |(judged, item): (Judged, &Item)| match judged {
            Ok(own) => Opinion::Computed(own.score, Explanation::of(&own, item.candidate)),
            Err(why) if why.is_fault => Opinion::Failed(why.reason),
            Err(why) => Opinion::Unscored(why.reason),
        };
        match judged.unwrap_or_else(|_| Err(Error::unexpected("the critic broke down"))) {
            Ok(judged) => judged.into_iter().zip(&items).map(opinion).collect(),
            Err(error) => vec![Opinion::Failed(error.cause().into()); tasks.len()],
        }
    }

    /// The row's decision. If it still waits for a critic, its time is up, and it is deferred.
    pub fn finish(&self, row: Row) -> Routed {
        let mut routed = Routed::deferred();
        for (place, (stage, opinion)) in self.policy.stages.iter().zip(row.into_opinions()).enumerate() {
            self.observe(place, &opinion);
            let decision = opinion.decision(stage);
            routed.note(&stage.critic, opinion);
            if let Some(decision) = decision {
                routed.decided_by = (decision != Decision::Defer).then(|| stage.critic.clone());
                routed.decision = decision;
                break;
            }
        }
        routed
    }

    /// Whether the latest scores to reach a stage differ from those that it was fitted on.
    pub fn has_shifted(&self, stage: usize) -> bool {
        self.state(stage).watch.gap().is_some()
    }

    fn observe(&self, place: usize, opinion: &Opinion) {
        let (mut state, stage) = (self.state(place), &self.policy.stages[place]);
        match opinion {
            Opinion::Lacking(_) => return,
            Opinion::Failed(fault) => {
                if state.fault.replace(fault.clone()).is_none() {
                    state.news = Some(failing(&stage.critic, fault));
                }
                return;
            }
            Opinion::Computed(..) => state.fault = None,
            Opinion::Given(_) | Opinion::Unscored(_) => {}
        }
        let was_steady = state.watch.gap().is_none();
        state.watch.add(opinion.score().unwrap_or(f64::NAN), &stage.fitted_scores);
        if let Some(gap) = state.watch.gap().filter(|_| was_steady) {
            state.news = Some(shifted(&stage.critic, gap));
        }
    }
}

/// `gap` is the share of the scores that have moved.
pub(super) fn shifted(critic: &str, gap: f64) -> Finding {
    let message = format!(
        "The scores that reach {} no longer look like those the policy was fitted on: about {:.0}% of them have \
         moved. The promise lapses with such a change. Label a fresh sample, and fit again.",
        quoted(critic),
        100.0 * gap
    );
    Finding::warn(Code::ScoresShifted, message)
}

fn failing(critic: &str, fault: &str) -> Finding {
    let fault = fault.trim_end_matches('.');
    Finding::warn(
        Code::CriticFailing,
        format!("{} is failing, so its rows are deferred: {fault}.", quoted(critic)),
    )
}
