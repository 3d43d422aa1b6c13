//! One sheet of an xlsx workbook. A row's line is the number that the spreadsheet shows.

use std::collections::HashSet;
use std::fmt::Display;
use std::io::{self, Cursor};
use std::path::Path;

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};
use falsum_evidence::wording::{did_you_mean, listed, quoted, shell_word};
use falsum_evidence::{Code, Error, Finding, Result};

use super::ReadOptions;
use super::records::Records;
use crate::input::{LARGEST_WHOLE, check_expansion};
use crate::table::allowance::Allowance;
use crate::table::guarded::guarded;
use crate::table::lookup::folded;
use crate::table::{CellsBuilder, Table, Type};

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

/// About what a cell takes beside its text, with its share of the empty ones around it.
const CELL_BYTES: usize = 64;

pub(super) fn read(file: &Path, bytes: &[u8], options: &ReadOptions) -> Result<Table> {
    guarded(unreadable, || read_sheet(file, bytes, options))
}

fn read_sheet(file: &Path, bytes: &[u8], options: &ReadOptions) -> Result<Table> {
    check_unpacked_size(bytes)?;
    let allowance = Allowance::for_file(bytes.len() as u64);
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
    let sheets = candidates(&workbook, options)?;
    let mut tables = Vec::new();
    for sheet in &sheets {
        match cells(&mut workbook, sheet, &allowance).and_then(|cells| cells.finish_grid(file, options)) {
            Ok(table) => tables.push((sheet.as_str(), table)),
            Err(error) if error == super::empty_file() => {}
            Err(error) => return Err(error),
        }
    }
    let (sheet, mut table) = tables.swap_remove(choose(&tables, options)?);
    if sheets.len() > 1 {
        let others = listed(sheets.iter().filter(|other| *other != sheet));
        let message = format!(
            "{}: read the sheet {}, not {others}. --sheet chooses another.",
            file.display(),
            quoted(sheet)
        );
        table.findings.push(Finding::info(Code::SeveralSheets, message));
    }
    Ok(table)
}

/// The position of the first sheet with rows and a wanted column, since notes or an empty template may come
/// before the data. If a later one has those columns too, the two would give different figures.
fn choose(tables: &[(&str, Table)], options: &ReadOptions) -> Result<usize> {
    let wanted = |table: &Table| -> HashSet<String> {
        table
            .names()
            .into_iter()
            .filter(|name| !table.is_empty() && options.expects(name))
            .map(folded)
            .collect()
    };
    let wanted: Vec<_> = tables.iter().map(|(_, table)| wanted(table)).collect();
    let Some(first) = wanted.iter().position(|columns| !columns.is_empty()) else {
        return if tables.is_empty() { Err(super::empty_file()) } else { Ok(0) };
    };
    let fitting = tables.iter().zip(&wanted).filter(|(_, columns)| columns.is_superset(&wanted[first]));
    let names: Vec<_> = fitting.map(|((name, _), _)| *name).collect();
    let [one, other, ..] = names[..] else { return Ok(first) };
    let [one, other] = [one, other].map(shell_word);
    let remedy =
        format!("Choose one, as in --sheet {one} or --sheet {other}, or save it as a file of its own.");
    Err(Error::usage(format!("any of the sheets {} could be the table", listed(&names)), remedy))
}

/// The sheet that was asked for, or else every visible one.
fn candidates(workbook: &Workbook, options: &ReadOptions) -> Result<Vec<String>> {
    let sheets = || workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let Some(wanted) = &options.sheet else {
        return Ok(sheets()
            .filter(|sheet| sheet.visible == SheetVisible::Visible)
            .map(|sheet| sheet.name.clone())
            .collect());
    };
    let found =
        sheets().find(|sheet| sheet.name.to_lowercase() == wanted.to_lowercase()).ok_or_else(|| {
            Error::usage(
                format!("there is no sheet {}", quoted(wanted)),
                did_you_mean(wanted, sheets().map(|sheet| &sheet.name)),
            )
        })?;
    Ok(vec![found.name.clone()])
}

/// Streams the cells, because a dense range would be huge for one stray cell in a far corner.
fn cells(workbook: &mut Workbook, sheet: &str, allowance: &Allowance) -> Result<Records> {
    let mut reader = workbook.worksheet_cells_reader(sheet).map_err(unreadable)?;
    let (mut records, mut current) = (Records::default(), None);
    while let Some(cell) = reader.next_cell().map_err(unreadable)? {
        let (row, column) = cell.get_position();
        let line = u64::from(row) + 1;
        if *cell.get_value() != DataRef::Empty {
            if current.replace(row) != Some(row) {
                records.start_row(line);
            }
            let cells = records.cell_at(column as usize).map_err(|error| error.at_line(line))?;
            // The archive holds a shared string once, however many cells have it.
            let shared = if let DataRef::SharedString(text) = cell.get_value() { text.len() } else { 0 };
            allowance.spend((CELL_BYTES + shared) as u64)?;
            cells.reserve(1, shared)?;
            push(cells, cell.get_value());
        }
    }
    Ok(records)
}

fn push(cells: &mut CellsBuilder, value: &DataRef) {
    match value {
        DataRef::Empty => cells.push(Type::Null, ""),
        DataRef::Int(integer) => cells.push(Type::Number, integer),
        DataRef::Float(float) => cells.push_float(*float),
        DataRef::Bool(boolean) => cells.push(Type::Boolean, boolean),
        DataRef::SharedString(text) => cells.push(Type::Text, text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            cells.push(Type::Text, text)
        }
        DataRef::DateTime(span) if span.is_duration() => cells.push_float(span.as_f64()),
        DataRef::DateTime(moment) => cells.push(Type::Text, iso_8601(moment)),
        DataRef::Error(error) => cells.push(Type::Text, error),
    }
}

fn iso_8601(moment: &ExcelDateTime) -> String {
    let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
    let fraction = if milli == 0 { String::new() } else { format!(".{milli:03}") };
    let (date, time) =
        (format!("{year:04}-{month:02}-{day:02}"), format!("{hour:02}:{minute:02}:{second:02}{fraction}"));
    match (moment.as_f64() < 1.0, (hour, minute, second, milli)) {
        (true, _) => time,
        (false, (0, 0, 0, 0)) => date,
        (false, _) => format!("{date} {time}"),
    }
}

/// Measures what the archive really unpacks to, since the sizes that it declares can be wrong.
fn check_unpacked_size(bytes: &[u8]) -> Result<()> {
    const STEP: u64 = 16 << 20;
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
    let mut unpacked = 0;
    for index in 0..archive.len() {
        let mut member = archive.by_index(index).map_err(unreadable)?;
        loop {
            let length =
                io::copy(&mut io::Read::take(&mut member, STEP), &mut io::sink()).map_err(unreadable)?;
            unpacked += length;
            check_expansion(bytes.len() as u64, unpacked)?;
            if unpacked > LARGEST_WHOLE as u64 {
                return Err(Error::input(
                    "the workbook is too large to read whole",
                    "Save the sheet as CSV or Parquet.",
                ));
            } else if length < STEP {
                break;
            }
        }
    }
    Ok(())
}

fn unreadable(error: impl Display) -> Error {
    let remedy = "Save it as .xlsx or CSV. If it is a zip archive, unpack it and name a file inside.";
    Error::input(format!("it can't be read as an xlsx workbook ({error})"), remedy)
}
