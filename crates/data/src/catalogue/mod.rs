//! The public data sets that Falsum knows by name, and where each is on this machine.
//!
//! A set is looked for in `FALSUM_DATA`, then in the cache. Only [`fetch`] uses the network.

mod copy;
mod download;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use falsum_evidence::wording::{did_you_mean, quoted};
use falsum_evidence::{Error, Result};
use flate2::read::MultiGzDecoder;
use serde::Deserialize;

use crate::input::{is_gzipped, with_or_without_gz};
use crate::{cache, hash};

static CATALOGUE: LazyLock<Vec<DataSet>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../../datasets/catalogue.json")).expect("the catalogue is valid")
});

/// A public data set.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DataSet {
    /// Its name, which is also its folder's.
    pub name: String,
    /// What it holds.
    pub description: String,
    /// Who made it.
    pub credit: String,
    /// The terms of its use.
    pub licence: String,
    /// Its files.
    pub files: Vec<DataFile>,
}

/// One file of a data set.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DataFile {
    /// Where it goes in the set's folder. A local copy may add or lack `.gz`.
    pub path: String,
    /// Its pinned address, if it is published anywhere.
    pub url: Option<String>,
    /// The SHA-256 of what is served.
    pub sha256: String,
    /// The file's name in the zip archive that is served, if one is.
    zip_member: Option<String>,
    /// The SHA-256 of the content, where what is served is compressed.
    unpacked_sha256: Option<String>,
}

/// Where a data set was found.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// Under `FALSUM_DATA`.
    DataFolder,
    /// In the cache.
    Cache,
    /// In the cache, where it has just been put.
    Downloaded,
}

/// Every data set, by name.
pub fn all() -> &'static [DataSet] {
    &CATALOGUE
}

/// The data set of this name, in any letter case.
pub fn named(name: &str) -> Result<&'static DataSet> {
    all().iter().find(|set| set.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
        let remedy = did_you_mean(name, all().iter().map(|set| &set.name));
        Error::usage(format!("there is no data set {}", quoted(name)), remedy)
    })
}

/// A data set's folder. It is BLOCKED if the set isn't on this machine.
pub fn find(name: &str) -> Result<PathBuf> {
    let set = named(name)?;
    set.locate().map(|(_, folder)| folder).ok_or_else(|| set.absent())
}

/// One file, such as `snli/snli_1.0_test.jsonl`, gzipped or not. It is BLOCKED if the file isn't on
/// this machine.
pub fn find_file(path: &str) -> Result<PathBuf> {
    let set = named(path.split('/').next().unwrap_or(path))?;
    roots().find_map(|(_, root)| with_or_without_gz(&root.join(path))).ok_or_else(|| set.absent())
}

/// A data set's folder, downloaded if it isn't on this machine.
pub fn fetch(name: &str) -> Result<PathBuf> {
    let set = named(name)?;
    set.locate().map_or_else(|| set.download(), |(_, folder)| Ok(folder))
}

impl DataSet {
    /// The first folder that has all of its files.
    pub fn locate(&self) -> Option<(Place, PathBuf)> {
        let has_all = |folder: &Path| {
            self.files.iter().all(|file| with_or_without_gz(&folder.join(&file.path)).is_some())
        };
        roots().map(|(place, root)| (place, root.join(&self.name))).find(|(_, folder)| has_all(folder))
    }

    /// Its folder, with every file checked against its hash. A damaged copy in the cache is replaced.
    pub fn get(&self) -> Result<(Place, PathBuf)> {
        match self.locate() {
            Some((place @ Place::DataFolder, folder)) => self.verify(&folder).map(|()| (place, folder)),
            Some((place, folder)) if self.verify(&folder).is_ok() => Ok((place, folder)),
            _ => Ok((Place::Downloaded, self.download()?)),
        }
    }

    fn verify(&self, folder: &Path) -> Result<()> {
        self.files.iter().try_for_each(|file| {
            let path = folder.join(&file.path);
            let path = with_or_without_gz(&path).unwrap_or(path);
            let stored = File::open(&path).map_err(|error| Error::reading(&path, &error))?;
            let found = match is_gzipped(&path) {
                true => hash::sha256_stream(MultiGzDecoder::new(stored)),
                false => hash::sha256_stream(stored),
            };
            if found.ok().as_ref() == Some(file.unpacked_sha256.as_ref().unwrap_or(&file.sha256)) {
                return Ok(());
            }
            let remedy = "Restore the file, or move it away so that it is downloaded again.";
            Err(Error::drift("its SHA-256 isn't the one in the catalogue", remedy).in_file(path))
        })
    }

    fn download(&self) -> Result<PathBuf> {
        if crate::root::is_confined() {
            return Err(self.absent());
        }
        let folder = cache::root()?.join(CACHE_TOPIC).join(&self.name);
        download::into(&folder, self, variable("FALSUM_DATA_MIRROR").as_ref().and_then(|url| url.to_str()))?;
        Ok(folder)
    }

    fn absent(&self) -> Error {
        if crate::root::is_confined() {
            let cause = format!("the data set {} isn't under the server's root", quoted(&self.name));
            return Error::blocked(
                cause,
                "Start the server with FALSUM_DATA set to a folder there that holds it.",
            );
        }
        let by_hand = format!("set FALSUM_DATA to a folder that holds {}/", self.name);
        let remedy = match self.files.iter().all(|file| file.url.is_some()) {
            true => format!("Run `falsum data get {}`, or {by_hand}.", self.name),
            false => format!("It has no public address, so {by_hand}."),
        };
        Error::blocked(format!("the data set {} isn't on this machine", quoted(&self.name)), remedy)
    }
}

const CACHE_TOPIC: &str = "datasets";

fn variable(name: &str) -> Option<std::ffi::OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

fn roots() -> impl Iterator<Item = (Place, PathBuf)> {
    let own = variable("FALSUM_DATA").map(|root| (Place::DataFolder, PathBuf::from(root)));
    let cached = cache::root().ok().map(|root| (Place::Cache, root.join(CACHE_TOPIC)));
    own.into_iter().chain(cached).filter(|(_, folder)| crate::root::check(folder).is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_address_is_pinned_to_a_commit() {
        let is_hex = |text: &str, digits| text.len() == digits && text.chars().all(|c| c.is_ascii_hexdigit());
        for file in all().iter().flat_map(|set| &set.files) {
            assert!(is_hex(&file.sha256, 64), "{file:?}");
            let is_pinned =
                |url: &String| url.starts_with("https://") && url.split('/').any(|part| is_hex(part, 40));
            assert!(file.url.as_ref().is_none_or(is_pinned), "{file:?}");
        }
    }

    #[test]
    fn local_copies_match_their_hashes_however_they_are_packed() {
        for set in all() {
            let Some(folder) = falsum_testkit::data(&set.name) else { return };
            set.verify(&folder).unwrap();
        }
    }
}
