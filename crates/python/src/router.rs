//! A policy that stays loaded.

use falsum::Error;
use falsum::call::{Call, Interrupt};
use pyo3::prelude::*;
use serde_json::{Value, json};

use crate::error::raised;
use crate::given::Given;
use crate::values::{self, NotFinite};
use crate::work::interruptibly;

/// Ctrl-C is heard between batches of this many rows.
const BATCH: usize = 64;

/// The router behind `falsum.Router`.
#[pyclass(frozen, module = "falsum._native")]
pub struct Router(falsum::Router);

#[pymethods]
impl Router {
    #[new]
    fn new(py: Python, arguments: Vec<(String, Py<Given>)>) -> PyResult<Self> {
        let with = |call: Call, (name, given): (String, Py<Given>)| call.with(name, given.get().0.clone());
        let call = arguments.into_iter().fold(Call::new("Router"), with);
        interruptibly(py, &Interrupt::default(), || call.load_router()).map(Self)
    }

    /// Its arguments, as JSON in the form of a command's.
    #[staticmethod]
    fn describe() -> PyResult<String> {
        serde_json::to_string(&falsum::call::describe_router())
            .map_err(|error| raised(Error::unexpected(error)))
    }

    /// The answers, and the messages of any new warnings.
    fn decide<'py>(
        &self,
        py: Python<'py>,
        rows: Vec<Bound<PyAny>>,
    ) -> PyResult<(Bound<'py, PyAny>, Vec<String>)> {
        let rows = rows.iter().map(|row| values::to_json(row, NotFinite::Missing));
        let rows: Vec<_> = rows.collect::<PyResult<_>>()?;
        let (mut rows, mut answers) =
            (py.detach(|| self.0.read(&rows)).map_err(raised)?.into_iter(), Vec::new());
        while rows.len() > 0 {
            py.check_signals()?;
            let batch = rows.by_ref().take(BATCH).collect();
            py.detach(|| answers.extend(self.0.settle(batch).iter().map(|routed| json!(routed))));
        }
        let news = self.0.news().into_iter().map(|finding| finding.message).collect();
        Ok((values::from_json(py, &Value::Array(answers))?, news))
    }

    fn policy<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        values::from_json(py, &json!(self.0.policy()))
    }

    fn critics<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        values::from_json(py, &json!(self.0.critics()))
    }

    fn findings<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        values::from_json(py, &json!(self.0.findings()))
    }
}
