//! Adding columns to a table in its own file, which is allowed where nothing else in the file is lost.

use std::fs::File;
use std::path::Path;

use falsum_evidence::{Code, Error, Result};
use parquet::file::reader::{FileReader, SerializedFileReader};

use super::Format;
use crate::input::{Input, Kind};
use crate::table::{ReadOptions, Table, batches};

/// The metadata that only repeats the columns' names and types, for Arrow, pandas and Spark.
const SCHEMA_KEYS: [&str; 3] = ["ARROW:schema", "pandas", "org.apache.spark."];

/// Refuses to write `table` over `path`, which it was read from, unless it holds all that the file does.
/// `rows` is how many rows will be written, once that is known: `table` may be only the first batch.
pub(super) fn check(table: &Table, path: &Path, rows: Option<usize>) -> Result<()> {
    let loss = match loss_of_form(table, path)? {
        None => loss_of_cells(table, path, rows).unwrap_or(Some("the way that it was saved")),
        loss => loss,
    };
    let Some(loss) = loss else { return Ok(()) };
    let cause = format!("writing the table over its own file would lose {loss}");
    Err(Error::usage(cause, "Give the output another name.").in_file(path))
}

fn loss_of_form(table: &Table, path: &Path) -> Result<Option<&'static str>> {
    let input = Input::open(path)?;
    let marks: Vec<_> = input.head().iter().filter(|byte| !byte.is_ascii_whitespace()).take(2).collect();
    let has_title = table.findings().iter().any(|finding| finding.code == Code::TitleRows);
    Ok(match (Format::of(path)?, input.kind()) {
        // If the wrong one was named, the only copy would be garbled.
        (_, Kind::Text) if crate::input::has_named_encoding(path) => Some("its encoding"),
        (_, Kind::Workbook) => Some("the workbook's formulas, formats and other sheets"),
        (Format::Parquet, Kind::Parquet) => has_own_metadata(path).then_some("its metadata"),
        (Format::Csv | Format::Tsv, Kind::Text) if !input.looks_like_json() => {
            has_title.then_some("the rows above its header")
        }
        (Format::Json, Kind::Text) if marks == [&b'[', &b'{'] => None,
        (Format::JsonLines, Kind::Text) if marks.first() == Some(&&b'{') => None,
        (Format::Json | Format::JsonLines, Kind::Text) => Some("its shape, and whatever is beside the rows"),
        _ => Some("its format, which isn't the one that its name says"),
    })
}

fn has_own_metadata(path: &Path) -> bool {
    let Some(reader) = File::open(path).ok().and_then(|file| SerializedFileReader::new(file).ok()) else {
        return true;
    };
    let mut entries = reader.metadata().file_metadata().key_value_metadata().into_iter().flatten();
    entries.any(|entry| !SCHEMA_KEYS.iter().any(|known| entry.key.starts_with(known)))
}

/// Reads the file again without any choice of rows or columns, so that whatever one left out shows.
fn loss_of_cells(table: &Table, path: &Path, rows: Option<usize>) -> Result<Option<&'static str>> {
    const ROWS: Option<&str> = Some("the rows that were left out");
    let (names, mut stored) = (table.names(), 0);
    let options = ReadOptions { header: Some(table.has_header()), ..ReadOptions::default() };
    for batch in batches(Input::open(path)?, &options)? {
        let batch = batch?;
        if batch.names().iter().any(|name| !name.is_empty() && !names.contains(name)) {
            return Ok(Some("the columns that were left out"));
        }
        let mut shared = (0..batch.len()).zip(stored..table.len());
        if shared.any(|(theirs, ours)| batch.line(theirs) != table.line(ours)) {
            return Ok(ROWS);
        }
        stored += batch.len();
        if rows.is_none() {
            return Ok(None);
        }
    }
    Ok(ROWS.filter(|_| rows.is_some_and(|rows| rows != stored)))
}
