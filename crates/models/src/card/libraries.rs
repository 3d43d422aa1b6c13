//! Finding NVIDIA's libraries: the driver, which is the system's, and cuBLASLt and NVRTC, which may be pip's.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use falsum_evidence::wording::listed;
use falsum_evidence::{Error, Result};
use libloading::Library;

use super::compiler::Nvrtc;
use super::products::Cublas;

const DRIVER: &str = "libcuda.so.1";
const CUBLAS: &str = "libcublasLt.so.13";
const NVRTC: &str = "libnvrtc.so.13";
/// NVRTC opens this by a name that ends in its minor version, and doesn't look beside itself.
const NVRTC_BUILTINS: &str = "libnvrtc-builtins.so.13";
/// Where NVIDIA's installer puts the toolkit.
const TOOLKIT: &str = "/usr/local/cuda/lib64";

static FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// A table of a library's functions. cudarc has its own, but they take whichever version the system
/// offers first, and panic where there is none.
macro_rules! functions {
    ($table:ident -> $status:ty { $($name:ident($($argument:ty),*);)* }) => {
        #[expect(non_snake_case)]
        pub(crate) struct $table {
            $($name: unsafe extern "C" fn($($argument),*) -> $status,)*
        }

        impl $table {
            pub(super) fn of(library: &'static libloading::Library) -> Option<Self> {
                // SAFETY: the signatures are those of the library's header, and it is never unloaded.
                Some(Self { $($name: *unsafe { library.get(stringify!($name)) }.ok()?,)* })
            }
        }
    };
}
pub(super) use functions;

/// Looks in these folders for cuBLASLt and NVRTC, before the system's.
pub fn look_in(folders: Vec<PathBuf>) {
    *FOLDERS.lock().unwrap_or_else(PoisonError::into_inner) = folders;
}

/// Whether NVIDIA's driver is installed.
pub fn has_driver() -> bool {
    static FOUND: OnceLock<bool> = OnceLock::new();
    *FOUND.get_or_init(|| open(Path::new(DRIVER)).is_some())
}

pub(crate) fn nvrtc() -> Option<&'static Nvrtc> {
    static FOUND: OnceLock<Nvrtc> = OnceLock::new();
    once_found(&FOUND, || {
        let (folder, library) = find(NVRTC)?;
        let files = folder.read_dir().into_iter().flatten().flatten();
        for file in files.filter(|file| file.file_name().to_string_lossy().starts_with(NVRTC_BUILTINS)) {
            open(&file.path());
        }
        Nvrtc::of(library)
    })
}

pub(super) fn toolkit() -> Result<(&'static Cublas, &'static Nvrtc)> {
    static FOUND: OnceLock<Cublas> = OnceLock::new();
    let (cublas, nvrtc) = (once_found(&FOUND, || Cublas::of(find(CUBLAS)?.1)), nvrtc());
    cublas.zip(nvrtc).ok_or_else(|| {
        let missing = [cublas.is_none().then_some(CUBLAS), nvrtc.is_none().then_some(NVRTC)];
        Error::blocked(
            format!("there is a card, but CUDA 13's {} can't be loaded", listed(missing.into_iter().flatten())),
            "Install Falsum with pip's `cuda` extra, or add the folder of CUDA 13's libraries to LD_LIBRARY_PATH.",
        )
    })
}

/// A failure isn't remembered, so a notebook can install the libraries and try again.
fn once_found<T>(found: &OnceLock<T>, load: impl FnOnce() -> Option<T>) -> Option<&T> {
    found.get().or_else(|| load().map(|loaded| found.get_or_init(|| loaded)))
}

/// The empty folder leaves the search to the system.
fn find(name: &str) -> Option<(PathBuf, &'static Library)> {
    let given = FOLDERS.lock().unwrap_or_else(PoisonError::into_inner).clone();
    let mut folders = given.into_iter().chain([PathBuf::new(), TOOLKIT.into()]);
    folders.find_map(|folder| open(&folder.join(name)).map(|library| (folder, library)))
}

fn open(path: &Path) -> Option<&'static Library> {
    // SAFETY: NVIDIA's libraries may be loaded at any time, and these are never unloaded.
    unsafe { Library::new(path) }.ok().map(|library| &*Box::leak(Box::new(library)))
}
