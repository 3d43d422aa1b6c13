//! Building a table from rows of typed cells, which need not all have the same fields.

use std::path::Path;

use falsum_evidence::interrupt::checkpoint;
use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Result};
use hashbrown::HashMap;

use super::ReadOptions;
use super::layout::{Layout, Row, SAMPLE_ROWS};
use crate::table::{Cells, CellsBuilder, Origin, Store, Table};

/// A table may have this many empty cells, and [`EMPTY_PER_FILLED`] more for each that is filled.
/// Without a limit, a small file whose rows each bring new fields would need quadratic memory.
const EMPTY_CELLS: usize = 20_000_000;
const EMPTY_PER_FILLED: usize = 20;

#[derive(Default)]
pub(super) struct Records {
    columns: Vec<(String, CellsBuilder)>,
    positions: HashMap<String, usize>,
    lines: Vec<u64>,
    filled: usize,
}

impl Records {
    pub(super) fn len(&self) -> usize {
        self.lines.len()
    }

    pub(super) fn start_row(&mut self, line: u64) {
        checkpoint();
        self.lines.push(line);
    }

    /// The column of this name, ready for the current row's cell.
    pub(super) fn cell(&mut self, name: &str) -> Result<&mut CellsBuilder> {
        let position = match self.positions.get(name) {
            Some(&position) => position,
            None => {
                self.positions.insert(name.to_owned(), self.columns.len());
                self.columns.push((name.to_owned(), CellsBuilder::default()));
                self.columns.len() - 1
            }
        };
        self.cell_at(position)
    }

    /// The column at this position, ready for the current row's cell.
    pub(super) fn cell_at(&mut self, position: usize) -> Result<&mut CellsBuilder> {
        super::check_width(position + 1)?;
        self.columns.resize_with(self.columns.len().max(position + 1), Default::default);
        self.filled += 1;
        if self.columns.len() * self.len() > EMPTY_CELLS + EMPTY_PER_FILLED * self.filled {
            let cause = "its rows have so few columns in common that nearly every cell would be empty";
            return Err(Error::input(cause, "Give every row the same columns."));
        }
        let (name, cells) = &mut self.columns[position];
        if cells.len() == self.lines.len() {
            return Err(Error::input(format!("the row has {} twice", quoted(name)), "Remove one of them."));
        }
        cells.pad(self.lines.len() - 1);
        Ok(cells)
    }

    /// The table, for rows that know their lines.
    pub(super) fn finish(self, file: &Path) -> Result<Table> {
        let (lines, columns) = self.into_parts()?;
        Ok(Table::of(Origin::lines(file, lines), stored(columns)))
    }

    /// The table, for rows without lines.
    pub(super) fn finish_counted(self, file: &Path) -> Result<Table> {
        let (lines, columns) = self.into_parts()?;
        Ok(Table::of(Origin::rows(file, 0, lines.len()), stored(columns)))
    }

    /// The table, for cells that were given by position, perhaps under a title and a header.
    pub(super) fn finish_grid(self, file: &Path, options: &ReadOptions) -> Result<Table> {
        let (lines, columns) = self.into_parts()?;
        let texts = |row: usize| columns.iter().map(move |(_, cells)| cells.text(row).trim());
        let rows: Vec<_> = (0..lines.len()).filter(|&row| texts(row).any(|text| !text.is_empty())).collect();
        let sample: Vec<Row> =
            rows.iter().take(SAMPLE_ROWS).map(|&row| texts(row).map(str::to_owned).collect()).collect();
        if sample.is_empty() {
            return Err(super::empty_file());
        }
        let mut layout = Layout::find(&sample, options);
        let data = &rows[layout.leading_rows()..];
        let columns: Vec<_> = columns.iter().map(|(_, cells)| cells.select(data)).collect();
        layout.padding.retain(|&column| columns[column].texts().all(|text| text.trim().is_empty()));
        Ok(layout.table(file, data.iter().map(|&row| lines[row]).collect(), columns, true))
    }

    fn into_parts(self) -> Result<(Vec<u64>, Vec<Named>)> {
        let finished = self.columns.into_iter().map(|(name, mut cells)| {
            cells.pad(self.lines.len());
            Ok((name, cells.finish()?))
        });
        let columns = finished.collect::<Result<_>>()?;
        Ok((self.lines, columns))
    }
}

type Named = (String, Cells);

fn stored(columns: Vec<Named>) -> Vec<(String, Store)> {
    columns.into_iter().map(|(name, cells)| (name, cells.into())).collect()
}
