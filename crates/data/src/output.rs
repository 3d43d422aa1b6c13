//! Writing a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use falsum_evidence::{Error, Result};
use tempfile::NamedTempFile;

/// Replaces `path` with what `fill` writes. If anything fails, the old file stays and nothing is left behind.
pub fn write_atomically<T>(path: &Path, fill: impl FnOnce(&mut BufWriter<&File>) -> Result<T>) -> Result<T> {
    crate::root::check_output(path)?;
    let failed = |error| Error::writing(path, &error);
    let write_to = |file: &File| {
        let mut writer = BufWriter::new(file);
        let value = fill(&mut writer)?;
        writer.flush().map_err(failed)?;
        Ok(value)
    };
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|old| !old.is_file()) {
        // A rename would replace a pipe or a device such as /dev/null instead of writing to it.
        return write_to(&File::options().write(true).open(path).map_err(failed)?);
    }
    let (temporary, target) = temporary_for(path).map_err(failed)?;
    if let Some(old) = existing {
        temporary.as_file().set_permissions(old.permissions()).map_err(failed)?;
    }
    let value = write_to(temporary.as_file())?;
    temporary.as_file().sync_all().map_err(failed)?;
    temporary.persist(&target).map_err(|error| failed(error.error))?;
    Ok(value)
}

/// Replaces `path` with `bytes`, whole or not at all.
pub fn write_bytes(path: &Path, bytes: &[u8]) -> Result<()> {
    write_atomically(path, |file| file.write_all(bytes).map_err(|error| Error::writing(path, &error)))
}

/// A file without a name, for what will become `path`, so that a run which is killed leaves nothing behind.
/// It lies beside `path` if it can, since the temporary folder may be small, or in memory.
pub fn spool_for(path: &Path) -> Result<File> {
    let beside = tempfile::tempfile_in(Path::new(".").join(path).with_file_name(""));
    beside.or_else(|_| tempfile::tempfile()).map_err(|error| Error::writing(path, &error))
}

/// Refuses a path that couldn't be written. Call it before long work, so that the work isn't lost.
pub fn check_writable(path: &Path) -> Result<()> {
    crate::root::check_output(path)?;
    let names_a_folder = path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator);
    let tried = match fs::metadata(path) {
        _ if names_a_folder => Err(io::ErrorKind::IsADirectory.into()),
        Ok(existing) if !existing.is_file() => Ok(()),
        _ => temporary_for(path).map(drop),
    };
    tried.map_err(|error| Error::writing(path, &error))
}

/// An empty file, and the name to give it once it is full.
fn temporary_for(path: &Path) -> io::Result<(NamedTempFile, PathBuf)> {
    // Write through a symbolic link, as a shell does.
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let temporary =
        tempfile::Builder::new().prefix(".falsum-").make_in(folder, |name| File::create_new(name))?;
    Ok((temporary, target))
}
