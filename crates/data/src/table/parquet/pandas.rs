//! pandas stores an index of evenly spaced integers in the footer alone, and in no column.

use std::ops::Range;

use falsum_evidence::Result;
use serde_json::Value;

use crate::table::{Cells, CellsBuilder, Type};

/// A `RangeIndex` that has a name. One without a name only numbers the rows.
#[derive(Debug)]
pub(super) struct RangeIndex {
    pub(super) name: String,
    start: i128,
    step: i128,
}

impl RangeIndex {
    /// The index in the footer's `pandas` note. Like pyarrow, this ignores one of another length, which a
    /// tool leaves behind when it filters the rows and keeps the note.
    pub(super) fn find(note: &str, rows: usize) -> Option<Self> {
        let note: Value = serde_json::from_str(note).ok()?;
        let index = note["index_columns"].as_array()?.iter().find(|index| index["kind"] == "range")?;
        let [start, stop, step] = ["start", "stop", "step"].map(|key| index[key].as_i64().map(i128::from));
        let (name, start, stop, step) = (index["name"].as_str()?.to_owned(), start?, stop?, step?);
        let length = (stop - start + step - step.signum()).checked_div(step)?.max(0);
        (length == rows as i128).then_some(Self { name, start, step })
    }

    pub(super) fn cells(&self, rows: Range<usize>) -> Result<Cells> {
        let mut cells = CellsBuilder::default();
        rows.for_each(|row| cells.push(Type::Number, self.start + self.step * row as i128));
        cells.finish()
    }
}
