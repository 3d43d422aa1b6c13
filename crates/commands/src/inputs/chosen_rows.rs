//! A table cut down to the rows that `--where` keeps.

use falsum_data::table::{Conditions, Table};
use falsum_evidence::Result;

use super::tables::TableInput;

/// The table must have the conditions' columns, and a row that meets them.
pub(crate) fn read_where(input: &TableInput, columns: &[&str], conditions: &Conditions) -> Result<Table> {
    let expected: Vec<_> = columns.iter().copied().chain(conditions.columns()).collect();
    conditions.select(input.read_expecting(&expected)?)
}
