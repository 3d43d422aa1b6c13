//! Reading a table that is too large to hold, a batch of rows at a time.

use falsum_evidence::{Error, Result};

use super::{ReadOptions, delimited, is_fenced, json, parquet};
use crate::input::{Input, Kind};
use crate::table::Table;

/// About how many bytes of text make a batch.
const BATCH_BYTES: usize = 4 << 20;

/// The rows in order, as one or more tables. Parquet, JSON Lines and delimited text are streamed, and
/// other formats come whole. A batch of JSON Lines has only the columns that its own rows have, and a
/// finding may come with several batches. There is always a batch or an error, and nothing follows an error.
pub fn batches(input: Input, options: &ReadOptions) -> Result<impl Iterator<Item = Result<Table>> + use<>> {
    with_quoting(input, options, None)
}

/// The same, where the caller may know whether TSV has quoting.
pub(super) fn with_quoting(
    input: Input,
    options: &ReadOptions,
    has_quoting: Option<bool>,
) -> Result<impl Iterator<Item = Result<Table>> + use<>> {
    let name = input.name().to_owned();
    let mut source = Some(match input.kind() {
        Kind::Parquet => {
            Source::Parquet(Box::new(parquet::Stream::open(input).map_err(|error| error.in_file(&name))?))
        }
        _ if options.rows.is_none() && is_json_lines(&input) => Source::Lines(Box::new(input)),
        _ if is_delimited(&input) => {
            Source::Delimited(Box::new((input, delimited::Stream::new(options, has_quoting))))
        }
        _ => Source::Whole(Some(Table::from_input(input, options)?)),
    });
    let mut is_first = true;
    Ok(std::iter::from_fn(move || {
        let batch = source.as_mut()?.next_batch().map_err(|error| error.in_file(&name)).transpose();
        source.take_if(|_| !matches!(batch, Some(Ok(_))));
        let was_first = std::mem::take(&mut is_first);
        batch.or_else(|| was_first.then(|| Ok(Table::new(&name))))
    }))
}

enum Source {
    Parquet(Box<parquet::Stream>),
    Lines(Box<Input>),
    Delimited(Box<(Input, delimited::Stream)>),
    Whole(Option<Table>),
}

impl Source {
    fn next_batch(&mut self) -> Result<Option<Table>> {
        match self {
            Self::Parquet(stream) => stream.next_batch(),
            Self::Lines(input) => next_lines(input),
            Self::Delimited(both) => {
                let (input, stream) = &mut **both;
                let (known, mut batch) = (input.findings().len(), stream.next_batch(input, BATCH_BYTES)?);
                if let Some(batch) = &mut batch {
                    batch.findings.extend(input.findings().into_iter().skip(known));
                }
                Ok(batch)
            }
            Self::Whole(table) => Ok(table.take()),
        }
    }
}

fn next_lines(input: &mut Input) -> Result<Option<Table>> {
    let (mut lines, known) = (Vec::new(), input.findings().len());
    while let Some(first_line) = input.next_lines(&mut lines, BATCH_BYTES)? {
        let mut batch =
            json::read_lines(input.name(), str::from_utf8(&lines).map_err(Error::unexpected)?, first_line)?;
        if !batch.is_empty() {
            batch.findings.extend(input.findings().into_iter().skip(known));
            return Ok(Some(batch));
        }
    }
    Ok(None)
}

pub(super) fn is_delimited(input: &Input) -> bool {
    input.kind() == Kind::Text && !input.looks_like_json() && !is_fenced(input)
}

/// Whether a whole object stands on the first line, with another after it.
fn is_json_lines(input: &Input) -> bool {
    let mut lines =
        input.head().split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
    let (first, second) = (lines.next().unwrap_or_default(), lines.next());
    first.starts_with(b"{\"")
        && second.map_or(matches!(input.extension(), "jsonl" | "ndjson"), |second| {
            first.ends_with(b"}") && second.starts_with(b"{")
        })
}
