//! A whole experiment: several systems on several collections, perhaps with several seeds each.

mod figures;
mod reader;

use std::path::{Path, PathBuf};

use falsum_data::suite::{COLUMNS, Suite};
use falsum_evidence::Result;
use serde::Serialize;

pub use figures::{SuiteFigures, SuiteSystem};
pub(crate) use reader::{SuiteReader, condensed};

use super::tables::TableInput;

/// A table with one row a run, or a folder of `SYSTEM/COLLECTION.run` and `qrels/COLLECTION.txt`.
///
/// The table has the columns `collection`, `qrels`, `system`, `run` and, if wanted, `seed`. Its paths start from
/// its own folder, or for a table in memory from the working directory.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SuiteInput {
    table: TableInput,
    /// The system that comes first, in place of the table's first or the folder's first by name.
    pub baseline: Option<String>,
}

impl SuiteInput {
    /// A table or a folder.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        TableInput::file(path.into()).into()
    }

    /// What reports call it.
    pub fn name(&self) -> String {
        self.table.name()
    }

    fn read(&self) -> Result<Suite> {
        let mut suite = match self.table.path() {
            Some(path) => Suite::read(path)?,
            None => Suite::of_table(&self.table.read_expecting(&COLUMNS)?, Path::new(""))?,
        };
        self.baseline.iter().try_for_each(|name| suite.lead_with(name))?;
        Ok(suite)
    }
}

impl From<TableInput> for SuiteInput {
    fn from(table: TableInput) -> Self {
        Self { table, baseline: None }
    }
}

/// What a suite holds, and what it lacks.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Contents {
    /// The table or the folder.
    pub suite: String,
    /// How many queries were scored, over all the collections.
    pub queries: usize,
    /// The collections, in the suite's order.
    pub collections: Vec<Collection>,
    /// The runs that it lacks.
    pub missing_cells: Vec<MissingCell>,
}

/// Queries that are judged together.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Collection {
    /// Its name.
    pub name: String,
    /// Its judgements, as the suite names them.
    pub qrels: String,
    /// How many queries were scored.
    pub queries: usize,
}

/// A run that the suite lacks.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct MissingCell {
    /// The system's name.
    pub system: String,
    /// The collection's name.
    pub collection: String,
    /// The seed, unless the run would have none.
    pub seed: Option<String>,
}
