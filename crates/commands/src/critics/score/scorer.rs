//! Scoring chosen rows with one critic at a time, as `score` and `route apply` both do.

use std::collections::BTreeMap;

use falsum_critics::{Account, Judgement, Reads};
use falsum_data::table::Table;
use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Finding, Result};

use super::roster::{self, Member};
use super::texts::{Gaps, Item, Texts};
use super::{Critic, CriticOptions, CriticSummary, explanation};
use crate::inputs::llm::Cost;

/// A critic votes to stop from this probability up.
pub(super) const STOPS_FROM: f64 = 0.5;

/// What the critics that were asked did, and what they cost.
pub(crate) struct Scoring {
    pub critics: BTreeMap<Critic, CriticSummary>,
    pub timings: BTreeMap<Critic, Cost>,
    pub findings: Vec<Finding>,
}

struct Prepared {
    member: Member,
    texts: Texts,
    gaps: Gaps,
    account: Account,
    /// Its counts of rows.
    summary: CriticSummary,
}

/// Some critics, set up on one table.
pub(crate) struct Scorer<'a> {
    table: Table,
    options: &'a CriticOptions,
    critics: BTreeMap<Critic, Prepared>,
}

impl<'a> Scorer<'a> {
    /// No model is loaded, and no server asked, until a row needs it.
    pub fn new(table: &Table, critics: &[Critic], options: &'a CriticOptions) -> Result<Self> {
        Self::of(table, roster::assemble(critics, options)?, options)
    }

    /// With critics that are already set up.
    pub fn of(table: &Table, members: BTreeMap<Critic, Member>, options: &'a CriticOptions) -> Result<Self> {
        let candidate = std::slice::from_ref(&options.candidate);
        let prepare = |(critic, member): (Critic, Member)| {
            let (named, reads) =
                ([&options.source, &options.question].map(Option::as_deref), member.critic.reads());
            let texts = Texts::new(table, named, candidate, &quoted(critic.name()), reads)?;
            let (gaps, account, summary) = Default::default();
            Ok((critic, Prepared { member, texts, gaps, account, summary }))
        };
        let critics = members.into_iter().map(prepare);
        Ok(Self { critics: critics.collect::<Result<_>>()?, table: table.clone(), options })
    }

    /// Whether any of its critics reads this.
    pub fn reads(&self, text: impl Fn(Reads) -> bool) -> bool {
        self.critics.values().any(|prepared| text(prepared.member.critic.reads()))
    }

    /// The columns that [`Self::explain`] adds.
    pub fn explanation_columns(&self) -> Vec<String> {
        let explaining = self.critics.iter().filter(|_| self.options.explain);
        explaining
            .flat_map(|(&critic, own)| explanation::names(critic, own.member.critic.explains()))
            .collect()
    }

    /// Goes on to the table's next batch. From here on, rows are counted within it.
    pub fn move_to(&mut self, batch: &Table) -> Result<()> {
        for prepared in self.critics.values_mut() {
            prepared.gaps.leave(&self.table);
            prepared.texts = prepared.texts.of(batch)?;
        }
        self.table = batch.clone();
        Ok(())
    }

    /// One of its critics' judgements of `rows`, with a place for every row of the table. `None` marks a row
    /// that is unscored, or isn't among them.
    pub fn judge(&mut self, critic: Critic, rows: &[usize]) -> Result<Vec<Option<Judgement>>> {
        let Prepared { member, texts, gaps, account, summary } = self
            .critics
            .get_mut(&critic)
            .ok_or_else(|| Error::unexpected(format!("`{critic}` wasn't set up")))?;
        let items = texts.items(rows, gaps);
        let mut by_row = vec![None; self.table.len()];
        if !items.is_empty() {
            let judged = member.critic.judge(&Vec::from_iter(items.iter().map(Item::for_critic)), account)?;
            for (item, judged) in items.iter().zip(judged) {
                by_row[item.row] = gaps.unless_unscored(item.row, judged);
            }
        }
        let scored = by_row.iter().flatten().count();
        summary.scored += scored;
        summary.unscored += rows.len() - scored;
        summary.stopped += by_row.iter().flatten().filter(|judgement| judgement.score >= STOPS_FROM).count();
        Ok(by_row)
    }

    /// Adds a critic's explanations to `table`, if the options ask for them or it has older ones.
    pub fn explain(&self, critic: Critic, judgements: &[Option<Judgement>], table: &mut Table) -> Result<()> {
        let has_older =
            || self.table.names().contains(&critic.name()) && explanation::is_in(&self.table, critic.name());
        let is_wanted = |_: &&Prepared| self.options.explain || has_older();
        let Some(prepared) = self.critics.get(&critic).filter(is_wanted) else {
            return Ok(());
        };
        let candidates = self.table.column(&self.options.candidate)?;
        explanation::write(critic, prepared.member.critic.explains(), judgements, &candidates, table)
    }

    /// The account of all the scoring so far.
    pub fn finish(self) -> Scoring {
        let mut scoring =
            Scoring { critics: BTreeMap::new(), timings: BTreeMap::new(), findings: Vec::new() };
        for (critic, Prepared { member, gaps, account, summary, .. }) in self.critics {
            let mut own = member.critic.findings(&account);
            own.retain(|finding| !scoring.findings.contains(finding));
            scoring.findings.extend(own.into_iter().chain(gaps.findings(
                &self.table,
                &quoted(critic.name()),
                "row",
            )));
            let Account { cost, model, llm, windows, statements, mapped, categories, .. } = account;
            let definition_sha256 = member.definition_sha256;
            let summary = CriticSummary {
                model,
                llm,
                definition_sha256,
                windows,
                statements,
                mapped,
                categories,
                ..summary
            };
            scoring.critics.insert(critic, summary);
            scoring.timings.insert(critic, cost);
        }
        scoring
    }
}
