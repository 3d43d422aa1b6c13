//! The one table: read from any format, and written to any.
//!
//! Cells keep the text that spells them, so ids stay opaque and nothing is lost on the way out. A
//! [`Column`] reads them as numbers, lists or JSON when it is asked to.

mod allowance;
mod cells;
mod column;
mod conditions;
mod elsewhere;
mod fork;
mod guarded;
mod lists;
mod lookup;
mod numbers;
mod parquet;
mod read;
mod series;
mod write;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use falsum_evidence::{Error, Finding, Result};

pub(crate) use self::parquet::VectorColumn;
use cells::{Cells, CellsBuilder, Type};
pub use column::Column;
pub use conditions::{Condition, Conditions};
use elsewhere::Elsewhere;
pub use lists::nested as nested_value;
pub(crate) use lists::prints_several;
pub(crate) use numbers::has_decimal_commas;
pub use read::{Batches, MOST_COLUMNS, ReadOptions, batches};
pub use write::{Appender, Form, check_output};

/// Named columns of equal length. A clone shares the cells.
#[derive(Debug, Clone)]
pub struct Table {
    origin: Arc<Origin>,
    columns: Vec<(String, Store)>,
    has_header: bool,
    findings: Vec<Finding>,
    /// The positions of the columns, by their folded names.
    positions: OnceLock<HashMap<String, Vec<usize>>>,
    /// The rest of the file, if this is one of its batches.
    elsewhere: Option<Arc<Elsewhere>>,
}

#[derive(Debug, Clone)]
enum Store {
    Cells(Arc<Cells>),
    /// Keeps its type, and is decoded only if it is asked for.
    Parquet(parquet::Column),
}

/// Where each row came from.
#[derive(Debug)]
struct Origin {
    file: PathBuf,
    lines: Vec<u64>,
    /// Parquet and memory have no lines, so their rows are counted instead.
    counts_rows: bool,
}

impl Origin {
    fn lines(file: &Path, lines: Vec<u64>) -> Self {
        Self { file: file.to_owned(), lines, counts_rows: false }
    }

    fn rows(file: &Path, before: u64, count: usize) -> Self {
        Self { file: file.to_owned(), lines: (before + 1..).take(count).collect(), counts_rows: true }
    }

    fn error(&self, row: usize, cause: String, remedy: String) -> Error {
        match self.counts_rows {
            true => Error::input(format!("in row {}, {cause}", self.lines[row]), remedy),
            false => Error::input(cause, remedy).at_line(self.lines[row]),
        }
        .in_file(&self.file)
    }
}

impl From<Cells> for Store {
    fn from(cells: Cells) -> Self {
        Self::Cells(Arc::new(cells))
    }
}

impl Store {
    fn cells(&self) -> Result<Arc<Cells>> {
        match self {
            Self::Cells(cells) => Ok(cells.clone()),
            Self::Parquet(column) => column.cells(),
        }
    }

    fn select(&self, rows: &[usize]) -> Self {
        match self {
            Self::Cells(cells) => cells.select(rows).into(),
            Self::Parquet(column) => Self::Parquet(column.select(rows)),
        }
    }
}

impl Table {
    /// A table in memory, without rows or columns. Messages call it `name`.
    pub fn new(name: impl AsRef<Path>) -> Self {
        Self::of(Origin::rows(name.as_ref(), 0, 0), Vec::new())
    }

    fn of(origin: Origin, columns: Vec<(String, Store)>) -> Self {
        Self {
            origin: Arc::new(origin),
            columns,
            has_header: true,
            findings: Vec::new(),
            positions: OnceLock::new(),
            elsewhere: None,
        }
    }

    /// The same rows, with other columns.
    fn with_stores(&self, columns: Vec<(String, Store)>) -> Self {
        Self {
            origin: self.origin.clone(),
            columns,
            has_header: self.has_header,
            findings: self.findings.clone(),
            positions: OnceLock::new(),
            elsewhere: self.elsewhere.clone(),
        }
    }

    /// What messages call it.
    pub fn name(&self) -> &Path {
        &self.origin.file
    }

