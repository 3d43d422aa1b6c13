//! Scoring chosen rows with one critic at a time, as `score` and `route apply` both do.

use std::collections::BTreeMap;
use std::time::Instant;

use falsum_critics::llm::Client;
use falsum_critics::questions::{self, Prompt, Question};
use falsum_critics::{Keywords, Unscored, semantic};
use falsum_data::table::Table;
use falsum_evidence::wording::{counted, quoted};
use falsum_evidence::{Error, Finding, Result};
use rayon::prelude::*;

use super::engines::{Engines, NliPass};
use super::texts::{Gaps, Item, Texts};
use super::{Critic, CriticOptions, CriticSummary};
use crate::inputs::llm::{Cost, TextInput};

/// A critic votes to stop from this probability up.
const STOPS_FROM: f64 = 0.5;

type Scores = Vec<Result<f64, Unscored>>;

/// What the critics that were asked did, and what they cost.
pub(crate) struct Scoring {
    pub critics: BTreeMap<Critic, CriticSummary>,
    pub timings: BTreeMap<Critic, Cost>,
    pub findings: Vec<Finding>,
}

enum Method<'a> {
    Keywords(Keywords),
    Distance(Option<&'a str>),
    Nli(Option<&'a str>),
    Llm(Box<Client>, Prompt),
}

struct Prepared<'a> {
    method: Method<'a>,
    texts: Texts,
    gaps: Gaps,
    summary: CriticSummary,
    cost: Cost,
}

/// Some critics, set up on one table.
pub(crate) struct Scorer<'a> {
    table: Table,
    critics: BTreeMap<Critic, Prepared<'a>>,
    engines: Engines<'a>,
    findings: Vec<Finding>,
}

impl<'a> Scorer<'a> {
    /// Checks all that can be checked cheaply. No model is loaded, and no server asked, until a row needs it.
    pub fn new(table: &Table, critics: &[Critic], options: &'a CriticOptions) -> Result<Self> {
        let models = options.models_of(critics)?;
        let mut findings = Vec::new();
        let mut prepare = |&critic: &Critic| {
            let model = models.get(&critic).copied();
            Ok((critic, Prepared::new(critic, model, table, options, &mut findings)?))
        };
        let critics = critics.iter().map(&mut prepare).collect::<Result<_>>()?;
        let engines = Engines::new(options.models.runtime(), &options.models.nli_labels);
        Ok(Self { table: table.clone(), critics, engines, findings })
    }

    /// Goes on to the table's next batch. From here on, rows are counted within it.
    pub fn move_to(&mut self, batch: &Table) -> Result<()> {
        for prepared in self.critics.values_mut() {
            prepared.gaps.leave(&self.table);
            prepared.texts = prepared.texts.of(batch)?;
        }
        self.engines.nli.values_mut().for_each(NliPass::forget_rows);
        self.table = batch.clone();
        Ok(())
    }

    /// The P(stop) of each of `rows`, from one of the critics given to [`Self::new`]. `None` is unscored.
    pub fn score(&mut self, critic: Critic, rows: &[usize]) -> Result<Vec<Option<f64>>> {
        let Prepared { method, texts, gaps, summary, cost } = self
            .critics
            .get_mut(&critic)
            .ok_or_else(|| Error::unexpected(format!("`{critic}` wasn't set up")))?;
        let items = texts.items(rows, gaps);
        let scores = match method {
            _ if items.is_empty() => Vec::new(),
            Method::Keywords(keywords) => by_keywords(keywords, &items, summary, cost),
            Method::Distance(model) => {
                let embedder = self.engines.embedder(*model)?;
                let pairs: Vec<_> = items.iter().map(|item| (&*item.source, item.candidates[0])).collect();
                let distances = semantic::distances(embedder, &pairs)?;
                (summary.model, *cost) =
                    (Some(embedder.provenance().clone()), Cost::of_model(embedder.work(), 2));
                distances.into_iter().map(Ok).collect()
            }
            Method::Nli(model) => by_nli(critic, self.engines.nli(*model)?, &items, summary, cost)?,
            Method::Llm(client, prompt) => by_llm(critic, client, prompt, &items, summary, cost)?,
        };
        let mut by_row = vec![None; self.table.len()];
        for (item, score) in items.iter().zip(scores) {
            by_row[item.row] = gaps.unless_unscored(item.row, score);
        }
        let scores: Vec<_> = rows.iter().map(|&row| by_row[row]).collect();
        let scored = scores.iter().flatten().count();
        summary.scored += scored;
        summary.unscored += rows.len() - scored;
        summary.stopped += scores.iter().flatten().filter(|&&score| score >= STOPS_FROM).count();
        Ok(scores)
    }

