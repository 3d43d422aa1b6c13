//! The values of a call's arguments.

use std::path::PathBuf;
use std::sync::Arc;

use falsum::call::{self, Data};
use falsum::inputs::runs;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{IntoPyDict, PyDict};

use crate::error::raised;
use crate::table::Table;
use crate::values::{self, NotFinite};

/// One argument's value.
#[pyclass(frozen, module = "falsum._native")]
pub struct Given(pub call::Given);

#[pymethods]
impl Given {
    #[staticmethod]
    fn plain(value: &Bound<PyAny>) -> PyResult<Self> {
        Ok(Self(values::to_json(value, NotFinite::Spelt)?.into()))
    }

    #[staticmethod]
    fn path(path: PathBuf) -> Self {
        Self(path.into())
    }

    #[staticmethod]
    fn content(bytes: &[u8]) -> Self {
        Self(Data::Bytes(bytes.into()).into())
    }

    #[staticmethod]
    fn table(table: &Table) -> Self {
        Self(Data::Table(table.0.clone()).into())
    }

    #[staticmethod]
    fn run(run: &Run) -> Self {
        Self(Data::Run(run.0.clone()).into())
    }

    #[staticmethod]
    fn several(items: Vec<Py<Self>>) -> Self {
        Self(call::Given::List(items.iter().map(|item| item.get().0.clone()).collect()))
    }

    #[staticmethod]
    fn named(items: Vec<(String, Py<Self>)>) -> Self {
        Self(call::Given::Named(items.into_iter().map(|(name, item)| (name, item.get().0.clone())).collect()))
    }
}

/// A run in memory.
#[pyclass(frozen, module = "falsum._native")]
pub struct Run(pub Arc<runs::Run>);

#[pymethods]
impl Run {
    /// From pytrec_eval's `{query: {document: score}}`. Any other shape is a `TypeError`, and so is an id
    /// that a file's reader would trim or refuse.
    #[new]
    fn new(py: Python, scores: &Bound<PyDict>) -> PyResult<Self> {
        let mut run = runs::Run::default();
        for query in scores.items() {
            py.check_signals()?;
            let (query, hits): (PyBackedStr, Bound<PyDict>) = query.extract()?;
            let hit =
                |(document, score): (Bound<PyAny>, Bound<PyAny>)| Ok((document.extract()?, score.extract()?));
            let hits: Vec<(PyBackedStr, f64)> = hits.iter().map(hit).collect::<PyResult<_>>()?;
            let is_bare = |id: &str| !id.is_empty() && id.trim().len() == id.len();
            if !(is_bare(&query) && hits.iter().all(|(document, _)| is_bare(document))) {
                return Err(PyTypeError::new_err("an id is empty, or has spaces around it"));
            }
            run.add(&query, hits).map_err(raised)?;
        }
        Ok(Self(run.into()))
    }

    /// The same shape back, with each query's best document first.
    fn scores<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let scores = PyDict::new(py);
        for (query, hits) in self.0.rankings() {
            let hits = hits.iter().map(|hit| (self.0.documents().name(hit.document), hit.score));
            scores.set_item(query, hits.into_py_dict(py)?)?;
        }
        Ok(scores)
    }
}
