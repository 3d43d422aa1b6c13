//! Cutting delimited text into records, and finding which delimiter it has.

use std::ops::Range;

use crate::table::numbers::is_number;
use crate::table::read::MOST_COLUMNS;
use crate::table::read::batches::BATCH_BYTES;
use crate::table::read::layout::{self, Row, SAMPLE_ROWS};

/// In order of preference: a comma may also be a decimal mark, and a bar may separate a list.
const DELIMITERS: [u8; 4] = [b'\t', b';', b',', b'|'];
/// Sampling stops after this many bytes, well before the end of the text that is sampled can cut a record.
const SAMPLE_BYTES: usize = BATCH_BYTES / 2;

#[derive(Debug, Clone, Copy)]
pub(super) struct Dialect {
    /// A space stands for any run of spaces and tabs.
    pub delimiter: u8,
    /// Whether a quote at the start of a cell opens it, as in RFC 4180.
    pub has_quoting: bool,
}

pub(super) struct Field {
    /// Without its quotes. Quotes inside are still doubled.
    pub range: Range<usize>,
    pub is_quoted: bool,
}

/// The offset of a quote that opens a cell and doesn't close it properly.
pub(super) struct BadQuote(pub usize);

/// The first rows that aren't blank.
#[derive(Default)]
pub(super) struct Sample {
    pub rows: Vec<Row>,
    /// The offset at which each row ends.
    pub ends: Vec<usize>,
    /// Whether each row has every cell in quotes.
    pub are_quoted: Vec<bool>,
}

impl Dialect {
    /// The dialect under which most rows have the same several cells.
    pub(super) fn find(text: &str, extension: &str) -> (Self, Sample) {
        let tried = |delimiter| {
            let dialect = Self { delimiter, has_quoting: true };
            (dialect, dialect.sample(text))
        };
        let named = match extension {
            "csv" => Some(b','),
            "tsv" | "tab" => Some(b'\t'),
            _ => None,
        };
        let candidates = DELIMITERS.into_iter().rev().map(tried).map(|tried| (tried.1.regularity(), tried));
        let best = candidates.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|(regularity, _)| *regularity > 0.0);
        best.map(|(_, found)| found)
            .or_else(|| Some(tried(b' ')).filter(|(_, sample)| sample.is_columns_of_words(named.is_none())))
            .unwrap_or_else(|| tried(named.unwrap_or(b'\t')))
    }

    pub(super) fn sample(self, text: &str) -> Sample {
        let (mut sample, mut fields, mut at) = (Sample::default(), Vec::new(), 0);
        while at < text.len()
            && sample.rows.len() < SAMPLE_ROWS
            && (at < SAMPLE_BYTES || sample.rows.is_empty())
        {
            let bare = Self { has_quoting: false, ..self };
            let end = self.record(text, at, &mut fields).or_else(|_| bare.record(text, at, &mut fields));
            at = end.unwrap_or(text.len());
            if !is_blank(text, &fields) {
                sample.rows.push(fields.iter().map(|field| field.text(text).trim().to_owned()).collect());
                sample.ends.push(at);
                sample.are_quoted.push(fields.iter().all(|field| field.is_quoted));
            }
        }
        sample
    }

    /// Where the record starts whose quoted cell is still open at the end of the text, if one is.
    pub(super) fn open_record(self, text: &str) -> Option<usize> {
        let (mut fields, mut at) = (Vec::new(), 0);
        let last_quote = memchr::memrchr(b'"', text.as_bytes()).filter(|_| self.has_quoting)?;
        while at <= last_quote {
            match self.record(text, at, &mut fields) {
                Ok(end) => at = end,
                Err(BadQuote(quote)) => return closing_quote(text.as_bytes(), quote).is_none().then_some(at),
            }
        }
        None
    }

    /// Fills `fields` with the record at `at`, and returns where the next one starts. Only one more
    /// field than [`MOST_COLUMNS`] is kept.
    #[inline]
    pub(super) fn record(
        self,
        text: &str,
        mut at: usize,
        fields: &mut Vec<Field>,
    ) -> Result<usize, BadQuote> {
        let bytes = text.as_bytes();
        fields.clear();
        loop {
            let (field, end) = self.field(bytes, at)?;
            if fields.len() <= MOST_COLUMNS {
                fields.push(field.restored(text));
            }
            match bytes.get(end) {
                None => return Ok(end),
                Some(b'\n') => return Ok(end + 1),
                Some(_) if self.delimiter == b' ' => at = end,
                Some(_) => at = end + 1,
            }
        }
    }

    /// The field at `at`, and the offset of what ends it. With spaces, that is the next field.
    #[inline]
    fn field(self, bytes: &[u8], at: usize) -> Result<(Field, usize), BadQuote> {
        let is_spaced = self.delimiter == b' ';
        let past_spaces = |from: usize| {
            let is_space = |byte: &&u8| matches!(**byte, b' ' | b'\r') || is_spaced && **byte == b'\t';
            from + bytes[from..].iter().take_while(is_space).count()
        };
        let first = if self.delimiter == b'\t' { at } else { past_spaces(at) };
        if self.has_quoting && bytes.get(first) == Some(&b'"') {
            let closing = closing_quote(bytes, first).ok_or(BadQuote(first))?;
            let end = past_spaces(closing + 1);
            let is_ended = bytes.get(end).is_none_or(|byte| [b'\n', self.delimiter].contains(byte));
            return match is_ended || is_spaced && end > closing + 1 {
                true => Ok((Field { range: first + 1..closing, is_quoted: true }, end)),
                false => Err(BadQuote(first)),
            };
        }
        let start = if is_spaced { first } else { at };
        let found = match is_spaced {
            true => memchr::memchr3(b' ', b'\t', b'\n', &bytes[start..]),
            false => memchr::memchr2(self.delimiter, b'\n', &bytes[start..]),
        };
        let end = found.map_or(bytes.len(), |length| start + length);
        let returns = bytes[start..end].iter().rev().take_while(|byte| **byte == b'\r').count();
        Ok((
            Field { range: start..end - returns, is_quoted: false },
            if is_spaced { past_spaces(end) } else { end },
        ))
    }
}

