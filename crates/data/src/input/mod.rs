//! Opening any input, however it was saved, and reading it whole or a few lines at a time.

mod encoding;
mod file;
mod names;
mod stored;
mod unpack;

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use encoding_rs::Encoding;
use falsum_evidence::interrupt::checkpoint;
use falsum_evidence::{Error, Result};

pub(crate) use encoding::has_named_encoding;
pub use encoding::{NamedEncoding, use_encodings};
pub use file::FileInput;
pub(crate) use names::{extension, is_gzipped};
pub use names::{stem, with_or_without_gz};
pub(crate) use stored::{Stored, StoredReader};
pub(crate) use unpack::{GREATEST_EXPANSION, check_expansion};
use unpack::{Reader, Unpacked};

/// The longest line of a file that is read line by line, in bytes.
pub const LONGEST_LINE: usize = 64 << 20;
/// The largest file that is read whole, in bytes once it is unpacked.
pub const LARGEST_WHOLE: usize = 2_000_000_000;
/// What messages call `-`.
const STANDARD_INPUT: &str = "standard input";

/// What a file holds, going by its content.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Lines of text, JSON included.
    Text,
    /// A Parquet table.
    Parquet,
    /// A zip archive, as an xlsx workbook is.
    Workbook,
    /// An array in NumPy's `.npy`.
    Matrix,
}

/// An open file or stream. What it yields has no gzip, and its text is UTF-8 without a byte-order mark.
pub struct Input {
    name: PathBuf,
    extension: String,
    kind: Kind,
    head: Vec<u8>,
    /// What has been read and not yet handed out.
    pending: Vec<u8>,
    reader: Reader,
    encoding: &'static Encoding,
    next_line: u64,
    /// The bytes as they were saved, unless they come from a pipe.
    stored: Option<Stored>,
    is_packed: bool,
}

/// What it takes to read an input again from its start.
#[derive(Debug, Clone)]
pub(crate) struct Reopener {
    name: PathBuf,
    stored: Stored,
    encoding: Option<&'static Encoding>,
}

impl Reopener {
    pub(crate) fn open(&self) -> Result<Input> {
        Input::of_stored(&self.name, self.stored.clone(), self.encoding)
    }
}

