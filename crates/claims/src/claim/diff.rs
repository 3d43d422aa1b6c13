//! What differs between two specs, value by value.

use falsum_data::input::FileInput;
use falsum_evidence::{Error, Result};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

use super::history::Histories;
use super::spec::{self, Field};
use super::standing::Files;
use super::{Project, inputs, locked};
use crate::yaml::{self, Node};

/// One value that differs.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// Its dotted path in the spec.
    pub path: String,
    /// What it was, as YAML. `None` if it is new.
    pub old: Option<String>,
    /// What it is, as YAML. `None` if it is gone.
    pub new: Option<String>,
}

/// How two specs differ.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// Whether anything differs that a lock covers.
    pub differs: bool,
    /// The hash of the first spec, or of the lock.
    pub old_hash: String,
    /// The hash of the second.
    pub new_hash: String,
    /// The values that differ.
    pub changes: Vec<Change>,
    /// The locked files that have changed or gone.
    pub changed_files: Vec<String>,
}

/// Compares two spec files.
pub fn diff_files(old: &FileInput, new: &FileInput) -> Result<Difference> {
    let read = |file: &FileInput| match file.path() {
        Some(path) => yaml::read(path),
        None => yaml::parse(&file.read_text()?).map_err(|error| error.in_file(file.name())),
    };
    let old = read(old)?;
    Ok(difference(spec::hash(&old), &old, &read(new)?, Vec::new()))
}

/// Compares a claim's spec and data with its lock.
pub fn diff(project: &Project, name: &str) -> Result<Difference> {
    let files = Files::read(project.claim(name)?, &Histories::read(project)?);
    let lock = files.lock?.ok_or_else(|| locked::unlocked(&files.folder))?;
    let Some(old) = lock.spec() else {
        let cause = "the spec has changed, and its lock is too old to hold the text that would show how";
        return Err(Error::drift(cause, "Look in version control."));
    };
    let changed = inputs::changed_evaluation(project, &old, &files.history.pinned(&lock.id()))?;
    Ok(difference(lock.spec_hash, &old.tree, &files.tree?, changed))
}

fn difference(old_hash: String, old: &Node, new: &Node, changed_files: Vec<String>) -> Difference {
    let new_hash = spec::hash(new);
    let (old, new) = (leaves(old), leaves(new));
    let paths: BTreeSet<_> =
        old.keys().chain(new.keys()).filter(|path| old.get(*path) != new.get(*path)).collect();
    let change = |path: &String| Change {
        path: path.clone(),
        old: old.get(path).cloned(),
        new: new.get(path).cloned(),
    };
    let changes = paths.into_iter().map(change).collect();
    Difference {
        differs: old_hash != new_hash || !changed_files.is_empty(),
        old_hash,
        new_hash,
        changes,
        changed_files,
    }
}

fn leaves(tree: &Node) -> BTreeMap<String, String> {
    let on_one_line = |node: &Node| match node.text() {
        Some(text) if text.contains('\n') => node.to_json().to_string(),
        _ => node.canonical().trim_end().to_owned(),
    };
    Field::root(tree).leaves().into_iter().map(|leaf| (leaf.path, on_one_line(leaf.node))).collect()
}
