//! New scores, which a policy or a recalibration reads as it read those that it was fitted on.

use falsum_data::table::{Conditions, Table};
use falsum_evidence::wording::{did_you_mean, quoted};
use falsum_evidence::{Error, Finding, Result};

use super::scores::Context;
use super::{CriticColumn, Reading, ScoreWords, metrics, places, same_name};
use crate::inputs::tables::TableInput;

/// A table of critics' scores that needs no labels.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ScoredTable {
    /// The table.
    pub table: TableInput,
    /// The critics whose scores are in other tables, by name.
    pub joined: Vec<(String, TableInput)>,
    /// The column by which those tables' rows are matched.
    pub id: Option<String>,
    /// The scores that critics' own words stand for.
    pub score_words: ScoreWords,
}

impl ScoredTable {
    /// A table that holds its own scores.
    pub fn new(table: impl Into<TableInput>) -> Self {
        Self { table: table.into(), joined: Vec::new(), id: None, score_words: ScoreWords::default() }
    }

    /// Reads the table in which `critics` will be looked for.
    pub(crate) fn read(&self, critics: &[&str], findings: &mut Vec<Finding>) -> Result<Table> {
        let is_unknown = |name: &&String| !critics.iter().any(|critic| same_name(critic, name));
        if let Some(name) = self.joined.iter().map(|(name, _)| name).find(is_unknown) {
            let cause = format!("--join names {}, which the fit doesn't use", quoted(name));
            return Err(Error::usage(cause, did_you_mean(name, critics)));
        }
        let table = self.files()?.0.read_expecting(&[critics, self.id.as_deref().as_slice()].concat())?;
        findings.extend_from_slice(table.findings());
        Ok(table)
    }

    pub(crate) fn has(&self, table: &Table, critic: &str) -> bool {
        self.file_of(critic).is_some() || metrics::own_column(table, critic).is_ok()
    }

    pub(crate) fn scores(
        &self,
        table: &Table,
        critic: &str,
        reading: Reading,
        findings: &mut Vec<Finding>,
    ) -> Result<Vec<Option<f64>>> {
        let own = self.joined.iter().position(|(name, _)| same_name(name, critic));
        let joined =
            own.map(|index| self.files().map(|(_, mut joined)| joined.swap_remove(index))).transpose()?;
        let column = CriticColumn { name: critic.into(), reading, joined: joined.flatten() };
        let every_row = Conditions::default();
        let mut context = Context::new(self.id.as_deref(), &every_row, &self.score_words);
        Ok(column.read(table, &mut context, findings)?.p_stop)
    }

    fn files(&self) -> Result<(TableInput, Vec<Option<TableInput>>)> {
        places::share(&self.table, self.joined.iter().map(|(_, file)| Some(file)))
    }

    fn file_of(&self, critic: &str) -> Option<&TableInput> {
        self.joined.iter().find(|(name, _)| same_name(name, critic)).map(|(_, file)| file)
    }
}
