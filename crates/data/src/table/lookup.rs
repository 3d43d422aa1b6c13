//! Finding a column by what the user typed.

use std::collections::BTreeSet;

use falsum_evidence::wording::{did_you_mean, listed, quoted};
use falsum_evidence::{Error, Result};
use serde_json::Value;

use super::{CellsBuilder, Column, Store, Table, Type};

/// How many rows are searched for nested names to suggest.
const SUGGESTION_ROWS: usize = 3;

/// A name without its letter case, spaces, underscores and hyphens.
pub(super) fn folded(name: &str) -> String {
    name.chars().filter(|c| !c.is_whitespace() && !"_-".contains(*c)).flat_map(char::to_lowercase).collect()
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
        Ok(Column::new(name.clone(), cells, self.origin.clone()))
    }

    fn lookup(&self, name: &str) -> Result<Option<Column>> {
        if let Some(index) = self.position(name)? {
            return self.column_at(index).map(Some);
        }
        for (dot, _) in name.rmatch_indices('.') {
            if let Some(index) = self.position(&name[..dot])? {
                return self.nested(&self.column_at(index)?, &name[dot + 1..]);
            }
        }
        Ok(None)
    }

    fn position(&self, name: &str) -> Result<Option<usize>> {
        let spellings: [fn(&str) -> String; 3] = [str::to_owned, str::to_lowercase, folded];
        for spelt in spellings {
            let (wanted, names) = (spelt(name), self.names());
            let found: Vec<_> = (0..names.len()).filter(|&index| spelt(names[index]) == wanted).collect();
            if found.len() > 1 {
                let alike = listed(found.iter().map(|&index| names[index]));
                let cause = format!("{} could mean any of the columns {alike}", quoted(name));
                return Err(Error::input(cause, "Give each column a name of its own.").in_file(self.name()));
            }
            if let Some(&only) = found.first() {
                return Ok(Some(only));
            }
        }
        Ok(None)
    }

    fn nested(&self, parent: &Column, path: &str) -> Result<Option<Column>> {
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
        is_found |= self.fields_elsewhere.contains(&name);
        let cells = cells.finish()?.into();
        Ok(is_found.then(|| Column::new(name, cells, self.origin.clone())))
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
        let sample = self.select(&(0..self.len().min(SUGGESTION_ROWS)).collect::<Vec<_>>());
        let mut names = BTreeSet::new();
        for (name, cells) in sample.columns.iter().map(|(name, store)| (name, Store::cells(store))) {
            for value in cells.iter().flat_map(|cells| cells.texts()).filter_map(super::lists::nested) {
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
