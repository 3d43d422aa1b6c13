//! A command's report, in whichever form Python asks for.

use clap::ValueEnum;
use falsum::Error;
use falsum::call::{self, Format, Product};
use falsum_evidence::wording::{did_you_mean, quoted};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::error::raised;
use crate::given::Run;
use crate::table::Table;
use crate::values::from_json;

/// What a command gave back.
#[pyclass(frozen, module = "falsum._native")]
pub struct Reply(pub call::Reply);

#[pymethods]
impl Reply {
    /// Such as `DONE`, `FAIL` or `INCONCLUSIVE`, with its exit code.
    fn outcome(&self) -> (String, u8) {
        (format!("{:?}", self.0.outcome).to_uppercase(), self.0.outcome.exit_code())
    }

    fn report<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        from_json(py, &py.detach(|| self.0.json()).map_err(raised)?)
    }

    fn tables<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        from_json(py, &serde_json::json!(self.0.tables()))
    }

    fn render(&self, py: Python, format: &str) -> PyResult<String> {
        let format = if format == "html" { Ok(Format::Html) } else { Format::from_str(format, false) }
            .map_err(|_| {
                let names = Format::value_variants().iter().filter_map(Format::to_possible_value);
                let remedy =
                    did_you_mean(format, names.map(|name| name.get_name().to_owned()).chain(["html".into()]));
                raised(Error::usage(format!("there is no format {}", quoted(format)), remedy))
            })?;
        py.detach(|| self.0.print(format)).map_err(raised)
    }

    /// A table, a run, or the length of each vector and all their bytes.
    fn product<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let converted = self.0.product.as_ref().map(|product| match product {
            Product::Table(table) => Table(table.clone()).into_bound_py_any(py),
            Product::Text(text) => text.into_bound_py_any(py),
            Product::Run(run) => Run(run.clone()).into_bound_py_any(py),
            Product::Vectors { dimensions, values } => {
                let bytes: Vec<_> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
                (dimensions, PyBytes::new(py, &bytes)).into_bound_py_any(py)
            }
        });
        converted.transpose()
    }
}
