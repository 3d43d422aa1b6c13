use std::path::{Path, PathBuf};

use falsum_claims::probes::Inputs;
use falsum_data::input::{self, FileInput, Kind};
use falsum_data::table::{Column, ReadOptions, Table};
use falsum_evidence::wording::{listed, quoted};
use falsum_evidence::{Code, Error, Finding, Result};

/// The names by which a table's column of items is recognised.
const USUAL_COLUMNS: [&str; 6] = ["text", "question", "query", "prompt", "sentence", "input"];
const TABLE_EXTENSIONS: [&str; 5] = ["csv", "tsv", "json", "jsonl", "ndjson"];

/// The JSON object that an audit reads.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Source {
    /// In a file, which any paths in it are relative to.
    File(PathBuf),
    /// As text, since a number's trailing zeros matter.
    Text(String),
}

impl Source {
    pub(super) fn path(&self) -> Option<&Path> {
        if let Self::File(path) = self { Some(path) } else { None }
    }
}

/// The files that the leakage probe compares: text with an item a line, or tables.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ItemFiles {
    /// What the system was trained on.
    pub train: Option<FileInput>,
    /// What it was tested on.
    pub test: Option<FileInput>,
    /// The columns that make up an item in a table.
    pub columns: Vec<String>,
}

/// Reads the source, and the files of items that it or `files` name.
pub(crate) fn read_inputs(source: Option<&Source>, files: &ItemFiles) -> Result<Inputs> {
    let mut findings = Vec::new();
    let mut inputs = match source {
        Some(Source::File(path)) => {
            Inputs::parse(&input::read_text(path)?).map_err(|error| error.in_file(path))?
        }
        Some(Source::Text(text)) => Inputs::parse(text)?,
        None => Inputs::default(),
    };
    let folder = source.and_then(Source::path).and_then(Path::parent).unwrap_or(Path::new(""));
    for (key, given) in [("train_items", &files.train), ("test_items", &files.test)] {
        if let Some(file) = given.clone().or_else(|| Some(folder.join(inputs.fields().text(key)?).into())) {
            inputs.set(key, read_items(&file, &files.columns, &mut findings)?)?;
        }
    }
    inputs.findings.extend(findings);
    Ok(inputs)
}

fn read_items(file: &FileInput, columns: &[String], findings: &mut Vec<Finding>) -> Result<Vec<String>> {
    let mut input = file.open()?;
    let is_table = !matches!(input.kind(), Kind::Text)
        || TABLE_EXTENSIONS.contains(&input.extension())
        || (input.extension() != "txt" && (input.looks_like_json() || !columns.is_empty()));
    if !is_table {
        return Ok(input.read_text()?.lines().map(str::to_owned).collect());
    }
    let expected =
        if columns.is_empty() { USUAL_COLUMNS.map(String::from).to_vec() } else { columns.to_vec() };
    let table = Table::from_input(input, &ReadOptions { expected, ..ReadOptions::default() })?;
    findings.extend_from_slice(table.findings());
    let columns = match columns {
        [] => vec![usual_column(&table, findings)?],
        names => names.iter().map(|name| table.column(name)).collect::<Result<_>>()?,
    };
    let item = |row| columns.iter().map(|column| column.prose(row)).collect::<Vec<_>>().join("\n");
    Ok((0..table.len()).map(item).collect())
}

fn usual_column(table: &Table, findings: &mut Vec<Finding>) -> Result<Column> {
    let names = table.names();
    if names.len() == 1 {
        return table.column_at(0);
    }
    let column = table.find(&USUAL_COLUMNS)?.ok_or_else(|| {
        let remedy = format!("Name it with --text. The columns are {}.", listed(&names));
        Error::input("it isn't clear which column holds the items", remedy).in_file(table.name())
    })?;
    let message = format!(
        "The items of {} are its column {}. --text names another.",
        table.name().display(),
        quoted(column.name())
    );
    findings.push(Finding::info(Code::AssumedColumn, message));
    Ok(column)
}
