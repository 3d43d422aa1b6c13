//! How a delimited file is written. It is found once, and holds for every row.

use falsum_evidence::{Error, Result};

use super::Pieces;
use super::dialect::{Dialect, Sample};
use super::parser::Rows;
use crate::input::{Input, Reopener};
use crate::table::read::batches::BATCH_BYTES;
use crate::table::read::layout::{Layout, usual_width};
use crate::table::read::{ReadOptions, check_width, empty_file};

#[derive(Debug)]
pub(in crate::table) struct Form {
    pub(super) dialect: Dialect,
    pub(super) layout: Layout,
    /// The offset of the first row of data.
    pub(super) start: usize,
}

impl Form {
    /// The file's start settles most of it. Only TSV with quotes, and a column without a name that starts
    /// empty, need the rest.
    pub(in crate::table) fn sniff(file: &Reopener, options: &ReadOptions) -> Result<Self> {
        let mut input = file.open()?;
        let opening = opening(&mut input)?;
        let (dialect, sample) = Dialect::find(&opening, input.extension());
        let mut form = Self::new(dialect, &sample, options)?;
        if dialect.delimiter == b'\t' && !opening.starts_with('"') && starts_a_cell_with_a_quote(file)? {
            let bare = Dialect { has_quoting: false, ..dialect };
            form = form.or_bare(Self::new(bare, &bare.sample(&opening), options)?, file)?;
        }
        form.layout.padding = form.padding(file)?;
        Ok(form)
    }

    fn new(dialect: Dialect, sample: &Sample, options: &ReadOptions) -> Result<Self> {
        check_width(sample.rows.iter().map(Vec::len).max().ok_or_else(empty_file)?)?;
        // Names in quotes above rows without them are a header, whatever they look like.
        let is_marked = matches!(sample.are_quoted.as_slice(), [true, rest @ ..] if !rest.contains(&true))
            && sample.rows[0].len() >= usual_width(&sample.rows).max(2);
        let layout = match is_marked && options.header.is_none() {
            true => Layout::new(&sample.rows, 0, true),
            false => Layout::find(&sample.rows, options),
        };
        let start = layout.leading_rows().checked_sub(1).map_or(0, |last| sample.ends[last]);
        Ok(Self { dialect, layout, start })
    }

    /// Most TSV has no quoting: a line is a row, and a quote is a character like any other. It is read so
    /// if quoting fails, or joins lines that are each a whole row.
    fn or_bare(self, bare: Self, file: &Reopener) -> Result<Self> {
        let joins_lines = |form: &Self| {
            let mut joins = false;
            form.scan(file, |_, rows| {
                joins |= rows.spans_lines;
                true
            })?;
            Ok::<_, Error>(joins && form.layout.names.len() > 1)
        };
        let quoted = joins_lines(&self);
        if quoted == Ok(false) {
            return Ok(self);
        }
        match (quoted, joins_lines(&bare)) {
            (_, Ok(_)) => Ok(bare),
            (Ok(_), Err(_)) => Ok(self),
            // The reading that got further is the likelier one.
            (Err(quoted), Err(bare)) => Err(if quoted.line() < bare.line() { bare } else { quoted }),
        }
    }

    /// Those of the layout's seeming padding that stay empty to the end.
    fn padding(&self, file: &Reopener) -> Result<Vec<usize>> {
        let mut padding = self.layout.padding.clone();
        if !padding.is_empty() {
            self.scan(file, |text, rows| {
                padding.retain(|&column| {
                    rows.columns[column].iter().all(|span| text[span.range()].trim().is_empty())
                });
                !padding.is_empty()
            })?;
        }
        Ok(padding)
    }

    /// Parses the file in this form, for as long as `goes_on`.
    fn scan(&self, file: &Reopener, mut goes_on: impl FnMut(&str, &Rows) -> bool) -> Result<()> {
        let mut pieces = Pieces::new(file.open()?, self);
        while let Some((text, first_line)) = pieces.next(self)? {
            if !goes_on(&text, &Rows::parse(&text, 0, first_line, self)?) {
                break;
            }
        }
        Ok(())
    }
}

/// The first lines, up to and past any that are blank.
fn opening(input: &mut Input) -> Result<String> {
    let (mut text, mut lines) = (String::new(), Vec::new());
    while input.next_lines(&mut lines, BATCH_BYTES)?.is_some() {
        text += str::from_utf8(&lines).map_err(Error::unexpected)?;
        if !lines.trim_ascii_start().is_empty() {
            break;
        }
    }
    Ok(text)
}

fn starts_a_cell_with_a_quote(file: &Reopener) -> Result<bool> {
    let (mut input, mut lines) = (file.open()?, Vec::new());
    while input.next_lines(&mut lines, BATCH_BYTES)?.is_some() {
        if memchr::memchr_iter(b'"', &lines).any(|at| at == 0 || b"\t\n".contains(&lines[at - 1])) {
            return Ok(true);
        }
    }
    Ok(false)
}
