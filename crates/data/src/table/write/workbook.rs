//! An xlsx workbook of one sheet. Text is written as text, so none of it becomes a formula.

use std::sync::Arc;

use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Result};
use rust_xlsxwriter::{DataValidation, Format, FormatAlign, Workbook, Worksheet, XlsxError};

use super::types;
use crate::table::{Cells, Table, Type};

/// Excel's limits: rows under the header, columns, and characters in a cell.
const MOST_ROWS: usize = 1_048_575;
const MOST_COLUMNS: usize = 16_384;
const LONGEST_CELL: usize = 32_767;
/// Excel keeps 15 digits of a whole number.
const LONGEST_INTEGER: usize = 15;

const REMEDY: &str = "Write CSV, JSON Lines or Parquet instead.";

/// The narrowest and the widest column of a form, in characters.
const WIDTHS: [usize; 2] = [10, 70];
/// Excel's limit on a drop-down's choices, with the commas between them.
const LONGEST_CHOICES: usize = 255;

/// A table that a person reads and fills in.
#[derive(Debug, Clone)]
pub struct Form {
    /// The column to fill in. Those before it are for reading, and those after it are kept narrow.
    pub column: usize,
    /// What its drop-down offers.
    pub choices: Vec<String>,
}

impl Form {
    fn lay_out(&self, sheet: &mut Worksheet, columns: &[Arc<Cells>], rows: u32) -> Result<(), XlsxError> {
        let wrapped = Format::new().set_text_wrap().set_align(FormatAlign::Top);
        for (column, cells) in (0..).zip(&columns[..=self.column]) {
            let longest = cells.texts().map(|text| text.chars().count() + 2).max().unwrap_or(0);
            sheet.set_column_width(column, longest.clamp(WIDTHS[0], WIDTHS[1]) as f64)?;
            sheet.set_column_format(column, &wrapped)?;
        }
        sheet.set_row_format(0, &Format::new().set_bold())?;
        let fits = self.choices.join(",").len() <= LONGEST_CHOICES;
        if fits && !self.choices.is_empty() && self.choices.iter().all(|choice| !choice.contains([',', '"']))
        {
            let choices = DataValidation::new().allow_list_strings(&self.choices)?;
            sheet.add_data_validation(1, self.column as u16, rows.max(1), self.column as u16, &choices)?;
        }
        Ok(())
    }
}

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

pub(super) fn bytes(
    table: &Table,
    columns: &[Arc<Cells>],
    form: Option<&Form>,
) -> Result<Vec<u8>, XlsxError> {
    let mut workbook = Workbook::new();
    // A fixed date, so that the same table gives the same bytes.
    let created = rust_xlsxwriter::ExcelDateTime::from_ymd(2000, 1, 1)?;
    workbook.set_properties(&rust_xlsxwriter::DocProperties::new().set_creation_datetime(&created));
    let sheet = workbook.add_worksheet();
    let one_decimal = Format::new().set_num_format("0.0");
    let header_rows = u32::from(!table.is_unnamed());
    sheet.set_freeze_panes(header_rows, 0)?;
    if let Some(form) = form {
        form.lay_out(sheet, columns, table.len() as u32)?;
    }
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
