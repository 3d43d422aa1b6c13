//! Finding a column by what the user typed.

use std::collections::{BTreeSet, HashMap};

use falsum_evidence::wording::{did_you_mean, listed, quoted};
use falsum_evidence::{Error, Result};
use serde_json::Value;

use super::elsewhere::{Address, Question};
use super::{CellsBuilder, Column, Store, Table, Type};

/// How many rows are searched for nested names to suggest.
const SUGGESTION_ROWS: usize = 3;

/// A name without its letter case, spaces, underscores and hyphens.
pub(super) fn folded(name: &str) -> String {
    let mut name = name.to_lowercase();
    name.retain(|c| !c.is_whitespace() && !matches!(c, '_' | '-'));
    name
}

impl Table {
    /// The column of this name in any letter case, or the nested field at this dotted path.
    pub fn column(&self, name: &str) -> Result<Column> {
        self.lookup(name)?.ok_or_else(|| self.unknown(name))
    }

    /// The first of these columns that the table has.
    pub fn find(&self, names: &[&str]) -> Result<Option<Column>> {
        names.iter().find_map(|name| self.lookup(name).transpose()).transpose()
    }

    /// The column at a position, counted from 0.
    pub fn column_at(&self, index: usize) -> Result<Column> {
        let Some((name, store)) = self.columns.get(index) else {
            let cause = format!("there is no column {}", index + 1);
            return Err(Error::input(cause, "Check that this is the right file.").in_file(self.name()));
        };
        let cells = store.cells().map_err(|error| error.in_file(self.name()))?;
        Ok(Column::new(name.clone(), cells, self, Address { position: index, path: None }))
    }

    /// The columns that may hold single values, for a search among them. Parquet's lists and objects, which
    /// may be long vectors, are passed over without being decoded.
    pub fn plain_columns(&self) -> impl Iterator<Item = Result<Column>> {
        let is_nested = |index: usize| matches!(&self.columns[index].1, Store::Parquet(it) if it.is_nested());
        (0..self.columns.len()).filter(move |&index| !is_nested(index)).map(|index| self.column_at(index))
    }

    /// The column at an address, unless the rows lack it.
    pub(super) fn at(&self, address: &Address) -> Result<Option<Column>> {
        match &address.path {
            Some(path) => self.nested(address.position, path),
            None => self.column_at(address.position).map(Some),
        }
    }

    fn lookup(&self, name: &str) -> Result<Option<Column>> {
        if let Some(index) = self.position(name)? {
            return self.column_at(index).map(Some);
        }
        for (dot, _) in name.rmatch_indices('.') {
            if let Some(index) = self.position(&name[..dot])? {
                return self.nested(index, &name[dot + 1..]);
            }
        }
        Ok(None)
    }

    fn position(&self, name: &str) -> Result<Option<usize>> {
        let positions = self.positions.get_or_init(|| {
            let mut positions = HashMap::<_, Vec<_>>::new();
            for (index, (name, _)) in self.columns.iter().enumerate() {
                positions.entry(folded(name)).or_default().push(index);
            }
            positions
        });
        let Some(candidates) = positions.get(&folded(name)) else { return Ok(None) };
        let name_at = |index: usize| self.columns[index].0.as_str();
        let spellings: [fn(&str) -> String; 3] = [str::to_owned, str::to_lowercase, folded];
        for spelt in spellings {
            let wanted = spelt(name);
            let found: Vec<_> =
                candidates.iter().copied().filter(|&index| spelt(name_at(index)) == wanted).collect();
            if found.len() > 1 {
                let alike = listed(found.iter().map(|&index| name_at(index)));
                let cause = format!("{} could mean any of the columns {alike}", quoted(name));
                return Err(Error::input(cause, "Give each column a name of its own.").in_file(self.name()));
            }
            if let Some(&only) = found.first() {
                return Ok(Some(only));
            }
        }
        Ok(None)
    }

    fn nested(&self, position: usize, path: &str) -> Result<Option<Column>> {
        let parent = self.column_at(position)?;
        let (mut cells, mut is_found) = (CellsBuilder::default(), false);
        for row in 0..parent.len() {
            let value = parent.json(row)?;
            match field(&value, path) {
                Some(value) => {
                    is_found = true;
                    cells.push_json(value);
                }
                None => cells.push(Type::Null, ""),
            }
        }
        let name = format!("{}.{path}", parent.name());
        let address = Address { position, path: Some(path.to_owned()) };
        if !is_found && let Some(elsewhere) = &self.elsewhere {
            is_found = !elsewhere.evidence(&address, Question::Exists)?.is_empty();
        }
        let cells = cells.finish()?.into();
        Ok(is_found.then(|| Column::new(name, cells, self, address)))
    }

    fn unknown(&self, name: &str) -> Error {
        let remedy = match self.has_header {
            true => {
                did_you_mean(name, self.names().into_iter().map(str::to_owned).chain(self.nested_names()))
            }
            false => format!(
                "The file seems to have no header, so its columns are {}. Use one of those, or give --header.",
                listed(self.names())
            ),
        };
        Error::usage(format!("there is no column {}", quoted(name)), remedy).in_file(self.name())
    }

    fn nested_names(&self) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        for (name, store) in &self.columns {
            let cells = match store {
                Store::Parquet(column) => column.sample(SUGGESTION_ROWS),
                Store::Cells(_) => store.cells(),
            };
            let sample = cells.iter().flat_map(|cells| cells.texts().take(SUGGESTION_ROWS));
            for value in sample.filter_map(super::lists::nested) {
                paths(name, &value, &mut names);
            }
        }
        names
    }
}

fn paths(prefix: &str, value: &Value, found: &mut BTreeSet<String>) {
    for (key, inner) in value.as_object().into_iter().flatten() {
        let path = format!("{prefix}.{key}");
        paths(&path, inner, found);
        found.insert(path);
    }
}

/// The value at a dotted path. A key may hold dots itself, and a number indexes a list.
fn field<'a>(value: &'a Value, path: &str) -> Option<&'a Value> {
    let step = |key: &str| match value {
        Value::Array(items) => items.get(key.parse::<usize>().ok()?),
        Value::Object(fields) => fields.get(key).or_else(|| {
            let wanted = folded(key);
            fields.iter().find(|(name, _)| folded(name) == wanted).map(|(_, inner)| inner)
        }),
        _ => None,
    };
    step(path)
        .or_else(|| path.match_indices('.').find_map(|(dot, _)| field(step(&path[..dot])?, &path[dot + 1..])))
}