    /// The account of all the scoring so far.
    pub fn finish(self) -> Scoring {
        let Self { table, critics, engines, mut findings } = self;
        findings.extend(engines.embedder.iter().flat_map(|embedder| embedder.findings()));
        for (critic, prepared) in &critics {
            let own = match &prepared.method {
                Method::Nli(model) => engines.nli.get(model).map(|pass| pass.findings()).unwrap_or_default(),
                Method::Llm(client, _) => client.findings(),
                _ => Vec::new(),
            };
            let new: Vec<_> = own.into_iter().filter(|finding| !findings.contains(finding)).collect();
            findings.extend(new.into_iter().chain(mapped_verdicts(&prepared.summary)));
            findings.extend(prepared.gaps.findings(&table, &quoted(critic.name()), "row"));
        }
        let timings = critics.iter().map(|(&critic, prepared)| (critic, prepared.cost)).collect();
        let critics = critics.into_iter().map(|(critic, prepared)| (critic, prepared.summary)).collect();
        Scoring { critics, timings, findings }
    }
}

impl<'a> Prepared<'a> {
    fn new(
        critic: Critic,
        model: Option<&'a str>,
        table: &Table,
        options: &CriticOptions,
        findings: &mut Vec<Finding>,
    ) -> Result<Self> {
        let mut sha256 = None;
        let mut llm = |question: Question, task: &Option<TextInput>| -> Result<Method<'a>> {
            let prompt;
            (prompt, sha256) = TextInput::parse(task.as_ref(), findings, |task| question.prompt(task))?;
            Ok(Method::Llm(Box::new(Client::new(&options.llm, model, options.models.cache)?), prompt))
        };
        let method = match critic {
            Critic::Distance => Method::Distance(model),
            Critic::Contradiction | Critic::Unsupported => Method::Nli(model),
            Critic::Llm => llm(Question::Verdict, &options.prompt)?,
            Critic::Red => llm(Question::RedTeam, &options.red_prompt)?,
            Critic::Keywords => {
                let parse =
                    |text: Option<&str>| text.map_or_else(|| Ok(Keywords::built_in()), Keywords::parse);
                let keywords;
                (keywords, sha256) = TextInput::parse(options.patterns.as_ref(), findings, parse)?;
                Method::Keywords(keywords)
            }
        };
        let needs_source = match &method {
            Method::Llm(_, prompt) => prompt.needs_source(),
            _ => critic != Critic::Keywords,
        };
        let candidate = std::slice::from_ref(&options.candidate);
        let texts =
            Texts::new(table, options.source.as_deref(), candidate, &quoted(critic.name()), needs_source)?;
        let summary = CriticSummary { definition_sha256: sha256, ..CriticSummary::default() };
        Ok(Self { method, texts, gaps: Gaps::default(), summary, cost: Cost::default() })
    }
}

fn by_keywords(keywords: &Keywords, items: &[Item], summary: &mut CriticSummary, cost: &mut Cost) -> Scores {
    let started = Instant::now();
    let categories: Vec<_> = items.par_iter().map(|item| keywords.category(item.candidates[0])).collect();
    *cost = Cost::new(cost.computed + items.len(), cost.seconds + started.elapsed().as_secs_f64());
    for &category in categories.iter().flatten() {
        *summary.categories.entry(category.to_owned()).or_default() += 1;
    }
    categories.iter().map(|category| Ok(f64::from(category.is_some()))).collect()
}

fn by_nli(
    critic: Critic,
    pass: &mut NliPass,
    items: &[Item],
    summary: &mut CriticSummary,
    cost: &mut Cost,
) -> Result<Scores> {
    if critic == Critic::Contradiction && !pass.model.tells_contradiction() {
        let cause =
            format!("the model {} has no label for contradiction", quoted(&pass.model.provenance().name));
        return Err(Error::usage(cause, "Use --critic unsupported with it, or a model with three labels."));
    }
    let read = if critic == Critic::Contradiction { semantic::contradiction } else { semantic::unsupported };
    let rows = pass.windows(items)?;
    *summary.windows.get_or_insert(0) += rows.iter().flatten().map(|windows| windows.len()).sum::<usize>();
    let scores = rows.into_iter().map(|windows| Ok(read(windows?).expect("a pair has a window"))).collect();
    (summary.model, *cost) = (Some(pass.model.provenance().clone()), Cost::of_model(pass.model.work(), 1));
    Ok(scores)
}

fn by_llm(
    critic: Critic,
    client: &Client,
    prompt: &Prompt,
    items: &[Item],
    summary: &mut CriticSummary,
    cost: &mut Cost,
) -> Result<Scores> {
    let queries: Vec<_> = items.iter().map(|item| prompt.about(&item.source, &item.candidates)).collect();
    let stops = client
        .ask(&queries, if critic == Critic::Llm { questions::verdict } else { questions::confidence })?;
    if critic == Critic::Llm {
        *summary.mapped.get_or_insert(0) += stops.iter().flatten().filter(|stop| stop.is_mapped).count();
    }
    (summary.llm, *cost) = (Some(client.provenance().clone()), Cost::of_llm(client));
    Ok(stops.into_iter().map(|stop| Ok(stop?.probability)).collect())
}

fn mapped_verdicts(summary: &CriticSummary) -> Option<Finding> {
    let mapped = summary.mapped.filter(|&mapped| mapped > 0)?;
    let message = format!(
        "The server gave no token probabilities for {mapped} of `llm`'s {}, so those are only mapped verdicts: \
         approve 0.05, regenerate 0.65, reject 0.95. Their Brier score and ECE reflect that map.",
        counted(summary.scored, "score", "scores")
    );
    Some(Finding::warn("mapped-verdicts", message))
}
