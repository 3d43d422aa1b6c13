//! Several versions' answers to the same items.

use falsum_commands::inputs::labels::{LabelledTable, Versions};

use super::labels::range;
use crate::args::named::{Item, Parameter};
use crate::args::prelude::*;

/// One version's table, with its name or else an empty one.
#[derive(Clone)]
pub struct Version {
    name: String,
    table: TableInput,
}

impl From<std::ffi::OsString> for Version {
    /// `NAME=PATH`, unless a file has that whole name.
    fn from(word: std::ffi::OsString) -> Self {
        let is_file = std::path::Path::new(&word).exists();
        match word.to_str().and_then(|word| word.split_once('=')).filter(|_| !is_file) {
            Some((name, path)) => Self { name: name.into(), table: path.into() },
            None => Self { name: String::new(), table: PathBuf::from(word).into() },
        }
    }
}

impl Parameter for Version {
    fn of(item: &Item) -> Result<Self> {
        let table = TableInput::of(item)?;
        Ok(match table.path().filter(|_| item.name.is_none()) {
            Some(path) => path.as_os_str().to_owned().into(),
            None => Self { name: item.name.clone().unwrap_or_default(), table },
        })
    }
}

#[derive(FromNamed, clap::Args)]
pub struct VersionFlags {
    /// For one table that holds every version: the column that names them, and perhaps which to take, the baseline first
    #[arg(long, value_name = "COLUMN[=OLD,NEW]", help_heading = HEADING)]
    versions: Option<String>,
    /// The labels are grades on this scale, to be averaged and not cut in two: 1..5 if 5 is the best, and otherwise 5..1
    #[arg(long, value_name = "WORST..BEST", value_parser = range, allow_hyphen_values = true, help_heading = HEADING)]
    grades: Option<[f64; 2]>,
}

const HEADING: &str = "Versions";

impl VersionFlags {
    pub fn is_given(&self) -> bool {
        self.versions.is_some() || self.grades.is_some()
    }

    /// `input` says how to read the first table, and so every other.
    pub fn versions(
        self,
        given: Vec<Version>,
        input: impl FnOnce(TableInput) -> Result<LabelledTable>,
    ) -> Result<Versions> {
        let named = |(Version { name, table }, place): (Version, usize)| {
            (if name.is_empty() && table.path().is_none() { format!("version {place}") } else { name }, table)
        };
        let (names, tables): (Vec<_>, Vec<_>) = given.into_iter().zip(1..).map(named).unzip();
        let mut tables = tables.into_iter();
        let input = input(required(tables.next())?)?;
        let TableInput { rows, sheet, header, .. } = input.table.clone();
        let alike = |mut table: TableInput| {
            (table.rows, table.sheet, table.header) = (rows.clone(), sheet.clone(), header);
            table
        };
        let mut versions = Versions::new(input, tables.map(alike));
        (versions.names, versions.grades) = (names, self.grades);
        if let Some(word) = self.versions {
            let (column, values) = word.split_once('=').unwrap_or((word.as_str(), ""));
            versions.column = Some(column.into());
            versions.names =
                values.split(',').map(str::trim).filter(|own| !own.is_empty()).map(Into::into).collect();
        }
        Ok(versions)
    }
}
