//! The committed files: one in `reports/` for each study, and one in `artifacts/` that gathers them.

use std::path::{Path, PathBuf};

use falsum_data::input;
use falsum_data::json::{self, Versioned};
use falsum_evidence::{Error, Result};
use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::study::{self, FORMAT};

/// Every study: the content of `artifacts/research_report.json`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Research {
    /// The version of this format.
    pub format: u32,
    /// The studies, by name.
    pub studies: IndexMap<String, study::Report>,
}

impl Research {
    /// Where the gathered file is, under the repository's root.
    pub fn path(root: &Path) -> PathBuf {
        root.join("artifacts/research_report.json")
    }

    /// Reads the gathered file, if there is one.
    pub fn read(root: &Path) -> Result<Option<Self>> {
        read(&Self::path(root))
    }

    pub(super) fn gather(root: &Path) -> Result<Self> {
        let found = study::names().filter_map(|name| read_study(root, name).transpose());
        let studies =
            found.map(|study| study.map(|study| (study.study.clone(), study))).collect::<Result<_>>()?;
        Ok(Self { format: FORMAT, studies })
    }

    pub(super) fn write(&self, root: &Path) -> Result<()> {
        write(&Self::path(root), self)
    }
}

pub(super) fn read_study(root: &Path, name: &str) -> Result<Option<study::Report>> {
    read(&study_path(root, name))
}

pub(super) fn write_study(root: &Path, report: &study::Report) -> Result<()> {
    write(&study_path(root, &report.study), report)
}

fn study_path(root: &Path, name: &str) -> PathBuf {
    root.join(format!("reports/{name}.json"))
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    const FILE: Versioned = Versioned { kind: "study", format: FORMAT, written_by: "falsum report" };
    if !path.exists() {
        return Ok(None);
    }
    FILE.parse(&input::read_text(path)?).map(Some).map_err(|error| error.in_file(path))
}

fn write(path: &Path, value: &impl Serialize) -> Result<()> {
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder).map_err(|error| Error::writing(folder, &error))?;
    }
    json::write(path, value)
}
