//! Reading a corpus from a table of passages, or from a folder of text and Markdown files.

use std::collections::HashMap;
use std::path::Path;

use falsum_data::folder;
use falsum_data::input::Input;
use falsum_data::table::{Column, Table};
use falsum_evidence::wording::{counted, listed, quoted};
use falsum_evidence::{Code, Error, Finding, Result};
use falsum_search::split_into_passages;

use super::{Columns, CorpusInput};
use crate::inputs::tables::{TableInput, gather_findings};

/// Beside PyTerrier's `docno`, which judgements use, `docid` is only a place in the index.
pub(crate) const ID_NAMES: [&str; 9] =
    ["_id", "id", "chunk_id", "passage_id", "pid", "docno", "doc_id", "document_id", "doc"];
const TEXT_NAMES: [&str; 8] =
    ["text", "contents", "content", "page_content", "passage", "body", "chunk", "document"];
const TEXT_EXTENSIONS: [&str; 6] = ["md", "markdown", "mdx", "rst", "text", "txt"];

/// Each id with its passages, in the order of the file.
pub(crate) type Documents = Vec<(String, Vec<String>)>;

/// Reads the documents whose ids are wanted.
pub(crate) fn read(
    input: &CorpusInput,
    columns: &Columns,
    is_wanted: &dyn Fn(&str) -> bool,
    findings: &mut Vec<Finding>,
) -> Result<Documents> {
    let mut documents = match input {
        CorpusInput::Table(table) => from_table(table, columns, is_wanted, findings)?,
        CorpusInput::Files(folder) => from_files(folder, findings)?,
        CorpusInput::Passages(folder) => {
            from_files(folder, findings)?.into_iter().flat_map(numbered).collect()
        }
    };
    documents.retain(|(id, _)| is_wanted(id));
    let is_empty = |passages: &[String]| passages.iter().all(String::is_empty);
    let empty: Vec<_> =
        documents.iter().filter(|(_, passages)| is_empty(passages)).map(|(id, _)| id).collect();
    if !empty.is_empty() && empty.len() == documents.len() {
        return Err(no_text());
    }
    if !empty.is_empty() {
        let count = counted(empty.len(), "document has", "documents have");
        let message =
            format!("{count} no text to match a query: {}. Check how they were exported.", listed(empty));
        findings.push(Finding::warn(Code::EmptyDocuments, message));
    }
    Ok(documents)
}

/// Every document. There is at least one.
pub(crate) fn read_all(
    input: &CorpusInput,
    columns: &Columns,
    findings: &mut Vec<Finding>,
) -> Result<Documents> {
    let documents = read(input, columns, &|_| true, findings)?;
    if documents.is_empty() { Err(no_text()) } else { Ok(documents) }
}

fn no_text() -> Error {
    Error::input("the corpus has no text", "Check `--corpus` and `--text`.")
}

/// The ids of a table's rows, a batch at a time. It needn't have any text.
pub(crate) fn ids(
    input: &TableInput,
    columns: &Columns,
) -> Result<impl Iterator<Item = Result<Column>> + use<>> {
    let named = columns.document_id.clone();
    Ok(input.batches(&expected(columns))?.map(move |table| {
        let table = table?;
        match unnamed_pair(&table)?.filter(|_| named.is_none()) {
            Some((ids, _)) => Ok(ids),
            None => named_or_usual(&table, named.as_deref(), &ID_NAMES, "--doc-column"),
        }
    }))
}

fn expected(columns: &Columns) -> Vec<&str> {
    ID_NAMES.into_iter().chain(TEXT_NAMES).chain(columns.text.iter().map(String::as_str)).collect()
}

fn numbered((file, passages): (String, Vec<String>)) -> Documents {
    passages
        .into_iter()
        .zip(1..)
        .map(|(passage, number)| (format!("{file}#{number}"), vec![passage]))
        .collect()
}

fn from_table(
    input: &TableInput,
    columns: &Columns,
    is_wanted: &dyn Fn(&str) -> bool,
    findings: &mut Vec<Finding>,
) -> Result<Documents> {
    let mut first_lines: HashMap<String, u64> = HashMap::new();
    let mut documents = Vec::new();
    for table in input.batches(&expected(columns))? {
        let table = table?;
        gather_findings(&table, findings);
        let (ids, texts) = id_and_texts(&table, columns)?;
        for row in 0..table.len() {
            let Some(id) = Some(ids.id(row)?).filter(|id| is_wanted(id)).map(str::to_owned) else { continue };
            if let Some(first) = first_lines.insert(id.clone(), table.line(row)) {
                let cause = format!("the id {} is also on line {first}", quoted(&id));
                return Err(table.error(
                    row,
                    cause,
                    "Give each passage an id of its own, or choose the ids with --doc-column.",
                ));
            }
            let parts: Vec<_> = texts.iter().map(|column| column.prose(row)).collect();
            documents.push((id, vec![parts.join(" ").trim().to_owned()]));
        }
    }
    Ok(documents)
}

/// A title goes before the text, as it does in BEIR's evaluation.
fn id_and_texts(table: &Table, columns: &Columns) -> Result<(Column, Vec<Column>)> {
    if columns.document_id.is_none()
        && columns.text.is_empty()
        && let Some((ids, texts)) = unnamed_pair(table)?
    {
        return Ok((ids, vec![texts]));
    }
    let ids = named_or_usual(table, columns.document_id.as_deref(), &ID_NAMES, "--doc-column")?;
    let texts = match columns.text.as_slice() {
        [] => table
            .find(&["title"])?
            .into_iter()
            .chain([named_or_usual(table, None, &TEXT_NAMES, "--text")?])
            .collect(),
        names => names.iter().map(|name| table.column(name)).collect::<Result<_>>()?,
    };
    Ok((ids, texts))
}

/// Two columns without a header are an id and a text, as in MS MARCO's files.
pub(super) fn unnamed_pair(table: &Table) -> Result<Option<(Column, Column)>> {
    if table.has_header() || table.names().len() != 2 {
        return Ok(None);
    }
    Ok(Some((table.column_at(0)?, table.column_at(1)?)))
}

pub(super) fn named_or_usual(
    table: &Table,
    named: Option<&str>,
    usual: &[&str],
    flag: &str,
) -> Result<Column> {
    let missing = || {
        let remedy = format!("Choose one of {} with {flag}.", listed(table.names()));
        Error::input(format!("no column is named any of {}", listed(usual)), remedy).in_file(table.name())
    };
    named.map_or_else(|| table.find(usual)?.ok_or_else(missing), |name| table.column(name))
}

fn from_files(root: &Path, findings: &mut Vec<Finding>) -> Result<Documents> {
    let is_text = |path: &Path| {
        path.extension()
            .is_some_and(|found| TEXT_EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)))
    };
    let (texts, others): (Vec<_>, Vec<_>) =
        folder::files(root, |name| !name.starts_with('.'))?.into_iter().partition(|(_, path)| is_text(path));
    if texts.is_empty() {
        let remedy = format!("Only files that end in {} are read.", listed(TEXT_EXTENSIONS));
        return Err(Error::input("this folder has no text or Markdown file", remedy).in_file(root));
    }
    if !others.is_empty() {
        let count = counted(others.len(), "file is", "files are");
        let names = listed(others.iter().map(|(name, _)| name));
        let message = format!(
            "{count} not text or Markdown, and can't be retrieved: {names}. Convert any that matter."
        );
        findings.push(Finding::warn(Code::FilesLeftOut, message));
    }
    texts
        .into_iter()
        .map(|(name, path)| Ok((name, split_into_passages(&Input::open(&path)?.read_text()?))))
        .collect()
}
