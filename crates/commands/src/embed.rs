//! `falsum embed`: a vector for each row of a table.

use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};

use falsum_data::embeddings;
use falsum_data::table::{Column, Table};
use falsum_evidence::wording::{counted, quoted};
use falsum_evidence::{Error, Finding, Result};
use falsum_models::Embedder;
pub use falsum_models::Prompt;
use ndarray::Array2;
use serde::Serialize;

use crate::FORMAT;
use crate::inputs::models::{ModelOptions, Provenance, Work};
use crate::inputs::tables::TableInput;

/// What to embed, and where to write it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Request {
    /// The rows.
    pub table: TableInput,
    /// The columns of text. Several are joined by a space, as BEIR joins a title and a text.
    pub text: Vec<String>,
    /// The column that names each row in Parquet. By default it is `id` or `_id`, or else the row's
    /// number from 0.
    pub id: Option<String>,
    /// A `.npy` or `.parquet` file. Without one, the report holds the vectors.
    pub output: Option<PathBuf>,
    /// Which of the model's prompts goes before each text.
    pub prompt: Prompt,
    /// The model, and how to run it.
    pub model: ModelOptions,
}

impl Request {
    /// Embeds one column with the default model.
    pub fn new(table: impl Into<TableInput>, text: impl Into<String>) -> Self {
        Self {
            table: table.into(),
            text: vec![text.into()],
            id: None,
            output: None,
            prompt: Prompt::default(),
            model: ModelOptions::default(),
        }
    }
}

/// What was written.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this report's layout.
    pub format: u32,
    /// The table's name.
    pub input: String,
    /// The columns of text.
    pub text: Vec<String>,
    /// The file that was written, if one was.
    pub output: Option<String>,
    /// How many vectors it has: one a row, in the table's order.
    pub rows: usize,
    /// The length of each.
    pub dimensions: usize,
    /// How many tokens of each text the model read.
    pub window: usize,
    /// What went before each text; empty for most models.
    pub prompt: String,
    /// The model, and where it ran.
    pub model: Provenance,
    /// How much was computed, and in what time.
    pub timings: Work,
    /// What the command noticed.
    pub findings: Vec<Finding>,
    /// The vectors, one after another, unless they went to a file.
    #[serde(skip)]
    pub vectors: Vec<f32>,
}

impl crate::Report for Report {
    fn findings(&self) -> &[Finding] {
        &self.findings
    }
}

/// Embeds the texts and writes them, a block at a time.
pub fn run(request: &Request) -> Result<Report> {
    if request.text.is_empty() {
        return Err(Error::usage("no column of text is named", "Name one with --text."));
    }
    request.output.as_deref().map(embeddings::check_output).transpose()?;
    let table = request.table.read_expecting(&request.text.iter().map(String::as_str).collect::<Vec<_>>())?;
    let columns = request.text.iter().map(|name| table.column(name)).collect::<Result<Vec<_>>>()?;
    if table.is_empty() {
        return Err(
            Error::input("it has no rows", "Give a table with a text on each row.").in_file(table.name())
        );
    }
    let texts: Vec<_> = (0..table.len()).map(|row| joined(&columns, row)).collect();
    let ids = ids(&table, request.id.as_deref())?;

    let embedder = request.model.embedder()?;
    let (mut blocks, mut vectors) = (embedder.blocks(request.prompt, &texts), Vec::new());
    match &request.output {
        Some(path) => embeddings::write(path, &ids, spooled(blocks, path)?)?,
        None => blocks.try_for_each(|block| block.map(|block| vectors.extend(block)))?,
    }

    let mut findings = table.findings().to_vec();
    findings.extend(empty_texts(&table, &texts));
    findings.extend(unused_prompts(&embedder, request.prompt));
    findings.extend(embedder.findings());
    Ok(Report {
        format: FORMAT,
        input: request.table.name(),
        text: columns.iter().map(|column| column.name().to_owned()).collect(),
        output: request.output.as_ref().map(|path| path.display().to_string()),
        rows: texts.len(),
        dimensions: embedder.dimensions(),
        window: embedder.window(),
        prompt: embedder.prompt(request.prompt).into(),
        model: embedder.provenance().clone(),
        timings: embedder.work(),
        findings,
        vectors,
    })
}

/// Holds every block in a file without a name, so that a run which is killed leaves nothing beside its output.
fn spooled(
    blocks: impl Iterator<Item = Result<Array2<f32>>>,
    output: &Path,
) -> Result<impl Iterator<Item = Result<Array2<f32>>>> {
    let failed = move |error| Error::writing(output, &error);
    let beside = tempfile::tempfile_in(Path::new(".").join(output).with_file_name(""));
    let mut file = beside.or_else(|_| tempfile::tempfile()).map_err(failed)?;
    let mut shapes = Vec::new();
    for block in blocks {
        let block = block?;
        shapes.push(block.dim());
        file.write_all(bytemuck::cast_slice(&block.into_raw_vec_and_offset().0)).map_err(failed)?;
    }
    file.rewind().map_err(failed)?;
    Ok(shapes.into_iter().map(move |(rows, columns)| {
        let mut values = vec![0f32; rows * columns];
        file.read_exact(bytemuck::cast_slice_mut(&mut values)).map_err(failed)?;
        Array2::from_shape_vec((rows, columns), values).map_err(Error::unexpected)
    }))
}

fn joined(columns: &[Column], row: usize) -> std::borrow::Cow<'_, str> {
    let parts = columns.iter().map(|column| column.prose(row)).filter(|part| !part.is_empty());
    parts.reduce(|text, part| format!("{text} {part}").into()).unwrap_or_default()
}

fn ids(table: &Table, name: Option<&str>) -> Result<Vec<String>> {
    let rows = 0..table.len();
    match name {
        Some(name) => {
            let column = table.column(name)?;
            rows.map(|row| column.id(row).map(str::to_owned)).collect()
        }
        None => Ok(match table.find(&["id"])? {
            Some(column) => column.texts().map(|id| id.trim().to_owned()).collect(),
            None => rows.map(|row| row.to_string()).collect(),
        }),
    }
}

fn empty_texts(table: &Table, texts: &[impl AsRef<str>]) -> Option<Finding> {
    let empty: Vec<_> = (0..texts.len()).filter(|&row| texts[row].as_ref().trim().is_empty()).collect();
    let message = format!(
        "No text in {}, first on line {}. Each keeps its place and gets the vector of an empty text, which \
         means nothing.",
        counted(empty.len(), "row", "rows"),
        table.line(*empty.first()?),
    );
    Some(Finding::warn("empty-texts", message))
}

fn unused_prompts(embedder: &Embedder, chosen: Prompt) -> Option<Finding> {
    let differ = embedder.prompt(Prompt::Query) != embedder.prompt(Prompt::Document);
    let message = format!(
        "{} embeds queries and documents with different prompts. For search, give --prompt-name query or \
         document.",
        quoted(&embedder.provenance().name)
    );
    (differ && chosen == Prompt::Default).then(|| Finding::warn("prompt-not-chosen", message))
}
