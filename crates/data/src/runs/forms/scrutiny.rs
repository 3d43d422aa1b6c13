//! The columns of a table that aren't scored, but can show that it could be read in another way.

use std::hash::BuildHasher;
use std::path::PathBuf;

use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Result};
use foldhash::fast::FixedState;

use super::columns::{Columns, Header};
use super::queries::QueryCheck;
use super::systems::{Systems, may_name_systems};
use super::{Forms, Role};
use crate::table::{Conditions, Table};

/// Two files whose first rows agree this far are taken to be one.
const COMPARED_ROWS: usize = 256;

/// Which cells a file's documents and numbers were taken from.
pub(super) struct Source {
    file: PathBuf,
    /// A hash of the header, and of the chosen columns' names and first cells.
    content: u64,
    value: Option<String>,
}

/// Chooses the rows of each batch, and checks them before they are read.
pub(super) struct Scrutiny {
    conditions: Conditions,
    /// The first batch, until some row is kept.
    unmet: Option<Table>,
    queries: Option<QueryCheck>,
    systems: Vec<(String, Systems)>,
}

impl Forms<'_> {
    /// `first` is the file's first batch.
    pub(super) fn scrutiny(&mut self, first: &Table, columns: &Columns, role: Role) -> Result<Scrutiny> {
        let options = self.options;
        self.refuse_own_gold(first, columns, role)?;
        let names: Vec<_> = first.names().into_iter().map(str::to_owned).collect();
        let header = Header { names: &names, has: &|name| matches!(first.find(&[name]), Ok(Some(_))) };
        self.used_names.extend(options.conditions.columns().filter(|name| (header.has)(name)));
        let is_key_named = options.query_column.as_deref().is_some_and(header.has);
        let systems =
            columns.systems.iter().filter(|name| first.column(name).is_ok_and(|it| may_name_systems(&it)));
        Ok(Scrutiny {
            conditions: options.conditions.within(first),
            unmet: Some(first.clone()),
            queries: if is_key_named { None } else { QueryCheck::new(&header, columns) },
            systems: systems.map(|name| (name.clone(), Systems::default())).collect(),
        })
    }

    /// One table can be both the qrels and the run, but not by the same cells.
    fn refuse_own_gold(&mut self, table: &Table, columns: &Columns, role: Role) -> Result<()> {
        let (queries, documents) = (table.column(&columns.query)?, table.column(&columns.documents)?);
        let cells: Vec<_> = queries.texts().zip(documents.texts()).take(COMPARED_ROWS).collect();
        let own = Source {
            file: table.name().to_owned(),
            content: FixedState::default().hash_one((table.names(), documents.name(), cells)),
            value: columns.value.as_ref().map(|(name, _)| name.clone()),
        };
        if role == Role::Qrels {
            self.gold = Some(own);
            return Ok(());
        }
        // Two files of just queries and documents may be a golden set and a perfect run.
        let is_own_gold = self.gold.as_ref().is_some_and(|gold| {
            gold.content == own.content
                && (gold.value.is_none() || gold.value == own.value && gold.file == own.file)
                && (gold.file == own.file || table.names().len() > 2)
        });
        if !is_own_gold {
            return Ok(());
        }
        Err(Error::usage(
            format!("the column {} would be scored against itself", quoted(documents.name())),
            "Name the relevant documents with --gold-column, and the retrieved ones with --retrieved-column.",
        ))
    }
}

impl Scrutiny {
    /// The rows of a batch that are to be read.
    pub fn admit(&mut self, batch: Table, columns: &Columns) -> Result<Table> {
        let batch = self.conditions.keep(batch)?;
        if !batch.is_empty() {
            self.unmet = None;
        }
        if let Some(queries) = &mut self.queries {
            queries.check(&batch)?;
        }
        for (name, systems) in &mut self.systems {
            let Ok(cells) = batch.column(name) else { continue };
            let queries = batch.column(&columns.query)?;
            let ranks = columns.rank.as_ref().and_then(|name| batch.column(name).ok());
            for row in 0..batch.len() {
                let rank = ranks.as_ref().and_then(|ranks| ranks.number(row).ok().flatten());
                systems.meet(
                    name,
                    [queries.text(row).trim(), cells.text(row).trim()],
                    rank,
                    batch.line(row),
                )?;
            }
        }
        Ok(batch)
    }

    pub fn finish(self) -> Result<()> {
        self.unmet.map_or(Ok(()), |first| Err(self.conditions.unmet(Some(&first))))
    }
}
