use serde::{Deserialize, Serialize};

use crate::table::Conditions;

/// What to do about a judged query that a run lacks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Missing {
    /// Score it as an empty ranking, as `trec_eval -c` does.
    #[default]
    Zero,
    /// Leave it out of the mean.
    Skip,
    /// Refuse the run.
    Error,
}

/// What to do about a document that one ranking has twice.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Duplicates {
    /// Refuse the run.
    #[default]
    Error,
    /// Keep its best place.
    Best,
}

/// How finely scores are told apart.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ScorePrecision {
    /// As trec_eval 10 does.
    #[default]
    F64,
    /// As trec_eval 9 and pytrec_eval do.
    F32,
}

/// Which of a run's two orders is its ranking.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum RankBy {
    /// That of its scores.
    Score,
    /// That of its ranks, or without any, of its lists and rows.
    Rank,
}

/// What a list inside a list of documents is, as in `[["manual.pdf", 3]]`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Pairs {
    /// An id with its grade or score.
    Value,
    /// An id with something to ignore.
    First,
    /// The parts of one id, which is written `manual.pdf#3`.
    Joined,
    /// Several ids.
    Ids,
}

/// What to do about a judged query that has no relevant document.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum NoAnswer {
    /// Score it 0, as trec_eval does.
    #[default]
    Zero,
    /// Leave it out of the mean.
    Skip,
}

/// How runs and judgements are read.
///
/// A named column is used in each file that has it, and at least one file must. Without a header,
/// columns are named by their number from 1.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Options {
    /// The column of query ids.
    pub query_column: Option<String>,
    /// The column of document ids or lists of them, or the field that holds the id in a list of objects.
    pub doc_column: Option<String>,
    /// The same for the qrels alone, in place of `doc_column`.
    pub gold_column: Option<String>,
    /// The same for runs alone, in place of `doc_column`.
    pub retrieved_column: Option<String>,
    /// The column or field of scores.
    pub score_column: Option<String>,
    /// The column or field of grades.
    pub grade_column: Option<String>,
    /// The dotted path of the rows in a JSON document, or of its object with a key for each query.
    pub rows: Option<String>,
    /// The sheet of a workbook.
    pub sheet: Option<String>,
    /// The rows to keep, in each file that has the columns. A TREC run's sixth is `tag`.
    #[serde(rename = "where")]
    pub conditions: Conditions,
    /// The characters between the ids of a typed list, or `none` if each cell is one id.
    pub separator: Option<String>,
    /// What a list inside a list of documents is.
    pub pairs: Option<Pairs>,
    /// Which order counts. Without it or `score_column`, ranks that contradict the scores are an error,
    /// except in a TREC run.
    pub rank_by: Option<RankBy>,
    /// Any fraction is a grade, even in a form that a run could have too.
    pub fractional_grades: bool,
    /// The scores are distances. Ranks and plain lists keep their order.
    pub lower_is_better: bool,
    /// A regular expression that finds the document's id in a chunk's id: its first group, or else
    /// all that it matches. A document keeps the place of its best chunk.
    pub doc_id: Option<String>,
    /// What to do about a document that one ranking has twice.
    pub duplicates: Duplicates,
    /// How finely scores are told apart.
    pub score_precision: ScorePrecision,
    /// Drop a document whose id is its query's.
    pub drop_self_hits: bool,
    /// Keep only this many documents of each ranking.
    pub depth: Option<usize>,
    /// What to do about a judged query that a run lacks.
    pub missing: Missing,
    /// What to do about a judged query that has no relevant document.
    pub no_answer: NoAnswer,
}

impl Options {
    /// Whether the user has said what ranks a run.
    pub(super) fn settle_order(&self) -> bool {
        self.rank_by.is_some() || self.score_column.is_some()
    }

    /// The characters of `separator`, among which `\n` is a line break.
    pub(super) fn separators(&self) -> Option<String> {
        let typed = self.separator.as_deref()?;
        Some(if typed.eq_ignore_ascii_case("none") { String::new() } else { typed.replace("\\n", "\n") })
    }
}
