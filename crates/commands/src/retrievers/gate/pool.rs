//! Null C's pool, from a list of ids or from a corpus.

use std::path::{Path, PathBuf};

use falsum_data::catalogue;
use falsum_data::input::{FileInput, Input, Kind, with_or_without_gz};
use falsum_data::table::{self, ReadOptions};
use falsum_evidence::wording::{counted, listed};
use falsum_evidence::{Code, Error, Finding, Result};
use falsum_retrieval::Ids;
use falsum_retrieval::gate::{Bench, Pool};

const ID_COLUMNS: [&str; 9] =
    ["_id", "docno", "doc_id", "document_id", "corpus_id", "pid", "passage_id", "chunk_id", "label"];
/// A list is read about this many bytes at a time.
const BLOCK: usize = 1 << 20;

/// The documents that null C retrieves from.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub enum PoolInput {
    /// Every document that is retrieved or judged.
    #[default]
    Seen,
    /// This many documents.
    Size(usize),
    /// A file with one id a line, a corpus in any table format, a BEIR folder, or a data set's name.
    File(PathBuf),
    /// What such a file would hold.
    Content(FileInput),
    /// These ids.
    Ids(Vec<String>),
}

impl PoolInput {
    pub(super) fn file_name(&self) -> Option<String> {
        match self {
            Self::File(path) => Some(path.display().to_string()),
            Self::Content(file) => Some(file.name().display().to_string()),
            _ => None,
        }
    }

    pub(super) fn read(&self, bench: &Bench, findings: &mut Vec<Finding>) -> Result<Pool> {
        let seen = bench.documents().len();
        let mut ids = Ids::default();
        match self {
            Self::Seen => {
                let message = format!(
                    "Null C draws from the {} retrieved or judged. If the corpus is larger, give --pool or \
                     --pool-size: C will then score lower.",
                    counted(seen, "document that is", "documents that are")
                );
                findings.push(Finding::info(Code::PoolAssumed, message));
                return Ok(Pool::Seen);
            }
            &Self::Size(size) => {
                let message =
                    format!("--pool-size is {size}, yet {seen} documents are retrieved or judged. Check it.");
                findings.extend((size < seen).then(|| Finding::warn(Code::PoolTooSmall, message)));
                return Ok(Pool::Size(size));
            }
            Self::File(path) => read_file(Input::open(&locate(path)?)?, bench, &mut ids, findings)?,
            Self::Content(file) => read_file(file.open()?, bench, &mut ids, findings)?,
            Self::Ids(given) => given.iter().for_each(|id| _ = ids.intern(id)),
        }
        let samples = listed(ids.iter().take(3));
        let pool = Pool::Listed(ids);
        let unlisted = pool.unlisted(bench);
        if unlisted.is_empty() {
            return Ok(pool);
        }
        if unlisted.len() == bench.relevant_documents().len() {
            let has = if samples.is_empty() { "no ids".into() } else { format!("ids such as {samples}") };
            let cause = format!(
                "the pool has {has}, and none of the relevant ones, such as {}",
                listed(unlisted.iter().take(3))
            );
            let error = Error::input(cause, "List the corpus's ids one a line, or in a column named `id`.");
            return Err(if let Self::File(path) = self { error.in_file(path) } else { error });
        }
        let count = counted(unlisted.len(), "relevant document", "relevant documents");
        let message = format!("The pool lacks {count} ({}). Null C draws from them too.", listed(&unlisted));
        findings.push(Finding::warn(Code::PoolIncomplete, message));
        Ok(pool)
    }
}

/// The file of ids that a path stands for. A collection is found as `retrieve` finds it.
fn locate(path: &Path) -> Result<PathBuf> {
    falsum_data::root::check(path)?;
    let is_data_set = !path.exists() && path.to_str().is_some_and(|name| catalogue::named(name).is_ok());
    let folder = match path.to_str() {
        Some(name) if is_data_set => catalogue::fetch(name)?,
        _ if path.is_dir() => path.to_owned(),
        _ => return Ok(path.to_owned()),
    };
    with_or_without_gz(&folder.join("corpus.jsonl")).ok_or_else(|| {
        let remedy = "Give a file with one id a line, or the number of documents as --pool-size.";
        Error::input("it has no corpus.jsonl", remedy).in_file(path)
    })
}

fn read_file(input: Input, bench: &Bench, ids: &mut Ids, findings: &mut Vec<Finding>) -> Result<()> {
    let is_table =
        input.kind() != Kind::Text || input.looks_like_json() || matches!(input.extension(), "csv" | "tsv");
    if is_table { read_corpus(input, bench, ids, findings) } else { read_list(input, ids) }
}

/// One id a line, up to any tab. An id may hold spaces and commas, which a table's reader would split at.
fn read_list(mut input: Input, ids: &mut Ids) -> Result<()> {
    let mut block = Vec::new();
    while input.next_lines(&mut block, BLOCK)?.is_some() {
        for line in String::from_utf8_lossy(&block).lines() {
            let id = line.trim().split('\t').next().unwrap_or_default().trim_end();
            let is_header = ids.is_empty() && (id.eq_ignore_ascii_case("id") || ID_COLUMNS.contains(&id));
            if !id.is_empty() && !is_header {
                ids.intern(id);
            }
        }
    }
    Ok(())
}

fn read_corpus(input: Input, bench: &Bench, ids: &mut Ids, findings: &mut Vec<Finding>) -> Result<()> {
    let options = ReadOptions { expected: ID_COLUMNS.map(String::from).into(), ..ReadOptions::default() };
    for batch in table::batches(input, &options)? {
        let table = batch?;
        let column = table.find(&ID_COLUMNS)?.map_or_else(|| table.column_at(0), Ok)?;
        // A column of different words gives no sign of whether its first is a header.
        let name = column.name();
        let is_id = || name.contains(|c: char| c.is_ascii_digit()) || bench.documents().any(|id| id == name);
        if ids.is_empty() && table.has_header() && !ID_COLUMNS.contains(&name) && is_id() {
            ids.intern(name);
        }
        for row in 0..table.len() {
            ids.intern(column.id(row)?);
        }
        let new: Vec<_> =
            table.findings().iter().filter(|finding| !findings.contains(finding)).cloned().collect();
        findings.extend(new);
    }
    Ok(())
}
