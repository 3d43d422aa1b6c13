//! Reading one column's cells as text, ids, numbers, lists or JSON.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Result};
use rayon::prelude::*;
use serde_json::Value;

use super::elsewhere::{Address, Elsewhere, Question};
use super::numbers::{self, Mark, Reading};
use super::{Cells, Origin, Table, Type, lists};

/// Rows that one thread converts at a time.
const BLOCK: usize = 1 << 15;

/// One column of a table. A clone shares the cells.
#[derive(Debug, Clone)]
pub struct Column {
    name: String,
    cells: Arc<Cells>,
    origin: Arc<Origin>,
    /// The rest of the column, if this is one batch of it.
    elsewhere: Option<(Arc<Elsewhere>, Address)>,
    decimal_mark: OnceLock<Option<Mark>>,
    separator: OnceLock<Option<char>>,
}

impl Column {
    pub(super) fn new(name: String, cells: Arc<Cells>, table: &Table, address: Address) -> Self {
        let (origin, elsewhere) = (table.origin.clone(), table.elsewhere.clone().map(|file| (file, address)));
        Self { name, cells, origin, elsewhere, decimal_mark: OnceLock::new(), separator: OnceLock::new() }
    }

    /// Its name, as the file spells it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How many rows it has.
    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// Whether it has no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The line that a row starts on, or its number where there are no lines.
    #[inline]
    pub fn line(&self, row: usize) -> u64 {
        self.origin.lines[row]
    }

    /// An input error that names the file and the row's line.
    pub fn error(&self, row: usize, cause: impl Into<String>, remedy: impl Into<String>) -> Error {
        self.origin.error(row, cause.into(), remedy.into())
    }

    /// A cell as it was written. A null is empty, and a list or an object is JSON.
    #[inline]
    pub fn text(&self, row: usize) -> &str {
        self.cells.text(row)
    }

    /// Every cell's [`text`](Self::text).
    pub fn texts(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.cells.texts()
    }

    /// A cell as an id: without surrounding spaces, and never empty.
    #[inline]
    pub fn id(&self, row: usize) -> Result<&str> {
        match self.text(row).trim() {
            "" => Err(self.error(
                row,
                format!("{} is empty", quoted(&self.name)),
                "Fill it in, or remove the row.",
            )),
            id => Ok(id),
        }
    }

    /// A cell without surrounding spaces, or `None` if it is empty, `NaN`, `null`, `NA` or `n/a`.
    #[inline]
    pub fn value(&self, row: usize) -> Option<&str> {
        Some(self.text(row).trim()).filter(|text| !numbers::is_missing(text))
    }

    /// A cell as a number, or `None` if it is missing. It is never NaN, but may be infinite.
    #[inline]
    pub fn number(&self, row: usize) -> Result<Option<f64>> {
        match numbers::read(self.text(row)) {
            Reading::Number(number) => Ok(Some(number)),
            Reading::Missing => Ok(None),
            Reading::Either { mark, decimal, grouped } => self.settle(row, mark, decimal, grouped).map(Some),
            Reading::Words => {
                Err(self.bad_cell(row, "isn't a number", "Write a number there, or leave it empty."))
            }
        }
    }

    /// Every cell's [`number`](Self::number). An error names the first bad row.
    pub fn numbers(&self) -> Result<Vec<Option<f64>>> {
        let mut numbers = vec![None; self.len()];
        let convert = |(block, slots): (usize, &mut [Option<f64>])| {
            (block * BLOCK..)
                .zip(slots)
                .try_for_each(|(row, slot)| self.number(row).map(|number| *slot = number))
        };
        let outcomes: Vec<Result<()>> = numbers.par_chunks_mut(BLOCK).enumerate().map(convert).collect();
        outcomes.into_iter().collect::<Result<()>>().map(|()| numbers)
    }

    /// Whether it holds at least one number, and otherwise only missing values.
    pub fn is_numeric(&self) -> bool {
        let mut readings =
            self.texts().map(numbers::read).filter(|reading| *reading != Reading::Missing).peekable();
        readings.peek().is_some() && readings.all(|reading| reading != Reading::Words)
    }

    /// `1,234` is read as the rest of its column is. With nothing to go by, only `1.234` is safe.
    fn settle(&self, row: usize, mark: Mark, decimal: f64, grouped: f64) -> Result<f64> {
        if self.cells.declared_type(row) == Some(Type::Number) {
            return Ok(decimal);
        }
        match (mark, self.decimal_mark()?) {
            (Mark::Point, Some(Mark::Point) | None) | (Mark::Comma, Some(Mark::Comma)) => Ok(decimal),
            _ => Err(self.bad_cell(
                row,
                &format!("could be {decimal} or {grouped}"),
                "Write the column with decimal points and no thousands separators.",
            )),
        }
    }

