//! Embeddings in NumPy's `.npy` and in Parquet, a block at a time, so that a file needn't fit in memory.

mod npy;
mod write;

use std::ops::Range;
use std::path::{Path, PathBuf};

use falsum_evidence::{Error, Result};

pub use write::{Block, check_output, write};

use crate::input::{FileInput, Kind};
use crate::table::{Table, VectorColumn};
use npy::Matrix;

/// A key in a Parquet footer, which says that the ids are only the rows' numbers.
const NUMBERED_NOTE: &str = "falsum.numbered_rows";

/// An open file with one vector or more, of one number or more.
pub struct Vectors {
    name: PathBuf,
    source: Source,
}

enum Source {
    Npy(Matrix),
    Parquet(VectorColumn),
}

impl Vectors {
    /// Opens a file in either format.
    pub fn open(file: &FileInput) -> Result<Self> {
        let input = file.open()?;
        let name = input.name().to_owned();
        let source = match input.kind() {
            Kind::Matrix => input.into_stored().and_then(Matrix::open).map(Source::Npy),
            Kind::Parquet => VectorColumn::open(input).map(Source::Parquet),
            _ => Err(Error::input(
                "embeddings are read from .npy and Parquet, and this is neither",
                "Save the matrix with `numpy.save`, or as Parquet with a column of lists.",
            )),
        };
        let vectors = Self { source: source.map_err(|error| error.in_file(&name))?, name };
        match vectors.shape() {
            (0, _) | (_, 0) => {
                Err(Error::input("it holds no vector", "Check that this is the right file.")
                    .in_file(file.name()))
            }
            _ => Ok(vectors),
        }
    }

    /// What messages call it.
    pub fn name(&self) -> &Path {
        &self.name
    }

    /// How many vectors it has, and how many numbers each has.
    pub fn shape(&self) -> (usize, usize) {
        match &self.source {
            Source::Npy(matrix) => matrix.shape,
            Source::Parquet(column) => column.shape(),
        }
    }

    /// The file's columns in batches, if it has any that could name its rows.
    pub fn columns(&self) -> Option<impl Iterator<Item = Result<Table>> + use<>> {
        match &self.source {
            Source::Parquet(column) if column.has_company() && !column.has_note(NUMBERED_NOTE) => {
                Some(column.batches())
            }
            _ => None,
        }
    }

    /// Sets `values` to these rows, one after another. It is fastest when they follow those read last.
    pub fn read(&mut self, rows: Range<usize>, values: &mut Vec<f32>) -> Result<()> {
        let read = match &mut self.source {
            Source::Npy(matrix) => matrix.read(rows, values),
            Source::Parquet(column) => column.read(rows, values),
        };
        read.map_err(|error| error.in_file(&self.name))
    }
}
