use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use falsum_data::input::{FileInput, stem};
use falsum_data::runs::{Reader, RunRows};
use falsum_evidence::{Error, Result};
use falsum_retrieval::{Qrels, Run};

#[derive(Debug, Clone)]
enum Source<T> {
    File(FileInput),
    Memory(Arc<T>),
}

impl<T> Source<T> {
    fn file(&self) -> Option<&FileInput> {
        if let Self::File(file) = self { Some(file) } else { None }
    }

    fn path(&self) -> Option<&Path> {
        self.file()?.path()
    }
}

/// Relevance judgements, from a file or from memory.
#[derive(Debug, Clone)]
pub struct QrelsInput {
    source: Source<Qrels>,
    pub(crate) given_name: Option<String>,
}

impl QrelsInput {
    /// A file in any form, or standard input for `-`.
    pub fn file(file: impl Into<FileInput>) -> Self {
        Self { source: Source::File(file.into()), given_name: None }
    }

    /// Judgements in memory. A clone of the input shares them.
    pub fn memory(qrels: impl Into<Arc<Qrels>>) -> Self {
        Self { source: Source::Memory(qrels.into()), given_name: None }
    }

    /// The same judgements, under a name of their own.
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { given_name: Some(name.into()), ..self }
    }

    /// What reports call it.
    pub fn name(&self) -> String {
        let file = || self.source.file().map_or("qrels".into(), |file| file.name().display().to_string());
        self.given_name.clone().unwrap_or_else(file)
    }

    /// The file, unless it is in memory.
    pub fn path(&self) -> Option<&Path> {
        self.source.path()
    }

    /// The file or its content, unless the judgements are read already.
    pub fn as_file(&self) -> Option<&FileInput> {
        self.source.file()
    }

    pub(crate) fn read(&self, reader: &mut Reader) -> Result<Arc<Qrels>> {
        match &self.source {
            Source::File(file) => reader.qrels(file.clone()).map(Arc::new),
            Source::Memory(qrels) if qrels.queries().is_empty() => {
                Err(Error::input("the qrels hold no judgement", "Judge at least one document."))
            }
            Source::Memory(qrels) => Ok(qrels.clone()),
        }
    }
}

/// A run with its name, from a file or from memory.
#[derive(Debug, Clone)]
pub struct RunInput {
    source: Source<Run>,
    name: String,
    /// Whether the name was given, and not taken from the file's.
    pub(super) is_named: bool,
}

impl RunInput {
    /// A file in any form, or standard input for `-`. The run is named after it.
    pub fn file(file: impl Into<FileInput>) -> Self {
        let file = file.into();
        let name = if file.name() == Path::new("-") { "run".into() } else { stem(file.name()) };
        Self { source: Source::File(file), name, is_named: false }
    }

    /// A file, under a name of its own.
    pub fn named(name: impl Into<String>, file: impl Into<FileInput>) -> Self {
        Self { source: Source::File(file.into()), name: name.into(), is_named: true }
    }

    /// A run in memory. A clone of the input shares it.
    pub fn memory(name: impl Into<String>, run: impl Into<Arc<Run>>) -> Self {
        Self { source: Source::Memory(run.into()), name: name.into(), is_named: true }
    }

    /// A command line's `PATH` or `NAME=PATH`. The path of a file that exists may hold a `=` too.
    pub fn parse(argument: impl AsRef<OsStr>) -> Self {
        let whole = Path::new(&argument);
        let parts = whole.to_str().and_then(|text| text.split_once('='));
        match parts.filter(|(name, path)| !name.is_empty() && !path.is_empty() && !whole.exists()) {
            Some((name, path)) => Self::named(name, path),
            None => Self::file(whole),
        }
    }

    /// What reports call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The file, unless it is in memory.
    pub fn path(&self) -> Option<&Path> {
        self.source.path()
    }

    pub(super) fn rows(&self, reader: &mut Reader) -> Result<RunRows> {
        match &self.source {
            Source::File(file) => reader.rows(file.clone()),
            Source::Memory(run) => RunRows::of(&self.name, run),
        }
    }
}

macro_rules! from_paths {
    ($($path:ty => $input:ty),*) => {$(
        impl From<$path> for $input {
            fn from(path: $path) -> Self {
                Self::file(path)
            }
        }
    )*};
}

from_paths!(PathBuf => QrelsInput, &Path => QrelsInput, &str => QrelsInput, OsString => QrelsInput);
from_paths!(PathBuf => RunInput, &Path => RunInput, &str => RunInput);

/// A word of a command line, as [`RunInput::parse`] reads it.
impl From<OsString> for RunInput {
    fn from(word: OsString) -> Self {
        Self::parse(word)
    }
}
