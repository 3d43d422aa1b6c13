//! Writing a table some of whose columns came from Parquet. Their values are copied and never spelt out,
//! so every type survives.

use std::collections::HashMap;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use falsum_evidence::{Error, Result};
use parquet::basic::{Compression, ZstdLevel};
use parquet::column::writer::ColumnWriter as Writer;
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::{Type as Node, TypePtr};
use polars_arrow::datatypes::ArrowSchema;
use polars_arrow::io::ipc::read::deserialize_schema;
use polars_parquet::write::schema_to_metadata_key;

use super::leaves::{self, Leaf, Values};
use super::{Column, File, Part, Pass, unreadable};
use crate::input::Stored;
use crate::table::allowance::Allowance;
use crate::table::guarded::guarded;
use crate::table::{Store, Table};

/// The note in which Arrow keeps what Parquet has no type for: time zones, categories and extensions.
const ARROW_SCHEMA: &str = "ARROW:schema";

/// Writes the table under these distinct names. `encode` makes a Parquet file of a table that is all cells.
pub(in crate::table) fn write(
    table: &Table,
    names: &[String],
    out: &mut (impl Write + Send),
    encode: impl Fn(&Table, &mut Vec<u8>) -> io::Result<()>,
) -> io::Result<()> {
    let (mut copied, mut spelt) = (Vec::new(), Vec::new());
    for (name, (old_name, store)) in names.iter().zip(&table.columns) {
        match store {
            Store::Parquet(column) if name == old_name => copied.push(Some(column.clone())),
            _ => {
                spelt.push((name.clone(), Store::Cells(store.cells().map_err(io::Error::other)?)));
                copied.push(None);
            }
        }
    }
    let (mut encoded, mut fresh) = (Vec::new(), Vec::new());
    if !spelt.is_empty() || copied.is_empty() {
        encode(&table.with_stores(spelt), &mut encoded)?;
        if copied.iter().all(Option::is_none) {
            return out.write_all(&encoded);
        }
        fresh = columns_of(table, encoded).map_err(io::Error::other)?;
    }
    let mut fresh = fresh.into_iter();
    let columns: Vec<_> = copied.into_iter().filter_map(|column| column.or_else(|| fresh.next())).collect();
    copy(&columns, out)
}

fn columns_of(table: &Table, encoded: Vec<u8>) -> Result<Vec<Column>> {
    let file = File::new(table.name(), Stored::memory(encoded), Allowance::unlimited())?;
    let (fields, pass) = (0..file.fields.len(), Pass::new(Arc::new(file)));
    Ok(fields.map(|field| Column { part: pass.part(field, 0..table.len()), selected: None }).collect())
}

fn copy(columns: &[Column], out: &mut (impl Write + Send)) -> io::Result<()> {
    let schema = Node::group_type_builder("schema").with_fields(columns.iter().map(Column::node).collect());
    // Without the note, readers go by Parquet's own types.
    let note = guarded(unreadable, || Ok(arrow_note(columns))).ok().flatten();
    let properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::default()))
        .set_key_value_metadata(note.map(|note| vec![note]));
    let mut writer = SerializedFileWriter::new(out, Arc::new(schema.build()?), Arc::new(properties.build()))?;
    let mut group = writer.next_row_group()?;
    for column in columns {
        let file = &column.part.pass.file;
        for leaf in file.fields[column.part.field].1.leaves.clone() {
            let mut copy = group.next_column()?.ok_or_else(|| io::Error::other("a column is missing"))?;
            // A failure to write is the output's, and any other is the input's.
            let mut written = Ok(());
            let read = guarded(unreadable, || {
                column.each_stretch(leaf, |leaf, slots, values| {
                    written = write_stretch(leaf, slots, values, copy.untyped());
                    written.as_ref().map(drop).map_err(Error::unexpected)
                })
            });
            written?;
            read.map_err(|error| io::Error::other(error.in_file(&file.name)))?;
            copy.close()?;
        }
    }
    group.close()?;
    writer.close()?;
    Ok(())
}

impl Column {
    fn node(&self) -> TypePtr {
        self.part.pass.file.schema().root_schema().get_fields()[self.part.field].clone()
    }

