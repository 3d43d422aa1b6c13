//! JSON documents and JSON Lines.

pub(super) mod lines;
mod node;
mod shape;
mod uniform;

use std::path::Path;

use falsum_evidence::{Error, Result};

use super::ReadOptions;
use super::records::Records;
use crate::input::count_lines;
use crate::json::{standard, syntax_error};
use crate::table::{Table, Type};
use node::Node;
use shape::Shape;

/// The column that holds the keys of `{id: …}`.
const ID: &str = "id";
/// The column that holds values that have no name.
const VALUE: &str = "value";

pub(super) fn read(file: &Path, text: &str, extension: &str, options: &ReadOptions) -> Result<Table> {
    let text = standard(text)?;
    let values = values(&text)?;
    let is_lines = matches!(extension, "jsonl" | "ndjson");
    let shape = match (values.as_slice(), &options.rows) {
        ([document], Some(path)) => Shape::of(shape::descend(*document, path)?, options)?,
        ([document], None) if !is_lines || document.is_list() => Shape::of(*document, options)?,
        (_, Some(path)) => {
            let lists =
                values.iter().map(|value| shape::descend(*value, path)).collect::<Result<Vec<_>>>()?;
            Shape::Rows(
                lists
                    .into_iter()
                    .flat_map(|list| if list.is_list() { list.items() } else { vec![list] })
                    .collect(),
            )
        }
        (_, None) => Shape::Rows(values),
    };
    Reader::new(&text, 1).table(file, shape, options)
}

fn values(text: &str) -> Result<Vec<Node<'_>>> {
    let text = text.trim_end();
    let (mut stream, mut values) = (serde_json::Deserializer::from_str(text).into_iter::<Node>(), Vec::new());
    while let Some(value) = stream.next() {
        let is_lines = || values.last().is_some_and(|last: &Node| !last.text().contains('\n'));
        match value {
            Ok(value) => values.push(value),
            Err(error) if is_lines() => return Err(unfinished_row(text, stream.byte_offset(), &error)),
            Err(error) => return Err(syntax_error(&error)),
        }
    }
    Ok(values)
}

/// The parser runs on past the end of a row that was cut short, and would blame a later line.
fn unfinished_row(text: &str, start: usize, error: &serde_json::Error) -> Error {
    let line = 1 + count_lines(&text.as_bytes()[..start]);
    if error.line() as u64 > line {
        return Error::input("the JSON row doesn't end on its line", "Mend the row, or remove it.")
            .at_line(line);
    }
    syntax_error(error)
}

struct Reader<'a> {
    text: &'a str,
    /// An offset and its line. Rows come in order, so each count goes on from the one before.
    counted: (usize, u64),
    records: Records,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str, first_line: u64) -> Self {
        Self { text, counted: (0, first_line), records: Records::default() }
    }

    fn table(mut self, file: &Path, shape: Shape<'a>, options: &ReadOptions) -> Result<Table> {
        match shape {
            Shape::Rows(rows) if rows.first().is_some_and(|row| row.is_list()) => {
                rows.into_iter().try_for_each(|row| self.row(row, |records| by_position(records, row)))?;
                return self.records.finish_grid(file, options);
            }
            Shape::Rows(rows) => {
                let has_objects = rows.iter().any(|row| row.is_object());
                rows.into_iter().try_for_each(|row| match has_objects && !row.is_object() {
                    true => self.row(row, |_| {
                        Err(Error::input(
                            "this row isn't an object, as the others are",
                            "Mend it or remove it.",
                        ))
                    }),
                    false => self.row(row, |records| by_name(records, row)),
                })?;
            }
            Shape::Keyed(fields) => {
                fields
                    .into_iter()
                    .try_for_each(|(key, row)| self.row(row, |records| keyed(records, &key, row)))?;
            }
            Shape::Columns(columns) => {
                for (index, first) in columns[0].1.iter().enumerate() {
                    let cells = columns.iter().map(|(name, values)| (name, values[index]));
                    self.row(*first, |records| fill(records, cells))?;
                }
            }
            Shape::Split(names, rows) => {
                let names = names.into_iter().map(Node::string).collect::<Result<Vec<_>>>()?;
                rows.into_iter().try_for_each(|row| self.row(row, |records| under(records, &names, row)))?;
            }
        }
        self.records.finish(file)
    }

    fn row(&mut self, node: Node<'a>, fill: impl FnOnce(&mut Records) -> Result<()>) -> Result<()> {
        let offset = node.text().as_ptr().addr() - self.text.as_ptr().addr();
        let line = self.counted.1 + count_lines(&self.text.as_bytes()[self.counted.0..offset]);
        self.counted = (offset, line);
        self.records.start_row(line);
        fill(&mut self.records).map_err(|error| error.at_line(line))
    }
}

fn fill<'a, S: AsRef<str>>(
    records: &mut Records,
    cells: impl IntoIterator<Item = (S, Node<'a>)>,
) -> Result<()> {
    cells.into_iter().try_for_each(|(name, value)| value.push_to(records.cell(name.as_ref())?))
}

fn by_name(records: &mut Records, row: Node) -> Result<()> {
    if row.is_object() { fill(records, row.fields()?) } else { fill(records, [(VALUE, row)]) }
}

fn by_position(records: &mut Records, row: Node) -> Result<()> {
    if !row.is_list() {
        return Err(Error::input("this row isn't a list, as the first is", "Mend it or remove it."));
    }
    row.items()
        .into_iter()
        .enumerate()
        .try_for_each(|(position, value)| value.push_to(records.cell_at(position)?))
}

fn under(records: &mut Records, names: &[String], row: Node) -> Result<()> {
    let values = row.items();
    if values.len() != names.len() {
        let cause = format!("the row has {} values for {} columns", values.len(), names.len());
        return Err(Error::input(cause, "Give it one value a column."));
    }
    fill(records, names.iter().zip(values))
}

/// A row's own `id` field takes the place of its key.
fn keyed(records: &mut Records, key: &str, row: Node) -> Result<()> {
    if !row.fields()?.iter().any(|(name, _)| name == ID) {
        records.cell(ID)?.push(Type::Text, key);
    }
    by_name(records, row)
}
