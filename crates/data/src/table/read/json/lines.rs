//! JSON Lines: an object on each line.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use falsum_evidence::{Error, Result};
use rayon::prelude::*;

use super::shape::Shape;
use super::{Reader, uniform, values};
use crate::input::Input;
use crate::json::standard;
use crate::table::read::batches::BATCH_BYTES;
use crate::table::read::check_width;
use crate::table::{ReadOptions, Table};

/// Whether a whole object stands on the first line, with another after it.
pub(in crate::table::read) fn is_json_lines(input: &Input) -> bool {
    let mut lines =
        input.head().split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
    let (first, second) = (lines.next().unwrap_or_default(), lines.next());
    first.starts_with(b"{\"")
        && second.map_or(matches!(input.extension(), "jsonl" | "ndjson"), |second| {
            first.ends_with(b"}") && second.starts_with(b"{")
        })
}

/// Some whole lines, with the columns that their own rows have.
pub(in crate::table::read) fn read(file: &Path, text: String, first_line: u64) -> Result<Table> {
    if let Some(rows) = uniform::Rows::parse(&text, first_line) {
        return Ok(rows.table(file, text));
    }
    let moved = |error: Error| {
        Error::input(error.cause(), error.remedy()).at_line(first_line - 1 + error.line().unwrap_or(1))
    };
    let text = standard(&text).map_err(moved)?;
    let rows = values(&text).map_err(moved)?;
    Reader::new(&text, first_line).table(file, Shape::Rows(rows), &ReadOptions::default())
}

/// The file's columns. Any line may bring a new one, so all are read.
pub(in crate::table::read) fn names(input: Input) -> Result<Vec<String>> {
    let file = input.name().to_owned();
    let names_in = |piece: Result<(String, u64)>| -> Result<Vec<String>> {
        let (text, first_line) = piece?;
        Ok(read(&file, text, first_line)?.columns.into_iter().map(|(name, _)| name).collect())
    };
    let mut found: Vec<_> =
        pieces(input).enumerate().par_bridge().map(|(number, piece)| (number, names_in(piece))).collect();
    found.sort_unstable_by_key(|(number, _)| *number);
    let (mut names, mut seen) = (Vec::new(), HashSet::new());
    for (_, in_piece) in found {
        names.extend(in_piece?.into_iter().filter(|name| seen.insert(name.clone())));
    }
    check_width(names.len()).map(|()| names)
}

/// The rows in order, under the file's [`names`].
pub(in crate::table::read) fn batches(
    input: Input,
    names: Arc<[String]>,
) -> impl Iterator<Item = Result<Table>> + Send {
    let file = input.name().to_owned();
    pieces(input).map(move |piece| {
        let (text, first_line) = piece?;
        read(&file, text, first_line)?.with_columns(&names)
    })
}

/// Whole lines, with the number of the first. Nothing follows an error.
fn pieces(input: Input) -> impl Iterator<Item = Result<(String, u64)>> + Send {
    let mut input = Some(input);
    std::iter::from_fn(move || {
        let mut lines = Vec::with_capacity(BATCH_BYTES + BATCH_BYTES / 16);
        let first_line = input.as_mut()?.next_lines(&mut lines, BATCH_BYTES).transpose();
        input.take_if(|_| !matches!(first_line, Some(Ok(_))));
        Some(first_line?.and_then(|line| Ok((String::from_utf8(lines).map_err(Error::unexpected)?, line))))
    })
}
