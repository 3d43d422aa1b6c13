use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use falsum_evidence::{Error, Result};
use memchr::memmem;

use super::chain::{Link, parse_line};
use super::entry::{GENESIS, check_format};
use super::read::read_rest;
use super::{Entry, Flaw, Ledger};
use crate::json::{Fields, Json, Style};

/// The last line is looked for in this many bytes at first.
const USUAL_TAIL: u64 = 4096;
/// About 2,500 entries.
const SEARCHED_TAIL: u64 = 1 << 20;

/// Appends one entry. See [`Writer::append`].
pub fn append(path: &Path, fields: Fields) -> Result<Entry> {
    Writer::open(path)?.append(fields)
}

/// Refuses a ledger that couldn't take an entry, without creating it. Call it before long work.
pub fn check_appendable(path: &Path) -> Result<()> {
    falsum_data::root::check(path)?;
    if path.exists() { Writer::open(path).map(drop) } else { falsum_data::output::check_creatable(path) }
}

/// The right to append to a ledger. Other writers and readers wait until it is dropped, or until
/// its process dies, so don't read the ledger by its path meanwhile.
#[derive(Debug)]
pub struct Writer {
    file: Locked,
    head: String,
}

impl Writer {
    /// Waits for the lock, creating the file if need be. Only the last entry is read, so this takes
    /// the same time however long the ledger is. If that entry is torn or edited, the error is drift.
    pub fn open(path: &Path) -> Result<Self> {
        let file = Locked::open(path, true)?;
        let (_, line) = file.last_line()?;
        if line.is_empty() {
            return Ok(Self { file, head: GENESIS.into() });
        }
        let fields = parse_line(&line, true).map_err(|flaw| file.flaw_in_last_line(flaw))?;
        check_format(&fields).map_err(|error| error.in_file(path))?;
        match Link::of(&fields) {
            Link { is_sealed: true, seal, .. } => Ok(Self { file, head: seal }),
            _ => Err(file.flaw_in_last_line(Flaw::BadSeal)),
        }
    }

    /// The entries near the end that may be about these claims, unchecked, and whether the whole
    /// ledger was searched. The search is bounded, so that it never slows an append.
    pub fn recent_entries(&self, claim_ids: &[&str]) -> Result<(Vec<Entry>, bool)> {
        let start = self.file.length()?.saturating_sub(SEARCHED_TAIL);
        let tail = self.file.read_from(start)?;
        let spellings = claim_ids
            .iter()
            .flat_map(|&id| [Style::SEALED, Style::ASCII].map(|style| Json::from(id).render(style)));
        let mut line_starts = BTreeSet::new();
        for spelling in spellings.collect::<BTreeSet<_>>() {
            let hits = memmem::find_iter(&tail, &spelling);
            line_starts.extend(hits.map(|hit| memchr::memrchr(b'\n', &tail[..hit]).map_or(0, |end| end + 1)));
        }
        let lines = line_starts.into_iter().filter_map(|at| tail[at..].split(|&byte| byte == b'\n').next());
        let entries =
            lines.filter_map(|line| Some(Entry { fields: parse_line(line, false).ok()?.into_owned() }));
        Ok((entries.collect(), start == 0))
    }

    /// Stamps the fields with `ts` (unless they have it) and the format, links and seals them.
    /// Once this returns, the entry is on the disk.
    pub fn append(&mut self, fields: Fields) -> Result<Entry> {
        let entry = Entry::after(&self.head, fields);
        let line = entry.fields.render(Style::SEALED);
        if let Err(flaw) = parse_line(line.as_bytes(), false) {
            return Err(Error::unexpected(format!("the entry couldn't be read back: {flaw:?}")));
        }
        self.file.add_line(line.as_bytes())?;
        self.head = entry.seal().to_owned();
        Ok(entry)
    }
}

