//! Writing a table that is too large to hold, a batch of rows at a time.

use std::fs::File;
use std::io::{self, BufWriter, Seek};
use std::path::{Path, PathBuf};

use falsum_evidence::{Error, Result};

use super::{Format, delimited, json, write_through};
use crate::output;
use crate::table::Table;

/// A file of CSV, TSV or JSON Lines in the making. It appears only when it is finished, with the bytes
/// that [`Table::write`] would give it.
pub struct Appender {
    path: PathBuf,
    /// `None` for JSON Lines.
    delimiter: Option<char>,
    rows: BufWriter<File>,
    count: usize,
    first: Option<Table>,
    /// Whether any batch wants the names in quotes.
    is_marked: bool,
}

impl Appender {
    /// For the rows of the file `input`. `None` unless both formats let a row be copied alone: Parquet and
    /// xlsx are written by the column, and delimited text gets its types from whole columns.
    pub fn for_copy(input: &Path, path: &Path) -> Result<Option<Self>> {
        let delimiter = match (Format::of(input), Format::of(path)?) {
            (Ok(Format::Csv | Format::Tsv | Format::JsonLines), Format::Csv) => Some(','),
            (Ok(Format::Csv | Format::Tsv | Format::JsonLines), Format::Tsv) => Some('\t'),
            (Ok(Format::JsonLines), Format::JsonLines) => None,
            _ => return Ok(None),
        };
        let rows = BufWriter::new(output::spool_for(path)?);
        Ok(Some(Self { path: path.to_owned(), delimiter, rows, count: 0, first: None, is_marked: false }))
    }

    /// Adds a batch. Every batch has the same columns.
    pub fn push(&mut self, batch: &Table) -> Result<()> {
        let cells = batch.all_cells()?;
        let written = match self.delimiter {
            Some(delimiter) => {
                self.is_marked |= delimited::needs_quoting(&cells, delimiter)
                    || self.first.is_none() && !delimited::is_plainly_a_header(batch, &cells, delimiter);
                delimited::write_rows(batch, &cells, delimiter, &mut self.rows)
            }
            None => json::write(batch, &cells, json::LINES, &mut self.rows),
        };
        self.first.get_or_insert_with(|| batch.clone());
        self.count += batch.len();
        written.map_err(|error| Error::writing(&self.path, &error))
    }

    /// Writes the file, whole or not at all.
    pub fn finish(self) -> Result<()> {
        self.first.as_ref().map(|first| first.check_for(&self.path, Some(self.count))).transpose()?;
        write_through(&self.path, |mut out| {
            if let Some((delimiter, first)) = self.delimiter.zip(self.first) {
                delimited::write_header(&first, delimiter, self.is_marked, &mut out)?;
            }
            let mut rows = self.rows.into_inner()?;
            rows.rewind()?;
            io::copy(&mut rows, out).map(drop)
        })
    }
}
