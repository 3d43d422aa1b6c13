//! A table with both ids and texts of queries can be keyed by either. They must tell the same queries apart.

use falsum_evidence::wording::{quoted, shell_word};
use falsum_evidence::{Error, Result};
use falsum_retrieval::Ids;

use super::columns::{Columns, Header, is_spelling_of};
use crate::table::{Column, Table};

const TEXT: &[&str] = &["query", "question", "querytext", "questiontext", "userinput"];
/// Names for an id that may be the query's, or only the row's.
const LOOSE_ID: &[&str] = &["id", "uid", "uuid", "sampleid", "exampleid", "caseid", "testid", "taskid"];
/// After this many rows of one document each, ids that have never repeated are the rows' own.
const PROOF_OF_ROW_IDS: usize = 1 << 16;

/// The first value that stood beside each key, with its line.
#[derive(Default)]
struct Firsts {
    keys: Ids,
    values: Vec<(String, u64)>,
}

impl Firsts {
    /// What stood beside the key on an earlier row, if it has been seen.
    fn earlier(&mut self, key: &str, value: &str, line: u64) -> Option<&(String, u64)> {
        let number = self.keys.intern(key) as usize;
        if number == self.values.len() {
            self.values.push((value.to_owned(), line));
            return None;
        }
        self.values.get(number)
    }
}

pub(super) struct QueryCheck {
    id: String,
    text: String,
    is_keyed_by_text: bool,
    /// Whether the ids are known to be those of queries: a row is a whole query, or an id has repeated.
    has_query_ids: bool,
    texts_of_ids: Firsts,
    ids_of_texts: Firsts,
    shared_text: Option<Error>,
    /// Whether the ids have turned out to be those of rows or of documents.
    is_moot: bool,
}

impl QueryCheck {
    /// `None` for a table that has only one of the two.
    pub fn new(header: &Header, columns: &Columns) -> Option<Self> {
        let (key, taken) = (columns.query.clone(), [columns.query.as_str(), columns.documents.as_str()]);
        let is_keyed_by_text = TEXT.iter().chain(&["input", "q"]).any(|usual| is_spelling_of(&key, usual));
        let (id, text) = match is_keyed_by_text {
            true => (header.find(LOOSE_ID, &taken)?, key),
            false => (key, header.find(TEXT, &taken)?),
        };
        Some(Self {
            id,
            text,
            is_keyed_by_text,
            has_query_ids: columns.may_list,
            texts_of_ids: Firsts::default(),
            ids_of_texts: Firsts::default(),
            shared_text: None,
            is_moot: false,
        })
    }

    pub fn check(&mut self, batch: &Table) -> Result<()> {
        if self.is_moot {
            return Ok(());
        }
        let (Ok(ids), Ok(texts)) = (batch.column(&self.id), batch.column(&self.text)) else { return Ok(()) };
        for row in 0..batch.len() {
            if row > 0 && ids.text(row) == ids.text(row - 1) && texts.text(row) == texts.text(row - 1) {
                self.has_query_ids |= ids.value(row).is_some();
            } else if !self.is_moot {
                self.check_row(&ids, &texts, row)?;
            }
        }
        self.is_moot |=
            self.is_keyed_by_text && !self.has_query_ids && self.texts_of_ids.values.len() > PROOF_OF_ROW_IDS;
        self.shared_text.clone().filter(|_| self.has_query_ids && !self.is_moot).map_or(Ok(()), Err)
    }

    fn check_row(&mut self, ids: &Column, texts: &Column, row: usize) -> Result<()> {
        let (Some(id), Some(text), line) = (ids.value(row), texts.value(row), ids.line(row)) else {
            return Ok(());
        };
        let flag = |column: &Column| format!("--query-column {}", shell_word(column.name()));
        let remedy = |apart: &Column, pooled: &Column| {
            format!("Give {} to keep them apart, or {} if they are one query.", flag(apart), flag(pooled))
        };
        match self.texts_of_ids.earlier(id, text, line) {
            None => {}
            Some((first, _)) if is_same_text(first, text) => self.has_query_ids = true,
            Some(_) if self.is_keyed_by_text => self.is_moot = true,
            Some((first, first_line)) => {
                let cause = format!(
                    "the id {} has different questions on lines {first_line} and {line}: {} and {}",
                    quoted(id),
                    quoted(first),
                    quoted(text)
                );
                return Err(ids.error(row, cause, remedy(texts, ids)));
            }
        }
        if self.is_keyed_by_text
            && self.shared_text.is_none()
            && let Some((first, first_line)) = self.ids_of_texts.earlier(text, id, line)
            && first != id
        {
            let cause = format!(
                "the query {} has the {} {} here, and {} on line {first_line}",
                quoted(text),
                quoted(ids.name()),
                quoted(id),
                quoted(first)
            );
            self.shared_text = Some(ids.error(row, cause, remedy(ids, texts)));
        }
        Ok(())
    }
}

/// Letter case, spacing and a final mark make no other question.
fn is_same_text(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|text| {
        text.trim_end_matches(['?', '.']).chars().filter(|c| !c.is_whitespace()).flat_map(char::to_lowercase)
    });
    a.eq(b)
}
