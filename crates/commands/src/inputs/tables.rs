//! Tables, from a file or from memory.

use std::path::{Path, PathBuf};

use falsum_data::input::FileInput;
use falsum_data::table::{self, ReadOptions, Table};
use falsum_evidence::{Error, Finding, Result};
use serde_json::Value;

/// A file of more bytes than this may be worked through in batches.
const LARGEST_HELD: u64 = 4 << 20;

/// A table for a command to read: CSV, TSV, JSON, JSON Lines, Parquet, xlsx, or data in memory.
///
/// ```
/// use falsum_commands::inputs::tables::TableInput;
///
/// let mut saved = TableInput::file("results.json");
/// saved.rows = Some("data.items".into());
///
/// let held = TableInput::memory("my scores")
///     .with_texts("label", ["ok", "bad", ""])?
///     .with_numbers("critic", [0.1, 0.8, 0.4])?;
/// assert_eq!(held.name(), "my scores");
/// # Ok::<(), falsum_evidence::Error>(())
/// ```
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct TableInput {
    source: Source,
    /// The dotted path of the list of rows in a JSON document.
    pub rows: Option<String>,
    /// The sheet of a workbook.
    pub sheet: Option<String>,
    /// Whether the file has a header row. `None` leaves it to the content.
    pub header: Option<bool>,
}

#[derive(Debug, Clone)]
enum Source {
    File(FileInput),
    Memory(Table),
}

impl TableInput {
    fn of(source: Source) -> Self {
        Self { source, rows: None, sheet: None, header: None }
    }

    /// A file, or standard input for `-`.
    pub fn file(file: impl Into<FileInput>) -> Self {
        Self::of(Source::File(file.into()))
    }

    /// A table in memory, without columns yet. Messages call it `name`.
    pub fn memory(name: &str) -> Self {
        Self::from_table(Table::new(name))
    }

    /// A table in memory, from one JSON object a row.
    pub fn records(name: &str, rows: &[Value]) -> Result<Self> {
        Table::from_records(name, rows).map(Self::from_table)
    }

    /// For Falsum's own crates; no part of the public promise.
    #[doc(hidden)]
    pub fn from_table(table: Table) -> Self {
        Self::of(Source::Memory(table))
    }

    /// For Falsum's own crates; no part of the public promise.
    #[doc(hidden)]
    pub fn in_memory(&self) -> Option<&Table> {
        if let Source::Memory(table) = &self.source { Some(table) } else { None }
    }

    /// Adds a column of numbers, reading the file first if there is one. `None` and NaN are missing.
    pub fn with_numbers<N: Into<Option<f64>>>(
        self,
        column: &str,
        numbers: impl IntoIterator<Item = N>,
    ) -> Result<Self> {
        let mut table = self.load(&[])?;
        table.set_numbers(column, numbers).map(|()| Self::from_table(table))
    }

    /// Adds a column of text, reading the file first if there is one. Empty text is missing.
    pub fn with_texts<S: AsRef<str>>(self, column: &str, texts: impl IntoIterator<Item = S>) -> Result<Self> {
        let mut table = self.load(&[])?;
        table.set_texts(column, texts).map(|()| Self::from_table(table))
    }

    /// What reports call it.
    pub fn name(&self) -> String {
        match &self.source {
            Source::File(file) => file.name().display().to_string(),
            Source::Memory(table) => table.name().display().to_string(),
        }
    }

    /// The file, unless it is in memory.
    pub fn path(&self) -> Option<&Path> {
        self.as_file()?.path()
    }

    /// The file or its content, unless the table is read already.
    pub(crate) fn as_file(&self) -> Option<&FileInput> {
        if let Source::File(file) = &self.source { Some(file) } else { None }
    }

    /// The table, which has at least one row. The columns that will be looked for help to find its header.
    pub(crate) fn read_expecting(&self, columns: &[&str]) -> Result<Table> {
        let table = self.load(columns)?;
        if table.is_empty() {
            let remedy = "Check that this is the right file. If its one line is data, give --no-header.";
            return Err(Error::input("the table has no rows", remedy).in_file(table.name()));
        }
        Ok(table)
    }

    /// A sentence that lists the columns, for a request that names none. It is empty if they can't be read.
    pub(crate) fn choices(&self) -> String {
        let is_piped = self.path().is_some_and(|path| !path.is_file());
        let table = (!is_piped).then(|| self.batches(&[]).ok()?.next()?.ok()).flatten();
        table.map_or_else(String::new, |table| {
            format!(" The table has {}.", falsum_evidence::wording::listed(table.names()))
        })
    }

    /// The rows in batches, so that a file is held whole only if its format leaves no choice.
    pub(crate) fn batches(&self, columns: &[&str]) -> Result<Box<dyn Iterator<Item = Result<Table>>>> {
        Ok(match &self.source {
            Source::File(file) => Box::new(table::batches(file.open()?, &self.options(columns))?),
            Source::Memory(table) => Box::new(std::iter::once(Ok(table.clone()))),
        })
    }

    /// The file, if it is too large to hold lightly and can be read twice.
    pub(crate) fn large_file(&self) -> Option<&Path> {
        self.path()
            .filter(|path| path.metadata().is_ok_and(|file| file.is_file() && file.len() > LARGEST_HELD))
    }

    /// What [`Self::read_expecting`] gives, but a large file comes in batches. It is read through once first,
    /// so that a bad row near its end wastes no work.
    pub(crate) fn alike_batches(&self, columns: &[&str]) -> Result<Box<dyn Iterator<Item = Result<Table>>>> {
        if self.large_file().is_some() {
            let mut has_rows = false;
            for batch in self.batches(columns)? {
                let batch = batch?;
                // Looking a column up decodes it.
                columns.iter().try_for_each(|name| batch.find(&[name]).map(drop))?;
                has_rows |= !batch.is_empty();
            }
            if has_rows {
                return self.batches(columns);
            }
        }
        Ok(Box::new(std::iter::once(Ok(self.read_expecting(columns)?))))
    }

    fn load(&self, columns: &[&str]) -> Result<Table> {
        match &self.source {
            Source::File(file) => Table::from_input(file.open()?, &self.options(columns)),
            Source::Memory(table) => Ok(table.clone()),
        }
    }

    pub(crate) fn options(&self, columns: &[&str]) -> ReadOptions {
        let expected = columns.iter().map(|&column| column.to_owned()).collect();
        ReadOptions { rows: self.rows.clone(), sheet: self.sheet.clone(), header: self.header, expected }
    }
}

/// Adds the findings of a batch that no earlier batch had.
pub(crate) fn gather_findings(batch: &Table, findings: &mut Vec<Finding>) {
    let new: Vec<_> =
        batch.findings().iter().filter(|finding| !findings.contains(finding)).cloned().collect();
    findings.extend(new);
}

impl<P: Into<PathBuf>> From<P> for TableInput {
    fn from(path: P) -> Self {
        Self::file(path)
    }
}
