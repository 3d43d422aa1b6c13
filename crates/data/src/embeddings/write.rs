//! Writing embeddings a block at a time, as NumPy's `.npy` or as Parquet.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use falsum_evidence::{Error, Result};
use ndarray::Array2;
use parquet::data_type::{ByteArray, ByteArrayType, FloatType};
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;

use super::NUMBERED_NOTE;
use crate::input::{extension, is_gzipped};
use crate::output;

/// The three-level list of Parquet's LogicalTypes.md.
const SCHEMA: &str = "message embeddings {
    required binary id (STRING);
    required group embedding (LIST) { repeated group list { required float element; } }
}";
/// NumPy pads its header so that the data starts at a multiple of this.
const NPY_ALIGNMENT: usize = 64;

fn is_npy(path: &Path) -> Result<bool> {
    match (extension(path).as_str(), is_gzipped(path)) {
        ("npy", false) => Ok(true),
        ("parquet" | "pq", false) => Ok(false),
        _ if output::is_stream(path) => Ok(true),
        _ => Err(Error::usage("its name doesn't say which format to write", "End it with .npy or .parquet.")
            .in_file(path)),
    }
}

/// Refuses a path that no embeddings could be written to. Call it before long work.
pub fn check_output(path: &Path) -> Result<()> {
    is_npy(path).and_then(|_| output::check_writable(path))
}

/// Consecutive rows: their ids, and a vector for each.
pub type Block = (Vec<String>, Array2<f32>);

/// Writes so many rows. Parquet gets the columns `id` and `embedding`, and a row group for each block;
/// `.npy` gets the float32 matrix alone. `are_numbered` says that the ids are only the rows' numbers.
pub fn write(
    path: &Path,
    rows: usize,
    are_numbered: bool,
    blocks: impl IntoIterator<Item = Result<Block>>,
) -> Result<()> {
    let is_npy = is_npy(path)?;
    let failed = |error: io::Error| Error::writing(path, &error);
    output::write_atomically(path, |file| {
        if is_npy {
            let mut is_started = false;
            each_block(rows, blocks, |_, block| {
                if !std::mem::replace(&mut is_started, true) {
                    file.write_all(&npy_header(rows, block.ncols())).map_err(failed)?;
                }
                block.iter().try_for_each(|value| file.write_all(&value.to_le_bytes())).map_err(failed)
            })?;
            return if is_started { Ok(()) } else { file.write_all(&npy_header(0, 0)).map_err(failed) };
        }
        let failed = |error: ParquetError| failed(error.into());
        let schema = parquet::schema::parser::parse_message_type(SCHEMA).map_err(Error::unexpected)?;
        let notes = are_numbered.then(|| vec![KeyValue::new(NUMBERED_NOTE.into(), "true".to_owned())]);
        let properties =
            WriterProperties::builder().set_dictionary_enabled(false).set_key_value_metadata(notes).build();
        let mut writer =
            SerializedFileWriter::new(file, Arc::new(schema), Arc::new(properties)).map_err(failed)?;
        each_block(rows, blocks, |ids, block| write_group(&mut writer, ids, block).map_err(failed))?;
        writer.close().map(drop).map_err(failed)
    })
}

/// Hands each block over with its ids, and checks that the blocks make one matrix with a row an id.
fn each_block(
    mut rows: usize,
    blocks: impl IntoIterator<Item = Result<Block>>,
    mut write: impl FnMut(&[String], &Array2<f32>) -> Result<()>,
) -> Result<()> {
    let misfit = || Error::unexpected("the embeddings don't make a matrix with one row a text");
    let mut width = None;
    for block in blocks {
        let (ids, block) = block?;
        rows = rows.checked_sub(ids.len()).ok_or_else(misfit)?;
        if block.dim() != (ids.len(), *width.get_or_insert(block.ncols())) {
            return Err(misfit());
        }
        write(&ids, &block)?;
    }
    if rows == 0 { Ok(()) } else { Err(misfit()) }
}

/// Version 1.0 of the format that `numpy.lib.format` documents.
fn npy_header(rows: usize, width: usize) -> Vec<u8> {
    let magic = b"\x93NUMPY\x01\x00";
    let fields = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({rows}, {width}), }}");
    let before = magic.len() + size_of::<u16>();
    let length = (before + fields.len() + 1).next_multiple_of(NPY_ALIGNMENT) - before;
    [magic, &(length as u16).to_le_bytes()[..], format!("{fields:<0$}\n", length - 1).as_bytes()].concat()
}

fn write_group(
    writer: &mut SerializedFileWriter<impl Write + Send>,
    ids: &[String],
    block: &Array2<f32>,
) -> Result<(), ParquetError> {
    let mut group = writer.next_row_group()?;
    if let Some(mut column) = group.next_column()? {
        let ids: Vec<ByteArray> = ids.iter().map(|id| id.as_str().into()).collect();
        column.typed::<ByteArrayType>().write_batch(&ids, None, None)?;
        column.close()?;
    }
    if let Some(mut column) = group.next_column()? {
        let values: Vec<f32> = block.iter().copied().collect();
        // A repetition level of 0 starts a row's list.
        let repetitions: Vec<i16> = (0..values.len()).map(|at| i16::from(at % block.ncols() != 0)).collect();
        column.typed::<FloatType>().write_batch(&values, Some(&vec![1; values.len()]), Some(&repetitions))?;
        column.close()?;
    }
    group.close().map(drop)
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn numpy_and_pyarrow_read_what_is_written() {
        let folder = tempfile::tempdir().unwrap();
        let ids = ["007", "b", "c"].map(String::from);
        let paths = ["e.npy", "e.parquet"].map(|name| folder.path().join(name));
        for path in &paths {
            let first = (ids[..2].to_vec(), array![[1.0, 2.0], [3.0, 4.5]]);
            write(path, 3, false, [Ok(first), Ok((ids[2..].to_vec(), array![[5.0, -6.0]]))]).unwrap();
        }
        let script = "import sys, numpy, pyarrow.parquet as pq\n\
                      matrix = numpy.load(sys.argv[1])\n\
                      table = pq.read_table(sys.argv[2]).to_pydict()\n\
                      print(matrix.dtype, matrix.tolist(), table['id'], table['embedding'] == matrix.tolist())";
        let Some(printed) =
            falsum_testkit::python(["-c", script, paths[0].to_str().unwrap(), paths[1].to_str().unwrap()])
        else {
            return;
        };
        assert_eq!(printed.trim(), "float32 [[1.0, 2.0], [3.0, 4.5], [5.0, -6.0]] ['007', 'b', 'c'] True");
    }

    #[test]
    fn a_failure_half_way_leaves_no_file() {
        let folder = tempfile::tempdir().unwrap();
        let blocks = [Ok((vec!["a".into()], array![[1.0]])), Err(Error::unexpected("the model stopped"))];
        assert!(write(&folder.path().join("e.npy"), 2, false, blocks).is_err());
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}
