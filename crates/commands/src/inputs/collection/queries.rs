//! Reading queries from a table or a list.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use falsum_data::input::Input;
use falsum_data::runs;
use falsum_data::table::{Column, Table};
use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Finding, Result};

use super::Columns;
use super::corpus::{named_or_usual, unnamed_pair};
use crate::inputs::tables::TableInput;

/// Beside a question, `text` is the passage that answers it, and searching for that would find it.
const TEXT_NAMES: [&str; 7] = ["query_text", "question", "query", "user_input", "input", "text", "title"];
/// Other names that tell the header of a golden set from a title above it.
const HEADER_NAMES: [&str; 5] = ["query_id", "qid", "id", "relevant", "doc_id"];

pub(crate) struct Queries {
    /// What messages call their table.
    pub name: String,
    /// How many rows it has.
    pub rows: usize,
    pub distinct: Vec<Query>,
}

pub(crate) struct Query {
    pub id: String,
    pub text: String,
    /// The first row that has it.
    pub row: usize,
}

/// The distinct queries, in order. Without a column of ids, a query's text is its id.
pub(super) fn read(input: &TableInput, columns: &Columns, findings: &mut Vec<Finding>) -> Result<Queries> {
    let table = match plain_list(input)? {
        Some(list) => list,
        None => {
            let named = columns.query_id.iter().chain(&columns.query_text).map(String::as_str);
            input.read_expecting(&named.chain(TEXT_NAMES).chain(HEADER_NAMES).collect::<Vec<_>>())?
        }
    };
    findings.extend_from_slice(table.findings());
    let (ids, texts) = id_and_text(&table, columns)?;
    let mut first_rows: HashMap<&str, usize> = HashMap::new();
    let mut queries = Vec::new();
    for row in 0..table.len() {
        let (id, text) = (ids.id(row)?, texts.id(row)?);
        match first_rows.entry(id) {
            Entry::Vacant(unseen) => {
                unseen.insert(row);
                queries.push(Query { id: id.to_owned(), text: text.to_owned(), row });
            }
            // A golden set repeats a query for each of its documents.
            Entry::Occupied(first) if texts.id(*first.get())? == text => {}
            Entry::Occupied(first) => {
                let cause =
                    format!("the query {} has another text on line {}", quoted(id), table.line(*first.get()));
                return Err(table.error(row, cause, "Give each query an id of its own."));
            }
        }
    }
    if queries.is_empty() {
        return Err(Error::input("there are no queries", "Give a row for each query.").in_file(table.name()));
    }
    Ok(Queries { name: input.name(), rows: table.len(), distinct: queries })
}

fn id_and_text(table: &Table, columns: &Columns) -> Result<(Column, Column)> {
    if columns.query_id.is_none()
        && columns.query_text.is_none()
        && let Some(pair) = unnamed_pair(table)?
    {
        return Ok(pair);
    }
    let mut texts = named_or_usual(table, columns.query_text.as_deref(), &TEXT_NAMES, "--query-text-column")?;
    if columns.query_text.is_none() && texts.texts().all(looks_like_an_id) {
        texts = table.find(&["text", "query"])?.unwrap_or(texts);
    }
    // Chosen as the reader of judgements chooses it, so that one golden set serves both.
    let ids = runs::query_column(table, columns.query_id.as_deref())?;
    Ok((ids.unwrap_or_else(|| texts.clone()), texts))
}

/// A column named `query` or `question` may hold ids such as `q12`, with the wording beside it.
fn looks_like_an_id(cell: &str) -> bool {
    cell.trim().bytes().all(|byte| byte.is_ascii_graphic()) && cell.contains(|c: char| c.is_ascii_digit())
}

/// A `.txt` file without tabs holds one query a line, commas and all.
fn plain_list(input: &TableInput) -> Result<Option<Table>> {
    let Some(path) = input.path().filter(|path| path.is_file()) else { return Ok(None) };
    let mut file = Input::open(path)?;
    if file.extension() != "txt" || file.head().contains(&b'\t') || file.looks_like_json() {
        return Ok(None);
    }
    let mut table = Table::new(path);
    table.set_texts("query", file.read_text()?.lines().filter(|line| !line.trim().is_empty()))?;
    Ok(Some(table))
}
