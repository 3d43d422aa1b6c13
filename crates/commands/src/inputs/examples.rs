//! Rows as a page shows them: named by id, with the sentence that the source may not support.

use falsum_critics::{Account, Critic, Item, Novel};
use falsum_data::table::{Column, Table};

use crate::score::{CheckedAnswer, CheckedStatement};

pub(crate) const USUAL_CANDIDATES: [&str; 3] = ["answer", "response", "output"];
const USUAL_SOURCES: [&str; 4] = ["context", "source", "contexts", "retrieved_contexts"];

/// The columns of a table that make an example of a row.
pub(crate) struct Examples<'a> {
    table: &'a Table,
    ids: Option<Column>,
    candidate: Option<Column>,
    source: Option<Column>,
}

impl<'a> Examples<'a> {
    /// Without `id`, a column named so serves. A column that the table lacks is done without.
    pub fn new(table: &'a Table, id: Option<&str>, candidate: Option<&str>, source: Option<&str>) -> Self {
        let column = |name: Option<&str>| table.column(name?).ok();
        Self { table, ids: column(id.or(Some("id"))), candidate: column(candidate), source: column(source) }
    }

    /// The same, where the texts that aren't named are in columns with their usual names.
    pub fn or_usual(self) -> Self {
        let usual = |names: &[&str]| self.table.find(names).ok().flatten();
        let (candidate, source) = (usual(&USUAL_CANDIDATES), usual(&USUAL_SOURCES));
        Self { candidate: self.candidate.or(candidate), source: self.source.or(source), ..self }
    }

    /// The row's id, if it has one.
    pub fn id(&self, row: usize) -> Option<String> {
        self.ids.as_ref()?.value(row).map(str::to_owned)
    }

    /// The row's answer, to which `critic` gave this P(stop). Its doubtful sentence is the one that
    /// `score --explain` wrote for that critic, or else the one that `novel` doubts most.
    pub fn answer(&self, row: usize, critic: &str, score: f64) -> Option<CheckedAnswer> {
        let text = self.candidate.as_ref()?.prose(row).into_owned();
        let doubted = self.explained(row, critic, &text, score).or_else(|| self.most_novel(row, &text));
        let (id, line) = (self.id(row), self.table.line(row));
        Some(CheckedAnswer { id, line, score, text, statements: Vec::from_iter(doubted), row })
    }

    fn explained(&self, row: usize, critic: &str, text: &str, score: f64) -> Option<CheckedStatement> {
        let cell =
            |part: &str| Some(self.table.column(&format!("{critic}_{part}")).ok()?.value(row)?.to_owned());
        let sentence = cell("sentence")?;
        // A marked span can be a word that the answer has twice.
        let recorded = cell("start").and_then(|start| text.char_indices().nth(start.parse().ok()?));
        let recorded = recorded.map(|(start, _)| start).filter(|&start| text[start..].starts_with(&sentence));
        let (start, evidence) =
            (recorded.or_else(|| text.find(&sentence))?, cell("evidence").unwrap_or_default());
        Some(CheckedStatement { span: start..start + sentence.len(), score, evidence, new_words: Vec::new() })
    }

    fn most_novel(&self, row: usize, candidate: &str) -> Option<CheckedStatement> {
        let source = self.source.as_ref()?.prose(row);
        let item = Item::new(&source, candidate);
        let judgement = Novel.judge(&[item], &mut Account::default()).ok()?.pop()?.ok()?;
        judgement.worst().cloned().map(CheckedStatement::from)
    }
}