fn closing_quote(bytes: &[u8], opening: usize) -> Option<usize> {
    let mut at = opening + 1;
    loop {
        at += memchr::memchr(b'"', &bytes[at..])?;
        if bytes.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        at += 2;
    }
}

impl Field {
    /// Without the apostrophe that keeps a spreadsheet from running it.
    #[inline]
    fn restored(mut self, text: &str) -> Self {
        if text.as_bytes().get(self.range.start) == Some(&b'\'') {
            self.range.start = self.range.end - crate::formula::restored(&text[self.range.clone()]).len();
        }
        self
    }

    pub(super) fn text(&self, text: &str) -> String {
        let raw = &text[self.range.clone()];
        if self.is_quoted { raw.replace("\"\"", "\"") } else { raw.to_owned() }
    }
}

/// Whether a record holds nothing. Writers mark a real row of empty cells by quoting the first.
#[inline]
pub(super) fn is_blank(text: &str, fields: &[Field]) -> bool {
    // Old Windows programs end a file with Ctrl-Z.
    let is_empty =
        |field: &Field| text[field.range.clone()].chars().all(|c| c.is_whitespace() || c == '\u{1a}');
    let quotes_everything =
        || fields.len() > 1 && fields.iter().all(|field| field.is_quoted && field.range.is_empty());
    let is_marked = || fields[0].is_quoted && !quotes_everything();
    fields.iter().all(is_empty) && !is_marked()
}

impl Sample {
    /// The share of rows with the usual number of cells, or 0 if that is one cell.
    fn regularity(&self) -> f64 {
        let width = layout::usual_width(&self.rows);
        let regular = self.rows.iter().filter(|row| row.len() == width).count();
        if width > 1 { regular as f64 / self.rows.len() as f64 } else { 0.0 }
    }

    /// Whether this is a table aligned with spaces, rather than one column of sentences.
    fn is_columns_of_words(&self, may_be_all_words: bool) -> bool {
        let width = layout::usual_width(&self.rows);
        let body = &self.rows[self.rows.iter().take_while(|row| row.len() != width).count()..];
        let has_numbers = |column: usize| body.iter().skip(1).all(|row| is_number(&row[column]));
        // A shorter row on top is a title only if a header follows. Otherwise it names one column of text.
        let lacks_header =
            body.len() < self.rows.len() && body.iter().take(1).flatten().any(|cell| is_number(cell));
        width > 1
            && !lacks_header
            && body.iter().all(|row| row.len() == width)
            && (may_be_all_words && body.len() == self.rows.len()
                || body.len() > 1 && (0..width).any(has_numbers))
    }
}
