//! An xlsx workbook of one sheet. Text is written as text, so none of it becomes a formula.

use std::sync::Arc;

use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Result};
use rust_xlsxwriter::{Format, Workbook, XlsxError};

use super::types;
use crate::table::{Cells, Table, Type};

/// Excel's limits: rows under the header, columns, and characters in a cell.
const MOST_ROWS: usize = 1_048_575;
const MOST_COLUMNS: usize = 16_384;
const LONGEST_CELL: usize = 32_767;
/// Excel keeps 15 digits of a whole number.
const LONGEST_INTEGER: usize = 15;

const REMEDY: &str = "Write CSV, JSON Lines or Parquet instead.";

pub(super) fn check(table: &Table, columns: &[Arc<Cells>]) -> Result<()> {
    if table.len() > MOST_ROWS || columns.len() > MOST_COLUMNS {
        let cause = format!("it has more than an xlsx sheet's {MOST_ROWS} rows or {MOST_COLUMNS} columns");
        return Err(Error::input(cause, REMEDY).in_file(table.name()));
    }
    for (name, cells) in table.names().into_iter().zip(columns) {
        if let Some(row) =
            cells.texts().position(|text| text.len() > LONGEST_CELL && text.chars().count() > LONGEST_CELL)
        {
            let cause =
                format!("{} is longer than the {LONGEST_CELL} characters of an xlsx cell", quoted(name));
            return Err(table.error(row, cause, REMEDY));
        }
    }
    Ok(())
}

pub(super) fn bytes(table: &Table, columns: &[Arc<Cells>]) -> Result<Vec<u8>, XlsxError> {
    let mut workbook = Workbook::new();
    // A fixed date, so that the same table gives the same bytes.
    let created = rust_xlsxwriter::ExcelDateTime::from_ymd(2000, 1, 1)?;
    workbook.set_properties(&rust_xlsxwriter::DocProperties::new().set_creation_datetime(&created));
    let sheet = workbook.add_worksheet();
    let one_decimal = Format::new().set_num_format("0.0");
    let header_rows = u32::from(!table.is_unnamed());
    sheet.set_freeze_panes(header_rows, 0)?;
    for (column, (name, cells)) in (0..).zip(table.names().into_iter().zip(columns)) {
        if header_rows > 0 {
            sheet.write_string(0, column, name)?;
        }
        for (row, (text, kind)) in (header_rows..).zip(cells.texts().zip(types::of(name, cells).iter())) {
            match (kind, exact_number(text)) {
                (Type::Null, _) => continue,
                (Type::Number, Some(number)) if text.ends_with(".0") => {
                    sheet.write_number_with_format(row, column, number, &one_decimal)?
                }
                (Type::Number, Some(number)) => sheet.write_number(row, column, number)?,
                (Type::Boolean, _) => sheet.write_boolean(row, column, text == "true")?,
                _ => sheet.write_string(row, column, text)?,
            };
        }
    }
    workbook.save_to_buffer()
}

fn exact_number(text: &str) -> Option<f64> {
    let fits = text.len() <= LONGEST_INTEGER || text.contains(['.', 'e', 'E']);
    text.parse().ok().filter(|number: &f64| fits && number.is_finite())
}
