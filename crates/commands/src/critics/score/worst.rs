//! The answers that a page shows, sentence by sentence.

use std::ops::Range;

use falsum_critics::{Judgement, Remark};
use falsum_data::table::Column;

use super::scorer::STOPS_FROM;
use crate::inputs::examples::Examples;

/// A page of more answers than this is slow to open, and memory would grow with the table.
const MOST_SHOWN: usize = 1000;

/// An answer, with a critic's view of each of its statements.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct CheckedAnswer {
    /// Its id, if the table has them.
    pub id: Option<String>,
    /// Its line in the table.
    pub line: u64,
    /// Its P(stop).
    pub score: f64,
    /// Its text.
    pub text: String,
    /// Its statements, in order.
    pub statements: Vec<CheckedStatement>,
    /// Its place in its batch.
    pub(crate) row: usize,
}

/// One statement of an answer.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct CheckedStatement {
    /// The bytes of the answer's text that it is written in.
    pub span: Range<usize>,
    /// The probability that the source doesn't support it.
    pub score: f64,
    /// The source's sentence that is nearest to it.
    pub evidence: String,
    /// Its words that the source lacks.
    pub new_words: Vec<String>,
}

impl From<Remark> for CheckedStatement {
    fn from(Remark { span, score, evidence, new_words }: Remark) -> Self {
        Self { span, score, evidence, new_words }
    }
}

impl CheckedAnswer {
    /// Whether its critic votes to stop it.
    pub fn is_stopped(&self) -> bool {
        self.score >= STOPS_FROM
    }
}

/// Adds a batch to the worst answers so far, which stay in order, worst first.
pub(crate) fn add(
    worst: &mut Vec<CheckedAnswer>,
    judgements: Vec<Option<Judgement>>,
    candidates: &Column,
    examples: &Examples,
) {
    let mut judged: Vec<_> =
        judgements.into_iter().enumerate().filter_map(|(row, own)| Some((row, own?))).collect();
    judged.sort_by(|a, b| b.1.score.total_cmp(&a.1.score));
    for (row, Judgement { score, remarks, .. }) in judged.into_iter().take(MOST_SHOWN) {
        let statements = remarks.into_iter().map(CheckedStatement::from).collect();
        let (line, text) = (candidates.line(row), candidates.text(row).to_owned());
        worst.push(CheckedAnswer { id: examples.id(row), line, score, text, statements, row });
    }
    worst.sort_by(|a, b| b.score.total_cmp(&a.score));
    worst.truncate(MOST_SHOWN);
}
