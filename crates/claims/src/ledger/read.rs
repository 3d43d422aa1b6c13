use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use falsum_data::hash;
use falsum_evidence::{Error, Result};
use rayon::prelude::*;

use super::chain::{Link, parse_line};
use super::entry::{GENESIS, check_format};
use super::retractions::Copies;
use super::{Chain, Entry, Flaw};
use crate::json::{Fields, Object, Style};

/// A larger file is refused. It would hold some five million entries.
const LARGEST_LEDGER: u64 = 2 << 30;
/// Fewer lines than this aren't worth sending to another thread.
const LINES_PER_TASK: usize = 512;
/// Lines are checked this many at a time, so that their links stay in the processor's cache.
const LINES_PER_BATCH: usize = 8192;

/// A ledger as it stood at one moment, with its chain checked.
#[derive(Debug, Clone)]
pub struct Ledger {
    /// Where it was read from.
    pub path: PathBuf,
    /// Its entries, whether or not their seals hold.
    pub entries: Vec<Entry>,
    /// What checking every seal and link found.
    pub chain: Chain,
    /// `None` where there is no file.
    bytes: Option<Vec<u8>>,
}

impl Ledger {
    /// Reads a ledger that must exist. A broken chain is a result, not an error.
    pub fn read(path: &Path) -> Result<Self> {
        Self::read_or_empty(path)?.existing()
    }

    /// Reads a ledger, taking a missing file for one without entries.
    pub fn read_or_empty(path: &Path) -> Result<Self> {
        Self::read_keeping(path, |_| true)
    }

    /// As [`Self::read_or_empty`], but faster: every entry is checked, and only the `wanted` are kept.
    pub fn read_keeping(path: &Path, wanted: fn(&Object) -> bool) -> Result<Self> {
        falsum_data::root::check(path)?;
        // Read first, so that a retraction which is made meanwhile isn't taken for a lost one.
        let retractions = Copies::read(path)?;
        let bytes = match File::open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            opened => {
                let file = opened.map_err(|error| Error::reading(path, &error))?;
                // Where there are no locks, there is no writer to wait for either.
                let _ = file.lock_shared();
                Some(read_rest(&file, path)?)
            }
        };
        let mut ledger = Self::from_bytes(path, bytes, wanted)?;
        if !retractions.are_in(&ledger.chain) {
            let lines = numbered_lines(ledger.bytes.as_deref().unwrap_or_default());
            ledger.chain.add_fault(lines.last().map_or(1, |(last, _)| last + 1), Flaw::LostRetraction);
        }
        Ok(ledger)
    }

    /// A ledger of these entries that is in no file.
    pub(crate) fn in_memory(entries: impl IntoIterator<Item = Fields>) -> Result<Self> {
        let (mut head, mut text) = (GENESIS.to_owned(), String::new());
        for fields in entries {
            let entry = Entry::after(&head, fields);
            text += &(entry.fields.render(Style::SEALED) + "\n");
            head = entry.seal().to_owned();
        }
        Self::from_bytes(Path::new("memory"), Some(text.into_bytes()), |_| true)
    }

    /// The ledger with the first `old` in its text made `new`, as if someone had edited the file.
    pub(crate) fn edited(&self, old: &str, new: &str) -> Result<Self> {
        let text = String::from_utf8_lossy(self.bytes.as_deref().unwrap_or_default()).replacen(old, new, 1);
        Self::from_bytes(&self.path, Some(text.into_bytes()), |_| true)
    }

    pub(super) fn from_bytes(
        path: &Path,
        bytes: Option<Vec<u8>>,
        wanted: fn(&Object) -> bool,
    ) -> Result<Self> {
        let lines = numbered_lines(bytes.as_deref().unwrap_or_default());
        let last = lines.last().map(|&(number, _)| number);
        let (mut entries, mut chain) = (Vec::new(), Chain::default());
        for batch in lines.chunks(LINES_PER_BATCH) {
            let check = |&(number, line): &(u64, &[u8])| check_line(line, Some(number) == last, wanted);
            let checked: Vec<_> = batch.par_iter().with_min_len(LINES_PER_TASK).map(check).collect();
            for (&(line, _), checked) in batch.iter().zip(checked) {
                match checked.map_err(|error| error.in_file(path).at_line(line))? {
                    Line::Entry(link, entry) => {
                        chain.add(line, link);
                        entries.extend(entry);
                    }
                    Line::Flawed(flaw) => chain.add_fault(line, flaw),
                }
            }
        }
        Ok(Self { path: path.to_owned(), entries, chain, bytes })
    }

    /// The ledger, or an error if there is no such file.
    pub fn existing(self) -> Result<Self> {
        if self.exists() {
            return Ok(self);
        }
        let remedy = "Name one with --ledger, or start one with `falsum ledger register`.";
        Err(Error::input("there is no such ledger", remedy).in_file(&self.path))
    }

    /// Whether there is a file.
    pub fn exists(&self) -> bool {
        self.bytes.is_some()
    }

    /// The SHA-256 of the file, if there is one.
    pub fn hash(&self) -> Option<String> {
        self.bytes.as_deref().map(hash::sha256)
    }

    /// The ledger, or a drift error at its first fault. One without entries has none.
    pub fn unbroken(self) -> Result<Self> {
        match self.chain.faults.first() {
            Some(fault) => Err(fault.to_error(&self.path)),
            None => Ok(self),
        }
    }
}

enum Line {
    Entry(Link, Option<Entry>),
    Flawed(Flaw),
}

fn check_line(line: &[u8], is_last: bool, wanted: fn(&Object) -> bool) -> Result<Line> {
    let fields = match parse_line(line, is_last) {
        Ok(fields) => fields,
        Err(flaw) => return Ok(Line::Flawed(flaw)),
    };
    check_format(&fields)?;
    Ok(Line::Entry(Link::of(&fields), wanted(&fields).then(|| Entry { fields: fields.into_owned() })))
}

/// The lines that aren't blank. Only a line feed ends one: U+2028 is ordinary text.
fn numbered_lines(bytes: &[u8]) -> Vec<(u64, &[u8])> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', bytes).chain([bytes.len()]);
    let lines = ends.map(|end| &bytes[std::mem::replace(&mut start, end + 1)..end]);
    (1..).zip(lines).filter(|(_, line)| !line.trim_ascii().is_empty()).collect()
}

pub(super) fn read_rest(file: &File, path: &Path) -> Result<Vec<u8>> {
    let failed = |error| Error::reading(path, &error);
    let length = file.metadata().map_err(failed)?.len();
    if length <= LARGEST_LEDGER {
        let mut bytes = Vec::with_capacity(length as usize);
        if file.take(LARGEST_LEDGER + 1).read_to_end(&mut bytes).map_err(failed)? as u64 <= LARGEST_LEDGER {
            return Ok(bytes);
        }
    }
    let cause = format!("this ledger is larger than {} GiB", LARGEST_LEDGER >> 30);
    Err(Error::input(cause, "Check the path, or start a new ledger.").in_file(path))
}
