//! JSON Lines as one program writes them: each line has the same keys, with the same text between its
//! values. Only the values are then scanned, and a cell is a span of the file's own text. This is where a
//! large run's time goes. Lines of any other kind, and all faults, are left to the general reader.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::node::Node;
use crate::json::{DEEPEST, standard};
use crate::table::cells::{Cells, Span};
use crate::table::{MOST_COLUMNS, Origin, Store, Table, Type};

pub(super) struct Rows {
    columns: Vec<Column>,
    lines: Vec<u64>,
    /// The strings that had escapes, as they read. They go after the text.
    unescaped: String,
}

struct Column {
    name: String,
    /// What stands before its value in each line, such as `, "score": `.
    lead: Box<[u8]>,
    spans: Vec<Span>,
    types: Vec<Type>,
}

impl Rows {
    /// `None` unless every line that isn't empty is like the first.
    pub(super) fn parse(text: &str, first_line: u64) -> Option<Self> {
        let first = text.lines().find(|line| !line.is_empty())?;
        let (mut rows, closing) = Self::like(first, text.len() / first.len())?;
        let (bytes, mut at, mut line) = (text.as_bytes(), 0, first_line);
        while at < bytes.len() {
            if bytes[at] == b'{' {
                at = rows.push_row(text, at)?;
                at += bytes[at..].starts_with(closing).then_some(closing.len())?;
                rows.lines.push(line);
            }
            at += match bytes[at..] {
                [] | [b'\n', ..] => 1,
                [b'\r', b'\n', ..] => 2,
                _ => return None,
            };
            line += 1;
        }
        Some(rows)
    }

    /// Room for about `count` rows like this one, and what stands after its last value.
    fn like(line: &str, count: usize) -> Option<(Self, &[u8])> {
        let fields = serde_json::from_str::<Node>(line).ok()?.fields().ok()?;
        let distinct = fields.iter().map(|(name, _)| name).collect::<HashSet<_>>().len();
        (distinct == fields.len() && (1..=MOST_COLUMNS).contains(&distinct)).then_some(())?;
        let mut end = 0;
        let columns = fields.into_iter().map(|(name, value)| {
            let start = value.text().as_ptr().addr() - line.as_ptr().addr();
            let lead = line.as_bytes()[end..start].into();
            end = start + value.text().len();
            Column { name, lead, spans: Vec::with_capacity(count), types: Vec::with_capacity(count) }
        });
        let rows =
            Self { columns: columns.collect(), lines: Vec::with_capacity(count), unescaped: String::new() };
        Some((rows, &line.as_bytes()[end..]))
    }

    /// Takes the values of the row at `start`, and returns where the last one ends.
    #[inline]
    fn push_row(&mut self, text: &str, start: usize) -> Option<usize> {
        let (bytes, mut at) = (text.as_bytes(), start);
        for column in &mut self.columns {
            at += bytes[at..].starts_with(&column.lead).then_some(column.lead.len())?;
            let (kind, cell, end) = match bytes.get(at)? {
                b'"' if let Some(quote) = plain_string_end(bytes, at + 1) => {
                    (Type::Text, at + 1..quote, quote + 1)
                }
                b'-' | b'0'..=b'9' => number_end(bytes, at).map(|end| (Type::Number, at..end, end))?,
                _ => other_value(text, start, at, &mut self.unescaped)?,
            };
            column.spans.push(Span::new(cell));
            column.types.push(kind);
            at = end;
        }
        Some(at)
    }

    pub(super) fn table(self, file: &Path, mut text: String) -> Table {
        text.reserve_exact(self.unescaped.len());
        let text = Arc::new(text + &self.unescaped);
        let columns = self.columns.into_iter().map(|Column { name, spans, types, .. }| {
            (name, Store::from(Cells { text: text.clone(), spans, types: Some(types) }))
        });
        Table::of(Origin::lines(file, self.lines), columns.collect())
    }
}

/// The closing quote of a string without escapes, whose content starts at `start`.
#[inline]
fn plain_string_end(bytes: &[u8], start: usize) -> Option<usize> {
    let end = start + bytes[start..].iter().position(|byte| matches!(byte, b'"' | b'\\' | ..b' '))?;
    (bytes[end] == b'"').then_some(end)
}

/// The end of a number, by the grammar of RFC 8259.
#[inline]
fn number_end(bytes: &[u8], start: usize) -> Option<usize> {
    let digits = |from: usize| {
        let count = bytes[from..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then_some(from + count)
    };
    let whole = start + usize::from(bytes[start] == b'-');
    let mut end = if bytes.get(whole) == Some(&b'0') { whole + 1 } else { digits(whole)? };
    if bytes.get(end) == Some(&b'.') {
        end = digits(end + 1)?;
    }
    if let Some(b'e' | b'E') = bytes.get(end) {
        end = digits(end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-'))))?;
    }
    Some(end)
}

/// The type, the cell and the end of any other value at `at`, in the row that starts at `row`.
fn other_value(
    text: &str,
    row: usize,
    at: usize,
    unescaped: &mut String,
) -> Option<(Type, Range<usize>, usize)> {
    let node = serde_json::Deserializer::from_str(&text[at..]).into_iter::<Node>().next()?.ok()?;
    let (value, end) = (node.text(), at + node.text().len());
    (value.as_ptr() == text[at..].as_ptr() && !value.contains('\n')).then_some(())?;
    let may_be_too_deep = || memchr::memchr2_iter(b'[', b'{', value.as_bytes()).count() >= DEEPEST;
    let cell = match node.kind() {
        Type::Null => 0..0,
        Type::Text => {
            let start = text.len() + unescaped.len();
            unescaped.push_str(&node.string().ok()?);
            start..text.len() + unescaped.len()
        }
        Type::Nested if may_be_too_deep() && standard(&text[row..end]).is_err() => return None,
        _ => at..end,
    };
    Some((node.kind(), cell, end))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::table::ReadOptions;

    fn contents(table: &Table) -> Vec<(String, u64, String, Option<Type>)> {
        let cells = table.columns.iter().map(|(name, store)| (name, store.cells().unwrap()));
        let rows = cells.flat_map(|(name, cells)| {
            let cell =
                move |row| (name.clone(), table.line(row), cells.text(row).into(), cells.declared_type(row));
            (0..table.len()).map(cell)
        });
        rows.collect()
    }

    proptest! {
        #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn what_is_taken_reads_as_the_general_reader_has_it(
            value in r#"-?[01]{0,2}(\.[05]{0,2})?([eE][+-]?1?)?|"(a|é|\t|\\n|\\u00e9|\\ud800|\\|"){0,3}"| ?(null|true|NaN|\[1,\n?\[\]\]|\{"k": "v"\})"#,
            end in "\r?\n{0,2}",
        ) {
            let text = format!("{{\"a\": 1, \"b\": \"x\"}}\n\n{{\"a\": {value}, \"b\": {value}}}{end}");
            let general = super::super::read(Path::new("t"), &text, "jsonl", &ReadOptions::default());
            match Rows::parse(&text, 1) {
                Some(rows) => prop_assert_eq!(contents(&rows.table(Path::new("t"), text)), contents(&general.unwrap())),
                None => prop_assert!(general.is_err() || value.contains(['N', '\n']) || value.starts_with(' ') || end == "\r"),
            }
        }
    }
}
