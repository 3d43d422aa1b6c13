//! A file on disk, or its content in memory.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use falsum_evidence::Result;

use super::{Input, Stored, read_text};

/// A file for a command to read, or what that file would hold. Any path converts into one.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct FileInput {
    name: PathBuf,
    content: Option<Arc<[u8]>>,
}

impl FileInput {
    /// Bytes in any format that the file could have. Messages call them `name`.
    pub fn memory(name: impl Into<PathBuf>, content: impl Into<Arc<[u8]>>) -> Self {
        Self { name: name.into(), content: Some(content.into()) }
    }

    /// What messages call it.
    pub fn name(&self) -> &Path {
        &self.name
    }

    /// The file, unless it is in memory.
    pub fn path(&self) -> Option<&Path> {
        self.content.is_none().then_some(&self.name)
    }

    /// Opens it as data.
    #[doc(hidden)]
    pub fn open(&self) -> Result<Input> {
        match &self.content {
            Some(content) => Input::of_stored(&self.name, Stored::memory(content.clone()), None),
            None => Input::open(&self.name),
        }
    }

    /// Its whole text, as [`read_text`] gives it.
    #[doc(hidden)]
    pub fn read_text(&self) -> Result<String> {
        self.path().map_or_else(|| self.open()?.read_text(), read_text)
    }
}

impl<P: Into<PathBuf>> From<P> for FileInput {
    fn from(path: P) -> Self {
        Self { name: path.into(), content: None }
    }
}
