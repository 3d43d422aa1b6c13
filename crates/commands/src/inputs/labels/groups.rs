//! Rows that share a value: slices, clusters and repeated ids.

use std::hash::BuildHasher;

use falsum_data::table::Column;
use falsum_evidence::wording::{counted, quoted, shell_word};
use falsum_evidence::{Code, Finding, Result};
use foldhash::fast::FixedState;
use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};
use rayon::prelude::*;

/// A column's distinct values, in order of first appearance, and which of them each row has.
pub(crate) struct Groups {
    pub names: Vec<String>,
    pub of_row: Vec<u32>,
}

impl Groups {
    /// Empty cells form a group of their own.
    pub fn of(column: &Column) -> Self {
        let (mut names, mut numbers) = (Vec::new(), HashMap::new());
        let number_of = |row| {
            let name = column.text(row).trim();
            *numbers.entry(name).or_insert_with(|| {
                names.push(name.to_owned());
                names.len() as u32 - 1
            })
        };
        let of_row = (0..column.len()).map(number_of).collect();
        Self { names, of_row }
    }

    /// Refuses an empty cell, since nobody can say which rows it is related to.
    pub fn complete(column: &Column) -> Result<Self> {
        (0..column.len()).try_for_each(|row| column.id(row).map(drop))?;
        Ok(Self::of(column))
    }
}

pub(super) fn repeated_ids(ids: &Column) -> Option<Finding> {
    let given = || ids.texts().map(str::trim).filter(|id| !id.is_empty());
    // Ids are usually unique, which their sorted hashes show far sooner than a large set does.
    let mut hashes: Vec<_> = given().map(|id| FixedState::default().hash_one(id)).collect();
    hashes.par_sort_unstable();
    if hashes.is_sorted_by(|a, b| a < b) {
        return None;
    }
    let mut seen = HashSet::with_capacity(ids.len());
    let mut repeats = given().filter(|id| !seen.insert(*id));
    let first = repeats.next()?;
    let message = format!(
        "{} the id of an earlier row, such as {}. Such rows aren't independent, so the figures are less \
         certain than they look. Add --cluster {}.",
        counted(1 + repeats.count(), "row has", "rows have"),
        quoted(first),
        shell_word(ids.name()),
    );
    Some(Finding::warn(Code::RepeatedIds, message))
}
