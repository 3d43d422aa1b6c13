//! Writing a run or qrels in the form that its file's name asks for.

use std::io::{self, Write};
use std::path::Path;

use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Result};
use falsum_retrieval::{Qrels, Run};
use flate2::Compression;
use flate2::write::GzEncoder;

use super::MODEL_MARK;
use crate::output::{check_writable, write_atomically};
use crate::table::{self, Table};

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Trec,
    Nested,
    Table,
}

/// The form that a name asks for, and whether it is gzipped. Any name that asks for no other is TREC.
fn form_of(path: &Path) -> (Form, bool) {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let unpacked = name.strip_suffix(".gz");
    let form = match unpacked.unwrap_or(&name).rsplit_once('.').map(|(_, extension)| extension) {
        Some("json") => Form::Nested,
        Some("csv" | "tsv" | "jsonl" | "ndjson" | "parquet" | "xlsx") => Form::Table,
        _ => Form::Trec,
    };
    (form, unpacked.is_some())
}

/// Refuses, before long work, a file that can't be written or can't hold these query and document ids.
pub fn check_output<'a>(path: &Path, ids: impl IntoIterator<Item = &'a str>) -> Result<()> {
    let (form, _) = form_of(path);
    if form == Form::Table { table::check_output(path) } else { check_writable(path) }?;
    let breaks_a_line =
        |id: &&str| id.is_empty() || id.contains(|c: char| c.is_whitespace() || c.is_control());
    ids.into_iter()
        .find(|id| form == Form::Trec && breaks_a_line(id))
        .map_or(Ok(()), |id| Err(unfit(path, id)))
}

fn unfit(path: &Path, id: &str) -> Error {
    let cause = format!("a file in TREC form can't hold the id {}", quoted(id));
    Error::usage(cause, "Name a file that ends in .json, .jsonl, .csv or .parquet.").in_file(path)
}

/// Writes a run whole or not at all. Scores keep every digit, so that it reads back with the same ties.
pub fn write_run(path: &Path, run: &Run, tag: &str) -> Result<()> {
    check_output(path, run.queries().iter().chain(run.documents().iter()))?;
    let (form, is_gzipped) = form_of(path);
    check_comments(path, run.queries().iter())?;
    let write = |mut out: &mut dyn Write| match form {
        Form::Nested => write_nested(&mut out, run),
        _ => write_trec(&mut out, run, tag),
    };
    if form == Form::Table {
        return as_table(run)?.write(path);
    }
    write_text(path, is_gzipped, write)
}

/// [`check_output`] for qrels.
pub fn check_qrels_output<'a>(
    path: &Path,
    queries: impl IntoIterator<Item = &'a str>,
    documents: impl IntoIterator<Item = &'a str>,
) -> Result<()> {
    let queries: Vec<_> = queries.into_iter().collect();
    check_output(path, queries.iter().copied().chain(documents))?;
    check_comments(path, queries)
}

/// In TREC form, a line that starts with `#` is a comment.
fn check_comments<'a>(path: &Path, queries: impl IntoIterator<Item = &'a str>) -> Result<()> {
    let is_trec = form_of(path).0 == Form::Trec;
    queries
        .into_iter()
        .find(|query| is_trec && query.starts_with('#'))
        .map_or(Ok(()), |id| Err(unfit(path, id)))
}

/// Writes qrels whole or not at all, with each model's judgements marked as its own. JSON is a list of
/// the table's rows.
pub fn write_qrels(path: &Path, qrels: &Qrels) -> Result<()> {
    check_qrels_output(path, qrels.queries().iter(), qrels.documents().iter())?;
    if let (Form::Trec, is_gzipped) = form_of(path) {
        return write_text(path, is_gzipped, |out| {
            qrels.exact_rows().try_for_each(|(query, document, grade)| {
                writeln!(out, "{query} {} {document} {grade}", iteration(qrels, query, document))
            })
        });
    }
    qrels_table(qrels)?.write(path)
}

/// One row a judgement, in the columns of ir_measures.
pub fn qrels_table(qrels: &Qrels) -> Result<Table> {
    let mut table = Table::new("the qrels");
    table.set_texts("query_id", qrels.rows().map(|(query, ..)| query))?;
    table
        .set_texts("iteration", qrels.rows().map(|(query, document, _)| iteration(qrels, query, document)))?;
    table.set_texts("doc_id", qrels.rows().map(|(_, document, _)| document))?;
    match qrels.exact_rows().all(|(.., grade)| grade.fract() == 0.0) {
        true => table.set_integers("relevance", qrels.rows().map(|(.., grade)| grade.into()))?,
        false => table.set_numbers("relevance", qrels.exact_rows().map(|(.., grade)| grade))?,
    }
    Ok(table)
}

fn iteration(qrels: &Qrels, query: &str, document: &str) -> String {
    qrels.model(query, document).map_or("0".into(), |model| format!("{MODEL_MARK}{}", one_word(model)))
}

fn one_word(name: &str) -> String {
    let words = name.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_")
}

fn write_text(path: &Path, is_gzipped: bool, write: impl Fn(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    write_atomically(path, |file| {
        let written = if is_gzipped {
            let mut packed = io::BufWriter::new(GzEncoder::new(file, Compression::default()));
            write(&mut packed).and_then(|()| packed.into_inner()?.finish().map(drop))
        } else {
            write(file)
        };
        written.map_err(|error| Error::writing(path, &error))
    })
}

/// Each hit as its query, its document, its rank and its score.
fn hits(run: &Run) -> impl Iterator<Item = (&str, &str, u32, f64)> {
    run.rankings().flat_map(move |(query, hits)| {
        hits.iter()
            .zip(1..)
            .map(move |(hit, rank)| (query, run.documents().name(hit.document), rank, hit.score))
    })
}

fn write_trec(out: &mut impl Write, run: &Run, tag: &str) -> io::Result<()> {
    let tag = Some(one_word(tag)).filter(|tag| !tag.is_empty()).unwrap_or("falsum".into());
    hits(run).try_for_each(|(query, document, rank, score)| {
        writeln!(out, "{query} Q0 {document} {rank} {score:?} {tag}")
    })
}

fn write_nested(out: &mut impl Write, run: &Run) -> io::Result<()> {
    out.write_all(b"{")?;
    for (index, (query, hits)) in run.rankings().enumerate() {
        // JSON has no infinity.
        let scores = hits.iter().map(|hit| {
            (run.documents().name(hit.document).into(), hit.score.clamp(f64::MIN, f64::MAX).into())
        });
        let separator = if index == 0 { "" } else { "," };
        write!(
            out,
            "{separator}\n  {}: {}",
            serde_json::Value::from(query),
            serde_json::Value::Object(scores.collect())
        )?;
    }
    out.write_all(b"\n}\n")
}

fn as_table(run: &Run) -> Result<Table> {
    let mut table = Table::new("the run");
    table.set_texts("query_id", hits(run).map(|(query, ..)| query))?;
    table.set_texts("doc_id", hits(run).map(|(_, document, ..)| document))?;
    table.set_integers("rank", hits(run).map(|(_, _, rank, _)| rank.into()))?;
    table.set_numbers("score", hits(run).map(|(.., score)| score))?;
    Ok(table)
}
