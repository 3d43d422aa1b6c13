//! The JSON files that one command leaves for another, such as routing policies and recalibrations.

use falsum_data::input::FileInput;
use falsum_data::json::Versioned;
use falsum_evidence::Result;
use serde::de::DeserializeOwned;

/// A file with a `kind` and a `format` version.
pub(crate) trait Stored: DeserializeOwned {
    const FILE: Versioned;

    /// What is wrong with values that have the right types, if anything is.
    fn fault(&self) -> Option<String> {
        None
    }

    fn check(&self) -> Result<()> {
        self.fault().map_or(Ok(()), |cause| Err(Self::FILE.damaged(cause)))
    }
}

pub(crate) fn read<T: Stored>(file: impl Into<FileInput>) -> Result<T> {
    let file = file.into();
    let parsed = T::FILE.parse::<T>(&file.read_text()?);
    parsed.and_then(|value| value.check().map(|()| value)).map_err(|error| error.in_file(file.name()))
}
