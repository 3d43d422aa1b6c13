//! Reading a table, in whichever format its content shows.

mod alike;
mod batches;
mod delimited;
mod dialect;
mod json;
pub(super) mod layout;
mod parquet;
mod records;
mod workbook;

use std::path::Path;

use falsum_evidence::{Error, Result};
use serde_json::Value;

use super::Table;
use crate::input::{Input, Kind};
pub use alike::alike_batches;
pub use batches::batches;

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

impl Table {
    /// Reads a file, or standard input for `-`.
    pub fn read(path: &Path, options: &ReadOptions) -> Result<Self> {
        Self::from_input(Input::open(path)?, options)
    }

    /// Reads an input that nothing has been taken from yet.
    pub fn from_input(mut input: Input, options: &ReadOptions) -> Result<Self> {
        let (name, extension) = (input.name().to_owned(), input.extension().to_owned());
        let table = match input.kind() {
            Kind::Parquet => parquet::read(&mut input),
            Kind::Workbook => workbook::read(&name, &input.read_bytes()?, options),
            Kind::Text if is_fenced(&input) => {
                Err(Error::input("it is wrapped in a Markdown code fence", "Remove the lines of backticks."))
            }
            Kind::Text if input.looks_like_json() => {
                json::read(&name, &input.read_text()?, &extension, options)
            }
            Kind::Text => delimited::read(&name, input.read_text()?, &extension, options),
        };
        let mut table = table.map_err(|error| error.in_file(&name))?;
        table.findings.extend(input.findings());
        Ok(table)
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
        records.finish_counted(name.as_ref(), 0)
    }
}

fn is_fenced(input: &Input) -> bool {
    input.head().trim_ascii_start().starts_with(b"```")
}

fn check_width(columns: usize) -> Result<()> {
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