/// Moves a torn last line, if there is one, to the end of `LEDGER.torn`, and returns that path.
/// A whole entry is never moved.
pub fn set_torn_line_aside(path: &Path) -> Result<Option<PathBuf>> {
    let ledger = Locked::open(path, false)?;
    let (start, line) = ledger.last_line()?;
    if parse_line(&line, true).err() != Some(Flaw::Torn) {
        return Ok(None);
    }
    // Anything else that ends so, such as a JSON document or a UTF-16 file, must be left alone.
    let before = ledger.read_from(0)?.drain(..start as usize).collect();
    let faults = Ledger::from_bytes(path, Some(before), |_| false)?.chain.faults;
    if let Some(fault) = faults.iter().find(|fault| matches!(fault.flaw, Flaw::Malformed(_) | Flaw::Torn)) {
        return Err(fault.to_error(path));
    }
    let aside = path.with_added_extension("torn");
    add_line_to(&aside, &line)?;
    ledger
        .file
        .set_len(start)
        .and_then(|()| ledger.file.sync_all())
        .map_err(|error| Error::writing(path, &error))?;
    Ok(Some(aside))
}

/// Adds a line to a file that is kept beside a ledger.
pub(super) fn add_line_to(path: &Path, line: &[u8]) -> Result<()> {
    Locked::open(path, true)?.add_line(line)
}

/// A file of lines, locked against every other process.
#[derive(Debug)]
struct Locked {
    file: File,
    path: PathBuf,
}

impl Locked {
    fn open(path: &Path, may_create: bool) -> Result<Self> {
        falsum_data::root::check(path)?;
        let failed = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound if !may_create => Error::reading(path, &error),
            _ => Error::writing(path, &error),
        };
        let file = File::options().read(true).append(true).create(may_create).open(path).map_err(failed)?;
        if !file.metadata().map_err(failed)?.is_file() {
            return Err(Error::input("a ledger must be an ordinary file", "Name another.").in_file(path));
        }
        file.lock().map_err(failed)?;
        Ok(Self { file, path: path.to_owned() })
    }

    fn length(&self) -> Result<u64> {
        Ok(self.file.metadata().map_err(|error| Error::reading(&self.path, &error))?.len())
    }

    fn read_from(&self, start: u64) -> Result<Vec<u8>> {
        (&self.file).seek(SeekFrom::Start(start)).map_err(|error| Error::reading(&self.path, &error))?;
        read_rest(&self.file, &self.path)
    }

    /// The last line that isn't blank, and where it starts. It is empty if there is none.
    fn last_line(&self) -> Result<(u64, Vec<u8>)> {
        let (length, mut window) = (self.length()?, USUAL_TAIL);
        loop {
            let start = length.saturating_sub(window);
            let tail = self.read_from(start)?;
            let tail = tail.trim_ascii_end();
            match memchr::memrchr(b'\n', tail) {
                Some(end) => return Ok((start + end as u64 + 1, tail[end + 1..].to_vec())),
                None if start == 0 => return Ok((0, tail.to_vec())),
                None => window *= 4,
            }
        }
    }

    fn flaw_in_last_line(&self, flaw: Flaw) -> Error {
        let error = flaw.to_error(&self.path);
        match self.read_from(0) {
            Ok(bytes) => error.at_line(1 + memchr::memchr_iter(b'\n', bytes.trim_ascii_end()).count() as u64),
            Err(_) => error,
        }
    }

    /// Adds a line and syncs it, or leaves the file as it was.
    fn add_line(&self, line: &[u8]) -> Result<()> {
        let length = self.length()?;
        self.write_at_end(line, length).map_err(|error| {
            let _ = self.file.set_len(length);
            Error::writing(&self.path, &error)
        })
    }

    fn write_at_end(&self, line: &[u8], length: u64) -> io::Result<()> {
        let (mut file, mut last_byte) = (&self.file, *b"\n");
        if length > 0 {
            file.seek(SeekFrom::End(-1))?;
            file.read_exact(&mut last_byte)?;
        }
        let opening: &[u8] = if last_byte == *b"\n" { b"" } else { b"\n" };
        file.write_all(&[opening, line, b"\n"].concat())?;
        file.sync_data()?;
        if length == 0 {
            self.sync_folder();
        }
        Ok(())
    }

    /// A new file outlasts a power cut only once its folder is synced. Not every system can do that.
    fn sync_folder(&self) {
        let Ok(path) = self.path.canonicalize() else { return };
        if let Some(Ok(folder)) = path.parent().map(File::open) {
            let _ = folder.sync_all();
        }
    }
}
