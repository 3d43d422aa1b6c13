//! Where a grid of cells starts: after any title, and with a header or without.

use std::collections::HashSet;
use std::path::Path;

use falsum_evidence::wording::{counted, quoted};
use falsum_evidence::{Code, Finding};

use super::ReadOptions;
use crate::table::lookup::folded;
use crate::table::numbers::{self, Reading, is_number};
use crate::table::{Cells, Origin, Table};

/// How many rows are looked at.
pub(in crate::table) const SAMPLE_ROWS: usize = 200;
/// A header is looked for this far down.
const LONGEST_TITLE: usize = 20;

/// A row's cells, trimmed.
pub(in crate::table) type Row = Vec<String>;

#[derive(Debug)]
pub(in crate::table) struct Layout {
    /// How many rows stand above the table.
    pub title_rows: usize,
    pub has_header: bool,
    pub names: Vec<String>,
    /// The positions, in order, of the nameless and empty columns that spreadsheets leave around a table.
    /// At first they are those that the sample suggests.
    pub padding: Vec<usize>,
    /// The first cell above the table.
    title: String,
}

impl Layout {
    /// `rows` are the first rows that aren't blank. There is at least one.
    pub fn find(rows: &[Row], options: &ReadOptions) -> Self {
        let title_rows = match options.header {
            Some(false) => 0,
            _ => expected_header(rows, options).unwrap_or_else(|| title_length(rows, options)),
        };
        let has_header = options.header.unwrap_or_else(|| starts_with_header(&rows[title_rows..], options));
        Self::new(rows, title_rows, has_header)
    }

    pub(super) fn new(rows: &[Row], title_rows: usize, has_header: bool) -> Self {
        let first = &rows[title_rows];
        let names =
            if has_header { first.clone() } else { (1..=first.len()).map(|n| n.to_string()).collect() };
        let is_empty = |&column: &usize| {
            has_header && rows[title_rows..].iter().all(|row| row.get(column).is_none_or(String::is_empty))
        };
        let title = rows[0].iter().find(|cell| !cell.is_empty()).cloned().unwrap_or_default();
        Self { title_rows, has_header, names, padding: (0..first.len()).filter(is_empty).collect(), title }
    }

    /// How many rows stand above the data.
    pub(super) fn leading_rows(&self) -> usize {
        self.title_rows + usize::from(self.has_header)
    }

    /// Some rows as a table, without the padding. `is_first` says that they come right under the header.
    pub(super) fn table(&self, file: &Path, lines: Vec<u64>, columns: Vec<Cells>, is_first: bool) -> Table {
        let named = self.names.iter().zip(columns).enumerate();
        let kept = named.filter(|(position, _)| self.padding.binary_search(position).is_err());
        let columns = kept.map(|(_, (name, cells))| (name.clone(), cells.into())).collect();
        let mut table = Table::of(Origin::lines(file, lines), columns);
        table.has_header = self.has_header;
        if self.title_rows > 0 {
            let message = format!(
                "{}: skipped {} above the header, starting with {}.",
                file.display(),
                counted(self.title_rows, "row", "rows"),
                quoted(&self.title),
            );
            table.findings.push(Finding::info(Code::TitleRows, message));
        }
        if self.has_header { without_repeated_headers(table, is_first) } else { table }
    }
}

/// Joining files repeats their header, and Markdown puts a rule under it. Neither is a row.
fn without_repeated_headers(table: Table, is_first: bool) -> Table {
    let columns: Vec<_> =
        table.columns.iter().filter_map(|(name, store)| Some((name, store.cells().ok()?))).collect();
    let is_rule = |text: &str| text.contains("---") && text.chars().all(|c| "-: ".contains(c));
    let is_header = |row: usize| {
        columns.iter().all(|(name, cells)| cells.text(row).trim().trim_start_matches('\u{feff}') == *name)
            || is_first && row == 0 && columns.iter().all(|(_, cells)| is_rule(cells.text(row)))
    };
    let Some(first) = (0..table.len()).find(|&row| columns.len() > 1 && is_header(row)) else { return table };
    let mut kept = table.select(&(0..table.len()).filter(|&row| !is_header(row)).collect::<Vec<_>>());
    let message = format!(
        "{}: skipped {} only repeating or underlining the header, first on line {}.",
        table.name().display(),
        counted(table.len() - kept.len(), "row", "rows"),
        table.line(first),
    );
    kept.findings.push(Finding::info(Code::RepeatedHeader, message));
    kept
}

