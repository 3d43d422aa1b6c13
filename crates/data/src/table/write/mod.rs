//! Writing a table in the format that the file's extension names.

mod appender;
mod delimited;
mod in_place;
mod json;
mod types;
mod values;
mod workbook;

use std::collections::HashSet;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

use falsum_evidence::{Error, Result};
use flate2::Compression;
use flate2::write::GzEncoder;
use polars::prelude::{CompatLevel, DataFrame, KeyValueMetadata, ParquetWriter, SchemaExt};
use polars_parquet::write::schema_to_metadata_key;

use super::{Cells, Table, fork, parquet, series};
use crate::input::{extension, is_gzipped};
use crate::output::{self, Role};
pub use appender::Appender;
pub use workbook::Form;

#[derive(Clone, Copy)]
enum Format {
    Csv,
    Tsv,
    Json,
    JsonLines,
    Parquet,
    Workbook,
}

impl Format {
    fn of(path: &Path) -> Result<Self> {
        match (extension(path).as_str(), is_gzipped(path)) {
            ("csv", _) => Ok(Self::Csv),
            ("tsv" | "tab", _) => Ok(Self::Tsv),
            ("json", _) => Ok(Self::Json),
            ("jsonl" | "ndjson", _) => Ok(Self::JsonLines),
            ("parquet" | "pq", false) => Ok(Self::Parquet),
            ("xlsx", false) => Ok(Self::Workbook),
            _ if output::is_stream(path) => Ok(Self::Csv),
            _ => Err(Error::usage(
                "its name doesn't say which format to write",
                "End it with .csv, .tsv, .json or .jsonl (each may add .gz), .parquet or .xlsx.",
            )
            .in_file(path)),
        }
    }
}

/// Refuses a path that no table could be written to. Call it before long work.
pub fn check_output(path: &Path) -> Result<()> {
    Format::of(path).and_then(|_| output::check_as(path, Role::Table))
}

/// Writes a file whole or not at all, through gzip if its name says so.
fn write_through(path: &Path, fill: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>) -> Result<()> {
    output::write_atomically(path, |file| {
        let failed = |error: io::Error| error.downcast().unwrap_or_else(|error| Error::writing(path, &error));
        if !is_gzipped(path) {
            return fill(file).map_err(failed);
        }
        let mut packed = BufWriter::new(GzEncoder::new(file, Compression::default()));
        fill(&mut packed).map_err(failed)?;
        packed.into_inner().map_err(io::Error::from).and_then(GzEncoder::finish).map(drop).map_err(failed)
    })
}

impl Table {
    /// [`check_output`], and also whether this table fits the format, as a long cell doesn't fit xlsx. The
    /// only input that it may replace is its own file, and only if nothing there is lost.
    pub fn check_output(&self, path: &Path) -> Result<()> {
        self.check_for(path, None)
    }

    /// `rows` is how many will be written, once that is known.
    fn check_for(&self, path: &Path, rows: Option<usize>) -> Result<()> {
        check_output(path)?;
        match path.is_file() && output::is_same_file(self.name(), path) {
            true => in_place::check(self, path, rows)?,
            false => output::check_writable(path)?,
        }
        match Format::of(path)? {
            Format::Workbook => workbook::check(self, &self.all_cells()?),
            _ => Ok(()),
        }
    }

    /// Writes the table, whole or not at all. Reading the file back gives the same cells.
    pub fn write(&self, path: &Path) -> Result<()> {
        self.check_for(path, Some(self.len()))?;
        let format = Format::of(path)?;
        write_through(path, |mut out| self.write_as(format, &mut out))
    }

    /// [`Self::write`], but a workbook is laid out for a person to fill in.
    pub fn write_form(&self, path: &Path, form: &Form) -> Result<()> {
        let Format::Workbook = Format::of(path)? else { return self.write(path) };
        self.check_for(path, Some(self.len()))?;
        let bytes = workbook::bytes(self, &self.all_cells()?, Some(form)).map_err(Error::unexpected)?;
        write_through(path, |out| out.write_all(&bytes))
    }

    /// What a JSON Lines file of the table would hold.
    pub fn to_json_lines(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        json::write(self, &self.all_cells()?, json::LINES, &mut bytes).map_err(Error::unexpected)?;
        Ok(bytes)
    }

    fn write_as(&self, format: Format, out: &mut (impl Write + Send)) -> io::Result<()> {
        let cells = || self.all_cells().map_err(io::Error::other);
        match format {
            Format::Csv => delimited::write(self, &cells()?, ',', out),
            Format::Tsv => delimited::write(self, &cells()?, '\t', out),
            Format::Json => json::write(self, &cells()?, json::DOCUMENT, out),
            Format::JsonLines => json::write(self, &cells()?, json::LINES, out),
            Format::Workbook => {
                out.write_all(&workbook::bytes(self, &cells()?, None).map_err(io::Error::other)?)
            }
            Format::Parquet => parquet::write(self, &self.distinct_names(), out, |spelt, bytes| {
                fork::with_polars(|| spelt.write_parquet(bytes))
            }),
        }
    }

    fn write_parquet(&self, out: &mut impl Write) -> io::Result<()> {
        let named = self.names().into_iter().zip(self.all_cells().map_err(io::Error::other)?);
        let columns =
            named.map(|(name, cells)| series::from_cells(name, &cells, &types::of(name, &cells)).into());
        let mut frame = DataFrame::new(self.len(), columns.collect()).map_err(io::Error::other)?;
        // Polars would declare text as Arrow's string views, and pandas can't read a list of those.
        let schema = schema_to_metadata_key(&frame.schema().to_arrow(CompatLevel::oldest()));
        let metadata = KeyValueMetadata::from_static(vec![(schema.key, schema.value.unwrap_or_default())]);
        ParquetWriter::new(out)
            .with_key_value_metadata(Some(metadata))
            .finish(&mut frame)
            .map(drop)
            .map_err(io::Error::other)
    }

    /// Whether the columns still go by their numbers alone, so that a header would be read as a row.
    fn is_unnamed(&self) -> bool {
        !self.has_header && self.names().into_iter().zip(1..).all(|(name, number)| name.parse() == Ok(number))
    }

    fn all_cells(&self) -> Result<Vec<Arc<Cells>>> {
        self.columns.iter().map(|(_, store)| store.cells()).collect()
    }

    /// The names, with `_2` and so on after repeats, for the formats that can't repeat one.
    fn distinct_names(&self) -> Vec<String> {
        let (mut taken, mut seen) =
            (self.names().into_iter().map(str::to_owned).collect::<HashSet<_>>(), HashSet::new());
        let mut suffixes = 2..;
        let distinct = |name| match seen.insert(name) {
            true => str::to_owned(name),
            false => suffixes
                .by_ref()
                .map(|n: u64| format!("{name}_{n}"))
                .find(|new| taken.insert(new.clone()))
                .unwrap_or_default(),
        };
        self.names().into_iter().map(distinct).collect()
    }
}
