//! Where a path leads, however it is spelt.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

/// Linux gives up after as many.
const MOST_LINKS: usize = 40;

pub(super) enum Destination {
    /// An ordinary file, which may not exist yet, by a path without links.
    File(PathBuf),
    /// A pipe, a device, or a descriptor that the process was given.
    Stream,
    StandardOutput,
}

impl Destination {
    /// Links are followed one at a time, since the last may lead to nothing yet, or to a descriptor.
    pub fn of(path: &Path) -> io::Result<Self> {
        if path == Path::new("-") {
            return Ok(Self::StandardOutput);
        } else if path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        let mut path = path.to_owned();
        for _ in 0..MOST_LINKS {
            let folder = folder_of(&path).canonicalize()?;
            let name = path.file_name().ok_or(io::ErrorKind::NotFound)?;
            if folder.ends_with("fd") && Path::new("/dev/fd").canonicalize().is_ok_and(|own| own == folder) {
                return Ok(if name == "1" { Self::StandardOutput } else { Self::Stream });
            }
            let real = folder.join(name);
            match real.read_link() {
                Ok(next) => path = folder.join(next),
                Err(_) if real.metadata().is_ok_and(|old| !old.is_file()) => return Ok(Self::Stream),
                Err(_) => return Ok(Self::File(real)),
            }
        }
        Err(io::Error::other("its links lead in a circle"))
    }

    /// It lies beside a file if it can, since the temporary folder may be small, or in memory.
    pub fn spool(&self) -> io::Result<File> {
        match self {
            Self::File(target) => tempfile::tempfile_in(folder_of(target)).or_else(|_| tempfile::tempfile()),
            _ => tempfile::tempfile(),
        }
    }
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The path without links of the ordinary file that writing to `path` would make or replace.
pub fn real_path(path: &Path) -> Option<PathBuf> {
    if let Ok(Destination::File(real)) = Destination::of(path) { Some(real) } else { None }
}

/// Whether `path` is a pipe, a device or standard output, whose name needn't say a format.
pub fn is_stream(path: &Path) -> bool {
    matches!(Destination::of(path), Ok(Destination::Stream | Destination::StandardOutput))
}

/// Whether both lead to one file, which may not exist yet.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    Identity::of(one).is_some_and(|one| Some(one) == Identity::of(other))
}

/// What all the names of one file share.
#[derive(PartialEq, Eq)]
pub(super) enum Identity {
    /// The device and the inode, which hard links share too.
    #[cfg(unix)]
    Stored(u64, u64),
    Named(PathBuf),
    StandardOutput,
}

impl Identity {
    /// `None` for a device, a pipe or a folder, where nothing can be replaced.
    pub fn of(path: &Path) -> Option<Self> {
        #[cfg(unix)]
        if let Some(file) = path.metadata().ok().filter(|file| file.is_file() && path != Path::new("-")) {
            use std::os::unix::fs::MetadataExt;
            return Some(Self::Stored(file.dev(), file.ino()));
        }
        match Destination::of(path).ok()? {
            Destination::File(real) => Some(Self::Named(real)),
            Destination::StandardOutput => Some(Self::StandardOutput),
            Destination::Stream => None,
        }
    }
}
