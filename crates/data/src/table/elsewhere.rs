//! What a column holds in the other batches of its file.
//!
//! A few readings depend on a whole column: whether `1,250` has a decimal comma, what separates a typed
//! list, and whether a nested field exists. A batch that meets one asks here, so that it reads as the whole
//! table would. The file is then read through for that column, once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use falsum_evidence::Result;

use super::read::Source;
use super::{Column, lists, numbers};

/// The cells that answer a [`Question`].
type Evidence = Arc<[String]>;

/// A file that is being read in batches, with what has been learned of its columns.
#[derive(Debug)]
pub(super) struct Elsewhere {
    source: Source,
    evidence: Mutex<HashMap<(Address, Question), Evidence>>,
}

/// A column by its position, or the nested field at a path inside it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Address {
    pub(super) position: usize,
    pub(super) path: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Question {
    Exists,
    DecimalMark,
    Separator,
}

impl Question {
    /// A few of a batch's cells, which give the same answer as all of them.
    pub(super) fn evidence(self, column: &Column) -> Vec<String> {
        let cells = match self {
            Self::Exists => vec![Some("")],
            Self::DecimalMark => {
                let first_with =
                    |mark| column.texts().find(|cell| numbers::decimal_mark([*cell]) == Some(mark));
                [numbers::Mark::Point, numbers::Mark::Comma].map(first_with).into()
            }
            Self::Separator => {
                let mut typed = column.texts().filter(|cell| lists::nested(cell).is_none());
                let separator = lists::separator(typed.clone());
                vec![typed.find(|cell| lists::separator(std::iter::once(*cell)) == separator)]
            }
        };
        cells.into_iter().flatten().map(str::to_owned).collect()
    }
}

impl Elsewhere {
    pub(super) fn new(source: Source) -> Self {
        Self { source, evidence: Mutex::default() }
    }

    /// The evidence of every batch that has the column.
    pub(super) fn evidence(&self, address: &Address, question: Question) -> Result<Evidence> {
        let key = (address.clone(), question);
        let known = || self.evidence.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(cells) = known().get(&key) {
            return Ok(cells.clone());
        }
        // No lock is held here, since a thread that waits for a batch may take up work that asks again.
        let mut cells = Vec::new();
        for batch in self.source.scan()? {
            cells.extend(batch?.at(address)?.iter().flat_map(|column| question.evidence(column)));
        }
        Ok(known().entry(key).or_insert(cells.into()).clone())
    }
}
