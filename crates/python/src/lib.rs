//! The native half of the Python package: `falsum._native`, which `python/falsum/_native.pyi` describes.
//!
//! It carries values across, and keeps Python responsive while Falsum works. What a command does and
//! takes is in [`falsum::call`].

mod call;
mod error;
mod given;
mod queries;
mod reply;
mod router;
mod stats;
mod table;
mod values;
mod work;

use pyo3::prelude::*;

#[pymodule]
#[pyo3(name = "_native")]
mod native {
    use std::path::PathBuf;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        call::{catalogue, keep_models_loaded, main, respell, run},
        given::{Given, Run},
        queries::read_queries,
        reply::Reply,
        router::Router,
        stats::{bootstrap, cohens_d, pairs_needed, permutation},
        table::Table,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// The system looks neither in this package, which holds the card's library, nor in NVIDIA's wheels.
    #[pymodule_init]
    fn find_cuda(module: &Bound<'_, PyModule>) -> PyResult<()> {
        let folders = |owner: &str, list: &str| -> PyResult<Vec<PathBuf>> {
            let entries = module.py().import(owner)?.getattr(list)?.try_iter()?;
            Ok(entries.filter_map(|entry| entry.ok()?.extract().ok()).collect())
        };
        let nvidia_s = folders("sys", "path")?.into_iter().map(|folder| folder.join("nvidia/cu13/lib"));
        falsum_models::inventory::look_in(
            folders("falsum", "__path__")?.into_iter().chain(nvidia_s).collect(),
        );
        Ok(())
    }
}
