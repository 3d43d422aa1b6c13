//! CSV, TSV and their kin, parsed in parallel into spans of the file's own text.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use falsum_evidence::wording::counted;
use falsum_evidence::{Error, Finding, Result};
use rayon::prelude::*;

use super::ReadOptions;
use super::dialect::{BadQuote, Dialect, Sample, is_blank};
use super::layout::Layout;
use crate::input::{Input, LONGEST_LINE, count_lines, line_too_long};
use crate::table::Table;
use crate::table::cells::{Cells, Span};

/// A smaller piece of text isn't worth a thread.
const SMALLEST_PIECE: usize = 256 << 10;
/// The finding that TSV was read without quoting.
pub(super) const BARE_QUOTES: &str = "bare-quotes";

pub(super) fn read(file: &Path, text: String, extension: &str, options: &ReadOptions) -> Result<Table> {
    check_line_lengths(text.as_bytes())?;
    Ok(Grid::find(&text, extension, options, None)?.table(file, text, true))
}

/// Rows that are parsed a batch at a time, in the dialect and under the header of the first batch.
pub(super) struct Stream {
    options: ReadOptions,
    /// `None` leaves it to each batch of TSV in turn, until one seems to have none.
    has_quoting: Option<bool>,
    form: Option<Form>,
    /// What has been read and not yet parsed, and its first line.
    text: String,
    line: u64,
}

/// How a file is written.
#[derive(Clone)]
struct Form {
    dialect: Dialect,
    layout: Layout,
    /// TSV that starts with a quote has quoting, whatever follows.
    starts_quoted: bool,
}

impl Stream {
    pub(super) fn new(options: &ReadOptions, has_quoting: Option<bool>) -> Self {
        Self { options: options.clone(), has_quoting, form: None, text: String::new(), line: 1 }
    }

    pub(super) fn next_batch(&mut self, input: &mut Input, bytes: usize) -> Result<Option<Table>> {
        let (length, is_last) = self.fill(input, bytes)?;
        if length == 0 && self.form.is_some() {
            return Ok(None);
        }
        let rest = self.text.split_off(length);
        let (text, first_line) = (std::mem::replace(&mut self.text, rest), self.line);
        self.line += count_lines(text.as_bytes());
        let grid = match &self.form {
            Some(form) => Grid::resume(&text, form, first_line, self.has_quoting.is_some())?,
            None => Grid::find(&text, input.extension(), &self.options, self.has_quoting)?,
        };
        let is_whole = self.form.replace(grid.form.clone()).is_none() && is_last;
        Ok(Some(grid.table(input.name(), text, is_whole)))
    }

