//! Batches that add up to the table which reading the file whole would give.
//!
//! Some things show only in a whole file: whether TSV has quoting, which columns and nested fields there
//! are, and which are a spreadsheet's padding. So the file is read through once before its batches are given.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use falsum_evidence::{Error, Result};

use super::ReadOptions;
use super::batches::{is_delimited, with_quoting};
use super::delimited::BARE_QUOTES;
use super::layout::is_padding;
use crate::input::Input;
use crate::table::Table;

type Batches = Box<dyn Iterator<Item = Result<Table>>>;

/// The rows of a file that can be read twice, in batches with the same columns, or `None` if it has no rows.
/// A bad row anywhere is refused before the first batch.
pub fn alike_batches(path: &Path, options: &ReadOptions) -> Result<Option<Batches>> {
    let survey = |has_quoting| Survey::of(path, options, has_quoting);
    let mut found = survey(None)?;
    if found.is_cut_short {
        // The reading that got further is the likelier one.
        let likelier = |bare: Error, quoted: Error| if quoted.line() < bare.line() { bare } else { quoted };
        found = survey(Some(false))
            .or_else(|bare| survey(Some(true)).map_err(|quoted| likelier(bare, quoted)))?;
    }
    if !found.has_rows {
        return Ok(None);
    }
    if let Some(only) = found.only.take() {
        return Ok(Some(Box::new(std::iter::once(found.complete(only)))));
    }
    let batches = with_quoting(Input::open(path)?, options, found.has_quoting)?;
    Ok(Some(Box::new(batches.map(move |batch| found.complete(batch?)))))
}

#[derive(Default)]
struct Survey {
    has_quoting: Option<bool>,
    /// A batch of TSV seemed to have no quoting, which is for the whole file to settle.
    is_cut_short: bool,
    has_rows: bool,
    names: Vec<String>,
    /// The positions of the columns that are padding in every batch.
    padding: Vec<usize>,
    /// The expected nested fields that some batch has.
    fields: Vec<String>,
    /// The batch, if there is just one.
    only: Option<Table>,
}

impl Survey {
    fn of(path: &Path, options: &ReadOptions, has_quoting: Option<bool>) -> Result<Self> {
        let (input, mut survey) = (Input::open(path)?, Self { has_quoting, ..Self::default() });
        let (may_be_padded, mut known) = (is_delimited(&input), HashSet::new());
        let mut unseen: Vec<_> = options.expected.iter().filter(|name| name.contains('.')).collect();
        for (index, batch) in with_quoting(input, options, has_quoting)?.enumerate() {
            let batch = batch?;
            if has_quoting.is_none() && batch.findings.iter().any(|finding| finding.code == BARE_QUOTES) {
                return Ok(Self { is_cut_short: true, ..survey });
            }
            // The first batch may repeat a name.
            let is_new = |name: &String| known.insert(name.clone()) || index == 0;
            survey.names.extend(batch.names().into_iter().map(str::to_owned).filter(is_new));
            if index == 0 && may_be_padded {
                survey.padding.extend(0..batch.columns.len());
            }
            survey.padding.retain(|&position| {
                let (name, store) = &batch.columns[position];
                store.cells().is_ok_and(|cells| is_padding(name, &cells))
            });
            unseen.retain(|name| {
                batch.column(name).map(|column| survey.fields.push(column.name().to_owned())).is_err()
            });
            survey.has_rows |= !batch.is_empty();
            survey.only = (index == 0).then_some(batch);
        }
        Ok(survey)
    }

    fn complete(&self, batch: Table) -> Result<Table> {
        let mut batch = batch.with_columns(&self.names)?;
        let is_kept = |(position, _): &(usize, _)| self.padding.binary_search(position).is_err();
        batch.columns =
            batch.columns.into_iter().enumerate().filter(is_kept).map(|(_, column)| column).collect();
        batch.fields_elsewhere = Arc::from(&self.fields[..]);
        Ok(batch)
    }
}