    /// How many rows it has.
    pub fn len(&self) -> usize {
        self.origin.lines.len()
    }

    /// Whether it has no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The columns' names, in order.
    pub fn names(&self) -> Vec<&str> {
        self.columns.iter().map(|(name, _)| name.as_str()).collect()
    }

    /// Whether the file named its columns. If not, they are called `1`, `2` and so on.
    pub fn has_header(&self) -> bool {
        self.has_header
    }

    /// What reading it noticed.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The line that a row starts on, or its number where there are no lines. Both count from 1.
    pub fn line(&self, row: usize) -> u64 {
        self.origin.lines[row]
    }

    /// An input error that names the file and the row's line.
    pub fn error(&self, row: usize, cause: impl Into<String>, remedy: impl Into<String>) -> Error {
        self.origin.error(row, cause.into(), remedy.into())
    }

    /// These rows, in this order. Each keeps its line.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        let lines = rows.iter().map(|&row| self.line(row)).collect();
        let origin = Arc::new(Origin { file: self.origin.file.clone(), lines, ..*self.origin });
        let columns = self.columns.iter().map(|(name, store)| (name.clone(), store.select(rows)));
        Self { origin, ..self.with_stores(columns.collect()) }
    }

    /// The columns of these names, in this order, and empty where it has none. Batches of JSON Lines
    /// need this to be alike.
    fn with_columns(mut self, names: &[String]) -> Result<Self> {
        if self.names() != names {
            let mut own: HashMap<_, _> = self.columns.drain(..).collect();
            let mut nulls = CellsBuilder::default();
            nulls.pad(self.len());
            let nulls = Store::from(nulls.finish()?);
            let column = |name: &String| (name.clone(), own.remove(name).unwrap_or_else(|| nulls.clone()));
            return Ok(self.with_stores(names.iter().map(column).collect()));
        }
        Ok(self)
    }

    /// Adds a column of numbers, or replaces the one of that name. `None` and NaN are missing.
    pub fn set_numbers<N: Into<Option<f64>>>(
        &mut self,
        name: &str,
        numbers: impl IntoIterator<Item = N>,
    ) -> Result<()> {
        let mut cells = CellsBuilder::default();
        for number in numbers {
            match number.into().unwrap_or(f64::NAN) {
                // Scores that happen to be whole are still written as floats.
                whole if whole.fract() == 0.0 => cells.push(Type::Number, format_args!("{whole:?}")),
                number => cells.push_float(number),
            }
        }
        self.set(name, cells)
    }

    /// Adds a column of whole numbers, or replaces the one of that name.
    pub fn set_integers(&mut self, name: &str, integers: impl IntoIterator<Item = i64>) -> Result<()> {
        let mut cells = CellsBuilder::default();
        integers.into_iter().for_each(|integer| cells.push(Type::Number, integer));
        self.set(name, cells)
    }

    /// Adds a column of text, or replaces the one of that name. Empty text is missing.
    pub fn set_texts<S: AsRef<str>>(&mut self, name: &str, texts: impl IntoIterator<Item = S>) -> Result<()> {
        let mut cells = CellsBuilder::default();
        for text in texts {
            cells.push(if text.as_ref().is_empty() { Type::Null } else { Type::Text }, text.as_ref());
        }
        self.set(name, cells)
    }

    fn set(&mut self, name: &str, cells: CellsBuilder) -> Result<()> {
        if self.columns.is_empty() && self.is_empty() {
            self.origin = Arc::new(Origin::rows(self.name(), 0, cells.len()));
        } else if cells.len() != self.len() {
            let name = falsum_evidence::wording::quoted(name);
            let cause = format!("column {name} has {} values for {} rows", cells.len(), self.len());
            return Err(Error::input(cause, "Give every column one value a row.").in_file(self.name()));
        }
        let store = cells.finish()?.into();
        self.positions.take();
        match self.columns.iter_mut().find(|(existing, _)| existing == name) {
            Some((_, existing)) => *existing = store,
            None => self.columns.push((name.to_owned(), store)),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests;
