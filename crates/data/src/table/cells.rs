//! How a column is stored: spans of one shared text, so that a cell costs eight bytes.

use std::fmt::{Display, LowerExp, Write};
use std::ops::Range;
use std::sync::Arc;

use falsum_evidence::{Error, Result};

/// What a cell's source said that it was. A cell of any type is kept as the text that spells it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Type {
    Null,
    Text,
    Number,
    Boolean,
    /// A list or an object, as JSON.
    Nested,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Span {
    start: u32,
    end: u32,
}

impl Span {
    /// The caller sees to it that the text is under 4 GiB.
    pub(super) fn new(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32 }
    }

    pub(super) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Debug, Default)]
pub(super) struct Cells {
    pub(super) text: Arc<String>,
    pub(super) spans: Vec<Span>,
    /// `None` for delimited text, which has no types.
    pub(super) types: Option<Vec<Type>>,
}

impl Cells {
    pub(super) fn len(&self) -> usize {
        self.spans.len()
    }

    #[inline]
    pub(super) fn text(&self, row: usize) -> &str {
        &self.text[self.spans[row].range()]
    }

    pub(super) fn texts(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.spans.iter().map(|span| &self.text[span.range()])
    }

    pub(super) fn declared_type(&self, row: usize) -> Option<Type> {
        self.types.as_ref().map(|types| types[row])
    }

    pub(super) fn select(&self, rows: &[usize]) -> Self {
        Self {
            text: self.text.clone(),
            spans: rows.iter().map(|&row| self.spans[row]).collect(),
            types: self.types.as_ref().map(|types| rows.iter().map(|&row| types[row]).collect()),
        }
    }
}

/// Typed cells, added one at a time.
#[derive(Debug, Default)]
pub(super) struct CellsBuilder {
    text: String,
    spans: Vec<Span>,
    types: Vec<Type>,
}

impl CellsBuilder {
    pub(super) fn len(&self) -> usize {
        self.spans.len()
    }

    pub(super) fn push(&mut self, kind: Type, value: impl Display) {
        let start = self.text.len();
        write!(self.text, "{value}").expect("writing to a string can't fail");
        self.spans.push(Span::new(start..self.text.len()));
        self.types.push(kind);
    }

    /// [`push`](Self::push), without the cost of formatting.
    #[inline]
    pub(super) fn push_str(&mut self, kind: Type, text: &str) {
        let start = self.text.len();
        self.text.push_str(text);
        self.spans.push(Span::new(start..self.text.len()));
        self.types.push(kind);
    }

    /// Adds a float by its shortest spelling. A whole one has no `.0`, since it may be an id.
    #[inline]
    pub(super) fn push_float<F: Into<f64> + Display + LowerExp + zmij::Float + Copy>(&mut self, value: F) {
        match value.into().abs() {
            // For these zmij writes no exponent, and is several times as fast as `Display`.
            1e-4..1e12 => {
                let mut buffer = zmij::Buffer::new();
                let text = buffer.format_finite(value);
                self.push_str(Type::Number, text.strip_suffix(".0").unwrap_or(text));
            }
            size if size.is_nan() => self.push(Type::Null, ""),
            size if size == 0.0 || (1e-5..1e16).contains(&size) => self.push(Type::Number, value),
            _ => self.push(Type::Number, format_args!("{value:e}")),
        }
    }

    /// Makes room for more cells and their text, so that a lack of memory is an error and not an abort.
    pub(super) fn reserve(&mut self, cells: usize, bytes: usize) -> Result<()> {
        let spans = self.text.try_reserve(bytes).and_then(|()| self.spans.try_reserve(cells));
        spans.and_then(|()| self.types.try_reserve(cells)).map_err(|_| {
            Error::input("its cells don't fit in memory", "Split the table, or allow more memory.")
        })
    }

    pub(super) fn push_json(&mut self, value: &serde_json::Value) {
        use serde_json::Value;
        match value {
            Value::Null => self.push(Type::Null, ""),
            Value::Bool(value) => self.push(Type::Boolean, value),
            Value::Number(number) => self.push(Type::Number, number),
            Value::String(text) => self.push(Type::Text, text),
            nested => self.push(Type::Nested, nested),
        }
    }

    /// Adds nulls until there are `rows` cells.
    pub(super) fn pad(&mut self, rows: usize) {
        self.spans.resize(rows.max(self.len()), Span::default());
        self.types.resize(self.len(), Type::Null);
    }

    pub(super) fn finish(mut self) -> Result<Cells> {
        if u32::try_from(self.text.len()).is_err() {
            return Err(Error::input("a column holds more than 4 GiB of text", "Split the table."));
        }
        self.text.shrink_to_fit();
        Ok(Cells { text: Arc::new(self.text), spans: self.spans, types: Some(self.types) })
    }
}
