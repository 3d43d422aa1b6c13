//! Parquet: whole through Polars, which keeps the types, or in batches through the `parquet` crate.

use std::fmt::Display;
use std::io::Cursor;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering};

use falsum_evidence::{Error, Result};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::record::reader::RowIter;
use polars::prelude::{ParquetReader, SerReader};
use serde_json::Value;

use super::records::Records;
use crate::input::Input;
use crate::table::fork::with_polars;
use crate::table::{CellsBuilder, Origin, Store, Table, Type, series};

/// A batch ends at this many rows.
const BATCH_ROWS: usize = 16_384;

pub(super) fn read(input: &mut Input) -> Result<Table> {
    let frame = match input.plain_file() {
        Some((file, _)) => {
            let file = file.try_clone().map_err(unreadable)?;
            guarded(|| with_polars(|| ParquetReader::new(file).finish()))?
        }
        None => {
            let bytes = input.read_bytes()?;
            guarded(|| with_polars(|| ParquetReader::new(Cursor::new(bytes)).finish()))?
        }
    };
    super::check_width(frame.width())?;
    let origin = Origin::rows(input.name(), 0, frame.height());
    let columns = frame.columns().iter().map(|column| column.as_materialized_series().clone());
    Ok(Table::of(origin, columns.map(|series| (series.name().to_string(), Store::Series(series))).collect()))
}

/// Rows that are decoded as they are asked for.
pub(super) struct Stream {
    file: PathBuf,
    rows: RowIter<'static>,
    done: u64,
}

impl Stream {
    pub(super) fn open(mut input: Input) -> Result<Self> {
        let reader: Box<dyn FileReader> = match input.plain_file() {
            Some((file, _)) => {
                let file = file.try_clone().map_err(unreadable)?;
                Box::new(guarded(|| SerializedFileReader::new(file))?)
            }
            None => {
                let bytes = bytes::Bytes::from(input.read_bytes()?);
                Box::new(guarded(|| SerializedFileReader::new(bytes))?)
            }
        };
        Ok(Self { file: input.name().to_owned(), rows: RowIter::from_file_into(reader), done: 0 })
    }

    pub(super) fn next_batch(&mut self) -> Result<Option<Table>> {
        let mut records = Records::default();
        while records.len() < BATCH_ROWS
            && let Some(row) = guarded(|| self.rows.next().transpose())?
        {
            records.start_row(0);
            row.get_column_iter()
                .try_for_each(|(name, field)| records.cell(name).map(|cells| push(cells, field)))?;
        }
        let batch = records.finish_counted(&self.file, self.done)?;
        self.done += batch.len() as u64;
        Ok(Some(batch).filter(|batch| !batch.is_empty()))
    }
}

fn push(cells: &mut CellsBuilder, field: &Field) {
    match field {
        Field::Str(text) => cells.push(Type::Text, text),
        Field::Float(float) => cells.push_float(*float),
        Field::Double(float) => cells.push_float(*float),
        other => cells.push_json(&to_json(other)),
    }
}

fn to_json(field: &Field) -> Value {
    let key = |field: &Field| if let Field::Str(text) = field { text.clone() } else { field.to_string() };
    match field {
        Field::Null => Value::Null,
        Field::Bool(value) => (*value).into(),
        Field::Byte(integer) => (*integer).into(),
        Field::Short(integer) => (*integer).into(),
        Field::Int(integer) => (*integer).into(),
        Field::Long(integer) => (*integer).into(),
        Field::UByte(integer) => (*integer).into(),
        Field::UShort(integer) => (*integer).into(),
        Field::UInt(integer) => (*integer).into(),
        Field::ULong(integer) => (*integer).into(),
        Field::Float16(float) => float.to_f64().into(),
        Field::Float(float) => series::shortest(*float).into(),
        Field::Double(float) => (*float).into(),
        Field::Bytes(bytes) => String::from_utf8_lossy(bytes.data()).into(),
        Field::Group(row) => {
            Value::Object(row.get_column_iter().map(|(name, inner)| (name.clone(), to_json(inner))).collect())
        }
        Field::ListInternal(list) => list.elements().iter().map(to_json).collect(),
        Field::MapInternal(map) => {
            Value::Object(map.entries().iter().map(|(name, inner)| (key(name), to_json(inner))).collect())
        }
        other => key(other).into(),
    }
}

/// Both libraries panic on some damaged files and on some column types. That becomes an error, and
/// prints nothing. The count of reads is the whole process's, since Polars decodes on threads of its own.
fn guarded<T, E: Display>(read: impl FnOnce() -> Result<T, E>) -> Result<T> {
    static READS: AtomicUsize = AtomicUsize::new(0);
    static QUIETEN: Once = Once::new();
    QUIETEN.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if READS.load(Ordering::SeqCst) == 0 {
                usual(info);
            }
        }));
    });
    READS.fetch_add(1, Ordering::SeqCst);
    let result = panic::catch_unwind(AssertUnwindSafe(read));
    READS.fetch_sub(1, Ordering::SeqCst);
    result.map_err(|_| unreadable("its decoder gave up"))?.map_err(unreadable)
}

fn unreadable(error: impl Display) -> Error {
    let remedy = "Check that the file is whole. If it is, save just the columns that are needed.";
    Error::input(format!("it can't be read as Parquet ({error})"), remedy)
}
