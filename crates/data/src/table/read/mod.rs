//! Reading a table, in whichever format its content shows.

mod batches;
mod delimited;
mod json;
pub(super) mod layout;
mod records;
mod workbook;

use std::path::Path;

use falsum_evidence::{Error, Result};
use serde_json::Value;

use super::{Table, parquet};
use crate::input::{Input, Kind};
pub(super) use batches::Source;
pub use batches::{Batches, batches};

/// The most columns that a table may have.
pub const MOST_COLUMNS: usize = 100_000;

/// What a file's content may not settle.
#[derive(Debug, Clone, Default)]
pub struct ReadOptions {
    /// The dotted path of the list of rows in a JSON document.
    pub rows: Option<String>,
    /// The sheet of a workbook.
    pub sheet: Option<String>,
    /// Whether there is a header row. `None` leaves it to the content.
    pub header: Option<bool>,
    /// The columns that the caller will look for, which help to find the header.
    pub expected: Vec<String>,
}

impl ReadOptions {
    fn expects(&self, name: &str) -> bool {
        let name = super::lookup::folded(name);
        !super::numbers::is_number(&name)
            && self.expected.iter().any(|expected| super::lookup::folded(expected) == name)
    }
}

/// What a file's content shows it to be.
enum Format {
    Parquet,
    Workbook,
    JsonLines,
    Json,
    Delimited,
    /// Text as a chat model gives it.
    Fenced,
}

impl Format {
    fn of(input: &Input, options: &ReadOptions) -> Self {
        match input.kind() {
            Kind::Parquet => Self::Parquet,
            Kind::Workbook => Self::Workbook,
            Kind::Text if input.head().trim_ascii_start().starts_with(b"```") => Self::Fenced,
            Kind::Text if options.rows.is_none() && json::lines::is_json_lines(input) => Self::JsonLines,
            Kind::Text if input.looks_like_json() => Self::Json,
            // Reading a matrix as text says what it is.
            Kind::Text | Kind::Matrix => Self::Delimited,
        }
    }
}

impl Table {
    /// Reads a file, or standard input for `-`.
    pub fn read(path: &Path, options: &ReadOptions) -> Result<Self> {
        Self::from_input(Input::open(path)?, options)
    }

    /// Reads an input that nothing has been taken from yet.
    pub fn from_input(mut input: Input, options: &ReadOptions) -> Result<Self> {
        let (name, extension) = (input.name().to_owned(), input.extension().to_owned());
        let table = match Format::of(&input, options) {
            Format::Parquet => parquet::File::open(input).and_then(parquet::whole),
            Format::Workbook => workbook::read(&name, &input.read_bytes()?, options),
            Format::JsonLines => json::lines::read(&name, input.read_text()?, 1),
            Format::Json => json::read(&name, &input.read_text()?, &extension, options),
            Format::Delimited => delimited::read(input, options),
            Format::Fenced => {
                Err(Error::input("it is wrapped in a Markdown code fence", "Remove the lines of backticks."))
            }
        };
        table.map_err(|error| error.in_file(&name))
    }

    /// A table in memory, from one JSON object a row. Messages call it `name`.
    pub fn from_records(name: impl AsRef<Path>, rows: &[Value]) -> Result<Self> {
        let mut records = records::Records::default();
        for (number, row) in (1..).zip(rows) {
            let refused = |error: Error| error.in_file(&name);
            let fields = row.as_object().ok_or_else(|| {
                refused(Error::input(
                    format!("row {number} isn't an object"),
                    "Give each row as names with values.",
                ))
            })?;
            records.start_row(number);
            for (key, value) in fields {
                records.cell(key).map_err(refused)?.push_json(value);
            }
        }
        records.finish_counted(name.as_ref())
    }
}

pub(super) fn check_width(columns: usize) -> Result<()> {
    if columns <= MOST_COLUMNS {
        return Ok(());
    }
    Err(Error::input(
        format!("it has more than {MOST_COLUMNS} columns"),
        "Give each item a row, not a column.",
    ))
}

fn empty_file() -> Error {
    Error::input("it is empty", "Check that whatever wrote it had finished.")
}
