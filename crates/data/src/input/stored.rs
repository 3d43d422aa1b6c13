//! Bytes that any number of readers can read, each from its own place.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

/// A stream of more bytes than this is kept in a temporary file.
const MOST_IN_MEMORY: u64 = 64 << 20;

/// A file, or bytes in memory. A clone shares them.
#[derive(Debug, Clone)]
pub(crate) struct Stored {
    place: Place,
    length: u64,
}

#[derive(Debug, Clone)]
enum Place {
    /// With the time of its last change, as it was on opening.
    File(Arc<Mutex<File>>, Option<SystemTime>),
    Memory(Arc<[u8]>),
}

impl Stored {
    pub(crate) fn file(file: File) -> io::Result<Self> {
        let about = file.metadata()?;
        Ok(Self { place: Place::File(Arc::new(file.into()), about.modified().ok()), length: about.len() })
    }

    pub(crate) fn memory(bytes: impl Into<Arc<[u8]>>) -> Self {
        let bytes = bytes.into();
        Self { length: bytes.len() as u64, place: Place::Memory(bytes) }
    }

    /// A copy of all that a stream has left.
    pub(super) fn copy_of(mut stream: impl Read) -> io::Result<Self> {
        let mut start = Vec::new();
        if stream.by_ref().take(MOST_IN_MEMORY).read_to_end(&mut start)? < MOST_IN_MEMORY as usize {
            return Ok(Self::memory(start));
        }
        let mut file = tempfile::tempfile()?;
        file.write_all(&start)?;
        io::copy(&mut stream, &mut file)?;
        Self::file(file)
    }

    pub(crate) fn length(&self) -> u64 {
        self.length
    }

    /// Whether the file was written to since it was opened.
    pub(crate) fn has_changed(&self) -> bool {
        let Place::File(file, modified) = &self.place else { return false };
        let about = file.lock().unwrap_or_else(PoisonError::into_inner).metadata();
        about.is_ok_and(|about| about.len() != self.length || about.modified().ok() != *modified)
    }

    pub(crate) fn reader(&self, offset: u64) -> StoredReader {
        StoredReader { place: self.place.clone(), offset }
    }
}

pub(crate) struct StoredReader {
    place: Place,
    offset: u64,
}

impl Read for StoredReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = match &self.place {
            Place::Memory(bytes) => bytes.get(self.offset as usize..).unwrap_or_default().read(buffer)?,
            Place::File(file, _) => {
                let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
                file.seek(SeekFrom::Start(self.offset))?;
                file.read(buffer)?
            }
        };
        self.offset += length as u64;
        Ok(length)
    }
}