impl Input {
    /// Opens a file of data, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_in(path, encoding::of_data(path))
    }

    fn open_in(path: &Path, encoding: Option<&'static Encoding>) -> Result<Self> {
        static STANDARD_INPUT_IS_TAKEN: AtomicBool = AtomicBool::new(false);
        crate::root::check(path)?;
        if path == Path::new("-") {
            if STANDARD_INPUT_IS_TAKEN.swap(true, Ordering::Relaxed) {
                return Err(Error::usage(
                    "standard input can be read only once",
                    "Give `-` for one file only.",
                ));
            }
            return Self::new(Path::new(STANDARD_INPUT), Box::new(io::stdin()), encoding);
        }
        let file = File::open(path).map_err(|error| Error::reading(path, &error))?;
        if !file.metadata().is_ok_and(|metadata| metadata.is_file()) {
            return Self::new(path, Box::new(file), encoding);
        }
        Self::of_stored(path, Stored::file(file).map_err(|error| failure(path, error))?, encoding)
    }

    /// Bytes in memory, read as a file of that name would be.
    pub fn from_bytes(name: impl AsRef<Path>, bytes: impl Into<Vec<u8>>) -> Result<Self> {
        Self::of_stored(name.as_ref(), Stored::memory(bytes.into()), None)
    }

    fn of_stored(name: &Path, stored: Stored, encoding: Option<&'static Encoding>) -> Result<Self> {
        let input = Self::new(name, Box::new(stored.reader(0)), encoding)?;
        Ok(Self { stored: Some(stored), ..input })
    }

    fn new(name: &Path, reader: Reader, named: Option<&'static Encoding>) -> Result<Self> {
        let saved = Unpacked::peek(reader).map_err(|error| failure(name, error))?;
        let is_packed = unpack::is_gzip(&saved.head);
        let Unpacked { head, rest, kind, encoding } =
            unpack::unpack(saved, named).map_err(|error| failure(name, error))?;
        Ok(Self {
            name: name.to_owned(),
            extension: extension(name),
            kind,
            pending: head.clone(),
            head,
            reader: rest,
            encoding,
            next_line: 1,
            stored: None,
            is_packed,
        })
    }

    /// What messages call it.
    pub fn name(&self) -> &Path {
        &self.name
    }

    /// The name's extension in lower case, not counting `.gz`.
    pub fn extension(&self) -> &str {
        &self.extension
    }

    /// What it holds.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The first 64 KiB, which may end inside a line and may not be UTF-8. Nothing is consumed.
    pub fn head(&self) -> &[u8] {
        &self.head
    }

    /// Whether the text is JSON or JSON Lines. A title or an id may also begin with a bracket.
    pub fn looks_like_json(&self) -> bool {
        let head = String::from_utf8_lossy(&self.head);
        // JSON under a comment is malformed, and its parser is the one to say so.
        let mut head = head.trim_start();
        while head.starts_with("//") {
            head = head.split_once('\n').map_or("", |(_, rest)| rest.trim_start());
        }
        if self.kind != Kind::Text || !head.starts_with(['{', '[']) {
            return false;
        }
        if head.starts_with("{\"") || matches!(self.extension(), "json" | "jsonl" | "ndjson") {
            return true;
        }
        let Ok(head) = crate::json::standard(head) else { return true };
        let mut values = serde_json::Deserializer::from_str(&head).into_iter::<serde::de::IgnoredAny>();
        let mut first_two = values.by_ref().take(2);
        let is_well_formed = first_two.all(|value| value.err().is_none_or(|error| error.is_eof()));
        is_well_formed || head.lines().next().is_some_and(|line| line.trim().len() == 1)
    }

    /// Gives up an input that nothing has been taken from, for the means to read it any number of times.
    /// A pipe is copied, up to `most` bytes.
    pub(crate) fn into_reopener(mut self, most: u64) -> Result<Reopener> {
        if let Some(stored) = self.stored.take() {
            return Ok(Reopener { name: self.name, stored, encoding: Some(self.encoding) });
        }
        let copy = Reopener { name: self.name.clone(), stored: self.copy(most)?, encoding: None };
        if self.encoding != encoding_rs::UTF_8 {
            // The copy is UTF-8, and would pass for sound where the decoder had left its marks.
            let (mut input, mut lines) = (Self { encoding: self.encoding, ..copy.open()? }, Vec::new());
            while input.next_lines(&mut lines, 1 << 20)?.is_some() {}
        }
        Ok(copy)
    }

    /// The unpacked bytes of an input that nothing has been taken from, to be read in any order.
    pub(crate) fn into_stored(mut self) -> Result<Stored> {
        match self.stored.take() {
            Some(stored) if !self.is_packed => Ok(stored),
            _ => self.copy(LARGEST_WHOLE as u64),
        }
    }

    fn copy(&mut self, most: u64) -> Result<Stored> {
        let all = Cursor::new(&self.pending).chain(&mut self.reader).take(most.saturating_add(1));
        let stored = Stored::copy_of(all).map_err(|error| failure(&self.name, error))?;
        if stored.length() > most { Err(self.too_large()) } else { Ok(stored) }
    }

    /// Refills `lines` with about `about` bytes of whole lines of UTF-8, and returns the number of
    /// the first, or `None` at the end. A CRLF keeps its CR, and the last line may lack its end.
    pub fn next_lines(&mut self, lines: &mut Vec<u8>, about: usize) -> Result<Option<u64>> {
        self.expect_text()?;
        lines.clear();
        lines.append(&mut self.pending);
        let mut searched = 0;
        while self.fill(lines, about.clamp(1, LONGEST_LINE))? {
            let first_end = memchr::memchr(b'\n', &lines[searched..]).map(|at| searched + at);
            if first_end.unwrap_or(lines.len()) > LONGEST_LINE {
                return Err(line_too_long().in_file(&self.name).at_line(self.next_line));
            }
            if let Some(last_end) = first_end.and_then(|_| memchr::memrchr(b'\n', lines)) {
                self.pending.extend(lines.drain(last_end + 1..));
                break;
            }
            searched = lines.len();
        }
        let first_line = self.next_line;
        self.next_line += count_lines(lines);
        encoding::check(lines, first_line, self.encoding, &self.name)?;
        Ok((!lines.is_empty()).then_some(first_line))
    }

    /// All the text that is left.
    pub fn read_text(&mut self) -> Result<String> {
        self.expect_text()?;
        let bytes = self.read_bytes()?;
        encoding::check(&bytes, self.next_line, self.encoding, &self.name)?;
        String::from_utf8(bytes).map_err(Error::unexpected)
    }

    /// All the bytes that are left, unpacked but not checked.
    pub(crate) fn read_bytes(&mut self) -> Result<Vec<u8>> {
        let known = self.stored.as_ref().map_or(0, Stored::length);
        if known > LARGEST_WHOLE as u64 {
            return Err(self.too_large());
        }
        let mut bytes = Vec::with_capacity(known as usize);
        bytes.append(&mut self.pending);
        let room = (LARGEST_WHOLE + 1).saturating_sub(bytes.len());
        if self.fill(&mut bytes, room)? { Err(self.too_large()) } else { Ok(bytes) }
    }

    /// Appends `wanted` bytes, and says whether there were that many.
    fn fill(&mut self, bytes: &mut Vec<u8>, wanted: usize) -> Result<bool> {
        checkpoint();
        let read = self.reader.by_ref().take(wanted as u64).read_to_end(bytes);
        Ok(read.map_err(|error| failure(&self.name, error))? == wanted)
    }

    fn expect_text(&self) -> Result<()> {
        let what = match self.kind {
            Kind::Text => return Ok(()),
            Kind::Parquet => "a Parquet table",
            Kind::Workbook => "a workbook or a zip archive",
            Kind::Matrix => "a NumPy array",
        };
        Err(Error::input(format!("this is {what}, where text is needed"), "Name a text file.")
            .in_file(&self.name))
    }

    fn too_large(&self) -> Error {
        let cause =
            format!("it holds more than {} GB, the most that is read whole", LARGEST_WHOLE / 1_000_000_000);
        Error::input(cause, "Split it, or save it as Parquet.").in_file(&self.name)
    }
}

/// The whole text of a file that isn't data, such as a list of patterns or a saved policy. An encoding
/// that was named for all the data doesn't reach it.
pub fn read_text(path: &Path) -> Result<String> {
    Input::open_in(path, encoding::of_file(path))?.read_text()
}

/// The refusal of a line over [`LONGEST_LINE`].
pub(crate) fn line_too_long() -> Error {
    let cause = format!("the line is longer than {} MiB", LONGEST_LINE >> 20);
    Error::input(cause, "Check that this is the right file, and that each row ends with a line break.")
}

pub(crate) fn count_lines(bytes: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', bytes).count() as u64
}

/// The layers of a reader pass their own refusals up inside an I/O error.
fn failure(name: &Path, error: io::Error) -> Error {
    error
        .downcast::<Error>()
        .map_or_else(|error| Error::reading(name, &error), |refusal| refusal.in_file(name))
}

#[cfg(test)]
mod tests;
