//! Tables, to and from Python's lists.

use std::path::PathBuf;

use falsum_data::table::{self, ReadOptions};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::Value;

use crate::error::raised;
use crate::values::{self, NotFinite};
use crate::work::in_pool;

/// A table in memory.
#[pyclass(frozen, module = "falsum._native")]
pub struct Table(pub table::Table);

#[pymethods]
impl Table {
    /// One without columns. Messages call it `name`.
    #[new]
    fn new(name: &str) -> Self {
        Self(table::Table::new(name))
    }

    #[staticmethod]
    fn read(
        py: Python,
        path: PathBuf,
        rows: Option<String>,
        sheet: Option<String>,
        header: Option<bool>,
    ) -> PyResult<Self> {
        let options = ReadOptions { rows, sheet, header, ..ReadOptions::default() };
        in_pool(py, move || table::Table::read(&path, &options)).map(Self)
    }

    fn check_output(&self, path: PathBuf) -> PyResult<()> {
        let _guard = falsum::guard_outputs();
        self.0.check_output(&path).map_err(raised)
    }

    fn write(&self, py: Python, path: PathBuf) -> PyResult<()> {
        let table = self.0.clone();
        in_pool(py, move || {
            let _guard = falsum::guard_outputs();
            table.write(&path)
        })
    }

    /// A copy with these columns added, or replaced.
    fn with_columns(&self, py: Python, columns: Vec<(String, Vec<Bound<PyAny>>)>) -> PyResult<Self> {
        let mut table = self.0.clone();
        for (name, cells) in columns {
            py.check_signals()?;
            let cells = cells.iter().map(|cell| values::to_json(cell, NotFinite::Missing));
            let cells: Vec<_> = cells.collect::<PyResult<_>>()?;
            py.detach(|| table.set_values(&name, cells)).map_err(raised)?;
        }
        Ok(Self(table))
    }

    fn columns<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let columns = PyDict::new(py);
        for (name, cells) in py.detach(|| self.0.values()).map_err(raised)? {
            columns.set_item(name, values::from_json(py, &Value::Array(cells))?)?;
        }
        Ok(columns)
    }
}
