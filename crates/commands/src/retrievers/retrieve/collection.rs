//! Finding the corpus and the queries: in a BEIR folder, in the catalogue, or in a user's own files.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use falsum_data::input::{stem, with_or_without_gz};
use falsum_data::{catalogue, folder, runs};
use falsum_evidence::wording::{counted, did_you_mean, listed, quoted};
use falsum_evidence::{Error, Finding, Result};
use falsum_search::Corpus;

use super::queries::{self, Query};
use super::{CorpusInput, Request, corpus};
use crate::inputs::tables::TableInput;

const OWN_FILES: &str =
    "Give a BEIR folder or a data set's name, or your own files as --corpus and --queries.";

pub(super) struct Collection {
    pub name: String,
    pub corpus: Corpus,
    pub queries: Vec<Query>,
    /// The judgements of the split that chose the queries.
    pub qrels: Option<PathBuf>,
}

impl Collection {
    pub(super) fn read(request: &Request, findings: &mut Vec<Finding>) -> Result<Self> {
        let folder = request.collection.as_deref().map(locate).transpose()?;
        let corpus = match &request.corpus {
            Some(corpus) => corpus.clone(),
            None => CorpusInput::Table(beir_file(needed(folder.as_deref())?, "corpus.jsonl")?),
        };
        let (queries, qrels) = read_queries(request, folder.as_deref(), findings)?;
        let name = match &corpus {
            CorpusInput::Table(table) => table.name(),
            CorpusInput::Files(folder) | CorpusInput::Passages(folder) => folder.display().to_string(),
        };
        Ok(Self { name, corpus: corpus::read(&corpus, &request.columns, findings)?, queries, qrels })
    }
}

/// The id and text of each query that `request` would run, for a retriever of the caller's own.
pub fn queries(request: &Request, findings: &mut Vec<Finding>) -> Result<Vec<(String, String)>> {
    let folder = request.collection.as_deref().map(locate).transpose()?;
    let (queries, _) = read_queries(request, folder.as_deref(), findings)?;
    Ok(queries.into_iter().map(|query| (query.id, query.text)).collect())
}

fn read_queries(
    request: &Request,
    folder: Option<&Path>,
    findings: &mut Vec<Finding>,
) -> Result<(Vec<Query>, Option<PathBuf>)> {
    if let Some(table) = &request.queries {
        return Ok((queries::read(table, &request.columns, findings)?, None));
    }
    let folder = needed(folder)?;
    let mut queries = queries::read(&beir_file(folder, "queries.jsonl")?, &request.columns, findings)?;
    let qrels = split_file(folder, request.split.as_deref())?;
    qrels.as_deref().map(|qrels| keep_judged(&mut queries, qrels, findings)).transpose()?;
    Ok((queries, qrels))
}

fn needed(folder: Option<&Path>) -> Result<&Path> {
    folder.ok_or_else(|| Error::usage("both a corpus and queries are needed", OWN_FILES))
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
        findings.push(Finding::warn("queries-without-text", message));
    }
    Ok(())
}
