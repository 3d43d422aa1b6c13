//! A document's tables as plain values, for CSV and for data frames.

use crate::document::Block;
use crate::table::Value;
use crate::{Document, Table};

/// A table with every digit and no marks. An interval's ends are two more columns.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
pub struct PlainTable {
    /// The heading that it stands under.
    pub title: String,
    /// The names of its columns.
    pub columns: Vec<String>,
    /// Text, numbers, and null for a figure that is undefined or infinite.
    pub rows: Vec<Vec<serde_json::Value>>,
}

impl Document {
    /// The main table, and then the others in their order.
    pub fn plain_tables(&self) -> Vec<PlainTable> {
        let (mut title, mut tables, main) = (&self.title, Vec::new(), self.main_table());
        for block in &self.blocks {
            if let Block::Examples { heading, is_only_on_page: false, .. } = block {
                title = heading;
            }
            match block {
                Block::Heading(text) | Block::Subheading(text) => title = text,
                Block::Table(table) | Block::Examples { table, is_only_on_page: false, .. } => {
                    let (columns, rows) = table.flattened();
                    let rows = rows.into_iter().map(|row| row.into_iter().map(json).collect()).collect();
                    let is_main = main.is_some_and(|main| std::ptr::eq(main, table));
                    let place = if is_main { 0 } else { tables.len() };
                    tables.insert(place, PlainTable { title: title.clone(), columns, rows });
                }
                _ => {}
            }
        }
        tables
    }
}

impl Table {
    /// The header and the rows, with each interval's ends in columns of their own.
    pub(crate) fn flattened(&self) -> (Vec<String>, Vec<Vec<Value>>) {
        let (mut header, mut rows) = (Vec::new(), vec![Vec::new(); self.rows.len()]);
        for (index, name) in self.header.iter().enumerate() {
            let has_interval = self.column(index).any(|cell| cell.interval.is_some());
            let ends = if has_interval { ["low", "high"].as_slice() } else { &[] };
            header.push(name.clone());
            header.extend(ends.iter().map(|end| format!("{name} {end}")));
            let has_spread = self.column(index).any(|cell| cell.spread.is_some());
            header.extend(has_spread.then(|| format!("{name} sd")));
            for (row, cell) in rows.iter_mut().zip(self.column(index)) {
                row.push(cell.value.clone());
                row.extend((0..ends.len()).map(|end| Value::Figure(cell.interval.map(|ends| ends[end]))));
                row.extend(has_spread.then_some(Value::Figure(cell.spread)));
            }
        }
        (header, rows)
    }
}

fn json(value: Value) -> serde_json::Value {
    match value {
        Value::Text(text) => text.into(),
        Value::Count(count) => count.into(),
        Value::Figure(figure) => figure.into(),
    }
}
