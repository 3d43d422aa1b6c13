//! Finding and hashing the files that a claim rests on.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use falsum_data::{catalogue, hash};
use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Result};
use flate2::read::MultiGzDecoder;

use super::Project;
use super::spec::{Measure, Spec};
use crate::state_lock;

/// `catalogue:scifact/qrels/test.tsv` is a file of a public data set, wherever this machine keeps it.
const CATALOGUE: &str = "catalogue:";

/// SHA-256 by role. A file that has no role goes by its path.
pub(super) type Hashes = BTreeMap<String, String>;

/// The path of a file that a spec names.
pub(super) fn locate(project: &Project, source: &str) -> Result<PathBuf> {
    let path = match source.strip_prefix(CATALOGUE) {
        Some(file) if file.contains('/') => catalogue::find_file(file)?,
        Some(name) => catalogue::find(name)?,
        None => project.root.join(source),
    };
    falsum_data::root::check(&path).map(|()| path)
}

/// What is fixed before any result is seen, by role: the evaluation data and the metric's code.
pub(super) fn evaluation_sources(project: &Project, spec: &Spec) -> BTreeMap<String, String> {
    let mut sources: BTreeMap<_, _> =
        spec.experiment.data.iter().map(|path| (path.clone(), path.clone())).collect();
    match &spec.experiment.measure {
        Measure::Recompute(recipe) => sources.extend(recipe.data.clone()),
        Measure::Function(name) => {
            sources.extend(module_file(project, name).map(|file| (file.clone(), file)))
        }
        Measure::Stdout | Measure::File(_) => {}
    }
    sources
}

/// The file that Python imports for `module:function`, unless it is installed elsewhere.
fn module_file(project: &Project, name: &str) -> Option<String> {
    let module = name.split(':').next()?.replace('.', "/");
    [format!("{module}/__init__.py"), format!("{module}.py")]
        .into_iter()
        .find(|file| project.root.join(file).is_file())
}

pub(super) fn hash_all(project: &Project, sources: &BTreeMap<String, String>) -> Result<Hashes> {
    sources
        .iter()
        .map(|(role, source)| Ok((role.clone(), hash_content(&locate(project, source)?)?)))
        .collect()
}

pub(super) fn hash_evaluation(project: &Project, spec: &Spec) -> Result<Hashes> {
    hash_all(project, &evaluation_sources(project, spec))
}

/// A gzipped file is hashed unpacked, since packing it again gives other bytes.
fn hash_content(path: &Path) -> Result<String> {
    if path.is_dir() {
        let files = state_lock::hash_folder(path, None)?;
        let listing: String = files.iter().map(|(name, file)| format!("{} {name}\0", file.sha256)).collect();
        return Ok(hash::sha256(listing.as_bytes()));
    }
    if path.exists() && !path.is_file() {
        return Err(Error::input("a pipe or a device can't be hashed", "Save it to a file.").in_file(path));
    }
    let packed = MultiGzDecoder::new(File::open(path).map_err(|error| Error::reading(path, &error))?);
    let unpacked = packed.header().is_some().then(|| hash::sha256_stream(packed).ok()).flatten();
    unpacked.map_or_else(|| hash::sha256_file(path), Ok)
}

/// The files that no longer have their recorded hashes.
pub(super) fn changed(
    project: &Project,
    sources: &BTreeMap<String, String>,
    recorded: &Hashes,
) -> Result<Vec<String>> {
    let mut changed = Vec::new();
    for (role, hash) in recorded {
        let source = sources.get(role).unwrap_or(role);
        let path = locate(project, source)?;
        if !path.exists() || hash_content(&path)? != *hash {
            changed.push(source.clone());
        }
    }
    Ok(changed)
}

pub(super) fn changed_evaluation(project: &Project, spec: &Spec, pinned: &Hashes) -> Result<Vec<String>> {
    changed(project, &evaluation_sources(project, spec), pinned)
}

/// The hashes of the evaluation's files, or a drift error if one isn't as it was pinned.
pub(super) fn check_evaluation(project: &Project, spec: &Spec, pinned: &Hashes) -> Result<Hashes> {
    let mut sources = evaluation_sources(project, spec);
    if let Some(file) = changed(project, &sources, pinned)?.first() {
        return Err(Error::drift(
            format!("{} has changed or gone since the claim was locked", quoted(file)),
            "Restore it, or lock again with --force. After a result, that marks any pass AMENDED.",
        ));
    }
    sources.retain(|role, _| !pinned.contains_key(role));
    Ok(hash_all(project, &sources)?.into_iter().chain(pinned.clone()).collect())
}
