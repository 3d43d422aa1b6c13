//! Several versions' answers to the same items, row by row.

use std::borrow::Cow;
use std::path::Path;

use falsum_data::table::Column;
use falsum_evidence::wording::{counted, did_you_mean, quoted};
use falsum_evidence::{Code, Error, Finding, Result};
use falsum_stats::assisted::{Arm, Design};
use foldhash::{HashMap, HashMapExt};

use super::join::{composed, no_overlap};
use super::{Groups, Labelled, LabelledTable, Scores};
use crate::inputs::tables::TableInput;

/// A sheet numbers them in one byte.
const MOST_VERSIONS: usize = 100;

/// The answers of one version of a system, or of several. The first is the baseline.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Versions {
    /// The first version's table, and how every version's labels and scores are read.
    pub input: LabelledTable,
    /// The tables of the other versions.
    pub others: Vec<TableInput>,
    /// In place of those: the column that says which version each row of the one table is of.
    pub column: Option<String>,
    /// The versions' names, by default their files'. With a `column`, the values to keep, in order.
    pub names: Vec<String>,
    /// The worst and the best grade, where labels are grades that aren't to be cut in two.
    pub grades: Option<[f64; 2]>,
}

/// [`Versions`] once read. Row `i` of each is the same item.
pub(crate) struct Aligned {
    pub versions: Vec<Version>,
    pub findings: Vec<Finding>,
    /// The name of the column of ids.
    pub id: String,
    pub(super) column: Option<String>,
}

pub(crate) struct Version {
    pub name: String,
    pub data: Labelled,
    /// From 0, which passes, to 1, which is stopped.
    pub labels: Vec<Option<f64>>,
    pub design: Option<Design>,
}

impl Version {
    fn new(name: String, data: Labelled) -> Self {
        Self { name, labels: vec![None; data.table.len()], data, design: None }
    }

    /// The first critic's scores, or none.
    pub fn scores(&self) -> &[Option<f64>] {
        self.data.critics.first().map_or(&[], |critic| &critic.p_stop)
    }

    pub fn arm(&self) -> Arm<'_> {
        Arm { labels: &self.labels, scores: self.scores(), design: self.design.as_ref() }
    }

    /// Some of the rows, for a slice.
    pub fn part(&self, rows: &[usize]) -> Part {
        let design = self.design.as_ref().map(|design| design.only(rows));
        Part { labels: pick(&self.labels, rows), scores: pick(self.scores(), rows), design }
    }
}

/// Some rows of a [`Version`] that has a critic.
pub(crate) struct Part {
    labels: Vec<Option<f64>>,
    scores: Vec<Option<f64>>,
    design: Option<Design>,
}

impl Part {
    pub fn arm(&self) -> Arm<'_> {
        Arm { labels: &self.labels, scores: &self.scores, design: self.design.as_ref() }
    }
}

pub(crate) fn pick<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| values[row]).collect()
}

impl From<LabelledTable> for Versions {
    fn from(input: LabelledTable) -> Self {
        Self::new(input, Vec::<TableInput>::new())
    }
}

impl Versions {
    /// The baseline, and the other versions' tables.
    pub fn new<T: Into<TableInput>>(input: LabelledTable, others: impl IntoIterator<Item = T>) -> Self {
        let others = others.into_iter().map(Into::into).collect();
        Self { input, others, column: None, names: Vec::new(), grades: None }
    }

    /// Reads the scores, and no label yet. `other_columns` are those the caller will look for.
    pub(crate) fn read_scores(&self, other_columns: &[&str]) -> Result<Aligned> {
        let mut findings = Vec::new();
        let mut read = |table: &TableInput| -> Result<Labelled> {
            let mut input = self.input.clone();
            input.table = table.clone();
            let mut data = input.read_columns(other_columns, false)?;
            let mut own = std::mem::take(&mut data.findings);
            own.retain(|finding| !findings.contains(finding));
            findings.extend(own);
            Ok(data)
        };
        let tables: Vec<_> = [&self.input.table].into_iter().chain(&self.others).collect();
        self.check(&tables)?;
        let versions = match &self.column {
            Some(column) => self.split(&read(tables[0])?, column)?,
            None => {
                let named = self.names_of(&tables)?.into_iter().zip(&tables);
                named.map(|(name, table)| Ok(Version::new(name, read(table)?))).collect::<Result<_>>()?
            }
        };
        if versions.len() > MOST_VERSIONS {
            let cause = format!("there are {} versions, and the limit is {MOST_VERSIONS}", versions.len());
            return Err(Error::usage(
                cause,
                "Name the column of versions with `--versions`, and not that of ids.",
            ));
        }
        let (id, column) = (self.input.id_name().to_owned(), self.column.clone());
        let mut aligned = Aligned { versions, findings, id, column };
        aligned.align().map(|()| aligned)
    }

    fn check(&self, tables: &[&TableInput]) -> Result<()> {
        if tables.len() > 1 && self.column.is_some() {
            let remedy = "Give one table with `--versions`, or one table for each version without it.";
            return Err(Error::usage("the versions are named in two ways", remedy));
        }
        let is_several = tables.len() > 1 || self.column.is_some();
        if is_several && self.input.critics.iter().any(|critic| critic.joined.is_some()) {
            let cause = "a joined file can't say which version each of its scores is of";
            return Err(Error::usage(cause, "Put each version's scores in its own table."));
        }
        Ok(())
    }