    fn decimal_mark(&self) -> Result<Option<Mark>> {
        self.decide(&self.decimal_mark, Question::DecimalMark, |cells| {
            numbers::decimal_mark(cells.iter().map(String::as_str))
        })
    }

    /// What separates the items of `cell`: the separator of the whole column's typed lists.
    fn separator_of(&self, cell: &str) -> Result<Option<char>> {
        if lists::separator(std::iter::once(cell)).is_none() {
            return Ok(None);
        }
        self.decide(&self.separator, Question::Separator, |cells| {
            lists::separator(cells.iter().map(String::as_str))
        })
    }

    /// Answers a question once, from the whole column, whichever batch of it this is.
    fn decide<T: Copy>(
        &self,
        known: &OnceLock<T>,
        question: Question,
        answer: fn(&[String]) -> T,
    ) -> Result<T> {
        if let Some(known) = known.get() {
            return Ok(*known);
        }
        let found = match &self.elsewhere {
            Some((file, address)) => answer(&file.evidence(address, question)?),
            None => answer(&question.evidence(self)),
        };
        Ok(*known.get_or_init(|| found))
    }

    /// A cell as JSON. Text that spells a list or an object, in JSON or in Python, is read as one.
    pub fn json(&self, row: usize) -> Result<Value> {
        let text = self.text(row);
        Ok(match self.cells.declared_type(row) {
            Some(Type::Null) => Value::Null,
            None if text.is_empty() => Value::Null,
            Some(Type::Number) if !numbers::fits_json(text) => text.into(),
            Some(Type::Number | Type::Boolean) => serde_json::from_str(text).unwrap_or_else(|_| text.into()),
            Some(Type::Nested) => serde_json::from_str(text).map_err(|error| {
                self.bad_cell(row, &format!("can't be read ({error})"), "Mend the value.")
            })?,
            Some(Type::Text) | None => lists::nested(text).unwrap_or_else(|| text.into()),
        })
    }

    /// A cell's items: a JSON or Python list, or text separated by line breaks, `;`, `|` or `,`.
    /// An empty cell has none, and any other value is one item.
    pub fn items(&self, row: usize) -> Result<Vec<Value>> {
        match self.json(row)? {
            Value::Null => Ok(Vec::new()),
            Value::Array(items) => Ok(items),
            Value::String(text)
                if ["['", "[\"", "[{", "[("].iter().any(|start| text.trim_start().starts_with(start)) =>
            {
                Err(self.bad_cell(row, "is a broken or shortened list", "Save the whole list, as JSON."))
            }
            Value::String(text) => Ok(lists::split(&text, self.separator_of(&text)?)),
            single => Ok(vec![single]),
        }
    }

    /// A cell's [`items`](Self::items) as text, without nulls. An object among them is JSON.
    pub fn list(&self, row: usize) -> Result<Vec<String>> {
        Ok(self.items(row)?.into_iter().filter_map(item_text).collect())
    }

    /// A cell as one text. A list of passages is joined in order, with a blank line between them.
    pub fn prose(&self, row: usize) -> Cow<'_, str> {
        self.prose_with_passages(row).0
    }

    /// The same, with the bytes of it that each passage is. A cell that is no list has none.
    pub fn prose_with_passages(&self, row: usize) -> (Cow<'_, str>, Vec<Range<usize>>) {
        match lists::nested(self.text(row)) {
            Some(Value::Array(passages)) if self.are_passages(row, &passages) => {
                let (mut text, mut places) = (String::new(), Vec::new());
                for passage in passages.into_iter().filter_map(item_text) {
                    text += if places.is_empty() { "" } else { "\n\n" };
                    places.push(text.len()..text.len() + passage.len());
                    text += &passage;
                }
                (text.into(), places)
            }
            _ => (self.text(row).into(), Vec::new()),
        }
    }

    /// Prose such as `(1, 2)` or `[3]` also parses as a list.
    fn are_passages(&self, row: usize, items: &[Value]) -> bool {
        self.cells.declared_type(row) == Some(Type::Nested)
            || self.text(row).trim_start().starts_with('[') && items.iter().all(Value::is_string)
    }

    fn bad_cell(&self, row: usize, fault: &str, remedy: &str) -> Error {
        self.error(
            row,
            format!("{} in column {} {fault}", quoted(self.text(row)), quoted(&self.name)),
            remedy,
        )
    }
}

fn item_text(item: Value) -> Option<String> {
    match item {
        Value::Null => None,
        Value::String(text) => Some(text),
        other => Some(other.to_string()),
    }
}
