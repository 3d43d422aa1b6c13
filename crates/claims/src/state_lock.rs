//! A folder's state as the SHA-256 of every file, and what has changed since.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use falsum_data::json::Versioned;
use falsum_evidence::{Error, Result};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

const FILE: Versioned = Versioned { kind: "state lock", format: 1, written_by: "falsum lock DIR -o FILE" };

/// What a lock file holds. It has no time stamp, so that the same state gives the same bytes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StateLock {
    /// The version of this format.
    pub format: u32,
    /// The commit that was checked out, if there was a repository.
    pub git: Option<GitState>,
    /// The score that was measured on this state.
    pub score: Option<f64>,
    /// Each file, by its path under the folder, with `/` between the parts.
    pub files: BTreeMap<String, FileState>,
}

/// Where a repository stood.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GitState {
    /// The commit's full hash.
    pub commit: String,
    /// Whether tracked files differed from that commit.
    pub dirty: bool,
}

/// One file's content.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FileState {
    /// In lower-case hexadecimal.
    pub sha256: String,
    /// The size.
    pub bytes: u64,
}

/// How a folder differs from its lock.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Drift {
    /// Files that the lock doesn't have.
    pub added: Vec<String>,
    /// Files that the folder no longer has.
    pub removed: Vec<String>,
    /// Files with other content.
    pub changed: Vec<String>,
}

impl Drift {
    /// Whether the folder is as it was locked.
    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.removed.is_empty() && self.changed.is_empty()
    }
}

impl StateLock {
    /// A lock on these files.
    pub fn new(files: BTreeMap<String, FileState>, git: Option<GitState>, score: Option<f64>) -> Self {
        Self { format: FILE.format, git, score, files }
    }

    /// Reads the text of a lock file.
    pub fn parse(text: &str) -> Result<Self> {
        FILE.parse(text)
    }

    /// How `files` differ from the locked ones.
    pub fn drift(&self, files: &BTreeMap<String, FileState>) -> Drift {
        let mut drift = Drift::default();
        for (path, locked) in &self.files {
            match files.get(path) {
                None => drift.removed.push(path.clone()),
                Some(found) if found != locked => drift.changed.push(path.clone()),
                Some(_) => {}
            }
        }
        drift.added = files.keys().filter(|path| !self.files.contains_key(*path)).cloned().collect();
        drift
    }
}

impl GitState {
    /// The state of the repository that holds `folder`, or `None` without git, a repository or a commit.
    pub fn of(folder: &Path) -> Option<Self> {
        let git = |arguments: &[&str]| {
            let output = Command::new("git").arg("-C").arg(folder).args(arguments).output().ok()?;
            output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
        };
        let commit = git(&["rev-parse", "--verify", "HEAD"])?;
        let changes = git(&["--no-optional-locks", "status", "--porcelain", "--untracked-files=no"])?;
        Some(Self { commit, dirty: !changes.is_empty() })
    }
}

/// Hashes every file under `folder` in parallel. Symbolic links are followed, since what a system
/// reads is their target. Git's own `.git` is left out, and so is `except`, the lock file itself.
pub fn hash_folder(folder: &Path, except: Option<&Path>) -> Result<BTreeMap<String, FileState>> {
    let except = except.and_then(|path| path.canonicalize().ok());
    let is_lock = |path: &Path| {
        except.as_ref().is_some_and(|lock| {
            lock.file_name() == path.file_name() && path.canonicalize().is_ok_and(|path| path == *lock)
        })
    };
    let mut files = falsum_data::folder::files(folder, |name| name != ".git")?;
    files.retain(|(_, path)| !is_lock(path));
    // The guard on outputs knows only what this thread reads.
    files.iter().try_for_each(|(_, path)| falsum_data::root::check(path))?;
    let hashed: Vec<_> = files.into_par_iter().map(|(name, path)| Ok((name, hash_file(&path)?))).collect();
    hashed.into_iter().collect()
}

fn hash_file(path: &Path) -> Result<FileState> {
    let bytes = path.metadata().map_err(|error| Error::reading(path, &error))?.len();
    Ok(FileState { sha256: falsum_data::hash::sha256_file(path)?, bytes })
}
