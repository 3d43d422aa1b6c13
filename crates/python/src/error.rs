//! Falsum's errors as the exceptions of `falsum.errors`.

use falsum::{Error, ErrorKind};
use pyo3::prelude::*;

/// The exception of the error's kind, with its cause, remedy, file and line.
pub fn raised(error: Error) -> PyErr {
    let class = match error.kind() {
        ErrorKind::Input => "InputError",
        ErrorKind::Usage => "UsageError",
        ErrorKind::Blocked => "BlockedError",
        ErrorKind::Drift => "DriftError",
        ErrorKind::Io => "IoError",
        ErrorKind::Cancelled => "CancelledError",
        ErrorKind::Version => "VersionError",
        _ => "UnexpectedError",
    };
    let details = (error.cause(), error.remedy(), error.file(), error.line());
    Python::attach(|py| py.import("falsum.errors")?.call_method1(class, details).map(PyErr::from_value))
        .unwrap_or_else(|failure| failure)
}
