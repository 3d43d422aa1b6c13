//! `falsum embed`: a vector for each row of a table.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};

use falsum_data::embeddings::{self, Block};
use falsum_data::table::{Column, Table};
use falsum_evidence::wording::{counted, quoted};
use falsum_evidence::{Code, Error, Finding, Result};
use falsum_models::Embedder;
pub use falsum_models::Prompt;
use ndarray::Array2;
use serde::Serialize;

use crate::FORMAT;
use crate::inputs::models::{ModelOptions, Provenance, Work};
use crate::inputs::tables::{TableInput, gather_findings};
use crate::report::report;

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

report!(Report);

/// Embeds the texts and writes them, a block at a time.
pub fn run(request: &Request) -> Result<Report> {
    let _guard = crate::guard_outputs();
    if request.text.is_empty() {
        return Err(Error::usage("no column of text is named", "Name one with --text."));
    }
    request.output.as_deref().map(embeddings::check_output).transpose()?;
    let mut batches =
        request.table.alike_batches(&request.text.iter().map(String::as_str).collect::<Vec<_>>())?.peekable();
    let columns =
        |table: &Table| request.text.iter().map(|name| table.column(name)).collect::<Result<Vec<_>>>();
    // A wrong column is refused before the model is fetched.
    let (mut text, mut are_numbered) = (Vec::new(), false);
    if let Some(Ok(first)) = batches.peek() {
        text.extend(columns(first)?.iter().map(|column| column.name().to_owned()));
        ids(first, request.id.as_deref(), 0)?;
        are_numbered = request.id.is_none() && first.find(&["id"])?.is_none();
    }

    let embedder = request.model.embedder()?;
    let mut spool = request.output.as_deref().map(Spool::new).transpose()?;
    let (mut rows, mut vectors, mut findings, mut empty) = (0, Vec::new(), Vec::new(), None);
    for table in batches {
        let table = table?;
        let columns = columns(&table)?;
        let texts: Vec<_> = (0..table.len()).map(|row| joined(&columns, row)).collect();
        let mut ids = ids(&table, request.id.as_deref(), rows)?.into_iter();
        for block in embedder.blocks(request.prompt, &texts) {
            let block = block?;
            match &mut spool {
                Some(spool) => spool.push((ids.by_ref().take(block.nrows()).collect(), block))?,
                None => vectors.extend(block),
            }
        }
        for row in (0..table.len()).filter(|&row| texts[row].trim().is_empty()) {
            empty.get_or_insert(EmptyTexts { count: 0, first_line: table.line(row) }).count += 1;
        }
        gather_findings(&table, &mut findings);
        rows += table.len();
    }
    spool.map(|spool| spool.write(rows, are_numbered)).transpose()?;

    findings.extend(empty.map(EmptyTexts::finding));
    findings.extend(unused_prompts(&embedder, request.prompt));
    findings.extend(embedder.findings());
    Ok(Report {
        format: FORMAT,
        input: request.table.name(),
        text,
        output: request.output.as_ref().map(|path| path.display().to_string()),
        rows,
        dimensions: embedder.dimensions(),
        window: embedder.window(),
        prompt: embedder.prompt(request.prompt).into(),
        model: embedder.provenance().clone(),
        timings: embedder.work(),
        findings,
        vectors,
    })
}

/// Holds the blocks on disk until all are done, so that a run which is killed leaves nothing beside its output.
struct Spool<'a> {
    output: &'a Path,
    file: File,
    /// The bytes of each block's ids, and the shape of its vectors.
    sizes: Vec<(usize, (usize, usize))>,
}

impl<'a> Spool<'a> {
    fn new(output: &'a Path) -> Result<Self> {
        Ok(Self { output, file: falsum_data::output::spool_for(output)?, sizes: Vec::new() })
    }

    fn push(&mut self, (ids, vectors): Block) -> Result<()> {
        let ids = serde_json::to_vec(&ids).map_err(Error::unexpected)?;
        self.sizes.push((ids.len(), vectors.dim()));
        let values = vectors.into_raw_vec_and_offset().0;
        let written =
            self.file.write_all(&ids).and_then(|()| self.file.write_all(bytemuck::cast_slice(&values)));
        written.map_err(|error| Error::writing(self.output, &error))
    }

    fn write(self, rows: usize, are_numbered: bool) -> Result<()> {
        let Self { output, mut file, sizes } = self;
        let failed = |error| Error::writing(output, &error);
        file.rewind().map_err(failed)?;
        let blocks = sizes.into_iter().map(|(bytes, shape)| {
            let (mut ids, mut values) = (vec![0; bytes], vec![0f32; shape.0 * shape.1]);
            file.read_exact(&mut ids)
                .and_then(|()| file.read_exact(bytemuck::cast_slice_mut(&mut values)))
                .map_err(failed)?;
            let ids = serde_json::from_slice(&ids).map_err(Error::unexpected)?;
            Ok((ids, Array2::from_shape_vec(shape, values).map_err(Error::unexpected)?))
        });
        embeddings::write(output, rows, are_numbered, blocks)
    }
}

fn joined(columns: &[Column], row: usize) -> std::borrow::Cow<'_, str> {
    let parts = columns.iter().map(|column| column.prose(row)).filter(|part| !part.is_empty());
    parts.reduce(|text, part| format!("{text} {part}").into()).unwrap_or_default()
}

/// `before` rows came in earlier batches.
fn ids(table: &Table, name: Option<&str>, before: usize) -> Result<Vec<String>> {
    let rows = 0..table.len();
    match name {
        Some(name) => {
            let column = table.column(name)?;
            rows.map(|row| column.id(row).map(str::to_owned)).collect()
        }
        None => Ok(match table.find(&["id"])? {
            Some(column) => column.texts().map(|id| id.trim().to_owned()).collect(),
            None => rows.map(|row| (before + row).to_string()).collect(),
        }),
    }
}

struct EmptyTexts {
    count: usize,
    first_line: u64,
}

impl EmptyTexts {
    fn finding(self) -> Finding {
        let message = format!(
            "No text in {}, first on line {}. Each keeps its place and gets the vector of an empty text, which \
             means nothing.",
            counted(self.count, "row", "rows"),
            self.first_line,
        );
        Finding::warn(Code::EmptyTexts, message)
    }
}

fn unused_prompts(embedder: &Embedder, chosen: Prompt) -> Option<Finding> {
    let differ = embedder.prompt(Prompt::Query) != embedder.prompt(Prompt::Document);
    let message = format!(
        "{} embeds queries and documents with different prompts. For search, give --prompt-name query or \
         document.",
        quoted(&embedder.provenance().name)
    );
    (differ && chosen == Prompt::Default).then(|| Finding::warn(Code::PromptNotChosen, message))
}
