//! CSV, TSV and their kin. A [`Form`] is found once, and the rows are then parsed whole or in pieces.

mod dialect;
mod form;
mod parser;

use std::path::Path;
use std::sync::Arc;

use falsum_evidence::{Code, Error, Finding, Result};

use super::ReadOptions;
use super::batches::BATCH_BYTES;
use crate::input::{Input, LARGEST_WHOLE, LONGEST_LINE, count_lines, line_too_long};
use crate::table::Table;
pub(in crate::table) use form::Form;
use parser::Rows;

/// Every row, as one batch.
pub(super) fn read(input: Input, options: &ReadOptions) -> Result<Table> {
    let file = input.into_reopener(LARGEST_WHOLE as u64)?;
    let (form, mut input) = (Form::sniff(&file, options)?, file.open()?);
    let text = input.read_text()?;
    check_line_lengths(text.as_bytes())?;
    let rows = Rows::parse(&text, form.start.min(text.len()), 1, &form)?;
    Ok(table(input.name(), &form, text, rows, true))
}

pub(super) fn batches(input: Input, form: Arc<Form>) -> impl Iterator<Item = Result<Table>> + Send {
    let (file, mut pieces) = (input.name().to_owned(), Pieces::new(input, &form));
    std::iter::from_fn(move || {
        let is_first = !pieces.has_begun;
        let batch = pieces.next(&form).transpose()?.and_then(|(text, first_line)| {
            let rows = Rows::parse(&text, 0, first_line, &form)?;
            Ok(table(&file, &form, text, rows, is_first))
        });
        Some(batch.map_err(|error| error.in_file(&file)))
    })
}

fn table(file: &Path, form: &Form, text: String, rows: Rows, is_first: bool) -> Table {
    let (lines, columns) = rows.into_cells(text);
    let mut table = form.layout.table(file, lines, columns, is_first);
    if !form.dialect.has_quoting {
        let message = format!("{}: each line was read as one row, with its quotes as text.", file.display());
        table.findings.push(Finding::info(Code::BareQuotes, message));
    }
    table
}

/// The text under the header, cut between records.
struct Pieces {
    input: Input,
    /// How many bytes of the title and the header are still to come.
    leading: usize,
    /// What has been read and not yet handed out, and its first line.
    text: String,
    line: u64,
    has_begun: bool,
}

impl Pieces {
    fn new(input: Input, form: &Form) -> Self {
        Self { input, leading: form.start, text: String::new(), line: 1, has_begun: false }
    }

    /// The next piece and its first line. A file without rows has one piece, which is empty.
    fn next(&mut self, form: &Form) -> Result<Option<(String, u64)>> {
        let length = self.fill(form)?;
        if std::mem::replace(&mut self.has_begun, true) && length == 0 {
            return Ok(None);
        }
        let rest = self.text.split_off(length);
        let (text, first_line) = (std::mem::replace(&mut self.text, rest), self.line);
        self.line += count_lines(text.as_bytes());
        Ok(Some((text, first_line)))
    }

    /// Reads on, and returns how much of the text is whole records.
    fn fill(&mut self, form: &Form) -> Result<usize> {
        let mut lines = Vec::new();
        while self.input.next_lines(&mut lines, BATCH_BYTES)?.is_some() {
            let (leading, rows) = lines.split_at(self.leading.min(lines.len()));
            self.leading -= leading.len();
            self.line += count_lines(leading);
            self.text += str::from_utf8(rows).map_err(Error::unexpected)?;
            match form.dialect.open_record(&self.text) {
                Some(start) if start >= BATCH_BYTES / 2 => return Ok(start),
                Some(_) if self.text.len() <= LONGEST_LINE => {}
                None if self.text.len() < BATCH_BYTES / 2 => {}
                _ => break,
            }
        }
        Ok(self.text.len())
    }
}

fn check_line_lengths(bytes: &[u8]) -> Result<()> {
    let mut at = 0;
    while let Some(window) = bytes.get(at..=at + LONGEST_LINE) {
        let end = memchr::memrchr(b'\n', window);
        at += 1 + end.ok_or_else(|| line_too_long().at_line(1 + count_lines(&bytes[..at])))?;
    }
    Ok(())
}
