//! Which document or query each row of a file of vectors belongs to.

use falsum_data::embeddings::Vectors;
use falsum_data::input::FileInput;
use falsum_data::table::{Column, Table};
use falsum_evidence::wording::{counted, listed, quoted};
use falsum_evidence::{Error, Result};
use falsum_retrieval::Ids;

/// The ids of some rows.
#[derive(Default)]
pub(super) struct RowIds {
    /// What messages call their source.
    pub name: String,
    /// Without repeats, an id's number is its row.
    pub ids: Ids,
    rows: usize,
    first_rows: Vec<usize>,
    /// The first repeat: the id's number, and its second row.
    repeat: Option<(u32, usize)>,
}

impl RowIds {
    pub fn of<S: AsRef<str>>(name: String, ids: impl IntoIterator<Item = S>) -> Self {
        let mut all = Self { name, ..Self::default() };
        ids.into_iter().for_each(|id| all.push(id.as_ref()));
        all
    }

    pub fn of_columns(name: String, batches: impl Iterator<Item = Result<Column>>) -> Result<Self> {
        let mut all = Self { name, ..Self::default() };
        for column in batches {
            let column = column?;
            (0..column.len()).try_for_each(|row| column.id(row).map(|id| all.push(id)))?;
        }
        Ok(all)
    }

    pub fn numbered(vectors: &Vectors) -> Self {
        Self::of(vectors.name().display().to_string(), (0..vectors.shape().0).map(|row| row.to_string()))
    }

    /// The ids that come with the vectors: those of a `list`, or of the column that `choose` finds among the file's.
    pub fn own(
        vectors: &Vectors,
        list: Option<&FileInput>,
        choose: impl Fn(&Table) -> Result<Option<Column>>,
        flags: &str,
    ) -> Result<Option<Self>> {
        if let Some(list) = list {
            let (path, text) = (list.name(), list.open()?.read_text()?);
            let lines = text.trim_end().lines().map(str::trim);
            if let Some(blank) = lines.clone().position(str::is_empty) {
                let error =
                    Error::input("the line is empty", "Give each row's id a line, in the order of the rows.");
                return Err(error.in_file(path).at_line(blank as u64 + 1));
            }
            let ids = Self::of(path.display().to_string(), lines);
            return check_rows(vectors, ids.rows, &ids.name, "Give each row's id a line, without a header.")
                .map(|()| Some(ids));
        }
        let column = |table: Result<Table>| {
            let table = table?;
            choose(&table)?.ok_or_else(|| {
                let cause =
                    format!("none of its columns ({}) has a usual name for ids", listed(table.names()));
                Error::input(cause, format!("Name the rows with {flags}.")).in_file(vectors.name())
            })
        };
        let name = vectors.name().display().to_string();
        vectors.columns().map(|batches| Self::of_columns(name, batches.map(column))).transpose()
    }

    fn push(&mut self, id: &str) {
        match self.ids.intern(id) {
            number if number as usize == self.first_rows.len() => self.first_rows.push(self.rows),
            number => self.repeat = self.repeat.or(Some((number, self.rows))),
        }
        self.rows += 1;
    }

    /// The first row with this id.
    pub fn row(&self, id: &str) -> Option<usize> {
        self.ids.find(id).map(|number| self.first_rows[number as usize])
    }

    pub fn distinct(self) -> Result<Self> {
        let Some((number, second)) = self.repeat else { return Ok(self) };
        let (id, first) = (quoted(self.ids.name(number)), self.first_rows[number as usize]);
        let cause = format!("rows {} and {} both have the id {id}", first + 1, second + 1);
        Err(Error::input(cause, "Give each row an id of its own.").in_file(&self.name))
    }

    /// Refuses ids of `source` that no row has.
    pub fn check_has<'a>(&self, wanted: impl Iterator<Item = &'a str>, source: &str) -> Result<()> {
        let lacking: Vec<_> = wanted.filter(|id| self.ids.find(id).is_none()).collect();
        if lacking.is_empty() {
            return Ok(());
        }
        let cause = format!(
            "it lacks {} that {source} has: {}",
            counted(lacking.len(), "id", "ids"),
            listed(&lacking)
        );
        let own = listed(self.ids.iter().take(3));
        let remedy =
            format!("Its own ids begin {own}. Embed the same rows that you search, under the same ids.");
        Err(Error::input(cause, remedy).in_file(&self.name))
    }
}

/// Refuses vectors that aren't one for each of the `rows` of `source`.
pub(super) fn check_rows(vectors: &Vectors, rows: usize, source: &str, remedy: &str) -> Result<()> {
    let (own, _) = vectors.shape();
    let cause = format!(
        "it has {}, and {source} has {}",
        counted(own, "vector", "vectors"),
        counted(rows, "row", "rows")
    );
    if own == rows { Ok(()) } else { Err(Error::input(cause, remedy).in_file(vectors.name())) }
}
