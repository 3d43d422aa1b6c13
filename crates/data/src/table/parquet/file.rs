//! An open Parquet file: its bytes, and what its footer says.

use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use falsum_evidence::{Error, Result};
use parquet::errors::ParquetError;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use parquet::file::reader::{ChunkReader, Length};
use parquet::schema::types::SchemaDescriptor;

use super::field::Field;
use super::pandas::RangeIndex;
use super::unreadable;
use crate::input::{Input, Stored, StoredReader};
use crate::json::DEEPEST;
use crate::table::allowance::Allowance;
use crate::table::guarded::guarded;
use crate::table::read::check_width;

/// About what a command holds for a row, however little the row holds.
const ROW_BYTES: u64 = 128;

#[derive(Debug)]
pub(in crate::table) struct File {
    pub(super) name: PathBuf,
    pub(super) bytes: Arc<Stored>,
    pub(super) metadata: ParquetMetaData,
    pub(super) fields: Vec<(String, Field)>,
    pub(super) range_index: Option<RangeIndex>,
    /// The first row of each row group, and then the number of rows.
    pub(super) group_starts: Vec<usize>,
    pub(super) allowance: Allowance,
}

impl File {
    pub(in crate::table) fn open(input: Input) -> Result<Self> {
        let (name, bytes) = (input.name().to_owned(), input.into_stored()?);
        let allowance = Allowance::for_file(bytes.length());
        guarded(unreadable, || Self::new(&name, bytes, allowance))
    }

    pub(super) fn new(name: &Path, bytes: Stored, allowance: Allowance) -> Result<Self> {
        let metadata = ParquetMetaDataReader::new().parse_and_finish(&bytes).map_err(unreadable)?;
        let group_starts = group_starts(&metadata, &allowance)?;
        let schema = metadata.file_metadata().schema_descr();
        check_width(schema.root_schema().get_fields().len())?;
        if schema.columns().iter().any(|leaf| leaf.path().parts().len() > DEEPEST) {
            return Err(Error::input(format!("it nests more than {DEEPEST} levels deep"), "Flatten it."));
        }
        let (name, bytes, fields) = (name.to_owned(), Arc::new(bytes), Field::all(schema));
        let mut file = Self { name, bytes, metadata, fields, range_index: None, group_starts, allowance };
        let index = file.note("pandas").and_then(|note| RangeIndex::find(note, file.rows()));
        file.range_index = index.filter(|index| file.fields.iter().all(|(name, _)| *name != index.name));
        Ok(file)
    }

    pub(super) fn rows(&self) -> usize {
        self.group_starts[self.group_starts.len() - 1]
    }

    pub(super) fn schema(&self) -> &SchemaDescriptor {
        self.metadata.file_metadata().schema_descr()
    }

    /// What the writer left in the footer under this key.
    pub(super) fn note(&self, key: &str) -> Option<&str> {
        let notes = self.metadata.file_metadata().key_value_metadata()?;
        notes.iter().find(|note| note.key == key)?.value.as_deref()
    }
}

fn group_starts(metadata: &ParquetMetaData, allowance: &Allowance) -> Result<Vec<usize>> {
    let (mut starts, mut rows) = (vec![0], 0usize);
    for group in metadata.row_groups() {
        rows = rows.saturating_add(group.num_rows().try_into().map_err(unreadable)?);
        starts.push(rows);
    }
    // A count of 0 says nothing: readers go by the row groups.
    if ![0, rows as i64].contains(&metadata.file_metadata().num_rows()) {
        return Err(unreadable("its counts of rows disagree"));
    }
    allowance.check((rows as u64).saturating_mul(ROW_BYTES)).map(|()| starts)
}

impl Length for Stored {
    fn len(&self) -> u64 {
        self.length()
    }
}

impl ChunkReader for Stored {
    type T = BufReader<StoredReader>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        Ok(BufReader::new(self.reader(start)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        if start.saturating_add(length as u64) > self.length() {
            return Err(ParquetError::EOF("it points past its own end".into()));
        }
        let mut bytes = vec![0; length];
        self.reader(start).read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}
