//! CSV and TSV, quoted where a reader would otherwise go wrong, and with no text that runs as a formula.

use std::io::{self, Write};
use std::sync::Arc;

use crate::formula;
use crate::table::read::layout::{Layout, Row, SAMPLE_ROWS};
use crate::table::{Cells, ReadOptions, Table};

pub(super) fn write(
    table: &Table,
    columns: &[Arc<Cells>],
    delimiter: char,
    out: &mut impl Write,
) -> io::Result<()> {
    write_header(table, delimiter, !is_plainly_a_header(table, columns, delimiter), out)?;
    write_rows(table, columns, delimiter, out)
}

pub(super) fn write_header(
    table: &Table,
    delimiter: char,
    is_marked: bool,
    out: &mut impl Write,
) -> io::Result<()> {
    if table.is_unnamed() { Ok(()) } else { write_row(&table.names(), delimiter, is_marked, out) }
}

pub(super) fn write_rows(
    table: &Table,
    columns: &[Arc<Cells>],
    delimiter: char,
    out: &mut impl Write,
) -> io::Result<()> {
    let mut row = Vec::new();
    (0..table.len()).try_for_each(|index| {
        row.clear();
        row.extend(columns.iter().map(|cells| cells.text(index)));
        write_row(&row, delimiter, false, out)
    })
}

/// If it isn't, the names go in quotes, which tells the reader that they are a header and that a
/// quote in a TSV file opens a cell.
pub(super) fn is_plainly_a_header(table: &Table, columns: &[Arc<Cells>], delimiter: char) -> bool {
    let rows = (0..table.len().min(SAMPLE_ROWS - 1))
        .map(|row| columns.iter().map(|cells| cells.text(row)).collect());
    let trimmed = |row: Vec<&str>| row.into_iter().map(|text| text.trim().to_owned()).collect();
    let sample: Vec<Row> = std::iter::once(table.names()).chain(rows).map(trimmed).collect();
    let layout = Layout::find(&sample, &ReadOptions::default());
    let is_plain =
        |name: &&str| !name.starts_with(['{', '[', '\u{feff}']) && !name.contains([';', '|', '\t', '\n']);
    layout.has_header
        && layout.title_rows == 0
        && table.names().iter().all(is_plain)
        && !needs_quoting(columns, delimiter)
}

/// Whether this is TSV with a cell that spans lines.
pub(super) fn needs_quoting(columns: &[Arc<Cells>], delimiter: char) -> bool {
    delimiter == '\t' && columns.iter().any(|cells| cells.texts().any(|text| text.contains('\n')))
}

fn write_row(cells: &[&str], delimiter: char, quotes_all: bool, out: &mut impl Write) -> io::Result<()> {
    let is_blank = cells.iter().all(|text| text.trim().is_empty());
    for (column, text) in cells.iter().enumerate() {
        if column > 0 {
            write!(out, "{delimiter}")?;
        }
        let text = formula::defused(text);
        let has_quote = if delimiter == '\t' { text.starts_with('"') } else { text.contains('"') };
        // With one column there is no delimiter to find, so anything that might be one is hidden.
        let is_misleading = cells.len() == 1 && text.contains([',', ';', '|', ' ', '\t']);
        if quotes_all
            || has_quote
            || is_misleading
            || text.contains([delimiter, '\n', '\r'])
            || is_blank && column == 0
        {
            write!(out, "\"{}\"", text.replace('"', "\"\""))?;
        } else {
            out.write_all(text.as_bytes())?;
        }
    }
    out.write_all(b"\n")
}
