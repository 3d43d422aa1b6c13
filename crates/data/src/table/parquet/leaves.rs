//! Decoding the leaves of a schema, which hold its values, some rows at a time.

use std::ops::Range;

use falsum_evidence::interrupt::checkpoint;
use falsum_evidence::{Error, Result};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::{ByteArray, DataType, FixedLenByteArray, Int96};
use parquet::file::serialized_reader::SerializedPageReader;
use parquet::schema::types::ColumnDescPtr;

use super::{File, pages, unreadable};

/// About what a cell takes beside its text, or with it if it is a number.
const CELL_BYTES: usize = 16;

/// Some rows of one leaf. It has a slot for each value, and for each null or empty list above one.
pub(super) struct Leaf {
    pub(super) column: ColumnDescPtr,
    pub(super) levels: Levels,
    pub(super) values: Values,
}

/// Each list has a level for every slot, or is empty where the schema allows only 0.
#[derive(Default)]
pub(super) struct Levels {
    pub(super) slots: usize,
    pub(super) definitions: Vec<i16>,
    pub(super) repetitions: Vec<i16>,
}

pub(super) enum Values {
    Booleans(Vec<bool>),
    Int32(Vec<i32>),
    Int64(Vec<i64>),
    Int96(Vec<Int96>),
    Floats(Vec<f32>),
    Doubles(Vec<f64>),
    Bytes(Vec<ByteArray>),
    FixedBytes(Vec<FixedLenByteArray>),
}

impl Leaf {
    /// How many optional or repeated fields on the way to a slot are present.
    #[inline]
    pub(super) fn definition(&self, slot: usize) -> i16 {
        self.levels.definitions.get(slot).copied().unwrap_or(0)
    }

    /// Which list on the way to a slot it goes on with. At 0 it starts a row, as does the end.
    #[inline]
    pub(super) fn repetition(&self, slot: usize) -> i16 {
        self.levels.repetitions.get(slot).copied().unwrap_or(0)
    }

    #[inline]
    pub(super) fn has_value(&self, slot: usize) -> bool {
        self.definition(slot) == self.column.max_def_level()
    }

    /// About how many bytes its cells take. An object repeats the names of its fields.
    pub(super) fn spelt_size(&self) -> u64 {
        let text = match &self.values {
            Values::Bytes(values) => values.iter().map(ByteArray::len).sum(),
            Values::FixedBytes(values) => values.iter().map(|value| value.len()).sum(),
            _ => 0,
        };
        let names: usize = self.column.path().parts().iter().skip(1).map(String::len).sum();
        (text + self.levels.slots * (CELL_BYTES + names)) as u64
    }
}

/// The decoders of some leaves, at a row inside one row group.
pub(super) struct Cursor {
    row: usize,
    group_end: usize,
    /// How many rows to decode at a time.
    step: usize,
    readers: Vec<(ColumnDescPtr, ColumnReader)>,
}

/// Hands `take` these rows of these leaves, some at a time and with their number. Given the cursor that it
/// returns, the next call goes on without a search.
pub(super) fn read(
    file: &File,
    leaves: Range<usize>,
    rows: Range<usize>,
    mut kept: Option<Cursor>,
    mut take: impl FnMut(usize, Vec<Leaf>) -> Result<()>,
) -> Result<Option<Cursor>> {
    if file.bytes.has_changed() {
        return Err(Error::input("it was changed after it was opened", "Read it again."));
    }
    let mut row = rows.start;
    while row < rows.end {
        checkpoint();
        let mut cursor = match kept.take().filter(|cursor| cursor.row == row) {
            Some(cursor) => cursor,
            None => Cursor::open(file, leaves.clone(), row)?,
        };
        let count = cursor.step.min(rows.end.min(cursor.group_end) - row);
        take(count, cursor.next(count)?)?;
        row += count;
        kept = (row < cursor.group_end).then_some(cursor);
    }
    Ok(kept)
}

impl Cursor {
    fn open(file: &File, leaves: Range<usize>, row: usize) -> Result<Self> {
        let group = file.group_starts.partition_point(|&start| start <= row) - 1;
        let (start, group_end) = (file.group_starts[group], file.group_starts[group + 1]);
        let rows = group_end - start;
        let mut cursor = Self { row: start, group_end, step: rows, readers: Vec::new() };
        for chunk in &file.metadata.row_group(group).columns()[leaves] {
            cursor.step = cursor.step.min(pages::check(file, chunk, rows)?);
            let pages =
                SerializedPageReader::new(file.bytes.clone(), chunk, rows, None).map_err(unreadable)?;
            let column = chunk.column_descr_ptr();
            cursor.readers.push((column.clone(), get_column_reader(column, Box::new(pages))));
        }
        while cursor.row < row {
            cursor.next(cursor.step.min(row - cursor.row))?;
        }
        Ok(cursor)
    }

    fn next(&mut self, rows: usize) -> Result<Vec<Leaf>> {
        self.row += rows;
        let leaf = |(column, reader): &mut (ColumnDescPtr, ColumnReader)| {
            let mut levels = Levels::default();
            let values = match reader {
                ColumnReader::BoolColumnReader(reader) => Values::Booleans(levels.read(reader, rows)?),
                ColumnReader::Int32ColumnReader(reader) => Values::Int32(levels.read(reader, rows)?),
                ColumnReader::Int64ColumnReader(reader) => Values::Int64(levels.read(reader, rows)?),
                ColumnReader::Int96ColumnReader(reader) => Values::Int96(levels.read(reader, rows)?),
                ColumnReader::FloatColumnReader(reader) => Values::Floats(levels.read(reader, rows)?),
                ColumnReader::DoubleColumnReader(reader) => Values::Doubles(levels.read(reader, rows)?),
                ColumnReader::ByteArrayColumnReader(reader) => Values::Bytes(levels.read(reader, rows)?),
                ColumnReader::FixedLenByteArrayColumnReader(reader) => {
                    Values::FixedBytes(levels.read(reader, rows)?)
                }
            };
            Ok(Leaf { column: column.clone(), levels, values })
        };
        self.readers.iter_mut().map(leaf).collect()
    }
}

impl Levels {
    /// Takes the levels of the next rows, and returns their values.
    fn read<T: DataType>(&mut self, reader: &mut ColumnReaderImpl<T>, rows: usize) -> Result<Vec<T::T>> {
        let mut values = Vec::with_capacity(rows);
        let read =
            reader.read_records(rows, Some(&mut self.definitions), Some(&mut self.repetitions), &mut values);
        let (found, _, slots) = read.map_err(unreadable)?;
        self.slots = slots;
        if found == rows { Ok(values) } else { Err(unreadable("a column has too few rows")) }
    }
}
