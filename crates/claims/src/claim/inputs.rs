//! Finding and hashing the files that a claim rests on.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use falsum_data::suite::{QRELS_FOLDER, Suite};
use falsum_data::{catalogue, hash};
use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Result};
use flate2::read::MultiGzDecoder;

use super::Project;
use super::spec::{Measure, Recipe, Spec};
use crate::state_lock;

/// `catalogue:scifact/qrels/test.tsv` is a file of a public data set, wherever this machine keeps it.
const CATALOGUE: &str = "catalogue:";

/// The role of a file that names other files.
pub(super) const SUITE: &str = "suite";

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
        Measure::Recompute(recipe) => {
            sources.extend(recipe.data.clone());
            // A table that can't be read is refused at the lock, and has drifted after it.
            sources.extend(suite_files(project, recipe, Suite::qrels_of_table).unwrap_or_default());
            // A suite's folder holds the system's output too.
            if let Some(suite) = sources.get_mut(SUITE).filter(|suite| project.root.join(suite).is_dir()) {
                *suite = format!("{}/{QRELS_FOLDER}", suite.trim_end_matches('/'));
            }
        }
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

fn hash_all(project: &Project, sources: &BTreeMap<String, String>) -> Result<Hashes> {
    sources
        .iter()
        .map(|(role, source)| Ok((role.clone(), hash_content(&locate(project, source)?)?)))
        .collect()
}

pub(super) fn hash_evaluation(project: &Project, spec: &Spec) -> Result<Hashes> {
    spec.experiment.recipe().map(|recipe| suite_files(project, recipe, Suite::qrels_of_table)).transpose()?;
    hash_all(project, &evaluation_sources(project, spec))
}

/// The system's output, with every run of a suite. A suite's folder counts whole, since a new run changes it.
pub(super) fn hash_output(project: &Project, recipe: &Recipe) -> Result<Hashes> {
    let mut sources = recipe.output.clone();
    sources.extend(suite_files(project, recipe, |table| Ok(Suite::read(table)?.runs().cloned().collect()))?);
    let folder = recipe.data.get(SUITE).filter(|suite| project.root.join(suite).is_dir());
    sources.extend(folder.map(|folder| (folder.clone(), folder.clone())));
    hash_all(project, &sources)
}

/// Some of the files that a suite's table names, each by its path from the project's root.
fn suite_files(
    project: &Project,
    recipe: &Recipe,
    files: impl Fn(&Path) -> Result<Vec<PathBuf>>,
) -> Result<BTreeMap<String, String>> {
    let table = recipe.data.get(SUITE).map(Path::new).filter(|suite| !project.root.join(suite).is_dir());
    let Some(table) = table else { return Ok(BTreeMap::new()) };
    let source = |file: PathBuf| table.parent().unwrap_or(table).join(file).display().to_string();
    let sources = files(&project.root.join(table))?.into_iter().map(source);
    // A file that is called `suite` must not take the table's place.
    Ok(sources
        .map(|path| if recipe.data.contains_key(&path) { format!("./{path}") } else { path })
        .map(|path| (path.clone(), path))
        .collect())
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