    fn names_of(&self, tables: &[&TableInput]) -> Result<Vec<String>> {
        let stem = |table: &&TableInput| {
            let name = table.name();
            let stem = Path::new(name.trim_end_matches(".gz")).file_stem();
            stem.map_or(name.clone(), |stem| stem.to_string_lossy().into_owned())
        };
        let choices: [Vec<String>; 2] =
            [tables.iter().map(stem).collect(), tables.iter().map(|table| table.name()).collect()];
        let named = choices.map(|mut names| {
            let given = names.iter_mut().zip(&self.names).filter(|(_, given)| !given.is_empty());
            given.for_each(|(name, given)| name.clone_from(given));
            names
        });
        let are_distinct = |names: &Vec<String>| (0..names.len()).all(|at| !names[..at].contains(&names[at]));
        named.into_iter().find(are_distinct).ok_or_else(|| {
            Error::usage("two versions have one name", "Give each version once, as NAME=TABLE if need be.")
        })
    }

    fn split(&self, all: &Labelled, column: &str) -> Result<Vec<Version>> {
        let groups = Groups::complete(&all.table.column(column)?)?;
        let names = if self.names.is_empty() { &groups.names } else { &self.names };
        let version = |name: &String| {
            let Some(number) = groups.names.iter().position(|own| own == name) else {
                let cause = format!("no row has {} in {}", quoted(name), quoted(column));
                return Err(Error::usage(cause, did_you_mean(name, &groups.names)));
            };
            let rows: Vec<_> =
                (0..all.table.len()).filter(|&row| groups.of_row[row] as usize == number).collect();
            Ok(Version::new(name.clone(), all.select(&rows)))
        };
        names.iter().take(MOST_VERSIONS + 1).map(version).collect()
    }
}

impl Aligned {
    pub fn ids(&self) -> Result<Column> {
        self.versions[0].data.ids(&self.id)
    }

    /// Keeps these rows of every version. It comes before any label is read.
    pub(super) fn keep(&mut self, rows: &[usize]) {
        for version in &mut self.versions {
            *version = Version::new(version.name.clone(), version.data.select(rows));
        }
    }

    /// Keeps the items that every version answered, in the baseline's order.
    fn align(&mut self) -> Result<()> {
        if self.versions.len() == 1 {
            return Ok(());
        }
        let ids =
            self.versions.iter().map(|version| version.data.ids(&self.id)).collect::<Result<Vec<_>>>()?;
        let rows = ids.iter().map(rows_by_id).collect::<Result<Vec<_>>>()?;
        let everywhere = |id: &str| rows.iter().map(|rows| rows.get(&composed(id.trim())).copied()).collect();
        let items: Vec<Vec<usize>> = ids[0].texts().filter_map(everywhere).collect();
        if items.is_empty() {
            return Err(no_overlap(&ids[0], &ids[1]).in_file(self.versions[1].data.table.name()));
        }
        for (at, version) in self.versions.iter_mut().enumerate() {
            let alone = ids[at].len() - items.len();
            let message = format!(
                "{} has {} that another version lacks, which took no part. If a version failed on them, the \
                 comparison flatters it.",
                quoted(&version.name),
                counted(alone, "item", "items"),
            );
            self.findings.extend((alone > 0).then(|| Finding::warn(Code::UnpairedItems, message)));
            let own: Vec<_> = items.iter().map(|item| item[at]).collect();
            *version = Version::new(version.name.clone(), version.data.select(&own));
        }
        Ok(())
    }
}

impl LabelledTable {
    pub(crate) fn id_name(&self) -> &str {
        self.id.as_deref().unwrap_or("id")
    }
}

impl Labelled {
    fn ids(&self, name: &str) -> Result<Column> {
        if self.id.is_none() && self.table.find(&[name])?.is_none() {
            let columns = falsum_evidence::wording::listed(self.table.names());
            let remedy = format!("Name its column with `--id`. The table has {columns}.");
            return Err(
                Error::usage("nothing says which item each row is", remedy).in_file(self.table.name())
            );
        }
        self.table.column(name)
    }

    fn select(&self, rows: &[usize]) -> Self {
        let scores = |critic: &Scores| Scores {
            name: critic.name.clone(),
            reading: critic.reading,
            p_stop: pick(&critic.p_stop, rows),
        };
        Self {
            table: self.table.select(rows),
            labels: pick(&self.labels, rows),
            critics: self.critics.iter().map(scores).collect(),
            findings: Vec::new(),
            round: self.round,
            id: self.id.clone(),
            unfiltered: self.unfiltered.clone(),
        }
    }
}

/// Refuses an empty or a repeated id, since a label could then belong to either row.
pub(crate) fn rows_by_id(ids: &Column) -> Result<HashMap<Cow<'_, str>, usize>> {
    let mut rows = HashMap::with_capacity(ids.len());
    for row in 0..ids.len() {
        if let Some(first) = rows.insert(composed(ids.id(row)?), row) {
            let cause = format!("{} is also the id on line {}", quoted(ids.id(row)?), ids.line(first));
            let remedy = "Give `--id` a column whose values differ, or keep one version's rows with `--where`. \
                          `sample` and `compare` tell versions apart by `--versions`.";
            return Err(ids.error(row, cause, remedy));
        }
    }
    Ok(rows)
}
