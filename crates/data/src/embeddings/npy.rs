//! A matrix of floats, in the format that `numpy.lib.format` documents.

use std::io::Read;
use std::ops::Range;

use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Result};
use half::f16;
use half::slice::HalfFloatSliceExt;
use regex::Regex;

use crate::input::Stored;

/// NumPy's own limit.
const LONGEST_HEADER: u64 = 10_000;

pub(super) struct Matrix {
    pub shape: (usize, usize),
    bytes: Stored,
    /// Where the numbers start.
    start: u64,
    /// The bytes of one number: 2, 4 or 8.
    size: usize,
    /// Whether it is stored a column at a time, as a matrix from pandas often is.
    is_by_column: bool,
}

impl Matrix {
    pub fn open(bytes: Stored) -> Result<Self> {
        let mut head = Vec::new();
        bytes.reader(0).take(LONGEST_HEADER).read_to_end(&mut head).map_err(damaged)?;
        let header = match *head.get(6..).unwrap_or_default() {
            [1, _, a, b, ..] => 10..10 + usize::from(u16::from_le_bytes([a, b])),
            [2 | 3, _, a, b, c, d, ..] => 12..12 + u32::from_le_bytes([a, b, c, d]) as usize,
            _ => return Err(damaged("its version is unknown")),
        };
        let text = String::from_utf8_lossy(
            head.get(header.clone()).ok_or_else(|| damaged("its header is cut short"))?,
        );
        let field = |name: &str, value: &str| -> Result<String> {
            let pattern =
                Regex::new(&format!(r#"['"]{name}['"]\s*:\s*{value}"#)).map_err(Error::unexpected)?;
            let found =
                pattern.captures(&text).ok_or_else(|| damaged(format!("its header has no plain {name}")))?;
            Ok(found[1].to_owned())
        };
        let size = match field("descr", r#"['"]([^'"]*)"#)?.as_str() {
            "<f2" => 2,
            "<f4" => 4,
            "<f8" => 8,
            other => {
                let cause = format!("its type is {}, and not float16, float32 or float64", quoted(other));
                return Err(Error::input(cause, "Save `numpy.stack(vectors).astype('<f4')`."));
            }
        };
        let shape = field("shape", r"\(([\d\s,]*)\)")?;
        let sides = shape.split(',').map(str::trim).filter(|side| !side.is_empty()).map(str::parse::<usize>);
        let [rows, columns] = sides.collect::<Result<Vec<_>, _>>().map_err(damaged)?[..] else {
            return Err(Error::input(
                format!("its shape is ({shape})"),
                "Save a matrix with one row a vector.",
            ));
        };
        let (start, declared) =
            (header.end as u64, (rows as u128 * columns as u128).saturating_mul(size as u128));
        if u128::from(bytes.length() - start) != declared {
            let held = bytes.length() - start;
            return Err(damaged(format!("its shape needs {declared} bytes, and it has {held}")));
        }
        let is_by_column = field("fortran_order", "(True|False)")? == "True";
        Ok(Self { shape: (rows, columns), bytes, start, size, is_by_column })
    }

    pub fn read(&self, rows: Range<usize>, values: &mut Vec<f32>) -> Result<()> {
        if self.bytes.has_changed() {
            return Err(Error::input("it was changed after it was opened", "Read it again."));
        }
        let (all_rows, columns) = self.shape;
        values.resize(rows.len() * columns, 0.0);
        if !self.is_by_column {
            return self.fill(rows.start * columns, values);
        }
        let mut column = vec![0.0; rows.len()];
        for number in 0..columns {
            self.fill(number * all_rows + rows.start, &mut column)?;
            values
                .iter_mut()
                .skip(number)
                .step_by(columns)
                .zip(&column)
                .for_each(|(slot, &value)| *slot = value);
        }
        Ok(())
    }

    /// Reads consecutive numbers, after the first `before`.
    fn fill(&self, before: usize, values: &mut [f32]) -> Result<()> {
        const { assert!(cfg!(target_endian = "little"), "the file's bytes are taken as the processor's") };
        let mut reader = self.bytes.reader(self.start + (before * self.size) as u64);
        let mut read = |bytes: &mut [u8]| reader.read_exact(bytes).map_err(damaged);
        match self.size {
            2 => {
                let mut bits = vec![0u16; values.len()];
                read(bytemuck::cast_slice_mut(&mut bits))?;
                half::slice::HalfBitsSliceExt::reinterpret_cast::<f16>(&bits[..])
                    .convert_to_f32_slice(values);
            }
            4 => read(bytemuck::cast_slice_mut(values))?,
            _ => {
                let mut doubles = vec![0f64; values.len()];
                read(bytemuck::cast_slice_mut(&mut doubles))?;
                values.iter_mut().zip(doubles).for_each(|(slot, value)| *slot = value as f32);
            }
        }
        Ok(())
    }
}

fn damaged(fault: impl std::fmt::Display) -> Error {
    Error::input(format!("it can't be read as .npy ({fault})"), "Copy or save the file again.")
}
