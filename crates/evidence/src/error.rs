use std::fmt;
use std::io;
use std::path::Path;
use std::sync::Arc;

use crate::Outcome;

/// The result of anything in Falsum that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why there is no result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file or a value is missing, malformed or ambiguous.
    Input,
    /// The request contradicts itself, or names something that doesn't exist.
    Usage,
    /// A model, server, data set or device that the work needs isn't available.
    Blocked,
    /// Something that was locked has changed.
    Drift,
    /// The system couldn't read or write a file that is there, as on a full disk.
    Io,
    /// The caller stopped the work.
    Cancelled,
    /// A file was written by a later Falsum.
    Version,
    /// A fault that the user's input doesn't explain.
    Unexpected,
}

/// What went wrong, where, and what to do about it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    file: Option<String>,
    line: Option<u64>,
    cause: String,
    remedy: String,
    source: Option<Source>,
}

/// The system's own error.
#[derive(Debug, Clone)]
struct Source(Arc<io::Error>);

impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        self.0.kind() == other.0.kind()
    }
}

impl Eq for Source {}

impl Error {
    /// The cause is a lower-case clause without a full stop. The remedy is a whole sentence.
    pub fn new(kind: ErrorKind, cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        let (cause, remedy) = (cause.into(), remedy.into());
        Self(Box::new(Details { kind, file: None, line: None, cause, remedy, source: None }))
    }

    /// An [`ErrorKind::Input`].
    pub fn input(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::new(ErrorKind::Input, cause, remedy)
    }

    /// An [`ErrorKind::Usage`].
    pub fn usage(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, cause, remedy)
    }

    /// An [`ErrorKind::Blocked`].
    pub fn blocked(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::new(ErrorKind::Blocked, cause, remedy)
    }

    /// An [`ErrorKind::Drift`].
    pub fn drift(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::new(ErrorKind::Drift, cause, remedy)
    }

    /// An [`ErrorKind::Cancelled`].
    pub fn cancelled() -> Self {
        Self::new(ErrorKind::Cancelled, "the call was stopped", "Call again for a result.")
    }

    /// An [`ErrorKind::Unexpected`].
    pub fn unexpected(cause: impl fmt::Display) -> Self {
        let remedy = "If this happens again, report it with the command that caused it.";
        Self::new(ErrorKind::Unexpected, cause.to_string(), remedy)
    }

    /// A failure to read `path`.
    pub fn reading(path: impl AsRef<Path>, error: &io::Error) -> Self {
        let (cause, remedy) = match error.kind() {
            io::ErrorKind::NotFound => ("there is no such file".into(), "Check the path."),
            io::ErrorKind::IsADirectory => ("this is a folder".into(), "Name a file inside it."),
            io::ErrorKind::PermissionDenied => ("it may not be read".into(), "Check its permissions."),
            _ => (format!("it can't be read: {error}"), "Check that the file is whole, or make it again."),
        };
        Self::of_system(cause, remedy, error).in_file(path)
    }

    /// A failure to write `path`.
    pub fn writing(path: impl AsRef<Path>, error: &io::Error) -> Self {
        let (cause, remedy) = match error.kind() {
            io::ErrorKind::NotFound => ("its folder doesn't exist".into(), "Create the folder first."),
            io::ErrorKind::IsADirectory => ("this is a folder".into(), "Name a file to write."),
            io::ErrorKind::StorageFull => ("the disk is full".into(), "Free some space and run this again."),
            _ => (format!("it can't be written: {error}"), "Choose a place that you may write to."),
        };
        Self::of_system(cause, remedy, error).in_file(path)
    }

    /// A wrong path or damaged bytes are the input's fault, and the rest the system's.
    fn of_system(cause: String, remedy: &str, error: &io::Error) -> Self {
        use io::ErrorKind::{
            InvalidData, InvalidInput, IsADirectory, NotADirectory, NotFound, UnexpectedEof,
        };
        let kind = match error.kind() {
            NotFound | IsADirectory | NotADirectory | InvalidData | InvalidInput | UnexpectedEof => {
                ErrorKind::Input
            }
            _ => ErrorKind::Io,
        };
        let copy = || io::Error::new(error.kind(), error.to_string());
        let mut this = Self::new(kind, cause, remedy);
        this.0.source =
            Some(Source(error.raw_os_error().map_or_else(copy, io::Error::from_raw_os_error).into()));
        this
    }

    /// The same error in other words, as when a front end spells the parameters in its own way.
    #[must_use]
    pub fn reworded(mut self, reword: impl Fn(&str) -> String) -> Self {
        (self.0.cause, self.0.remedy) = (reword(&self.0.cause), reword(&self.0.remedy));
        self
    }

    /// Names the file, unless a caller nearer the fault already has.
    #[must_use]
    pub fn in_file(mut self, path: impl AsRef<Path>) -> Self {
        self.0.file.get_or_insert_with(|| path.as_ref().display().to_string());
        self
    }

    /// Names the line, counted from 1, unless a caller nearer the fault already has.
    #[must_use]
    pub fn at_line(mut self, line: u64) -> Self {
        self.0.line.get_or_insert(line);
        self
    }

    /// Why there is no result.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The file at fault, if one is.
    pub fn file(&self) -> Option<&str> {
        self.0.file.as_deref()
    }

    /// The line at fault, if one is.
    pub fn line(&self) -> Option<u64> {
        self.0.line
    }

    /// What went wrong.
    pub fn cause(&self) -> &str {
        &self.0.cause
    }

    /// What to do about it.
    pub fn remedy(&self) -> &str {
        &self.0.remedy
    }

    /// How a command that met this error ends.
    pub fn outcome(&self) -> Outcome {
        match self.0.kind {
            ErrorKind::Input
            | ErrorKind::Usage
            | ErrorKind::Io
            | ErrorKind::Cancelled
            | ErrorKind::Version => Outcome::BadInput,
            ErrorKind::Blocked => Outcome::Blocked,
            ErrorKind::Drift => Outcome::Drift,
            ErrorKind::Unexpected => Outcome::Unexpected,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.file(), self.line()) {
            (Some(file), Some(line)) => write!(f, "{file}, line {line}: ")?,
            (Some(file), None) => write!(f, "{file}: ")?,
            (None, Some(line)) => write!(f, "line {line}: ")?,
            (None, None) => {}
        }
        write!(f, "{}. {}", self.cause().trim_end_matches('.'), self.remedy())
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source.as_ref().map(|source| &*source.0 as _)
    }
}

#[cfg(test)]
mod tests {
    use std::error::Error as _;

    use super::*;

    #[test]
    fn a_full_disk_is_not_the_inputs_fault() {
        let full = Error::writing("out.csv", &io::ErrorKind::StorageFull.into());
        assert_eq!(full.kind(), ErrorKind::Io);
        let source = full.source().and_then(|source| source.downcast_ref::<io::Error>());
        assert_eq!(source.map(io::Error::kind), Some(io::ErrorKind::StorageFull));
        assert_eq!(Error::reading("in.csv", &io::ErrorKind::NotFound.into()).kind(), ErrorKind::Input);
    }
}
