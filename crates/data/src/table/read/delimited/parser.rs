//! Parsing records in parallel, into spans of the file's own text.

use std::ops::Range;
use std::sync::Arc;

use falsum_evidence::wording::counted;
use falsum_evidence::{Error, Result};
use rayon::prelude::*;

use super::Form;
use super::dialect::{BadQuote, Dialect, is_blank};
use crate::input::count_lines;
use crate::table::cells::{Cells, Span};

/// A smaller piece of text isn't worth a thread.
const SMALLEST_PIECE: usize = 256 << 10;

/// Consecutive records, parsed.
#[derive(Default)]
pub(super) struct Rows {
    pub(super) columns: Vec<Vec<Span>>,
    lines: Vec<u64>,
    /// The row and the column of each cell that holds doubled quotes.
    escaped: Vec<(usize, usize)>,
    pub(super) spans_lines: bool,
    /// The offset of the next record.
    end: usize,
}

struct Parser<'a> {
    text: &'a str,
    dialect: Dialect,
    width: usize,
    /// Cells after the last named column may be left out.
    fewest: usize,
    first_line: u64,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, Form { dialect, layout, .. }: &Form, first_line: u64) -> Self {
        let fewest = layout.names.iter().rposition(|name| !name.is_empty()).map_or(1, |last| last + 1);
        Self { text, dialect: *dialect, width: layout.names.len(), fewest, first_line }
    }

    /// Each thread guesses that its piece starts a record. A piece that began inside a quoted cell
    /// shows itself by not starting where the one before it ended, and is parsed again.
    fn parse_from(&self, start: usize) -> Result<Rows> {
        let pieces = self.pieces(start);
        let guesses: Vec<_> = pieces.par_iter().map(|piece| self.parse(piece.clone())).collect();
        let mut rows = Rows { end: start, ..Rows::default() };
        for (piece, guess) in pieces.into_iter().zip(guesses) {
            let next = if piece.start == rows.end { guess } else { self.parse(rows.end..piece.end) };
            rows.append(next?);
        }
        Ok(rows)
    }

    fn pieces(&self, start: usize) -> Vec<Range<usize>> {
        let bytes = self.text.as_bytes();
        let count = ((bytes.len() - start) / SMALLEST_PIECE).clamp(1, rayon::current_num_threads());
        let boundary = |piece: usize| {
            let near = start + (bytes.len() - start) * piece / count;
            let next_line = || memchr::memchr(b'\n', &bytes[near..]).map_or(bytes.len(), |at| near + at + 1);
            if piece == 0 { start } else { next_line() }
        };
        (0..count).map(|piece| boundary(piece)..boundary(piece + 1)).collect()
    }

    /// The records that start within `piece`.
    fn parse(&self, piece: Range<usize>) -> Result<Rows> {
        let (bytes, mut fields) = (self.text.as_bytes(), Vec::new());
        let mut rows = Rows { columns: vec![Vec::new(); self.width], end: piece.start, ..Rows::default() };
        let mut line = self.first_line + count_lines(&bytes[..piece.start]);
        while rows.end < piece.end {
            let start = rows.end;
            rows.end =
                self.dialect.record(self.text, start, &mut fields).map_err(|quote| self.bad_quote(&quote))?;
            let mut breaks = 0;
            if !is_blank(self.text, &fields) {
                let (kept, extra) = fields.split_at(self.width.min(fields.len()));
                if kept.len() < self.fewest
                    || extra.iter().any(|field| !field.text(self.text).trim().is_empty())
                {
                    return Err(self.ragged(fields.len()).at_line(line));
                }
                for (column, spans) in rows.columns.iter_mut().enumerate() {
                    spans.push(
                        kept.get(column).map_or_else(Span::default, |field| Span::new(field.range.clone())),
                    );
                }
                let is_escaped = |column: &usize| {
                    kept[*column].is_quoted && bytes[kept[*column].range.clone()].contains(&b'"')
                };
                rows.escaped
                    .extend((0..kept.len()).filter(is_escaped).map(|column| (rows.lines.len(), column)));
                rows.lines.push(line);
            }
            for field in fields.iter().filter(|field| field.is_quoted) {
                breaks += count_lines(&bytes[field.range.clone()]);
            }
            rows.spans_lines |= breaks > 0;
            line += 1 + breaks;
        }
        Ok(rows)
    }

    fn bad_quote(&self, quote: &BadQuote) -> Error {
        let remedy = "Put the whole cell in quotes, and double each quote inside it.";
        Error::input("a cell opens with a quote that doesn't close at its end", remedy)
            .at_line(self.first_line + count_lines(&self.text.as_bytes()[..quote.0]))
    }

    fn ragged(&self, found: usize) -> Error {
        let cause = format!(
            "the row has {}, but the table has {}",
            counted(found, "cell", "cells"),
            counted(self.width, "column", "columns")
        );
        let remedy = match (found < self.width, self.dialect.delimiter) {
            (true, _) => {
                "Give it a cell for every column, even an empty one, and check that the file is whole."
            }
            (false, b',') => "Put quotes around any cell that holds a comma, a decimal comma too.",
            (false, _) => "Put quotes around any cell that holds the delimiter.",
        };
        Error::input(cause, remedy)
    }
}

impl Rows {
    /// The records from `start` on, in a text that begins on `first_line`.
    pub(super) fn parse(text: &str, start: usize, first_line: u64, form: &Form) -> Result<Self> {
        Parser::new(text, form, first_line).parse_from(start)
    }

    /// Each row's line, and the columns. `text` is what was parsed.
    pub(super) fn into_cells(mut self, mut text: String) -> (Vec<u64>, Vec<Cells>) {
        for (row, column) in self.escaped {
            let span = &mut self.columns[column][row];
            let cell = text[span.range()].replace("\"\"", "\"");
            *span = Span::new(text.len()..text.len() + cell.len());
            text += &cell;
        }
        let text = Arc::new(text);
        let columns = self.columns.into_iter().map(|spans| Cells { text: text.clone(), spans, types: None });
        (self.lines, columns.collect())
    }

    fn append(&mut self, next: Self) {
        if self.lines.is_empty() {
            *self = next;
            return;
        }
        self.escaped.extend(next.escaped.into_iter().map(|(row, column)| (row + self.lines.len(), column)));
        self.columns.iter_mut().zip(next.columns).for_each(|(spans, more)| spans.extend(more));
        self.lines.extend(next.lines);
        self.spans_lines |= next.spans_lines;
        self.end = next.end;
    }
}
