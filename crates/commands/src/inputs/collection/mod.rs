//! Finding a corpus and its queries: in a BEIR folder, in the catalogue, or in a user's own files.

pub(crate) mod corpus;
mod excerpt;
mod queries;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use falsum_data::input::{stem, with_or_without_gz};
use falsum_data::{catalogue, folder, runs};
use falsum_evidence::wording::{counted, did_you_mean, listed, quoted};
use falsum_evidence::{Code, Error, Finding, Result};

pub(crate) use excerpt::Excerpt;
pub(crate) use queries::{Queries, Query};

use crate::inputs::tables::TableInput;

const OWN_FILES: &str =
    "Give a BEIR folder or a data set's name, or your own files as `--corpus` and `--queries`.";

/// Where the texts of the documents and the queries are.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct CollectionInput {
    /// A BEIR folder or a name in the catalogue, which supplies whichever of `corpus` and `queries` is missing.
    pub folder: Option<PathBuf>,
    /// Take only the folder's queries that this split judges.
    pub split: Option<String>,
    /// The documents.
    pub corpus: Option<CorpusInput>,
    /// The queries: a table, or a `.txt` file with one a line.
    pub queries: Option<TableInput>,
    /// Columns whose names aren't the usual ones.
    pub columns: Columns,
}

/// A user's own documents.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum CorpusInput {
    /// A row a passage.
    Table(TableInput),
    /// Text and Markdown files. Each is cut into passages, and ranked by its best one.
    Files(PathBuf),
    /// The same, but each passage is ranked on its own, with an id such as `faq.md#3`.
    Passages(PathBuf),
}

/// The names of columns, where they aren't the usual ones.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Columns {
    /// The corpus's ids.
    pub document_id: Option<String>,
    /// The corpus's text. Several columns are joined by spaces.
    pub text: Vec<String>,
    /// The queries' ids.
    pub query_id: Option<String>,
    /// The queries' text.
    pub query_text: Option<String>,
}

impl CorpusInput {
    pub(crate) fn name(&self) -> String {
        match self {
            Self::Table(table) => table.name(),
            Self::Files(folder) | Self::Passages(folder) => folder.display().to_string(),
        }
    }
}

impl CollectionInput {
    /// The same, with a name in the catalogue replaced by its folder.
    pub(crate) fn located(&self) -> Result<Self> {
        if self.split.is_some() && self.queries.is_some() {
            let cause = "a split chooses among a collection's own queries";
            return Err(Error::usage(cause, "Leave out `--split` or `--queries`."));
        }
        Ok(Self { folder: self.folder.as_deref().map(locate).transpose()?, ..self.clone() })
    }

    pub(crate) fn corpus(&self) -> Result<CorpusInput> {
        match &self.corpus {
            Some(corpus) => Ok(corpus.clone()),
            None => beir_file(self.needed_folder()?, "corpus.jsonl").map(CorpusInput::Table),
        }
    }

    /// The judgements that choose among the folder's queries: the split's, or by default those of `test`.
    pub(crate) fn split_file(&self) -> Result<Option<PathBuf>> {
        match (&self.folder, &self.queries) {
            (Some(folder), None) => split_file(folder, self.split.as_deref()),
            _ => Ok(None),
        }
    }

    /// The queries, or those of them that the qrels at `judged_by` judge.
    pub(crate) fn read_queries(
        &self,
        judged_by: Option<&Path>,
        findings: &mut Vec<Finding>,
    ) -> Result<Queries> {
        let table = match &self.queries {
            Some(table) => table.clone(),
            None => beir_file(self.needed_folder()?, "queries.jsonl")?,
        };
        let mut queries = queries::read(&table, &self.columns, findings)?;
        judged_by.map(|qrels| keep_judged(&mut queries.distinct, qrels, findings)).transpose()?;
        Ok(queries)
    }

    fn needed_folder(&self) -> Result<&Path> {
        self.folder.as_deref().ok_or_else(|| Error::usage("both a corpus and queries are needed", OWN_FILES))
    }
}

fn locate(collection: &Path) -> Result<PathBuf> {
    if collection.is_dir() {
        return Ok(collection.to_owned());
    }
    match collection.to_str().filter(|_| !collection.exists() && collection.components().count() == 1) {
        Some(name) => catalogue::fetch(name),
        None => Err(Error::input("there is no such folder", OWN_FILES).in_file(collection)),
    }
}

fn beir_file(folder: &Path, name: &str) -> Result<TableInput> {
    let missing =
        || Error::input(format!("this is not a BEIR folder: it has no {name}"), OWN_FILES).in_file(folder);
    with_or_without_gz(&folder.join(name)).map(TableInput::file).ok_or_else(missing)
}

fn split_file(collection: &Path, split: Option<&str>) -> Result<Option<PathBuf>> {
    let qrels = collection.join("qrels");
    if split.is_none() && !qrels.exists() {
        return Ok(None);
    }
    let split = split.unwrap_or("test");
    let files: Vec<_> =
        folder::files(&qrels, |name| !name.starts_with('.'))?.into_iter().map(|(_, path)| path).collect();
    let unknown = || {
        let remedy = did_you_mean(split, files.iter().map(|path| stem(path)));
        Error::input(format!("there is no split {}", quoted(split)), remedy).in_file(&qrels)
    };
    files.iter().find(|path| stem(path) == split).cloned().ok_or_else(unknown).map(Some)
}

fn keep_judged(queries: &mut Vec<Query>, path: &Path, findings: &mut Vec<Finding>) -> Result<()> {
    let qrels = runs::read_qrels(path, &runs::Options::default(), findings)?;
    let mut judged: HashSet<&str> = qrels.rows().map(|(query, _, _)| query).collect();
    queries.retain(|query| judged.remove(query.id.as_str()));
    let mut textless: Vec<_> = judged.into_iter().collect();
    textless.sort_unstable();
    if queries.is_empty() {
        let cause = format!("none of its queries, such as {}, is in queries.jsonl", listed(&textless));
        return Err(Error::input(cause, "Use the same ids in both files.").in_file(path));
    }
    if !textless.is_empty() {
        let count = counted(textless.len(), "judged query has", "judged queries have");
        let message =
            format!("{count} no text, and will score 0: {}. Add them to queries.jsonl.", listed(&textless));
        findings.push(Finding::warn(Code::QueriesWithoutText, message));
    }
    Ok(())
}
