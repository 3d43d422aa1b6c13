//! Running a command, by name or as a command line.

use std::ffi::OsString;
use std::sync::{Arc, OnceLock};

use falsum::Error;
use falsum::call::{Call, Interrupt};
use falsum::gate::OwnMeasure;
use falsum::inputs::runs::Grade;
use falsum_evidence::interrupt::checkpoint;
use pyo3::prelude::*;
use pyo3::types::IntoPyDict;

use crate::error::raised;
use crate::given::Given;
use crate::reply::Reply;
use crate::work::interruptibly;

/// Every command and its arguments, as JSON.
#[pyfunction]
pub fn catalogue() -> PyResult<String> {
    serde_json::to_string(falsum::call::catalogue()).map_err(|error| raised(Error::unexpected(error)))
}

/// Runs a command line, and gives its exit code.
#[pyfunction]
pub fn main(py: Python, words: Vec<OsString>) -> u8 {
    py.detach(|| falsum::cli::main(words))
}

/// The text, with each flag that `spellings` has as Python writes it.
#[pyfunction]
pub fn respell(text: &str, spellings: std::collections::HashMap<String, String>) -> String {
    falsum::call::respell(text, |name| spellings.get(name).cloned())
}

/// From now on, this process loads each model once.
#[pyfunction]
pub fn keep_models_loaded() {
    falsum::inputs::models::keep_loaded();
}

/// Runs a command. `measure` is the name, the cutoff and the function of a caller's own measure.
#[pyfunction]
pub fn run(
    py: Python,
    command: String,
    arguments: Vec<(String, Py<Given>)>,
    measure: Option<(String, Option<usize>, Py<PyAny>)>,
) -> PyResult<Reply> {
    let (interrupt, failure) = (Interrupt::default(), Arc::new(OnceLock::new()));
    let mut call = Call::new(command).obeying(interrupt.clone());
    for (name, given) in arguments {
        call = call.with(name, given.get().0.clone());
    }
    if let Some((name, cutoff, function)) = measure {
        call = call.measuring(OwnMeasure::new(name, cutoff, scorer(function, failure.clone())));
    }
    let reply = interruptibly(py, &interrupt, || call.run());
    match failure.get() {
        Some(failure) => Err(failure.clone_ref(py)),
        None => reply.map(Reply),
    }
}

/// An exception in `function` is kept in `failure`, and stops the call as Ctrl-C would.
fn scorer(
    function: Py<PyAny>,
    failure: Arc<OnceLock<PyErr>>,
) -> impl Fn(&[&str], &[(&str, Grade)]) -> f64 + Send + Sync {
    move |ranking, gold| {
        checkpoint();
        let score = |py: Python| {
            function.bind(py).call1((ranking, gold.iter().copied().into_py_dict(py)?))?.extract()
        };
        Python::attach(score).unwrap_or_else(|error| {
            let _ = failure.set(error);
            Interrupt::current().raise();
            f64::NAN
        })
    }
}
