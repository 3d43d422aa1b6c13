//! One live row on its way through a router, and what became of it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use falsum_critics::Item;
use falsum_data::table::Table;
use falsum_evidence::wording::{listed, quoted};
use falsum_evidence::{Error, Result};
use serde::Serialize;
use serde_json::Value;

use super::{Decision, PolicyStage, Router};
use crate::score::Explanation;
use crate::score::texts::Texts;

/// A row's decision, and what it rests on. The maps hold only the critics that the row reached.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Routed {
    /// What becomes of it.
    pub decision: Decision,
    /// The critic that passed or stopped it.
    pub decided_by: Option<String>,
    /// Each critic's P(stop), if it gave one.
    pub scores: BTreeMap<String, Option<f64>>,
    /// Why, from each critic that was run and can say.
    pub explanations: BTreeMap<String, Explanation>,
    /// Why a critic gave no score.
    pub unscored: BTreeMap<String, String>,
    /// The critics whose scores were computed, and didn't come with the row.
    #[serde(skip)]
    pub computed: Vec<String>,
}

impl Routed {
    pub(super) fn deferred() -> Self {
        let (decided_by, scores, explanations, unscored, computed) = Default::default();
        Self { decision: Decision::Defer, decided_by, scores, explanations, unscored, computed }
    }

    pub(super) fn note(&mut self, critic: &str, opinion: Opinion) {
        self.scores.insert(critic.into(), opinion.score());
        match opinion {
            Opinion::Given(_) => {}
            Opinion::Computed(_, why) => {
                self.computed.push(critic.into());
                self.explanations.extend(why.map(|why| (critic.into(), why)));
            }
            Opinion::Unscored(why) | Opinion::Failed(why) | Opinion::Lacking(why) => {
                self.unscored.insert(critic.into(), why);
            }
        }
    }
}

/// What a stage makes of a row.
#[doc(hidden)]
#[derive(Debug, Clone)]
pub enum Opinion {
    Given(f64),
    Computed(f64, Option<Explanation>),
    /// The row can't be scored, as some in the fit couldn't.
    Unscored(String),
    /// The critic broke down, or ran out of time.
    Failed(String),
    /// The row has neither the score nor the texts.
    Lacking(String),
}

impl Opinion {
    pub(super) fn score(&self) -> Option<f64> {
        if let Self::Given(score) | Self::Computed(score, _) = self { Some(*score) } else { None }
    }

    /// `None` hands the row on. A later stage was certified only on the rows that this one leaves when it
    /// works, so it isn't asked to stand in.
    pub(super) fn decision(&self, stage: &PolicyStage) -> Option<Decision> {
        match self {
            Self::Failed(_) | Self::Lacking(_) => Some(Decision::Defer),
            _ => stage.decide(self.score()?),
        }
    }
}

/// A row's texts, for the critic of one stage.
#[doc(hidden)]
#[derive(Clone)]
pub struct Task {
    pub stage: usize,
    texts: Arc<[String; 3]>,
    passages: Arc<[Range<usize>]>,
}

impl Task {
    pub(super) fn item(&self) -> Item<'_> {
        let [source, candidate, question] = &*self.texts;
        Item { source, passages: &self.passages, candidate, question }
    }
}

/// A row that has been checked, with a step for each stage.
#[doc(hidden)]
pub struct Row(Vec<Step>);

enum Step {
    Known(Opinion),
    Open(Task),
}

impl Row {
    pub fn hear(&mut self, stage: usize, opinion: Opinion) {
        self.0[stage] = Step::Known(opinion);
    }

    pub(super) fn into_opinions(self) -> impl Iterator<Item = Opinion> {
        self.0.into_iter().map(|step| match step {
            Step::Known(opinion) => opinion,
            Step::Open(_) => Opinion::Failed("no score came before the deadline".into()),
        })
    }
}

