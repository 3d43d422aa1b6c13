//! What every critic takes and gives.

use std::ops::Range;

use falsum_evidence::{Finding, Result};

use crate::Account;

/// A way to get P(stop). It loads its model, or meets its server, only when it has something to judge.
pub trait Critic: Send + Sync {
    /// Judges each item, in order, and adds the work to `account`. An error means that it can judge none.
    fn judge(&self, items: &[Item], account: &mut Account) -> Result<Vec<Judged>>;

    /// Which of an item's texts it reads, besides the candidate.
    fn reads(&self) -> Reads {
        Reads { source: true, question: false }
    }

    /// What its judgements carry, besides the score.
    fn explains(&self) -> Explains {
        Explains::Nothing
    }

    /// What a report should say about the work in `account`.
    fn findings(&self, _account: &Account) -> Vec<Finding> {
        Vec::new()
    }
}

/// One row's texts. One that the critic doesn't read is empty.
#[derive(Debug, Clone, Copy)]
pub struct Item<'a> {
    /// What the candidate should be faithful to.
    pub source: &'a str,
    /// The bytes of the source that each passage is, if it came as a list.
    pub passages: &'a [Range<usize>],
    /// The text to judge.
    pub candidate: &'a str,
    /// What the candidate answers.
    pub question: &'a str,
}

impl<'a> Item<'a> {
    /// With a source that is one text, and no question.
    pub const fn new(source: &'a str, candidate: &'a str) -> Self {
        Self { source, passages: &[], candidate, question: "" }
    }

    /// The source's passages, or all of it as one.
    pub(crate) fn passages(&self) -> Vec<&'a str> {
        match self.passages {
            [] => vec![self.source],
            passages => passages.iter().map(|passage| &self.source[passage.clone()]).collect(),
        }
    }
}

/// The texts that a critic needs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Reads {
    /// Whether it reads the source.
    pub source: bool,
    /// Whether it reads the question.
    pub question: bool,
}

/// How a critic explains a score.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Explains {
    /// It doesn't.
    Nothing,
    /// With [`Judgement::reason`].
    Reason,
    /// With [`Judgement::remarks`].
    Sentences,
}

/// What became of one item.
pub type Judged = Result<Judgement, Unscored>;

/// A critic's view of one item.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Judgement {
    /// P(stop).
    pub score: f64,
    /// Why, in words.
    pub reason: Option<String>,
    /// Each statement of the candidate that was checked, or the spans that a model marked in it, in order.
    pub remarks: Vec<Remark>,
}

/// A critic's view of one statement.
#[derive(Debug, Clone, PartialEq)]
pub struct Remark {
    /// The bytes of the candidate that it is written in.
    pub span: Range<usize>,
    /// The probability that the source doesn't support it.
    pub score: f64,
    /// The source's sentence that is nearest to it.
    pub evidence: String,
    /// Its words that the source lacks.
    pub new_words: Vec<String>,
}

impl Judgement {
    /// The statement with the highest score, or the first of several.
    pub fn worst(&self) -> Option<&Remark> {
        self.remarks.iter().min_by(|a, b| b.score.total_cmp(&a.score))
    }
}

impl From<f64> for Judgement {
    fn from(score: f64) -> Self {
        Self { score, ..Self::default() }
    }
}

/// Why an item has no score.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unscored {
    /// A clause that is the same for every item with this fault.
    pub reason: String,
    /// What the server said about this one, if anything.
    pub detail: Option<String>,
    /// Whether the fault is the server's and not the item's, as a time-out is.
    pub is_fault: bool,
}

impl Unscored {
    /// An item with nothing more to say about it.
    pub fn new(reason: impl ToString) -> Self {
        Self { reason: reason.to_string(), detail: None, is_fault: false }
    }

    pub(crate) fn with_detail(reason: impl ToString, detail: &str) -> Self {
        Self {
            detail: Some(detail.trim().to_owned()).filter(|detail| !detail.is_empty()),
            ..Self::new(reason)
        }
    }
}
