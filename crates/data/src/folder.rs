//! Listing the files under a folder.

use std::path::{Path, PathBuf};

use falsum_evidence::{Error, Result};
use walkdir::WalkDir;

/// Every regular file under `folder`, in order, with its path from there in `/` form. Symbolic links
/// are followed. A file or folder whose own name `is_wanted` refuses is passed over.
pub fn files(folder: &Path, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<(String, PathBuf)>> {
    crate::root::check(folder)?;
    if !folder.is_dir() {
        let cause = if folder.exists() { "this is not a folder" } else { "there is no such folder" };
        return Err(Error::input(cause, "Check the path.").in_file(folder));
    }
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let mut files = Vec::new();
    for entry in
        walk.filter_entry(|entry| entry.depth() == 0 || is_wanted(&entry.file_name().to_string_lossy()))
    {
        let entry = entry.map_err(|error| unwalkable(folder, &error))?;
        crate::root::check_place(entry.path())?;
        if entry.file_type().is_file() {
            files.push((relative_name(folder, entry.path())?, entry.into_path()));
        }
    }
    Ok(files)
}

fn relative_name(folder: &Path, path: &Path) -> Result<String> {
    let parts: Option<Vec<_>> =
        path.strip_prefix(folder).unwrap_or(path).iter().map(|part| part.to_str()).collect();
    let unnamed = || Error::input("its name is not UTF-8", "Rename the file.").in_file(path);
    Ok(parts.ok_or_else(unnamed)?.join("/"))
}

fn unwalkable(folder: &Path, error: &walkdir::Error) -> Error {
    let path = error.path().unwrap_or(folder);
    match error.io_error() {
        Some(_) if path.is_symlink() && !path.exists() => {
            Error::input("this link leads nowhere", "Mend the link or remove it.").in_file(path)
        }
        Some(cause) => Error::reading(path, cause),
        None => Error::input("this link leads to a folder that holds it", "Remove the link.").in_file(path),
    }
}
