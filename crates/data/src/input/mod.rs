//! Opening any input, however it was saved, and reading it whole or a few lines at a time.

mod encoding;
pub mod memory;
mod names;
mod unpack;

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use falsum_evidence::interrupt::checkpoint;
use falsum_evidence::{Error, Finding, Result};

use encoding::Decoder;
pub(crate) use names::{extension, is_gzipped};
pub use names::{stem, with_or_without_gz};
pub(crate) use unpack::check_expansion;
use unpack::{Reader, Unpacked};

/// The longest line of a file that is read line by line, in bytes.
pub const LONGEST_LINE: usize = 64 << 20;
/// The largest file that is read whole, in bytes once it is unpacked.
pub const LARGEST_WHOLE: usize = 2_000_000_000;

/// What a file holds, going by its content.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Lines of text, JSON included.
    Text,
    /// A Parquet table.
    Parquet,
    /// A zip archive, as an xlsx workbook is.
    Workbook,
}

/// An open file or stream. What it yields has no gzip, no byte-order mark and no UTF-16.
pub struct Input {
    name: PathBuf,
    extension: String,
    kind: Kind,
    head: Vec<u8>,
    /// What has been read and not yet handed out.
    pending: Vec<u8>,
    reader: Reader,
    plain: Option<(File, u64)>,
    decoder: Decoder,
    next_line: u64,
}

impl Input {
    /// Opens a file, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Self> {
        static STANDARD_INPUT_IS_TAKEN: AtomicBool = AtomicBool::new(false);
        if let Some(bytes) = memory::find(path) {
            return Self::new(path, Box::new(Cursor::new(bytes)), None);
        }
        crate::root::check(path)?;
        if path == Path::new("-") {
            if STANDARD_INPUT_IS_TAKEN.swap(true, Ordering::Relaxed) {
                return Err(Error::usage(
                    "standard input can be read only once",
                    "Give `-` for one file only.",
                ));
            }
            return Self::new(Path::new("standard input"), Box::new(io::stdin()), None);
        }
        let file = File::open(path).map_err(|error| Error::reading(path, &error))?;
        let is_regular = file.metadata().is_ok_and(|metadata| metadata.is_file());
        let again = file.try_clone().ok().filter(|_| is_regular);
        Self::new(path, Box::new(file), again)
    }

    /// Bytes in memory, read as a file of that name would be.
    pub fn from_bytes(name: impl AsRef<Path>, bytes: impl Into<Vec<u8>>) -> Result<Self> {
        Self::new(name.as_ref(), Box::new(Cursor::new(bytes.into())), None)
    }

    fn new(name: &Path, reader: Reader, file: Option<File>) -> Result<Self> {
        let Unpacked { head, rest, kind, offset } =
            unpack::unpack(reader).map_err(|error| failure(name, error))?;
        Ok(Self {
            name: name.to_owned(),
            extension: extension(name),
            kind,
            pending: head.clone(),
            head,
            reader: rest,
            plain: file.zip(offset),
            decoder: Decoder::default(),
            next_line: 1,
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

    /// The file and the offset of its content, if it can be read in place. Its bytes are unchecked.
    pub fn plain_file(&self) -> Option<(&File, u64)> {
        self.plain.as_ref().map(|(file, offset)| (file, *offset))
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
        self.decoder.decode(lines, first_line).map_err(|error| error.in_file(&self.name))?;
        Ok((!lines.is_empty()).then_some(first_line))
    }

    /// All the text that is left.
    pub fn read_text(&mut self) -> Result<String> {
        self.expect_text()?;
        let mut bytes = self.read_bytes()?;
        self.decoder.decode(&mut bytes, self.next_line).map_err(|error| error.in_file(&self.name))?;
        match bytes.len() > LARGEST_WHOLE {
            true => Err(self.too_large()),
            false => String::from_utf8(bytes).map_err(Error::unexpected),
        }
    }

    /// All the bytes that are left, unpacked but not decoded.
    pub(crate) fn read_bytes(&mut self) -> Result<Vec<u8>> {
        let known =
            self.plain.as_ref().and_then(|(file, _)| file.metadata().ok()).map_or(0, |about| about.len());
        if known > LARGEST_WHOLE as u64 {
            return Err(self.too_large());
        }
        let mut bytes = Vec::with_capacity(known as usize);
        bytes.append(&mut self.pending);
        let room = (LARGEST_WHOLE + 1).saturating_sub(bytes.len());
        if self.fill(&mut bytes, room)? { Err(self.too_large()) } else { Ok(bytes) }
    }

    /// What reading has noticed so far.
    pub fn findings(&self) -> Vec<Finding> {
        self.decoder.warning(&self.name).into_iter().collect()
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

/// The whole text of a file. A warning about its encoding is added to `findings`.
pub fn read_text(path: &Path, findings: &mut Vec<Finding>) -> Result<String> {
    let mut input = Input::open(path)?;
    let text = input.read_text()?;
    findings.extend(input.findings());
    Ok(text)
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
