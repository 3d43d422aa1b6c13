//! The rows that `--by` sets apart.

use std::collections::BTreeMap;
use std::fmt;

use falsum_data::table::Table;
use falsum_evidence::wording::quoted;
use falsum_evidence::{Code, Finding, Result};
use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

/// What the rows of a slice have in common. Several columns, and their values, are joined by ` / `.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SliceKey {
    /// The column.
    pub column: String,
    /// Its value.
    pub value: String,
}

impl fmt::Display for SliceKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.column, self.value)
    }
}

/// The rows with each combination of the columns' values, in the order of those values.
pub(crate) fn of(
    table: &Table,
    by: &[String],
    findings: &mut Vec<Finding>,
) -> Result<Vec<(SliceKey, Vec<usize>)>> {
    let columns = by.iter().map(|name| table.column(name)).collect::<Result<Vec<_>>>()?;
    let (mut slices, mut values) = (BTreeMap::<Vec<&str>, Vec<usize>>::new(), Vec::new());
    for row in (0..table.len()).filter(|_| !columns.is_empty()) {
        values.clear();
        values.extend(columns.iter().map(|column| column.text(row).trim()));
        match slices.get_mut(&values) {
            Some(rows) => rows.push(row),
            None => _ = slices.insert(values.clone(), vec![row]),
        }
    }
    for (at, column) in by.iter().enumerate() {
        findings.extend(lookalikes(column, slices.keys().map(|values| values[at])));
    }
    let key = |values: Vec<&str>| SliceKey { column: by.join(" / "), value: values.join(" / ") };
    Ok(slices.into_iter().map(|(values, rows)| (key(values), rows)).collect())
}

/// Warns of two values that are probably one, typed in two ways. They stay apart, as ids would.
pub(crate) fn lookalikes<'a>(column: &str, values: impl IntoIterator<Item = &'a str>) -> Option<Finding> {
    let mut spellings = BTreeMap::new();
    let (first, second) = values.into_iter().find_map(|value| {
        let folded: String = value.trim_end_matches('.').nfkc().flat_map(char::to_lowercase).collect();
        Some((*spellings.entry(folded).or_insert(value), value)).filter(|(first, _)| *first != value)
    })?;
    let message = format!(
        "{} has both {} and {}, which make two slices. If they are one, spell them alike.",
        quoted(column),
        quoted(first),
        quoted(second)
    );
    Some(Finding::warn(Code::SimilarSlices, message))
}