    /// Hands over one leaf's rows in the table's order, as ranges of slots and of values.
    fn each_stretch(
        &self,
        leaf: usize,
        mut take: impl FnMut(&Leaf, Range<usize>, Range<usize>) -> Result<()>,
    ) -> Result<()> {
        let Part { pass, rows, .. } = &*self.part;
        let (allowance, mut held, mut places) = (pass.allowance.renewed(), Vec::new(), Vec::new());
        leaves::read(&pass.file, leaf..leaf + 1, rows.clone(), None, |_, mut leaves| {
            let leaf = leaves.remove(0);
            if self.selected.is_none() {
                let values = (0..leaf.levels.slots).filter(|&slot| leaf.has_value(slot)).count();
                return take(&leaf, 0..leaf.levels.slots, 0..values);
            }
            allowance.spend(leaf.spelt_size())?;
            places.extend(rows_of(&leaf).into_iter().map(|(slots, values)| (held.len(), slots, values)));
            held.push(leaf);
            Ok(())
        })?;
        self.selected.as_deref().unwrap_or_default().iter().try_for_each(|&row| {
            let (step, slots, values) = places[row].clone();
            take(&held[step], slots, values)
        })
    }
}

/// The slots and the values of each row.
fn rows_of(leaf: &Leaf) -> Vec<(Range<usize>, Range<usize>)> {
    let (mut rows, mut start, mut values) = (Vec::new(), (0, 0), 0);
    for slot in 0..leaf.levels.slots {
        values += usize::from(leaf.has_value(slot));
        if leaf.repetition(slot + 1) == 0 {
            rows.push((start.0..slot + 1, start.1..values));
            start = (slot + 1, values);
        }
    }
    rows
}

fn write_stretch(
    leaf: &Leaf,
    slots: Range<usize>,
    values: Range<usize>,
    writer: &mut Writer,
) -> Result<(), ParquetError> {
    let (defined, repeated) =
        (leaf.levels.definitions.get(slots.clone()), leaf.levels.repetitions.get(slots));
    let written = match (writer, &leaf.values) {
        (Writer::BoolColumnWriter(to), Values::Booleans(all)) => {
            to.write_batch(&all[values], defined, repeated)
        }
        (Writer::Int32ColumnWriter(to), Values::Int32(all)) => {
            to.write_batch(&all[values], defined, repeated)
        }
        (Writer::Int64ColumnWriter(to), Values::Int64(all)) => {
            to.write_batch(&all[values], defined, repeated)
        }
        (Writer::Int96ColumnWriter(to), Values::Int96(all)) => {
            to.write_batch(&all[values], defined, repeated)
        }
        (Writer::FloatColumnWriter(to), Values::Floats(all)) => {
            to.write_batch(&all[values], defined, repeated)
        }
        (Writer::DoubleColumnWriter(to), Values::Doubles(all)) => {
            to.write_batch(&all[values], defined, repeated)
        }
        (Writer::ByteArrayColumnWriter(to), Values::Bytes(all)) => {
            to.write_batch(&all[values], defined, repeated)
        }
        (Writer::FixedLenByteArrayColumnWriter(to), Values::FixedBytes(all)) => {
            to.write_batch(&all[values], defined, repeated)
        }
        _ => Err(ParquetError::General("a column's values aren't of its type".into())),
    };
    written.map(drop)
}

/// Arrow's note for these columns, if each one's file has such a note.
fn arrow_note(columns: &[Column]) -> Option<KeyValue> {
    let mut schemas = HashMap::new();
    let fields = columns.iter().map(|column| {
        let file = &column.part.pass.file;
        let schema = schemas.entry(Arc::as_ptr(file)).or_insert_with(|| arrow_schema(file)).as_ref()?;
        let field = schema.get(file.fields[column.part.field].0.as_str())?;
        Some((field.name.clone(), field.clone()))
    });
    let note = schema_to_metadata_key(&fields.collect::<Option<ArrowSchema>>()?);
    Some(KeyValue { key: note.key, value: note.value })
}

fn arrow_schema(file: &File) -> Option<ArrowSchema> {
    let message = BASE64_STANDARD.decode(file.note(ARROW_SCHEMA)?).ok()?;
    // Arrow's IPC format puts a marker and a length before a message.
    let message = if message.starts_with(&[0xff; 4]) { message.get(8..)? } else { &message[..] };
    deserialize_schema(message).ok().map(|(schema, ..)| schema)
}
