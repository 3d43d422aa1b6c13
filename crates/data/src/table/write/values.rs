//! Whole columns as JSON values, for a caller that holds its tables in another language.

use falsum_evidence::Result;
use serde_json::Value;

use super::types;
use crate::table::{CellsBuilder, Table, Type};

impl Table {
    /// Adds a column of any values, or replaces the one of that name. It holds what Parquet's would.
    pub fn set_values(&mut self, name: &str, values: impl IntoIterator<Item = Value>) -> Result<()> {
        let mut cells = CellsBuilder::default();
        for value in values {
            match value.as_f64().filter(|_| value.is_f64()) {
                Some(float) => cells.push_float(float),
                None => cells.push_json(&value),
            }
        }
        self.set(name, cells)
    }

    /// Each column's name and values, as a file of JSON would have them.
    pub fn values(&self) -> Result<Vec<(String, Vec<Value>)>> {
        let value = |(text, kind): (&str, &Type)| match kind {
            Type::Null => Value::Null,
            Type::Text => text.into(),
            _ => text.parse().unwrap_or_else(|_| text.into()),
        };
        let columns = self.distinct_names().into_iter().zip(self.all_cells()?).map(|(name, cells)| {
            let values = cells.texts().zip(&*types::of(&name, &cells)).map(value).collect();
            (name, values)
        });
        Ok(columns.collect())
    }
}