/// The commonest number of cells in a row; the greater, if two are as common.
pub(super) fn usual_width(rows: &[Row]) -> usize {
    let rows_with = |width: usize| rows.iter().filter(|row| row.len() == width).count();
    rows.iter().map(Vec::len).max_by_key(|&width| (rows_with(width), width)).unwrap_or(0)
}

/// The first row that names several of the columns that the caller expects.
fn expected_header(rows: &[Row], options: &ReadOptions) -> Option<usize> {
    let expected: HashSet<_> = options.expected.iter().map(|name| folded(name)).collect();
    let named = |row: &Row| {
        let is_expected = |cell: &&String| expected.contains(&folded(cell)) && options.expects(cell);
        let mut found = row.iter().filter(is_expected);
        found.next().map_or(0, |first| 1 + usize::from(found.any(|other| other != first)))
    };
    let is_header =
        |row: &Row| named(row) == 2 || named(row) == 1 && row.len() == 1 && options.expected.len() == 1;
    rows.iter().take(LONGEST_TITLE + 1).position(is_header)
}

/// Rows are dropped as a title only if a header follows them.
fn title_length(rows: &[Row], options: &ReadOptions) -> usize {
    let filled = |row: &Row| row.iter().filter(|cell| !cell.is_empty()).count();
    let reach = |row: &Row| row.iter().rposition(|cell| !cell.is_empty());
    let width = usual_width(rows);
    let usual = || rows.iter().filter(|row| row.len() == width);
    let (most_filled, farthest) =
        (usual().map(filled).max().unwrap_or(0), usual().map(reach).max().flatten());
    let is_title = |row: &&Row| {
        row.len() < width || filled(row) > width || 2 * filled(row) <= most_filled && reach(row) < farthest
    };
    let length = rows.iter().take(LONGEST_TITLE).take_while(is_title).count();
    let has_header = |rest: &[Row]| {
        !rest.is_empty() && !rest[0].iter().any(|cell| is_number(cell)) && starts_with_header(rest, options)
    };
    if has_header(&rows[length..]) { length } else { 0 }
}

/// A header differs in kind from the cells under it. Data is like them, or comes again among them.
fn starts_with_header(rows: &[Row], options: &ReadOptions) -> bool {
    let (first, rest) = (&rows[0], &rows[1..]);
    let below = |column: usize| {
        let cells = rest.iter().filter(|row| *row != first).filter_map(move |row| row.get(column));
        cells.filter(|cell| numbers::read(cell) != Reading::Missing)
    };
    let present = || (0..first.len()).filter(|&column| numbers::read(&first[column]) != Reading::Missing);
    let is_words_over_numbers = |column: usize| {
        !is_number(&first[column])
            && below(column).next().is_some()
            && below(column).all(|cell| is_number(cell))
    };
    let comes_again = |column: usize| below(column).any(|cell| *cell == first[column]);
    // pandas numbers unnamed columns from 0.
    let is_numbered = (0..first.len()).all(|column| first[column] == column.to_string())
        && present().any(|column| {
            below(column).next().is_some() && !below(column).any(|cell| cell.parse::<i64>().is_ok())
        });
    first.iter().any(|cell| options.expects(cell))
        || is_numbered
        || present().any(is_words_over_numbers)
        || !present().any(|column| is_number(&first[column]) || comes_again(column))
}
