//! What versions before the SQLite file cached, which clearing removes.
//!
//! `FALSUM_CACHE` may name a folder where the user keeps a `models` of their own, so only names that Falsum
//! gave are touched.

use std::path::{Path, PathBuf};

use falsum_evidence::{Error, Result};
use regex::Regex;
use walkdir::WalkDir;

const NAMES: &str = r"^(models.v\d+-[a-z]+-[0-9a-f]{16,}-(cpu|cuda)-\w+|replies-\d+.[0-9a-f]{16,})$";

fn all(root: &Path) -> Vec<PathBuf> {
    let names = Regex::new(NAMES).expect("it is a pattern");
    let is_ours = |path: &PathBuf| {
        path.strip_prefix(root).is_ok_and(|inside| names.is_match(&inside.to_string_lossy()))
    };
    let entries = WalkDir::new(root).min_depth(2).max_depth(2).into_iter().flatten();
    entries.map(walkdir::DirEntry::into_path).filter(is_ours).collect()
}

pub(super) fn bytes(root: &Path) -> u64 {
    let entries = all(root).into_iter().flat_map(|folder| WalkDir::new(folder).follow_root_links(false));
    let found = entries.filter_map(|entry| entry.ok()?.metadata().ok());
    found.filter(|about| about.is_file()).map(|file| file.len()).sum()
}

pub(super) fn remove(root: &Path) -> Result<()> {
    for path in all(root) {
        let removed =
            if path.is_dir() { std::fs::remove_dir_all(&path) } else { std::fs::remove_file(&path) };
        removed.map_err(|error| Error::writing(&path, &error))?;
        // This fails, as it should, until the parent is empty.
        let _ = path.parent().map(std::fs::remove_dir);
    }
    Ok(())
}
