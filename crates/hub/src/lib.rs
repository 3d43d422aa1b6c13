//! The Hugging Face hub, and the cache that its clients share. Internal to Falsum: use the `falsum` crate.
//!
//! The cache has the Python client's layout: a file's content is in `blobs/ETAG`, and
//! `snapshots/COMMIT/FILE` links to it. The link is made last, so whatever has one is whole.

mod remote;
mod settings;

use std::cell::OnceCell;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use falsum_data::output;
use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Result};
use indicatif::ProgressBar;

use remote::{Fault, Remote};
use settings::Settings;

/// Every model has this file, so it tells whether the model exists and at which commit.
const FIRST_FILE: &str = "config.json";

/// Where models come from.
pub struct Hub {
    new_bar: fn(&str) -> ProgressBar,
    settings: Settings,
    /// Starting a client takes a tenth of a second, which a model on disk needn't wait for.
    remote: OnceCell<Remote>,
}

/// A model at one commit.
pub struct Snapshot {
    hub: Hub,
    name: String,
    commit: String,
}

impl Hub {
    /// Obeys the variables that the hub's Python client does. `new_bar` makes a download's progress bar.
    pub fn from_environment(new_bar: fn(&str) -> ProgressBar) -> Self {
        Self { new_bar, settings: Settings::from_environment(), remote: OnceCell::new() }
    }

    /// Finds a model at a commit, a tag or a branch. The caller has checked that both are plain names.
    ///
    /// A branch that is on disk stays at the commit it had, so that results don't move between runs.
    pub fn snapshot(self, name: &str, revision: &str) -> Result<Snapshot> {
        let folder = self.folder(name);
        let recorded = fs::read_to_string(folder.join("refs").join(revision)).unwrap_or_default();
        let known = [revision, recorded.trim()].into_iter().find(|text| is_commit(text));
        let commit = match known.filter(|commit| self.path_on_disk(name, commit, FIRST_FILE).exists()) {
            Some(commit) => commit.to_owned(),
            None => {
                let commit = self.download(name, revision, FIRST_FILE)?.ok_or_else(|| not_served(name))?;
                if commit != revision {
                    keep(&folder.join("refs").join(revision), commit.as_bytes())?;
                }
                commit
            }
        };
        Ok(Snapshot { hub: self, name: name.into(), commit })
    }

    /// Where a model's file is, once it has been fetched.
    pub fn path_on_disk(&self, name: &str, commit: &str, file: &str) -> PathBuf {
        self.folder(name).join("snapshots").join(commit).join(file)
    }

    /// Whether `HF_HUB_OFFLINE` forbids the network.
    pub fn is_offline(&self) -> bool {
        self.settings.offline
    }

    fn folder(&self, name: &str) -> PathBuf {
        self.settings.cache.join(format!("models--{}", name.replace('/', "--")))
    }

    fn remote(&self) -> Result<&Remote> {
        if let Some(remote) = self.remote.get() {
            return Ok(remote);
        }
        Remote::new(&self.settings).map(|remote| self.remote.get_or_init(|| remote))
    }

    /// Puts a file in the cache, and gives the commit that it is of. `None` means that there is no such file.
    fn download(&self, name: &str, revision: &str, file: &str) -> Result<Option<String>> {
        if self.settings.offline {
            return Err(Error::blocked(
                format!("{file} of the model {} isn't on disk, and HF_HUB_OFFLINE is set", quoted(name)),
                "Run this once without HF_HUB_OFFLINE, or give --model a folder.",
            ));
        }
        let remote = self.remote()?;
        let explain = |fault| match fault {
            Fault::Refused => not_served(name),
            Fault::Passing(why) | Fault::Lasting(why) => unreachable(name, &why),
            Fault::Ours(error) => error,
        };
        let Some(listed) = remote.describe(name, revision, file).map_err(explain)? else { return Ok(None) };
        let blob = self.folder(name).join("blobs").join(&listed.etag);
        if !listed.is_in(&blob) {
            make_folder_of(&blob)?;
            let bar = (self.new_bar)(&format!("Fetching {file} of {name}"));
            remote.download(name, file, &listed, &blob, &bar).map_err(explain)?;
        }
        let commit = if is_commit(revision) { revision } else { &listed.commit };
        let link = self.path_on_disk(name, commit, file);
        make_folder_of(&link)?;
        let up = "../".repeat(2 + file.matches('/').count());
        link_to(&blob, &Path::new(&up).join("blobs").join(&listed.etag), &link)?;
        Ok(Some(commit.to_owned()))
    }
}

impl Snapshot {
    /// The commit's full hash.
    pub fn commit(&self) -> &str {
        &self.commit
    }

    /// The path of a file, or `None` if the model has no such file. Both answers are kept on disk.
    pub fn fetch(&self, file: &str) -> Result<Option<PathBuf>> {
        let under = |kind| self.hub.folder(&self.name).join(kind).join(&self.commit).join(file);
        let (present, absent) = (under("snapshots"), under(".no_exist"));
        if present.exists() || absent.exists() {
            return Ok(present.exists().then_some(present));
        }
        let is_served = self.hub.download(&self.name, &self.commit, file)?.is_some();
        if !is_served {
            // Failing to leave the mark costs one more request next time.
            let _ = keep(&absent, b"");
        }
        Ok(is_served.then_some(present))
    }
}

fn is_commit(text: &str) -> bool {
    text.len() == 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn make_folder_of(path: &Path) -> Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all).map_err(|error| Error::writing(path, &error))
}

fn keep(path: &Path, bytes: &[u8]) -> Result<()> {
    make_folder_of(path).and_then(|()| output::write_bytes(path, bytes))
}

/// Another process may make the same link meanwhile. A file system without links gets a copy.
fn link_to(blob: &Path, relative: &Path, link: &Path) -> Result<()> {
    if link.is_symlink() && !link.exists() {
        let _ = fs::remove_file(link);
    }
    #[cfg(unix)]
    let linked = std::os::unix::fs::symlink(relative, link);
    #[cfg(not(unix))]
    let linked = std::os::windows::fs::symlink_file(relative, link);
    if linked.is_ok() || link.exists() {
        return Ok(());
    }
    let mut content = fs::File::open(blob).map_err(|error| Error::reading(blob, &error))?;
    output::write_atomically(link, |file| {
        io::copy(&mut content, file).map(drop).map_err(|error| Error::writing(link, &error))
    })
}

fn not_served(name: &str) -> Error {
    Error::blocked(
        format!("the hub doesn't serve the model {} at that revision", quoted(name)),
        "Check the name, set HF_TOKEN if the model is private or gated, or give --model a folder.",
    )
}

fn unreachable(name: &str, why: &str) -> Error {
    Error::blocked(
        format!("the model {} can't be fetched from the hub: {why}", quoted(name)),
        "Check the network and HF_ENDPOINT, or give --model a folder that holds the model.",
    )
}
