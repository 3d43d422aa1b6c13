//! Labels, and the scores that critics gave the same rows.

mod failures;
mod groups;
mod join;
mod meaning;
mod metrics;
mod places;
mod scores;
pub(crate) mod sheet;
mod unlabelled;
pub(crate) mod versions;
pub(crate) mod weighing;
mod words;

use falsum_data::table::{Conditions, Table};
use falsum_evidence::wording::{counted, did_you_mean, listed, quoted};
use falsum_evidence::{Code, Error, Finding, Result};
use serde::{Deserialize, Serialize};

use super::few_clusters::few_clusters;
use super::tables::TableInput;
pub(crate) use groups::Groups;
pub(crate) use meaning::{raters, truth};
pub(crate) use scores::Scores;
pub use unlabelled::ScoredTable;
pub use versions::Versions;
pub use words::ScoreWords;

/// A table with a label and some critics' scores on each row.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct LabelledTable {
    /// The table.
    pub table: TableInput,
    /// The column of labels, or several raters' with commas between. An empty cell marks an unlabelled row.
    pub label: String,
    /// The labels that mean stop. Without `pass_labels`, every other label means pass.
    pub stop_labels: Vec<String>,
    /// The labels that mean pass. Without `stop_labels`, every other label means stop.
    pub pass_labels: Vec<String>,
    /// Cuts a graded label into `high` (this value or more, also called 1) and `low` (0).
    pub label_threshold: Option<f64>,
    /// The critics.
    pub critics: Vec<CriticColumn>,
    /// The column that names each item. Critics in other files are matched by it.
    pub id: Option<String>,
    /// The rows to keep, in this table and in each joined one that has the columns.
    pub conditions: Conditions,
    /// What a list of labels means when they disagree. Without it, that is an error.
    pub disagreement: Option<Disagreement>,
    /// The scores that critics' own words stand for.
    pub score_words: ScoreWords,
    /// The table that holds the labels, when it isn't this one. Rows are matched by `id`. A sheet from
    /// [`sample`](crate::sample) brings its design with it.
    pub labels: Option<TableInput>,
    /// The column that says how many rows each labelled one stands for, in a design of one's own.
    pub weight: Option<String>,
}

/// What a row's label is when its annotators disagree.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Disagreement {
    /// That of most of them. An even split leaves the row unlabelled.
    Majority,
    /// That of their median grade, under `label_threshold`. Without one, the majority's.
    Median,
    /// Stop, since one of them said so.
    Stop,
    /// None: the row is unlabelled.
    Skip,
}

/// Where one critic's scores are, and how they become P(stop).
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct CriticColumn {
    /// The critic's name, which is also its column's.
    pub name: String,
    /// How its scores become P(stop).
    pub reading: Reading,
    /// The table that holds the scores, when it isn't the one with the labels.
    pub joined: Option<TableInput>,
}

/// How a score becomes P(stop). By default it already is one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reading {
    /// The score is a quality: the higher it is, the less reason to stop.
    pub higher_is_better: bool,
    /// The lowest and the highest score, when they aren't 0 and 1.
    pub scale: Option<[f64; 2]>,
}

/// Where a report's labels came from, and how they were read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LabelSource {
    /// The table's name.
    pub table: String,
    /// The column of labels.
    pub label: String,
    /// The labels that were said to mean stop.
    pub stop_labels: Vec<String>,
    /// The labels that were said to mean pass.
    pub pass_labels: Vec<String>,
    /// Where a graded label was cut.
    pub label_threshold: Option<f64>,
    /// The rows that were kept.
    #[serde(rename = "where", default, skip_serializing_if = "Conditions::is_empty")]
    pub conditions: Conditions,
    /// What became of rows whose annotators disagree.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub disagreement: Option<Disagreement>,
    /// The table that held the labels, if another did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sheet: Option<String>,
    /// The column of weights.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub weight: Option<String>,
}

/// A [`LabelledTable`] once read. Every list has one entry a row.
pub(crate) struct Labelled {
    pub table: Table,
    /// True means stop.
    pub labels: Vec<Option<bool>>,
    pub critics: Vec<Scores>,
    pub findings: Vec<Finding>,
    /// The latest round that has a label, if `sample` drew the labelled rows.
    pub round: Option<u8>,
    id: Option<String>,
    /// The table before `--where` chose among its rows, if it did.
    unfiltered: Option<Table>,
}

impl CriticColumn {
    /// A column of P(stop) in the labels' own table.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), reading: Reading::default(), joined: None }
    }
}

impl LabelledTable {
    /// Unless the label's column is named `stop`, set `stop_labels` or `pass_labels` too.
    pub fn new<S: Into<String>>(
        table: impl Into<TableInput>,
        label: impl Into<String>,
        critics: impl IntoIterator<Item = S>,
    ) -> Self {
        Self {
            table: table.into(),
            label: label.into(),
            stop_labels: Vec::new(),
            pass_labels: Vec::new(),
            label_threshold: None,
            critics: critics.into_iter().map(CriticColumn::new).collect(),
            id: None,
            conditions: Conditions::default(),
            disagreement: None,
            score_words: ScoreWords::default(),
            labels: None,
            weight: None,
        }
    }

