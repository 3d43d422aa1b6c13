//! The queries that a retriever in Python is asked.

use std::path::PathBuf;

use falsum::inputs::tables::TableInput;
use falsum::retrieve::{self, Method, Request};
use pyo3::prelude::*;

use crate::table::Table;
use crate::work::in_pool;

type Queries = Vec<(String, String)>;

/// Where the queries are.
#[derive(FromPyObject)]
pub enum Source {
    Memory(Py<Table>),
    Path(PathBuf),
}

/// Each query's id and text, as `retrieve` reads them, and what reading them noticed.
#[pyfunction]
pub fn read_queries(
    py: Python,
    source: Source,
    split: Option<String>,
    columns: (Option<String>, Option<String>),
) -> PyResult<(Queries, Vec<String>)> {
    let mut request = Request::new(Method::Bm25);
    (request.split, (request.columns.query_id, request.columns.query_text)) = (split, columns);
    match source {
        Source::Memory(table) => request.queries = Some(TableInput::from_table(table.get().0.clone())),
        Source::Path(file) if file.is_file() || !file.is_dir() && file.extension().is_some() => {
            request.queries = Some(file.into());
        }
        Source::Path(collection) => request.collection = Some(collection),
    }
    in_pool(py, move || {
        let mut findings = Vec::new();
        let queries = retrieve::queries(&request, &mut findings)?;
        Ok((queries, findings.into_iter().map(|finding| finding.message).collect()))
    })
}
