//! Keeping only the rows that have given values: `--where COLUMN=VALUE`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

use falsum_evidence::wording::{did_you_mean, listed, quoted};
use falsum_evidence::{Error, Result};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value;

use super::Table;
use super::lookup::folded;

/// A value that a row must have in a column. It is parsed from `COLUMN=VALUE`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Condition {
    column: String,
    value: String,
}

impl Condition {
    /// The column may be a dotted path. The value matches in any letter case.
    pub fn new(column: impl Into<String>, value: impl Into<String>) -> Self {
        Self { column: column.into(), value: value.into() }
    }

    /// pandas writes the whole numbers of a column with gaps as `1.0`.
    fn matches(&self, cell: &str) -> bool {
        let [wanted, cell] = [self.value.as_str(), cell].map(|text| {
            let text = text.trim();
            text.strip_suffix(".0").unwrap_or(text).chars().flat_map(char::to_lowercase)
        });
        wanted.eq(cell)
    }
}

impl FromStr for Condition {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.split_once('=').filter(|(column, _)| !column.trim().is_empty()) {
            Some((column, value)) => Ok(Self::new(column.trim(), value)),
            None => Err(Error::usage(
                format!("{} is no condition", quoted(text)),
                "Write COLUMN=VALUE, as in system=bm25.",
            )),
        }
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.column, self.value)
    }
}

/// Which rows to keep: those that have, in each column that is named, one of the values given for it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Conditions(Vec<Condition>);

impl FromIterator<Condition> for Conditions {
    fn from_iter<I: IntoIterator<Item = Condition>>(conditions: I) -> Self {
        Self(conditions.into_iter().collect())
    }
}

impl Conditions {
    /// Whether every row is kept.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The column of each condition.
    pub fn columns(&self) -> impl Iterator<Item = &str> + Clone {
        self.0.iter().map(|condition| condition.column.as_str())
    }

    /// The conditions on one column, however its name is spelt.
    pub(crate) fn on(&self, column: &str) -> Self {
        self.0.iter().filter(|condition| folded(&condition.column) == folded(column)).cloned().collect()
    }

    /// Whether a cell has any of the values.
    pub(crate) fn allow(&self, cell: &str) -> bool {
        self.0.iter().any(|condition| condition.matches(cell))
    }

    pub(crate) fn first_value(&self) -> Option<&str> {
        self.0.first().map(|condition| condition.value.as_str())
    }

    /// The conditions on columns that the table has. For Falsum's own crates.
    #[doc(hidden)]
    pub fn within(&self, table: &Table) -> Self {
        self.0
            .iter()
            .filter(|condition| !matches!(table.find(&[&condition.column]), Ok(None)))
            .cloned()
            .collect()
    }

    /// The rows of a batch that meet them. A batch of JSON Lines that lacks a column has none.
    pub(crate) fn keep(&self, table: Table) -> Result<Table> {
        if self.is_empty() {
            return Ok(table);
        }
        let mut rows: Vec<_> = (0..table.len()).collect();
        for name in self.columns() {
            let (own, column) = (self.on(name), table.find(&[name])?);
            rows.retain(|&row| column.as_ref().is_some_and(|column| own.allow(column.text(row))));
        }
        Ok(table.select(&rows))
    }

    /// The rows that meet them. A column that the table lacks is an error, and so is keeping no row. For
    /// Falsum's own crates.
    #[doc(hidden)]
    pub fn select(&self, table: Table) -> Result<Table> {
        self.columns().try_for_each(|name| table.column(name).map(drop))?;
        let kept = self.keep(table.clone())?;
        if kept.is_empty() && !self.is_empty() { Err(self.unmet(Some(&table))) } else { Ok(kept) }
    }

    /// The error for a file with no row that meets them. `sample` has some of its rows.
    pub(crate) fn unmet(&self, sample: Option<&Table>) -> Error {
        let absent = |condition: &Condition| {
            let column = sample?.column(&condition.column).ok()?;
            let values: BTreeSet<_> = column.texts().map(str::trim).collect();
            let is_absent = !values.iter().any(|value| condition.matches(value));
            is_absent.then(|| did_you_mean(&condition.value, values))
        };
        let remedy = self.0.iter().find_map(absent).unwrap_or_else(|| "Check the values of --where.".into());
        let error =
            Error::usage(format!("no row has {}", listed(self.0.iter().map(ToString::to_string))), remedy);
        match sample {
            Some(table) => error.in_file(table.name()),
            None => error,
        }
    }
}

impl Serialize for Conditions {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(ToString::to_string))
    }
}

/// The ways in which a claim's spec may write them.
#[derive(Deserialize)]
#[serde(untagged, expecting = "COLUMN=VALUE, a list of those, or a mapping of columns to values")]
enum Written {
    One(String),
    Several(Vec<String>),
    ByColumn(BTreeMap<String, Value>),
}

impl<'de> Deserialize<'de> for Conditions {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let of_column = |(column, values): (String, Value)| {
            let values = if let Value::Array(values) = values { values } else { vec![values] };
            values.into_iter().map(move |value| match value {
                Value::String(text) => format!("{column}={text}"),
                other => format!("{column}={other}"),
            })
        };
        let texts = match Written::deserialize(deserializer)? {
            Written::One(text) => vec![text],
            Written::Several(texts) => texts,
            Written::ByColumn(columns) => columns.into_iter().flat_map(of_column).collect(),
        };
        texts.iter().map(|text| text.parse::<Condition>()).collect::<Result<_>>().map_err(de::Error::custom)
    }
}
