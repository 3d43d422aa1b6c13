//! The texts that critics and judges read, and the account of the rows that they couldn't score.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use falsum_critics::{Reads, Unscored};
use falsum_data::table::{Column, Table};
use falsum_evidence::wording::{counted, quoted};
use falsum_evidence::{Code, Error, Finding, Result};

/// A table's columns of candidates, and of sources and questions if they are needed.
pub(crate) struct Texts {
    source: Option<Column>,
    question: Option<Column>,
    candidates: Vec<Column>,
}

/// One row's texts. The source and the question are empty where they aren't needed.
pub(crate) struct Item<'a> {
    pub row: usize,
    source: Cow<'a, str>,
    passages: Vec<Range<usize>>,
    question: &'a str,
    pub candidates: Vec<&'a str>,
}

impl Item<'_> {
    /// With its first candidate.
    pub fn for_critic(&self) -> falsum_critics::Item<'_> {
        falsum_critics::Item {
            source: &self.source,
            passages: &self.passages,
            candidate: self.candidates[0],
            question: self.question,
        }
    }
}

impl Texts {
    /// `reader` names whoever `reads` them, for the error when a column isn't named.
    pub fn new(
        table: &Table,
        [source, question]: [Option<&str>; 2],
        candidates: &[String],
        reader: &str,
        reads: Reads,
    ) -> Result<Self> {
        let column = |name: Option<&str>, is_read: bool, text: &str| match name {
            None if is_read => Err(Error::usage(
                format!("{reader} needs a {text}"),
                format!("Name its column with --{text}."),
            )),
            _ => Ok(name.map(|name| table.column(name)).transpose()?.filter(|_| is_read)),
        };
        Ok(Self {
            source: column(source, reads.source, "source")?,
            question: column(question, reads.question, "question")?,
            candidates: candidates.iter().map(|name| table.column(name)).collect::<Result<_>>()?,
        })
    }

    /// The same columns of another batch.
    pub fn of(&self, batch: &Table) -> Result<Self> {
        let same = |column: &Column| batch.column(column.name());
        Ok(Self {
            source: self.source.as_ref().map(same).transpose()?,
            question: self.question.as_ref().map(same).transpose()?,
            candidates: self.candidates.iter().map(same).collect::<Result<_>>()?,
        })
    }

    /// The rows that have all their texts. The others go to `gaps`.
    pub fn items(&self, rows: &[usize], gaps: &mut Gaps) -> Vec<Item<'_>> {
        rows.iter().filter_map(|&row| gaps.unless_unscored(row, self.item(row))).collect()
    }

    /// One row's texts, unless one is empty.
    pub fn item(&self, row: usize) -> Result<Item<'_>, Unscored> {
        let (source, passages) = self.source.as_ref().map(|column| column.prose_with_passages(row)).unzip();
        let question = self.question.as_ref().map(|column| column.text(row));
        let candidates: Vec<_> = self.candidates.iter().map(|column| column.text(row)).collect();
        if candidates.iter().any(|text| text.trim().is_empty()) {
            Err(Unscored::new("the candidate is empty"))
        } else if source.as_ref().is_some_and(|text| text.trim().is_empty()) {
            Err(Unscored::new("the source is empty"))
        } else if question.is_some_and(|text| text.trim().is_empty()) {
            Err(Unscored::new("the question is empty"))
        } else {
            Ok(Item {
                row,
                source: source.unwrap_or_default(),
                passages: passages.unwrap_or_default(),
                question: question.unwrap_or_default(),
                candidates,
            })
        }
    }
}

struct Gap {
    count: usize,
    first_row: usize,
    /// That row's line, once its batch is over.
    first_line: Option<u64>,
    first_detail: Option<String>,
}

/// The unscored rows, by reason.
#[derive(Default)]
pub(crate) struct Gaps(BTreeMap<String, Gap>);

impl Gaps {
    /// Passes a result on, or notes why there is none.
    pub fn unless_unscored<T>(&mut self, row: usize, result: Result<T, Unscored>) -> Option<T> {
        let note = |Unscored { reason, detail, .. }| {
            let first = Gap { count: 0, first_row: row, first_line: None, first_detail: detail };
            self.0.entry(reason).or_insert(first).count += 1;
        };
        result.map_err(note).ok()
    }

    /// Notes that no more rows of this batch will come.
    pub fn leave(&mut self, batch: &Table) {
        for gap in self.0.values_mut() {
            gap.first_line.get_or_insert_with(|| batch.line(gap.first_row));
        }
    }

    /// One warning for each reason, such as "`llm` left 2 rows unscored", where `unit` is "row".
    pub fn findings(&self, table: &Table, reader: &str, unit: &str) -> impl Iterator<Item = Finding> {
        self.0.iter().map(move |(reason, gap)| {
            let count = counted(gap.count, unit, &format!("{unit}s"));
            let detail = gap.first_detail.as_ref().map(|detail| format!(", which got {}", quoted(detail)));
            let message = format!(
                "{reader} left {count} unscored: {}. The first is on line {}{}. Unscored is neither a pass nor a stop.",
                reason.trim_end_matches('.'),
                gap.first_line.unwrap_or_else(|| table.line(gap.first_row)),
                detail.unwrap_or_default()
            );
            Finding::warn(Code::Unscored, message)
        })
    }
}
