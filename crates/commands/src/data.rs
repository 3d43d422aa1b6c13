//! `falsum data`: the catalogue of public data sets, and getting them onto this machine.

use std::path::PathBuf;

use falsum_data::catalogue;
use falsum_evidence::{Error, Finding, Result};
use serde::Serialize;

use crate::FORMAT;
use crate::report::report;

/// Asks for the whole catalogue.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ListRequest {}

/// Asks for some data sets to be on this machine, checked against their hashes.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct GetRequest {
    /// Their names in the catalogue.
    pub names: Vec<String>,
    /// A folder to copy the files into. Several sets get a folder each inside it.
    pub output: Option<PathBuf>,
}

impl GetRequest {
    /// A request for these data sets.
    pub fn new<S: Into<String>>(names: impl IntoIterator<Item = S>) -> Self {
        Self { names: names.into_iter().map(Into::into).collect(), output: None }
    }
}

/// Data sets, and where each is.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this report's layout.
    pub format: u32,
    /// The data sets that were asked for.
    pub datasets: Vec<DataSet>,
    /// What the command noticed.
    pub findings: Vec<Finding>,
}

/// A public data set.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct DataSet {
    /// Its name in the catalogue.
    pub name: String,
    /// What it holds.
    pub description: String,
    /// Who made it.
    pub credit: String,
    /// The terms of its use.
    pub licence: String,
    /// Whether it is on this machine.
    pub status: Status,
    /// Its folder, if it is.
    pub folder: Option<PathBuf>,
    /// Its files.
    pub files: Vec<DataFile>,
}

/// One file of a data set.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct DataFile {
    /// Its path in the set's folder. A local copy may add or lack `.gz`.
    pub path: String,
    /// Its pinned address, if it has one.
    pub url: Option<String>,
    /// The SHA-256 of what that address serves.
    pub sha256: String,
}

/// Whether a data set is on this machine.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Status {
    /// It isn't.
    Absent,
    /// It is under `FALSUM_DATA`.
    Local,
    /// It was in the cache already.
    Cached,
    /// It has just been put in the cache.
    Downloaded,
}

report!(Report);

/// Lists every data set, without using the network.
pub fn list(_request: &ListRequest) -> Result<Report> {
    Ok(report(catalogue::all().iter().map(|set| describe(set, set.locate())).collect()))
}

/// Checks each data set that is on this machine, and downloads each that isn't.
pub fn get(request: &GetRequest) -> Result<Report> {
    if request.names.is_empty() {
        return Err(Error::usage("no data set is named", "See `falsum data list`."));
    }
    let sets = request.names.iter().map(|name| catalogue::named(name)).collect::<Result<Vec<_>>>()?;
    let get = |set: &&catalogue::DataSet| {
        let (place, found) = set.get()?;
        let own =
            request.output.as_ref().map(|own| if sets.len() > 1 { own.join(&set.name) } else { own.clone() });
        own.as_deref().map(|own| set.copy(&found, own)).transpose()?;
        Ok(describe(set, Some((place, own.unwrap_or(found)))))
    };
    Ok(report(sets.iter().map(get).collect::<Result<_>>()?))
}

fn report(datasets: Vec<DataSet>) -> Report {
    Report { format: FORMAT, datasets, findings: Vec::new() }
}

fn describe(set: &catalogue::DataSet, found: Option<(catalogue::Place, PathBuf)>) -> DataSet {
    let (place, folder) = found.unzip();
    let file = |file: &catalogue::DataFile| DataFile {
        path: file.path.clone(),
        url: file.url.clone(),
        sha256: file.sha256.clone(),
    };
    DataSet {
        name: set.name.clone(),
        description: set.description.clone(),
        credit: set.credit.clone(),
        licence: set.licence.clone(),
        status: match place {
            None => Status::Absent,
            Some(catalogue::Place::DataFolder) => Status::Local,
            Some(catalogue::Place::Cache) => Status::Cached,
            Some(catalogue::Place::Downloaded) => Status::Downloaded,
        },
        folder,
        files: set.files.iter().map(file).collect(),
    }
}
