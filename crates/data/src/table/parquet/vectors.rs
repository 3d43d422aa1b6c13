//! A column whose cells are lists of floats of one length, read as numbers and never spelt.

use std::ops::Range;
use std::sync::Arc;

use falsum_evidence::wording::{listed, quoted};
use falsum_evidence::{Error, Result};
use half::f16;
use parquet::basic::{LogicalType, Type as Physical};
use parquet::schema::types::ColumnDescriptor;

use super::leaves::{self, Cursor, Leaf, Values};
use super::{File, batches, unreadable};
use crate::input::Input;
use crate::table::Table;
use crate::table::guarded::guarded;

const USUAL_NAMES: [&str; 5] = ["embedding", "embeddings", "vector", "emb", "values"];

pub(crate) struct VectorColumn {
    file: Arc<File>,
    leaf: usize,
    dimensions: usize,
    cursor: Option<Cursor>,
}

impl VectorColumn {
    /// Takes the file's one column of such lists, or of several, the one with a usual name.
    pub fn open(input: Input) -> Result<Self> {
        let file = Arc::new(File::open(input)?);
        let lists: Vec<_> = (file.fields.iter().map(|(name, field)| (name.as_str(), field.leaves.clone())))
            .filter(|(_, leaves)| leaves.len() == 1 && is_list_of_floats(&file.schema().column(leaves.start)))
            .collect();
        let usual = USUAL_NAMES
            .iter()
            .find_map(|usual| lists.iter().find(|(name, _)| name.eq_ignore_ascii_case(usual)));
        let Some((_, leaves)) = usual.or(lists.first().filter(|_| lists.len() == 1)) else {
            let cause = match lists.is_empty() {
                true => "none of its columns holds lists of floats".to_owned(),
                false => {
                    format!("any of {} could be the vectors", listed(lists.iter().map(|(name, _)| name)))
                }
            };
            return Err(Error::input(cause, "Save each vector as a list, in a column named `embedding`."));
        };
        let (leaf, mut dimensions) = (leaves.start, 0);
        guarded(unreadable, || {
            leaves::read(&file, leaf..leaf + 1, 0..file.rows().min(1), None, |_, leaves| {
                dimensions = leaves[0].levels.slots;
                Ok(())
            })
        })?;
        Ok(Self { file, leaf, dimensions, cursor: None })
    }

    pub fn shape(&self) -> (usize, usize) {
        (self.file.rows(), self.dimensions)
    }

    /// Whether the file has other columns.
    pub fn has_company(&self) -> bool {
        self.file.fields.len() > 1
    }

    pub fn has_note(&self, key: &str) -> bool {
        self.file.note(key).is_some()
    }

    pub fn batches(&self) -> impl Iterator<Item = Result<Table>> + use<> {
        batches(self.file.clone())
    }

    pub fn read(&mut self, rows: Range<usize>, values: &mut Vec<f32>) -> Result<()> {
        let (dimensions, mut first, cursor) = (self.dimensions, rows.start, self.cursor.take());
        values.clear();
        self.cursor = guarded(unreadable, || {
            leaves::read(&self.file, self.leaf..self.leaf + 1, rows, cursor, |count, leaves| {
                let (leaf, before) = (&leaves[0], values.len());
                match &leaf.values {
                    Values::Floats(floats) => values.extend_from_slice(floats),
                    Values::Doubles(doubles) => values.extend(doubles.iter().map(|&double| double as f32)),
                    Values::FixedBytes(halves) => {
                        values.extend(halves.iter().filter_map(|half| {
                            Some(f16::from_le_bytes(half.data().try_into().ok()?).to_f32())
                        }))
                    }
                    _ => {}
                }
                let is_whole = [values.len() - before, leaf.levels.slots] == [count * dimensions; 2]
                    && (0..count).all(|row| leaf.repetition(row * dimensions) == 0);
                if !is_whole {
                    return Err(misshapen(leaf, first, dimensions));
                }
                first += count;
                Ok(())
            })
        })?;
        Ok(())
    }
}

fn is_list_of_floats(column: &ColumnDescriptor) -> bool {
    let is_float = matches!(column.physical_type(), Physical::FLOAT | Physical::DOUBLE)
        || matches!(column.logical_type_ref(), Some(LogicalType::Float16));
    is_float && column.max_rep_level() == 1
}

/// Names the first row that isn't a list of so many numbers. The leaf starts at row `first`, from 0.
fn misshapen(leaf: &Leaf, first: usize, dimensions: usize) -> Error {
    let slots: Vec<_> = (0..leaf.levels.slots).collect();
    let fault =
        slots.chunk_by(|_, &next| leaf.repetition(next) != 0).zip(first + 1..).find_map(|(slots, row)| {
            if !slots.iter().all(|&slot| leaf.has_value(slot)) {
                return Some(format!(
                    "in row {row}, {} is empty or holds a null",
                    quoted(&leaf.column.path().parts()[0])
                ));
            }
            (slots.len() != dimensions)
                .then(|| format!("row {row} has {} numbers, and row 1 has {dimensions}", slots.len()))
        });
    match fault {
        Some(cause) => Error::input(cause, "Give every row a vector from the same model."),
        None => unreadable("a column has too few values"),
    }
}