#[doc(hidden)]
impl Router {
    /// Checks every row before any critic runs.
    pub fn read(&self, rows: &[Value]) -> Result<Vec<Row>> {
        let read = |(number, row): (usize, &Value)| {
            self.read_row(row).map_err(|error| {
                let place = if rows.len() > 1 { format!("in row {number}, ") } else { String::new() };
                Error::input(place + error.cause().trim_start_matches("in row 1, "), error.remedy())
            })
        };
        (1..).zip(rows).map(read).collect()
    }

    /// What the row waits for, unless it is decided.
    pub fn next_task(&self, row: &Row) -> Option<Task> {
        for (step, stage) in row.0.iter().zip(&self.policy.stages) {
            match step {
                Step::Open(task) => return Some(task.clone()),
                Step::Known(opinion) if opinion.decision(stage).is_some() => return None,
                Step::Known(_) => {}
            }
        }
        None
    }

    /// It is read as a table of its own, so that names and cells mean what they do in `route apply`, whichever
    /// rows come with it.
    fn read_row(&self, row: &Value) -> Result<Row> {
        if !row.is_object() {
            return Err(Error::input("the row isn't an object", "Give each row as names with values."));
        }
        let table = Table::from_records("the row", std::slice::from_ref(row))?;
        let steps = (0..self.policy.stages.len()).map(|stage| self.step(stage, &table));
        let steps = steps.collect::<Result<Vec<_>>>()?;
        // Otherwise one misspelt field would defer all the traffic.
        if let Some(Step::Known(Opinion::Lacking(cause))) = steps.first() {
            let fields = if table.names().is_empty() { "none".into() } else { listed(table.names()) };
            return Err(Error::input(cause, format!("Use the policy's names. The row's fields: {fields}.")));
        }
        Ok(Row(steps))
    }

    fn step(&self, place: usize, table: &Table) -> Result<Step> {
        let stage = &self.policy.stages[place];
        if self.given.has(table, &stage.critic) {
            return self.given_score(stage, table).map(Step::Known);
        }
        let lacking = |texts: String| {
            Step::Known(Opinion::Lacking(format!("the row has no score {}{texts}", quoted(&stage.critic))))
        };
        let Some(member) = self.member(place) else { return Ok(lacking(String::new())) };
        let (named, reads) = ([&self.scoring.source, &self.scoring.question], member.critic.reads());
        let [source, question] = named.map(Option::as_deref);
        let named = [source.filter(|_| reads.source), question.filter(|_| reads.question)];
        for name in named.into_iter().flatten().chain([self.scoring.candidate.as_str()]) {
            if table.find(&[name])?.is_none() {
                return Ok(lacking(format!(", and no text {} to compute it from", quoted(name))));
            }
        }
        let candidate = std::slice::from_ref(&self.scoring.candidate);
        let texts = Texts::new(table, named, candidate, &quoted(&stage.critic), reads)?;
        Ok(match texts.item(0) {
            Ok(item) => {
                let Item { source, passages, candidate, question } = item.for_critic();
                Step::Open(Task {
                    stage: place,
                    texts: [source, candidate, question].map(String::from).into(),
                    passages: passages.into(),
                })
            }
            Err(why) => Step::Known(Opinion::Unscored(why.reason)),
        })
    }

    fn given_score(&self, stage: &PolicyStage, table: &Table) -> Result<Opinion> {
        let (mut noticed, [low, high]) = (Vec::new(), stage.reading.range());
        let scores = self.given.scores(table, &stage.critic, stage.reading, &mut noticed);
        let remedy = || format!("Give a score from {low} to {high}, or null.");
        Ok(match scores.map_err(|error| Error::input(error.cause(), remedy()))?[0] {
            Some(score) => Opinion::Given(score),
            None if noticed.is_empty() => Opinion::Unscored("its score is empty".into()),
            None => Opinion::Unscored(format!("its value is no score from {low} to {high}")),
        })
    }
}
