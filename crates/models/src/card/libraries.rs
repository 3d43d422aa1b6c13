//! Finding the libraries: the driver, which is the system's, NVIDIA's others, which may be pip's, and ours.

#![expect(unsafe_code)]

use std::env::current_exe;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use falsum_cuda::{Exports, SYMBOL};
use falsum_evidence::wording::listed;
use falsum_evidence::{Error, Result};
use libloading::Library;

const DRIVER: &str = "libcuda.so.1";
/// What ours links, each with a function that it has. Once they are open, the system needn't find them.
const NVIDIA_S: [(&str, &str); 2] =
    [("libcublas.so.13", "cublasCreate_v2"), ("libcurand.so.10", "curandCreateGenerator")];
const OURS: &str = "libfalsum_cuda.so";
/// Where NVIDIA's installer puts the toolkit.
const TOOLKIT: &str = "/usr/local/cuda/lib64";

static FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Looks in these folders for the libraries, before the system's.
pub fn look_in(folders: Vec<PathBuf>) {
    *FOLDERS.lock().unwrap_or_else(PoisonError::into_inner) = folders;
}

/// Whether NVIDIA's driver is installed.
pub fn has_driver() -> bool {
    driver().is_some()
}

pub(super) fn driver() -> Option<&'static Library> {
    static FOUND: OnceLock<Option<Library>> = OnceLock::new();
    FOUND.get_or_init(|| open(Path::new(DRIVER))).as_ref()
}

/// A failure isn't remembered, so a notebook can install the libraries and try again.
pub(super) fn open_all() -> Result<&'static Exports> {
    let missing = NVIDIA_S.iter().filter(|(file, function)| find(file, function).is_none());
    let missing: Vec<_> = missing.map(|(file, _)| file).collect();
    if !missing.is_empty() {
        return Err(Error::blocked(
            format!("there is a card, but CUDA 13's {} can't be loaded", listed(missing)),
            "Install Falsum with pip's `cuda` extra, or add the folder of CUDA 13's libraries to LD_LIBRARY_PATH.",
        ));
    }
    let exports = find(OURS, SYMBOL).ok_or_else(|| {
        Error::blocked(
            format!("there is a card, but no `{OURS}` of this version of Falsum can be loaded"),
            "Run `make cuda` in a checkout, which needs g++, and put that library beside `falsum` or on \
             LD_LIBRARY_PATH.",
        )
    })?;
    // SAFETY: that name is given only to this version's `Exports`, and the library stays open.
    Ok(unsafe { &*exports.cast() })
}

/// A symbol of the first library of this name. If it has the symbol, it is never closed.
fn find(file: &str, symbol: &str) -> Option<*const ()> {
    let given = FOLDERS.lock().unwrap_or_else(PoisonError::into_inner).clone();
    let beside_program = current_exe().ok().and_then(|program| program.parent().map(PathBuf::from));
    // The empty folder leaves the search to the system.
    let mut folders = given.into_iter().chain([PathBuf::new()]).chain(beside_program).chain([TOOLKIT.into()]);
    let library = folders.find_map(|folder| open(&folder.join(file)))?;
    // SAFETY: only its address is taken.
    let address = *unsafe { library.get::<*const ()>(symbol) }.ok()?;
    std::mem::forget(library);
    Some(address)
}

fn open(path: &Path) -> Option<Library> {
    // SAFETY: NVIDIA's libraries and ours may be loaded at any time.
    unsafe { Library::new(path) }.ok()
}
