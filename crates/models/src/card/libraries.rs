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
    FOUND.get_or_init(|| open(Path::new(DRIVER)).ok()).as_ref()
}

/// A failure isn't remembered, so a notebook can install the libraries and try again.
pub(super) fn open_all() -> Result<&'static Exports> {
    let refusal = |files: String, why: &str, remedy| {
        Error::blocked(format!("there is a card, but {files} can't be loaded ({why})"), remedy)
    };
    let missing = NVIDIA_S.iter().filter_map(|(file, function)| Some((file, find(file, function).err()?)));
    let (files, reasons): (Vec<&str>, Vec<String>) = missing.unzip();
    if let Some(why) = reasons.first() {
        let remedy = "Install Falsum with pip's `cuda` extra, or add the folder of CUDA 13's libraries to LD_LIBRARY_PATH.";
        return Err(refusal(format!("CUDA 13's {}", listed(files)), why, remedy));
    }
    let remedy = "Install g++. Then install again with `pip install -v`, or, without pip, run `make cuda` and put \
                  that library beside `falsum`.";
    let exports =
        find(OURS, SYMBOL).map_err(|why| refusal(format!("this version's `{OURS}`"), &why, remedy))?;
    // SAFETY: that name is given only to this version's `Exports`, and the library stays open.
    Ok(unsafe { &*exports.cast() })
}

/// A symbol of the first library of this name, which is then never closed; or the loader's complaint.
fn find(file: &str, symbol: &str) -> Result<*const (), String> {
    let in_folder = |folder: PathBuf| Some(folder.join(file)).filter(|path| path.exists());
    let given = FOLDERS.lock().unwrap_or_else(PoisonError::into_inner).clone();
    let beside_program = current_exe().ok().and_then(|program| program.parent().map(PathBuf::from));
    let library = match given.into_iter().find_map(in_folder) {
        Some(path) => open(&path),
        // A bare name leaves the search to the system.
        None => open(Path::new(file)).or_else(|why| {
            beside_program
                .into_iter()
                .chain([TOOLKIT.into()])
                .find_map(in_folder)
                .map_or(Err(why), |path| open(&path))
        }),
    }?;
    // SAFETY: only its address is taken.
    let address = *unsafe { library.get::<*const ()>(symbol) }.map_err(complaint)?;
    std::mem::forget(library);
    Ok(address)
}

fn open(path: &Path) -> Result<Library, String> {
    // SAFETY: NVIDIA's libraries and ours may be loaded at any time.
    unsafe { Library::new(path) }.map_err(complaint)
}

pub(super) fn complaint(error: libloading::Error) -> String {
    std::error::Error::source(&error).unwrap_or(&error).to_string()
}