    /// Reads on, and returns how much of the text is whole records, and whether the file ends there.
    fn fill(&mut self, input: &mut Input, bytes: usize) -> Result<(usize, bool)> {
        let mut lines = Vec::new();
        while input.next_lines(&mut lines, bytes)?.is_some() {
            self.text += str::from_utf8(&lines).map_err(Error::unexpected)?;
            if self.text.len() < bytes {
                continue;
            }
            let found = || Dialect::find(&self.text, input.extension()).0;
            match self.form.as_ref().map_or_else(found, |form| form.dialect).open_record(&self.text) {
                Some(start) if start < bytes / 2 && self.text.len() <= LONGEST_LINE => {}
                Some(start) if start >= bytes / 2 => return Ok((start, false)),
                _ => return Ok((self.text.len(), false)),
            }
        }
        Ok((self.text.len(), true))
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

struct Grid {
    sample: Sample,
    form: Form,
    rows: Rows,
}

/// Consecutive records, parsed.
#[derive(Default)]
struct Rows {
    columns: Vec<Vec<Span>>,
    lines: Vec<u64>,
    /// The row and the column of each cell that holds doubled quotes.
    escaped: Vec<(usize, usize)>,
    spans_lines: bool,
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

impl Grid {
    /// Parses the start of a file.
    fn find(text: &str, extension: &str, options: &ReadOptions, has_quoting: Option<bool>) -> Result<Self> {
        let (dialect, sample) = Dialect::find(text, extension);
        if sample.rows.is_empty() {
            return Err(super::empty_file());
        }
        super::check_width(sample.rows.iter().map(Vec::len).max().unwrap_or(0))?;
        let parse_bare = |bare: Dialect| Self::parse(text, bare, bare.sample(text), options);
        if has_quoting == Some(false) {
            return parse_bare(Dialect { has_quoting: false, ..dialect });
        }
        let quoted = Self::parse(text, dialect, sample, options);
        let may_be_bare = has_quoting.is_none() && !text.starts_with('"') && text.contains('"');
        Self::or_bare(quoted, dialect, may_be_bare, parse_bare)
    }

    /// Parses a later part of it.
    fn resume(text: &str, form: &Form, first_line: u64, is_settled: bool) -> Result<Self> {
        let parse = |dialect| {
            let form = Form { dialect, layout: Layout { title_rows: 0, ..form.layout.clone() }, ..*form };
            let rows = Parser::new(text, &form, first_line).parse_from(0)?;
            Ok(Self { sample: Sample::default(), form, rows })
        };
        let may_be_bare = !is_settled && !form.starts_quoted && text.contains('"');
        Self::or_bare(parse(form.dialect), form.dialect, may_be_bare, parse)
    }

    /// Most TSV has no quoting: a line is a row, and a quote is a character like any other.
    fn or_bare(
        quoted: Result<Self>,
        dialect: Dialect,
        may_be_bare: bool,
        parse: impl FnOnce(Dialect) -> Result<Self>,
    ) -> Result<Self> {
        let is_doubtful = dialect.delimiter == b'\t'
            && may_be_bare
            && quoted.as_ref().map_or(true, |grid| grid.rows.spans_lines && grid.form.layout.names.len() > 1);
        match is_doubtful.then(|| parse(Dialect { has_quoting: false, ..dialect })) {
            Some(Ok(grid)) => Ok(grid),
            // The reading that got further is the likelier one.
            Some(Err(error)) if quoted.as_ref().is_err_and(|other| other.line() < error.line()) => Err(error),
            _ => quoted,
        }
    }

    fn parse(text: &str, dialect: Dialect, sample: Sample, options: &ReadOptions) -> Result<Self> {
        // Names in quotes above rows without them are a header, whatever they look like.
        let is_marked = matches!(sample.are_quoted.as_slice(), [true, rest @ ..] if !rest.contains(&true))
            && sample.rows[0].len() >= super::layout::usual_width(&sample.rows).max(2);
        let layout = match is_marked && options.header.is_none() {
            true => Layout { title_rows: 0, has_header: true, names: sample.rows[0].clone() },
            false if sample.rows.is_empty() => return Err(super::empty_file()),
            false => Layout::find(&sample.rows, options),
        };
        let start = layout.leading_rows().checked_sub(1).map_or(0, |last| sample.ends[last]);
        let form = Form { dialect, layout, starts_quoted: text.starts_with('"') };
        let rows = Parser::new(text, &form, 1).parse_from(start)?;
        Ok(Self { sample, form, rows })
    }

    fn table(mut self, file: &Path, mut text: String, is_whole: bool) -> Table {
        for (row, column) in self.rows.escaped {
            let span = &mut self.rows.columns[column][row];
            let cell = text[span.range()].replace("\"\"", "\"");
            *span = Span::new(text.len()..text.len() + cell.len());
            text += &cell;
        }
        let text = Arc::new(text);
        let columns =
            self.rows.columns.into_iter().map(|spans| Cells { text: text.clone(), spans, types: None });
        let make = if is_whole { Layout::table } else { Layout::padded_table };
        let mut table = make(self.form.layout, file, &self.sample.rows, self.rows.lines, columns.collect());
        if !self.form.dialect.has_quoting {
            let message =
                format!("{}: each line was read as one row, with its quotes as text.", file.display());
            table.findings.push(Finding::info(BARE_QUOTES, message));
        }
        table
    }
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