    pub(crate) fn provenance(&self) -> LabelSource {
        LabelSource {
            table: self.table.name(),
            label: self.label.clone(),
            stop_labels: self.stop_labels.clone(),
            pass_labels: self.pass_labels.clone(),
            label_threshold: self.label_threshold,
            conditions: self.conditions.clone(),
            disagreement: self.disagreement,
            sheet: self.labels.as_ref().map(TableInput::name),
            weight: self.weight.clone(),
        }
    }

    /// Reads the labels and every critic. `other_columns` are those the caller will look for.
    pub(crate) fn read(&self, other_columns: &[&str]) -> Result<Labelled> {
        self.check()?;
        match self.labels.is_some() || self.weight.is_some() {
            true => self.read_evened_out(other_columns),
            false => self.read_columns(other_columns, true),
        }
    }

    /// Unless `with_labels`, every row is unlabelled.
    fn read_columns(&self, other_columns: &[&str], with_labels: bool) -> Result<Labelled> {
        let own = self.critics.iter().filter(|critic| critic.joined.is_none());
        let mut expected = Vec::from_iter(super::raters::names(&self.label));
        expected.extend(own.map(|critic| critic.name.as_str()).chain(self.id.as_deref()));
        expected.extend(other_columns);
        expected.extend(self.conditions.columns());
        let joined = self.critics.iter().map(|critic| critic.joined.as_ref());
        let (file, joined) = places::share(&self.table, joined)?;
        let table = file.read_expecting(&expected)?;
        let mut context = scores::Context::new(self.id.as_deref(), &self.conditions, &self.score_words);
        let unfiltered = (!with_labels && !self.conditions.is_empty()).then(|| table.clone());
        let table = context.choose_rows(table)?;
        let mut findings = table.findings().to_vec();
        let labels =
            if with_labels { meaning::read(self, &table, &mut findings)? } else { vec![None; table.len()] };
        let (mut critics, mut voids) = (Vec::new(), Vec::new());
        for (critic, joined) in self.critics.iter().zip(joined) {
            let critic = CriticColumn { joined, ..critic.clone() };
            let read = critic.read(&table, &mut context, &mut findings)?;
            read.foreign_words.map_or(Ok(()), Err)?;
            voids.extend(read.void);
            critics.push(Scores { name: critic.name, reading: critic.reading, p_stop: read.p_stop });
        }
        if let Some(name) =
            self.conditions.columns().find(|name| !context.chosen_by.iter().any(|own| own == name))
        {
            let cause = format!("--where names {}, which no file has as a column", quoted(name));
            return Err(Error::usage(cause, did_you_mean(name, table.names())));
        }
        if !voids.is_empty() && voids.len() == critics.len() {
            return Err(voids.remove(0));
        }
        Ok(Labelled { table, labels, critics, findings, round: None, id: self.id.clone(), unfiltered })
    }

    /// [`Self::read`], for a command that takes one critic.
    pub(crate) fn read_one_critic(&self, other_columns: &[&str]) -> Result<(Labelled, Scores)> {
        self.check_one_critic()?;
        let mut data = self.read(other_columns)?;
        let scores = data.critics.remove(0);
        Ok((data, scores))
    }

    pub(crate) fn check_one_critic(&self) -> Result<()> {
        if self.critics.len() > 1 {
            let names = listed(self.critics.iter().map(|critic| &critic.name));
            return Err(Error::usage(
                format!("this command takes one critic, not {names}"),
                "Name one of them.",
            ));
        }
        self.check()
    }

    fn check(&self) -> Result<()> {
        if self.critics.is_empty() {
            let remedy = format!("Name a column of scores with --critic.{}", self.table.choices());
            return Err(Error::usage("no critic is named", remedy));
        }
        for (index, critic) in self.critics.iter().enumerate() {
            let name = quoted(&critic.name);
            if self.critics[..index].iter().any(|earlier| same_name(&earlier.name, &critic.name)) {
                return Err(Error::usage(format!("the critic {name} is named twice"), "Name it once."));
            }
        }
        Ok(())
    }
}

impl Labelled {
    /// The groups of related rows. Without a column for them, this warns if an id is repeated.
    pub fn clusters(&mut self, column: Option<&str>) -> Result<Option<Groups>> {
        if let Some(column) = column {
            let groups = Groups::complete(&self.table.column(column)?)?;
            let mut labelled = vec![0; groups.names.len()];
            for (label, &cluster) in self.labels.iter().zip(&groups.of_row) {
                labelled[cluster as usize] += usize::from(label.is_some());
            }
            self.findings.extend(few_clusters(column, falsum_stats::Balance::of(labelled)));
            return Ok(Some(groups));
        }
        let ids = match &self.id {
            Some(id) => Some(self.table.column(id)?),
            None => self.table.find(&["id"]).unwrap_or_default(),
        };
        self.findings.extend(ids.as_ref().and_then(groups::repeated_ids));
        Ok(None)
    }

    /// For the commands that can make no use of a row without a label.
    pub fn unlabelled(&self) -> Option<Finding> {
        let count = self.labels.iter().filter(|label| label.is_none()).count();
        let rows = counted(count, "row has", "rows have");
        (count > 0)
            .then(|| Finding::info(Code::UnlabelledRows, format!("{rows} no label, and took no part.")))
    }
}

/// Column names match in any letter case.
pub(crate) fn same_name(a: &str, b: &str) -> bool {
    a.trim().to_lowercase() == b.trim().to_lowercase()
}
