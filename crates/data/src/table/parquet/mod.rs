//! Parquet. Opening a file reads only its footer, and a column is decoded when it is first asked for.
//!
//! `pages` checks a column's sizes, `leaves` decodes its values, `spelling` makes text of each, and `field`
//! puts lists and objects back together. `copy` writes columns to a new file with the types that they had.

mod copy;
mod field;
mod file;
mod leaves;
mod pages;
mod pandas;
mod spelling;
#[cfg(test)]
mod tests;
mod vectors;

use std::fmt::{self, Display};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use falsum_evidence::{Error, Result};
use rayon::prelude::*;

use super::allowance::Allowance;
use super::guarded::guarded;
use super::{Cells, CellsBuilder, Origin, Store, Table};
pub(super) use copy::write;
pub(super) use file::File;
use leaves::Cursor;
pub(crate) use vectors::VectorColumn;

const BATCH_ROWS: usize = 16_384;

/// Every row, as one table.
pub(super) fn whole(file: File) -> Result<Table> {
    let rows = 0..file.rows();
    Pass::new(Arc::new(file)).table(rows)
}

/// The rows in order, as one table or more.
pub(super) fn batches(file: Arc<File>) -> impl Iterator<Item = Result<Table>> + Send {
    let (rows, pass) = (file.rows(), Pass::new(file));
    (0..rows.max(1)).step_by(BATCH_ROWS).map(move |start| pass.table(start..rows.min(start + BATCH_ROWS)))
}

/// One reading of a file, which its batches share.
struct Pass {
    file: Arc<File>,
    allowance: Allowance,
    /// Where each column's decoder stands, so that the next batch goes on from there.
    cursors: Vec<Mutex<Option<Cursor>>>,
    /// For each column, the end of the last batch in which it was asked for, or 0.
    asked_until: Vec<AtomicUsize>,
    /// The fault of a column that was asked for. It ends the reading, so that a caller who takes it for a
    /// missing column can't go on with another.
    fault: OnceLock<Error>,
}

impl Pass {
    fn new(file: Arc<File>) -> Arc<Self> {
        Arc::new(Self {
            allowance: file.allowance.renewed(),
            cursors: file.fields.iter().map(|_| Mutex::default()).collect(),
            asked_until: file.fields.iter().map(|_| AtomicUsize::default()).collect(),
            fault: OnceLock::new(),
            file,
        })
    }

    fn table(self: &Arc<Self>, rows: Range<usize>) -> Result<Table> {
        let file = &self.file;
        let parts: Vec<_> = (0..file.fields.len()).map(|field| self.part(field, rows.clone())).collect();
        // What the last two batches were asked for will be asked for again, and is decoded in parallel.
        let is_expected = |part: &&Arc<Part>| {
            let until = self.asked_until[part.field].load(Ordering::Relaxed);
            until > 0 && until + BATCH_ROWS >= rows.start
        };
        if let expected @ [_, ..] = &parts.iter().filter(is_expected).collect::<Vec<_>>()[..] {
            expected.par_iter().for_each(|part| _ = part.cells());
        }
        let stores = parts.into_iter().map(|part| Store::Parquet(Column { part, selected: None }));
        let mut columns: Vec<_> = file.fields.iter().map(|(name, _)| name.clone()).zip(stores).collect();
        if let Some(index) = &file.range_index {
            columns.push((index.name.clone(), index.cells(rows.clone())?.into()));
        }
        Ok(Table::of(Origin::rows(&file.name, rows.start as u64, rows.len()), columns))
    }

    fn part(self: &Arc<Self>, field: usize, rows: Range<usize>) -> Arc<Part> {
        Arc::new(Part { pass: self.clone(), field, rows, cells: OnceLock::new() })
    }
}

/// Consecutive rows of one column.
struct Part {
    pass: Arc<Pass>,
    field: usize,
    rows: Range<usize>,
    cells: OnceLock<Result<Arc<Cells>>>,
}

impl Part {
    fn cells(&self) -> &Result<Arc<Cells>> {
        let decode = || guarded(unreadable, || self.decode());
        self.cells.get_or_init(|| decode().map_err(|error| error.in_file(&self.pass.file.name)))
    }

    fn decode(&self) -> Result<Arc<Cells>> {
        let Pass { file, allowance, cursors, .. } = &*self.pass;
        let kept = || cursors[self.field].lock().unwrap_or_else(PoisonError::into_inner);
        let (field, mut cells, cursor) = (&file.fields[self.field].1, CellsBuilder::default(), kept().take());
        let cursor = leaves::read(file, field.leaves.clone(), self.rows.clone(), cursor, |rows, leaves| {
            let bytes = leaves.iter().map(leaves::Leaf::spelt_size).sum();
            allowance.spend(bytes)?;
            cells.reserve(rows, bytes as usize)?;
            field.push_rows(rows, &leaves, &mut cells)
        })?;
        *kept() = cursor;
        cells.finish().map(Arc::new)
    }
}

/// A table's column that is still in its file.
#[derive(Clone)]
pub(super) struct Column {
    part: Arc<Part>,
    /// The rows of the part that the table has, unless it has them all in order.
    selected: Option<Arc<[usize]>>,
}

impl Column {
    pub(super) fn cells(&self) -> Result<Arc<Cells>> {
        let Part { pass, field, rows, .. } = &*self.part;
        pass.asked_until[*field].fetch_max(rows.end, Ordering::Relaxed);
        pass.fault.get().cloned().map_or(Ok(()), Err)?;
        let cells = self.part.cells().clone().inspect_err(|error| _ = pass.fault.set(error.clone()))?;
        Ok(match &self.selected {
            Some(rows) => Arc::new(cells.select(rows)),
            None => cells,
        })
    }

    pub(super) fn select(&self, rows: &[usize]) -> Self {
        let in_part = |&row: &usize| self.selected.as_ref().map_or(row, |selected| selected[row]);
        Self { part: self.part.clone(), selected: Some(rows.iter().map(in_part).collect()) }
    }

    /// A few cells, which show what the column holds without decoding the rest.
    pub(super) fn sample(&self, count: usize) -> Result<Arc<Cells>> {
        let Part { pass, field, rows, .. } = &*self.part;
        pass.part(*field, rows.start..rows.end.min(rows.start + count)).cells().clone()
    }

    /// Whether its type is a list, a map or a struct.
    pub(super) fn is_nested(&self) -> bool {
        self.part.pass.file.fields[self.part.field].1.is_nested()
    }
}

impl fmt::Debug for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "rows {:?} of Parquet column {}", self.part.rows, self.part.field)
    }
}

fn unreadable(error: impl Display) -> Error {
    Error::input(format!("it can't be read as Parquet ({error})"), "Copy or make the file again.")
}
